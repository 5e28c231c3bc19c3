/* The names of one text's quantities, numbered in the order in which they are met, and the words that names are
 * made of. */
#ifndef RIFFLE_FORMATS_NAMES_BOOK_H
#define RIFFLE_FORMATS_NAMES_BOOK_H

#include "sweep/formats/lines.h"
#include "sweep/model/index_table.h"

typedef uint16_t name_id;

/* Every book starts with these two: one for all that is no value, and one for values with no name. */
enum { NAME_OF_WORDS, NAME_OF_OTHERS, FIRST_NAME };

/* Of values that stand alone in a text or in an array. */
#define NAME_OF_LIST "values"

enum { MOST_NAMES = 4096, LONGEST_NAME = 60 };

typedef struct {
    MAP(char *) names;
    size_t room; /* for so many names in all; any further one is NAME_OF_OTHERS */
} name_book;

name_book name_book_make(size_t room);
void name_book_free(name_book *book);

/* A name as it is put together. What does not fit is dropped. */
typedef struct {
    char text[2 * LONGEST_NAME];
    size_t length;
} name_draft;

void name_append(name_draft *name, text_token part);
void name_append_text(name_draft *name, const char *part);

/* With one space for each run of blanks. */
void name_append_words(name_draft *name, text_token words);

/* NAME_OF_OTHERS for an empty name. */
name_id name_book_add(name_book *book, const name_draft *name);
name_id name_book_add_text(name_book *book, const char *name);

/* `list` has a space before and after each word. Case does not matter, so it is in lower case. */
bool name_is_among(text_token word, const char *list);

/* "of", "with", "is" and the like, which show that words are a sentence. */
bool name_is_filler(text_token word);

/* Whether it holds a long run of digits, such as a process id or a date, which the next sweep will not have. */
bool name_has_id(text_token words);

/* Whether it is "Step", "time (ps)", "epoch" or the like. */
bool name_counts_steps(text_token name);

static inline bool name_is_mark(text_token token, const char *marks)
{
    while (token.length == 1 && *marks && *marks != token.start[0])
        marks++;
    return token.length == 1 && *marks;
}

#endif
