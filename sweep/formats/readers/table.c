/* CSV and its kin. Each column becomes a text of one cell a line, so that it keeps all its digits, and timers
 * in it are found as in any text. Where the rows must stay whole, only decimal commas are turned into points.
 */
#include "sweep/formats/readers/reader.h"
#include "sweep/formats/readers/table_rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLED_ROWS = 500,
    MOST_COLUMNS = 256, /* a wider table is a matrix */
    LONG_FRACTION = 5   /* digits after a comma, which outside a table tell a fraction from a pair */
};

typedef struct {
    char separator;
    size_t width;       /* the commonest number of cells in a row that has a number */
    uint64_t first_row; /* of that kind, counted from 0 */
    bool has_header;
    uint64_t header_row;
    bool is_split;          /* into columns */
    bool has_decimal_comma; /* so that 1,234 is a fraction too */
    bool has_decimal_point;
} table_form;

typedef struct {
    size_t cells, numbers, words;
    bool is_comment, starts_with_word, has_comma;
} row_facts;

typedef struct {
    row_facts rows[SAMPLED_ROWS];
    size_t count;
    uint64_t forms[CELL_COMMA_OR_GROUP + 1], long_fractions;
} table_sample;

/* An exponent tells as much. */
static bool has_long_fraction(table_cell cell)
{
    const char *fraction = (const char *)memchr(cell.start, ',', cell.length) + 1;
    size_t digits = strspn(fraction, "0123456789");
    return digits >= LONG_FRACTION || (fraction[digits] && strchr("eE", fraction[digits]));
}

static void take_sample(table_sample *sample, FILE *file, char separator)
{
    *sample = (table_sample){0};
    row_reader rows = {file, separator, .text = NULL};
    while (sample->count < SAMPLED_ROWS && rows_next(&rows)) {
        row_facts *row = &sample->rows[sample->count++];
        *row = (row_facts){.cells = rows.cells.count,
                           .is_comment = rows.is_comment || rows.length == 0,
                           .has_comma = strchr(rows.text, ',')};
        FOR_EACH(cell, rows.cells) {
            cell_form form = cell_form_of(*cell);
            row->numbers += form != CELL_WORD;
            row->words += form == CELL_WORD && cell->length > 0;
            row->starts_with_word |= cell == rows.cells.items && row->words;
            sample->forms[form] += !row->is_comment;
            sample->long_fractions +=
                form == CELL_COMMA && (row->cells > 1 || separator != ' ') && has_long_fraction(*cell);
        }
    }
    rows_close(&rows);
    rewind(file);
}

static bool is_data(const row_facts *row, size_t width)
{
    return !row->is_comment && row->numbers > 0 && row->cells == width;
}

/* Boyer and Moore's vote, which finds the width that most rows have, if there is one. */
static size_t usual_width(const table_sample *sample)
{
    size_t width = 0, lead = 0;
    for (const row_facts *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (!is_data(row, row->cells))
            continue;
        width = lead == 0 ? row->cells : width;
        lead = row->cells == width ? lead + 1 : lead - 1;
    }
    return width;
}

/* Pandas numbers its columns, and R leaves out the name of the first. */
static bool is_header(const row_facts *row, size_t width)
{
    return row->words > 0 && (row->cells == width || (row->cells + 1 == width && row->cells > 1));
}

/* Empty lines, and a row of units or dashes, may lie between the names and the values. */
static void find_header(table_form *form, const table_sample *sample)
{
    const row_facts *rows = sample->rows;
    uint64_t after = form->first_row;
    while (after > 0 && rows[after - 1].is_comment && rows[after - 1].words + rows[after - 1].numbers == 0)
        after--;
    form->has_header = after > 0 && is_header(&rows[after - 1], form->width);
    bool has_units = form->has_header && after > 1 && !rows[after - 2].is_comment &&
                     is_header(&rows[after - 2], form->width) && rows[after - 2].words >= rows[after - 1].words;
    form->header_row = after - 1 - has_units;
}

