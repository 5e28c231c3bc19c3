/* The host's side of RIFFLE_LAUNCH. */
#ifndef RIFFLE_HEADER_LAUNCH_CUH
#define RIFFLE_HEADER_LAUNCH_CUH

#include "interposer/include/backend.cuh"

/* An overloaded kernel, or a template whose arguments are deduced, has no address until it is called. The
 * generic lambda turns that from an error into a null address. */
#if __cplusplus >= 201402L
struct riffle_kernel_finder {
    template <typename... Parameters> static const void *address(void (*kernel)(Parameters...))
    {
        return (const void *)kernel;
    }
    template <typename Probe>
    static auto find(Probe probe, int) -> decltype(probe((riffle_kernel_finder *)NULL))
    {
        return probe((riffle_kernel_finder *)NULL);
    }
    template <typename Probe> static const void *find(Probe, long)
    {
        return NULL;
    }
};

#define RIFFLE_KERNEL_ADDRESS(kernel) \
    riffle_kernel_finder::find(       \
        [&](auto *finder) -> decltype(finder->address(kernel)) { return finder->address(kernel); }, 0)
#else
#define RIFFLE_KERNEL_ADDRESS(kernel) ((const void *)(kernel))
#endif

namespace
{

/* Brackets one launch, also where evaluating an argument throws. */
struct riffle_launch_scope {
    const riffle_runtime *runtime;
    riffle_launch launch;

    riffle_launch_scope(const void *kernel, const char *name, const char *file, uint32_t line, uint32_t accepts,
                        dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
        : runtime(riffle_runtime_find()), launch{
                                              {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared},
                                              kernel,
                                              stream,
                                              name,
                                              file,
                                              line,
                                              accepts}
    {
        if (runtime)
            runtime->launch_begin(&launch, &riffle_cuda_backend);
    }
    ~riffle_launch_scope()
    {
        if (runtime)
            runtime->launch_end(&launch, &riffle_cuda_backend);
    }
    dim3 blocks() const
    {
        return dim3(launch.shape.grid[0], launch.shape.grid[1], launch.shape.grid[2]);
    }
    dim3 threads() const
    {
        return dim3(launch.shape.block[0], launch.shape.block[1], launch.shape.block[2]);
    }
    size_t bytes() const
    {
        return launch.shape.shared;
    }
    cudaStream_t queue() const
    {
        return (cudaStream_t)launch.stream;
    }
};

} // namespace

#endif
