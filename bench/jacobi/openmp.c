/* Rows run in parallel with private sums. A reduction clause gathers the updates, but only the stopping test
 * reads it. */
#include "bench/jacobi/problem.h"

#include <math.h>
#include <riffle.h>
#include <string.h>

static double sweep(double *next, const double *x, const jacobi_problem *problem)
{
    int32_t n = problem->n;
    double moved = 0;
#pragma omp parallel for reduction(+ : moved)
    for (int32_t row = 0; row < n; row++) {
        double residual = 2.0 * n;
        RIFFLE_FOR(column, 0, n)
            residual -= problem->a[row * n + column] * x[column];
        next[row] = x[row] + residual / problem->a[row * n + row];
        moved += fabs(next[row] - x[row]);
    }
    return moved;
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    jacobi_problem problem = jacobi_generate(&run);
    double *x[] = {allocate((size_t)problem.n, sizeof(double)), allocate((size_t)problem.n, sizeof(double))};
    int32_t sweeps = 0;
    RIFFLE_TRIALS {
        memset(x[0], 0, (size_t)problem.n * sizeof(double));
        for (sweeps = 1; sweep(x[sweeps % 2], x[1 - sweeps % 2], &problem) > ENOUGH;)
            sweeps++;
        RIFFLE_RESULT("x", x[sweeps % 2], problem.n);
        RIFFLE_RESULT("sweeps", &sweeps, 1);
    }
    jacobi_finish(&run, x[sweeps % 2], problem.n, sweeps);
    return 0;
}
