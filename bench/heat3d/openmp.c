/* The field cannot move. Its total comes from a reduction clause, and so can. */
#include "bench/heat3d/problem.h"

#include <riffle.h>
#include <stdio.h>
#include <string.h>

static float advance(float *next, const float *now, const field *grid)
{
    float heat = 0;
#pragma omp parallel for collapse(2) reduction(+ : heat)
    for (int32_t z = 0; z < grid->nz; z++) {
        for (int32_t y = 0; y < grid->ny; y++) {
            float of_row = 0;
            for (int32_t x = 0; x < grid->nx; x++)
                of_row += next[(z * grid->ny + y) * grid->nx + x] = diffused(now, grid, x, y, z);
            heat += of_row;
        }
    }
    return heat;
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    field grid = field_load(&run, 96, 96, 40);
    float *buffers[] = {allocate(grid.count, sizeof(float)), allocate(grid.count, sizeof(float))}, heat = 0;
    RIFFLE_TRIALS {
        memcpy(buffers[0], grid.first, grid.count * sizeof(float));
        for (int32_t step = 0; step < grid.steps; step++)
            heat = advance(buffers[1 - step % 2], buffers[step % 2], &grid);
        RIFFLE_RESULT("field", buffers[grid.steps % 2], grid.count);
        RIFFLE_RESULT("heat", &heat, 1);
    }
    printf("heat %.9g\n", heat);
    field_finish(&run, &grid, buffers[grid.steps % 2]);
    return 0;
}
