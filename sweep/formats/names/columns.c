#include "sweep/formats/names/columns.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* A wider table with no header is a matrix, whose columns mean the same. */
enum { MOST_NUMBERED_COLUMNS = 12, NO_MEASURE = UINT16_MAX };

/* Fewer values after a word and a colon are mostly one vector. */
enum { FEWEST_AFTER_TAG = 4 };

/* Starts each heading of a dump that LAMMPS writes. */
#define DUMP_ITEM "ITEM: "

/* Tokens with no blank or separator between them. */
typedef struct {
    line_span span;
    uint16_t measure; /* its place among the tokens */
} field;

typedef struct {
    field fields[LINE_MOST_TOKENS];
    uint32_t count, measures;
    uint32_t words;      /* fields with no digit */
    bool has_neighbours; /* two measures in a row */
    bool starts_with_word;
    bool has_tag; /* starts with one word and a colon, as in "DAV:", and so is a row only under a header */
    uint64_t pattern;
} row;

typedef struct {
    const char *text;
    line_span cells[LINE_MOST_TOKENS];
    uint32_t count;
} header;

table_state table_state_copy(const table_state *state)
{
    table_state copy = *state;
    copy.heading = copy_text(state->heading);
    copy.title = copy_text(state->title);
    copy.columns = (__typeof__(copy.columns)){0};
    FOR_EACH(column, state->columns)
        LIST_ADD(copy.columns, *column);
    return copy;
}

void table_state_free(table_state *state)
{
    free(state->heading);
    free(state->title);
    free(state->columns.items);
}

static text_token text_of(const char *line, line_span span)
{
    return text_word(line + span.start, line + span.end);
}

/* False where a value has a label of its own, so that the line is no row. */
static bool split_row(row *made, const text_line *line, const bool *is_measure)
{
    made->count = made->measures = made->words = 0;
    made->has_neighbours = made->starts_with_word = made->has_tag = false;
    made->pattern = 1;
    for (uint32_t place = 0; place < line->count;) {
        text_token first = line->tokens[place], last = first;
        uint32_t start = (uint32_t)(first.start - line->text);
        field next = {.measure = is_measure[place] ? (uint16_t)place : NO_MEASURE};
        if (next.measure == NO_MEASURE && name_is_mark(first, "=:")) {
            if (first.start[0] == '=' || made->has_tag || made->count != 1 || !made->starts_with_word)
                return false;
            made->has_tag = true;
        }
        place++;
        if (next.measure == NO_MEASURE && !text_is_term(first))
            continue;
        for (; place < line->count && line->tokens[place].blanks == 0 && !is_measure[place] &&
               !name_is_mark(line->tokens[place], "=:,;|");
             place++)
            last = line->tokens[place];
        next.span = (line_span){start, (uint32_t)(last.start + last.length - line->text)};
        bool is_word = next.measure == NO_MEASURE && !text_has_digit(text_of(line->text, next.span));
        made->starts_with_word |= is_word && made->count == 0;
        made->words += is_word;
        made->measures += next.measure != NO_MEASURE;
        made->has_neighbours |= next.measure != NO_MEASURE && made->count > 0 &&
                                made->fields[made->count - 1].measure != NO_MEASURE;
        made->pattern = made->pattern * 1000003 + 1 + (next.measure != NO_MEASURE);
        made->fields[made->count++] = next;
    }
    if (made->has_tag)
        return made->measures >= FEWEST_AFTER_TAG && made->measures + 1 == made->count;
    return made->measures > made->words && (made->measures > 1 || made->count == 1);
}

static bool is_cut(const char *at, const char *separators, uint32_t fewest_blanks)
{
    return !*at || strchr(separators, *at) || (fewest_blanks > 0 && strspn(at, " \t") >= fewest_blanks);
}

static void split_header(header *made, const char *text, size_t from, const char *separators,
                         uint32_t fewest_blanks)
{
    made->text = text;
    made->count = 0;
    for (const char *next = text + from; made->count < COUNT_OF(made->cells);) {
        while (*next && (isspace((uint8_t)*next) || strchr(separators, *next)))
            next++;
        if (!*next)
            return;
        const char *start = next, *end = next;
        for (; !is_cut(next, separators, fewest_blanks); next++)
            end = isspace((uint8_t)*next) ? end : next + 1;
        bool is_unit = fewest_blanks == 1 && made->count > 0 && strchr("([", *start) && strchr(")]", end[-1]);
        if (is_unit)
            made->cells[made->count - 1].end = (uint32_t)(end - text);
        else
            made->cells[made->count++] = (line_span){(uint32_t)(start - text), (uint32_t)(end - text)};
    }
}

