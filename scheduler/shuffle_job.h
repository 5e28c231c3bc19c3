/* The argument of the kernels in shuffle_gpu.cuh. */
#ifndef RIFFLE_SCHEDULER_SHUFFLE_JOB_H
#define RIFFLE_SCHEDULER_SHUFFLE_JOB_H

#include "scheduler/order.h"

typedef struct {
    uint32_t *items, *head, *next;
    riffle_shuffle shuffle;
    uint32_t n;
    uint32_t is_ladder; /* shuffle every level of a ladder at once, not one table */
} riffle_shuffle_job;

#endif
