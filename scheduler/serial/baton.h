/* The baton: of a set of real threads, only the one that holds it runs. Each of the others sleeps on a futex of
 * its own. The state belongs to the holder, and needs no lock. While no thread can run, the watchdog holds it.
 *
 * Waiting is a condition, which the holder tests when it picks a successor. Nobody has to wake anybody, so a
 * lock may just as well be released by a thread outside this set.
 *
 * Each thread that the program started leads a group, with the pool that serves its teams. The lineup chooses a
 * group, and the group's phase a thread. So a team's order does not depend on which other threads there are. */
#ifndef RIFFLE_SERIAL_BATON_H
#define RIFFLE_SERIAL_BATON_H

#include "scheduler/serial/core.h"
#include "scheduler/strategies/phase.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

/* Without libc, whose functions the preload and the sanitizers stand in for. Returns a negated errno. */
static inline int64_t riffle_bare_call(int64_t number, int64_t first, int64_t second, int64_t third,
                                       int64_t fourth)
{
    register int64_t last __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(last)
                     : "rcx", "r11", "memory");
    return number;
}

/* placement.c. Passing the baton costs half as much when both threads are on one processor. So while it passes
 * often, a core's threads are pinned to the processor that they happen to be on. They are let go now and then,
 * so that runs side by side can spread out, in a long computation, and wherever the program might notice. */

typedef struct {
    cpu_set_t allowed;
    bool knows_allowed;
    atomic_bool is_busy;
    uint32_t pin;
    int64_t busy_for; /* in nanoseconds */
} riffle_placement;

/* A processor's number plus one, or 0 for a thread that is free to move. */
typedef _Atomic uint32_t riffle_pin;

void riffle_placement_init(riffle_placement *placement);

/* From the watchdog, with the number of entries into the core in that many nanoseconds. */
void riffle_placement_observe(riffle_placement *placement, uint64_t entries, int64_t span);

/* Before waking a thread. */
void riffle_placement_prepare(riffle_placement *placement, pid_t thread, riffle_pin *pin);
void riffle_placement_release(const riffle_placement *placement, pid_t thread, riffle_pin *pin);

/* instructions.c. What a trace must know of the x86-64 instruction that a thread is about to run. */

typedef struct {
    uintptr_t code;
    uintptr_t reads;       /* the address, for the loads and comparisons that polls are made of; else 0 */
    bool counts_in_memory; /* an addition or subtraction there is the one way to count that shows in no register
                            */
    bool takes_ticket;     /* an atomic fetch-and-add */
    bool carries_trap;     /* a system call, or a saved copy of the flags */
} riffle_instruction;

riffle_instruction riffle_instruction_at(const ucontext_t *context);

/* spin.c. Tells a spin-wait from work. A thread that comes back to the same registers and stack, and has
 * counted nothing in memory on the way, will do so again until another thread changes memory. So a switch at a
 * fixed point of that cycle replays, whenever it is seen. Samples raise the suspicion, and tracing each
 * instruction proves it.
 */

/* More than the places where a short loop can be interrupted; two rounds of an interpreter's empty loop. */
enum { RIFFLE_SPIN_SAMPLES = 32, RIFFLE_LONGEST_TRACE = 384, RIFFLE_MOST_POLLED_WORDS = 32 };

typedef struct {
    uint64_t samples[RIFFLE_SPIN_SAMPLES];
    uint64_t count, standstills;
    uint64_t taken, repeats, repeats_in_a_row; /* since the thread last entered the core */
} riffle_spin_history;

typedef struct {
    uint64_t states[RIFFLE_LONGEST_TRACE];
    uint32_t length, limit;
    uint32_t period;     /* 0 until a state has come back */
    uint32_t matches;    /* states since then, each like the one a period before */
    uint64_t stop_state; /* the cycle's fixed point */
    uintptr_t stop_code; /* and where that is */
    bool counts;         /* the cycle does arithmetic in memory */
    const volatile uint64_t *words[RIFFLE_MOST_POLLED_WORDS]; /* that it reads, as far as riffle can tell */
    uint32_t word_count;
    bool has_news; /* one of them has changed, so the same short round, with other values, is the spin again */
} riffle_spin_trace;

typedef enum { RIFFLE_TRACE_GOES_ON, RIFFLE_TRACE_SHOWS_WORK, RIFFLE_TRACE_SHOWS_SPIN } riffle_trace_finding;

/* Adds the interrupted state to the history, and says whether it was there already. Async-signal-safe, as the
 * next is. */