static bool fits_table(table_form *form, const table_sample *sample)
{
    size_t width = form->width = usual_width(sample), data = 0, others = 0, labelled = 0, with_words = 0;
    for (const row_facts *row = sample->rows; row < sample->rows + sample->count; row++) {
        /* A header may have a number among its names. */
        bool is_first_header = data == 0 && row + 1 < sample->rows + sample->count && is_data(row + 1, width) &&
                               row->words > row[1].words + 1;
        if (!is_data(row, width) || is_first_header) {
            others += !row->is_comment;
            continue;
        }
        if (data++ == 0) {
            form->first_row = (uint64_t)(row - sample->rows);
            find_header(form, sample);
        }
        labelled += row->starts_with_word;
        with_words += row->words > 0;
    }
    /* Text has names for the values of a list such as "energy,1.5", and of one such as "step,3,energy,1.5". */
    bool is_labelled = width == 2 && labelled == data;
    form->is_split = width <= MOST_COLUMNS && !is_labelled && (form->has_header || 2 * with_words < data);
    /* One column of fractions looks just like two of integers, but for its header. */
    bool is_one_column = form->has_header && form->first_row == 1 && !sample->rows[0].has_comma &&
                         !sample->rows[0].is_comment && sample->long_fractions > 0;
    return data > 0 && others <= data + 2 && (width > 1 || is_one_column);
}

/* Its arrays look like rows. A header may start with a bracket too, but then with a unit, as in "[s]". */
static bool is_json(const reader_input *input)
{
    const char *text = (const char *)input->start;
    text += strspn(text, BYTE_ORDER_MARK " \t\r\n");
    return *text && strchr("{[", *text) && strchr("{[\"' \t\r\n-0123456789", text[1]);
}

static bool find_form(table_form *form, const reader_input *input)
{
    if (value_type_guess(input->start, input->start_size, input->size) != TYPE_TEXT || is_json(input))
        return false;
    table_sample sample;
    /* A comma comes late, since it may be a decimal mark. Blanks come last, and only for the sake of that mark.
     */
    for (const char *separator = ";\t|, "; *separator; separator++) {
        if (!memchr(input->start, *separator == ';' ? ',' : *separator, input->start_size) &&
            !memchr(input->start, *separator, input->start_size))
            continue;
        take_sample(&sample, input->file, *separator);
        *form = (table_form){.separator = *separator,
                             .has_decimal_point = sample.forms[CELL_POINT] > sample.forms[CELL_COMMA]};
        form->has_decimal_comma =
            !form->has_decimal_point &&
            (sample.forms[CELL_COMMA] > 0 || (*separator == ';' && sample.forms[CELL_COMMA_OR_GROUP] > 0));
        if (*separator == ' ')
            return sample.long_fractions > 0 && form->has_decimal_comma;
        if (fits_table(form, &sample)) {
            form->is_split &= !input->are_lines_filtered;
            return form->is_split || form->has_decimal_comma;
        }
    }
    return false;
}

/* Writes a number as C does, and then `after`. */
static bool write_cell(member_sink *sink, member_id member, const table_form *form, table_cell cell, char after)
{
    cell_form kind = memchr(cell.start, ',', cell.length) ? cell_form_of(cell) : CELL_WORD;
    bool has_comma = (kind == CELL_COMMA && !form->has_decimal_point) ||
                     (kind == CELL_COMMA_OR_GROUP && form->has_decimal_comma);
    char spelt[256];
    if (cell.length >= sizeof spelt)
        return sink->write(sink, member, cell.start, cell.length) && sink->write(sink, member, &after, 1);
    size_t length = 0;
    bool is_number = has_comma || kind == CELL_POINT || kind == CELL_COMMA_OR_GROUP;
    for (const char *letter = cell.start; letter < cell.start + cell.length; letter++)
        if (!is_number || *letter != (has_comma ? '.' : ','))
            spelt[length++] = (char)(has_comma && *letter == ',' ? '.' : *letter);
    spelt[length++] = after;
    return sink->write(sink, member, spelt, length);
}

