/* What riffle_sum costs in a dot product, beside the plain reduction. */
#include "bench/common/support.h"

#include <math.h>
#include <omp.h>
#include <riffle.h>
#include <stdio.h>

enum { N = 1 << 23, REPEATS = 7 };

static double plain(const double *a, const double *b)
{
    double dot = 0;
#pragma omp parallel for reduction(+ : dot)
    for (int32_t i = 0; i < N; i++)
        dot += a[i] * b[i];
    return dot;
}

static double exact(const double *a, const double *b)
{
    riffle_sum dot = {0};
#pragma omp parallel for reduction(+ : dot)
    for (int32_t i = 0; i < N; i++)
        riffle_sum_add(&dot, a[i] * b[i]);
    return riffle_sum_round(&dot);
}

static double nanoseconds(double *result, double (*dot)(const double *, const double *), const double *a,
                          const double *b)
{
    double least = INFINITY;
    for (int32_t repeat = 0; repeat < REPEATS; repeat++) {
        double began = omp_get_wtime();
        *result = dot(a, b);
        least = fmin(least, omp_get_wtime() - began);
    }
    return least * 1e9 / N;
}

int main(void)
{
    double *a = allocate(N, sizeof *a), *b = allocate(N, sizeof *b), rounded, right;
    uint64_t state = 1;
    for (int32_t i = 0; i < N; i++) {
        a[i] = random_unit(&state) - 0.5;
        b[i] = random_unit(&state);
    }
    double usual = nanoseconds(&rounded, plain, a, b), careful = nanoseconds(&right, exact, a, b);
    if (!(fabs(rounded - right) < 1e-6))
        die("the sums disagree: %a and %a", rounded, right);
    printf(
        "A dot product of 2^23 doubles on %d threads: %.2f ns a term, and %.2f with riffle_sum (%.1f times)\n",
        omp_get_max_threads(), usual, careful, careful / usual);
    return 0;
}
