#include "sweep/formats/text.h"

#include "scheduler/philox.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A longer line is read in pieces, cut at a separator where there is one. Filters see its first piece. */
enum { PIECE_SIZE = 1 << 20, PIECE_SLACK = 1 << 12, LONGEST_NUMBER = 1100, LONGEST_SHOWN = 100 };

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

text_reader text_open(FILE *file, const line_filter *filter, const line_marks *marks)
{
    return (text_reader){.file = file,
                         .filter = filter,
                         .piece = need(malloc(PIECE_SIZE + 1)),
                         .ends_line = true,
                         .marks = marks,
                         .places = marks ? need(calloc(marks->count + 1, sizeof(uint64_t))) : NULL};
}

void text_close(text_reader *reader)
{
    fclose(reader->file);
    free(reader->piece);
    free(reader->places);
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

/* Fortran drops the letter from an exponent of three digits: 0.1234-105. */
static bool has_bare_exponent(const char *end)
{
    return skip_sign(end) > end && end[1] >= '1' && end[1] <= '3' && skip_digits(end + 1) == end + 4 &&
           end[4] != '.' && !is_word_byte(end[4]);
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
    else if (has_fraction && end > digits + 4 && digits[1] == '.' && has_bare_exponent(end))
        end += 4;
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
        /* Fortran fills a field with stars where a number does not fit. */
        for (end = start + 1; *start == '*' ? *end == '*' : is_word_byte(*start) && is_word_byte(*end);)
            end++;
    }
    token.length = (size_t)(end - start);
    return token;
}

static size_t skip_blanks(const text_reader *reader, size_t position)
{
    while (position < reader->length && isspace((uint8_t)reader->piece[position]))
        position++;
    return position;
}

static uint64_t add_letters(uint64_t hash, text_token token)
{
    for (size_t i = 0; i < token.length; i++)
        hash = hash * 1000003 + (uint8_t)token.start[i];
    return riffle_mix(hash, 0);
}

static line_shape shape_of_piece(const text_reader *reader)
{
    line_shape shape = {0};
    for (size_t at = 0; (at = skip_blanks(reader, at)) < reader->length; shape.tokens++) {
        text_token token = scan(reader->piece + at);
        shape.words = text_is_number(token) ? riffle_mix(shape.words, 1) : add_letters(shape.words, token);
        at += token.length;
    }
    return shape;
}

/* Where the shape's mark is, or belongs. */
static size_t place_of(const line_marks *marks, uint64_t shape)
{
    size_t low = 0;
    for (size_t high = marks->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (marks->items[middle].shape < shape)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

line_mark *line_marks_add(line_marks *marks, uint64_t shape)
{
    size_t place = place_of(marks, shape);
    if (place == marks->count || marks->items[place].shape != shape) {
        LIST_ADD(*marks, (line_mark){0});
        memmove(marks->items + place + 1, marks->items + place, (marks->count - 1 - place) * sizeof(line_mark));
        marks->items[place] = (line_mark){.shape = shape};
    }
    return &marks->items[place];
}

static void apply_marks(text_reader *reader)
{
    const line_marks *marks = reader->marks;
    reader->shape = shape_of_piece(reader);
    reader->mark = place_of(marks, reader->shape.words);
    if (reader->mark < marks->count && marks->items[reader->mark].shape != reader->shape.words)
        reader->mark = marks->count;
    reader->is_kept = reader->mark == marks->count || !marks->items[reader->mark].is_left_out;
    reader->clock_lines += !reader->is_kept;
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
    reader->position = 0;
    reader->length = length;
    if (starts_line) {
        const line_filter *filter = reader->filter;
        reader->line++;
        reader->is_kept = !matches_any(&filter->ignore, reader->piece) &&
                          (filter->match.count == 0 || matches_any(&filter->match, reader->piece));
        reader->lines_left_out += !reader->is_kept;
        if (reader->is_kept && reader->marks)
            apply_marks(reader);
    }
    return true;
}

bool text_next_shape(text_reader *reader, line_shape *shape)
{
    for (uint64_t line = reader->line; read_piece(reader);) {
        if (reader->is_kept && reader->line > line) {
            *shape = shape_of_piece(reader);
            return true;
        }
    }
    return false;
}

char *text_show_line(const text_reader *reader)
{
    size_t start =
        skip_blanks(reader, reader->position > LONGEST_SHOWN ? reader->position - LONGEST_SHOWN / 2 : 0);
    return printable(reader->piece + start,
                     reader->length - start < LONGEST_SHOWN ? reader->length - start : LONGEST_SHOWN);
}

text_token text_next(text_reader *reader)
{
    for (;;) {
        reader->position = skip_blanks(reader, reader->position);
        if (reader->is_kept && reader->position < reader->length) {
            text_token token = scan(reader->piece + reader->position);
            reader->position += token.length;
            if (reader->marks && reader->mark < reader->marks->count) {
                token.place = reader->places[reader->mark]++;
                token.is_timer = !reader->shows_timers &&
                                 bit_set_has(&reader->marks->items[reader->mark].timers, token.place);
            }
            if (!token.is_timer)
                reader->line_hash = add_letters(reader->line_hash, token);
            return token;
        }
        if (reader->is_kept && reader->ends_line) {
            reader->is_kept = false;
            reader->bag_of_lines += riffle_mix(reader->line_hash, 1);
            reader->line_hash = 0;
            return (text_token){.kind = TEXT_LINE_END, .start = ""};
        }
        if (!read_piece(reader))
            return (text_token){.kind = TEXT_END, .start = ""};
    }
}

bool text_is_number(text_token token)
{
    return token.kind == TEXT_INTEGER || token.kind == TEXT_REAL;
}

bool text_are_same(text_token a, text_token b)
{
    return a.kind == b.kind && a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

uint32_t text_digits(text_token token)
{
    if (skip_hex_float(skip_sign(token.start)))
        return DBL_DECIMAL_DIG;
    uint32_t digits = 0;
    for (const char *letter = skip_sign(token.start);
         letter < token.start + token.length && strchr("0123456789.", *letter); letter++)
        digits += *letter != '.' && (digits > 0 || *letter != '0');
    return digits;
}

double text_value(text_token token)
{
    char number[LONGEST_NUMBER];
    size_t length = token.length < sizeof number - 2 ? token.length : sizeof number - 2;
    memcpy(number, token.start, length);
    number[length] = '\0';
    char *fortran_exponent = strpbrk(number, "xX") ? NULL : strpbrk(number, "dDqQ");
    if (fortran_exponent)
        *fortran_exponent = 'e';
    char *rest;
    double value = strtod(number, &rest);
    if (*rest != '+' && *rest != '-')
        return value;
    memmove(rest + 1, rest, strlen(rest) + 1);
    *rest = 'e';
    return strtod(number, NULL);
}
