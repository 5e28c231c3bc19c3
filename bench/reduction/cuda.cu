/* A grid-stride loop, two trees of shuffles, and a second launch for the blocks' sums. With no atomics, the
 * order of the blocks cannot matter, but their number does. */
#include "bench/common/device.cuh"
#include "bench/reduction/problem.h"

#include <riffle.h>

enum { MOST_BLOCKS = 64 };

/* Valid in thread 0. */
static __device__ float block_sum(float value, uint32_t thread)
{
    __shared__ float of_warp[32];
    value = warp_sum(value);
    if (thread % 32 == 0)
        of_warp[thread / 32] = value;
    __syncthreads();
    return warp_sum(thread < blockDim.x / 32 ? of_warp[thread] : 0);
}

static __global__ void sum_parts(float *parts, const float *values, int32_t length, riffle_acc acc)
{
    int32_t block = RIFFLE_BLOCK_IDX.x, thread = RIFFLE_THREAD_IDX.x;
    float sum = 0;
    RIFFLE_FOR_STEP(i, block * (int32_t)blockDim.x + thread, length, gridDim.x * blockDim.x)
        sum += RIFFLE_TERM(acc, 0, values[i]);
    sum = block_sum(sum, thread);
    if (thread == 0)
        parts[block] = sum;
}

static __global__ void sum_whole(float *total, const float *parts)
{
    uint32_t thread = RIFFLE_THREAD_IDX.x;
    float sum = block_sum(parts[thread], thread);
    if (thread == 0)
        *total = sum;
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t length;
    float *values = reduction_generate(&length, &run), *parts = device_zeros<float>(MOST_BLOCKS),
          *total = device_zeros<float>(1);
    values = on_device(values, length);
    RIFFLE_TRIALS {
        riffle_acc acc = RIFFLE_ACC("sum", 1);
        check(cudaMemset(parts, 0, MOST_BLOCKS * sizeof *parts));
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_GRID | RIFFLE_NO_LARGER_GRID | RIFFLE_POW2_BLOCK, sum_parts, MOST_BLOCKS,
                           256, 0, 0, parts, values, length, acc);
        RIFFLE_LAUNCH(sum_whole, 1, MOST_BLOCKS, 0, 0, total, parts);
        RIFFLE_CHECK(acc, total);
    }
    example_finish_plainly(&run, on_host(total, 1), 1);
    return 0;
}
