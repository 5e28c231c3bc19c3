/* Reads one output of a reference through once: counts its values, finds its quantities and their scales, and
 * tells whether it holds any result. */
#ifndef RIFFLE_COMPARE_SURVEY_H
#define RIFFLE_COMPARE_SURVEY_H

#include "sweep/compare/reference.h"

/* `room` is for so many names. */
void survey_text(reference_output *surveyed, const reference *opened, size_t room);
void survey_binary(reference_output *surveyed, sweep_store *store);

#endif
