/* A marked kernel that also reads raw indices, through CUB. */
#include "unmarked.cuh"

#include <cub/block/block_scan.cuh>
#include <riffle.h>

__global__ void mixed(float *sums)
{
    using scan = cub::BlockScan<float, 128>;
    __shared__ scan::TempStorage storage;
    uint32_t i = RIFFLE_BLOCK_IDX.x * 128 + RIFFLE_THREAD_IDX.x;
    scan(storage).InclusiveSum(1.0f / (float)(1 + i), sums[i]);
}

int main()
{
    float *sums = zeros<float>(12 * 128);
    RIFFLE_TRIALS {
        RIFFLE_LAUNCH(mixed, 12, 128, 0, 0, sums);
        RIFFLE_RESULT("sums", sums, 12 * 128);
    }
    print_digest("mixed", sums, 12 * 128);
    return 0;
}
