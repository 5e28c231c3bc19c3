#include "sweep/formats/readers/table_rows.h"

#include "common/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A quote that is still open after so many lines was no quote. */
enum { MOST_LINES_IN_ROW = 100, GROUP_SIZE = 3 };

static bool is_padding(const row_reader *reader, char letter)
{
    return letter == ' ' || (letter == '\t' && reader->separator != '\t');
}

static bool separates(const row_reader *reader, char letter)
{
    return letter == reader->separator || (reader->separator == ' ' && letter == '\t');
}

static table_cell trim(const row_reader *reader, const char *start, const char *end)
{
    while (end > start && is_padding(reader, end[-1]))
        end--;
    bool is_quoted = end - start >= 2 && *start == '"' && end[-1] == '"';
    return (table_cell){start + is_quoted, (size_t)(end - start) - (is_quoted ? 2 : 0)};
}

/* False where the text ends within quotes. */
static bool split(row_reader *reader)
{
    const char *next = reader->text, *end = next + reader->length;
    next += starts_with(next, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    reader->is_comment = *next == '#';
    next += strspn(next, "#");
    reader->cells.count = 0;
    for (;; next++) {
        while (next < end && is_padding(reader, *next))
            next++;
        const char *start = next;
        bool is_open = false;
        for (; next < end && (is_open || !separates(reader, *next)); next++)
            is_open ^= *next == '"' && *start == '"';
        LIST_ADD(reader->cells, trim(reader, start, next));
        if (next == end)
            return !is_open || reader->is_comment;
    }
}

static bool append_line(row_reader *reader)
{
    size_t before = reader->length;
    int32_t letter;
    do {
        if (reader->length + 2 > reader->room)
            reader->text = need(realloc(reader->text, reader->room = 2 * reader->room + BUFSIZ));
        letter = getc_unlocked(reader->file);
        reader->text[reader->length++] = (char)letter;
    } while (letter != EOF && letter != '\n');
    bool has_line = --reader->length > before || letter != EOF;
    reader->length -= reader->length > before && reader->text[reader->length - 1] == '\r';
    reader->text[reader->length] = '\0';
    return has_line;
}

bool rows_next(row_reader *reader)
{
    reader->length = 0;
    if (!append_line(reader))
        return false;
    for (uint32_t lines = 1; !split(reader) && lines < MOST_LINES_IN_ROW && !feof(reader->file); lines++) {
        reader->text[reader->length++] = ' ';
        append_line(reader);
    }
    return true;
}

void rows_close(row_reader *reader)
{
    free(reader->text);
    free(reader->cells.items);
}

static const char *skip_digits(const char *next, const char *end)
{
    while (next < end && isdigit((uint8_t)*next))
        next++;
    return next;
}

static const char *skip_sign(const char *next, const char *end)
{
    return next + (next < end && (*next == '-' || *next == '+'));
}

/* As in 1,234,567. Returns `start` where the digits are not grouped by that mark. */
static const char *skip_groups(const char *start, const char *end, char mark)
{
    const char *first_end = skip_digits(start, end), *next = first_end;
    if (next == start || next - start > GROUP_SIZE || *start == '0')
        return start;
    while (next < end && *next == mark && skip_digits(next + 1, end) - next == 1 + GROUP_SIZE)
        next += 1 + GROUP_SIZE;
    return next > first_end ? next : start;
}

static bool ends_number(const char *next, const char *end)
{
    if (next < end && *next && strchr("eEdD", *next) && skip_sign(next + 1, end) < end)
        next = skip_digits(skip_sign(next + 1, end), end);
    return next == end || (next + 1 == end && *next == '%');
}

static bool is_decimal(const char *start, const char *end, char mark, char group_mark)
{
    const char *whole_end = skip_groups(start, end, group_mark);
    whole_end = whole_end > start ? whole_end : skip_digits(start, end);
    if (whole_end == end || *whole_end != mark)
        return false;
    const char *fraction_end = skip_digits(whole_end + 1, end);
    return (fraction_end > whole_end + 1 || (mark == '.' && whole_end > start)) &&
           ends_number(fraction_end, end);
}

cell_form cell_form_of(table_cell cell)
{
    const char *end = cell.start + cell.length, *start = skip_sign(cell.start, end),
               *digits_end = skip_digits(start, end);
    if (digits_end > start && ends_number(digits_end, end))
        return CELL_INTEGER;
    if (end - start == 3 && (strncasecmp(start, "nan", 3) == 0 || strncasecmp(start, "inf", 3) == 0))
        return CELL_INTEGER;
    if (is_decimal(start, end, '.', ','))
        return CELL_POINT;
    if (is_decimal(start, end, ',', '.'))
        return skip_groups(start, end, ',') == end ? CELL_COMMA_OR_GROUP : CELL_COMMA;
    return CELL_WORD;
}
