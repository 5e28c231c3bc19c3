/* Condition variables and barriers. A thread that takes turns waits among riffle's listeners, and leaves libc's
 * state alone. One that processes share needs libc's, so there it steps aside. */
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/threads/idle_pools.h"
#include "interposer/preload/threads/turns.h"

#define ANY_BITS UINT32_MAX

/* How glibc has kept a barrier since 2.23. */
typedef struct {
    uint32_t in, current_round, count;
    int32_t shared;
    uint32_t out;
    uint8_t rounds; /* riffle's, in bytes that glibc leaves unused */
} barrier_layout;

static bool is_shared(const pthread_cond_t *condition)
{
    return condition->__data.__wrefs & 1;
}

/* A loaded machine can stop any thread for this long, and Python hands its lock over only on such a timeout. So
 * where the order is varied, a thread's first short timeouts come after a few steps of the others. Each takes
 * its real time, which is why they are few. */
enum { SHORT_TIMEOUT_NANOSECONDS = 5000000, MOST_HURRIED_TIMEOUTS = 4, STEPS_TO_TIMEOUT = 24 };

static _Thread_local struct {
    uint64_t epoch;
    uint32_t count;
} hurried;

static uint64_t steps_to_timeout(int64_t span)
{
    if (hurried.epoch != riffle_run_epoch())
        hurried = (__typeof__(hurried)){riffle_run_epoch(), 0};
    bool hurries = span > 0 && span <= SHORT_TIMEOUT_NANOSECONDS && hurried.count < MOST_HURRIED_TIMEOUTS &&
                   riffle_turns_policy() != RIFFLE_POLICY_IDENTITY;
    return hurries ? STEPS_TO_TIMEOUT : 0;
}

int32_t riffle_conditions_wait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                               const struct timespec *deadline, clockid_t id, const void *caller)
{
    riffle_core_step(caller);
    pthread_testcancel();
    riffle_turn_wait wait = {.block = {.holds = riffle_listeners_is_woken,
                                       .what = "on a condition variable",
                                       .object = condition,
                                       .caller = caller}};
    if (!riffle_turns_limit_to(&wait, deadline, id))
        return EINVAL;
    riffle_listener *listener = riffle_listeners_add(condition, ANY_BITS);
    wait.block.argument = listener;
    wait.block.most_steps = steps_to_timeout(wait.block.span);
    riffle_idle_pools_note_wait();
    int32_t status = RIFFLE_REAL(pthread_mutex_unlock)(mutex);
    riffle_block_end end = status == 0 ? riffle_core_block(&wait.block) : RIFFLE_BLOCK_OPENED;
    bool was_woken = riffle_listeners_remove(listener);
    riffle_tickets_await_unlock = was_woken;
    if (status != 0 || (status = riffle_locks_retake_mutex(mutex, caller)) != 0 || was_woken)
        return status;
    /* With the mutex, as the cleanup handlers expect. If the thread is not cancelled, its wait ends for no
     * reason, which POSIX allows. */
    pthread_testcancel();
    if (end != RIFFLE_BLOCK_TIMED_OUT)
        return 0;
    hurried.count += wait.block.most_steps != 0;
    riffle_clock_end_wait(wait.on_clock);
    return ETIMEDOUT;
}

RIFFLE_EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    riffle_turns turns = riffle_turns_of(RIFFLE_CALLER);
    if (turns == RIFFLE_TURNS_R1) {
        RIFFLE_REAL(pthread_mutex_unlock)(mutex);
        riffle_core_let_others_run();
        return riffle_locks_retake_mutex(mutex, RIFFLE_CALLER);
    }
    if (turns == RIFFLE_TURNS_ALL && !is_shared(condition))
        return riffle_conditions_wait(condition, mutex, NULL, 0, RIFFLE_CALLER);
    RIFFLE_RETURN_REAL(pthread_cond_wait, (condition, mutex), 0, turns == RIFFLE_TURNS_ALL, false);
}

#define WAIT_UNTIL(name, parameters, arguments, id)                                       \
    RIFFLE_EXPORT int name(SPREAD parameters, const struct timespec *deadline)            \
    {                                                                                     \
        bool takes_turns = RIFFLE_TAKES_TURNS;                                            \
        if (takes_turns && !is_shared(condition))                                         \
            return riffle_conditions_wait(condition, mutex, deadline, id, RIFFLE_CALLER); \
        RIFFLE_RETURN_REAL_UNTIL(name, arguments, id, takes_turns, result == ETIMEDOUT);  \
    }

WAIT_UNTIL(pthread_cond_timedwait, (pthread_cond_t * condition, pthread_mutex_t *mutex), (condition, mutex),
           RIFFLE_UNNAMED_CLOCK)
WAIT_UNTIL(pthread_cond_clockwait, (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t id),
           (condition, mutex, id), id)

void riffle_conditions_wake(const void *condition, uint32_t most, const void *caller)
{
    if (riffle_turns_of(caller) == RIFFLE_TURNS_ALL)
        riffle_core_step(caller);
    riffle_listeners_wake(condition, most, ANY_BITS);
}

/* A waiter of each kind may wake, which POSIX allows. */
#define WAKE(name, most)                                        \
    RIFFLE_EXPORT int name(pthread_cond_t *condition)           \
    {                                                           \
        riffle_conditions_wake(condition, most, RIFFLE_CALLER); \
        return RIFFLE_REAL(name)(condition);                    \
    }

WAKE(pthread_cond_signal, 1)
WAKE(pthread_cond_broadcast, UINT32_MAX)

static int32_t meet(pthread_barrier_t *barrier, uint32_t count, const void *caller)
{
    riffle_core_step(caller);
    /* With one point for all rounds, a thread that has reached the next would seem to be before one that has
     * yet to leave this. */
    uint8_t *rounds = &((barrier_layout *)barrier)->rounds,
            *point = (uint8_t *)barrier + *rounds % 2 * sizeof(void *);
    riffle_detector_release(point);
    bool is_last = riffle_listeners_count(barrier) + 1 == count;
    if (is_last) {
        ++*rounds;
        riffle_listeners_wake(barrier, UINT32_MAX, ANY_BITS);
        riffle_core_step(caller);
    } else {
        riffle_listener *listener = riffle_listeners_add(barrier, ANY_BITS);
        riffle_turns_wait(&(riffle_turn_wait){.block = {.holds = riffle_listeners_is_woken,
                                                        .argument = listener,
                                                        .what = "at a barrier",
                                                        .object = barrier,
                                                        .caller = caller}});
        riffle_listeners_remove(listener);
    }
    riffle_detector_acquire(point);
    riffle_tickets_look(caller);
    return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

RIFFLE_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    const barrier_layout *layout = (const void *)barrier;
    bool takes_turns = RIFFLE_TAKES_TURNS;
    if (takes_turns && !layout->shared)
        return meet(barrier, layout->count, RIFFLE_CALLER);
    RIFFLE_RETURN_REAL(pthread_barrier_wait, (barrier), 0, takes_turns, false);
}
