#include "tests/interposer/preload/marks/cases.cuh"

__global__ void count_elsewhere(int32_t *counts, int32_t n)
{
    RIFFLE_FOR_STEP(i, RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x, n, gridDim.x * blockDim.x)
        counts[i] += (int32_t)i + 1;
}
