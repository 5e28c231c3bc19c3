/* Inference is slow, so a layout that repeats, as that of an array does, is carried on for as long as it fits.
 */
#ifndef RIFFLE_FORMATS_LAYOUT_PATTERN_H
#define RIFFLE_FORMATS_LAYOUT_PATTERN_H

#include "sweep/formats/inferred_layout.h"

enum { LONGEST_PERIOD = 256 };

typedef struct {
    int32_t lowest, highest; /* of the exponents, as they are stored */
    float change;            /* the most bits that differ */
} float_range;

typedef struct {
    const value_encoding *encoding; /* of the float that starts here, or NULL */
    float_range range;
} pattern_slot;

typedef struct {
    size_t period;                      /* 0 for no pattern */
    pattern_slot slots[LONGEST_PERIOD]; /* by the offset in the files, modulo the period */
} layout_pattern;

void pattern_learn(layout_pattern *pattern, const stretch_layout layout, stretch bytes);

/* False unless the stretch, from `first`, is like those that were learnt from. */
bool pattern_continue(stretch_layout layout, const layout_pattern *pattern, stretch bytes, size_t first);

#endif
