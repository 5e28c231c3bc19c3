/* Names the "key: value" lines of YAML by the keys that they are indented under, as in "test.loss". */
#ifndef RIFFLE_FORMATS_NAMES_OUTLINE_H
#define RIFFLE_FORMATS_NAMES_OUTLINE_H

#include "sweep/formats/names/book.h"

enum { DEEPEST_OUTLINE = 8 };

/* All zeros is the start of a text. */
typedef struct {
    name_draft path; /* each key, with a point after it */
    uint32_t depth;
    struct {
        uint32_t indent;
        size_t start; /* in the path */
    } keys[DEEPEST_OUTLINE];
} outline_state;

/* Call it for each line. The name of the line's values, or NAME_OF_WORDS where it is no such line. */
name_id outline_read(outline_state *state, name_book *book, const text_line *line, const bool *is_measure);

#endif
