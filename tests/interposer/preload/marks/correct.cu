/* Correct kernels, whose results no schedule may change. */
#include "tests/interposer/preload/marks/cases.cuh"

#include <thread>
#include <vector>

/* The index is read again after a barrier, so a mapping that changed under a running kernel would show. */
template <typename Count> static __global__ void count(Count *counts)
{
    uint32_t threads = blockDim.x * blockDim.y * blockDim.z,
             before = block_in_grid() * threads + thread_in_block();
    __syncthreads();
    atomicAdd(&counts[block_in_grid() * threads + thread_in_block()], (Count)before + 1);
}

/* Every thread must be counted once, in the plain build too. */
static void record_counts(const char *name, int32_t *counts, size_t n, int32_t launches = 1)
{
    std::vector<int32_t> found(n);
    check(cudaDeviceSynchronize());
    to_host(found.data(), counts, n);
    for (size_t i = 0; i < n; i++)
        if (found[i] != launches * (int32_t)(i + 1))
            die("%s[%zu] is %d", name, i, found[i]);
    RIFFLE_RESULT(name, counts, n < 4096 ? n : 4096);
    check(cudaFree(counts));
}

static void dimensions(void)
{
    const dim3 shapes[][2] = {{1, 1},
                              {7, 33},
                              {{3, 5, 2}, {7, 5, 3}},
                              {{1, 9}, {16, 16}},
                              {{1, 1, 4}, 1024},
                              {70000, 31},
                              {(1 << 20) + 77, 2},
                              {{300, 300}, {1, 1, 64}}};
    RIFFLE_TRIALS {
        for (const dim3 *shape : shapes) {
            size_t n = (size_t)shape[0].x * shape[0].y * shape[0].z * shape[1].x * shape[1].y * shape[1].z;
            int32_t *counts = device_zeros<int32_t>(n);
            RIFFLE_LAUNCH(count<int32_t>, shape[0], shape[1], 0, 0, counts);
            RIFFLE_LAUNCH_WITH(RIFFLE_ANY_LANE, count<int32_t>, shape[0], shape[1], 0, 0, counts);
            record_counts("counts", counts, n, 2);
        }
    }
}

static __global__ void reduce_by_shuffles(float *totals)
{
    __shared__ float of_warp[32];
    uint32_t thread = RIFFLE_THREAD_IDX.x, lanes = min(32U, blockDim.x - thread / 32 * 32);
    uint32_t mask = lanes == 32 ? ~0U : (1U << lanes) - 1;
    float sum = 1.0f / (float)(1 + RIFFLE_BLOCK_IDX.x * blockDim.x + thread);
    for (uint32_t offset = 16; offset > 0; offset /= 2) {
        float other = __shfl_down_sync(mask, sum, offset);
        sum += thread % 32 + offset < lanes ? other : 0;
    }
    if (RIFFLE_THREAD_IDX.x % 32 == 0)
        of_warp[RIFFLE_THREAD_IDX.x / 32] = sum;
    __syncthreads();
    for (uint32_t warp = 0; thread == 0 && warp * 32 < blockDim.x; warp++)
        totals[RIFFLE_BLOCK_IDX.x] += of_warp[warp];
}

static __global__ void reverse_tiles(int32_t *out)
{
    extern __shared__ int32_t tile[];
    uint32_t thread = RIFFLE_THREAD_IDX.x;
    RIFFLE_FOR(step, 0, 13) {
        tile[thread] = step * 1000 + (int32_t)thread;
        __syncthreads();
        out[(RIFFLE_BLOCK_IDX.x * 13 + step) * blockDim.x + thread] = tile[blockDim.x - 1 - thread];
        __syncthreads();
    }
}

static void warps_and_barriers(void)
{
    RIFFLE_TRIALS {
        float *totals = device_zeros<float>(40);
        int32_t *tiles = device_zeros<int32_t>(5 * 13 * 200);
        RIFFLE_LAUNCH(reduce_by_shuffles, 40, 300, 0, 0, totals);
        RIFFLE_LAUNCH(reverse_tiles, 5, 200, 200 * sizeof(int32_t), 0, tiles);
        RIFFLE_RESULT("totals", totals, 40);
        RIFFLE_RESULT("tiles", tiles, 5 * 13 * 200);
        check(cudaFree(totals));
        check(cudaFree(tiles));
    }
}

static __global__ void fill_plane(int32_t *plane, uint32_t width, uint32_t height)
{
    extern __shared__ int32_t mine[];
    uint32_t x = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    uint32_t y = RIFFLE_BLOCK_IDX.y * blockDim.y + RIFFLE_THREAD_IDX.y;
    mine[thread_in_block()] = (int32_t)(y * width + x + 1);
    __syncthreads();
    if (x < width && y < height)
        atomicAdd(&plane[y * width + x], mine[thread_in_block()]);
}

static __global__ void __launch_bounds__(128) count_bounded(int32_t *counts, uint32_t n)
{
    uint32_t i = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    if (i < n)
        counts[i] += (int32_t)i + 1;
}

