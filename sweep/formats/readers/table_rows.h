/* The rows and cells of a delimited table, quoted as in RFC 4180, and numbers as each locale writes them. */
#ifndef RIFFLE_FORMATS_TABLE_ROWS_H
#define RIFFLE_FORMATS_TABLE_ROWS_H

#include "common/base/list.h"

#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Without its quotes, and the blanks around them. */
typedef struct {
    const char *start;
    size_t length;
} table_cell;

/* Set the first two, and leave the rest zero. A blank as the separator stands for any run of blanks. */
typedef struct {
    FILE *file;
    char separator;
    char *text; /* of the current row, with no line end */
    size_t length, room;
    bool is_comment; /* then its cells are what follows the mark */
    LIST(table_cell) cells;
} row_reader;

bool rows_next(row_reader *reader);
void rows_close(row_reader *reader);

typedef enum {
    CELL_WORD,
    CELL_INTEGER,       /* or any number that shows no decimal mark */
    CELL_POINT,         /* 1.5 or 1,234.5 */
    CELL_COMMA,         /* 1,5 or 1.234,5 */
    CELL_COMMA_OR_GROUP /* 1,234 */
} cell_form;

cell_form cell_form_of(table_cell cell);

#endif
