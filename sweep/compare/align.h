/* Pairs the terms of two lines whose wording may differ, as "sum 7.5 in 3 ms" and "sum 7.5 in 1 min 2 s". */
#ifndef RIFFLE_COMPARE_ALIGN_H
#define RIFFLE_COMPARE_ALIGN_H

#include "sweep/formats/lines.h"

enum { ALIGN_NONE = UINT16_MAX };

/* For each term of the first line, its place among the terms of the second, or ALIGN_NONE. Places only rise. */
typedef struct {
    uint16_t twins[LINE_MOST_TOKENS];
} alignment;

/* Which terms of a line follow the clock, and whether its punctuation does. */
typedef struct {
    bool terms[LINE_MOST_TOKENS];
    bool punctuation;
} timer_mask;

/* `timers`, of the first line, may be NULL. */
void align_terms(alignment *found, const text_line *a, const text_line *b, const timer_mask *timers);

/* Gives `b` the mask of `a`, with which it is aligned. What it has of its own follows the clock. */
void align_carry_mask(timer_mask *mask, const text_line *b, const text_line *a, const timer_mask *timers,
                      const alignment *places);

/* Whether they could be one message, worded in two ways. */
bool align_are_alike(const text_line *a, const text_line *b);

/* The same, where only numbers and their units may differ. */
bool align_differ_only_in_units(const text_line *a, const text_line *b);

#endif
