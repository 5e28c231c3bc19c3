/* Reads a program's text as numbers, words and line ends, in bounded memory. Blanks only separate. */
#ifndef RIFFLE_SWEEP_TEXT_H
#define RIFFLE_SWEEP_TEXT_H

#include "sweep/support.h"

#include <regex.h>
#include <stdio.h>

typedef LIST(regex_t) pattern_list;

typedef struct {
    pattern_list ignore, match;
} line_filter;

line_filter line_filter_make(const string_list *ignore, const string_list *match);
void line_filter_free(line_filter *filter);

typedef enum { TEXT_END, TEXT_LINE_END, TEXT_WORD, TEXT_INTEGER, TEXT_REAL } text_kind;

/* `start` is valid until the reader's next call. */
typedef struct {
    text_kind kind;
    const char *start;
    size_t length;
} text_token;

typedef struct {
    FILE *file;
    const line_filter *filter;
    char *piece; /* the current line, or as much of a long one as fits */
    size_t length, position;
    bool ends_line, is_kept;
    uint64_t line, lines_left_out;
    uint64_t line_hash, bag_of_lines; /* the bag is the same for the same lines in any order */
} text_reader;

/* The reader owns the file. */
text_reader text_open(FILE *file, const line_filter *filter);
text_token text_next(text_reader *reader);
void text_close(text_reader *reader);

bool text_is_number(text_token token);
double text_value(text_token token);

#endif
