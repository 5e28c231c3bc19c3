/* The parallel form of shuffle.h on the GPU: one kernel draws and links, a second traces. */
#ifndef RIFFLE_SCHEDULER_SHUFFLE_GPU_CUH
#define RIFFLE_SCHEDULER_SHUFFLE_GPU_CUH

#include "scheduler/kept_orders.h"
#include "scheduler/shuffle_job.h"

#include <cuda_runtime.h>
#include <stddef.h>

/* Narrows the job to the table that holds this thread's entry. False where the thread has no entry. */
static __device__ inline bool riffle_shuffle_locate(riffle_shuffle_job *job, uint32_t *step)
{
    *step = blockIdx.x * blockDim.x + threadIdx.x;
    if (*step >= job->n || (job->fills_all_tables && *step == 0))
        return false;
    if (job->fills_all_tables) {
        uint32_t level = riffle_floor_log2(*step), first = 1U << level;
        job->shuffle = riffle_tables_shuffle(job->shuffle.policy, job->shuffle.seed, level);
        job->items += first;
        job->scratch += first;
        *step -= first;
    }
    return true;
}

static __device__ inline riffle_shuffle_links riffle_shuffle_links_of(riffle_shuffle_job job)
{
    return {job.scratch, job.scratch + 2 * (size_t)job.n, job.scratch + job.n};
}

static __device__ inline void riffle_shuffle_link_step(riffle_shuffle_job job)
{
    uint32_t step;
    if (!riffle_shuffle_locate(&job, &step))
        return;
    uint32_t target = riffle_shuffle_target(job.shuffle, step);
    job.items[step] = target;
    if (step != 0)
        riffle_shuffle_link(riffle_shuffle_links_of(job), step, target);
}

static __device__ inline void riffle_shuffle_trace_step(riffle_shuffle_job job)
{
    uint32_t step;
    if (riffle_shuffle_locate(&job, &step))
        job.items[step] = riffle_shuffle_trace(riffle_shuffle_links_of(job), step, job.items[step]);
}

static __global__ void riffle_shuffle_link_kernel(riffle_shuffle_job job)
{
    riffle_shuffle_link_step(job);
}

static __global__ void riffle_shuffle_trace_kernel(riffle_shuffle_job job)
{
    riffle_shuffle_trace_step(job);
}

static __global__ void riffle_shuffle_walk_kernel(uint32_t *tables)
{
    uint32_t n = blockIdx.x + 2;
    riffle_order order = riffle_order_make(tables, RIFFLE_POLICY_FISHER_YATES, 0, n);
    for (uint32_t position = threadIdx.x; position < n; position += blockDim.x)
        tables[riffle_walked_table(n) + position] = riffle_order_walk(&order, position);
    if (n == 2)
        riffle_kept_orders_of(tables)->is_made = 1;
}

static inline cudaError_t riffle_shuffle_enqueue(riffle_shuffle_job job, cudaStream_t stream)
{
    if (job.n == 0)
        return cudaSuccess;
    void *arguments[] = {&job};
    dim3 block(256), grid((job.n - 1) / block.x + 1);
    cudaError_t status =
        cudaMemsetAsync(job.scratch, 0, RIFFLE_ZEROED_PARTS * sizeof(uint32_t) * job.n, stream);
    if (status == cudaSuccess)
        status = cudaLaunchKernel((const void *)riffle_shuffle_link_kernel, grid, block, arguments, 0, stream);
    if (status == cudaSuccess)
        status = cudaLaunchKernel((const void *)riffle_shuffle_trace_kernel, grid, block, arguments, 0, stream);
    return status;
}

/* Fills `items` as riffle_shuffle_fill would, for a random policy. */
static inline cudaError_t riffle_shuffle_fill_gpu(uint32_t *items, uint32_t *scratch, riffle_shuffle shuffle,
                                                  uint32_t n, cudaStream_t stream)
{
    riffle_shuffle_job job = {items, scratch, shuffle, n, 0};
    return riffle_shuffle_enqueue(job, stream);
}

/* Fills the permutation tables of every level. */
static inline cudaError_t riffle_tables_fill_gpu(uint32_t *tables, uint32_t *scratch, riffle_policy policy,
                                                 uint64_t seed, cudaStream_t stream)
{
    riffle_shuffle_job job = {tables, scratch, {seed, 0, policy}, RIFFLE_TABLES_ENTRIES, 1};
    return riffle_shuffle_enqueue(job, stream);
}

/* Puts the walked tables and the kept orders behind the filled tables, where their scratch may have been. */
static inline cudaError_t riffle_tables_walk_gpu(uint32_t *tables, cudaStream_t stream)
{
    void *arguments[] = {&tables};
    size_t zeroed = offsetof(riffle_kept_orders, ready);
    cudaError_t status = cudaMemsetAsync((char *)riffle_kept_orders_of(tables) + zeroed, 0,
                                         sizeof(riffle_kept_orders) - zeroed, stream);
    if (status == cudaSuccess)
        status = cudaLaunchKernel((const void *)riffle_shuffle_walk_kernel, RIFFLE_LONGEST_WALKED - 1, 256,
                                  arguments, 0, stream);
    return status;
}

#endif
