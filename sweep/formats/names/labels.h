/* Names the values of a line by the words beside them, as in "energy = 1.5 eV" or "created 512 atoms". */
#ifndef RIFFLE_FORMATS_NAMES_LABELS_H
#define RIFFLE_FORMATS_NAMES_LABELS_H

#include "sweep/formats/names/book.h"

/* Sets the name of each token that is a measure. */
void labels_name(name_id *names, name_book *book, const text_line *line, const bool *is_measure);

/* Equal for lines that labels_name names alike. */
uint64_t labels_hash(const text_line *line, const bool *is_measure);

#endif
