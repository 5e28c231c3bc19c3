/* The input and output of y = A x, shared by the OpenMP and CUDA programs. */
#ifndef BENCH_SPMV_PROBLEM_H
#define BENCH_SPMV_PROBLEM_H

#include "bench/common/sparse.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    sparse_matrix a;
    float *x, *y;
    const char *output_path, *reference_path; /* NULL where not given */
} spmv_problem;

/* Reads the files that the command line names, or generates a matrix where it names none. */
spmv_problem spmv_load(int count, char **arguments);

/* Prints a summary of y, writes it and checks it as asked, and frees the problem. */
void spmv_finish(spmv_problem *problem);

#ifdef __cplusplus
}
#endif

#endif
