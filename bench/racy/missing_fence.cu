/* The last block to take a ticket adds up all the partial sums, which no fence has made visible to it. */
#include "bench/racy/suite.cuh"

static __global__ void add_up(uint32_t *total, uint32_t *tickets, volatile uint32_t *partial)
{
    uint32_t sum = warp_sum(level_of(blockIdx.x * 32 + threadIdx.x));
    if (threadIdx.x != 0)
        return;
    partial[blockIdx.x] = sum;
#ifdef CORRECTED
    __threadfence();
#endif
    if (atomicAdd(tickets, 1) != gridDim.x - 1)
        return;
#ifdef CORRECTED
    __threadfence();
#endif
    for (uint32_t block = 0; block < gridDim.x; block++)
        *total += partial[block];
}

int main(void)
{
    uint32_t *total = device_zeros<uint32_t>(1);
    add_up<<<16 * BLOCKS, 32>>>(total, device_zeros<uint32_t>(1), device_zeros<uint32_t>(16 * BLOCKS));
    print_checksum("total", total, 1);
    return 0;
}
