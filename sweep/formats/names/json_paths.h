/* Names the values of JSON, or of a dictionary that Python prints, by their keys, as in "results.energy". All
 * the items of an array share its name. */
#ifndef RIFFLE_FORMATS_NAMES_JSON_PATHS_H
#define RIFFLE_FORMATS_NAMES_JSON_PATHS_H

#include "sweep/formats/names/book.h"

enum { DEEPEST_PATH = 16 };

/* All zeros is outside any JSON. */
typedef struct {
    name_draft path;
    uint32_t depth;
    uint8_t lengths[DEEPEST_PATH]; /* of the path at each open bracket */
} json_state;

/* False where the line is no part of any JSON, and nothing was named. */
bool json_paths_name(name_id *names, name_book *book, json_state *state, const text_line *line);

#endif
