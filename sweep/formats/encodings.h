/* The ways in which a value may lie in a binary file. */
#ifndef RIFFLE_FORMATS_ENCODINGS_H
#define RIFFLE_FORMATS_ENCODINGS_H

#include "sweep/formats/numbers.h"
#include "sweep/model/value_type.h"

typedef struct {
    const char *name; /* as in "inferred to be big-endian f32" */
    value_type type;  /* the nearest that there is */
    uint8_t width;
    uint8_t exponent_bits, fraction_bits; /* 0 for all but floats */
    bool is_big_endian;
} value_encoding;

enum {
    AS_F64,
    AS_F32,
    AS_BIG_F64,
    AS_BIG_F32,
    AS_F80,
    AS_F128,
    AS_I32,
    AS_BIG_I32,
    AS_TEXT,
    AS_BYTE,
    ENCODINGS
};

extern const value_encoding encodings[ENCODINGS];

long double encoding_read(const value_encoding *encoding, const uint8_t *bytes);
number_error encoding_error(const value_encoding *encoding, const uint8_t *expected, const uint8_t *found);

/* The same part of two versions of a file. */
typedef struct {
    const uint8_t *expected, *found;
    size_t size;
    uint64_t offset; /* in the files */
} stretch;

__extension__ typedef unsigned __int128 wide_bits;

static inline float bit_length(wide_bits bits)
{
    uint64_t high = (uint64_t)(bits >> 64), low = (uint64_t)bits;
    return (float)(high ? 128 - __builtin_clzll(high) : low ? 64 - __builtin_clzll(low) : 0);
}

static inline wide_bits encoding_load(const value_encoding *encoding, const uint8_t *bytes)
{
    uint32_t word;
    uint64_t pair;
    wide_bits bits = 0;
    switch (encoding->width) {
    case sizeof word:
        memcpy(&word, bytes, sizeof word);
        return encoding->is_big_endian ? __builtin_bswap32(word) : word;
    case sizeof pair:
        memcpy(&pair, bytes, sizeof pair);
        return encoding->is_big_endian ? __builtin_bswap64(pair) : pair;
    default:
        memcpy(&bits, bytes, encoding->width);
        return bits;
    }
}

typedef struct {
    bool is_negative, is_finite;
    int32_t field; /* the exponent as it is stored: 0 for a zero or a subnormal */
    wide_bits fraction;
} float_parts;

static inline float_parts encoding_take_apart(const value_encoding *encoding, const uint8_t *bytes)
{
    wide_bits bits = encoding_load(encoding, bytes);
    int32_t top = (1 << encoding->exponent_bits) - 1;
    int32_t head = (int32_t)(bits >> (8 * encoding->width - 1 - encoding->exponent_bits));
    return (float_parts){head > top, (head & top) != top, head & top,
                         bits & (((wide_bits)1 << encoding->fraction_bits) - 1)};
}

static inline int32_t encoding_exponent(const value_encoding *encoding, int32_t field)
{
    return field - ((1 << (encoding->exponent_bits - 1)) - 1);
}

/* How many of a value's low bits it takes to hold the difference between its versions. */
static inline float stretch_change(const value_encoding *encoding, stretch bytes, size_t at)
{
    wide_bits a = encoding_load(encoding, bytes.expected + at), b = encoding_load(encoding, bytes.found + at);
    return bit_length(a < b ? b - a : a - b);
}

#endif
