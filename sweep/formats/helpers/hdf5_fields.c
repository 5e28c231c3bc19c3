#include "sweep/formats/helpers/hdf5_fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    helper_reply *reply;
    const char *name;
    array_shape shape;
    number_coding coding;
} field_place;

static hdf5_field open_at(field_place place, hid_t stored);

static hdf5_field open_number(field_place place, value_type type, hid_t memory_type)
{
    return (hdf5_field){.kind = FIELD_NUMBER,
                        .memory_type = memory_type,
                        .to = numbers_begin(place.reply, place.name, type, place.shape, place.coding)};
}

static hdf5_field open_lines(field_place place, field_kind kind, hid_t memory_type)
{
    return (hdf5_field){.kind = kind,
                        .memory_type = memory_type,
                        .has_pointers = kind == FIELD_STRING_POINTER,
                        .to.member = reply_begin(place.reply, place.name, TYPE_TEXT, place.shape)};
}

/* Takes the part. */
static hdf5_field make_array(hdf5_field part, size_t length, hid_t memory_type)
{
    hdf5_field array = {
        .kind = FIELD_ARRAY, .memory_type = memory_type, .length = length, .has_pointers = part.has_pointers};
    LIST_ADD(array.parts, part);
    return array;
}

static hdf5_field open_bytes(field_place place, hid_t stored)
{
    shape_add_extent(&place.shape, H5Tget_size(stored));
    hdf5_field byte = open_number(place, TYPE_BYTES, H5Tcopy(H5T_NATIVE_UCHAR));
    byte.size = 1;
    return make_array(byte, H5Tget_size(stored), H5Tcopy(stored));
}

static hdf5_field open_integer(field_place place, hid_t stored)
{
    if (H5Tget_size(stored) > sizeof(uint64_t))
        return open_bytes(place, stored);
    hid_t native = H5Tget_native_type(stored, H5T_DIR_ASCEND);
    bool is_signed = H5Tget_class(stored) == H5T_INTEGER && H5Tget_sign(stored) == H5T_SGN_2;
    return open_number(
        place, (is_signed ? RIFFLE_TYPE_SIGNED : RIFFLE_TYPE_UNSIGNED) + (value_type)H5Tget_size(native),
        native);
}

static hid_t make_ieee_type(size_t exponent_bits, size_t fraction_bits)
{
    size_t bits = 1 + exponent_bits + fraction_bits;
    hid_t type = H5Tcopy(H5T_IEEE_F64LE);
    H5Tset_size(type, WIDEST_VALUE);
    H5Tset_precision(type, (size_t)8 * WIDEST_VALUE);
    H5Tset_fields(type, bits - 1, fraction_bits, exponent_bits, 0, fraction_bits);
    H5Tset_precision(type, bits);
    H5Tset_size(type, bits / 8);
    H5Tset_ebias(type, ((size_t)1 << (exponent_bits - 1)) - 1);
    return type;
}

static hdf5_field open_quad(field_place place)
{
    hdf5_field quad = open_number(place, TYPE_F80, make_ieee_type(15, 112));
    char *name = format_text("%s" MEMBER_REMAINDER, place.name);
    quad.kind = FIELD_QUAD;
    quad.remainder = reply_begin(place.reply, name, TYPE_F80, place.shape);
    free(name);
    return quad;
}

/* The narrowest type that holds each value exactly. */
static hdf5_field open_float(field_place place, hid_t stored)
{
    size_t unused, exponent_bits = 0, fraction_bits = 0;
    H5Tget_fields(stored, &unused, &unused, &exponent_bits, &unused, &fraction_bits);
    if (exponent_bits == 5 && fraction_bits == 10)
        return open_number(place, TYPE_F16, make_ieee_type(5, 10));
    if (exponent_bits == 8 && fraction_bits == 7)
        return open_number(place, TYPE_BF16, make_ieee_type(8, 7));
    if (exponent_bits <= 8 && fraction_bits <= 23)
        return open_number(place, TYPE_F32, H5Tcopy(H5T_NATIVE_FLOAT));
    if (exponent_bits <= 11 && fraction_bits <= 52)
        return open_number(place, TYPE_F64, H5Tcopy(H5T_NATIVE_DOUBLE));
    return fraction_bits <= 64 ? open_number(place, TYPE_F80, H5Tcopy(H5T_NATIVE_LDOUBLE)) : open_quad(place);
}

static hdf5_field open_string(field_place place, hid_t stored)
{
    if (H5Tis_variable_str(stored) > 0)
        return open_lines(place, FIELD_STRING_POINTER, H5Tget_native_type(stored, H5T_DIR_ASCEND));
    bool is_row = H5Tget_size(stored) == 1 && place.shape.rank > 0;
    hdf5_field string = open_lines(place, is_row ? FIELD_CHARACTER : FIELD_STRING, H5Tcopy(stored));
    string.length = is_row ? place.shape.extents[place.shape.rank - 1] : 0;
    string.ends_at_nul = H5Tget_strpad(stored) == H5T_STR_NULLTERM;
    return string;
}

