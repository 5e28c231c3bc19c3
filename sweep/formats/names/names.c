#include "sweep/formats/names/names.h"

#include "sweep/formats/names/dialects.h"
#include "sweep/formats/names/labels.h"

#include <ctype.h>
#include <stdlib.h>

naming_state naming_state_copy(const naming_state *state)
{
    naming_state copy = *state;
    copy.table = table_state_copy(&state->table);
    return copy;
}

void naming_state_free(naming_state *state)
{
    table_state_free(&state->table);
}

namer *namer_make(name_book *book)
{
    namer *made = need(calloc(1, sizeof *made));
    made->book = book;
    return made;
}

void namer_free(namer *naming)
{
    for (size_t i = 0; i < REMEMBERED_LINES; i++)
        free(naming->remembered[i].names);
    naming_state_free(&naming->state);
    free(naming);
}

/* As in "2-norm" and "1/T". */
static bool starts_name(const text_line *line, uint32_t place)
{
    const text_token *token = &line->tokens[place];
    char next = token->start[token->length];
    return (next == '-' || (next == '/' && token->length == 1 && token->start[0] == '1')) &&
           place + 2 < line->count && token[2].blanks == 0 && token[2].kind == TEXT_WORD &&
           isalpha((uint8_t)token[2].start[0]);
}

/* Returns how many there are. Until they get a name, all values have NAME_OF_OTHERS. */
static uint32_t find_measures(bool *is_measure, name_id *names, const text_line *line)
{
    uint32_t count = 0;
    bool is_in_name = false, is_in_index = false;
    for (uint32_t place = 0; place < line->count; place++) {
        text_token token = line->tokens[place];
        is_in_name &= token.blanks == 0;
        bool is_value =
            text_is_number(token) || (token.length > 1 && text_has_digit(token) && text_is_checksum(token));
        bool ends_version =
            place > 0 && token.blanks == 0 && token.start[0] == '.' && text_is_term(line->tokens[place - 1]);
        is_measure[place] = is_value && !ends_version &&
                            (token.kind != TEXT_INTEGER || !(is_in_name || starts_name(line, place)));
        names[place] = is_value ? NAME_OF_OTHERS : NAME_OF_WORDS;
        count += is_measure[place];
        if (is_value) {
            is_in_name &= !is_measure[place];
        } else if (text_is_term(token)) {
            is_in_name = true;
            is_in_index = false;
        } else {
            is_in_index |= name_is_mark(token, "([");
            is_in_name &= name_is_mark(token, is_in_index ? "([])," : "-^_/.");
        }
    }
    return count;
}

static void name_by_labels(namer *naming, const text_line *line, const bool *is_measure)
{
    uint64_t hash = labels_hash(line, is_measure);
    size_t size = line->count * sizeof(name_id);
    __typeof__(naming->remembered[0]) *known = &naming->remembered[hash % REMEMBERED_LINES];
    if (known->names && known->hash == hash && known->count == line->count) {
        memcpy(naming->names, known->names, size);
        return;
    }
    labels_name(naming->names, naming->book, line, is_measure);
    known->hash = hash;
    known->count = line->count;
    known->names = memcpy(need(realloc(known->names, size + 1)), naming->names, size);
}

/* A tree in the Newick format, whose labels are those of its leaves. */
static bool is_tree(const text_line *line)
{
    return line->text[0] == '(' && (line->goes_on || line->text[line->length - 1] == ';') &&
           memchr(line->text, ':', line->length);
}

static void name_all(namer *naming, const text_line *line, const bool *is_measure, name_id name)
{
    for (uint32_t place = 0; place < line->count; place++)
        naming->names[place] = is_measure[place] ? name : naming->names[place];
}

static name_id find_last_name(const namer *naming, const text_line *line, const bool *is_measure)
{
    uint32_t place = line->count - 1;
    while (!is_measure[place])
        place--;
    return naming->names[place];
}

static int32_t count_open_brackets(const text_line *line)
{
    int32_t open = 0;
    for (uint32_t place = 0; line->width < line->count && place < line->count; place++)
        open += (line->tokens[place].start[0] == '[') - (line->tokens[place].start[0] == ']');
    return open;
}

/* `key` is what the outline calls the line's values. */
static void name_values(namer *naming, const text_line *line, const bool *is_measure, name_id key)
{
    table_state *table = &naming->state.table;
    if (key != NAME_OF_WORDS || is_tree(line)) {
        name_all(naming, line, is_measure,
                 key != NAME_OF_WORDS ? key : name_book_add_text(naming->book, "branch lengths"));
        columns_end(table);
    } else if (dialects_name_atom(naming->names, naming->book, line)) {
        columns_end(table);
    } else if (!(naming->is_row = columns_name(naming->names, naming->book, table, line, is_measure))) {
        name_by_labels(naming, line, is_measure);
    }
}

void namer_read(namer *naming, const text_line *line)
{
    naming_state *state = &naming->state;
    bool is_measure[LINE_MOST_TOKENS];
    uint32_t measures = find_measures(is_measure, naming->names, line);
    name_id carried = state->carried;
    state->carried = NAME_OF_WORDS;
    naming->is_row = false;
    if (json_paths_name(naming->names, naming->book, &state->json, line) ||
        dialects_read_header(&state->table, line, is_measure))
        return;
    if (state->array != NAME_OF_WORDS && measures == line->count) {
        name_all(naming, line, is_measure, state->array);
        return;
    }
    state->array = dialects_read_array(naming->book, line, state->array);
    name_id key = outline_read(&state->outline, naming->book, line, is_measure);
    if (measures == 0 || state->array != NAME_OF_WORDS) {
        columns_pass_words(&state->table, line);
        return;
    }
    bool is_rest_of_list = carried != NAME_OF_WORDS && (line->is_sequel || measures == line->width);
    if (is_rest_of_list)
        name_all(naming, line, is_measure, carried);
    else
        name_values(naming, line, is_measure, key);
    if (line->goes_on || count_open_brackets(line) + is_rest_of_list * !line->is_sequel > 0)
        state->carried = find_last_name(naming, line, is_measure);
}
