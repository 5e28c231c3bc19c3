/* A block holds one filter's taps in shared memory. Each output has a private sum, so only the order of the
 * taps can move it. */
#include "bench/common/device.cuh"
#include "bench/filter-bank/problem.h"

#include <riffle.h>

static __global__ void convolve(float *bands, const float *signal, const float *all_taps, int32_t length)
{
    __shared__ float taps[TAPS];
    uint3 block = RIFFLE_BLOCK_IDX;
    int32_t thread = RIFFLE_THREAD_IDX.x, i = block.x * blockDim.x + thread;
    for (int32_t tap = thread; tap < TAPS; tap += blockDim.x)
        taps[tap] = all_taps[block.y * TAPS + tap];
    __syncthreads();
    if (i >= length)
        return;
    float sum = 0;
    RIFFLE_FOR(tap, 0, TAPS)
        sum += taps[tap] * signal[i + tap];
    bands[block.y * length + i] = sum;
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t length = example_size(&run, 0, 8192, 100, 10000000), values = FILTERS * length;
    float *signal = on_device(random_floats(length + TAPS, -1, 1, 1), length + TAPS);
    float *taps = on_device(random_floats(FILTERS * TAPS, -1, 1, 2), FILTERS * TAPS),
          *bands = device_zeros<float>(values);
    RIFFLE_TRIALS {
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, convolve, dim3(blocks_for(length, 256), FILTERS), 256, 0, 0, bands,
                           signal, taps, length);
        RIFFLE_RESULT("bands", bands, values);
    }
    example_finish_plainly(&run, on_host(bands, values), values);
    return 0;
}
