/* The shuffle as a module of its own, which the runtime loads into programs that have no riffle.h. */
#include "scheduler/shuffle_gpu.cuh"

extern "C" __global__ void riffle_shuffle_linking(riffle_shuffle_job job)
{
    riffle_shuffle_link_step(job);
}

extern "C" __global__ void riffle_shuffle_tracing(riffle_shuffle_job job)
{
    riffle_shuffle_trace_step(job);
}
