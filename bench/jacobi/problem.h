/* Jacobi's iteration on a dense system whose solution is all ones, until the updates sum to 0.01. Operand: its
 * size. */
#ifndef BENCH_JACOBI_PROBLEM_H
#define BENCH_JACOBI_PROBLEM_H

#include "bench/common/example.h"

#define ENOUGH 0.01

typedef struct {
    int32_t n;
    float *a; /* by rows; every right-hand side is 2n */
} jacobi_problem;

#ifdef __cplusplus
extern "C" {
#endif

jacobi_problem jacobi_generate(const example *run);
void jacobi_finish(const example *run, const double *x, int32_t n, int32_t sweeps);

#ifdef __cplusplus
}
#endif

#endif
