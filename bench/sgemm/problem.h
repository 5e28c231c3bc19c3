/* The dense product C = A B, from A and the transpose of B, all column-major. Inputs: A, B (unread) and B
 * transposed. */
#ifndef BENCH_SGEMM_PROBLEM_H
#define BENCH_SGEMM_PROBLEM_H

#include "bench/common/example.h"

typedef struct {
    int32_t m, n, k;
    float *a, *b_transposed;
} sgemm_problem;

#ifdef __cplusplus
extern "C" {
#endif

sgemm_problem sgemm_load(const example *run);
void sgemm_finish(const example *run, const sgemm_problem *problem, const float *c);

#ifdef __cplusplus
}
#endif

#endif
