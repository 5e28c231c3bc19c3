/* Lines that are held in memory, because they cannot be paired in the order in which they come. */
#ifndef RIFFLE_COMPARE_LINE_POOL_H
#define RIFFLE_COMPARE_LINE_POOL_H

#include "sweep/compare/align.h"
#include "sweep/model/index_table.h"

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
