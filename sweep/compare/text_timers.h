/* Finds the values of a text that follow the clock, by pairing each line of the baseline with its twin in each
 * control. */
#ifndef RIFFLE_COMPARE_TEXT_TIMERS_H
#define RIFFLE_COMPARE_TEXT_TIMERS_H

#include "sweep/compare/census.h"

text_marks text_timers_find(proof_doubts *doubts, const text_versions *versions);

#endif
