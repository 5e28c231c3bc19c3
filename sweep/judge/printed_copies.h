/* A program often prints a value that it has also marked, as with RIFFLE_CHECK. The printed number is a "copy"
 * if it is that value, rounded, in every run. Both are compared and judged, but they are counted as one. */
#ifndef RIFFLE_JUDGE_PRINTED_COPIES_H
#define RIFFLE_JUDGE_PRINTED_COPIES_H

#include "sweep/compare/reference.h"

/* A token of a text, or an element of an array. */
typedef struct {
    size_t output; /* among the reference's */
    uint64_t index;
} value_place;

typedef struct {
    value_place printed, marked;
    value_origin origin; /* these two are of the printed number */
    uint32_t digits;
    size_t runs; /* in which it has been found to be a copy */
} printed_copy;

/* At most one for each marked value. The caller frees `items`. */
typedef LIST(printed_copy) copy_list;

/* After reference_learn. Also sets `is_printed_copy` in each quantity that holds only copies. */
copy_list copies_find(reference *against, const run_list *runs);

/* Leaves each pair that differs as one value in the reference's `differing`. */
void copies_merge_differing(reference *against, const copy_list *copies);

#endif
