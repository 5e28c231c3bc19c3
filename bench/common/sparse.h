/* A sparse matrix in compressed rows, and its reader for Matrix Market files. */
#ifndef BENCH_SPARSE_H
#define BENCH_SPARSE_H

#include <stdint.h>

typedef struct {
    int32_t rows, columns;
    int32_t *row_start; /* rows + 1 of them */
    int32_t *column;
    float *value;
} sparse_matrix;

/* Reads every kind but complex, mirroring symmetric ones. A fault ends the program, naming the file, line and
 * cause. */
sparse_matrix matrix_market_read(const char *path);

void sparse_free(sparse_matrix *matrix);

#endif
