#include "bench/common/lines.h"
#include "bench/common/sparse.h"
#include "bench/common/support.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Mirrored, the entries must still fit a 32-bit index. Rows cost memory even when empty, so a matrix may have
 * only so many more of them than entries. */
enum { MOST_ENTRIES = INT32_MAX / 2, MOST_EMPTY_ROWS = 1 << 24 };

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

/* Returns the word's place in `choices`, which end with NULL. */
static size_t read_choice(line_reader *in, const char *what, const char *const *choices)
{
    const char *word = lines_word(in, what);
    for (size_t i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    if (strcasecmp(word, "complex") == 0)
        lines_refuse(in, "complex matrices are not supported");
    lines_refuse(in, "unknown %s '%.40s'", what, word);
}

static header read_banner(line_reader *in)
{
    if (!lines_next(in, 0))
        die("%s is empty", in->path);
    if (strcasecmp(lines_word(in, "banner"), "%%MatrixMarket") != 0)
        lines_refuse(in, "not a Matrix Market file: it must start with %%%%MatrixMarket");
    header kind = {0};
    read_choice(in, "object", (const char *const[]){"matrix", NULL});
    kind.is_array = read_choice(in, "layout", (const char *const[]){"coordinate", "array", NULL});
    kind.is_pattern =
        read_choice(in, "field", (const char *const[]){"pattern", "real", "integer", "double", NULL}) == 0;
    kind.mirror = (const int32_t[]){0, 1, 1, -1}[read_choice(
        in, "symmetry", (const char *const[]){"general", "symmetric", "hermitian", "skew-symmetric", NULL})];
    if (kind.is_array && kind.is_pattern)
        lines_refuse(in, "an array cannot be a pattern");
    return kind;
}

static void read_sizes(header *kind, line_reader *in)
{
    if (!lines_next(in, '%'))
        lines_refuse(in, "the file ends before the matrix's size");
    kind->rows = lines_integer(in, "row count", 0, MOST_ENTRIES);
    kind->columns = lines_integer(in, "column count", 0, MOST_ENTRIES);
    if (kind->mirror && kind->rows != kind->columns)
        lines_refuse(in, "a symmetric matrix must be square");
    if (!kind->is_array)
        kind->entries = lines_integer(in, "entry count", 0, MOST_ENTRIES);
    else
        kind->entries =
            kind->mirror ? kind->rows * (kind->rows + kind->mirror) / 2 : kind->rows * kind->columns;
    int64_t longer_side = kind->rows > kind->columns ? kind->rows : kind->columns;
    if (kind->entries > MOST_ENTRIES || longer_side > 2 * kind->entries + MOST_EMPTY_ROWS)
        lines_refuse(in, "a size of %" PRId64 " by %" PRId64 " with %" PRId64 " entries is not plausible",
                     kind->rows, kind->columns, kind->entries);
    lines_end(in);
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

static entry_list read_entries(line_reader *in, const header *kind)
{
    entry_list list = {0};
    entry item = {0, -1, 0};
    for (int64_t count = 0; count < kind->entries; count++) {
        if (!lines_next(in, '%'))
            lines_refuse(in, "the file ends after %" PRId64 " of its %" PRId64 " entries", count,
                         kind->entries);
        if (kind->is_array) {
            item = next_in_array(item, kind);
        } else {
            item.row = (int32_t)lines_integer(in, "row", 1, kind->rows) - 1;
            item.column = (int32_t)lines_integer(in, "column", 1, kind->columns) - 1;
        }
        item.value = kind->is_pattern ? 1 : lines_float(in);
        lines_end(in);
        if (kind->mirror < 0 && item.row == item.column && item.value != 0)
            lines_refuse(in, "a skew-symmetric matrix has only zeros on its diagonal");
        add_entry(&list, item);
        if (kind->mirror && item.row != item.column)
            add_entry(&list, (entry){item.column, item.row, (float)kind->mirror * item.value});
    }
    if (lines_next(in, '%'))
        lines_refuse(in, "there are more entries than the %" PRId64 " that the header gives", kind->entries);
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
    line_reader in = lines_open(path);
    header kind = read_banner(&in);
    read_sizes(&kind, &in);
    entry_list list = read_entries(&in, &kind);
    sparse_matrix matrix = compress(&list, &kind);
    free(list.items);
    lines_close(&in);
    return matrix;
}

void sparse_free(sparse_matrix *matrix)
{
    free(matrix->row_start);
    free(matrix->column);
    free(matrix->value);
}
