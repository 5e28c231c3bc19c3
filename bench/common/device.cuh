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

template <typename Item> static Item *on_host(const Item *on_gpu, size_t count)
{
    Item *items = (Item *)allocate(count, sizeof(Item));
    to_host(items, on_gpu, count);
    return items;
}

template <typename Item> static Item *device_zeros(size_t count)
{
    Item *items;
    check(cudaMalloc(&items, count * sizeof(Item)));
    check(cudaMemset(items, 0, count * sizeof(Item)));
    check(cudaDeviceSynchronize());
    return items;
}

template <typename Item> static void copy_on_device(Item *to, const Item *from, size_t count)
{
    check(cudaMemcpy(to, from, count * sizeof(Item), cudaMemcpyDeviceToDevice));
}

static inline uint32_t blocks_for(size_t items, uint32_t block)
{
    return (uint32_t)((items + block - 1) / block);
}

/* Valid in lane 0, of a full warp. */
template <typename Number> static __device__ Number warp_sum(Number value)
{
    for (uint32_t offset = 16; offset > 0; offset /= 2)
        value += __shfl_down_sync(~0U, value, offset);
    return value;
}

#endif
