/* One thread a cell, in blocks of 120, whose last warp is partial. Every sum is a fixed expression, so nothing
 * may move. */
#include "bench/common/device.cuh"
#include "bench/lbm/problem.h"

#include <riffle.h>

static __global__ void advance(float *next, const float *grid, lbm_problem problem)
{
    int32_t cell = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    if (cell < problem.cells)
        collide_and_stream(next, grid, &problem, cell);
}

static __global__ void measure(float *velocities, const float *grid, lbm_problem problem)
{
    int32_t cell = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    if (cell < problem.cells)
        store_velocity(velocities, grid, &problem, cell);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    lbm_problem problem = lbm_load(&run);
    problem.kinds = on_device(problem.kinds, problem.cells);
    size_t size = (size_t)POPULATIONS * problem.stride, values = 3 * (size_t)problem.cells;
    float *first = on_device(lbm_first_grid(&problem), size), *velocities = device_zeros<float>(values);
    float *grids[] = {device_zeros<float>(size), device_zeros<float>(size)};
    RIFFLE_TRIALS {
        for (float *grid : grids)
            copy_on_device(grid, first, size);
        for (int32_t step = 0; step < problem.steps; step++)
            RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, advance, problem.ny * problem.nz, problem.nx, 0, 0,
                               grids[1 - step % 2], grids[step % 2], problem);
        RIFFLE_LAUNCH(measure, problem.ny * problem.nz, problem.nx, 0, 0, velocities, grids[problem.steps % 2],
                      problem);
        RIFFLE_RESULT("velocities", velocities, values);
    }
    lbm_finish(&run, &problem, on_host(velocities, values));
    return 0;
}
