/* What both OpenMP libraries keep for one execution of a parallel region: its stream, and its logs. */
#ifndef RIFFLE_OPENMP_REGION_H
#define RIFFLE_OPENMP_REGION_H

#include "interposer/preload/base/record.h"
#include "scheduler/shuffle.h"

#include <stdarg.h>

typedef void riffle_region_body(void *data);

typedef struct {
    riffle_region_body *body;
    const void *caller;
    uint64_t id, visit, stream;
    uint64_t site; /* for blame; the id, except in a library */
    riffle_treatment treatment;
    riffle_policy policy;     /* for its schedule */
    riffle_arrivals *threads; /* NULL except on the first visit to each of a run's first sites */
    riffle_arrivals *chunks;  /* of the region's first loop that the runtime schedules */
} riffle_region;

/* `caller` may be NULL where the body is named after the function that it came from. */
riffle_region riffle_region_begin(riffle_region_body *body, const void *caller);
/* Only the stream and the treatment, for code that is a site but starts no threads. It needs no end. */
riffle_region riffle_region_visit(riffle_region_body *body, const void *caller);
void riffle_region_end(riffle_region *region);

/* region_sites.c. Under a selection: returns the site of this visit, which it records when it first meets it.
 * A library's region is a site for each line of the user's own that leads to it. */
uint64_t riffle_region_meet_site(const riffle_region *region, const void *caller);

/* clang outlines a region as a "microtask", a function of any number of word-sized arguments. */
enum { RIFFLE_REGISTER_ARGUMENTS = 4, RIFFLE_STACK_ARGUMENTS = 508 };

/* On x86-64, a large structure passed by value lies just where further arguments would. */
typedef struct {
    void *words[RIFFLE_STACK_ARGUMENTS];
} riffle_stack_arguments;

typedef void riffle_microtask_body(int32_t *global_thread, int32_t *team_thread, void *, void *, void *, void *,
                                   riffle_stack_arguments);

typedef struct {
    riffle_microtask_body *body;
    void *first[RIFFLE_REGISTER_ARGUMENTS];
    riffle_stack_arguments rest;
} riffle_microtask;

void riffle_microtask_read(riffle_microtask *call, riffle_microtask_body *body, int32_t count,
                           va_list arguments);
void riffle_microtask_call(const riffle_microtask *call, int32_t *global_thread, int32_t *team_thread);

#endif
