/* Common text formats that name their values in a way of their own: the legends of Grace (.xvg), Tecplot's
 * variables, headers that number their columns, legacy VTK's arrays, and the fixed columns of .gro and PDB. */
#ifndef RIFFLE_FORMATS_NAMES_DIALECTS_H
#define RIFFLE_FORMATS_NAMES_DIALECTS_H

#include "sweep/formats/names/columns.h"

/* Whether the line is part of such a header. If so, the table's heading now has the names so far. */
bool dialects_read_header(table_state *table, const text_line *line, const bool *is_measure);

/* The name of the array whose numbers follow this line, or NAME_OF_WORDS. `last` is that of the line before. */
name_id dialects_read_array(name_book *book, const text_line *line, name_id last);

/* False where the line describes no atom, and nothing was named. */
bool dialects_name_atom(name_id *names, name_book *book, const text_line *line);

#endif
