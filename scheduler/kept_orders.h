/* The orders of marked loops on the GPU, written out so that a trip only has to load its index. They lie behind
 * the walked tables. All source files of a program share them, so the layout must stay. */
#ifndef RIFFLE_SCHEDULER_KEPT_ORDERS_H
#define RIFFLE_SCHEDULER_KEPT_ORDERS_H

#include "scheduler/order.h"

enum {
    RIFFLE_READY_ORDERS = 1 << 15,
    RIFFLE_READY_ENTRIES = 1000 << 10,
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

    /* The rest starts as zeros, and kernels add each order as they first need it. One that has a walked table
     * is written whole, and is then *ready*: its name, and below that where it starts. */
    uint64_t ready[RIFFLE_READY_ORDERS];
    uint32_t ready_entries[RIFFLE_READY_ENTRIES];

    /* Any other is written a stretch at a time. */
    uint32_t entries[RIFFLE_KEPT_ENTRIES]; /* an index plus one */
    riffle_kept_order orders[RIFFLE_KEPT_ORDERS];
    uint64_t entries_taken, ready_entries_taken;
} riffle_kept_orders;

RIFFLE_INLINE riffle_kept_orders *riffle_kept_orders_of(uint32_t *tables)
{
    return (riffle_kept_orders *)(void *)(tables + riffle_walked_table(RIFFLE_LONGEST_WALKED + 1));
}

#endif
