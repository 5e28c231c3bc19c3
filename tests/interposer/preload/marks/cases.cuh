/* Each GPU test program holds several small cases, and its argument picks one. */
#ifndef TESTS_GPU_CASES_CUH
#define TESTS_GPU_CASES_CUH

#include "bench/common/device.cuh"

#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <riffle.h>

struct named_case {
    const char *name;
    void (*body)(void);
};

static inline int run_case(int count, char **arguments, std::initializer_list<named_case> cases)
{
    for (const named_case &each : cases) {
        if (count == 2 && strcmp(arguments[1], each.name) == 0) {
            each.body();
            return 0;
        }
    }
    die("no such case");
}

static __device__ inline uint32_t thread_in_block(void)
{
    uint3 thread = RIFFLE_THREAD_IDX;
    return (thread.z * blockDim.y + thread.y) * blockDim.x + thread.x;
}

static __device__ inline uint32_t block_in_grid(void)
{
    return (RIFFLE_BLOCK_IDX.z * gridDim.y + RIFFLE_BLOCK_IDX.y) * gridDim.x + RIFFLE_BLOCK_IDX.x;
}

/* Defined in another source file than its launch. */
__global__ void count_elsewhere(int32_t *counts, int32_t n);

#endif
