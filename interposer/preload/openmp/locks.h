/* Locks that live in the program's own memory, and fit the smallest space that any compiler gives them. They
 * are real atomics, because the program's own threads may share them. Called in the core. */
#ifndef RIFFLE_OPENMP_LOCKS_H
#define RIFFLE_OPENMP_LOCKS_H

#include "interposer/preload/openmp/team.h"

/* Zero is unlocked. */
typedef _Atomic uint32_t riffle_lock;

typedef struct {
    riffle_lock owner;
    uint32_t depth;
} riffle_nest_lock;

void riffle_lock_acquire(riffle_lock *lock, const riffle_member *self, const char *what);
bool riffle_lock_try(riffle_lock *lock, const riffle_member *self);
void riffle_lock_release(riffle_lock *lock);

#endif
