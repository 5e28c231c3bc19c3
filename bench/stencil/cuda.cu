/* Blocks of 32 by 4 threads march along z. There is no accumulator, so nothing may move. */
#include "bench/common/device.cuh"
#include "bench/stencil/problem.h"

#include <riffle.h>

static __global__ void sweep(float *next, const float *now, field grid)
{
    uint3 block = RIFFLE_BLOCK_IDX, thread = RIFFLE_THREAD_IDX;
    int32_t x = block.x * blockDim.x + thread.x, y = block.y * blockDim.y + thread.y;
    if (x < 1 || x >= grid.nx - 1 || y < 1 || y >= grid.ny - 1)
        return;
    for (int32_t z = 1; z < grid.nz - 1; z++)
        next[(z * grid.ny + y) * grid.nx + x] = next_value(&now[(z * grid.ny + y) * grid.nx + x], &grid);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    field grid = field_load(&run, 128, 32, 100);
    float *first = on_device(grid.first, grid.count),
          *buffers[] = {device_zeros<float>(grid.count), device_zeros<float>(grid.count)};
    RIFFLE_TRIALS {
        for (float *buffer : buffers)
            copy_on_device(buffer, first, grid.count);
        for (int32_t step = 0; step < grid.steps; step++)
            RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, sweep, dim3(blocks_for(grid.nx, 32), blocks_for(grid.ny, 4)),
                               dim3(32, 4), 0, 0, buffers[1 - step % 2], buffers[step % 2], grid);
        RIFFLE_RESULT("field", buffers[grid.steps % 2], grid.count);
    }
    field_finish(&run, &grid, on_host(buffers[grid.steps % 2], grid.count));
    return 0;
}
