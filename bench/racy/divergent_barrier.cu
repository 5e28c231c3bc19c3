/* A tree reduction whose barrier only the active threads reach. */
#include "bench/racy/suite.cuh"

static __global__ void reduce(uint32_t *sums)
{
    __shared__ uint32_t partial[THREADS];
    partial[threadIdx.x] = level_of(blockIdx.x * THREADS + threadIdx.x);
    for (uint32_t half = THREADS / 2; half > 0; half /= 2) {
#ifdef CORRECTED
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
#else
        if (threadIdx.x < half) {
            partial[threadIdx.x] += partial[threadIdx.x + half];
            __syncthreads();
        }
#endif
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = partial[0];
}

int main(void)
{
    uint32_t *sums = device_zeros<uint32_t>(BLOCKS);
    reduce<<<BLOCKS, THREADS>>>(sums);
    print_checksum("sums", sums, BLOCKS);
    return 0;
}
