/* The two outer loops are collapsed, and each element has a private sum. */
#include "bench/sgemm/problem.h"

#include <riffle.h>

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    sgemm_problem p = sgemm_load(&run);
    float *c = allocate((size_t)p.m * (size_t)p.n, sizeof *c);
    RIFFLE_TRIALS {
        riffle_acc acc = RIFFLE_ACC("c", p.m * p.n);
#pragma omp parallel for collapse(2)
        for (int32_t column = 0; column < p.n; column++) {
            for (int32_t row = 0; row < p.m; row++) {
                float sum = 0;
                RIFFLE_FOR(i, 0, p.k)
                    sum += RIFFLE_TERM(acc, column * p.m + row,
                                       p.a[i * p.m + row] * p.b_transposed[i * p.n + column]);
                c[column * p.m + row] = sum;
            }
        }
        RIFFLE_CHECK(acc, c);
    }
    sgemm_finish(&run, &p, c);
    return 0;
}
