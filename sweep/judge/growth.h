/* How fast the error of a series grows. In a chaotic system it does so exponentially, until it is as large as
 * the values themselves. */
#ifndef RIFFLE_JUDGE_GROWTH_H
#define RIFFLE_JUDGE_GROWTH_H

#include "sweep/model/quantity.h"

/* Completes the onset, from the parts. */
void growth_measure(quantity *series);

#endif
