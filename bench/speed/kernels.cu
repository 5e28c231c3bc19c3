/* The kernels that cuda.py times. Prints each one's name and its median time in microseconds.
 *
 * With an argument, saxpy and the stencil instead look their block up in a table that the host has shuffled, in
 * no other way changed. That shows what a uniform order of blocks costs by itself. */
#include "bench/speed/timing.cuh"

#include <algorithm>
#include <cstdio>
#include <cub/block/block_scan.cuh>
#include <numeric>
#include <random>
#include <vector>

enum { N = 1 << 26, BLOCK = 256, SIDE = 2048, TILE = 32, WIDTH = 8192 };

static __global__ void gemm(float *c, const float *a, const float *b)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    uint32_t row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (uint32_t start = 0; start < SIDE; start += TILE) {
        a_tile[threadIdx.y][threadIdx.x] = a[row * SIDE + start + threadIdx.x];
        b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * SIDE + column];
        __syncthreads();
        for (uint32_t k = 0; k < TILE; k++)
            sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
        __syncthreads();
    }
    c[row * SIDE + column] = sum;
}

/* Only a kernel's first launches are all delayed, so each use has an instance of its own. */
template <bool IsShort> static __global__ void reduction(float *sums, const float *x)
{
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = x[blockIdx.x * BLOCK + threadIdx.x];
    __syncthreads();
    for (uint32_t half = BLOCK / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = partial[0];
}

template <bool Shuffled> static __global__ void saxpy(float *y, const float *x, const uint32_t *order)
{
    uint32_t i = (Shuffled ? order[blockIdx.x] : blockIdx.x) * BLOCK + threadIdx.x;
    y[i] += 2 * x[i];
}

static __global__ void block_scan(float *y, const float *x)
{
    using scan = cub::BlockScan<float, BLOCK>;
    __shared__ scan::TempStorage storage;
    uint32_t i = blockIdx.x * BLOCK + threadIdx.x;
    scan(storage).InclusiveSum(x[i], y[i]);
}

/* One point a thread, in blocks of 32 by 8. */
template <bool Shuffled> static __global__ void stencil(float *y, const float *x, const uint32_t *order)
{
    uint32_t block = Shuffled ? order[blockIdx.y * gridDim.x + blockIdx.x] : 0;
    uint32_t column = (Shuffled ? block % (WIDTH / 32) : blockIdx.x) * 32 + threadIdx.x;
    uint32_t row = (Shuffled ? block / (WIDTH / 32) : blockIdx.y) * 8 + threadIdx.y, i = row * WIDTH + column;
    if (column > 0 && column < WIDTH - 1 && row > 0 && row < N / WIDTH - 1)
        y[i] = 0.2f * (x[i] + x[i - 1] + x[i + 1] + x[i - WIDTH] + x[i + WIDTH]);
}

/* Each launch is queued behind other work, so the host's work is not timed. */
template <typename Launch> static void time_kernel(const char *name, float *scratch, Launch launch)
{
    printf("%s %.1f\n", name,
           median_microseconds(launch, [&] { check(cudaMemsetAsync(scratch, 0, N * sizeof(float))); }));
}

int main(int count, char **)
{
    std::vector<uint32_t> shuffled(N / BLOCK);
    std::iota(shuffled.begin(), shuffled.end(), 0);
    std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937(1));
    std::vector<float> ones(N, 1);
    float *x = on_device(ones.data(), N), *y = on_device(ones.data(), N), *scratch = on_device(ones.data(), N);
    const uint32_t *order = on_device(shuffled.data(), shuffled.size());
    dim3 tiles(SIDE / TILE, SIDE / TILE), plane(WIDTH / 32, N / WIDTH / 8);
    bool shuffles = count > 1;
    time_kernel("gemm", scratch, [&] { gemm<<<tiles, dim3(TILE, TILE)>>>(y, x, x); });
    time_kernel("reduction", scratch, [&] { reduction<false><<<N / BLOCK, BLOCK>>>(y, x); });
    time_kernel("saxpy", scratch,
                [&] { (shuffles ? saxpy<true> : saxpy<false>)<<<N / BLOCK, BLOCK>>>(y, x, order); });
    time_kernel("scan", scratch, [&] { block_scan<<<N / BLOCK, BLOCK>>>(y, x); });
    time_kernel("stencil", scratch,
                [&] { (shuffles ? stencil<true> : stencil<false>)<<<plane, dim3(32, 8)>>>(y, x, order); });
    time_kernel("short", scratch, [&] { reduction<true><<<512, BLOCK>>>(y, x); });
    return 0;
}
