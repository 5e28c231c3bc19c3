/* The sum of an array of floats. Operand: its length. */
#ifndef BENCH_REDUCTION_PROBLEM_H
#define BENCH_REDUCTION_PROBLEM_H

#include "bench/common/example.h"

/* Fractions, since on SHOC's small integers every order gives the same bits. */
static inline float *reduction_generate(int32_t *length, const example *run)
{
    *length = example_size(run, 0, 1 << 24, 50000, 1 << 30);
    return random_floats((size_t)*length, 0, 1e-7f, 1);
}

#endif
