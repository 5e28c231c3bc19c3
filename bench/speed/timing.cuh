/* Times work on the GPU's default stream. */
#ifndef BENCH_SPEED_TIMING_CUH
#define BENCH_SPEED_TIMING_CUH

#include "bench/common/device.cuh"

#include <algorithm>
#include <vector>

/* After one run that is not timed. `before` is queued ahead of each timed one. */
template <typename Work, typename Before>
static double median_microseconds(Work work, Before before, size_t count = 21)
{
    std::vector<float> times(count);
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    work();
    for (float &milliseconds : times) {
        before();
        check(cudaEventRecord(start));
        work();
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&milliseconds, start, end));
    }
    std::sort(times.begin(), times.end());
    return 1e3 * times[times.size() / 2];
}

template <typename Work> static double median_microseconds(Work work)
{
    return median_microseconds(work, [] {});
}

#endif
