/* Searches for the order in which a running sum of given terms errs most. */
#ifndef RIFFLE_MPFR_WORST_H
#define RIFFLE_MPFR_WORST_H

#include <stdbool.h>
#include <stddef.h>

/* Adds the terms one at a time from zero, rounding each partial sum to a float or a double. */
double riffle_running_sum(const double *terms, size_t count, bool is_float);

/* Puts the terms, all finite, in the worst order found. `error` gets their running sum minus their exact one.
 * It is never smaller than that of the order given, and no order that overflows is chosen. False if out of
 * memory. */
bool riffle_worst_order(double *error, double *terms, size_t count, bool is_float);

#endif
