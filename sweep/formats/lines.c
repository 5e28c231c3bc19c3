#include "sweep/formats/lines.h"

#include "scheduler/philox.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_SHOWN = 100, SHORTEST_CHECKSUM = 8 };

line_reader lines_open(FILE *file, const line_filter *filter)
{
    return (line_reader){.tokens = text_open(file, filter),
                         .line = {.tokens = need(calloc(LINE_MOST_TOKENS, sizeof(text_token))),
                                  .terms = need(calloc(LINE_MOST_TOKENS, sizeof(uint16_t))),
                                  .text = need(calloc(1, 1))}};
}

void lines_close(line_reader *reader)
{
    text_close(&reader->tokens);
    free(reader->line.tokens);
    free(reader->line.terms);
    free(reader->line.text);
}

bool text_is_checksum(text_token word)
{
    return word.length >= SHORTEST_CHECKSUM && strspn(word.start, "0123456789abcdefABCDEFx") >= word.length;
}

uint32_t line_count_values(const text_line *line)
{
    uint32_t count = 0;
    for (uint32_t term = 0; term < line->width; term++)
        count += line_has_value(line, term);
    return count;
}

static text_token singular(text_token word)
{
    word.length -=
        word.length > 1 && (word.start[word.length - 1] == 's' || word.start[word.length - 1] == 'S');
    return word;
}

bool line_differ_only_in_plural(text_token a, text_token b)
{
    return a.kind == TEXT_WORD && b.kind == TEXT_WORD && text_are_same(singular(a), singular(b));
}

/* The tokens of one piece lie side by side, and are copied together. */
static void keep_text(line_reader *reader, const char *end, size_t size)
{
    text_line *line = &reader->line;
    if (line->length + size > reader->room) {
        reader->room = 2 * (line->length + size);
        line->text = need(realloc(line->text, reader->room + 1));
    }
    memcpy(line->text + line->length, end - size, size);
    line->length += size;
}

static void add_token(text_line *line, text_token token)
{
    if (text_is_term(token)) {
        line->terms[line->width++] = (uint16_t)line->count;
        line->wording =
            text_is_value(token) ? line->wording * 1000003 + 1 : text_hash(line->wording, singular(token));
    }
    line->tokens[line->count++] = token;
}

static void point_into_text(text_line *line)
{
    const char *next = line->text;
    for (text_token *token = line->tokens; token < line->tokens + line->count; token++) {
        token->start = next + token->blanks;
        next = token->start + token->length;
    }
}

bool lines_next(line_reader *reader)
{
    text_line *line = &reader->line;
    line->first_index += line->count;
    line->count = line->width = 0;
    line->length = line->wording = 0;
    text_token token = {0};
    const char *end = "";
    size_t unkept = 0;
    while (line->count < LINE_MOST_TOKENS && (token = text_next(&reader->tokens)).kind > TEXT_LINE_END) {
        add_token(line, token);
        end = token.start + token.length;
        unkept += token.blanks + token.length;
        /* The next token may be in another piece, which replaces this one. */
        if (!reader->tokens.ends_line) {
            keep_text(reader, end, unkept);
            unkept = 0;
        }
    }
    keep_text(reader, end, unkept);
    line->wording = riffle_mix(line->wording, 0);
    line->text[line->length] = '\0';
    point_into_text(line);
    line->number = reader->tokens.line;
    line->is_sequel = line->goes_on;
    line->goes_on = token.kind > TEXT_LINE_END;
    return token.kind != TEXT_END;
}

void lines_pass(line_reader *reader, size_t size, uint64_t lines, uint64_t tokens)
{
    text_pass(&reader->tokens, size, lines);
    reader->line.first_index += tokens;
}

static size_t count_origins(const text_line *line)
{
    return line->origins ? line->count : 0;
}

size_t line_copy_size(const text_line *line)
{
    return line->count * sizeof(text_token) + count_origins(line) * sizeof(value_origin) +
           line->width * sizeof(uint16_t) + line->length + 1;
}

text_line line_copy(const text_line *line)
{
    text_line copy = *line;
    copy.tokens = need(malloc(line_copy_size(line)));
    value_origin *origins = (value_origin *)(copy.tokens + line->count);
    copy.origins = line->origins ? memcpy(origins, line->origins, line->count * sizeof *origins) : NULL;
    copy.terms = (uint16_t *)(origins + count_origins(line));
    copy.text = (char *)(copy.terms + line->width);
    memcpy(copy.tokens, line->tokens, line->count * sizeof(text_token));
    memcpy(copy.terms, line->terms, line->width * sizeof(uint16_t));
    memcpy(copy.text, line->text, line->length + 1);
    point_into_text(&copy);
    return copy;
}

void line_free(text_line *line)
{
    free(line->tokens);
}

uint64_t line_hash_punctuation(const text_line *line)
{
    uint64_t hash = 0;
    for (uint32_t token = 0, term = 0; token < line->count; token++) {
        if (term < line->width && line->terms[term] == token)
            term++;
        else
            hash = text_hash(hash, line->tokens[token]);
    }
    return hash;
}

char *line_show(const text_line *line, uint32_t token)
{
    size_t end = token < line->count
                     ? (size_t)(line->tokens[token].start - line->text) + line->tokens[token].length
                     : line->length;
    size_t start = end > LONGEST_SHOWN ? end - LONGEST_SHOWN / 2 : 0, length = 0;
    while (isspace((uint8_t)line->text[start]))
        start++;
    char shown[LONGEST_SHOWN];
    for (; length < sizeof shown && start + length < line->length; length++)
        shown[length] = (char)(line->text[start + length] == '\t' ? ' ' : line->text[start + length]);
    return printable(shown, length);
}
