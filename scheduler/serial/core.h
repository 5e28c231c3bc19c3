/* The serial core: real threads, of which only the one that holds the baton runs, in seeded order.
 *
 * A thread that first enters opens a core, which owns the teams that it forks and the threads that it adopts.
 * So a process has one core, unless a thread that runs free enters too.
 *
 * A call is made between riffle_core_enter and riffle_core_leave unless it says otherwise. The others do
 * nothing on a thread that has never entered. */
#ifndef RIFFLE_SERIAL_CORE_H
#define RIFFLE_SERIAL_CORE_H

#include "scheduler/strategies/lineup.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <ucontext.h>

/* Whether a signal handler that runs during a wait ends it. */
typedef enum {
    RIFFLE_OUTLASTS_HANDLERS,
    RIFFLE_ENDS_UNLESS_RESTARTED,
    RIFFLE_ENDS_AFTER_HANDLERS
} riffle_on_signal;

typedef enum {
    RIFFLE_BLOCK_OPENED,
    RIFFLE_BLOCK_TIMED_OUT,
    RIFFLE_BLOCK_INTERRUPTED,
    RIFFLE_BLOCK_PRODDED
} riffle_block_end;

/* What a thread waits for. */
typedef struct {
    bool (*holds)(const void *argument); /* any thread may test it; NULL for a sleep */
    const void *argument;
    const char *what;              /* completes "thread 3 waits …" in a deadlock report */
    const volatile void *object;   /* the lock or the like, which another process may share; or NULL */
    const volatile int32_t *owner; /* the kernel's id of the thread that must act first; or NULL */
    const void *caller;
    int64_t span; /* the timeout, in nanoseconds; 0 for none */
    /* The kernel knows the answer, which may come at any real time. It is asked only when no thread can run,
     * when one polls, and at fixed intervals of the core's time, so that the moment seldom shows in the
     * schedule. */
    bool is_outside;
    riffle_on_signal on_signal;
    uint64_t most_steps; /* unless it is 0, the timeout also comes once other threads have made this many */
    bool goes_last;      /* as after a yield */

    /* The core's own, and 0 at first. A wait that is taken up again keeps its timeout. */
    int64_t due, due_in_idleness, real_end, overdue_at;
    uint64_t due_in_steps;
    bool is_open, was_passed_over;
} riffle_block;

/* A thread of a core in which none can run. */
typedef struct {
    uint32_t number; /* in the order in which they started */
    pid_t id;
    const riffle_block *block; /* NULL for an idle thread of a pool */
} riffle_stuck_thread;

typedef enum {
    RIFFLE_KERNEL_RUNS_IT, /* or will soon, as after a read from a disk */
    RIFFLE_KERNEL_HOLDS_IT,
    RIFFLE_KERNEL_WOULD_RESTART_IT /* it sleeps in a call that a signal does not cut short */
} riffle_kernel_state;

/* All but the last may be NULL, and `begin_lineup` where no thread is adopted. */
typedef struct {
    bool may_overlap; /* let others overtake a thread that stalls in the program's own code */
    riffle_lineup (*begin_lineup)(void);
    riffle_strategy_choice strategy;            /* for teams too, unless it is the mixed one */
    void (*on_step)(void);                      /* where the core has adopted a thread */
    bool (*must_not_stop_in)(const void *code); /* a spin there waits for no thread of the core */
    riffle_kernel_state (*examine)(pid_t thread);
    /* Makes that thread call riffle_core_sample or, if it is asleep, wait for its call in the core. False where
     * it cannot. */
    bool (*interrupt)(pid_t thread, bool is_asleep);
    /* Makes the caller call riffle_core_sample after that many nanoseconds. Returns the kernel's id of the
     * timer, or a negative number. */
    int32_t (*set_alarm)(int64_t span);
    bool (*on_crossing)(bool is_entering); /* as a thread enters and leaves the core */
    void (*on_overlap)(void);              /* the run may not replay */
    /* No thread can run, and none waits for the outside or for time, unless `may_go_on`. Returns where that is
     * no deadlock. */
    void (*on_standstill)(const riffle_stuck_thread *threads, uint32_t count, bool may_go_on);
    void (*on_exhaustion)(const char *what); /* out of threads or memory; must not return */
} riffle_core_settings;

void riffle_core_configure(const riffle_core_settings *chosen);

/* Bracket the time spent outside the program's own code, during which the baton cannot be taken away. */
void riffle_core_enter(void);
void riffle_core_leave(void);

/* Questions, which may be asked at any time */

/* Whether the caller is between those two. */
bool riffle_core_is_entered(void);

/* Whether the caller is one of a core's threads. */
bool riffle_core_owns_caller(void);

/* Whether the caller is one of a team, and in the program's own code. */
bool riffle_core_may_switch(void);

/* Whether the caller is in the program's own code, and one of a team or of a core that has adopted a thread.
 * False in a signal handler that has interrupted a wait. */
bool riffle_core_has_company(void);

