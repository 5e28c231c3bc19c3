/* What marked kernels do on the GPU: map their indices, start in turn, and log their arrival.
 *
 * A thread may evaluate an index macro any number of times, in any branch, so every effect is idempotent: it
 * waits until a moment rather than for a time, and only an item's first arrival is logged. */
#ifndef RIFFLE_HEADER_DEVICE_CUH
#define RIFFLE_HEADER_DEVICE_CUH

#include "interposer/abi/runtime.h"

static __constant__ riffle_gpu_schedule riffle_schedule;

/* Warpgroup instructions, which only architecture-specific targets have, need four aligned warps kept whole. */
#if defined(__CUDA_ARCH_SPECIFIC__) || defined(__CUDA_ARCH_FAMILY_SPECIFIC__) || \
    defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define RIFFLE_THREADS_KEPT_WHOLE (4U * RIFFLE_WARP)
#else
#define RIFFLE_THREADS_KEPT_WHOLE (1U * RIFFLE_WARP)
#endif

/* The warps of a block start over a quarter of the window that the blocks get. */
#define RIFFLE_WARP_WINDOW_SHARE 4U

#define RIFFLE_GPU_NOTE(flag) \
    riffle_gpu_note(&riffle_schedule.state->notes.flag, &riffle_schedule.host_notes->flag)

/* The PTX pass knows that a function whose name starts like this one's does not touch the program's results. */
static __device__ __noinline__ void riffle_gpu_note_flag(uint32_t *filter, uint32_t *on_host)
{
    if (!*(volatile uint32_t *)filter && atomicExch(filter, 1) == 0)
        *(volatile uint32_t *)on_host = 1;
}

static __device__ inline void riffle_gpu_note(uint32_t *filter, uint32_t *on_host)
{
    if (!*filter)
        riffle_gpu_note_flag(filter, on_host);
}

static __device__ inline uint64_t riffle_gpu_clock_ns(void)
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __device__ inline uint64_t riffle_linear_index(uint3 index, dim3 size)
{
    return ((uint64_t)index.z * size.y + index.y) * size.x + index.x;
}

static __device__ inline uint3 riffle_split_index(uint64_t linear, dim3 size)
{
    if (size.y == 1 && size.z == 1)
        return make_uint3((uint32_t)linear, 0, 0);
    uint32_t row = (uint32_t)(linear / size.x);
    return make_uint3((uint32_t)(linear - (uint64_t)row * size.x), row % size.y, row / size.y);
}

static __device__ inline uint64_t riffle_volume(dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

/* NULL for a kernel that was launched some other way, or from a graph. */
static __device__ inline riffle_gpu_launch *riffle_gpu_find_launch(void)
{
    uint32_t shared;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared));
    riffle_shape shape = {{gridDim.x, gridDim.y, gridDim.z}, {blockDim.x, blockDim.y, blockDim.z}, shared};
    riffle_gpu_launch *launch = &riffle_schedule.state->launches[riffle_slot_of_shared(shared)];
    return shared % 2 == 1 && launch->shape == riffle_shape_key(&shape) ? launch : NULL;
}

static __device__ inline uint64_t riffle_gpu_permute(const riffle_gpu_launch *launch, uint64_t stream,
                                                     uint64_t index, uint64_t n)
{
    uint64_t key = riffle_mix(launch ? launch->key : riffle_schedule.seed, stream);
    riffle_policy policy = launch && launch->is_held ? RIFFLE_POLICY_IDENTITY : riffle_schedule.index_policy;
    riffle_order order = riffle_order_make(riffle_schedule.tables, policy, key, n);
    return riffle_order_at(&order, index);
}

static __device__ inline bool riffle_gpu_scatters_lanes(const riffle_gpu_launch *launch)
{
    return launch->is_held == RIFFLE_HELD_AND_SCATTERED && launch->moves_lanes;
}

/* From 0 to 1. Cheaper than riffle_mix in registers, which every marked kernel would pay for. */
static __device__ inline float riffle_gpu_draw(uint32_t key, uint32_t item)
{
    uint32_t mixed = (item ^ key) * 0x9E3779B1U;
    return (float)((mixed ^ mixed >> 15) * 0x85EBCA6BU) / 4294967296.0f;
}

/* The share of the window that this thread waits out. */
static __device__ inline float riffle_gpu_turn(const riffle_gpu_launch *launch)
{
    uint64_t block = riffle_linear_index(blockIdx, gridDim);
    uint32_t thread = (uint32_t)riffle_linear_index(threadIdx, blockDim),
             warp_start = thread & ~(RIFFLE_WARP - 1U);
    if (launch->is_held == RIFFLE_HELD_AND_SCATTERED)
        return riffle_gpu_draw((uint32_t)launch->key, (uint32_t)block) +
               riffle_gpu_draw((uint32_t)launch->key + (uint32_t)block,
                               ~(launch->moves_lanes ? thread : warp_start)) /
                   (float)RIFFLE_WARP_WINDOW_SHARE;
    return __fdividef((float)block, (float)riffle_volume(gridDim)) +
           __fdividef((float)warp_start, (float)(RIFFLE_WARP_WINDOW_SHARE * riffle_volume(blockDim)));
}

/* Permuting does little when every block is resident at once, so physical blocks and warps start in turn.
 * __nanosleep may return at once, hence the loop on the clock. */
