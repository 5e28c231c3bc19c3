/* clang outlines a region as a function of any number of word-sized arguments. */
#ifndef RIFFLE_OPENMP_MICROTASK_H
#define RIFFLE_OPENMP_MICROTASK_H

#include "interposer/preload/openmp/region.h"

#include <stdarg.h>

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
riffle_region_body *riffle_microtask_site(const riffle_microtask *call);

#endif
