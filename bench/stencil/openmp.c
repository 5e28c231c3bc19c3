/* Planes run in parallel, between two buffers. There is no accumulator, so nothing may move. */
#include "bench/stencil/problem.h"

#include <riffle.h>
#include <string.h>

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    field grid = field_load(&run, 128, 32, 100);
    float *buffers[] = {allocate(grid.count, sizeof(float)), allocate(grid.count, sizeof(float))};
    RIFFLE_TRIALS {
        for (int32_t i = 0; i < 2; i++)
            memcpy(buffers[i], grid.first, grid.count * sizeof(float));
        for (int32_t step = 0; step < grid.steps; step++) {
#pragma omp parallel for
            for (int32_t z = 1; z < grid.nz - 1; z++)
                for (int32_t y = 1; y < grid.ny - 1; y++)
                    for (int32_t i = (z * grid.ny + y) * grid.nx + 1, end = i + grid.nx - 2; i < end; i++)
                        buffers[1 - step % 2][i] = next_value(&buffers[step % 2][i], &grid);
        }
        RIFFLE_RESULT("field", buffers[grid.steps % 2], grid.count);
    }
    field_finish(&run, &grid, buffers[grid.steps % 2]);
    return 0;
}
