#include "sweep/store/json_form.h"

#include "sweep/store/objects.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

const json_form flag_form = {FORM_FLAG, .size = sizeof(bool)};
const json_form u32_form = {FORM_INTEGER, .size = sizeof(uint32_t)};
const json_form u64_form = {FORM_INTEGER, .size = sizeof(uint64_t)};
const json_form real_form = {FORM_REAL, .size = sizeof(double)};
const json_form limit_form = {FORM_LIMIT, .size = sizeof(double)};
const json_form text_form = {FORM_TEXT, .size = sizeof(char *)};
const json_form texts_form = {FORM_LIST, sizeof(string_list), .item = &text_form};
const json_form counts_form = {FORM_LIST, sizeof(string_list), .item = &u32_form};
const json_form token_form = {FORM_TOKEN, .size = sizeof(riffle_token)};
const json_form object_name_form = {FORM_OBJECT_NAME, .size = sizeof(object_name)};
const json_form configs_form = {FORM_FLAGS, sizeof(bool[RIFFLE_CONFIG_COUNT]), RIFFLE_CONFIG_COUNT,
                                .name_of = riffle_config_name};

/* Every LIST has this layout, and is copied to and from it. */
typedef LIST(char) any_list;

static const char *name_of(const json_form *form, size_t number)
{
    return form->names ? form->names[number] : form->name_of((uint32_t)number);
}

/* Here and below, an integer of any size is the start of a uint64_t: riffle's machines are little-endian. */
static uint64_t integer_at(const json_form *form, const char *value)
{
    uint64_t number = 0;
    memcpy(&number, value, form->size);
    return number;
}

static any_list list_at(const char *value)
{
    any_list list;
    memcpy(&list, value, sizeof list);
    return list;
}

static bool is_zero(const json_form *form, const char *value)
{
    if (form->kind == FORM_LIST)
        return list_at(value).count == 0;
    if (form->kind == FORM_TOKEN)
        return ((const riffle_token *)value)->team == 0;
    if (form->kind == FORM_SHAPE)
        return ((const array_shape *)value)->rank == 0;
    return value[0] == 0 && memcmp(value, value + 1, form->size - 1) == 0;
}

static bool applies(const json_field *field, const char *record, uint32_t format)
{
    return !(field->rules & NEW_IN_FORMAT_2 && format == 1) && (!field->applies || field->applies(record));
}

static json_t *write_record(const json_form *form, const char *record, uint32_t format)
{
    json_t *object = need(json_object());
    for (const json_field *field = form->fields; field < form->fields + form->count; field++) {
        const char *value = record + field->offset;
        bool is_empty = is_zero(field->form, value);
        if (!applies(field, record, format) || (is_empty && field->rules & ABSENT_IF_ZERO))
            continue;
        json_t *json =
            is_empty && field->rules & NULL_IF_ZERO ? json_null() : form_write(field->form, value, format);
        if (field->key)
            json_object_set_new(object, field->key, json);
        else
            json_object_update_new(object, json);
    }
    return object;
}

static json_t *write_items(const json_form *item, const char *items, size_t count, uint32_t format)
{
    json_t *array = need(json_array());
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, form_write(item, items + i * item->size, format));
    return array;
}

static json_t *write_shape(const array_shape *shape, uint32_t format)
{
    return write_items(&u64_form, (const char *)shape->extents, shape->rank, format);
}

static json_t *write_names(const json_form *form, const char *value)
{
    json_t *array = need(json_array());
    for (size_t i = 0; i < form->count; i++)
        if (form->kind == FORM_FLAGS ? value[i] != 0 : integer_at(form, value) >> i & 1)
            json_array_append_new(array, json_string(name_of(form, i)));
    return array;
}

static json_t *write_real(double value)
{
    return json_real(isnan(value) ? DBL_MAX : fmax(-DBL_MAX, fmin(value, DBL_MAX)));
}

json_t *form_write(const json_form *form, const void *value, uint32_t format)
{
    char token[RIFFLE_TOKEN_SIZE];
    switch (form->kind) {
    case FORM_FLAG:
        return json_boolean(*(const bool *)value);
    case FORM_INTEGER:
        return json_integer((json_int_t)integer_at(form, value));
    case FORM_REAL:
        return write_real(*(const double *)value);
    case FORM_LIMIT:
        return *(const double *)value < 0 ? json_null() : write_real(*(const double *)value);
    case FORM_TEXT:
        return json_string(*(char *const *)value);
    case FORM_DECIMAL:
    case FORM_HEX:
        return json_sprintf(form->kind == FORM_HEX ? "%016" PRIx64 : "%" PRIu64, integer_at(form, value));
    case FORM_TOKEN:
        riffle_token_format(token, value);
        return json_string(token);
    case FORM_OBJECT_NAME:
        return json_string(((const object_name *)value)->text);
    case FORM_NAME:
        return json_string(name_of(form, integer_at(form, value)));
    case FORM_BITS:
    case FORM_FLAGS:
        return write_names(form, value);
    case FORM_SHAPE:
        return write_shape(value, format);
    case FORM_RECORD:
        return write_record(form, value, format);
    case FORM_LIST:
        return write_items(form->item, list_at(value).items, list_at(value).count, format);
    case FORM_PAIR:
        return write_items(form->item, value, 2, format);
    }
    return NULL;
}

typedef struct {
    uint32_t format;
    char *field; /* the one at fault, such as ".outputs[2].type", built up on the way out */
    bool is_missing;
} reader;

static bool read_value(reader *state, const json_form *form, void *value, const json_t *json);

