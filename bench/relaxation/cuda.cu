/* A block strides over rows. The field cannot move. The residuals, which a real solver would stop on, can. */
#include "bench/common/device.cuh"
#include "bench/relaxation/problem.h"

#include <riffle.h>
#include <stdio.h>

static __global__ void sweep(float *next, float *residual, const float *now, int32_t side)
{
    int32_t thread = RIFFLE_THREAD_IDX.x;
    float sum = 0;
    for (int32_t y = 1 + RIFFLE_BLOCK_IDX.x; y < side - 1; y += gridDim.x) {
        RIFFLE_FOR_STEP(i, y * side + 1 + thread, (y + 1) * side - 1, blockDim.x) {
            next[i] = relaxed(&now[i], side);
            sum += (next[i] - now[i]) * (next[i] - now[i]);
        }
    }
    sum = warp_sum(sum);
    if (thread % 32 == 0)
        atomicAdd(residual, sum);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t side = example_size(&run, 0, 1024, 40, 16384), sweeps = example_size(&run, 1, 50, 4, 100000);
    size_t cells = (size_t)side * side;
    float *first = on_device(random_floats(cells, 0, 1, 1), cells), *residuals = device_zeros<float>(sweeps);
    float *buffers[] = {device_zeros<float>(cells), device_zeros<float>(cells)};
    RIFFLE_TRIALS {
        for (float *buffer : buffers)
            copy_on_device(buffer, first, cells);
        check(cudaMemset(residuals, 0, sweeps * sizeof(float)));
        for (int32_t i = 0; i < sweeps; i++)
            RIFFLE_LAUNCH_WITH(RIFFLE_ANY_GRID | RIFFLE_ANY_BLOCK, sweep, side, 256, 0, 0, buffers[1 - i % 2],
                               &residuals[i], buffers[i % 2], side);
        RIFFLE_RESULT("field", buffers[sweeps % 2], cells);
        RIFFLE_RESULT("residuals", residuals, sweeps);
    }
    printf("residual %.9g\n", *on_host(&residuals[sweeps - 1], 1));
    example_finish_plainly(&run, on_host(buffers[sweeps % 2], cells), cells);
    return 0;
}
