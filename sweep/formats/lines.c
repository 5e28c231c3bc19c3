#include "sweep/formats/lines.h"

#include "scheduler/philox.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_SHOWN = 100, SHORTEST_CHECKSUM = 8 };

/* In UTF-8, the arrows, boxes, blocks and dots that bars and spinners are drawn with all start with this byte.
 */
enum { DRAWING = 0xE2 };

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

bool text_has_digit(text_token token)
{
    for (size_t i = 0; i < token.length; i++)
        if (isdigit((uint8_t)token.start[i]))
            return true;
    return false;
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

bool text_is_term(text_token token)
{
    uint8_t first = (uint8_t)token.start[0];
    return token.kind != TEXT_WORD || isalnum(first) || (first >= 0x80 && first != DRAWING) ||
           (token.length > 1 && first == '_') || text_is_value(token);
}

static text_token singular(text_token word)
{
    word.length -= word.length > 1 && tolower((uint8_t)word.start[word.length - 1]) == 's';
    return word;
}

bool line_differ_only_in_plural(text_token a, text_token b)
{
    return a.kind == TEXT_WORD && b.kind == TEXT_WORD && text_are_same(singular(a), singular(b));
}

static void add_token(line_reader *reader, text_token token)
{
    text_line *line = &reader->line;
    size_t size = token.blanks + token.length;
    if (line->length + size > reader->room) {
        reader->room = 2 * (line->length + size);
        line->text = need(realloc(line->text, reader->room + 1));
    }
    memcpy(line->text + line->length, token.start - token.blanks, size);
    line->length += size;
    if (text_is_term(token)) {
        line->terms[line->width++] = (uint16_t)line->count;
        line->wording =
            text_is_value(token) ? riffle_mix(line->wording, 1) : text_hash(line->wording, singular(token));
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
    while (line->count < LINE_MOST_TOKENS && (token = text_next(&reader->tokens)).kind > TEXT_LINE_END)
        add_token(reader, token);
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