/* Takes the type. */
static hdf5_field open_part(field_place place, hid_t stored)
{
    hdf5_field part = open_at(place, stored);
    H5Tclose(stored);
    return part;
}

static bool is_complex(hid_t stored, const string_list *names)
{
    static const char *const pairs[][2] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}};
    bool is_named_so = false;
    for (size_t i = 0; i < COUNT_OF(pairs) && names->count == 2; i++)
        is_named_so |=
            strcasecmp(names->items[0], pairs[i][0]) == 0 && strcasecmp(names->items[1], pairs[i][1]) == 0;
    if (!is_named_so)
        return false;
    hid_t real = H5Tget_member_type(stored, 0), imaginary = H5Tget_member_type(stored, 1);
    bool is_pair = H5Tget_class(real) == H5T_FLOAT && H5Tequal(real, imaginary) > 0;
    H5Tclose(real);
    H5Tclose(imaginary);
    return is_pair;
}

static hdf5_field open_complex(field_place place, hid_t stored, const string_list *names)
{
    shape_add_extent(&place.shape, 2);
    hdf5_field part = open_part(place, H5Tget_member_type(stored, 0));
    hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * part.size);
    for (size_t i = 0; i < names->count; i++)
        H5Tinsert(pair, names->items[i], i * part.size, part.memory_type);
    return make_array(part, 2, pair);
}

#if H5_VERSION_GE(2, 0, 0)
static hdf5_field open_native_complex(field_place place, hid_t stored)
{
    shape_add_extent(&place.shape, 2);
    hdf5_field part = open_part(place, H5Tget_super(stored));
    return make_array(part, 2, H5Tcomplex_create(part.memory_type));
}
#endif

static hdf5_field open_record(field_place place, hid_t stored, const string_list *names)
{
    hdf5_field record = {.kind = FIELD_COMPOUND};
    for (uint32_t i = 0; i < names->count; i++) {
        char *name = format_text("%s.%s", place.name, names->items[i]);
        hdf5_field part =
            open_part((field_place){place.reply, name, .shape = place.shape}, H5Tget_member_type(stored, i));
        part.offset = record.size;
        record.size += part.size;
        record.has_pointers |= part.has_pointers;
        LIST_ADD(record.parts, part);
        free(name);
    }
    record.memory_type = H5Tcreate(H5T_COMPOUND, record.size);
    for (size_t i = 0; i < record.parts.count; i++)
        H5Tinsert(record.memory_type, names->items[i], record.parts.items[i].offset,
                  record.parts.items[i].memory_type);
    return record;
}

static hdf5_field open_compound(field_place place, hid_t stored)
{
    string_list names = {0};
    for (int32_t i = 0; i < H5Tget_nmembers(stored); i++) {
        char *name = H5Tget_member_name(stored, (uint32_t)i);
        string_list_add_copy(&names, name ? name : "");
        H5free_memory(name);
    }
    hdf5_field field =
        is_complex(stored, &names) ? open_complex(place, stored, &names) : open_record(place, stored, &names);
    string_list_free(&names);
    return field;
}

static hdf5_field open_array(field_place place, hid_t stored)
{
    hsize_t extents[H5S_MAX_RANK];
    int32_t rank = H5Tget_array_dims2(stored, extents);
    size_t length = 1;
    for (int32_t i = 0; i < rank; i++) {
        shape_add_extent(&place.shape, extents[i]);
        length *= extents[i];
    }
    hdf5_field part = open_part(place, H5Tget_super(stored));
    return make_array(part, length, H5Tarray_create2(part.memory_type, (uint32_t)rank, extents));
}

static hdf5_field open_sequence(field_place place, hid_t stored)
{
    char *name = format_text("%s (lengths)", place.name);
    hdf5_field sequence = {
        .kind = FIELD_SEQUENCE,
        .has_pointers = true,
        .to.member = reply_begin(place.reply, name, RIFFLE_TYPE_UNSIGNED + sizeof(size_t), place.shape)};
    free(name);
    place.shape = (array_shape){1, {EXTENT_AS_WRITTEN}};
    hdf5_field part = open_part(place, H5Tget_super(stored));
    sequence.memory_type = H5Tvlen_create(part.memory_type);
    LIST_ADD(sequence.parts, part);
    return sequence;
}

static hdf5_field open_by_class(field_place place, hid_t stored)
{
    switch (H5Tget_class(stored)) {
    case H5T_INTEGER:
    case H5T_BITFIELD:
        return open_integer(place, stored);
    case H5T_ENUM:
        return open_part(place, H5Tget_super(stored));
    case H5T_FLOAT:
        return open_float(place, stored);
    case H5T_STRING:
        return open_string(place, stored);
    case H5T_COMPOUND:
        return open_compound(place, stored);
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX:
        return open_native_complex(place, stored);
#endif
    case H5T_ARRAY:
        return open_array(place, stored);
    case H5T_VLEN:
        return open_sequence(place, stored);
    case H5T_REFERENCE:
        return H5Tequal(stored, H5T_STD_REF_DSETREG) > 0
                   ? open_lines(place, FIELD_REGION, H5Tcopy(H5T_STD_REF_DSETREG))
                   : open_lines(place, FIELD_OBJECT, H5Tcopy(H5T_STD_REF_OBJ));
    default:
        return open_bytes(place, stored);
    }
}

