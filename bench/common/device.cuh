/* Error checks and transfers for the CUDA examples. */
#ifndef BENCH_DEVICE_CUH
#define BENCH_DEVICE_CUH

#include "bench/common/support.h"

static inline void check(cudaError_t status)
{
    if (status == cudaErrorInsufficientDriver || status == cudaErrorNoDevice)
        die("no usable GPU or driver: %s", cudaGetErrorString(status));
    if (status != cudaSuccess)
        die("CUDA: %s", cudaGetErrorString(status));
}

template <typename Item> static Item *on_device(const Item *items, size_t count)
{
    Item *copy;
    check(cudaMalloc(&copy, count * sizeof(Item)));
    check(cudaMemcpy(copy, items, count * sizeof(Item), cudaMemcpyHostToDevice));
    return copy;
}

template <typename Item> static void to_host(Item *items, const Item *copy, size_t count)
{
    check(cudaGetLastError());
    check(cudaMemcpy(items, copy, count * sizeof(Item), cudaMemcpyDeviceToHost));
}

#endif
