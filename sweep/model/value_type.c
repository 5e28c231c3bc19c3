#include "sweep/model/value_type.h"

#include "common/base/text.h"

#include <math.h>

static const struct {
    value_type type;
    const char *name;
} types[] = {
    {TYPE_TEXT, "text"},
    {TYPE_F32, "f32"},
    {TYPE_F64, "f64"},
    {RIFFLE_TYPE_SIGNED + 1, "i8"},
    {RIFFLE_TYPE_SIGNED + 2, "i16"},
    {RIFFLE_TYPE_SIGNED + 4, "i32"},
    {RIFFLE_TYPE_SIGNED + 8, "i64"},
    {RIFFLE_TYPE_UNSIGNED + 1, "u8"},
    {RIFFLE_TYPE_UNSIGNED + 2, "u16"},
    {RIFFLE_TYPE_UNSIGNED + 4, "u32"},
    {RIFFLE_TYPE_UNSIGNED + 8, "u64"},
    {TYPE_BYTES, "bytes"},
    {TYPE_UNSTATED, "unstated"},
};

const char *value_type_name(value_type type)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].type == type)
            return types[i].name;
    return NULL;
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
    return type & RIFFLE_TYPE_SIZE_MASK;
}

bool value_type_is_float(value_type type)
{
    return type == TYPE_F32 || type == TYPE_F64;
}

long double value_read(const void *bytes, value_type type)
{
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {0};
    size_t size = value_type_size(type);
    memcpy(&value, bytes, size);
    if (value_type_is_float(type))
        return type == TYPE_F32 ? value.f32 : value.f64;
    bool is_negative = type - size == RIFFLE_TYPE_SIGNED && ((const int8_t *)bytes)[size - 1] < 0;
    return (long double)value.bits - (is_negative ? ldexpl(1, 8 * (int32_t)size) : 0);
}

/* Measured quantities have modest exponents, while integers and the low halves of doubles read as wild ones. A
 * few wild values are allowed, for a header. */
static bool looks_like(value_type type, const uint8_t *start, size_t size, uint64_t whole_size)
{
    size_t width = value_type_size(type), modest = 0, wild = 0;
    for (size_t at = 0; at + width <= size; at += width) {
        long double magnitude = fabsl(value_read(start + at, type));
        if (magnitude > 1e-20L && magnitude < 1e20L)
            modest++;
        else if (magnitude != 0)
            wild++;
    }
    return whole_size % width == 0 && modest > 10 * wild;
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
    if (looks_like(TYPE_F32, start, size, whole_size))
        return TYPE_F32;
    return looks_like(TYPE_F64, start, size, whole_size) ? TYPE_F64 : TYPE_BYTES;
}
