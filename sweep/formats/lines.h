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

/* Which quantity a token belongs to, and which of its values it is. */
typedef struct {
    uint64_t quantity : 16, position : 48;
    double step; /* how far the program had got; NaN where that is unknown */
} value_origin;

typedef struct {
    text_token *tokens;
    value_origin *origins; /* for each token; NULL unless the line has been named */
    uint16_t *terms;       /* the place of each among the tokens */
    uint32_t count, width; /* of tokens, and of terms */
    char *text;
    size_t length;
    uint64_t wording;     /* a hash */
    uint64_t number;      /* in the file, from 1 */
    uint64_t first_index; /* of its first token, among all the tokens of the text */
    bool goes_on;         /* in the next, for being too long */
    bool is_sequel;       /* the last went on in this one */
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

/* Passes over whole lines, of so many bytes and tokens, that text_look_ahead has shown. */
void lines_pass(line_reader *reader, size_t size, uint64_t lines, uint64_t tokens);

/* A copy that lasts until line_free. */
text_line line_copy(const text_line *line);
void line_free(text_line *line);
size_t line_copy_size(const text_line *line);

static inline text_token line_term(const text_line *line, uint32_t term)
{
    return line->tokens[line->terms[term]];
}

static inline bool text_has_digit(text_token token)
{
    for (size_t i = 0; i < token.length; i++)
        if (text_is_digit(token.start[i]))
            return true;
    return false;
}

bool text_is_checksum(text_token word);

static inline bool text_is_value(text_token term)
{
    enum { FEWEST_STARS = 3 };
    return term.kind != TEXT_WORD || text_has_digit(term) ||
           (term.length >= FEWEST_STARS && term.start[0] == '*');
}

static inline bool text_is_term(text_token token)
{
    /* In UTF-8, the arrows, boxes, blocks and dots that bars and spinners are drawn with all start with this
     * byte. */
    enum { DRAWING = 0xE2 };
    uint8_t first = (uint8_t)token.start[0];
    return token.kind != TEXT_WORD || text_is_letter(token.start[0]) || (first >= 0x80 && first != DRAWING) ||
           (token.length > 1 && first == '_') || text_is_value(token);
}

static inline bool line_has_value(const text_line *line, uint32_t term)
{
    return text_is_value(line_term(line, term));
}

uint32_t line_count_values(const text_line *line);

/* "thread" and "threads", for one. */
bool line_differ_only_in_plural(text_token a, text_token b);

/* Of all that is no term. */
uint64_t line_hash_punctuation(const text_line *line);

/* The line around that token, cut short. The caller frees it. */
char *line_show(const text_line *line, uint32_t token);

#endif
