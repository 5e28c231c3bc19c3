/* Compares runs with a reference run, value by value, reading their outputs as streams. */
#ifndef RIFFLE_COMPARE_COMPARE_H
#define RIFFLE_COMPARE_COMPARE_H

#include "sweep/compare/difference.h"

difference comparison_compare(reference *against, const run *other);

uint64_t comparison_take_differing(reference *against);

#endif
