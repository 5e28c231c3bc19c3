/* Rounding directions: changes the calling thread's inside one site, without libm, and sees the program's. */
#ifndef RIFFLE_BASE_ROUNDING_H
#define RIFFLE_BASE_ROUNDING_H

#include "interposer/abi/record_format.h"

#include <stdbool.h>

/* Returns what riffle_rounding_end takes. A treatment that is no rounding changes nothing. `stream` seeds the
 * direction for RIFFLE_ROUND_AT_RANDOM. */
uint32_t riffle_rounding_begin(riffle_treatment treatment, uint64_t stream);
void riffle_rounding_end(uint32_t before);

/* Whether the program may round in another direction than to nearest, which widens the bound of its sums. Once
 * true, it stays so. This looks at the thread's mode, since fesetround is noticed but not a write to MXCSR. */
bool riffle_directions_sample(void);

/* For a kernel, where each instruction names its own direction. */
void riffle_directions_note(void);

#endif
