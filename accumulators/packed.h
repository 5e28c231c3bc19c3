/* Exact sums as they are recorded and stored: this header, then the planes in use, in rising order. */
#ifndef RIFFLE_ACCUMULATORS_PACKED_H
#define RIFFLE_ACCUMULATORS_PACKED_H

#include "accumulators/exact.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    uint64_t slots;
    uint8_t plane_used[RIFFLE_PLANE_COUNT];
    uint8_t has_float_terms;
    uint8_t may_flush;          /* the program's own additions may flush subnormals to zero */
    uint8_t may_round_directed; /* up, down or toward zero */
    uint8_t formats;            /* as in riffle_exact; RIFFLE_EXTENDED only where every term was */
    uint8_t reserved[3];
} riffle_packed;

_Static_assert(sizeof(riffle_packed) == 152, "the stored format fixes this layout");

/* Packs the sums into memory that the caller frees. NULL when memory runs out. */
riffle_packed *riffle_packed_make(riffle_exact *sums, uint64_t slots, bool may_flush);

size_t riffle_packed_size(const riffle_packed *packed);

/* Whether `available` bytes hold one whole packed block. */
bool riffle_packed_fits(const riffle_packed *packed, size_t available);

void riffle_packed_read_slot(uint64_t cells[RIFFLE_PLANE_COUNT], const riffle_packed *packed, uint64_t slot);

#endif
