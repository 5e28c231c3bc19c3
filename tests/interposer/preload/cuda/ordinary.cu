/* Correct kernels of many kinds, whose bits no schedule may change. */
#include "unmarked.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <mma.h>

namespace groups = cooperative_groups;

static __device__ __noinline__ uint32_t thread_in_block()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

static __device__ __noinline__ uint64_t depth_then_block(int32_t depth)
{
    return depth > 0 ? depth_then_block(depth - 1) ^ depth_then_block(0) ^ depth_then_block(0)
                     : ((uint64_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

/* Reads its indices in the kernel, in functions, and in assembly of both widths. */
__global__ void shapes(uint32_t *cells, int32_t depth)
{
    uint32_t x;
    uint16_t narrow;
    asm volatile("{ /* %%tid.y */ mov.u32 %0,%%ctaid.x; } // %%tid.z" : "=r"(x));
    asm volatile("mov.u16 %0, %%tid.x;" : "=h"(narrow));
    uint64_t cell = depth_then_block(depth) * blockDim.x * blockDim.y * blockDim.z + thread_in_block();
    cells[cell] += 1 + x + 3 * narrow + 5 * threadIdx.y + 7 * threadIdx.z + 11 * blockIdx.y + 13 * blockIdx.z;
}

__global__ void huge_grid(unsigned long long *sums)
{
    if ((blockIdx.x & 0xFFFFF) == 5)
        atomicAdd(&sums[blockIdx.y], blockIdx.x);
}

__global__ void shuffles(float *totals)
{
    __shared__ float of_warp[32];
    uint32_t lanes = min(32U, blockDim.x - threadIdx.x / 32 * 32), mask = lanes == 32 ? ~0U : (1U << lanes) - 1;
    float sum = 1.0f / (float)(1 + blockIdx.x * blockDim.x + threadIdx.x);
    for (uint32_t offset = 16; offset > 0; offset /= 2) {
        float other = __shfl_down_sync(mask, sum, offset);
        sum += threadIdx.x % 32 + offset < lanes ? other : 0;
    }
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = sum;
    __syncthreads();
    for (uint32_t warp = 0; threadIdx.x == 0 && warp * 32 < blockDim.x; warp++)
        totals[blockIdx.x] += of_warp[warp];
}

__global__ void lockstep(float *totals)
{
    __shared__ volatile float partial[64];
    partial[threadIdx.x] = 1.0f / (float)(1 + blockIdx.x + threadIdx.x);
    __syncthreads();
    for (uint32_t offset = 32; threadIdx.x < 32 && offset > 0; offset /= 2)
        partial[threadIdx.x] += partial[threadIdx.x + offset];
    if (threadIdx.x == 0)
        totals[blockIdx.x] = partial[0];
}

__global__ void whole_grid(float *values)
{
    groups::grid_group grid = groups::this_grid();
    auto tile = groups::tiled_partition<16>(groups::this_thread_block());
    values[grid.thread_rank()] =
        groups::reduce(tile, 1.0f / (float)(1 + grid.thread_rank()), groups::plus<float>());
    grid.sync();
    values[grid.size() + grid.thread_rank()] = values[grid.size() - 1 - grid.thread_rank()];
}

__global__ void block_scan(float *sums)
{
    using scan = cub::BlockScan<float, 100>;
    __shared__ scan::TempStorage storage;
    scan(storage).InclusiveSum(1.0f / (float)(1 + threadIdx.x + blockIdx.x),
                               sums[blockIdx.x * 100 + threadIdx.x]);
}

__global__ void block_sort(uint32_t *sorted)
{
    using sort = cub::BlockRadixSort<uint32_t, 128, 1>;
    __shared__ sort::TempStorage storage;
    uint32_t keys[1] = {(threadIdx.x + blockIdx.x) * 2654435761U};
    sort(storage).Sort(keys);
    sorted[blockIdx.x * 128 + threadIdx.x] = keys[0];
}

__global__ void tensor_cores(float *products)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half tiles[4][256];
    for (uint32_t i = threadIdx.x; i < 4 * 256; i += blockDim.x)
        tiles[i / 256][i % 256] = __float2half((float)((i * 7 + blockIdx.x) % 23) / 9);
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, tiles[threadIdx.x / 32], 16);
    load_matrix_sync(b, tiles[3 - threadIdx.x / 32], 16);
    mma_sync(c, a, b, c);
    store_matrix_sync(products + (blockIdx.x * 4 + threadIdx.x / 32) * 256, c, 16, mem_row_major);
}

__global__ void clusters(uint32_t *from_neighbour)
{
#if __CUDA_ARCH__ >= 900
    __shared__ uint32_t mine[64];
    groups::cluster_group cluster = groups::this_cluster();
    mine[threadIdx.x] = blockIdx.x * 64 + threadIdx.x;
    cluster.sync();
    from_neighbour[blockIdx.x * 64 + threadIdx.x] =
        cluster.map_shared_rank(mine, cluster.block_rank() ^ 1)[63 - threadIdx.x];
    cluster.sync();
#else
    (void)from_neighbour;
#endif
}

__global__ void last_block_adds(float *partials, uint32_t *done)
{
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        partials[1 + blockIdx.x] = 1.0f / (float)(1 + blockIdx.x);
        __threadfence();
        is_last = atomicAdd(done, 1) == gridDim.x - 1;
    }
    __syncthreads();
    for (uint32_t block = 0; is_last && threadIdx.x == 0 && block < gridDim.x; block++)
        partials[0] += __ldcg(&partials[1 + block]);
}