static bool is_lower_case_word(text_token word)
{
    return word.length > 2 && strspn(word.start, "abcdefghijklmnopqrstuvwxyz") >= word.length;
}

/* "Final positions" heads two columns, but does not name them. */
static bool is_sentence(const header *words)
{
    text_token first = text_of(words->text, words->cells[0]),
               last = text_of(words->text, words->cells[words->count - 1]);
    bool has_filler = false, is_plain = isupper((uint8_t)first.start[0]) &&
                                        first.start[first.length - 1] != ':' && !name_counts_steps(first);
    for (uint32_t i = 0; i < words->count; i++) {
        text_token word = text_of(words->text, words->cells[i]);
        if (i > 0 && words->cells[i].start > words->cells[i - 1].end + 1)
            return false;
        has_filler |= name_is_filler(word);
        is_plain &= i == 0 || (is_lower_case_word(word) && word.start[-1] == ' ');
    }
    return has_filler || is_plain || last.start[last.length - 1] == ':' || strstr(words->text, "...");
}

static uint32_t distance(line_span a, line_span b)
{
    return a.start > b.end ? a.start - b.end : b.start > a.end ? b.start - a.end : 0;
}

static int64_t overlap(line_span a, line_span b)
{
    return (int64_t)(a.end < b.end ? a.end : b.end) - (a.start > b.start ? a.start : b.start);
}

static void widen(line_span *cell, line_span word)
{
    *cell = (line_span){cell->end ? cell->start : word.start, word.end};
}

/* Names of several words, each ending where its number does. */
static bool fit_right_aligned(line_span *cells, const header *words, const row *first)
{
    uint32_t word = 0;
    for (uint32_t i = 0; i < first->count; i++) {
        cells[i] = (line_span){0};
        while (word < words->count && words->cells[word].end <= first->fields[i].span.end)
            widen(&cells[i], words->cells[word++]);
        if (cells[i].end != first->fields[i].span.end)
            return false;
    }
    return word == words->count;
}

static bool fit_in_order(line_span *cells, const header *names, const row *first)
{
    bool fits = names->count == first->count;
    if (fits)
        memcpy(cells, names->cells, names->count * sizeof *cells);
    return fits;
}

/* A header may have no name for the rows' tag, and may name more columns than the first row has. */
static bool fit_after_tag(line_span *cells, const header *names, const row *first)
{
    cells[0] = (line_span){0};
    bool fits = first->has_tag && names->count >= first->measures && names->count <= first->measures + 1 &&
                names->text[names->cells[0].end - 1] != ':';
    if (fits)
        memcpy(cells + 1, names->cells, first->measures * sizeof *cells);
    return fits;
}

/* Such as "POSITION    TOTAL-FORCE", with three components under each name. */
static bool fit_vectors(line_span *cells, const header *names, const row *first)
{
    bool fits = names->count > 1 && 3 * names->count == first->count && first->measures == first->count;
    for (uint32_t i = 0; fits && i < first->count; i++)
        cells[i] = names->cells[i / 3];
    return fits;
}

/* Each word goes to the field below it, or to the nearest. One number may be left without. */
static bool fit_by_place(line_span *cells, const header *words, const row *first)
{
    memset(cells, 0, first->count * sizeof *cells);
    uint32_t covered = 0;
    for (uint32_t word = 0, i = 0; word < words->count; word++) {
        line_span span = words->cells[word];
        while (i + 1 < first->count &&
               overlap(span, first->fields[i + 1].span) >= overlap(span, first->fields[i].span))
            i++;
        if (distance(span, first->fields[i].span) > 1 && (cells[i].end == 0 || span.start > cells[i].end + 1))
            continue;
        covered += cells[i].end == 0 && first->fields[i].measure != NO_MEASURE;
        widen(&cells[i], span);
    }
    return covered >= 2 && covered + 1 >= first->measures;
}

/* Where the names start: after a comment's mark, and after the keywords of LAMMPS's dumps and PLUMED's files.
 */
static size_t skip_preamble(const char *heading)
{
    const char *start = heading + strspn(heading, " \t#!%/*");
    if (starts_with(start, DUMP_ITEM))
        start += strlen(DUMP_ITEM) + strcspn(start + strlen(DUMP_ITEM), " ");
    else if (starts_with(start, "FIELDS "))
        start += strlen("FIELDS ");
    return (size_t)(start - heading);
}

