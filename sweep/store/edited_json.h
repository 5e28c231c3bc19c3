/* What the JSON files that people edit have in common. They may have comments and trailing commas, and whatever
 * is not understood in them is an error that says where. For the store alone. */
#ifndef RIFFLE_STORE_EDITED_JSON_H
#define RIFFLE_STORE_EDITED_JSON_H

#include "common/base/problem.h"
#include "sweep/model/phrase.h"

#include <jansson.h>

typedef struct {
    const char *contents, *origin; /* for messages: what it holds, and where to get one */
    const char *format_key;
    uint32_t format;
    bool (*read)(void *into, json_t *file, problem *found);
} edited_kind;

/* `name` is for the messages. */
bool edited_parse(const edited_kind *kind, void *into, FILE *file, const char *name, problem *found);
bool edited_read(const edited_kind *kind, void *into, const char *path, problem *found);

/* Safe for a terminal, and cut short. */
phrase edited_quote(const json_t *value);

/* `known` ends with NULL. */
bool edited_check_keys(json_t *object, const char *const *known, problem *found);

/* Here and below, a null stands for a key that is left out. */
json_t *edited_given(const json_t *object, const char *key);

/* It may be in quotes, as a converter from YAML leaves 1e-9. -1 for anything else. */
double edited_number(const json_t *value);

/* For a key that is left out, these give NULL and -1. */
bool edited_read_text(char **text, const json_t *object, const char *key, problem *found);
bool edited_read_limit(double *limit, const json_t *object, const char *key, problem *found);

/* And for those, they write nothing. Once the first has written, the separator is a comma. */
void edited_write_text(FILE *out, const char **separator, const char *key, const char *text);
void edited_write_limit(FILE *out, const char *key, double limit);

#endif
