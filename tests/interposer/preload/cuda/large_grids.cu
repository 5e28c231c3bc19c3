/* Grids of many waves, launched again and again, so that their blocks take both of a twin's ways to their
 * indices. Each thread must run once in each launch. */
#include "unmarked.cuh"

/* A twin's shortcut depends on which axes its kernel reads. */
template <uint32_t AXES> __global__ void visit(uint8_t *cells)
{
    uint32_t block = blockIdx.x, thread = threadIdx.x;
    if (AXES > 1) {
        block += gridDim.x * (blockIdx.y + (AXES > 2 ? gridDim.y * blockIdx.z : 0));
        thread += blockDim.x * (threadIdx.y + (AXES > 2 ? blockDim.y * threadIdx.z : 0));
    }
    __syncthreads();
    cells[(size_t)block * blockDim.x * blockDim.y * blockDim.z + thread]++;
}

struct large_argument {
    uint8_t *cells;
    uint8_t unused[1000];
};

/* It has no room for the shortcut, and so gets the twin that earlier releases made. */
__global__ void visit_with_large_argument(large_argument argument)
{
    argument.cells[blockIdx.x * blockDim.x + threadIdx.x]++;
}

/* The launches past the 32nd are mostly without delays. */
template <typename Launch> static void repeat(dim3 grid, dim3 block, Launch launch)
{
    size_t count = (size_t)grid.x * grid.y * grid.z * block.x * block.y * block.z;
    uint8_t *cells = zeros<uint8_t>(count);
    for (uint32_t i = 0; i < 12; i++)
        launch(cells);
    print_digest("visits", cells, count);
}

template <uint32_t AXES> static void visit_all(dim3 grid, dim3 block)
{
    repeat(grid, block, [=](uint8_t *cells) { visit<AXES><<<grid, block>>>(cells); });
}

int main(void)
{
    for (uint32_t blocks : {9000, 1000, 3000, 16384, 70001})
        for (uint32_t threads : {96, 100})
            visit_all<1>(blocks, threads);
    visit_all<1>(1000, 1024);
    visit_all<1>(1 << 19, 32);
    visit_all<1>((1 << 19) + 1, 32);
    for (dim3 grid : {dim3(101, 99), dim3(1, 9000), dim3(9000)})
        for (dim3 block : {dim3(32, 4), dim3(1, 64), dim3(24, 4)}) {
            visit_all<2>(grid, block);
            visit_all<3>(dim3(grid.x, grid.y, 3), dim3(block.x, block.y, 2));
        }
    visit_all<3>(9000, 64);
    repeat(9000, 96, [](uint8_t *cells) { visit_with_large_argument<<<9000, 96>>>({cells, {}}); });
    return 0;
}
