/* Launches grids of 8 and 320 blocks that do next to nothing, to show the orders in which blocks start. */
#include "bench/common/device.cuh"

#include <riffle.h>

enum { MOST_BLOCKS = 320, BLOCK = 128 };

static __global__ void count_threads(int32_t *threads)
{
    atomicAdd(&threads[RIFFLE_BLOCK_IDX.x], RIFFLE_THREAD_IDX.x < BLOCK);
}

int main(void)
{
    static int32_t zeros[MOST_BLOCKS];
    int32_t *threads = on_device(zeros, MOST_BLOCKS);
    RIFFLE_TRIALS {
        check(cudaMemset(threads, 0, sizeof zeros));
        RIFFLE_LAUNCH(count_threads, 8, BLOCK, 0, 0, threads);
        RIFFLE_LAUNCH(count_threads, MOST_BLOCKS, BLOCK, 0, 0, threads);
        RIFFLE_RESULT("threads", threads, MOST_BLOCKS);
    }
    check(cudaDeviceSynchronize());
    return 0;
}
