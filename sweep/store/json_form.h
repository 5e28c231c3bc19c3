/* Turns C values into JSON and back, by tables that say how each type looks there. For the store alone.
 *
 * Reading is strict. A field that is missing, or has another type or an unknown name, is a failure of the store
 * that names the file and the field. Fields that no table lists are passed over. */
#ifndef RIFFLE_STORE_JSON_FORM_H
#define RIFFLE_STORE_JSON_FORM_H

#include "sweep/model/run.h"
#include "sweep/store/store.h"

#include <jansson.h>

typedef enum {
    FORM_FLAG,
    FORM_INTEGER,
    FORM_REAL,    /* JSON has no infinity. The largest double keeps a script's `error < limit` false */
    FORM_LIMIT,   /* a real that is null where it is negative */
    FORM_TEXT,    /* a char * */
    FORM_DECIMAL, /* these two are a uint64_t as text, since JSON's numbers lose its low bits */
    FORM_HEX,
    FORM_TOKEN,
    FORM_OBJECT_NAME,
    FORM_NAME, /* an integer that is written as its name */
    FORM_BITS, /* these two are a list of names: of an integer's bits, or of an array's true flags */
    FORM_FLAGS,
    FORM_SHAPE,  /* an array_shape, as the list of its extents */
    FORM_RECORD, /* a struct */
    FORM_LIST,   /* a LIST */
    FORM_PAIR    /* an array of two */
} form_kind;

typedef struct json_form {
    form_kind kind;
    size_t size;                      /* of the C value */
    size_t count;                     /* of the names, or of the fields */
    const char *const *names;         /* by number */
    const char *(*name_of)(uint32_t); /* in place of those; NULL for a number with no name */
    const struct json_field *fields;
    const struct json_form *item;
} json_form;

typedef enum {
    NULL_IF_ZERO = 1 << 0,
    ABSENT_IF_ZERO = 1 << 1,
    OPTIONAL_IN_FORMAT_1 = 1 << 2,
    NEW_IN_FORMAT_2 = 1 << 3 /* in a sweep of format 1, it is neither read nor written */
} field_rule;

typedef struct json_field {
    const char *key; /* NULL for a record whose fields stand among its parent's */
    size_t offset;
    const json_form *form;
    uint32_t rules;
    bool (*applies)(const void *record); /* NULL for always. While reading, it sees the fields before it */
} json_field;

extern const json_form flag_form, u32_form, u64_form, real_form, limit_form, text_form, texts_form, counts_form,
    token_form, object_name_form, configs_form;

/* clang-format off */
#define FORM_OF(value) _Generic((value), \
    bool: &flag_form, uint32_t: &u32_form, uint64_t: &u64_form, int64_t: &u64_form, double: &real_form, \
    char *: &text_form, string_list: &texts_form, riffle_token: &token_form, object_name: &object_name_form)

/* A member whose type decides its form, and one whose form is given. A rule or `.applies` may follow. */
#define FIELD(type, name, member, ...) FIELD_AS(type, name, member, FORM_OF(((type *)0)->member), __VA_ARGS__)
#define FIELD_AS(type, name, member, ...) {.key = name, offsetof(type, member), __VA_ARGS__}

#define RECORD_FORM(type, table) {FORM_RECORD, sizeof(type), COUNT_OF(table), .fields = table}
#define RECORD_OF(type, table) &(const json_form)RECORD_FORM(type, table)
#define LIST_OF(form) &(const json_form){FORM_LIST, sizeof(string_list), .item = form}
#define NAME_IN(table) &(const json_form){FORM_NAME, sizeof(uint32_t), COUNT_OF(table), .names = table}
#define NAME_BY(function, count) &(const json_form){FORM_NAME, sizeof(uint32_t), count, .name_of = function}
#define BITS_IN(table) &(const json_form){FORM_BITS, sizeof(uint32_t), COUNT_OF(table), .names = table}
/* clang-format on */

/* `format` is that of the sweep. */
json_t *form_write(const json_form *form, const void *value, uint32_t format);

/* `value` starts as all zeros, and can be freed as usual even after a failure. `path` is for the message. */
bool form_read(sweep_store *store, const json_form *form, void *value, const json_t *json, const char *path);

/* Takes the value and the path. */
bool store_save_json(sweep_store *store, json_t *json, char *path);

/* NULL where there is no such file, or after a failure. */
json_t *store_read_json(sweep_store *store, const char *path);

/* Both take the path. The second is false where there is no such file, or after a failure. */
bool form_save(sweep_store *store, const json_form *form, const void *value, char *path);
bool form_load(sweep_store *store, const json_form *form, void *value, char *path);

#endif