/* For each field, where the heading names it; empty for none. False where the heading is no header. */
static bool fit_header(line_span *cells, const char *heading, const row *first)
{
    header names;
    size_t from = skip_preamble(heading);
    split_header(&names, heading, from, "|,;\t", 0);
    if (first->count < 2 || fit_in_order(cells, &names, first))
        return first->count >= 2;
    split_header(&names, heading, from, "|", 1);
    if (names.count == 0)
        return false;
    if (fit_right_aligned(cells, &names, first))
        return true;
    if (is_sentence(&names))
        return false;
    bool has_own_tag = heading[names.cells[0].end - 1] == ':';
    if ((has_own_tag || !first->has_tag) && fit_in_order(cells, &names, first))
        return true;
    split_header(&names, heading, from, "|", 2);
    if (fit_after_tag(cells, &names, first) || fit_in_order(cells, &names, first) ||
        fit_vectors(cells, &names, first))
        return true;
    bool is_spaced = names.count > 1;
    split_header(&names, heading, 0, "|", 1);
    return is_spaced && fit_by_place(cells, &names, first);
}

static text_token trim(text_token text)
{
    for (; text.length > 0 && (uint8_t)text.start[0] < 0x80 && !isalnum((uint8_t)text.start[0]); text.length--)
        text.start++;
    while (text.length > 0 && strchr(" \t:.=-*#|[{\"'", text.start[text.length - 1]))
        text.length--;
    return text;
}

/* `column` is NULL where the title alone is the name. */
static name_id name_under_title(name_book *book, const char *title, const char *column)
{
    name_draft name = {0};
    text_token words =
        trim(text_whole(title ? title + (starts_with(title, DUMP_ITEM) ? strlen(DUMP_ITEM) : 0) : ""));
    if (words.length <= LONGEST_NAME && !name_has_id(words))
        name_append_words(&name, words);
    name_append_text(&name, name.length > 0 && column ? ", " : "");
    name_append_text(&name, column ? column : name.length > 0 ? "" : NAME_OF_LIST);
    return name_book_add(book, &name);
}

/* Whether the title says that the three columns below it are components. A comment may say so of a series too.
 */
static bool heads_vectors(const char *title, const row *first)
{
    if (!title || first->measures != 3 || first->count != 3 || strchr(title, '#'))
        return false;
    for (const char *word = title, *end; *word; word = end + (*end != '\0')) {
        for (end = word; text_is_letter(*end);)
            end++;
        if (name_is_among(text_word(word, end), " forces gradient gradients velocities positions coordinates "
                                                "displacements vectors tensor stress virial matrix hessian "))
            return true;
    }
    return false;
}

static name_id name_by_number(name_book *book, const char *title, const row *first, uint32_t column)
{
    char number[sizeof "column 4294967295"];
    snprintf(number, sizeof number, "column %" PRIu32, column + 1);
    bool is_one_array =
        first->measures == 1 || first->measures > MOST_NUMBERED_COLUMNS || heads_vectors(title, first);
    return name_under_title(book, title, is_one_array ? NULL : number);
}

static name_id name_by_cell(name_book *book, text_token cell)
{
    name_draft name = {0};
    bool is_quoted = cell.length > 2 && cell.start[0] == '"' && cell.start[cell.length - 1] == '"';
    name_append_words(&name, is_quoted ? text_word(cell.start + 1, cell.start + cell.length - 1) : cell);
    return name_book_add(book, &name);
}

/* The first of an atom's three coordinates, which follow its element or are followed by it; else NO_MEASURE. */
static uint32_t find_coordinates(const row *of, const text_line *line)
{
    uint32_t place = of->fields[0].measure == NO_MEASURE ? 0 : of->count - 1;
    text_token symbol = text_of(line->text, of->fields[place].span);
    bool is_element = symbol.length <= 2 && isupper((uint8_t)symbol.start[0]) &&
                      (symbol.length == 1 || islower((uint8_t)symbol.start[1]));
    if (!is_element || of->measures + 1 != of->count || of->measures % 3 != 0 ||
        (place > 0 && of->measures > 3))
        return NO_MEASURE;
    return place == 0;
}

static bool stands_alone(const row *of, const text_line *line)
{
    return of->measures == of->count || (of->has_neighbours && !of->starts_with_word) ||
           find_coordinates(of, line) != NO_MEASURE;
}

