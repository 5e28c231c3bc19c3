/* Marks values, and prints them or others like them. */
#include "cases.h"

#include <omp.h>
#include <riffle.h>
#include <stdint.h>

enum { BINS = 6, TERMS = 6000 };

static void sum_bins(double bins[BINS])
{
#pragma omp parallel for reduction(+ : bins[:BINS])
    for (int32_t i = 0; i < TERMS; i++)
        bins[i % (BINS - 2)] += 1.0 / (i + 3);
    RIFFLE_RESULT("bins", bins, BINS);
}

/* Before them comes a shorter number that is just as near. */
static void copies(void)
{
    double bins[BINS] = {0};
    sum_bins(bins);
    printf("expected = %.4f\n", bins[0]);
    for (int32_t i = 0; i < BINS; i++)
        printf("bin = %.16e\n", bins[i]);
}

/* It equals a marked value in every team but one. */
static void lookalike(void)
{
    double bins[BINS] = {0};
    sum_bins(bins);
    printf("other = %.17g\n", bins[0] + (omp_get_max_threads() == 3 ? 1e-6 : 0));
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(copies);
    RUN_IF_NAMED(lookalike);
    return 8;
}
