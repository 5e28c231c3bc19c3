/* Times a tracked term on the CPU beside MPFR. Run it under `riffle replay`, with RIFFLE_REAL_CLOCK=1. */
#include "bench/common/support.h"

#include <mpfr.h>
#include <riffle.h>
#include <stdio.h>
#include <time.h>

enum { TERMS = 1 << 22, SLOTS = 1024, EXACT_BITS = 2200 };

static double nanoseconds_each(clock_t began)
{
    return 1e9 * (double)(clock() - began) / CLOCKS_PER_SEC / TERMS;
}

static double time_tracked(const double *terms, int32_t slot_mask)
{
    static double sums[SLOTS];
    clock_t began = clock();
    riffle_acc acc = RIFFLE_ACC("sums", SLOTS);
    for (int32_t i = 0; i < TERMS; i++)
        sums[i & slot_mask] += RIFFLE_TERM(acc, i & slot_mask, terms[i]);
    RIFFLE_CHECK(acc, sums);
    return nanoseconds_each(began);
}

int main(void)
{
    static double terms[TERMS];
    uint64_t random = 1;
    for (int32_t i = 0; i < TERMS; i++)
        terms[i] = (random_unit(&random) - 0.5) * (double)(1 << i % 20);
    mpfr_t sum;
    mpfr_init2(sum, EXACT_BITS);
    mpfr_set_zero(sum, 1);
    clock_t began = clock();
    for (int32_t i = 0; i < TERMS; i++)
        mpfr_add_d(sum, sum, terms[i], MPFR_RNDN);
    double peer = nanoseconds_each(began), one_slot = time_tracked(terms, 0),
           scattered = time_tracked(terms, SLOTS - 1);
    mpfr_clear(sum);
    printf("A term: mpfr_add_d %.1f ns; tracked %.1f ns (%.1f times faster); each to another slot %.1f ns "
           "(%.1f times)\n",
           peer, one_slot, peer / one_slot, scattered, peer / scattered);
    return 0;
}
