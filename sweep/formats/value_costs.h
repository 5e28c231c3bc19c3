/* How well some bytes fit an encoding: the number of bits that it takes to describe them as such a value.
 *
 * A true float is cheap: its exponent is near its neighbour's or near 0, and only its last bits differ between
 * runs. A true integer has leading zeros, and text has few letters. Bytes of another type show none of that. */
#ifndef RIFFLE_FORMATS_VALUE_COSTS_H
#define RIFFLE_FORMATS_VALUE_COSTS_H

#include "sweep/formats/encodings.h"

enum {
    IMPOSSIBLE = 10000,
    MODEST_EXPONENT = 80 /* 1e24 */
};

/* Of one version of a float. */
float cost_of_value(const value_encoding *encoding, const uint8_t *version, size_t at);

/* Of both versions of any value. */
float cost_of_both(const value_encoding *encoding, stretch bytes, size_t at);

static inline float least(float a, float b)
{
    return a < b ? a : b;
}

#endif
