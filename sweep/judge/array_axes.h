/* An array is a series if its file has another, such as "step" or "time", with one value for each of its rows.
 */
#ifndef RIFFLE_JUDGE_ARRAY_AXES_H
#define RIFFLE_JUDGE_ARRAY_AXES_H

#include "sweep/compare/reference.h"

/* Call it once, after the last comparison. Until then, an array's tally has the index of a value for its step.
 */
void array_axes_find(reference *against);

#endif
