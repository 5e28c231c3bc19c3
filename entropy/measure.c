#include "entropy/measure.h"

#include "common/base/list.h"

#include <math.h>
#include <stdlib.h>

double riffle_displacement(const uint32_t *order, uint32_t n)
{
    uint64_t total = 0;
    for (uint32_t place = 0; place < n; place++)
        total += order[place] > place ? order[place] - place : place - order[place];
    return n ? (double)total / n / n : 0;
}

void riffle_order_set_add(riffle_order_set *set, const uint32_t *order, uint32_t n)
{
    set->orders = list_make_room(set->orders, set->count, sizeof *set->orders);
    set->first_items = list_make_room(set->first_items, set->count, sizeof *set->first_items);
    set->orders[set->count] = set->first_items[set->count] = (riffle_digest){0};
    riffle_digest_add(&set->orders[set->count], order, n * sizeof *order);
    riffle_digest_add(&set->first_items[set->count], order, n ? sizeof *order : 0);
    if (set->count == 0 || n < set->fewest_items)
        set->fewest_items = n;
    if (n > set->most_items)
        set->most_items = n;
    set->displacement_total += riffle_displacement(order, n);
    set->count++;
}

size_t riffle_count_distinct(double *bits, riffle_digest *digests, size_t count)
{
    size_t distinct = 0;
    double entropy = 0;
    if (count > 1)
        qsort(digests, count, sizeof *digests, riffle_digest_compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && riffle_digest_compare(&digests[first], &digests[end]) == 0)
            end++;
        double share = (double)(end - first) / (double)count;
        entropy += share * log2(1 / share);
        distinct++;
    }
    if (bits)
        *bits = entropy;
    return distinct;
}

void riffle_order_set_free(riffle_order_set *set)
{
    free(set->orders);
    free(set->first_items);
    *set = (riffle_order_set){0};
}
