#include <cstdint>

__device__ uint32_t index_elsewhere()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}
