/* What both OpenMP libraries keep for one execution of a parallel region: its stream, and its logs. */
#ifndef RIFFLE_OPENMP_REGION_H
#define RIFFLE_OPENMP_REGION_H

#include "interposer/runtime/trace.h"

typedef void riffle_region_body(void *data);

typedef struct {
    riffle_region_body *body;
    uint64_t stream;
    riffle_trace *threads; /* NULL except on the first visit to each of a run's first sites */
    riffle_trace *chunks;  /* of the region's first loop that the runtime schedules */
} riffle_region;

riffle_region riffle_region_begin(riffle_region_body *body);
void riffle_region_end(riffle_region *region);

#endif
