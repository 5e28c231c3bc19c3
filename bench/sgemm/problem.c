#include "bench/sgemm/problem.h"

#include "bench/common/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SIDE = 1 << 15 };

static void find_word(line_reader *in, const char *what)
{
    if (!lines_has_word(in) && !lines_next(in, 0))
        lines_refuse(in, "the file ends before %s", what);
}

/* Rows, columns and then the values, as text. Each value takes two bytes at least, which bounds what is
 * allocated. */
static float *read_matrix(int32_t *rows, int32_t *columns, const char *path)
{
    line_reader in = lines_open(path);
    find_word(&in, "its sizes");
    *rows = (int32_t)lines_integer(&in, "number of rows", 1, LONGEST_SIDE);
    find_word(&in, "its sizes");
    *columns = (int32_t)lines_integer(&in, "number of columns", 1, LONGEST_SIDE);
    size_t count = (size_t)*rows * (size_t)*columns;
    if (count > lines_file_size(&in) / 2)
        lines_refuse(&in, "the file is too short for the %zu values that it claims", count);
    float *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        find_word(&in, "its last value");
        values[i] = lines_float(&in);
    }
    if (lines_has_word(&in) || lines_next(&in, 0))
        lines_refuse(&in, "there are more than the %zu values that it claims", count);
    lines_close(&in);
    return values;
}

sgemm_problem sgemm_load(const example *run)
{
    sgemm_problem problem = {run->is_small ? 20 : 128, run->is_small ? 18 : 160, run->is_small ? 40 : 96, NULL,
                             NULL};
    if (!run->inputs[0]) {
        problem.a = random_floats((size_t)problem.m * (size_t)problem.k, 0, 1, 1);
        problem.b_transposed = random_floats((size_t)problem.n * (size_t)problem.k, 0, 1, 2);
        return problem;
    }
    if (!run->inputs[2])
        die("-i takes three files: A, B and B transposed");
    int32_t depth;
    problem.a = read_matrix(&problem.m, &problem.k, run->inputs[0]);
    problem.b_transposed = read_matrix(&problem.n, &depth, run->inputs[2]);
    if (depth != problem.k)
        die("%s has %" PRId32 " columns, but %s has %" PRId32, run->inputs[2], depth, run->inputs[0],
            problem.k);
    return problem;
}

/* Nine digits, so that a change in the last bit shows. */
static void write_matrix(const char *path, const float *values, int32_t rows, int32_t columns)
{
    FILE *file = fopen(path, "w");
    bool is_written = file && fprintf(file, "%" PRId32 " %" PRId32, rows, columns) > 0;
    for (int32_t i = 0; is_written && i < rows * columns; i++)
        is_written = fprintf(file, " %.9g", values[i]) > 0;
    if (!is_written || fputc('\n', file) == EOF || fclose(file) != 0)
        die("cannot write %s: %s", path, strerror(errno));
}

void sgemm_finish(const example *run, const sgemm_problem *problem, const float *c)
{
    size_t count = (size_t)problem->m * (size_t)problem->n;
    example_finish_plainly(&(example){.began = run->began}, c, count);
    if (run->output)
        write_matrix(run->output, c, problem->m, problem->n);
    if (!run->reference)
        return;
    int32_t rows, columns;
    float *reference = read_matrix(&rows, &columns, run->reference);
    if (rows != problem->m || columns != problem->n)
        die("%s has another shape than the product", run->reference);
    require_close(run->reference, c, reference, count, (tolerance){0.01, 0, 0.01});
    free(reference);
}
