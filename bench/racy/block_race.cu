/* A race within a block: a thread refills the tile while another warp still reads it. */
#include "bench/racy/suite.cuh"

static __global__ void mirror(uint32_t *sums)
{
    __shared__ uint32_t tile[THREADS];
    uint32_t i = blockIdx.x * THREADS + threadIdx.x, sum = 0;
    for (uint32_t pass = 0; pass < 8; pass++) {
        tile[threadIdx.x] = level_of(i * 8 + pass);
        __syncthreads();
        sum += tile[THREADS - 1 - threadIdx.x];
#ifdef CORRECTED
        __syncthreads();
#endif
    }
    sums[i] = sum;
}

int main(void)
{
    uint32_t *sums = device_zeros<uint32_t>(BLOCKS * THREADS);
    mirror<<<BLOCKS, THREADS>>>(sums);
    print_checksum("sums", sums, BLOCKS * THREADS);
    return 0;
}