static __device__ inline void riffle_gpu_await_turn(riffle_gpu_launch *launch)
{
    uint64_t start = *(volatile uint64_t *)&launch->start_ns;
    if (start == 0) {
        uint64_t now = riffle_gpu_clock_ns();
        start = atomicCAS((unsigned long long *)&launch->start_ns, 0, now);
        start = start ? start : now;
    }
    uint64_t delay = (uint32_t)(riffle_gpu_turn(launch) * (float)launch->window_ns);
    while (riffle_gpu_clock_ns() - start < delay) {
#if __CUDA_ARCH__ >= 700
        __nanosleep(100);
#endif
    }
}

static __device__ inline void riffle_gpu_log_arrival(riffle_gpu_log log, uint64_t item)
{
    if (log.start == 0 || item % log.stride != 0)
        return;
    uint32_t *counter = &riffle_schedule.state->notes.arrivals[log.start];
    uint32_t sample = (uint32_t)(item / log.stride);
    if (!counter[1 + sample] && atomicExch(&counter[1 + sample], 1) == 0)
        *(volatile uint32_t *)&riffle_schedule.host_notes->arrivals[log.start + 1 + atomicAdd(counter, 1)] =
            sample + 1;
}

/* One lane does the waiting and logging for the lanes that arrived with it, unless they are to be scattered. */
static __device__ inline void riffle_gpu_arrive(riffle_gpu_launch *launch, riffle_gpu_log log, uint64_t item,
                                                bool is_movable)
{
    uint32_t together = __activemask(), lane = (uint32_t)riffle_linear_index(threadIdx, blockDim) % RIFFLE_WARP;
    bool leads = lane + 1 == (uint32_t)__ffs((int32_t)together),
         goes_alone = launch && riffle_gpu_scatters_lanes(launch);
    if (leads || goes_alone) {
        if (launch && launch->window_ns)
            riffle_gpu_await_turn(launch);
        riffle_gpu_log_arrival(log, item);
        if (is_movable)
            RIFFLE_GPU_NOTE(has_movable_indices);
    }
    if (!goes_alone)
        __syncwarp(together);
}

static __device__ inline bool riffle_gpu_is_clustered(void)
{
    uint32_t blocks = 1;
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
#endif
    return blocks > 1;
}

static __device__ __noinline__ uint3 riffle_gpu_map_block(void)
{
    if (riffle_gpu_is_clustered())
        return blockIdx;
    riffle_gpu_launch *launch = riffle_gpu_find_launch();
    uint64_t blocks = riffle_volume(gridDim);
    uint64_t block = riffle_gpu_permute(launch, 0, riffle_linear_index(blockIdx, gridDim), blocks);
    riffle_gpu_arrive(launch, launch ? launch->blocks : riffle_gpu_log(), block, blocks > 1);
    return riffle_split_index(block, gridDim);
}

/* Whole warps move and keep their lanes; a partial last warp stays. Each block has an order of its own. */
static __device__ __noinline__ uint3 riffle_gpu_map_thread(void)
{
    riffle_gpu_launch *launch = riffle_gpu_find_launch();
    uint64_t block = riffle_linear_index(blockIdx, gridDim);
    uint32_t thread = (uint32_t)riffle_linear_index(threadIdx, blockDim), mapped = thread;
    uint32_t unit = launch && launch->moves_lanes ? 1 : RIFFLE_THREADS_KEPT_WHOLE;
    uint32_t units = (uint32_t)riffle_volume(blockDim) / unit;
    if (thread / unit < units)
        mapped = (uint32_t)riffle_gpu_permute(launch, 1 + block, thread / unit, units) * unit + thread % unit;
    riffle_gpu_log log = launch && block == 0 ? launch->warps : riffle_gpu_log();
    riffle_gpu_arrive(launch, unit == 1 ? riffle_gpu_log() : log, mapped / RIFFLE_WARP, units > 1);
    /* Once lanes are mixed no logical warp is left, so each thread is logged. */
    if (unit == 1)
        riffle_gpu_log_arrival(log, mapped);
    return riffle_split_index(mapped, blockDim);
}

/* The PTX pass knows these two register names. It leaves a kernel to the macros where they make all its reads
 * of an index. Any other kernel gets a twin, in which the macros are plain. */
#define RIFFLE_READ_MARKED(into, index)                                                                \
    asm("{ .reg .b32 riffle_marked; mov.u32 riffle_marked, %%" #index "; mov.u32 %0, riffle_marked; }" \
        : "=r"(into))

static __device__ __forceinline__ bool riffle_macros_map(void)
{
    uint32_t is_twin;
    asm("{ .reg .b32 riffle_in_twin; mov.u32 riffle_in_twin, 0; mov.u32 %0, riffle_in_twin; }" : "=r"(is_twin));
    return riffle_schedule.state && !is_twin;
}

static __device__ __forceinline__ uint3 riffle_block_index(void)
{
    uint3 raw;
    RIFFLE_READ_MARKED(raw.x, ctaid.x);
    RIFFLE_READ_MARKED(raw.y, ctaid.y);
    RIFFLE_READ_MARKED(raw.z, ctaid.z);
    return riffle_macros_map() ? riffle_gpu_map_block() : raw;
}

static __device__ __forceinline__ uint3 riffle_thread_index(void)
{
    uint3 raw;
    RIFFLE_READ_MARKED(raw.x, tid.x);
    RIFFLE_READ_MARKED(raw.y, tid.y);
    RIFFLE_READ_MARKED(raw.z, tid.z);
    return riffle_macros_map() ? riffle_gpu_map_thread() : raw;
}

#endif
