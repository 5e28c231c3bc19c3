/* A thread that watches the baton's holder. Where that stays long in the program's own code, it may be spinning
 * on a flag that a sleeping thread would set, so the watchdog has it sampled or, where allowed, overtaken. */
#ifndef RIFFLE_SERIAL_WATCHDOG_H
#define RIFFLE_SERIAL_WATCHDOG_H

#include "scheduler/serial/baton.h"

typedef struct {
    riffle_baton *baton;
    _Atomic uint64_t entries; /* into the core, by any thread: the sign of progress */
    atomic_bool has_team, has_seen_spin, must_end;
} riffle_watchdog;

/* The thread's body. Takes a riffle_watchdog. */
void *riffle_watchdog_run(void *state);

/* Keeps samples from interrupting the system call that this thread is about to make. */
void riffle_watchdog_expect_sleep(riffle_thread *self);

#endif