static bool write_row(member_sink *sink, member_id member, const table_form *form, const row_reader *rows)
{
    if (rows->is_comment && !sink->write(sink, member, "#", 1))
        return false;
    for (size_t i = 0; i < rows->cells.count; i++)
        if (!write_cell(sink, member, form, rows->cells.items[i],
                        (char)(i + 1 < rows->cells.count ? form->separator : '\n')))
            return false;
    return true;
}

/* `header` may have no cells. */
static void begin_columns(member_id *columns, member_sink *sink, const table_form *form,
                          const row_reader *header)
{
    size_t unnamed = header ? form->width - header->cells.count : form->width;
    for (size_t i = 0; i < form->width; i++) {
        table_cell cell = i < unnamed ? (table_cell){0} : header->cells.items[i - unnamed];
        char *name = cell.length ? need(strndup(cell.start, cell.length)) : format_text("column %zu", i + 1);
        columns[i] = sink->begin(sink, name, TYPE_TEXT, (array_shape){0});
        free(name);
    }
}

/* A member that is begun only if something is written to it. */
typedef struct {
    const char *name;
    member_id id;
    bool has_begun;
} lazy_member;

static member_id id_of(lazy_member *member, member_sink *sink)
{
    if (!member->has_begun)
        member->id = sink->begin(sink, member->name, TYPE_TEXT, (array_shape){0});
    member->has_begun = true;
    return member->id;
}

/* Text passes over an empty line, so a value could move to the row of an empty cell unseen. */
static bool write_cells(member_sink *sink, const member_id *columns, const table_form *form,
                        const row_reader *rows)
{
    for (size_t i = 0; i < form->width; i++) {
        table_cell cell = rows->cells.items[i];
        if (!write_cell(sink, columns[i], form, cell.length ? cell : (table_cell){"\"\"", 2}, '\n'))
            return false;
    }
    return true;
}

static bool write_columns(member_sink *sink, const table_form *form, row_reader *rows)
{
    member_id columns[MOST_COLUMNS] = {0};
    lazy_member others = {.name = "other lines"}, places = {.name = "places of other lines"};
    bool is_written = true;
    if (!form->has_header)
        begin_columns(columns, sink, form, NULL);
    for (uint64_t row = 0, data = 0, between = 0; is_written && rows_next(rows); row++) {
        if (form->has_header && row == form->header_row) {
            begin_columns(columns, sink, form, rows);
        } else if (row >= form->first_row && !rows->is_comment && rows->cells.count == form->width) {
            /* Lines between rows may part them into blocks. */
            for (char line[24]; between > 0 && is_written; between--)
                is_written = sink->write(sink, id_of(&places, sink), line,
                                         (size_t)snprintf(line, sizeof line, "%" PRIu64 "\n", data));
            is_written = is_written && write_cells(sink, columns, form, rows);
            data++;
        } else if (rows->length > 0) {
            between += data > 0;
            is_written = write_row(sink, id_of(&others, sink), form, rows);
        }
    }
    return is_written;
}

static bool write_rows(member_sink *sink, const table_form *form, row_reader *rows)
{
    member_id whole = sink->begin(sink, "", TYPE_TEXT, (array_shape){0});
    while (rows_next(rows))
        if (!write_row(sink, whole, form, rows))
            return false;
    return true;
}

static bool recognises(const reader_input *input)
{
    return find_form(&(table_form){0}, input);
}

static bool read_table(member_sink *sink, const reader_input *input, problem *damage)
{
    table_form form;
    if (!find_form(&form, input))
        return problem_set(damage, "it has no rows of cells");
    row_reader rows = {input->file, form.separator, .text = NULL};
    bool is_read = form.is_split ? write_columns(sink, &form, &rows) : write_rows(sink, &form, &rows);
    rows_close(&rows);
    return is_read;
}

const format_reader table_reader = {"table", recognises, read_table};