/* Takes the text. Returns false. */
static bool lies_in(reader *state, char *step)
{
    char *inner = state->field;
    state->field = format_text("%s%s", step, inner ? inner : "");
    free(inner);
    free(step);
    return false;
}

static bool read_record(reader *state, const json_form *form, char *record, const json_t *object)
{
    for (const json_field *field = form->fields; field < form->fields + form->count; field++) {
        const json_t *json = field->key ? json_object_get(object, field->key) : object;
        bool may_be_absent =
            field->rules & ABSENT_IF_ZERO || (field->rules & OPTIONAL_IN_FORMAT_1 && state->format == 1);
        if (!applies(field, record, state->format) || (!json && may_be_absent) ||
            (json_is_null(json) && field->rules & NULL_IF_ZERO))
            continue;
        state->is_missing = !json;
        if (!json || !read_value(state, field->form, record + field->offset, json))
            return field->key && lies_in(state, format_text(".%s", field->key));
    }
    return true;
}

static bool read_items(reader *state, const json_form *item, char *items, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!read_value(state, item, items + i * item->size, json_array_get(array, i)))
            return lies_in(state, format_text("[%zu]", i));
    return true;
}

static bool read_shape(reader *state, array_shape *shape, const json_t *array)
{
    if (json_array_size(array) > MOST_EXTENTS)
        return false;
    shape->rank = (uint32_t)json_array_size(array);
    return read_items(state, &u64_form, (char *)shape->extents, array);
}

static bool read_list(reader *state, const json_form *item, char *value, const json_t *array)
{
    any_list list = {0};
    for (; list.count < json_array_size(array); list.count++) {
        list.items = list_make_room(list.items, list.count, item->size);
        memset(list.items + list.count * item->size, 0, item->size);
    }
    memcpy(value, &list, sizeof list);
    return read_items(state, item, list.items, array);
}

/* The count of the names where it is none of them. */
static uint64_t find_name(const json_form *form, const char *name)
{
    uint64_t number = 0;
    while (number < form->count && !(name && is_same_text(name, name_of(form, number))))
        number++;
    return number;
}

static bool read_names(const json_form *form, char *value, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        uint64_t number = find_name(form, json_string_value(json_array_get(array, i)));
        if (number == form->count)
            return false;
        if (form->kind == FORM_FLAGS)
            value[number] = true;
        else
            *(uint32_t *)value |= UINT32_C(1) << number;
    }
    return true;
}

static bool read_value(reader *state, const json_form *form, void *value, const json_t *json)
{
    const char *text = json_string_value(json);
    uint64_t number = (uint64_t)json_integer_value(json);
    char *end = NULL;
    switch (form->kind) {
    case FORM_FLAG:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json);
    case FORM_INTEGER:
        memcpy(value, &number, form->size);
        return json_is_integer(json) && integer_at(form, value) == number;
    case FORM_REAL:
    case FORM_LIMIT:
        *(double *)value = json_is_null(json) ? -1 : json_number_value(json);
        return json_is_number(json) || (form->kind == FORM_LIMIT && json_is_null(json));
    case FORM_TEXT:
        return (*(char **)value = copy_text(text));
    case FORM_DECIMAL:
    case FORM_HEX:
        *(uint64_t *)value = strtoull(text ? text : "", &end, form->kind == FORM_HEX ? 16 : 10);
        return text && *text && !*end;
    case FORM_TOKEN:
        return text && !riffle_token_parse(value, text, strlen(text));
    case FORM_OBJECT_NAME:
        return text && object_name_parse(value, text);
    case FORM_NAME:
        number = find_name(form, text);
        return number < form->count && memcpy(value, &number, form->size);
    case FORM_BITS:
    case FORM_FLAGS:
        return json_is_array(json) && read_names(form, value, json);
    case FORM_SHAPE:
        return json_is_array(json) && read_shape(state, value, json);
    case FORM_RECORD:
        return json_is_object(json) && read_record(state, form, value, json);
    case FORM_LIST:
        return json_is_array(json) && read_list(state, form->item, value, json);
    case FORM_PAIR:
        return json_array_size(json) == 2 && read_items(state, form->item, value, json);
    }
    return false;
}

bool form_read(sweep_store *store, const json_form *form, void *value, const json_t *json, const char *path)
{
    reader state = {.format = store->format};
    if (read_value(&state, form, value, json))
        return true;
    if (state.field)
        store_fail(store, "%s is damaged: \"%s\" %s", path, state.field + (state.field[0] == '.'),
                   state.is_missing ? "is missing" : "has the wrong type, or an impossible value");
    else
        store_fail(store, "%s is damaged: it holds the wrong kind of JSON value", path);
    free(state.field);
    return false;
}

bool store_save_json(sweep_store *store, json_t *json, char *path)
{
    char *text = need(json_dumps(json, JSON_INDENT(1)));
    size_t length = strlen(text);
    text[length] = '\n';
    bool is_written = store_write(store, path, text, length + 1);
    free(text);
    free(path);
    json_decref(json);
    return is_written;
}

json_t *store_read_json(sweep_store *store, const char *path)
{
    if (access(path, F_OK) != 0)
        return NULL;
    json_error_t error;
    json_t *json = json_load_file(path, 0, &error);
    if (!json)
        store_fail(store, "%s is damaged: %s", path, error.text);
    return json;
}

bool form_save(sweep_store *store, const json_form *form, const void *value, char *path)
{
    return store_save_json(store, form_write(form, value, store->format), path);
}

bool form_load(sweep_store *store, const json_form *form, void *value, char *path)
{
    json_t *json = store_read_json(store, path);
    bool is_loaded = json && form_read(store, form, value, json, path);
    json_decref(json);
    free(path);
    return is_loaded;
}