bool riffle_spin_repeats(riffle_spin_history *history, const ucontext_t *context, const char *stack_top);

/* Adds the state before one more instruction. It shows a spin only at the cycle's fixed point, which is one
 * where the thread `may_stop`, and then again each time round. */
riffle_trace_finding riffle_spin_follow(riffle_spin_trace *trace, const ucontext_t *context,
                                        const char *stack_top, bool may_stop);

void riffle_spin_note_read(riffle_spin_trace *trace, uintptr_t address);

/* What a thread shares with the watchdog, which interrupts it for those samples. */
typedef struct {
    atomic_bool is_due, is_being_sent; /* until the thread has taken a sample; until its signal is on the way */
    atomic_bool is_in_call;
    atomic_bool is_alone;      /* at its last sample, no other thread could have run */
    atomic_bool is_in_library; /* that sample was where it must not stop */
} riffle_sampling;

/* baton.c */

typedef enum {
    RIFFLE_THREAD_IN_CORE,
    RIFFLE_THREAD_IN_PROGRAM,
    RIFFLE_THREAD_PARKED,    /* it awaits the baton */
    RIFFLE_THREAD_OVERTAKEN, /* it runs the program's code without the baton */
    RIFFLE_THREAD_ASIDE      /* it is in a system call without the baton */
} riffle_thread_state;

typedef struct riffle_baton riffle_baton;

typedef struct {
    riffle_runner runner;
    riffle_phase phase;
    riffle_lineup members; /* with a ranking only where a strategy was chosen, and then it orders the phase */
    riffle_thread **order; /* by place in the phase */
    uint32_t *places;      /* scratch for drawing that order */
    uint32_t from;         /* the place at which the search for its next thread starts */
    uint64_t offers;       /* by all its threads, in all phases */
    uint64_t polls;        /* likewise */
    riffle_thread *next;   /* the leader of the group that joined after it */
} riffle_group;

struct riffle_thread {
    riffle_baton *baton;
    riffle_thread *leader, *next_in_group;
    riffle_group group; /* a leader's */
    riffle_runner as_member;
    pthread_t handle;
    volatile int32_t id;
    uint32_t number;
    _Atomic uint32_t has_started, has_baton;
    _Atomic riffle_thread_state state;
    bool is_live; /* it has work, and so a place in the next phase */
    riffle_block *block, aside;
    atomic_bool is_prodded, is_interrupted; /* each ends its wait */
    bool cancels_at_once;                   /* which is put off while it is in the core */
    uint32_t destructor_rounds;
    uint64_t quiet_calls; /* of riffle_core_step_seldom, in a row */

    riffle_fork_job *job; /* a thread of the pool serves it until all its members have returned */
    uint32_t member;
    bool is_in_team, must_end;
    uint64_t held_until_offer, held_until_poll; /* in its group's counts: see riffle_core_hold_back */
    const char *stack_top;                      /* of the frames that a spin may change */

    riffle_pin pin;
    riffle_sampling sampling;
    bool has_alarm;
    int32_t alarm;
    int64_t alarm_span;
    riffle_spin_history history;
    riffle_spin_trace trace;
};

struct riffle_baton {
    riffle_thread *first;  /* leader */
    riffle_thread *spares; /* records are kept, since the watchdog and a joining thread may still read them */
    riffle_thread *_Atomic holder;
    _Atomic uint32_t live_count;
    uint32_t started_count;
    bool has_adopted;
    riffle_lineup lineup;
    pid_t leaving; /* a thread that has ended, and that libc may still be clearing away */

    /* In nanoseconds: the core's time, when it next asks the kernel, and the real time in which no thread could
     * run.
     */
    int64_t now, next_look, idleness;
    uint64_t steps;
    /* Where threads may overlap, the watchdog tells the real time, since long steps hardly move the core's. */
    _Atomic int64_t told_time;
    int64_t real_now;

    _Atomic uint64_t entries;   /* into the core, by any thread: the sign of progress */
    _Atomic uint64_t spins;     /* seen so far */
    _Atomic uint32_t attention; /* the watchdog sleeps on it; 1 where it has the baton, or must end */
    atomic_bool must_end;
    bool has_watchdog;
    pthread_t watchdog;
    riffle_placement placement;
};

extern riffle_core_settings riffle_settings;
extern _Thread_local riffle_thread *riffle_self;

static inline void riffle_cross(bool is_entering)
{
    if (riffle_settings.on_crossing)
        riffle_settings.on_crossing(is_entering);
}

