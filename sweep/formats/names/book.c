#include "sweep/formats/names/book.h"

#include "sweep/formats/numbers.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_LISTED = 16, FEWEST_DIGITS_OF_ID = 4 };

name_book name_book_make(size_t room)
{
    name_book book = {.room = FIRST_NAME};
    /* No label has this hash, so a value that is labelled "text" is another quantity. */
    MAP_ADD(book.names, 0, copy_text("(text)"));
    name_book_add_text(&book, "other values");
    book.room += room < MOST_NAMES ? room : MOST_NAMES;
    return book;
}

void name_book_free(name_book *book)
{
    FOR_EACH(name, book->names)
        free(*name);
    MAP_FREE(book->names);
}

void name_append(name_draft *name, text_token part)
{
    size_t room = sizeof name->text - name->length, size = part.length < room ? part.length : room;
    memcpy(name->text + name->length, part.start, size);
    name->length += size;
}

void name_append_text(name_draft *name, const char *part)
{
    name_append(name, text_whole(part));
}

void name_append_words(name_draft *name, text_token words)
{
    for (const char *next = words.start; next < words.start + words.length; next++) {
        if (!isspace((uint8_t)*next))
            name_append(name, text_word(next, next + 1));
        else if (next > words.start && !isspace((uint8_t)next[-1]))
            name_append_text(name, " ");
    }
}

name_id name_book_add(name_book *book, const name_draft *name)
{
    uint64_t hash = text_hash(0, text_word(name->text, name->text + name->length));
    if (name->length > 0 && book->names.count < book->room)
        MAP_ADD(book->names, hash, printable(name->text, name->length));
    size_t index = index_table_find(&book->names.hashes, hash);
    return index == INDEX_NONE ? NAME_OF_OTHERS : (name_id)index;
}

name_id name_book_add_text(name_book *book, const char *name)
{
    name_draft draft = {0};
    name_append_text(&draft, name);
    return name_book_add(book, &draft);
}

bool name_is_among(text_token word, const char *list)
{
    char spaced[LONGEST_LISTED + 3] = " ";
    if (word.length == 0 || word.length > LONGEST_LISTED)
        return false;
    for (size_t i = 0; i < word.length; i++)
        spaced[i + 1] = (char)(isgraph((uint8_t)word.start[i]) ? tolower((uint8_t)word.start[i]) : '?');
    spaced[word.length + 1] = ' ';
    return strstr(list, spaced);
}

bool name_is_filler(text_token word)
{
    return word.length > 1 &&
           name_is_among(word, " the an of on in at to by for from with over after and is are was "
                               "were has have took using ");
}

bool name_has_id(text_token words)
{
    for (digit_run run = {0}; number_next_digits(&run, words);)
        if (run.digits.length >= FEWEST_DIGITS_OF_ID)
            return true;
    return false;
}

/* Without the subject that all a line's names share, as in "train: step". */
static text_token drop_subject(text_token name)
{
    const char *colon = memrchr(name.start, ':', name.length), *end = name.start + name.length;
    return colon && colon + 1 < end ? text_word(colon + 1 + (colon[1] == ' '), end) : name;
}

bool name_counts_steps(text_token name)
{
    const char *blank = memrchr(name.start, ' ', name.length);
    if (blank && name_is_among(text_word(blank + 1, name.start + name.length), " iter iteration epoch "))
        return !memmem(name.start, name.length, "per ", strlen("per "));
    name = drop_subject(name);
    size_t length = 0;
    while (length < name.length && isalpha((uint8_t)name.start[length]))
        length++;
    size_t unit = length + (length < name.length && name.start[length] == ' ');
    bool has_only_unit = length == name.length || (unit < name.length && strchr("([/.", name.start[unit]));
    /* A capital T is a temperature. */
    return has_only_unit && !(length == 1 && name.start[0] == 'T') &&
           name_is_among(text_word(name.start, name.start + length),
                         " step istep nstep timestep t time it iter iteration epoch cycle frame generation "
                         "round day year ");
}
