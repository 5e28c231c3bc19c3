/* One thread a pixel, with private sums, so only the order inside the window can move it. */
#include "bench/bilateral/problem.h"
#include "bench/common/device.cuh"

#include <riffle.h>

static __global__ void filter(float *smooth, const float *image, int32_t side)
{
    uint3 block = RIFFLE_BLOCK_IDX, thread = RIFFLE_THREAD_IDX;
    int32_t x = block.x * blockDim.x + thread.x, y = block.y * blockDim.y + thread.y;
    if (x < side && y < side)
        smooth[y * side + x] = filtered(image, side, x, y);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t side = example_size(&run, 0, 384, 30, 16384), pixels = side * side;
    float *image = on_device(random_floats(pixels, 0, 1, 1), pixels), *smooth = device_zeros<float>(pixels);
    RIFFLE_TRIALS {
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, filter, dim3(blocks_for(side, 16), blocks_for(side, 16)),
                           dim3(16, 16), 0, 0, smooth, image, side);
        RIFFLE_RESULT("image", smooth, pixels);
    }
    example_finish_plainly(&run, on_host(smooth, pixels), pixels);
    return 0;
}
