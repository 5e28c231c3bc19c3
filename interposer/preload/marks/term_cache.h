/* Most terms go to the slot that the thread's last ones did. Each thread adds those up in private, without the
 * cost of atomic instructions, until it moves on or the sum is checked. */
#ifndef RIFFLE_MARKS_TERM_CACHE_H
#define RIFFLE_MARKS_TERM_CACHE_H

#include "accumulators/exact.h"

/* As riffle_exact_add, for a slot in range. */
void riffle_term_cache_add(riffle_exact *sums, uint64_t slots, uint64_t slot, uint64_t bits, uint32_t is_float);

/* Empties every thread's cache of these sums. No thread may be adding to them. */
void riffle_term_cache_flush(const riffle_exact *sums);

#endif
