/* Jacobi relaxation of Laplace's equation on a square, with the residual of each sweep. Operands: the side and
 * the sweeps. */
#ifndef BENCH_RELAXATION_PROBLEM_H
#define BENCH_RELAXATION_PROBLEM_H

#include "bench/common/example.h"

SHARED_MATH float relaxed(const float *centre, int32_t side)
{
    return 0.25f * (centre[1] + centre[-1] + centre[side] + centre[-side]);
}

#endif
