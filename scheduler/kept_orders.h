/* The orders of marked loops on the GPU, written out so that a trip only has to load its index. They lie behind
 * the walked tables. All source files of a program share them, so the layout must stay. */
#ifndef RIFFLE_SCHEDULER_KEPT_ORDERS_H
#define RIFFLE_SCHEDULER_KEPT_ORDERS_H

#include "scheduler/order.h"

enum {
    RIFFLE_LONGEST_ROTATED = 64,
    RIFFLE_ROTATIONS = RIFFLE_LONGEST_ROTATED * (RIFFLE_LONGEST_ROTATED + 1) / 2,
    RIFFLE_KEPT_ORDERS = 1 << 12,
    RIFFLE_KEPT_ENTRIES = 3000 << 10
};

typedef struct {
    uint64_t name;
    uint32_t end; /* in the entries; 0 while it has no room there */
} riffle_kept_order;

typedef struct {
    /* A file with an older riffle.h may have made the tables. Its scratch never leaves a 1 in this place. */
    uint32_t is_made, unused[31];

    /* The short ones are made beforehand, for each length and each last rotation. Each goes round twice, from
     * each of its first four entries, so that any first rotation finds it whole and aligned. */
    uint32_t rotated[RIFFLE_ROTATIONS][4][2 * RIFFLE_LONGEST_ROTATED];

    /* The rest starts as zeros, and kernels add the longer orders as they first need them. */
    uint32_t entries[RIFFLE_KEPT_ENTRIES]; /* an index plus one */
    riffle_kept_order orders[RIFFLE_KEPT_ORDERS];
    uint64_t entries_taken;
} riffle_kept_orders;

RIFFLE_INLINE riffle_kept_orders *riffle_kept_orders_of(uint32_t *tables)
{
    return (riffle_kept_orders *)(void *)(tables + riffle_walked_table(RIFFLE_LONGEST_WALKED + 1));
}

#endif
