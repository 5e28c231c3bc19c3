/* What both OpenMP libraries keep for one execution of a parallel region: its stream, and its logs. */
#ifndef RIFFLE_OPENMP_REGION_H
#define RIFFLE_OPENMP_REGION_H

#include "interposer/preload/base/arrivals.h"
#include "scheduler/shuffle.h"

typedef void riffle_region_body(void *data);

typedef struct {
    riffle_region_body *body;
    uint64_t id, visit, stream;
    riffle_treatment treatment;
    riffle_policy policy;     /* for its schedule */
    riffle_arrivals *threads; /* NULL except on the first visit to each of a run's first sites */
    riffle_arrivals *chunks;  /* of the region's first loop that the runtime schedules */
} riffle_region;

/* `caller` may be NULL where the body is named after the function that it came from. */
riffle_region riffle_region_begin(riffle_region_body *body, const void *caller);
void riffle_region_end(riffle_region *region);

#endif
