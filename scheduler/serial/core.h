/* The serial core: real threads, of which only the one that holds the baton runs, in seeded order.
 *
 * Each thread that the program itself started has a core of its own, which owns the threads that it forks.
 * A call is made between riffle_core_enter and riffle_core_leave unless it says otherwise. The others do
 * nothing on a thread that has never entered. */
#ifndef RIFFLE_SERIAL_CORE_H
#define RIFFLE_SERIAL_CORE_H

#include "scheduler/shuffle.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <ucontext.h>

typedef struct {
    size_t (*stack_size)(void); /* for the next thread; NULL or 0 for the system's default */
    bool may_overlap;           /* let others overtake a thread that stalls in the program's own code */
    bool (*must_not_stop_in)(const void *code); /* a spin there waits for no thread of the team; may be NULL */
    /* Makes that thread call riffle_core_yield_if_spinning, or returns false. NULL where threads call it
     * themselves. */
    bool (*interrupt)(pid_t thread);
    bool (*on_crossing)(bool is_entering); /* as a thread enters and leaves the core; may be NULL */
    void (*on_overlap)(void);
    void (*on_deadlock)(const char *who_waits); /* must not return */
    void (*on_exhaustion)(const char *what);    /* out of threads or memory; must not return */
} riffle_core_settings;

void riffle_core_configure(const riffle_core_settings *chosen);

/* Bracket the time spent outside the program's own code, during which the baton cannot be taken away. */
void riffle_core_enter(void);
void riffle_core_leave(void);

/* Whether the caller is between those two. May be called at any time. */
bool riffle_core_is_entered(void);

/* Gives the caller back the processors that it was allowed. May be called at any time. */
void riffle_core_unpin(void);

/* Whether the caller is one of a team, and in the program's own code. May be called at any time. */
bool riffle_core_may_switch(void);

/* From the program's own code, which polls or is about to sleep: lets another thread of its team go first. */
void riffle_core_let_others_run(void);

/* From the program's own code, with its state: lets another thread go first if the caller has stood still. */
void riffle_core_yield_if_spinning(const ucontext_t *context);

/* From the program's own code, before a system call that an interruption would cut short. */
void riffle_core_expect_sleep(void);

/* Runs body(argument, 0 … size-1), member 0 on the caller, and returns when all have. Members start in the
 * order of `shuffle`. A member keeps its thread, and so its thread-locals, between outermost forks. */
void riffle_core_fork(void (*body)(void *argument, uint32_t member), void *argument, riffle_shuffle shuffle,
                      uint32_t size);

/* Draws a new order for all threads, and passes the baton to the first that can run. */
void riffle_core_reorder(riffle_shuffle shuffle);

/* A place where another thread may go first. */
void riffle_core_offer(void);

/* The caller is polling, so another thread goes first if any can. */
void riffle_core_yield(void);

/* Returns once the condition holds. Any thread may be the one that tests it. `what` completes "thread 3 waits
 * …" in a deadlock report. */
void riffle_core_wait_until(bool (*holds)(const void *argument), const void *argument, const char *what);

/* The same, until *word equals `value`. */
void riffle_core_wait(const _Atomic uint32_t *word, uint32_t value, const char *what);

#endif
