/* Compares two binary outputs, value by value. */
#ifndef RIFFLE_COMPARE_ARRAYS_H
#define RIFFLE_COMPARE_ARRAYS_H

#include "sweep/compare/difference.h"

/* `timers` are the bytes that count as equal. */
void arrays_compare(const output_pair *pair, const bit_set *timers);

#endif
