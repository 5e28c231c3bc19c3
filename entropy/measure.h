/* Measures over a set of orders, which may differ in length. */
#ifndef RIFFLE_ENTROPY_MEASURE_H
#define RIFFLE_ENTROPY_MEASURE_H

#include "entropy/digest.h"

/* All zeros is the empty set. It keeps fingerprints, not the orders. */
typedef struct {
    riffle_digest *orders, *first_items;
    size_t count;
    uint32_t fewest_items, most_items;
    double displacement_total;
} riffle_order_set;

/* The mean distance between an item and its place, over n: 0 for the identity, near 1/3 when uniform. */
double riffle_displacement(const uint32_t *order, uint32_t n);

void riffle_order_set_add(riffle_order_set *set, const uint32_t *order, uint32_t n);
void riffle_order_set_free(riffle_order_set *set);

/* Sorts the digests and counts the different ones. Their Shannon entropy goes to *bits, unless that is NULL. */
size_t riffle_count_distinct(double *bits, riffle_digest *digests, size_t count);

#endif
