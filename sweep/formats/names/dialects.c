#include "sweep/formats/names/dialects.h"

#include "sweep/formats/numbers.h"

#include <ctype.h>
#include <stdlib.h>

static bool has_word_at(const text_line *line, uint32_t place, const char *words)
{
    return place < line->count && name_is_among(line->tokens[place], words);
}

static void add_column(table_state *table, const char *start, const char *end)
{
    char *before = table->heading;
    if (before && strlen(before) > LONGEST_HEADING)
        return;
    table->heading =
        format_text("%s%s%.*s", before ? before : "", before ? "\t" : "", (int32_t)(end - start), start);
    free(before);
}

static void keep_columns(table_state *table, bool keeps_first)
{
    if (keeps_first && table->heading) {
        table->heading[strcspn(table->heading, "\t")] = '\0';
        return;
    }
    free(table->heading);
    table->heading = NULL;
}

static void add_quoted_columns(table_state *table, const char *text)
{
    for (const char *end; (text = strchr(text, '"')) && (end = strchr(text + 1, '"')); text = end + 1)
        add_column(table, text + 1, end);
}

/* The label of the y axis names the second column, unless legends follow. */
static bool read_grace(table_state *table, const text_line *line)
{
    if (line->text[0] != '@' || (line->text[1] != ' ' && !has_word_at(line, 1, " type target with ")))
        return false;
    bool is_legend = has_word_at(line, 2, " legend ") && line->tokens[1].start[0] == 's';
    bool is_label = has_word_at(line, 1, " xaxis yaxis ") && has_word_at(line, 2, " label ");
    if (!(is_legend || is_label) || !strchr(line->text, '"'))
        return true;
    if (has_word_at(line, 1, " xaxis s0 "))
        keep_columns(table, is_legend);
    add_quoted_columns(table, line->text);
    return true;
}

static bool read_tecplot(table_state *table, const text_line *line)
{
    if (has_word_at(line, 0, " zone "))
        return table->heading && strchr(table->heading, '\t') && strchr(line->text, '=');
    if (line->count < 3 || !name_is_mark(line->tokens[1], "=") || !has_word_at(line, 0, " variables ") ||
        text_is_number(line->tokens[2]))
        return false;
    keep_columns(table, false);
    add_quoted_columns(table, line->text);
    for (uint32_t term = 1; !strchr(line->text, '"') && term < line->width; term++)
        add_column(table, line_term(line, term).start,
                   line_term(line, term).start + line_term(line, term).length);
    return true;
}

/* The place of the next measure, or the line's end. */
static uint32_t find_measure(const text_line *line, const bool *is_measure, uint32_t place)
{
    while (place < line->count && !is_measure[place])
        place++;
    return place;
}

/* What stands between a column's number and the next, without the marks around those. */
static text_token find_column_name(const text_line *line, uint32_t first, uint32_t end)
{
    while (first < end && !text_is_term(line->tokens[first]))
        first++;
    while (first < end && name_is_mark(line->tokens[end - 1], "([,;:"))
        end--;
    return first < end ? text_word(line->tokens[first].start,
                                   line->tokens[end - 1].start + line->tokens[end - 1].length)
                       : (text_token){0};
}

/* As in "# 1:time 2:mass" or "# [1]=time [2]=mass". */
static bool read_numbered(table_state *table, const text_line *line, const bool *is_measure)
{
    uint32_t first = find_measure(line, is_measure, 0), count = 0;
    if (line->text[0] != '#' || first == line->count || line->terms[0] != first)
        return false;
    double start = number_value(line->tokens[first]);
    for (uint32_t place = first, next; place < line->count; place = next) {
        next = find_measure(line, is_measure, place + 1);
        if (line->tokens[place].kind != TEXT_INTEGER || number_value(line->tokens[place]) != start + count++ ||
            find_column_name(line, place + 1, next).length == 0)
            return false;
    }
    if (count < 2 || (start != 0 && start != 1))
        return false;
    keep_columns(table, false);
    for (uint32_t place = first, next; place < line->count; place = next) {
        next = find_measure(line, is_measure, place + 1);
        text_token name = find_column_name(line, place + 1, next);
        add_column(table, name.start, name.start + name.length);
    }
    return true;
}

bool dialects_read_header(table_state *table, const text_line *line, const bool *is_measure)
{
    if (line->count == 0 || text_is_number(line->tokens[0]))
        return false;
    return read_grace(table, line) || read_numbered(table, line, is_measure) ||
           (strchr("VvZz", line->tokens[0].start[0]) && read_tecplot(table, line));
}

static name_id add_first_word(name_book *book, const char *text)
{
    name_draft name = {0};
    name_append(&name, text_word(text, text + strcspn(text, " \t")));
    return name_book_add(book, &name);
}

name_id dialects_read_array(name_book *book, const text_line *line, name_id last)
{
    static const char types[] = " float double int long short char unsigned_int unsigned_char vtktypeint64 ";
    if (line->count < 2 || line->text[0] == ' ' || !text_is_letter(line->text[0]))
        return NAME_OF_WORDS;
    if (starts_with(line->text, "LOOKUP_TABLE "))
        return last;
    uint32_t end = line->count - 1;
    bool has_count = line->tokens[end].kind == TEXT_INTEGER;
    if (line->tokens[end - has_count].kind != TEXT_WORD || !has_word_at(line, end - has_count, types))
        return NAME_OF_WORDS;
    if (has_word_at(line, 0, " scalars vectors normals tensors ") && isupper((uint8_t)line->text[1]))
        return add_first_word(book, line->tokens[1].start);
    /* "POINTS 8 float", or a field's "density 1 8 double". */
    return !has_count && line->tokens[end - 1].kind == TEXT_INTEGER ? add_first_word(book, line->text)
                                                                    : NAME_OF_WORDS;
}

enum { MOST_ATOM_COLUMNS = 6 };

typedef struct {
    uint32_t end; /* in bytes from the start of the line */
    const char *name;
} atom_column;

static const atom_column gro_columns[MOST_ATOM_COLUMNS] = {{28, "positions"},  {36, "positions"},
                                                           {44, "positions"},  {52, "velocities"},
                                                           {60, "velocities"}, {68, "velocities"}};
static const atom_column pdb_columns[MOST_ATOM_COLUMNS] = {
    {38, "positions"}, {46, "positions"}, {54, "positions"}, {60, "occupancy"}, {66, "B-factor"}};

/* A residue's number runs into its name, which starts in the sixth column. */
static const atom_column *find_atom_columns(const text_line *line)
{
    if (line->length >= pdb_columns[2].end &&
        (starts_with(line->text, "ATOM  ") || starts_with(line->text, "HETATM")))
        return pdb_columns;
    bool is_gro = (line->length == gro_columns[2].end || line->length == gro_columns[5].end) &&
                  text_is_digit(line->text[4]) && text_is_letter(line->text[5]);
    return is_gro ? gro_columns : NULL;
}

bool dialects_name_atom(name_id *names, name_book *book, const text_line *line)
{
    const atom_column *columns = find_atom_columns(line);
    uint32_t places[MOST_ATOM_COLUMNS], count = 0;
    for (uint32_t place = 0; columns && place < line->count && count < MOST_ATOM_COLUMNS; place++) {
        text_token token = line->tokens[place];
        if (token.kind == TEXT_REAL && token.start + token.length - line->text == columns[count].end)
            places[count++] = place;
    }
    if (count < 3)
        return false;
    for (uint32_t i = 0; i < count; i++)
        names[places[i]] = name_book_add_text(book, columns[i].name);
    return true;
}
