/* What MPFR makes of an exact sum: the reference, its condition number, and the bound over all orders.
 * docs/method.md derives the bound and tabulates the special values. */
#ifndef RIFFLE_MPFR_REFERENCE_H
#define RIFFLE_MPFR_REFERENCE_H

#include "accumulators/packed.h"

#include <mpfr.h>

/* Holds every digit of a slot, and the carry out of a full top cell. */
enum { RIFFLE_REFERENCE_PRECISION = 32 * RIFFLE_EXACT_DIGITS + 64, RIFFLE_REFERENCE_TEXT_SIZE = 64 };

typedef struct {
    double nearest, remainder; /* the exact sum is nearest + remainder, to 106 bits */
    double ulp;                /* of the exact sum, in the type of the checked value */
    double condition;          /* sum of magnitudes over magnitude of the sum; 1 where all terms are zero */
    double bound;              /* no order of additions errs by more; infinite past a slot's capacity */
    uint64_t terms;
    bool may_overflow; /* some order reaches an infinity, though perhaps no term is one */
} riffle_reference;

typedef struct {
    double error; /* value minus reference; infinite where only one of them is finite, or only one is NaN */
    double ulps;  /* 0 where the exact sum is 0, which has no last place */
    bool within_bound;
} riffle_error;

/* The exact sum, with the special values of IEEE addition. `sum` has RIFFLE_REFERENCE_PRECISION bits. */
void riffle_reference_sum(mpfr_t sum, const riffle_packed *packed, uint64_t slot);

/* The exact sum in decimal, to 45 significant digits. */
void riffle_reference_format(char text[RIFFLE_REFERENCE_TEXT_SIZE], const riffle_packed *packed, uint64_t slot);

riffle_reference riffle_reference_make(const riffle_packed *packed, uint64_t slot, riffle_format of_value);

riffle_error riffle_reference_judge(const riffle_reference *reference, long double value);

/* worst.c. Searches for the order in which a running sum of given terms errs most. */

/* Adds the terms one at a time from zero, rounding each partial sum to a float or a double. */
double riffle_running_sum(const double *terms, size_t count, bool is_float);

/* Puts the terms, all finite, in the worst order found. Returns their running sum minus their exact one, which
 * is never smaller than that of the order given. No order that overflows is chosen. */
double riffle_worst_order(double *terms, size_t count, bool is_float);

#endif