/* `cells` is NULL where no header fits. */
static void begin_table(table_state *state, name_book *book, const row *first, const text_line *line,
                        const line_span *cells)
{
    static const char *const axes[] = {"x", "y", "z"};
    uint32_t coordinates = find_coordinates(first, line);
    state->columns.count = 0;
    state->pattern = first->pattern;
    state->has_header = cells;
    for (uint32_t i = 0; i < first->count; i++) {
        table_column column = {first->fields[i].span, NAME_OF_OTHERS};
        if (cells && cells[i].end > 0)
            column.name = name_by_cell(book, text_of(state->heading, cells[i]));
        else if (i >= coordinates && i - coordinates < COUNT_OF(axes))
            column.name = name_under_title(book, state->title, axes[i - coordinates]);
        else if (first->fields[i].measure != NO_MEASURE)
            column.name = name_by_number(book, state->title, first, i);
        LIST_ADD(state->columns, column);
    }
}

/* A row with some cells left blank. */
static bool name_by_place(name_id *names, const table_state *state, const row *of)
{
    uint32_t column = 0;
    for (const field *each = of->fields; each < of->fields + of->count; each++) {
        while (column < state->columns.count && state->columns.items[column].span.end < each->span.end)
            column++;
        if (each->measure == NO_MEASURE)
            continue;
        if (column == state->columns.count || state->columns.items[column].span.end != each->span.end)
            return false;
        names[each->measure] = state->columns.items[column].name;
    }
    return true;
}

static void forget(char **text)
{
    free(*text);
    *text = NULL;
}

static bool name_row(name_id *names, name_book *book, table_state *state, const row *own, const text_line *line)
{
    line_span cells[LINE_MOST_TOKENS];
    bool has_header = state->heading && fit_header(cells, state->heading, own);
    /* A warning between two rows does not end their table. */
    bool may_go_on =
        !has_header && state->pattern && (!state->heading || (state->has_header && !state->is_parted));
    bool adds_column = may_go_on && own->has_tag && state->has_header && own->count == state->columns.count + 1;
    if (!adds_column && (!may_go_on || state->pattern != own->pattern)) {
        if (may_go_on && state->has_header && own->has_neighbours && name_by_place(names, state, own))
            return true;
        if (!has_header && !stands_alone(own, line))
            return false;
        if (state->heading) {
            free(state->title);
            state->title = has_header ? NULL : copy_text(state->heading);
        }
        begin_table(state, book, own, line, has_header ? cells : NULL);
    }
    for (uint32_t i = 0; i < own->count && i < state->columns.count; i++)
        if (own->fields[i].measure != NO_MEASURE)
            names[own->fields[i].measure] = state->columns.items[i].name;
    return true;
}

/* As in "k = 0.5 (335 PWs)  bands (ev):", whose last words are the title of the numbers below. */
static void take_closing_words(table_state *state, const text_line *line, const bool *is_measure)
{
    uint32_t first = line->count - 1;
    if (!name_is_mark(line->tokens[first], ":"))
        return;
    while (first > 0 && !is_measure[first - 1] && line->tokens[first].blanks < 2)
        first--;
    if (text_is_letter(line->tokens[first].start[0]) && line->tokens[first].blanks >= 2) {
        free(state->heading);
        state->heading = copy_text(line->tokens[first].start);
    }
}

bool columns_name(name_id *names, name_book *book, table_state *state, const text_line *line,
                  const bool *is_measure)
{
    row own;
    bool is_row = split_row(&own, line, is_measure) && name_row(names, book, state, &own, line);
    state->follows_count = is_row && line->count == 1 && line->tokens[0].kind == TEXT_INTEGER && !state->title;
    state->is_parted &= !is_row;
    if (!is_row && (!state->has_header || state->is_parted)) {
        state->pattern = 0;
        forget(&state->title);
    }
    /* Other comments may come between a header and its rows. */
    if (state->heading && (is_row || line->text[0] != '#'))
        forget(&state->heading);
    if (!is_row)
        take_closing_words(state, line, is_measure);
    return is_row;
}

void columns_end(table_state *state)
{
    state->pattern = 0;
    forget(&state->heading);
    forget(&state->title);
}

/* Such as "(ps)  (kJ/mol)", below a header. */
static bool has_only_units(const text_line *line)
{
    for (const text_token *token = line->tokens; token < line->tokens + line->count; token++)
        if ((token == line->tokens || token->blanks > 0) && !name_is_mark(*token, "([#-"))
            return false;
    return true;
}

void columns_pass_words(table_state *state, const text_line *line)
{
    bool is_comment_of_frame = state->follows_count;
    state->follows_count = false;
    state->is_parted |= line->width == 0;
    if (line->width == 0 || has_only_units(line))
        return;
    forget(&state->heading);
    if (!is_comment_of_frame && line->length <= LONGEST_HEADING)
        state->heading = copy_text(line->text);
}
