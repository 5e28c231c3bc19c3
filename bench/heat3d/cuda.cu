/* One thread a cell, in three-dimensional blocks. The field cannot move. Its total is added atomically, and so
 * can. */
#include "bench/common/device.cuh"
#include "bench/heat3d/problem.h"

#include <riffle.h>
#include <stdio.h>

static __global__ void advance(float *next, float *heat, const float *now, field grid)
{
    uint3 block = RIFFLE_BLOCK_IDX, thread = RIFFLE_THREAD_IDX;
    int32_t x = block.x * blockDim.x + thread.x, y = block.y * blockDim.y + thread.y,
            z = block.z * blockDim.z + thread.z;
    float value = 0;
    if (x < grid.nx && y < grid.ny && z < grid.nz)
        value = next[(z * grid.ny + y) * grid.nx + x] = diffused(now, &grid, x, y, z);
    value = warp_sum(value);
    if (((thread.z * blockDim.y + thread.y) * blockDim.x + thread.x) % 32 == 0)
        atomicAdd(heat, value);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    field grid = field_load(&run, 96, 96, 40);
    float *first = on_device(grid.first, grid.count), *heat = device_zeros<float>(1);
    float *buffers[] = {device_zeros<float>(grid.count), device_zeros<float>(grid.count)};
    dim3 blocks(blocks_for(grid.nx, 16), blocks_for(grid.ny, 4), blocks_for(grid.nz, 4));
    RIFFLE_TRIALS {
        copy_on_device(buffers[0], first, grid.count);
        for (int32_t step = 0; step < grid.steps; step++) {
            check(cudaMemsetAsync(heat, 0, sizeof *heat));
            RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, advance, blocks, dim3(16, 4, 4), 0, 0, buffers[1 - step % 2],
                               heat, buffers[step % 2], grid);
        }
        RIFFLE_RESULT("field", buffers[grid.steps % 2], grid.count);
        RIFFLE_RESULT("heat", heat, 1);
    }
    printf("heat %.9g\n", *on_host(heat, 1));
    field_finish(&run, &grid, on_host(buffers[grid.steps % 2], grid.count));
    return 0;
}
