#include "bench/spmv/problem.h"

#include "bench/common/support.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "usage: [-o OUTPUT] [-r REFERENCE] [MATRIX.mtx [VECTOR.bin]], or -i MATRIX.mtx,VECTOR.bin"

enum { GENERATED_ROWS = 4096, LONGEST_GENERATED_ROW = 48 };

/* Mostly positive entries of mixed size, in rows of uneven length. */
static sparse_matrix generate_matrix(uint64_t *random)
{
    size_t room = (size_t)GENERATED_ROWS * LONGEST_GENERATED_ROW;
    sparse_matrix a = {GENERATED_ROWS, GENERATED_ROWS, allocate(GENERATED_ROWS + 1, sizeof(int32_t)),
                       allocate(room, sizeof(int32_t)), allocate(room, sizeof(float))};
    for (int32_t row = 0; row < a.rows; row++) {
        a.row_start[row + 1] = a.row_start[row] + 1 + (int32_t)(random_unit(random) * LONGEST_GENERATED_ROW);
        for (int32_t k = a.row_start[row]; k < a.row_start[row + 1]; k++) {
            a.column[k] = (int32_t)(random_unit(random) * a.columns);
            double value = random_unit(random) - 0.25;
            a.value[k] = (float)ldexp(value, (int32_t)(random_unit(random) * 8));
        }
    }
    return a;
}

/* Raw floats. Parboil's outputs start with their count; its vectors do not. */
static float *read_floats(const char *path, int32_t count, size_t header_size)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        die("cannot read %s: %s", path, strerror(errno));
    float *values = allocate((size_t)count, sizeof *values);
    int32_t stated = count;
    if (fread(&stated, 1, header_size, file) != header_size || stated != count ||
        fread(values, sizeof *values, (size_t)count, file) != (size_t)count || fgetc(file) != EOF)
        die("%s does not fit the matrix: it should hold %" PRId32 " floats, in %zu bytes", path, count,
            header_size + (size_t)count * sizeof *values);
    fclose(file);
    return values;
}

spmv_problem spmv_load(int count, char **arguments)
{
    spmv_problem problem = {0};
    char *matrix_path = NULL, *vector_path = NULL;
    opterr = 0;
    for (int32_t option; (option = getopt(count, arguments, "i:o:r:")) != -1;) {
        if (option == 'i') {
            vector_path = optarg;
            matrix_path = strsep(&vector_path, ",");
        } else if (option == 'o') {
            problem.output_path = optarg;
        } else if (option == 'r') {
            problem.reference_path = optarg;
        } else {
            die(USAGE);
        }
    }
    if (!matrix_path && optind < count)
        matrix_path = arguments[optind++];
    if (!vector_path && optind < count)
        vector_path = arguments[optind++];
    if (optind < count)
        die(USAGE);

    uint64_t random = 1;
    problem.a = matrix_path ? matrix_market_read(matrix_path) : generate_matrix(&random);
    problem.x = vector_path ? read_floats(vector_path, problem.a.columns, 0)
                            : allocate((size_t)problem.a.columns, sizeof(float));
    for (int32_t column = 0; !vector_path && column < problem.a.columns; column++)
        problem.x[column] = (float)random_unit(&random);
    problem.y = allocate((size_t)problem.a.rows, sizeof(float));
    return problem;
}

static void write_output(const spmv_problem *problem)
{
    size_t rows = (size_t)problem->a.rows;
    FILE *file = fopen(problem->output_path, "wb");
    if (!file || fwrite(&problem->a.rows, sizeof(int32_t), 1, file) != 1 ||
        fwrite(problem->y, sizeof(float), rows, file) != rows || fclose(file) != 0)
        die("cannot write %s: %s", problem->output_path, strerror(errno));
}

/* Parboil's tolerance: 1e-4 of the largest reference value, or 0.2% of the value itself. */
static void compare_with_reference(const spmv_problem *problem)
{
    float *reference = read_floats(problem->reference_path, problem->a.rows, sizeof(int32_t));
    double largest = 0, worst = 0;
    for (int32_t row = 0; row < problem->a.rows; row++)
        largest = fmax(largest, fabsf(reference[row]));
    for (int32_t row = 0; row < problem->a.rows; row++) {
        double gap = fabs((double)problem->y[row] - reference[row]);
        if (!(gap <= 1e-4 * largest || gap < 0.002 * fabsf(reference[row])))
            die("y[%" PRId32 "] is %.9g, but %s has %.9g", row, problem->y[row], problem->reference_path,
                reference[row]);
        worst = fmax(worst, gap);
    }
    printf("agrees with the reference: the largest gap is %.2g of its largest value\n",
           worst ? worst / largest : 0);
    free(reference);
}

void spmv_finish(spmv_problem *problem)
{
    double squares = 0;
    for (int32_t row = 0; row < problem->a.rows; row++)
        squares += (double)problem->y[row] * problem->y[row];
    printf("%" PRId32 " rows, %" PRId32 " entries, |y| = %.17g\n", problem->a.rows,
           problem->a.row_start[problem->a.rows], sqrt(squares));
    if (problem->output_path)
        write_output(problem);
    if (problem->reference_path)
        compare_with_reference(problem);
    sparse_free(&problem->a);
    free(problem->x);
    free(problem->y);
}
