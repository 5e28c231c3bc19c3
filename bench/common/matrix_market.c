#include "bench/common/sparse.h"
#include "bench/common/support.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n\f\v"

/* Mirrored, the entries must still fit a 32-bit index. Rows cost memory even when empty, so a matrix may have
 * only so many more of them than entries. */
enum { MOST_ENTRIES = INT32_MAX / 2, MOST_EMPTY_ROWS = 1 << 24 };

typedef struct {
    const char *path;
    FILE *file;
    char *line, *rest;
    size_t capacity;
    uint64_t line_number;
} reader;

typedef struct {
    bool is_array, is_pattern;
    int32_t mirror; /* 0 for a general matrix; otherwise the factor of the mirrored entry */
    int64_t rows, columns, entries;
} header;

typedef struct {
    int32_t row, column;
    float value;
} entry;

typedef struct {
    entry *items;
    size_t count, capacity;
} entry_list;

__attribute__((noreturn, format(printf, 2, 3))) static void refuse(const reader *in, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    die("%s:%" PRIu64 ": %s", in->path, in->line_number, cause);
}

/* Skips blank lines and, past the banner, comments. */
static bool next_line(reader *in, bool skips_comments)
{
    for (ssize_t length; (length = getline(&in->line, &in->capacity, in->file)) >= 0;) {
        in->rest = in->line + (in->line_number++ == 0 && strncmp(in->line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
        if (strlen(in->line) != (size_t)length)
            refuse(in, "this is not plain text; is the file compressed, or saved as UTF-16?");
        in->rest += strspn(in->rest, BLANKS);
        if (*in->rest && !(skips_comments && *in->rest == '%'))
            return true;
    }
    if (ferror(in->file))
        die("cannot read %s: %s", in->path, strerror(errno));
    return false;
}

static char *next_word(reader *in, const char *what)
{
    char *word = strtok_r(in->rest, BLANKS, &in->rest);
    if (!word)
        refuse(in, "the line ends before the %s", what);
    return word;
}

static void end_line(reader *in)
{
    const char *extra = strtok_r(in->rest, BLANKS, &in->rest);
    if (extra && *extra != '%')
        refuse(in, "unexpected '%.40s' at the end of the line", extra);
}

static int64_t read_integer(reader *in, const char *what, int64_t lowest, int64_t highest)
{
    char *word = next_word(in, what), *end;
    int64_t value = strtoll(word, &end, 10);
    if (*end || value < lowest || value > highest)
        refuse(in, "the %s must be a whole number from %" PRId64 " to %" PRId64 ", not '%.40s'", what, lowest,
               highest, word);
    return value;
}

static float read_value(reader *in)
{
    char *word = next_word(in, "value"), *end, *fortran_exponent = strpbrk(word, "dD");
    if (fortran_exponent && fortran_exponent > word && !strpbrk(word, "xX"))
        *fortran_exponent = 'e';
    errno = 0;
    float value = strtof(word, &end);
    if (*end)
        refuse(in, "'%.40s' is not a number", word);
    if (errno == ERANGE && isinf(value))
        refuse(in, "%.40s is too large for a float", word);
    return value;
}

/* Returns the word's place in `choices`, which end with NULL. */
static size_t read_choice(reader *in, const char *what, const char *const *choices)
{
    const char *word = next_word(in, what);
    for (size_t i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    if (strcasecmp(word, "complex") == 0)
        refuse(in, "complex matrices are not supported");
    refuse(in, "unknown %s '%.40s'", what, word);
}

static header read_banner(reader *in)
{
    if (!next_line(in, false))
        die("%s is empty", in->path);
    if (strcasecmp(next_word(in, "banner"), "%%MatrixMarket") != 0)
        refuse(in, "not a Matrix Market file: it must start with %%%%MatrixMarket");
    header kind = {0};
    read_choice(in, "object", (const char *const[]){"matrix", NULL});
    kind.is_array = read_choice(in, "layout", (const char *const[]){"coordinate", "array", NULL});
    kind.is_pattern =
        read_choice(in, "field", (const char *const[]){"pattern", "real", "integer", "double", NULL}) == 0;
    kind.mirror = (const int32_t[]){0, 1, 1, -1}[read_choice(
        in, "symmetry", (const char *const[]){"general", "symmetric", "hermitian", "skew-symmetric", NULL})];
    if (kind.is_array && kind.is_pattern)
        refuse(in, "an array cannot be a pattern");
    return kind;
}

static void read_sizes(header *kind, reader *in)
{
    if (!next_line(in, true))
        refuse(in, "the file ends before the matrix's size");
    kind->rows = read_integer(in, "row count", 0, MOST_ENTRIES);
    kind->columns = read_integer(in, "column count", 0, MOST_ENTRIES);
    if (kind->mirror && kind->rows != kind->columns)
        refuse(in, "a symmetric matrix must be square");
    if (!kind->is_array)
        kind->entries = read_integer(in, "entry count", 0, MOST_ENTRIES);
    else
        kind->entries =
            kind->mirror ? kind->rows * (kind->rows + kind->mirror) / 2 : kind->rows * kind->columns;
    int64_t longer_side = kind->rows > kind->columns ? kind->rows : kind->columns;
    if (kind->entries > MOST_ENTRIES || longer_side > 2 * kind->entries + MOST_EMPTY_ROWS)
        refuse(in, "a size of %" PRId64 " by %" PRId64 " with %" PRId64 " entries is not plausible", kind->rows,
               kind->columns, kind->entries);
    end_line(in);
}

/* The list grows with what the file really holds, not with what its header claims. */
static void add_entry(entry_list *list, entry item)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1024;
        list->items = reallocarray(list->items, list->capacity, sizeof item);
        if (!list->items)
            die("no memory for %zu entries", list->capacity);
    }
    list->items[list->count++] = item;
}

/* An array runs down each column, from the diagonal on where it is symmetric, and below it where it is skew. */
static entry next_in_array(entry previous, const header *kind)
{
    if (previous.column >= 0 && previous.row + 1 < kind->rows)
        return (entry){previous.row + 1, previous.column, 0};
    int32_t column = previous.column + 1;
    return (entry){kind->mirror ? column + (kind->mirror < 0) : 0, column, 0};
}

static entry_list read_entries(reader *in, const header *kind)
{
    entry_list list = {0};
    entry item = {0, -1, 0};
    for (int64_t count = 0; count < kind->entries; count++) {
        if (!next_line(in, true))
            refuse(in, "the file ends after %" PRId64 " of its %" PRId64 " entries", count, kind->entries);
        if (kind->is_array) {
            item = next_in_array(item, kind);
        } else {
            item.row = (int32_t)read_integer(in, "row", 1, kind->rows) - 1;
            item.column = (int32_t)read_integer(in, "column", 1, kind->columns) - 1;
        }
        item.value = kind->is_pattern ? 1 : read_value(in);
        end_line(in);
        if (kind->mirror < 0 && item.row == item.column && item.value != 0)
            refuse(in, "a skew-symmetric matrix has only zeros on its diagonal");
        add_entry(&list, item);
        if (kind->mirror && item.row != item.column)
            add_entry(&list, (entry){item.column, item.row, (float)kind->mirror * item.value});
    }
    if (next_line(in, true))
        refuse(in, "there are more entries than the %" PRId64 " that the header gives", kind->entries);
    return list;
}

/* Each row keeps its entries in the file's order. */
static sparse_matrix compress(const entry_list *list, const header *kind)
{
    sparse_matrix matrix = {(int32_t)kind->rows, (int32_t)kind->columns,
                            allocate((size_t)kind->rows + 2, sizeof(int32_t)),
                            allocate(list->count, sizeof(int32_t)), allocate(list->count, sizeof(float))};
    for (size_t i = 0; i < list->count; i++)
        matrix.row_start[list->items[i].row + 2]++;
    for (int32_t row = 0; row < matrix.rows; row++)
        matrix.row_start[row + 2] += matrix.row_start[row + 1];
    for (size_t i = 0; i < list->count; i++) {
        int32_t place = matrix.row_start[list->items[i].row + 1]++;
        matrix.column[place] = list->items[i].column;
        matrix.value[place] = list->items[i].value;
    }
    return matrix;
}

sparse_matrix matrix_market_read(const char *path)
{
    reader in = {.path = path, .file = fopen(path, "r")};
    if (!in.file)
        die("cannot read %s: %s", path, strerror(errno));
    header kind = read_banner(&in);
    read_sizes(&kind, &in);
    entry_list list = read_entries(&in, &kind);
    sparse_matrix matrix = compress(&list, &kind);
    free(list.items);
    free(in.line);
    fclose(in.file);
    return matrix;
}

void sparse_free(sparse_matrix *matrix)
{
    free(matrix->row_start);
    free(matrix->column);
    free(matrix->value);
}
