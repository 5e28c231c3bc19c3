/* Small conversions to and from Jansson that the summary's parts share. */
#ifndef RIFFLE_STORE_JSON_VALUES_H
#define RIFFLE_STORE_JSON_VALUES_H

#include "common/base/text.h"
#include "sweep/store/forms.h"

#include <float.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

/* JSON has no infinity. The largest double keeps a script's `error < limit` false, which null would not. */
static inline json_t *json_magnitude(double value)
{
    return json_real(isnan(value) ? DBL_MAX : fmax(-DBL_MAX, fmin(value, DBL_MAX)));
}

static inline json_t *json_strings(const string_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_string(list->items[i]));
    return array;
}

/* Takes the text, which may be NULL. */
static inline json_t *json_text(char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    free(text);
    return value;
}

static inline void store_keep_json(sweep_store *store, const char *name, json_t *value)
{
    char *path = store_path(store, "%s", name);
    store_write_json(store, path, json_incref(value));
    free(path);
}

static inline json_t *store_read_optional(sweep_store *store, const char *name)
{
    char *path = store_path(store, "%s", name);
    json_t *value = store_read_json(store, path);
    free(path);
    return value;
}

#endif
