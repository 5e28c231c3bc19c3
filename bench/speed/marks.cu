/* Times the GPU's shuffle and the macros beside their peers. Run it under `riffle replay` with a token of the
 * loop configuration, and RIFFLE_REAL_CLOCK=1. */
#include "bench/common/device.cuh"
#include "bench/speed/timing.cuh"

#include <riffle.h>
#include <thrust/device_vector.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/device_memory_resource.h>
#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
#include <thrust/random.h>
#include <thrust/sequence.h>
#include <thrust/shuffle.h>

enum { THREADS = 1 << 18, BLOCK = 256, TERMS = 1 << 24, BINS = 4096 };

static void time_shuffles()
{
    thrust::device_memory_resource memory;
    thrust::mr::new_delete_resource bookkeeping;
    thrust::mr::disjoint_unsynchronized_pool_resource<thrust::device_memory_resource,
                                                      thrust::mr::new_delete_resource>
        pool(&memory, &bookkeeping);
    thrust::mr::allocator<char, decltype(pool)> pooled(&pool);
    thrust::default_random_engine engine;
    printf("A shuffle, microseconds\n    items  riffle  shuffle_copy, pooled  thrust::shuffle\n");
    for (uint32_t n : {1 << 12, 87000, 1 << 18, 700000, 1 << 20, 1 << 22, 1 << 24, 1 << 26}) {
        thrust::device_vector<uint32_t> items(n), copy(n), scratch(RIFFLE_SCRATCH_PARTS * (size_t)n);
        thrust::sequence(items.begin(), items.end());
        double ours = median_microseconds([&] {
            check(riffle_shuffle_fill_gpu(copy.data().get(), scratch.data().get(),
                                          {1, 0, RIFFLE_POLICY_FISHER_YATES}, n, 0));
            check(cudaStreamSynchronize(0));
        });
        double copying = median_microseconds([&] {
            thrust::shuffle_copy(thrust::cuda::par(pooled), items.begin(), items.end(), copy.begin(), engine);
        });
        double in_place = median_microseconds([&] { thrust::shuffle(items.begin(), items.end(), engine); });
        printf("%9u %7.0f %21.0f %16.0f\n", n, ours, copying, in_place);
    }
}

/* The inner loop of a filter; or, with `IsHeavy`, that of an MRI reconstruction. */
template <bool IsHeavy> static __device__ float term_of(const float *taps, int32_t k, uint32_t thread)
{
    return taps[k] * (IsHeavy ? cosf(taps[k + 1] * (float)thread * 1e-3f) : taps[k + thread % 1024]);
}

template <bool IsMarked, bool IsHeavy>
static __global__ void sum_loop(float *sums, const float *taps, int32_t trips)
{
    uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    if (IsMarked) {
        RIFFLE_FOR(k, 0, trips)
            sum += term_of<IsHeavy>(taps, k, thread);
    } else {
        for (int32_t k = 0; k < trips; k++)
            sum += term_of<IsHeavy>(taps, k, thread);
    }
    sums[thread] = sum;
}

template <bool IsHeavy> static void time_loop(const char *name, float *sums, const float *taps, int32_t trips)
{
    double plain =
        median_microseconds([&] { sum_loop<false, IsHeavy><<<THREADS / BLOCK, BLOCK>>>(sums, taps, trips); });
    double marked =
        median_microseconds([&] { sum_loop<true, IsHeavy><<<THREADS / BLOCK, BLOCK>>>(sums, taps, trips); });
    printf("RIFFLE_FOR, %d trips of %s: %.0f microseconds plain, %.0f marked (%.2f times)\n", trips, name,
           plain, marked, marked / plain);
}

template <bool IsTracked> static __global__ void fill_bins(float *bins, const float *terms, riffle_acc acc)
{
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, bin = i * 2654435761U >> 20;
    atomicAdd(&bins[bin], IsTracked ? RIFFLE_TERM(acc, bin, terms[i]) : terms[i]);
}

int main()
{
    std::vector<float> host(TERMS);
    uint64_t random = 1;
    for (float &term : host)
        term = (float)random_unit(&random);
    float *terms = on_device(host.data(), TERMS), *sums = device_zeros<float>(THREADS);
    time_shuffles();

    riffle_acc acc = RIFFLE_ACC("bins", BINS);
    for (int32_t trips : {16, 100, 700, 1024, 5000, 30000, 200000}) {
        time_loop<false>("a product", sums, terms, trips);
        time_loop<true>("a cosine", sums, terms, trips);
    }
    double plain = median_microseconds([&] { fill_bins<false><<<TERMS / BLOCK, BLOCK>>>(sums, terms, acc); });
    double tracked = median_microseconds([&] { fill_bins<true><<<TERMS / BLOCK, BLOCK>>>(sums, terms, acc); });
    RIFFLE_CHECK(acc, sums);
    printf("atomicAdd of 2^24 floats to %d bins: %.0f microseconds plain, %.0f tracked (%.2f times)\n", BINS,
           plain, tracked, tracked / plain);
    return 0;
}
