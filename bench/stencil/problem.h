/* Parboil's seven-point Jacobi sweep. Input: raw floats. Operands: nx, ny, nz and the steps. */
#ifndef BENCH_STENCIL_PROBLEM_H
#define BENCH_STENCIL_PROBLEM_H

#include "bench/common/example.h"

#include "bench/common/field.h"

SHARED_MATH float next_value(const float *centre, const field *grid)
{
    int32_t row = grid->nx, plane = grid->nx * grid->ny;
    float around = centre[plane] + centre[-plane] + centre[row] + centre[-row] + centre[1] + centre[-1];
    return around * (1.0f / 36) - *centre * (1.0f / 6);
}

#endif
