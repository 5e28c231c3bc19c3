/* The numbers by which a marked program says what type its values have. */
#ifndef RIFFLE_HEADER_VALUE_TYPES_H
#define RIFFLE_HEADER_VALUE_TYPES_H

#include "accumulators/exact.h"

/* A plain value's type is its kind plus its size in bytes. */
enum { RIFFLE_TYPE_SIZE_MASK = 15, RIFFLE_TYPE_SIGNED = 16, RIFFLE_TYPE_UNSIGNED = 32, RIFFLE_TYPE_FLOAT = 48 };

enum {
    RIFFLE_TYPE_F32 = RIFFLE_TYPE_FLOAT + 4,
    RIFFLE_TYPE_F64 = RIFFLE_TYPE_FLOAT + 8,
    RIFFLE_TYPE_F16 = 66,
    RIFFLE_TYPE_BF16 = 67,
    RIFFLE_TYPE_F80 = 70,
    RIFFLE_TYPE_COMPLEX = 256 /* added to the type of its two parts */
};

/* A riffle_format, or 0 for an integer. This and the next take a complex type for that of its parts. */
RIFFLE_INLINE uint32_t riffle_type_format(uint32_t type)
{
    switch (type % RIFFLE_TYPE_COMPLEX) {
    case RIFFLE_TYPE_F16:
        return RIFFLE_BINARY16;
    case RIFFLE_TYPE_BF16:
        return RIFFLE_BFLOAT16;
    case RIFFLE_TYPE_F32:
        return RIFFLE_BINARY32;
    case RIFFLE_TYPE_F64:
        return RIFFLE_BINARY64;
    case RIFFLE_TYPE_F80:
        return RIFFLE_EXTENDED;
    default:
        return 0;
    }
}

RIFFLE_INLINE uint32_t riffle_type_size(uint32_t type)
{
    uint32_t format = riffle_type_format(type);
    if (format & (RIFFLE_BINARY16 | RIFFLE_BFLOAT16))
        return 2;
    return format == RIFFLE_EXTENDED ? 16 : type & RIFFLE_TYPE_SIZE_MASK;
}

/* The bits of the float that equals a 16-bit number. Other formats keep theirs. */
RIFFLE_INLINE uint64_t riffle_widen_bits(uint64_t bits, uint32_t format)
{
    if (format != RIFFLE_BINARY16)
        return format == RIFFLE_BFLOAT16 ? bits << 16 : bits;
    uint64_t sign = (bits & 0x8000) << 16, exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (exponent != 0 || fraction == 0)
        return sign | (exponent == 31 ? 255 : exponent ? exponent + 112 : 0) << 23 | fraction << 13;
    for (exponent = 113; fraction < 1024; exponent--)
        fraction *= 2;
    return sign | exponent << 23 | (fraction & 1023) << 13;
}

#endif
