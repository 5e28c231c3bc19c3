/* Words for one quantity, the same in every view. */
#ifndef RIFFLE_PLOTS_QUANTITY_WORDS_H
#define RIFFLE_PLOTS_QUANTITY_WORDS_H

#include "sweep/model/phrase.h"
#include "sweep/model/quantity.h"

enum { LONGEST_NAME = 48 };

/* At most so many characters of a program's own text, with any cut made in its middle. */
phrase phrase_shortened(const char *text, size_t most);
size_t count_characters(const char *text);

/* Its name, or its output's where it is all of that and has no name of its own. */
const char *quantity_title(const quantity *of);

/* "energy in out.h5", shortened. */
phrase phrase_quantity(const quantity *of, bool names_output);
bool quantities_share_output(const quantity_list *list);

/* "f64, 30 x 20", or for text "20 values". */
phrase phrase_contents(const quantity *of);

/* "all", "all 6" where only so many are printed, "noise", "14.9", or "-" where digits mean nothing. */
phrase phrase_digits(const quantity *of);

/* "1e-14, or 2e-13 absolute", or "exact". */
phrase phrase_allowed(const quantity *of);

/* "first differs at Step 300, and its error grows tenfold every 85 steps". Empty for what is no series that
 * moves. */
phrase phrase_onset(const quantity *of);

#endif
