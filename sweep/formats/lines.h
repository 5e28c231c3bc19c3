/* Reads a text a line at a time.
 *
 * A line's "terms" are its tokens but for punctuation and bars. A "value" is a term with a digit in it: a
 * number, or a word such as 12ms or a checksum. So are the stars that Fortran prints for a number that does not
 * fit. Lines have one "wording" if their terms differ only in their values. */
#ifndef RIFFLE_FORMATS_LINES_H
#define RIFFLE_FORMATS_LINES_H

#include "sweep/formats/text.h"

/* A line with more tokens is read as several. */
enum { LINE_MOST_TOKENS = 1024 };

typedef struct {
    text_token *tokens;
    uint16_t *terms;       /* the place of each among the tokens */
    uint32_t count, width; /* of tokens, and of terms */
    char *text;
    size_t length;
    uint64_t wording;     /* a hash */
    uint64_t number;      /* in the file, from 1 */
    uint64_t first_index; /* of its first token, among all the tokens of the text */
    bool goes_on;         /* in the next, for being too long */
} text_line;

typedef struct {
    text_reader tokens;
    text_line line; /* valid until the next is read */
    size_t room;
} line_reader;

/* The reader owns the file. */
line_reader lines_open(FILE *file, const line_filter *filter);
bool lines_next(line_reader *reader);
void lines_close(line_reader *reader);

/* A copy that lasts until line_free. */
text_line line_copy(const text_line *line);
void line_free(text_line *line);
size_t line_copy_size(const text_line *line);

static inline text_token line_term(const text_line *line, uint32_t term)
{
    return line->tokens[line->terms[term]];
}

bool text_is_value(text_token term);
bool line_has_value(const text_line *line, uint32_t term);
uint32_t line_count_values(const text_line *line);

/* "thread" and "threads", for one. */
bool line_differ_only_in_plural(text_token a, text_token b);

/* Of all that is no term. */
uint64_t line_hash_punctuation(const text_line *line);

/* The line around that token, cut short. The caller frees it. */
char *line_show(const text_line *line, uint32_t token);

#endif
