/* Explicit heat diffusion in a cube, and the heat that it holds at the end. Operands: nx, ny, nz and the steps.
 */
#ifndef BENCH_HEAT3D_PROBLEM_H
#define BENCH_HEAT3D_PROBLEM_H

#include "bench/common/example.h"

#include "bench/common/field.h"

/* A cell of the walls keeps its temperature. */
SHARED_MATH float diffused(const float *now, const field *grid, int32_t x, int32_t y, int32_t z)
{
    int32_t row = grid->nx, plane = grid->nx * grid->ny;
    const float *centre = &now[z * plane + y * row + x];
    if (x == 0 || x == grid->nx - 1 || y == 0 || y == grid->ny - 1 || z == 0 || z == grid->nz - 1)
        return *centre;
    return *centre + 0.125f * (centre[1] + centre[-1] + centre[row] + centre[-row] + centre[plane] +
                               centre[-plane] - 6 * *centre);
}

#endif
