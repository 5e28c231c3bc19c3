/* Kernels that reach device code in another file, and one that launches from the GPU. */
#include "unmarked.cuh"

__device__ uint32_t index_elsewhere();

__global__ void across_files(uint32_t *out)
{
    out[index_elsewhere()] = blockIdx.x * 1000 + threadIdx.x;
}

__global__ void child(uint32_t *out, uint32_t parent)
{
    out[parent * 64 + blockIdx.x * blockDim.x + threadIdx.x] = parent + threadIdx.x;
}

static __global__ void __launch_bounds__(64) parent(uint32_t *out)
{
    if (threadIdx.x == 37)
        child<<<2, 32>>>(out, blockIdx.x);
}

int main()
{
    uint32_t *out = zeros<uint32_t>(20 * 96);
    across_files<<<20, 96>>>(out);
    print_digest("across_files", out, 20 * 96);
    out = zeros<uint32_t>(5 * 64);
    parent<<<5, 64>>>(out);
    print_digest("parent", out, 5 * 64);
    return 0;
}
