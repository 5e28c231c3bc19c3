#include "bench/jacobi/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

jacobi_problem jacobi_generate(const example *run)
{
    int32_t n = example_size(run, 0, 512, 40, 16384);
    jacobi_problem problem = {n, allocate((size_t)n * (size_t)n, sizeof(float))};
    for (int32_t i = 0; i < n * n; i++)
        problem.a[i] = i / n == i % n ? (float)n + 1 : 1;
    return problem;
}

void jacobi_finish(const example *run, const double *x, int32_t n, int32_t sweeps)
{
    float *errors = allocate((size_t)n, sizeof *errors);
    double total = 0;
    for (int32_t i = 0; i < n; i++) {
        errors[i] = (float)(x[i] - 1);
        total += fabs(x[i] - 1);
    }
    printf("%" PRId32 " sweeps leave a total error of %.17g\n", sweeps, total);
    example_finish_plainly(run, errors, (size_t)n);
    free(errors);
}
