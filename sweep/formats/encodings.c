#include "sweep/formats/encodings.h"

#include <math.h>

/* Integers of other widths are read in pieces. */
const value_encoding encodings[ENCODINGS] = {
    [AS_F64] = {"f64", TYPE_F64, 8, 11, 52, false},
    [AS_F32] = {"f32", TYPE_F32, 4, 8, 23, false},
    [AS_BIG_F64] = {"big-endian f64", TYPE_F64, 8, 11, 52, true},
    [AS_BIG_F32] = {"big-endian f32", TYPE_F32, 4, 8, 23, true},
    [AS_F80] = {"f80", TYPE_F80, 10, 15, 63, false},
    [AS_F128] = {"f128", TYPE_F80, 16, 15, 112, false},
    [AS_I32] = {"i32", RIFFLE_TYPE_SIGNED + 4, 4, 0, 0, false},
    [AS_BIG_I32] = {"big-endian i32", RIFFLE_TYPE_SIGNED + 4, 4, 0, 0, true},
    [AS_TEXT] = {"text", TYPE_BYTES, 1, 0, 0, false},
    [AS_BYTE] = {"a byte", TYPE_BYTES, 1, 0, 0, false},
};

static __float128 read_quadruple(const uint8_t *bytes)
{
    __float128 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

long double encoding_read(const value_encoding *encoding, const uint8_t *bytes)
{
    wide_bits bits = encoding_load(encoding, bytes);
    return encoding == &encodings[AS_F128] ? (long double)read_quadruple(bytes)
                                           : value_read(&bits, encoding->type);
}

number_error encoding_error(const value_encoding *encoding, const uint8_t *expected, const uint8_t *found)
{
    long double before = encoding_read(encoding, expected);
    number_error error = number_error_of(before, encoding_read(encoding, found));
    if (encoding == &encodings[AS_F128] && isfinite(error.absolute) && before != 0) {
        error.absolute = fabs((double)(read_quadruple(found) - read_quadruple(expected)));
        error.relative = (double)(error.absolute / fabsl(before));
    }
    return error;
}
