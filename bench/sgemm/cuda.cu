/* One element a thread, from tiles in shared memory. The marked loop over tiles holds barriers, which riffle
 * allows. */
#include "bench/common/device.cuh"
#include "bench/sgemm/problem.h"

#include <riffle.h>

enum { TILE = 16 };

static __global__ void multiply(float *c, sgemm_problem p, riffle_acc acc)
{
    __shared__ float a[TILE][TILE], b[TILE][TILE];
    uint3 block = RIFFLE_BLOCK_IDX, thread = RIFFLE_THREAD_IDX;
    int32_t row = block.x * TILE + thread.x, column = block.y * TILE + thread.y,
            loaded_column = block.y * TILE + thread.x;
    bool is_inside = row < p.m && column < p.n;
    float sum = 0;
    RIFFLE_FOR_STEP(first, 0, p.k, TILE) {
        int32_t depth = first + thread.y;
        a[thread.y][thread.x] = depth < p.k && row < p.m ? p.a[depth * p.m + row] : 0;
        b[thread.y][thread.x] =
            depth < p.k && loaded_column < p.n ? p.b_transposed[depth * p.n + loaded_column] : 0;
        __syncthreads();
        RIFFLE_FOR(i, 0, is_inside ? min(TILE, p.k - first) : 0)
            sum += RIFFLE_TERM(acc, column * p.m + row, a[i][thread.x] * b[i][thread.y]);
        __syncthreads();
    }
    if (is_inside)
        c[column * p.m + row] = sum;
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    sgemm_problem p = sgemm_load(&run);
    p.a = on_device(p.a, p.m * p.k);
    p.b_transposed = on_device(p.b_transposed, p.n * p.k);
    float *c = device_zeros<float>(p.m * p.n);
    RIFFLE_TRIALS {
        riffle_acc acc = RIFFLE_ACC("c", p.m * p.n);
        RIFFLE_LAUNCH(multiply, dim3(blocks_for(p.m, TILE), blocks_for(p.n, TILE)), dim3(TILE, TILE), 0, 0, c,
                      p, acc);
        RIFFLE_CHECK(acc, c);
    }
    sgemm_finish(&run, &p, on_host(c, p.m * p.n));
    return 0;
}
