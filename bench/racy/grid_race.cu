/* A race between blocks: each shifts its part of an array in place, and reads the first item of the next part.
 */
#include "bench/racy/suite.cuh"

static __global__ void fill(uint32_t *items)
{
    items[blockIdx.x * THREADS + threadIdx.x] = level_of(blockIdx.x * THREADS + threadIdx.x);
}

static __global__ void shift(uint32_t *shifted, const uint32_t *items)
{
    uint32_t i = blockIdx.x * THREADS + threadIdx.x, item = items[i + 1];
    __syncthreads();
    shifted[i] = item;
}

int main(void)
{
    uint32_t *items = device_zeros<uint32_t>(BLOCKS * THREADS + 1);
#ifdef CORRECTED
    uint32_t *shifted = device_zeros<uint32_t>(BLOCKS * THREADS);
#else
    uint32_t *shifted = items;
#endif
    fill<<<BLOCKS, THREADS>>>(items);
    shift<<<BLOCKS, THREADS>>>(shifted, items);
    print_checksum("items", shifted, BLOCKS * THREADS);
    return 0;
}
