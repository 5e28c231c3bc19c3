/* A block takes eight rows. Each warp adds its part of a row atomically, so the order of the warps moves the
 * result. */
#include "bench/common/device.cuh"
#include "bench/jacobi/problem.h"

#include <math.h>
#include <riffle.h>

enum { ROWS = 8 };

static __global__ void sweep(double *next, double *moved, const double *x, jacobi_problem problem)
{
    __shared__ double residuals[ROWS];
    int32_t n = problem.n, thread = RIFFLE_THREAD_IDX.x;
    for (int32_t first = RIFFLE_BLOCK_IDX.x * ROWS; first < n; first += gridDim.x * ROWS) {
        if (thread < ROWS)
            residuals[thread] = 2.0 * n;
        __syncthreads();
        for (int32_t row = first; row < min(n, first + ROWS); row++) {
            double sum = 0;
            RIFFLE_FOR_STEP(column, thread, n, blockDim.x)
                sum += problem.a[row * n + column] * x[column];
            sum = warp_sum(sum);
            if (thread % 32 == 0)
                atomicAdd(&residuals[row - first], -sum);
        }
        __syncthreads();
        int32_t row = first + thread;
        if (thread < ROWS && row < n) {
            next[row] = x[row] + residuals[thread] / problem.a[row * n + row];
            atomicAdd(moved, fabs(next[row] - x[row]));
        }
    }
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    jacobi_problem problem = jacobi_generate(&run);
    problem.a = on_device(problem.a, problem.n * problem.n);
    double *x[] = {device_zeros<double>(problem.n), device_zeros<double>(problem.n)},
           *device_moved = device_zeros<double>(1);
    int32_t sweeps = 0;
    RIFFLE_TRIALS {
        check(cudaMemset(x[0], 0, problem.n * sizeof(double)));
        sweeps = 0;
        for (double moved = 1; moved > ENOUGH; sweeps++) {
            check(cudaMemsetAsync(device_moved, 0, sizeof moved));
            RIFFLE_LAUNCH_WITH(RIFFLE_ANY_GRID | RIFFLE_ANY_BLOCK, sweep, problem.n / ROWS + 2, 256, 0, 0,
                               x[1 - sweeps % 2], device_moved, x[sweeps % 2], problem);
            to_host(&moved, device_moved, 1);
        }
        RIFFLE_RESULT("x", x[sweeps % 2], problem.n);
        RIFFLE_RESULT("sweeps", &sweeps, 1);
    }
    jacobi_finish(&run, on_host(x[sweeps % 2], problem.n), problem.n, sweeps);
    return 0;
}
