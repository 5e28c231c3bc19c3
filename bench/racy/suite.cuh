/* Each CUDA program of this folder has one bug, which -DCORRECTED removes. Results are integers, so that any
 * difference is the bug's. */
#ifndef BENCH_RACY_SUITE_CUH
#define BENCH_RACY_SUITE_CUH

#include "bench/common/device.cuh"

#include <inttypes.h>
#include <stdio.h>

enum { BLOCKS = 64, THREADS = 256 };

template <typename Item> static void print_checksum(const char *name, const Item *on_gpu, size_t count)
{
    const Item *items = on_host(on_gpu, count);
    uint64_t checksum = 0;
    for (size_t i = 0; i < count; i++)
        checksum = checksum * 31 + (uint64_t)items[i];
    printf("%s %" PRIu64 "\n", name, checksum);
}

static __device__ inline uint32_t level_of(uint32_t i)
{
    return i * 2654435761U >> 22;
}

#endif