#define RIFFLE_EACH_THREAD(thread, baton)                \
    for (riffle_thread *thread = (baton)->first; thread; \
         (thread) = (thread)->next_in_group ? (thread)->next_in_group : (thread)->leader->group.next)

/* Passes on an allocation, unless it failed. */
void *riffle_baton_need(void *memory);

/* A record, which belongs to no group yet; and its return. */
riffle_thread *riffle_baton_new_thread(riffle_baton *baton);
void riffle_baton_spare(riffle_thread *thread);

void riffle_baton_add_group(riffle_thread *leader, const void *body);
void riffle_baton_remove_group(riffle_thread *leader);

void riffle_baton_start_thread(pthread_t *handle, void *(*run)(void *), void *argument, size_t stack_size);

/* To the watchdog, where `thread` is NULL. */
void riffle_baton_hand_to(riffle_baton *baton, riffle_thread *thread);
void riffle_baton_wake(_Atomic uint32_t *word);

/* As a thread ends, libc frees its memory and its stack. That must not overlap with the program's allocations,
 * or their addresses would not replay. */
void riffle_baton_await_end(pid_t thread);

/* Of a thread that is parked. */
void riffle_baton_await(riffle_thread *self, riffle_on_signal on_signal);

/* In nanoseconds of real time, whatever the program's clock does. The first is false where a signal cut it
 * short.
 */
bool riffle_nap(int64_t span);
int64_t riffle_real_time(void);

/* choice.c: who runs next, and the core's time. */

/* What each moves that time on by: a little less than it takes outside riffle, so that no timeout comes early.
 */
enum { RIFFLE_STEP_NANOSECONDS = 20, RIFFLE_STOP_NANOSECONDS = 100, RIFFLE_YIELD_NANOSECONDS = 1000 };

/* Of that time, at most, between two questions to the kernel: some thousands of steps. */
enum { RIFFLE_NANOSECONDS_BETWEEN_LOOKS = 100000 };

/* Gives the turn to the first thread that can run in the group that ranks highest, or to one of `favoured` if
 * that is not NULL. NULL where no thread can run yet. */
riffle_thread *riffle_choose(riffle_baton *baton, riffle_thread *favoured);

/* The same, but where none can run it asks the kernel too. */
riffle_thread *riffle_choose_or_look(riffle_baton *baton);

/* The leader of the group that ranks highest among those that can run, as that of `running` is taken to. */
riffle_thread *riffle_choose_group(riffle_baton *baton, riffle_thread *running);

static inline bool riffle_block_is_due(const riffle_block *block, const riffle_baton *baton)
{
    return (block->due && (block->due <= baton->now || block->overdue_at <= baton->real_now)) ||
           (block->most_steps && block->due_in_steps <= baton->steps);
}

/* For a thread that polls or stalls: all the others go first, in its group and outside it. */
void riffle_choose_put_last(riffle_thread *thread);

/* Also keeps two threads that hand over to each other from starving the rest. */
void riffle_choose_pass_time(riffle_thread *running, int64_t span);

/* Asks the kernel about the waits that are outside. */
void riffle_choose_look_outside(riffle_baton *baton, bool is_idle);

/* Jumps to the first timeout if enough idleness has passed, and returns 0. Else returns how much is missing, or
 * INT64_MAX where no wait has a timeout. */
int64_t riffle_choose_expire(riffle_baton *baton);

/* Whether another thread can run, or may with time. */
bool riffle_choose_has_rival(const riffle_thread *thread);

/* core.c */

/* Passes the baton to that thread, or to the watchdog for NULL, and returns when it is back. */
void riffle_core_switch_to(riffle_thread *next);

/* Passes it on from a caller that cannot run, and returns at once. */
void riffle_core_hand_on(void);

/* As riffle_core_yield, which takes that much of the core's time. */
void riffle_core_yield_for(int64_t span);

/* spinning.c */
void riffle_spinning_cancel_alarm(riffle_thread *self);

/* pool.c. Ends the threads that have served a leader's teams. */
void riffle_pool_close(riffle_thread *leader);

/* watchdog.c. A thread that watches the baton's holder. Where that makes no progress, it may be spinning or
 * asleep until a parked thread acts, so the watchdog has it sampled, parked or overtaken. */

void riffle_watchdog_start(riffle_baton *baton);

/* Keeps samples from interrupting the system call that this thread is about to make. */
void riffle_watchdog_await_sample(riffle_thread *self);

#endif
