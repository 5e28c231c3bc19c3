/* Names the columns of a table in a text by the line above it, or else by their numbers. */
#ifndef RIFFLE_FORMATS_NAMES_COLUMNS_H
#define RIFFLE_FORMATS_NAMES_COLUMNS_H

#include "sweep/formats/names/book.h"

enum { LONGEST_HEADING = 1 << 14 };

/* Counted in bytes from the start of a line. */
typedef struct {
    uint32_t start, end;
} line_span;

typedef struct {
    line_span span; /* in the table's first row */
    name_id name;
} table_column;

/* All zeros is the start of a text. */
typedef struct {
    char *heading; /* the last line of words alone, unless values have come since */
    char *title;   /* of the current table, where no header fits it */
    LIST(table_column) columns;
    uint64_t pattern; /* which of the first row's fields are numbers; 0 outside a table */
    bool has_header;
    bool is_parted;     /* by a blank line or a rule since its last row */
    bool follows_count; /* the last line had one integer, as at the top of a frame of an XYZ file */
} table_state;

table_state table_state_copy(const table_state *state);
void table_state_free(table_state *state);

/* For a line that is named in another way, and is no part of a table. */
void columns_end(table_state *state);

/* For a line with no measure. */
void columns_pass_words(table_state *state, const text_line *line);

/* For any other line. False where it is no row, and nothing was named. */
bool columns_name(name_id *names, name_book *book, table_state *state, const text_line *line,
                  const bool *is_measure);

#endif