/* Whether the caller holds the baton, and that thread is another of its core. */
bool riffle_core_keeps_waiting(pid_t thread);

/* From the program's own code */

/* Gives the caller back the processors that it was allowed. */
void riffle_core_unpin(void);

/* The caller is about to do something at `code` before which another thread may go first. */
void riffle_core_step(const void *code);

/* The same, for a step that blame holds or varies whatever it does with the thread. */
void riffle_core_step_as(const void *code, bool is_held);

/* For what a program does all the time, such as allocating. Threads that share work through atomics alone make
 * no other steps. Of a thread's calls since it last did anything else in the core, ever fewer are a step or,
 * where it `may_poll`, a yield. */
void riffle_core_step_seldom(bool may_poll);

/* The caller polls, so another thread goes first if any can. */
void riffle_core_let_others_run(void);

/* Waits, while other threads run. A timeout passes on the core's own time, which steps and yields move a
 * little, and which jumps when no thread can run. It takes its span of real time too. May be called in the
 * core. */
riffle_block_end riffle_core_block(riffle_block *block);

/* Bracket a system call that an interruption would cut short. With `steps_aside`, others run meanwhile. The
 * second takes what the first returned. */
bool riffle_core_begin_call(bool steps_aside);
void riffle_core_end_call(bool has_begun);

/* The same, before an exec, which a signal of riffle's must not outlive. A child of vfork may call it. */
bool riffle_core_begin_exec(void);

/* A signal handler is about to leave the wait that it has interrupted, for good. */
void riffle_core_abandon_wait(void);

/* Spins. Each takes the state of the program's own code. */

/* Lets another thread go first if the caller has stood still since an earlier such call. */
void riffle_core_yield_if_spinning(const ucontext_t *context);

/* For the watchdog's interruption, and for the trap after one instruction. Each is true where the caller must
 * trap after the next. A sample with no context only says that the interruption has arrived. */
bool riffle_core_sample(const ucontext_t *context, bool can_trace);
bool riffle_core_trace(const ucontext_t *context);

/* Threads that the program starts. The creator makes a record, starts the thread outside the core, and then
 * adopts or discards it. The new thread must first call riffle_core_await_adoption. It keeps the baton through
 * its thread-local destructors. */

typedef struct riffle_thread riffle_thread;

riffle_thread *riffle_core_expect_thread(void);
/* Returns how many threads have work now. */
uint32_t riffle_core_adopt(riffle_thread *thread, pthread_t handle, const void *body);
void riffle_core_discard(riffle_thread *thread);

/* For blame: see riffle_lineup_hold. NULL is the caller. Threads are held in the order in which they started.
 */
void riffle_core_hold(riffle_thread *thread, bool is_held);
void riffle_core_await_adoption(riffle_thread *thread, const void *stack_top);

/* Holds the kernel's id of that thread until it ends. NULL where it has ended, or is not the core's. */
const volatile int32_t *riffle_core_id_of(pthread_t thread);

/* Ends the present or next wait of that thread, so that it can see that it was cancelled. */
void riffle_core_prod(pthread_t thread);

/* Ranks the adopted threads afresh, for a new run in the same process. Returns how many there are, with the
 * first. */
uint32_t riffle_core_renew_lineup(void);

/* Teams */

/* Runs body(argument, 0 … size-1), member 0 on the caller, and returns when all have. Members start in the
 * order of `shuffle`. A member keeps its thread, and so its thread-locals, between outermost forks.
 * `stack_size` is asked for each new thread; NULL or 0 is the system's default. */
void riffle_core_fork(void (*body)(void *argument, uint32_t member), void *argument, riffle_shuffle shuffle,
                      uint32_t size, size_t (*stack_size)(void));

/* The same in two halves, between which the caller does the work of member 0. */
typedef struct {
    void (*body)(void *argument, uint32_t member);
    void *argument;

    /* The core's own, and 0 at first. */
    _Atomic uint32_t all_returned;
    uint32_t running;
    bool was_in_team;
} riffle_fork_job;

void riffle_core_begin_fork(riffle_fork_job *job, riffle_shuffle shuffle, uint32_t size,
                            size_t (*stack_size)(void));
void riffle_core_end_fork(riffle_fork_job *job);

/* Draws a new order for the caller's teams, and passes the baton to the first thread that can run. */
void riffle_core_reorder(riffle_shuffle shuffle);

/* A place where another thread may go first. */
void riffle_core_offer(void);

/* The other threads of the caller's teams go first, until none of them can run, each could have polled once, or
 * they have made many steps. Does nothing under a chosen strategy, whose own rule it would break. */
void riffle_core_hold_back(void);

/* The caller is polling, so another thread goes first if any can. */
void riffle_core_yield(void);

/* Returns once the condition holds, which is tested as a riffle_block's is. */
void riffle_core_wait_until(bool (*holds)(const void *argument), const void *argument, const char *what);

/* The same, until *word equals `value`. */
void riffle_core_wait(const _Atomic uint32_t *word, uint32_t value, const char *what);

#endif
