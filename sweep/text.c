#include "sweep/text.h"

#include "scheduler/philox.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A longer line is read in pieces, cut at a separator where there is one. Filters see its first piece. */
enum { PIECE_SIZE = 1 << 20, PIECE_SLACK = 1 << 12, LONGEST_NUMBER = 1100 };

static pattern_list compile(const string_list *sources, const char *option)
{
    pattern_list patterns = {0};
    for (size_t i = 0; i < sources->count; i++) {
        regex_t pattern;
        int32_t status = regcomp(&pattern, sources->items[i], REG_EXTENDED | REG_NOSUB);
        if (status != 0) {
            char reason[128];
            regerror(status, &pattern, reason, sizeof reason);
            fail("%s: '%s' is not a regular expression: %s", option, sources->items[i], reason);
        }
        LIST_ADD(patterns, pattern);
    }
    return patterns;
}

line_filter line_filter_make(const string_list *ignore, const string_list *match)
{
    line_filter filter = {.ignore = compile(ignore, "--ignore")};
    filter.match = compile(match, "--match");
    return filter;
}

static void free_patterns(pattern_list *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        regfree(&patterns->items[i]);
    free(patterns->items);
}

void line_filter_free(line_filter *filter)
{
    free_patterns(&filter->ignore);
    free_patterns(&filter->match);
}

static bool matches_any(const pattern_list *patterns, const char *line)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (regexec(&patterns->items[i], line, 0, NULL, 0) == 0)
            return true;
    return false;
}

text_reader text_open(FILE *file, const line_filter *filter)
{
    return (text_reader){
        .file = file, .filter = filter, .piece = need(malloc(PIECE_SIZE + 1)), .ends_line = true};
}

void text_close(text_reader *reader)
{
    fclose(reader->file);
    free(reader->piece);
}

static bool read_piece(text_reader *reader)
{
    bool starts_line = reader->ends_line;
    size_t length = 0;
    int32_t byte = 0;
    while (length < PIECE_SIZE && (byte = getc_unlocked(reader->file)) != EOF && byte != '\n') {
        reader->piece[length++] = (char)byte;
        if (length > PIECE_SIZE - PIECE_SLACK && strchr(" \t,;", byte))
            break;
    }
    if (byte == EOF && length == 0 && starts_line)
        return false;
    reader->ends_line = byte == EOF || byte == '\n';
    if (reader->ends_line && length > 0 && reader->piece[length - 1] == '\r')
        length--;
    reader->piece[length] = '\0';
    if (starts_line) {
        const line_filter *filter = reader->filter;
        reader->line++;
        reader->is_kept = !matches_any(&filter->ignore, reader->piece) &&
                          (filter->match.count == 0 || matches_any(&filter->match, reader->piece));
        reader->lines_left_out += !reader->is_kept;
    }
    reader->position = 0;
    reader->length = length;
    return true;
}

static bool is_word_byte(char byte)
{
    return isalnum((uint8_t)byte) || byte == '_' || (uint8_t)byte >= 0x80;
}

static const char *skip_digits(const char *text)
{
    while (isdigit((uint8_t)*text))
        text++;
    return text;
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '+' || *text == '-');
}

static const char *skip_special(const char *text)
{
    static const char *const names[] = {"infinity", "inf", "nan"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(text, names[i], length) == 0 && !is_word_byte(text[length]))
            return text + length;
    }
    return NULL;
}

/* A hexadecimal float needs its exponent. Without one it is an address or a checksum, and so a word. */
static const char *skip_hex_float(const char *text)
{
    if (strncasecmp(text, "0x", 2) != 0)
        return NULL;
    const char *end = text + 2 + strspn(text + 2, "0123456789abcdefABCDEF.");
    return tolower((uint8_t)*end) == 'p' && isdigit((uint8_t)*skip_sign(end + 1))
               ? skip_digits(skip_sign(end + 1))
               : NULL;
}

/* Returns the number's end, or NULL where none starts here. */
static const char *skip_number(text_kind *kind, const char *start)
{
    const char *digits = skip_sign(start), *end = skip_special(digits);
    *kind = TEXT_REAL;
    if (end || (end = skip_hex_float(digits)))
        return end;

    end = skip_digits(digits);
    bool has_point = *end == '.' && (end > digits || isdigit((uint8_t)end[1]));
    if (end == digits && !has_point)
        return NULL;
    /* "took 12." ends a sentence, while Fortran's and NumPy's "12." is a real in some other run. */
    bool has_fraction = has_point && isdigit((uint8_t)end[1]);
    if (has_point)
        end = skip_digits(end + 1);

    /* 12e45678 is a checksum: printf signs every exponent, and no exponent is that long. */
    const char *exponent = *end && strchr("eEdDqQ", *end) ? skip_sign(end + 1) : NULL;
    bool has_exponent = exponent && isdigit((uint8_t)*exponent) &&
                        (has_point || exponent > end + 1 ||
                         (tolower((uint8_t)*end) == 'e' && skip_digits(exponent) - start <= 6));
    if (has_exponent)
        end = skip_digits(exponent);
    if (!has_fraction && !has_exponent)
        *kind = TEXT_INTEGER;
    /* A unit may follow a fraction; letters after bare digits make a word of them. */
    return has_point || (has_exponent && !isxdigit((uint8_t)*end)) || !is_word_byte(*end) ? end : NULL;
}

static text_token scan(const char *start)
{
    text_token token = {.start = start};
    const char *end = skip_number(&token.kind, start);
    if (!end) {
        token.kind = TEXT_WORD;
        for (end = start + 1; is_word_byte(*start) && is_word_byte(*end);)
            end++;
    }
    token.length = (size_t)(end - start);
    return token;
}

text_token text_next(text_reader *reader)
{
    for (;;) {
        while (reader->position < reader->length && isspace((uint8_t)reader->piece[reader->position]))
            reader->position++;
        if (reader->is_kept && reader->position < reader->length) {
            text_token token = scan(reader->piece + reader->position);
            reader->position += token.length;
            for (size_t i = 0; i < token.length; i++)
                reader->line_hash = reader->line_hash * 1000003 + (uint8_t)token.start[i];
            reader->line_hash = riffle_mix(reader->line_hash, 0);
            return token;
        }
        if (reader->is_kept && reader->ends_line) {
            reader->is_kept = false;
            reader->bag_of_lines += riffle_mix(reader->line_hash, 1);
            reader->line_hash = 0;
            return (text_token){TEXT_LINE_END, "", 0};
        }
        if (!read_piece(reader))
            return (text_token){TEXT_END, "", 0};
    }
}

bool text_is_number(text_token token)
{
    return token.kind == TEXT_INTEGER || token.kind == TEXT_REAL;
}

double text_value(text_token token)
{
    char number[LONGEST_NUMBER];
    snprintf(number, sizeof number, "%.*s", (int32_t)token.length, token.start);
    char *fortran_exponent = strpbrk(number, "xX") ? NULL : strpbrk(number, "dDqQ");
    if (fortran_exponent)
        *fortran_exponent = 'e';
    return strtod(number, NULL);
}