/* With 1,024 threads it has every register of a multiprocessor. */
__global__ void __maxnreg__(64) at_its_limits(float *out, int32_t rounds)
{
    extern __shared__ float shared[];
    float live[56];
    for (int32_t i = 0; i < 56; i++)
        live[i] = out[i] + (float)(threadIdx.x + i);
    for (int32_t round = 0; round < rounds; round++)
        for (int32_t i = 0; i < 56; i++)
            live[i] = live[i] * 0.5f + live[(i + 5) % 56];
    shared[threadIdx.x * 16] = live[threadIdx.x % 2] + live[55];
    __syncthreads();
    out[64 + blockIdx.x * 1024 + threadIdx.x] = shared[(1023 - threadIdx.x) * 16];
}

static __device__ uint32_t doubled(uint32_t value)
{
    return 2 * value;
}

static __device__ uint32_t plus_thread(uint32_t value)
{
    return value + threadIdx.x;
}

__device__ uint32_t (*operations[])(uint32_t) = {doubled, plus_thread};

__global__ void through_pointers(uint32_t *out)
{
    out[blockIdx.x * blockDim.x + threadIdx.x] = operations[blockIdx.x % 2](threadIdx.x);
}

static void run_shapes()
{
    const dim3 cases[][2] = {{1, 1},
                             {7, 33},
                             {{3, 5, 2}, {7, 5, 3}},
                             {{1, 9}, {16, 16}},
                             {{1, 1, 4}, 1024},
                             {70000, 31},
                             {(1 << 20) + 77, 2},
                             {{300, 300}, {1, 1, 64}}};
    for (const dim3 *shape : cases) {
        size_t n = (size_t)shape[0].x * shape[0].y * shape[0].z * shape[1].x * shape[1].y * shape[1].z;
        uint32_t *cells = zeros<uint32_t>(n);
        shapes<<<shape[0], shape[1]>>>(cells, 2);
        print_digest("shapes", cells, n);
    }
}

static void run_together(const cudaDeviceProp &device)
{
    int32_t resident;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, whole_grid, 128, 0));
    size_t blocks = (size_t)resident * device.multiProcessorCount;
    float *values = zeros<float>(2 * blocks * 128);
    void *arguments[] = {&values};
    CHECK(cudaLaunchCooperativeKernel((void *)whole_grid, blocks, 128, arguments));
    print_digest("whole_grid", values, 2 * blocks * 128);

    uint32_t *words = zeros<uint32_t>(16 * 64);
    cudaLaunchAttribute pairs = {cudaLaunchAttributeClusterDimension, {}, {}};
    pairs.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t config = {16, 64, 0, 0, &pairs, device.major >= 9 ? 1U : 0U};
    CHECK(cudaLaunchKernelEx(&config, clusters, words));
    print_digest("clusters", words, 16 * 64);

    float *out = zeros<float>(64 + 3 * 1024);
    CHECK(cudaFuncSetAttribute(at_its_limits, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               device.sharedMemPerBlockOptin));
    at_its_limits<<<3, 1024, device.sharedMemPerBlockOptin>>>(out, 3);
    print_digest("at_its_limits", out, 64 + 3 * 1024);
}

#define RUN(kernel, Item, count, grid, block, ...)     \
    do {                                               \
        Item *items = zeros<Item>(count);              \
        kernel<<<grid, block>>>(items, ##__VA_ARGS__); \
        print_digest(#kernel, items, count);           \
    } while (0)

int main(int count, char **)
{
    if (count > 1) {
        RUN(huge_grid, unsigned long long, 2, dim3((1U << 30) + 6, 2), 1);
        return 0;
    }
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    run_shapes();
    run_together(device);
    RUN(shuffles, float, 40, 40, 300);
    RUN(lockstep, float, 40, 40, 64);
    RUN(block_scan, float, 900, 9, 100);
    RUN(block_sort, uint32_t, 9 * 128, 9, 128);
    RUN(tensor_cores, float, 6 * 1024, 6, 128);
    RUN(last_block_adds, float, 201, 200, 64, zeros<uint32_t>(1));
    RUN(through_pointers, uint32_t, 4 * 96, 4, 96);
    shapes<<<1, 2048>>>(NULL, 0);
    printf("%s\n", cudaGetErrorName(cudaGetLastError()));
    return 0;
}
