/* This source file's riffle_gpu_backend. It is compiled with the program's own flags, so it uses the program's
 * CUDA runtime, default stream and GPU targets, and it can reach this file's copy of the schedule. */
#ifndef RIFFLE_HEADER_BACKEND_CUH
#define RIFFLE_HEADER_BACKEND_CUH

#include "interposer/include/device.cuh"
#include "scheduler/shuffle_gpu.cuh"

static inline const char *riffle_cuda_error(cudaError_t status)
{
    return status == cudaSuccess ? NULL : cudaGetErrorString(status);
}

/* Does work on a stream of riffle's own and waits for it, which is legal even while the program captures a
 * graph. */
template <typename Work> static inline const char *riffle_cuda_aside(Work work)
{
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    cudaStream_t stream;
    cudaError_t status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (status == cudaSuccess) {
        status = work(stream);
        if (status == cudaSuccess)
            status = cudaStreamSynchronize(stream);
        cudaStreamDestroy(stream);
    }
    cudaThreadExchangeStreamCaptureMode(&mode);
    return riffle_cuda_error(status);
}

static inline const char *riffle_cuda_current_device(int32_t *device)
{
    return riffle_cuda_error(cudaGetDevice(device));
}

static inline const char *riffle_cuda_wait(void)
{
    return riffle_cuda_error(cudaDeviceSynchronize());
}

static inline const char *riffle_cuda_pending_error(void)
{
    return riffle_cuda_error(cudaPeekAtLastError());
}

static inline const char *riffle_cuda_allocate(void **memory, uint64_t size)
{
    return riffle_cuda_aside([=](cudaStream_t) { return cudaMalloc(memory, size); });
}

static inline void riffle_cuda_release(void *memory)
{
    cudaFree(memory);
}

static inline const char *riffle_cuda_map(void **on_device, void *on_host, uint64_t size)
{
    return riffle_cuda_aside([=](cudaStream_t) {
        cudaError_t status = cudaHostRegister(on_host, size, cudaHostRegisterMapped);
        return status == cudaSuccess ? cudaHostGetDevicePointer(on_device, on_host, 0) : status;
    });
}

static inline riffle_memory riffle_cuda_locate(const void *memory)
{
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess ||
        attributes.type == cudaMemoryTypeUnregistered)
        return RIFFLE_MEMORY_HOST;
    return attributes.type == cudaMemoryTypeHost ? RIFFLE_MEMORY_MAPPED : RIFFLE_MEMORY_DEVICE;
}

static inline const char *riffle_cuda_zero(void *memory, uint64_t size)
{
    return riffle_cuda_aside([=](cudaStream_t stream) { return cudaMemsetAsync(memory, 0, size, stream); });
}

static inline const char *riffle_cuda_copy(void *to, const void *from, uint64_t size)
{
    return riffle_cuda_aside(
        [=](cudaStream_t stream) { return cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream); });
}

static inline const char *riffle_cuda_fill_tables(uint32_t *tables, uint32_t *scratch, riffle_policy policy,
                                                  uint64_t seed)
{
    return riffle_cuda_aside([=](cudaStream_t stream) {
        cudaError_t status = riffle_tables_fill_gpu(tables, scratch, policy, seed, stream);
        return status == cudaSuccess ? riffle_tables_walk_gpu(tables, stream) : status;
    });
}

static inline const char *riffle_cuda_publish(const riffle_gpu_schedule *schedule)
{
    return riffle_cuda_aside([=](cudaStream_t stream) {
        return cudaMemcpyToSymbolAsync(riffle_schedule, schedule, sizeof *schedule, 0, cudaMemcpyHostToDevice,
                                       stream);
    });
}

static inline riffle_launch_limits riffle_cuda_inspect(const riffle_launch *launch)
{
    cudaStream_t stream = (cudaStream_t)launch->stream;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaStreamIsCapturing(stream, &capture);
    riffle_launch_limits limits = {0, 0, 0, capture != cudaStreamCaptureStatusNone};
    unsigned long long stream_id = 0;
    if (!limits.is_captured)
        cudaStreamGetId(stream, &stream_id);
    limits.stream_id = stream_id;

    cudaFuncAttributes attributes;
    if (launch->kernel && cudaFuncGetAttributes(&attributes, launch->kernel) == cudaSuccess) {
        limits.most_threads = (uint32_t)attributes.maxThreadsPerBlock;
        limits.most_shared = (uint64_t)attributes.maxDynamicSharedSizeBytes;
    }
    return limits;
}

static inline uint32_t riffle_cuda_resident_blocks(const void *kernel, uint32_t threads, uint64_t shared)
{
    int32_t blocks = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, (int32_t)threads, shared);
    return (uint32_t)blocks;
}

static __global__ void riffle_announce_kernel(riffle_gpu_launch *slot, riffle_gpu_launch words)
{
    *slot = words;
}

static inline const char *riffle_cuda_announce(riffle_gpu_launch *slot, const riffle_gpu_launch *words,
                                               void *stream)
{
    void *arguments[] = {&slot, (void *)words};
    return riffle_cuda_error(
        cudaLaunchKernel((const void *)riffle_announce_kernel, 1, 1, arguments, 0, (cudaStream_t)stream));
}

static const riffle_gpu_backend riffle_cuda_backend = {
    riffle_cuda_current_device,  riffle_cuda_wait,    riffle_cuda_pending_error,
    riffle_cuda_allocate,        riffle_cuda_release, riffle_cuda_map,
    riffle_cuda_locate,          riffle_cuda_zero,    riffle_cuda_copy,
    riffle_cuda_fill_tables,     riffle_cuda_publish, riffle_cuda_inspect,
    riffle_cuda_resident_blocks, riffle_cuda_announce};

__attribute__((constructor)) static void riffle_cuda_add_backend(void)
{
    const riffle_runtime *runtime = riffle_runtime_find();
    if (runtime)
        runtime->backend_add(&riffle_cuda_backend);
}

__attribute__((destructor)) static void riffle_cuda_remove_backend(void)
{
    const riffle_runtime *runtime = riffle_runtime_find();
    if (runtime)
        runtime->backend_remove(&riffle_cuda_backend);
}

#endif
