/* The baton: of a set of real threads, only the one that holds it runs. Each of the others sleeps on a futex of
 * its own. The state belongs to the holder, and needs no lock.
 *
 * Waiting is a condition, which the holder tests when it picks a successor. Nobody has to wake anybody, so a
 * lock may just as well be released by a thread outside this set. */
#ifndef RIFFLE_SERIAL_BATON_H
#define RIFFLE_SERIAL_BATON_H

#include "scheduler/serial/core.h"
#include "scheduler/strategies/phase.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* placement.c. Passing the baton costs half as much when both threads are on one processor. So while it passes
 * often, a core's threads are pinned to the processor that they happen to be on. They are let go now and then,
 * so that runs side by side can spread out, in a long computation, and wherever the program might notice. */

typedef struct {
    cpu_set_t allowed;
    bool knows_allowed;
    atomic_bool is_busy;
    uint32_t pin, ticks;
} riffle_placement;

/* A processor's number plus one, or 0 for a thread that is free to move. */
typedef _Atomic uint32_t riffle_pin;

/* From the watchdog, with the number of entries into the core since its last call. */
void riffle_placement_observe(riffle_placement *placement, uint64_t entries);

/* Before waking a thread. */
void riffle_placement_prepare(riffle_placement *placement, pthread_t thread, riffle_pin *pin);
void riffle_placement_release(const riffle_placement *placement, pthread_t thread, riffle_pin *pin);

/* spin.c. Tells a spin-wait from work. A thread whose registers and stack are just as they were a while ago
 * will do the same again, until another thread changes memory. So a switch at that point replays, whenever it
 * is seen. */

/* More than the places where a short loop can be interrupted. */
enum { RIFFLE_SPIN_SAMPLES = 32 };

/* What a thread shares with the watchdog, which interrupts it for those samples. */
typedef struct {
    uint64_t samples[RIFFLE_SPIN_SAMPLES];
    uint64_t count, standstills;
    atomic_bool is_due, is_being_sent; /* until the thread has taken a sample; until its signal is on the way */
    atomic_bool may_sleep;
    int64_t awake_at; /* on its own processor clock */
} riffle_sampling;

/* Adds the interrupted state to the history, and says whether it was there already. Async-signal-safe. */
bool riffle_spin_repeats(riffle_sampling *history, const ucontext_t *context, const char *stack_top);

typedef enum { RIFFLE_THREAD_IN_CORE, RIFFLE_THREAD_IN_PROGRAM, RIFFLE_THREAD_OVERTAKEN } riffle_thread_state;

typedef struct {
    pthread_t handle;
    pid_t id;
    _Atomic uint32_t has_baton;
    _Atomic riffle_thread_state state;
    bool is_live; /* it has work, and so a place in the next phase */
    bool (*awaited)(const void *argument);
    const void *awaited_argument;
    const char *awaited_name;
    riffle_pin pin;
    riffle_sampling sampling;
} riffle_thread;

typedef struct {
    const riffle_core_settings *settings;
    riffle_thread **threads;
    riffle_thread **order; /* by place in the phase */
    uint32_t *places;      /* scratch for drawing that order */
    uint32_t thread_count;
    bool has_watchdog;
    riffle_phase phase;
    riffle_thread *_Atomic holder;
    riffle_placement placement;
} riffle_baton;

/* The first thread that is added holds the baton. False where memory ran out. Freeing frees the threads too. */
bool riffle_baton_add(riffle_baton *baton, riffle_thread *thread);
void riffle_baton_free(riffle_baton *baton);

/* Begins a phase, with the live threads in the order of `shuffle`. */
void riffle_baton_reorder(riffle_baton *baton, riffle_shuffle shuffle);

/* Gives the turn to the first thread that can run, at or after that place. Waits until there is one, or reports
 * a deadlock. */
riffle_thread *riffle_baton_choose(riffle_baton *baton, uint32_t from);

void riffle_baton_hand_to(riffle_baton *baton, riffle_thread *thread);
void riffle_baton_await(riffle_thread *self);

/* Takes the baton from a thread that has kept it too long in the program's own code. That thread runs on, and
 * must await the baton when it next enters the core. */
void riffle_baton_overtake(riffle_baton *baton, riffle_thread *stalled);

/* Sleeps in real time, whatever the program's clock does. */
void riffle_nap(uint32_t microseconds);

/* watchdog.c. A thread that watches the baton's holder. Where that stays long in the program's own code, it may
 * be spinning on a flag that a sleeping thread would set, so the watchdog has it sampled or, where allowed,
 * overtaken. */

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
