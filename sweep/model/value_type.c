#include "sweep/model/value_type.h"

#include "common/base/text.h"

#include <float.h>
#include <math.h>

typedef struct {
    const char *name;
    value_type type;
    uint8_t size;
    uint8_t exponent_bits, fraction_bits; /* 0 for all but floats */
} type_facts;

static const type_facts types[] = {
    {"f64", TYPE_F64, 8, 11, 52},
    {"f32", TYPE_F32, 4, 8, 23},
    {"f16", TYPE_F16, 2, 5, 10},
    {"bf16", TYPE_BF16, 2, 8, 7},
    {"f8e4m3", TYPE_F8_E4M3, 1, 4, 3},
    {"f8e5m2", TYPE_F8_E5M2, 1, 5, 2},
    {"f80", TYPE_F80, 16, 15, 63},
    {"i8", RIFFLE_TYPE_SIGNED + 1, 1, 0, 0},
    {"i16", RIFFLE_TYPE_SIGNED + 2, 2, 0, 0},
    {"i32", RIFFLE_TYPE_SIGNED + 4, 4, 0, 0},
    {"i64", RIFFLE_TYPE_SIGNED + 8, 8, 0, 0},
    {"u8", RIFFLE_TYPE_UNSIGNED + 1, 1, 0, 0},
    {"u16", RIFFLE_TYPE_UNSIGNED + 2, 2, 0, 0},
    {"u32", RIFFLE_TYPE_UNSIGNED + 4, 4, 0, 0},
    {"u64", RIFFLE_TYPE_UNSIGNED + 8, 8, 0, 0},
    {"text", TYPE_TEXT, 1, 0, 0},
    {"bytes", TYPE_BYTES, 1, 0, 0},
    {"binary", TYPE_BINARY, 1, 0, 0},
    {"unstated", TYPE_UNSTATED, 1, 0, 0},
};

static const type_facts *facts_of(value_type type)
{
    static const type_facts none;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].type == type)
            return &types[i];
    return &none;
}

const char *value_type_name(value_type type)
{
    return facts_of(type)->name;
}

bool value_type_parse(value_type *type, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(types[i].name, name) == 0) {
            *type = types[i].type;
            return true;
        }
    }
    return false;
}

size_t value_type_size(value_type type)
{
    return facts_of(type)->size;
}

bool value_type_is_float(value_type type)
{
    return facts_of(type)->exponent_bits > 0;
}

int32_t value_type_digits(value_type type)
{
    const type_facts *facts = facts_of(type);
    return facts->exponent_bits ? 1 + (int32_t)ceil((facts->fraction_bits + 1) * log10(2)) : DECIMAL_DIG;
}

/* E4M3 has no infinity: its largest exponent holds numbers too, and one NaN of each sign. */
static double read_narrow_float(uint32_t bits, const type_facts *facts)
{
    int32_t one = 1 << facts->fraction_bits, top = (1 << facts->exponent_bits) - 1;
    int32_t fraction = (int32_t)bits % one, exponent = (int32_t)bits / one & top;
    double size = ldexp(exponent ? one + fraction : 2 * fraction, exponent - top / 2 - facts->fraction_bits);
    if (exponent == top && (facts->type != TYPE_F8_E4M3 || fraction == one - 1))
        size = fraction ? NAN : INFINITY;
    return bits >> (8 * facts->size - 1) ? -size : size;
}

long double value_read(const void *bytes, value_type type)
{
    union {
        uint64_t bits;
        float f32;
        double f64;
        long double f80;
    } value;
    if (type == TYPE_F64) {
        memcpy(&value, bytes, sizeof value.f64);
        return value.f64;
    }
    if (type == TYPE_F32) {
        memcpy(&value, bytes, sizeof value.f32);
        return value.f32;
    }
    const type_facts *facts = facts_of(type);
    size_t size = facts->size;
    value.bits = 0;
    memcpy(&value, bytes, size);
    if (facts->exponent_bits)
        return type == TYPE_F80 ? value.f80 : read_narrow_float((uint32_t)value.bits, facts);
    bool is_negative = type - size == RIFFLE_TYPE_SIGNED && ((const int8_t *)bytes)[size - 1] < 0;
    return (long double)value.bits - (is_negative ? ldexpl(1, 8 * (int32_t)size) : 0);
}

void value_swap(void *values, size_t count, size_t width)
{
    for (uint8_t *value = values; count > 0; count--, value += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            uint8_t byte = value[low];
            value[low] = value[high];
            value[high] = byte;
        }
    }
}

/* Measured quantities have modest exponents, while integers and the low halves of doubles read as wild ones. A
 * few wild values are allowed, for a header. */
static bool looks_like(value_type type, const uint8_t *start, size_t size, uint64_t whole_size)
{
    size_t width = type == TYPE_F32 ? sizeof(float) : sizeof(double), modest = 0, wild = 0;
    for (size_t at = 0; at + width <= size; at += width) {
        long double magnitude = fabsl(value_read(start + at, type));
        if (magnitude > 1e-20L && magnitude < 1e20L)
            modest++;
        else if (magnitude != 0)
            wild++;
    }
    return whole_size % width == 0 && modest > 10 * wild;
}

/* Doubles such as 0.5 read as pairs of floats too, of which the first is nearly always 0. */
static bool has_empty_low_halves(const uint8_t *start, size_t size)
{
    size_t low = 0, high = 0;
    for (size_t at = 0; at + sizeof(double) <= size; at += sizeof(double)) {
        low += value_read(start + at, TYPE_F32) != 0;
        high += value_read(start + at + sizeof(float), TYPE_F32) != 0;
    }
    return 2 * low < high;
}

value_type value_type_guess_binary(const uint8_t *start, size_t size, uint64_t whole_size)
{
    bool may_be_doubles = looks_like(TYPE_F64, start, size, whole_size);
    if (looks_like(TYPE_F32, start, size, whole_size) && !(may_be_doubles && has_empty_low_halves(start, size)))
        return TYPE_F32;
    return may_be_doubles ? TYPE_F64 : TYPE_BYTES;
}

value_type value_type_guess(const uint8_t *start, size_t size, uint64_t whole_size)
{
    /* Text may have a few bytes of some older encoding, but no NUL. */
    size_t strays = 0;
    for (size_t at = 0; at < size;) {
        size_t length = character_length(start + at, size - at);
        strays += length == 0 && !strchr("\t\n\r\f\033", start[at]);
        at += length ? length : 1;
    }
    if (strays <= size / 10 && !memchr(start, 0, size))
        return TYPE_TEXT;
    return value_type_guess_binary(start, size, whole_size);
}
