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

/* Whether that term is a value, and no timer. */
static inline bool mask_leaves_value(const timer_mask *mask, const text_line *line, uint32_t term)
{
    return !mask->terms[term] && line_has_value(line, term);
}

/* `timers`, of the first line, may be NULL. */
void align_terms(alignment *found, const text_line *a, const text_line *b, const timer_mask *timers);

/* Gives `b` the mask of `a`, with which it is aligned. What it has of its own follows the clock. */
void align_carry_mask(timer_mask *mask, const text_line *b, const text_line *a, const timer_mask *timers,
                      const alignment *places);

/* Whether they could be one message, worded in two ways: where only numbers and their units differ, or where no
 * more words do than are shared. */
typedef enum { ALIKE_BUT_FOR_UNITS, ALIKE_IN_MOST_WORDS } likeness;
bool align_are_alike(const text_line *a, const text_line *b, likeness wanted);

#endif
