/* The entry points that gcc's and clang's runtimes have in common but for the name. Each ignores clang's
 * arguments, and returns an int32_t where gcc expects a bool or nothing. Called from the program's own code. */
#ifndef RIFFLE_OPENMP_CONSTRUCTS_H
#define RIFFLE_OPENMP_CONSTRUCTS_H

#include "interposer/preload/openmp/team.h"

/* Nearly every entry point of clang's runtime starts with these, which riffle does not need. */
#define RIFFLE_KMPC_CALLER __attribute__((unused)) const void *location, __attribute__((unused)) int32_t thread

/* True where it ended because the region was cancelled. */
int32_t riffle_constructs_barrier(void);
void riffle_constructs_begin_task_group(void);

/* A cancellation point, which first cancels the construct if `activates`. Both compilers number a region 1, and
 * `task_group` is this one's number for that. True where the caller must leave the construct. */
bool riffle_constructs_cancel(uint32_t construct, uint32_t task_group, bool activates);

/* Locks that live in the program's own memory, and fit the smallest space that any compiler gives them. They
 * are real atomics, because the program's own threads may share them. Zero is unlocked. Called in the core. */
typedef _Atomic uint32_t riffle_lock;

void riffle_lock_acquire(riffle_lock *lock, const riffle_member *self, const char *what);
bool riffle_lock_try(riffle_lock *lock, const riffle_member *self);
void riffle_lock_release(riffle_lock *lock);

#endif
