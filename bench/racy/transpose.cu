/* Adds a matrix's transpose to another, a tile a batch. A tile that is taken twice is added twice. */
#include "bench/racy/stealing.cuh"

enum { SIDE = 1024, TILE = 16, TILES = SIDE / TILE };

static __global__ void add_transpose(uint32_t *sum, work_queues queues)
{
    __shared__ uint32_t tile[TILE][TILE + 1];
    uint32_t row = threadIdx.x / TILE, column = threadIdx.x % TILE;
    for_each_batch(queues, TILES * TILES, [&](uint32_t batch) {
        uint32_t top = batch / TILES * TILE, left = batch % TILES * TILE;
        tile[row][column] = level_of((top + row) * SIDE + left + column);
        __syncthreads();
        sum[(left + row) * SIDE + top + column] += tile[column][row];
    });
}

int main(void)
{
    work_queues queues = make_queues();
    uint32_t *sum = device_zeros<uint32_t>(SIDE * SIDE);
    add_transpose<<<BLOCKS, THREADS>>>(sum, queues);
    print_checksum("sum", sum, SIDE * SIDE);
    print_checksum("batches", queues.batches, 1);
    return 0;
}
