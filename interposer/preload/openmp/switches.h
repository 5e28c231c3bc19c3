/* In a `riffle cc --races` build, seeded switches between threads at memory accesses and atomics, and the
 * record of the races that ThreadSanitizer reports. */
#ifndef RIFFLE_OPENMP_SWITCHES_H
#define RIFFLE_OPENMP_SWITCHES_H

#include "interposer/preload/openmp/team.h"

/* Called in the core, around a team's run. */
void riffle_switches_begin(riffle_team *team);
void riffle_switches_end(const riffle_team *team);

/* A flush: it orders what surrounds the caller's relaxed atomics. */
void riffle_switches_fence(void);

/* The caller has passed a barrier or joined a team, so its earlier flushes say nothing more. */
void riffle_switches_forget_fences(void);

#endif
