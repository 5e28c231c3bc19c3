/* One block of 1,024 threads adds the weights to the bins with atomicAdd. */
#include "bench/common/device.cuh"
#include "bench/histogram/problem.h"

#include <riffle.h>

static __global__ void fill(float *bins, const sample *samples, riffle_acc acc)
{
    int32_t first = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    RIFFLE_FOR_STEP(i, first, SAMPLES, gridDim.x * blockDim.x)
        atomicAdd(&bins[samples[i].bin], RIFFLE_TERM(acc, samples[i].bin, samples[i].weight));
}

int main(void)
{
    static sample samples[SAMPLES];
    float bins[BINS] = {0};
    histogram_generate(samples);
    sample *device_samples = on_device(samples, SAMPLES);
    float *device_bins = on_device(bins, BINS);

    RIFFLE_TRIALS {
        check(cudaMemset(device_bins, 0, sizeof bins));
        riffle_acc acc = RIFFLE_ACC("bins", BINS);
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_GRID | RIFFLE_ANY_BLOCK | RIFFLE_ANY_LANE, fill, 1, 1024, 0, 0,
                           device_bins, device_samples, acc);
        RIFFLE_CHECK(acc, device_bins);
    }
    to_host(bins, device_bins, BINS);
    histogram_print(bins);
    return 0;
}
