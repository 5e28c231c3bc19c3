/* Per-block queues with work stealing, after Panda et al. The owner takes from its queue with a block-scoped
 * atomic and a thief with a device-scoped one, which CUDA does not make atomic with each other: both may get
 * the same batch. */
#ifndef BENCH_RACY_STEALING_CUH
#define BENCH_RACY_STEALING_CUH

#include "bench/racy/graph.h"
#include "bench/racy/suite.cuh"

typedef struct {
    uint32_t *taken;   /* from each block's queue */
    uint32_t *batches; /* done, over all launches */
} work_queues;

static inline work_queues make_queues(void)
{
    return {device_zeros<uint32_t>(BLOCKS), device_zeros<uint32_t>(1)};
}

static inline work_queues refilled(work_queues queues)
{
    check(cudaMemset(queues.taken, 0, BLOCKS * sizeof *queues.taken));
    return queues;
}

static inline graph graph_on_device(int count, char **arguments)
{
    graph loaded = graph_load(count > 1 ? arguments[1] : NULL);
    return {loaded.nodes, loaded.arcs, on_device(loaded.first, loaded.nodes + 1),
            on_device(loaded.heads, loaded.arcs)};
}

static __device__ inline uint32_t take_from(uint32_t *taken, uint32_t owner)
{
#ifndef CORRECTED
    if (owner == blockIdx.x)
        return atomicAdd_block(&taken[owner], 1);
#endif
    return atomicAdd(&taken[owner], 1);
}

/* The whole block calls work(batch) for each batch that it gets. */
template <typename Work> static __device__ void for_each_batch(work_queues queues, uint32_t batches, Work work)
{
    __shared__ uint32_t place;
    uint32_t share = (batches + BLOCKS - 1) / BLOCKS;
    for (uint32_t emptied = 0; emptied < BLOCKS;) {
        uint32_t owner = (blockIdx.x + emptied) % BLOCKS;
        if (threadIdx.x == 0)
            place = take_from(queues.taken, owner);
        __syncthreads();
        uint32_t batch = owner * share + place;
        bool has_work = place < share && batch < batches;
        if (has_work)
            work(batch);
        if (has_work && threadIdx.x == 0)
            atomicAdd(queues.batches, 1);
        emptied += !has_work;
        __syncthreads();
    }
}

template <typename Work> static __device__ void for_each_node(work_queues queues, const graph &g, Work work)
{
    for_each_batch(queues, (g.nodes + THREADS - 1) / THREADS, [&](uint32_t batch) {
        if (batch * THREADS + threadIdx.x < (uint32_t)g.nodes)
            work((int32_t)(batch * THREADS + threadIdx.x));
    });
}

#endif
