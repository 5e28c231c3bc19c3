/* Lines that are held in memory, because they cannot be paired in the order in which they come. */
#ifndef RIFFLE_COMPARE_LINE_POOL_H
#define RIFFLE_COMPARE_LINE_POOL_H

#include "sweep/formats/lines.h"
#include "sweep/model/index_table.h"

/* align.c. Pairs the terms of two lines whose wording may differ, as "sum 7.5 in 3 ms" and "sum 7.5 in 1 min 2
 * s". */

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

typedef struct {
    text_line line;
    uint64_t family;  /* only lines of one family are paired */
    uint64_t ordinal; /* among the text's lines of its wording */
    uint64_t place;   /* among the pool's lines of its family */
    bool is_taken;
} pooled_line;

typedef LIST(size_t) line_indices;

typedef struct {
    line_indices members;
    size_t first_free; /* all its members before this one are taken */
} pooled_family;

typedef struct {
    uint64_t key;
    size_t line;
} pooled_value;

/* All zeros but for `room` is the empty pool. */
typedef struct {
    size_t room;  /* the bytes that it may still take */
    bool is_full; /* some line did not fit */
    LIST(pooled_line) lines;
    MAP(pooled_family) families;
    LIST(pooled_value) values; /* sorted at the first search */
    bool is_sorted;
} line_pool;

void line_pool_add(line_pool *pool, const text_line *line, uint64_t family, uint64_t ordinal);
void line_pool_free(line_pool *pool);

line_indices line_pool_members(const line_pool *pool, uint64_t family);

/* Of the family's lines that are not taken, the one that shares the most values with `like`; among equals, the
 * nearest to `place`. NULL for none. `is_clear` says that it shares more than any other. */
pooled_line *line_pool_find_nearest(line_pool *pool, bool *is_clear, const text_line *like, uint64_t family,
                                    uint64_t place);

/* One that is not taken and has the same values as `like`, but for those that are `left_out`. */
pooled_line *line_pool_find_equal(line_pool *pool, const pooled_line *like, const timer_mask *left_out);

#endif