static void geometries(void)
{
    RIFFLE_TRIALS {
        int32_t *plane = device_zeros<int32_t>(100 * 70), *counts = device_zeros<int32_t>(5000);
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK | RIFFLE_SHARED_PER_THREAD, fill_plane, dim3(7, 5), dim3(16, 16),
                           256 * sizeof(int32_t), 0, plane, 100, 70);
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, count_bounded, 79, 64, 0, 0, counts, 5000);
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_GRID | RIFFLE_POW2_BLOCK, count_elsewhere, 3, 64, 0, 0, counts, 5000);
        record_counts("plane", plane, 100 * 70);
        record_counts("counts", counts, 5000, 2);
    }
}

static void streams(void)
{
    enum { STREAMS = 70, N = 200 * 96, LAUNCHES = 6 };
    cudaStream_t queues[STREAMS];
    for (cudaStream_t &queue : queues)
        check(cudaStreamCreateWithFlags(&queue, cudaStreamNonBlocking));
    RIFFLE_TRIALS {
        int32_t *counts = device_zeros<int32_t>(N);
        auto launch_on_all = [&] {
            for (cudaStream_t queue : queues) {
                RIFFLE_LAUNCH(count<int32_t>, 200, 96, 0, queue, counts);
                count<<<200, 96, 0, queue>>>(counts);
                RIFFLE_LAUNCH_WITH(RIFFLE_ANY_LANE, count, 200, 96, 0, queue, counts);
            }
        };
        std::thread other(launch_on_all);
        launch_on_all();
        other.join();
        record_counts("counts", counts, N, STREAMS * LAUNCHES);
    }
}

/* The first macro that this process meets is inside a capture. */
static void graph(void)
{
    int32_t *counts = device_zeros<int32_t>(50 * 64);
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t runnable;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    RIFFLE_LAUNCH(count<int32_t>, 50, 64, 0, stream, counts);
    check(cudaStreamEndCapture(stream, &captured));
    check(cudaGraphInstantiate(&runnable, captured, 0));
    for (int32_t i = 0; i < 3; i++)
        check(cudaGraphLaunch(runnable, stream));
    record_counts("counts", counts, 50 * 64, 3);
}

static __global__ void use_all_shared_memory(int32_t *counts)
{
    __shared__ volatile int32_t all[48 * 256];
    uint32_t i = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    all[RIFFLE_THREAD_IDX.x * 48] = (int32_t)i + 1;
    __syncthreads();
    counts[i] = all[RIFFLE_THREAD_IDX.x * 48];
}

template <typename Count, int32_t Factor> static __global__ void count_times(Count *counts)
{
    uint32_t i = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    counts[i] += Factor * ((Count)i + 1);
}

static __global__ void take_nothing(void)
{
}

static void awkward_launches(void)
{
    int32_t *counts = device_zeros<int32_t>(4 * 256);
    void (*pointer)(int32_t *) = count<int32_t>;
    RIFFLE_LAUNCH(use_all_shared_memory, 4, 256, 0, 0, counts);
    RIFFLE_LAUNCH((count_times<int32_t, 2>), 4, 256, 0, 0, counts);
    RIFFLE_LAUNCH(pointer, 4, 256, 0, 0, counts);
    RIFFLE_LAUNCH(take_nothing, 2, 64, 0, 0);
    check(cudaGetLastError());
    RIFFLE_LAUNCH(count<int32_t>, 0, 256, 0, 0, counts);
    if (cudaGetLastError() == cudaSuccess)
        die("the program must see its own launch error");
    record_counts("counts", counts, 4 * 256, 4);
}

static void reset(void)
{
    for (int32_t round = 0; round < 2; round++) {
        int32_t *counts = device_zeros<int32_t>(9 * 64);
        RIFFLE_LAUNCH(count<int32_t>, 9, 64, 0, 0, counts);
        record_counts("counts", counts, 9 * 64);
        check(cudaDeviceReset());
    }
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define IN_CLUSTERS_OF_TWO __cluster_dims__(2)
#else
#define IN_CLUSTERS_OF_TWO
#endif

static __global__ void IN_CLUSTERS_OF_TWO note_block(int32_t *moved)
{
    atomicAdd(moved, RIFFLE_THREAD_IDX.x == 0 && RIFFLE_BLOCK_IDX.x != blockIdx.x);
}

static void clusters(void)
{
    int32_t *moved = device_zeros<int32_t>(1);
    RIFFLE_LAUNCH(note_block, 16, 64, 0, 0, moved);
    RIFFLE_RESULT("moved", moved, 1);
}

int main(int count, char **arguments)
{
    return run_case(count, arguments,
                    {{"dimensions", dimensions},
                     {"warps-and-barriers", warps_and_barriers},
                     {"geometries", geometries},
                     {"streams", streams},
                     {"graph", graph},
                     {"awkward-launches", awkward_launches},
                     {"reset", reset},
                     {"clusters", clusters}});
}
