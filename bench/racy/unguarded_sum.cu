/* One thread of each block adds to the total, with no atomic. */
#include "bench/racy/suite.cuh"

static __global__ void add_up(uint32_t *total)
{
    uint32_t sum = warp_sum(level_of(blockIdx.x * 32 + threadIdx.x));
    if (threadIdx.x == 0) {
#ifdef CORRECTED
        atomicAdd(total, sum);
#else
        *total += sum;
#endif
    }
}

int main(void)
{
    uint32_t *total = device_zeros<uint32_t>(1);
    add_up<<<BLOCKS, 32>>>(total);
    print_checksum("total", total, 1);
    return 0;
}
