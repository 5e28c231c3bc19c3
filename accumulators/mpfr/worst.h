/* Searches for the order in which a running sum of given terms errs most. */
#ifndef RIFFLE_MPFR_WORST_H
#define RIFFLE_MPFR_WORST_H

#include <stdbool.h>
#include <stddef.h>

/* Adds the terms one at a time from zero, rounding each partial sum to a float or a double. */
double riffle_running_sum(const double *terms, size_t count, bool is_float);

/* Puts the terms, all finite, in the worst order found. Returns their running sum minus their exact one, which
 * is never smaller than that of the order given. No order that overflows is chosen. */
double riffle_worst_order(double *terms, size_t count, bool is_float);

#endif
