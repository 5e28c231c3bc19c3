#include "sweep/formats/value_costs.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum {
    RARE_TYPE_COST = 6,   /* of a float wider than a double */
    EXACT_CHANGE_COST = 4 /* between two runs of one program, floats differ more often than anything else */
};

static float length_of_signed(int64_t number)
{
    return bit_length((uint64_t)llabs(number));
}

static float trailing_zeros(wide_bits bits)
{
    return bit_length(bits & -bits) - 1;
}

static bool is_normal(float_parts parts)
{
    return parts.is_finite && parts.field > 0;
}

/* Both tables go by the length in bits of a distance: from the exponent of 1, or from the neighbour's. */
static float exponent_cost(const value_encoding *encoding, int32_t field, int32_t field_before)
{
    static const float alone[] = {4.5F, 4.5F, 4.5F, 5, 6, 9, 13, 18, 22, 26, 30};
    static const float beside[] = {2, 2.5F, 3.5F, 5, 7.5F, 10, 14};
    int32_t exponent = encoding_exponent(encoding, field);
    size_t size = (size_t)length_of_signed(exponent), step = (size_t)length_of_signed(field - field_before);
    if (size >= COUNT_OF(alone))
        return IMPOSSIBLE;
    /* Values decay to nothing far more often than they explode. */
    float wildness = abs(exponent) <= MODEST_EXPONENT ? 0 : exponent < 0 ? 3.0F : 9.0F;
    return field_before && step < COUNT_OF(beside) ? least(alone[size], beside[step] + wildness) : alone[size];
}

/* Round numbers are common. So are those that miss one by a few roundings, and those such as 0.3, whose digits
 * repeat. */
static float fraction_cost(const value_encoding *encoding, wide_bits fraction)
{
    float bits = encoding->fraction_bits;
    wide_bits one = (wide_bits)1 << encoding->fraction_bits;
    float cost = least(bits, 8 + bits - trailing_zeros(fraction | one));
    uint32_t pattern_bits = encoding->width == sizeof(float) ? 8 : encoding->fraction_bits - 24U;
    if (((fraction ^ fraction >> 4) >> 8) % ((wide_bits)1 << pattern_bits) == 0)
        cost = least(cost, bits - (float)pattern_bits);
    if (encoding->width == sizeof(float))
        return cost;
    int32_t miss = (int32_t)(uint32_t)fraction;
    return least(cost, 15 + bits - trailing_zeros((fraction - (wide_bits)miss) | one) + length_of_signed(miss));
}

float cost_of_value(const value_encoding *encoding, const uint8_t *version, size_t at)
{
    float_parts parts = encoding_take_apart(encoding, version + at);
    if (encoding == &encodings[AS_F80] && (parts.field > 0) != version[at + 7] >> 7)
        return IMPOSSIBLE;
    if (!parts.is_finite)
        return parts.fraction << (129 - encoding->fraction_bits) ? IMPOSSIBLE : 6.0F + (float)encoding->width;
    if (parts.field == 0 && parts.fraction == 0)
        return 0.75F * (float)encoding->width + (parts.is_negative ? 4.0F : 0);
    if (parts.field == 0)
        return IMPOSSIBLE;
    int32_t before =
        at >= encoding->width ? encoding_take_apart(encoding, version + at - encoding->width).field : 0;
    return 1 + exponent_cost(encoding, parts.field, before) + fraction_cost(encoding, parts.fraction);
}

static float cost_of_float(const value_encoding *encoding, stretch bytes, size_t at)
{
    float cost = cost_of_value(encoding, bytes.expected, at);
    cost += encoding->width > sizeof(double) ? RARE_TYPE_COST : 0;
    wide_bits a = encoding_load(encoding, bytes.expected + at), b = encoding_load(encoding, bytes.found + at);
    if (a == b || cost >= IMPOSSIBLE)
        return cost;
    float_parts before = encoding_take_apart(encoding, bytes.expected + at),
                after = encoding_take_apart(encoding, bytes.found + at);
    if (!is_normal(after) || !is_normal(before))
        return cost + 2 + cost_of_value(encoding, bytes.found, at);
    /* Values that are only rounding errors have nothing in common but their size. */
    float unrelated =
        3 + 2.5F * length_of_signed(after.field - before.field) + fraction_cost(encoding, after.fraction);
    float change = stretch_change(encoding, bytes, at);
    if (change > (float)encoding->fraction_bits)
        return cost + unrelated;
    /* A double may have been widened from a float. */
    bool is_widened = encoding->width == sizeof(double) && (a | b) % (1U << 29) == 0;
    return cost + least(unrelated, 2 + change - (is_widened ? 23.0F : 0));
}

static float integer_cost(const value_encoding *encoding, stretch bytes, size_t at)
{
    int64_t a = (int32_t)encoding_load(encoding, bytes.expected + at),
            b = (int32_t)encoding_load(encoding, bytes.found + at);
    return 3 + length_of_signed(a) + fmaxf(0, 0.75F * (length_of_signed(a) - 26)) +
           (a == b ? 0 : EXACT_CHANGE_COST + 2 + length_of_signed(b - a));
}

static float letter_cost(uint8_t letter)
{
    if (isdigit(letter) || letter == ' ')
        return 4;
    if (isalpha(letter))
        return islower(letter) ? 5 : 5.5F;
    return isprint(letter) || letter == '\n' ? 7 : IMPOSSIBLE;
}

float cost_of_both(const value_encoding *encoding, stretch bytes, size_t at)
{
    uint8_t a = bytes.expected[at], b = bytes.found[at];
    if (encoding->exponent_bits)
        return cost_of_float(encoding, bytes, at);
    if (encoding->width > 1)
        return integer_cost(encoding, bytes, at);
    if (encoding == &encodings[AS_TEXT])
        return letter_cost(a) + (a == b ? 0 : 2 + letter_cost(b));
    return (a == 0 ? 2.0F : 10.5F) + (a == b ? 0 : EXACT_CHANGE_COST + 7.0F);
}
