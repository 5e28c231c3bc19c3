/* The argument of the kernels in shuffle_gpu.cuh. */
#ifndef RIFFLE_SCHEDULER_SHUFFLE_JOB_H
#define RIFFLE_SCHEDULER_SHUFFLE_JOB_H

#include "scheduler/order.h"

enum { RIFFLE_SCRATCH_PARTS = 3, RIFFLE_ZEROED_PARTS = 2 };

/* The permutation tables and their scratch. */
#define RIFFLE_TABLES_ROOM ((1 + RIFFLE_SCRATCH_PARTS) * sizeof(uint32_t[RIFFLE_TABLES_ENTRIES]))

typedef struct {
    uint32_t *items;
    uint32_t *scratch; /* RIFFLE_SCRATCH_PARTS times n entries; the first RIFFLE_ZEROED_PARTS start as zeros */
    riffle_shuffle shuffle;
    uint32_t n;
    uint32_t fills_all_tables; /* shuffle the tables of every level at once, not one table */
} riffle_shuffle_job;

#endif
