/* The field cannot move. The residuals, which a real solver would stop on, can. */
#include "bench/relaxation/problem.h"

#include <riffle.h>
#include <stdio.h>
#include <string.h>

static float sweep(float *next, const float *now, int32_t side)
{
    float residual = 0;
#pragma omp parallel for reduction(+ : residual)
    for (int32_t y = 1; y < side - 1; y++) {
        RIFFLE_FOR(i, y * side + 1, (y + 1) * side - 1) {
            next[i] = relaxed(&now[i], side);
            residual += (next[i] - now[i]) * (next[i] - now[i]);
        }
    }
    return residual;
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t side = example_size(&run, 0, 1024, 40, 16384), sweeps = example_size(&run, 1, 50, 4, 100000);
    size_t cells = (size_t)side * (size_t)side;
    float *first = random_floats(cells, 0, 1, 1), *residuals = allocate((size_t)sweeps, sizeof(float));
    float *buffers[] = {allocate(cells, sizeof(float)), allocate(cells, sizeof(float))};
    RIFFLE_TRIALS {
        for (int32_t i = 0; i < 2; i++)
            memcpy(buffers[i], first, cells * sizeof(float));
        for (int32_t i = 0; i < sweeps; i++)
            residuals[i] = sweep(buffers[1 - i % 2], buffers[i % 2], side);
        RIFFLE_RESULT("field", buffers[sweeps % 2], cells);
        RIFFLE_RESULT("residuals", residuals, sweeps);
    }
    printf("residual %.9g\n", residuals[sweeps - 1]);
    example_finish_plainly(&run, buffers[sweeps % 2], cells);
    return 0;
}
