/* Reads a program's text as numbers, words and line ends, in bounded memory. Blanks only separate. */
#ifndef RIFFLE_FORMATS_TEXT_H
#define RIFFLE_FORMATS_TEXT_H

#include "sweep/model/bit_set.h"

#include <regex.h>
#include <stdio.h>

typedef LIST(regex_t) pattern_list;

typedef struct {
    pattern_list ignore, match;
} line_filter;

line_filter line_filter_make(const string_list *ignore, const string_list *match);
void line_filter_free(line_filter *filter);

/* Lines of one shape differ only in their numbers. */
typedef struct {
    uint64_t words; /* a hash */
    uint64_t tokens;
} line_shape;

/* What follows the clock in the lines of one shape. */
typedef struct {
    uint64_t shape;
    bool is_left_out;
    bit_set timers; /* by place */
} line_mark;

typedef LIST(line_mark) line_marks; /* sorted by shape */

/* Finds the shape's mark, or makes it. Valid until the next is made. */
line_mark *line_marks_add(line_marks *marks, uint64_t shape);

typedef enum { TEXT_END, TEXT_LINE_END, TEXT_WORD, TEXT_INTEGER, TEXT_REAL } text_kind;

/* `start` is valid until the reader's next call. */
typedef struct {
    text_kind kind;
    const char *start;
    size_t length;
    uint64_t place; /* in a marked line: among all the tokens so far in lines of that shape */
    bool is_timer;
} text_token;

typedef struct {
    FILE *file;
    const line_filter *filter;
    char *piece; /* the current line, or as much of a long one as fits */
    size_t length, position;
    bool ends_line, is_kept;
    uint64_t line, lines_left_out, clock_lines;
    const line_marks *marks;
    line_shape shape;                 /* of the current line, where there are marks */
    size_t mark;                      /* its index, or the count of marks for none */
    uint64_t *places;                 /* one for each mark */
    bool shows_timers;                /* treat them as any other value */
    uint64_t line_hash, bag_of_lines; /* the bag is the same for the same lines in any order */
} text_reader;

/* The reader owns the file. `marks` may be NULL. */
text_reader text_open(FILE *file, const line_filter *filter, const line_marks *marks);
text_token text_next(text_reader *reader);

/* In place of text_next: moves to the next line that is kept. False at the end. */
bool text_next_shape(text_reader *reader, line_shape *shape);

/* The line around the last token, cut short. The caller frees it. */
char *text_show_line(const text_reader *reader);
void text_close(text_reader *reader);

bool text_is_number(text_token token);
bool text_are_same(text_token a, text_token b);
double text_value(text_token token);

/* The significant digits that a number shows. */
uint32_t text_digits(text_token token);

#endif
