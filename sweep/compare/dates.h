/* Recognises the date at which the held clock starts. No control moves that, since seeds are taken from it. */
#ifndef RIFFLE_COMPARE_DATES_H
#define RIFFLE_COMPARE_DATES_H

#include "sweep/formats/lines.h"

/* Whether the value could be that date or a field of it, in a line that shows it. */
bool dates_could_hold(const text_line *line, text_token value);

#endif
