/* Gives each value of a text the name that its reader would call it by. A line is tried as JSON, as YAML, in
 * the other dialects, as the row of a table, and last as values with labels.
 *
 * Names come from a text's words and layout, and not from its numbers, so that the next sweep finds the same. A
 * "measure" is a number or a checksum that is no part of a name, unlike the 14 of "LJ-14" or the 3 of "u[3]".
 */
#ifndef RIFFLE_FORMATS_NAMES_NAMES_H
#define RIFFLE_FORMATS_NAMES_NAMES_H

#include "sweep/formats/names/columns.h"
#include "sweep/formats/names/json_paths.h"
#include "sweep/formats/names/outline.h"

/* All that earlier lines mean for the next. All zeros is the start of a text. */
typedef struct {
    table_state table;
    json_state json;
    outline_state outline;
    name_id array;   /* that has been declared, and takes all lines of numbers alone; else NAME_OF_WORDS */
    name_id carried; /* of a list that goes on in the next line; else NAME_OF_WORDS */
} naming_state;

naming_state naming_state_copy(const naming_state *state);
void naming_state_free(naming_state *state);

enum { REMEMBERED_LINES = 256 };

typedef struct {
    name_book *book;
    naming_state state;
    bool is_row;                     /* these two are of the last line */
    name_id names[LINE_MOST_TOKENS]; /* for each token; NAME_OF_WORDS where it is no number and no checksum */
    struct {
        uint64_t hash;
        name_id *names;
        uint32_t count;
    } remembered[REMEMBERED_LINES]; /* labelled lines, since most come again with other numbers */
} namer;

namer *namer_make(name_book *book);
void namer_read(namer *naming, const text_line *line);
void namer_free(namer *naming);

#endif
