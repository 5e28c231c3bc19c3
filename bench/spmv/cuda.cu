/* y = A x, one row a thread. Each row has a private sum, so only the order inside a row can move it. */
#include "bench/common/device.cuh"
#include "bench/spmv/problem.h"

#include <riffle.h>

enum { BLOCK = 256 };

static __global__ void multiply(float *y, sparse_matrix a, const float *x, riffle_acc acc)
{
    int32_t row = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    if (row >= a.rows)
        return;
    float sum = 0;
    RIFFLE_FOR(k, a.row_start[row], a.row_start[row + 1])
        sum += RIFFLE_TERM(acc, row, a.value[k] * x[a.column[k]]);
    y[row] = sum;
}

int main(int count, char **arguments)
{
    spmv_problem problem = spmv_load(count, arguments);
    sparse_matrix a = problem.a;
    int32_t entries = a.row_start[a.rows];
    a.row_start = on_device(a.row_start, a.rows + 1);
    a.column = on_device(a.column, entries);
    a.value = on_device(a.value, entries);
    float *x = on_device(problem.x, a.columns), *y = on_device(problem.y, a.rows);

    RIFFLE_TRIALS {
        riffle_acc acc = RIFFLE_ACC("y", a.rows);
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK | RIFFLE_ANY_LANE, multiply, a.rows / BLOCK + 1, BLOCK, 0, 0, y, a,
                           x, acc);
        RIFFLE_CHECK(acc, y);
    }
    to_host(problem.y, y, a.rows);
    spmv_finish(&problem);
    return 0;
}