static hdf5_field open_at(field_place place, hid_t stored)
{
    hdf5_field field = open_by_class(place, stored);
    field.size = H5Tget_size(field.memory_type);
    return field;
}

hdf5_field field_open(helper_reply *reply, hid_t stored_type, const char *name, array_shape shape,
                      number_coding coding)
{
    return open_at((field_place){reply, name, shape, coding}, stored_type);
}

void field_close(helper_reply *reply, hdf5_field *field)
{
    FOR_EACH(part, field->parts)
        field_close(reply, part);
    if (field->kind != FIELD_COMPOUND && field->kind != FIELD_ARRAY)
        reply_end(reply, field->to.member);
    if (field->kind == FIELD_QUAD)
        reply_end(reply, field->remainder);
    H5Tclose(field->memory_type);
    free(field->parts.items);
}

static void write_quad(helper_reply *reply, const hdf5_field *field, const uint8_t *value)
{
    __float128 whole;
    memcpy(&whole, value, sizeof whole);
    long double rounded = (long double)whole,
                remainder = isfinite(rounded) ? (long double)(whole - rounded) : 0;
    numbers_write(reply, &field->to, (const uint8_t *)&rounded, 1, sizeof rounded);
    numbers_write(reply, &(number_member){.member = field->remainder, .stored = TYPE_F80},
                  (const uint8_t *)&remainder, 1, sizeof remainder);
}

static void write_text(helper_reply *reply, const hdf5_field *field, const char *text)
{
    reply_write_line(reply, field->to.member, text ? text : "", text ? strlen(text) : 0);
}

static void write_region(const hdf5_target *target, const hdf5_field *field, const uint8_t *reference)
{
    char name[1024] = "";
    hsize_t first[H5S_MAX_RANK], last[H5S_MAX_RANK];
    hid_t region = H5Rget_region(target->file, H5R_DATASET_REGION, reference);
    if (region >= 0)
        H5Rget_name(target->file, H5R_DATASET_REGION, reference, name, sizeof name);
    char *line = format_text("%s %" PRId64, name, (int64_t)H5Sget_select_npoints(region));
    int32_t rank = H5Sget_select_bounds(region, first, last) >= 0 ? H5Sget_simple_extent_ndims(region) : 0;
    for (int32_t i = 0; i < rank; i++) {
        char *longer = format_text("%s %" PRIu64 ":%" PRIu64, line, (uint64_t)first[i], (uint64_t)last[i]);
        free(line);
        line = longer;
    }
    write_text(target->reply, field, line);
    free(line);
    H5Sclose(region);
}

static void write_one(const hdf5_target *target, hdf5_field *field, const uint8_t *value)
{
    union {
        const char *string;
        uint64_t address;
        hvl_t sequence;
    } held = {0};
    memcpy(&held, value, field->size < sizeof held ? field->size : sizeof held);
    const char *text = (const char *)value;
    if (field->kind == FIELD_QUAD) {
        write_quad(target->reply, field, value);
    } else if (field->kind == FIELD_STRING) {
        reply_write_line(target->reply, field->to.member, text,
                         field->ends_at_nul ? strnlen(text, field->size) : field->size);
    } else if (field->kind == FIELD_CHARACTER) {
        reply_write(target->reply, field->to.member, text, *text != '\0');
        if (++field->column % field->length == 0)
            write_text(target->reply, field, "");
    } else if (field->kind == FIELD_STRING_POINTER) {
        write_text(target->reply, field, held.string);
    } else if (field->kind == FIELD_OBJECT) {
        write_text(target->reply, field, target->name_at(target, held.address));
    } else if (field->kind == FIELD_REGION) {
        write_region(target, field, value);
    } else if (field->kind == FIELD_ARRAY) {
        field_write(target, field->parts.items, value, field->length, field->parts.items->size);
    } else {
        reply_write(target->reply, field->to.member, &held.sequence.len, sizeof held.sequence.len);
        if (held.sequence.p)
            field_write(target, field->parts.items, held.sequence.p, held.sequence.len,
                        field->parts.items->size);
    }
}

void field_write(const hdf5_target *target, hdf5_field *field, const uint8_t *values, size_t count,
                 size_t stride)
{
    if (field->kind == FIELD_NUMBER) {
        numbers_write(target->reply, &field->to, values, count, stride);
    } else if (field->kind == FIELD_COMPOUND) {
        FOR_EACH(part, field->parts)
            field_write(target, part, values + part->offset, count, stride);
    } else if (field->kind == FIELD_ARRAY && stride == field->size) {
        field_write(target, field->parts.items, values, count * field->length, field->parts.items->size);
    } else {
        for (size_t i = 0; i < count; i++)
            write_one(target, field, values + i * stride);
    }
}
