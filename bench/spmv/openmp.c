/* y = A x, one row an iteration. Each row has a private sum, so only the order inside a row can move it. */
#include "bench/spmv/problem.h"

#include <riffle.h>

static void multiply(float *y, const sparse_matrix *a, const float *x, riffle_acc acc)
{
#pragma omp parallel for
    for (int32_t row = 0; row < a->rows; row++) {
        float sum = 0;
        RIFFLE_FOR(k, a->row_start[row], a->row_start[row + 1])
            sum += RIFFLE_TERM(acc, row, a->value[k] * x[a->column[k]]);
        y[row] = sum;
    }
}

int main(int count, char **arguments)
{
    spmv_problem problem = spmv_load(count, arguments);
    RIFFLE_TRIALS {
        riffle_acc acc = RIFFLE_ACC("y", problem.a.rows);
        multiply(problem.y, &problem.a, problem.x, acc);
        RIFFLE_CHECK(acc, problem.y);
    }
    spmv_finish(&problem);
    return 0;
}
