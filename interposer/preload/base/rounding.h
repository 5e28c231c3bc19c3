/* Changes the calling thread's rounding direction inside one site, without libm. */
#ifndef RIFFLE_BASE_ROUNDING_H
#define RIFFLE_BASE_ROUNDING_H

#include "interposer/abi/record_format.h"

/* Returns what riffle_rounding_end takes. A treatment that is no rounding changes nothing. `stream` seeds the
 * direction for RIFFLE_ROUND_AT_RANDOM. */
uint32_t riffle_rounding_begin(riffle_treatment treatment, uint64_t stream);
void riffle_rounding_end(uint32_t before);

#endif
