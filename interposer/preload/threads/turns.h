/* What the stand-ins for the ways to block share.
 *
 * A thread that blocked in the kernel would keep the baton from the thread that it waits for. So a stand-in
 * waits in the core until the real call cannot block, and then makes it. Where riffle cannot tell that, the
 * thread steps aside for the call. A thread that runs free makes the real call, and wakes both kinds of waiter.
 */
#ifndef RIFFLE_THREADS_TURNS_H
#define RIFFLE_THREADS_TURNS_H

#include "interposer/preload/base/real.h"
#include "interposer/preload/clock/waits.h"
#include "scheduler/serial/core.h"

#include <errno.h>

#define RIFFLE_CALLER __builtin_return_address(0)

/* turns.c */

typedef enum {
    RIFFLE_TURNS_NONE, /* the thread runs free or alone, or the call is a runtime's own */
    RIFFLE_TURNS_R1,   /* under an r1 token a team's threads poll for locks, and make no steps */
    RIFFLE_TURNS_ALL
} riffle_turns;

riffle_turns riffle_turns_of(const void *caller);
#define RIFFLE_TAKES_TURNS (riffle_turns_of(RIFFLE_CALLER) == RIFFLE_TURNS_ALL)

/* The policy for the calling thread's choices, which blame may hold. */
riffle_policy riffle_turns_policy(void);

/* A wait in the core, and how far its timeout moves the held clock. */
typedef struct {
    riffle_block block;
    riffle_wait on_clock;
    bool can_be_cancelled, is_join;
} riffle_turn_wait;

/* A negative span, and a deadline that is NULL, mean never. The second is false for an invalid one. */
void riffle_turns_limit(riffle_turn_wait *wait, int64_t span);
bool riffle_turns_limit_to(riffle_turn_wait *wait, const struct timespec *deadline, clockid_t id);

/* Returns 0, ETIMEDOUT or EINTR. */
int32_t riffle_turns_wait(riffle_turn_wait *wait);

/* A real call that may block, with its timeout on the real clock. */
typedef struct {
    riffle_wait on_clock;
    struct timespec deadline;
    bool has_begun;
} riffle_real_call;

/* With `steps_aside`, other threads run during the call. */
riffle_real_call riffle_real_call_for(int64_t span, bool steps_aside, const void *caller);
riffle_real_call riffle_real_call_until(const struct timespec *deadline, clockid_t id, bool steps_aside,
                                        const void *caller);
void riffle_real_call_end(const riffle_real_call *call, bool has_timed_out);

/* Each returns the `result` of libc's function. The deadline is the last argument, and may be NULL. */
#define RIFFLE_RETURN_REAL(name, arguments, span, steps_aside, has_timed_out)       \
    riffle_real_call call = riffle_real_call_for(span, steps_aside, RIFFLE_CALLER); \
    __auto_type result = RIFFLE_REAL(name) arguments;                               \
    riffle_real_call_end(&call, has_timed_out);                                     \
    return result

#define RIFFLE_RETURN_REAL_UNTIL(name, arguments, id, steps_aside, has_timed_out)             \
    const struct timespec *volatile given = deadline;                                         \
    riffle_real_call call = riffle_real_call_until(given, id, steps_aside, RIFFLE_CALLER);    \
    __auto_type result = RIFFLE_REAL(name)(SPREAD arguments, given ? &call.deadline : given); \
    riffle_real_call_end(&call, has_timed_out);                                               \
    return result

#define RIFFLE_FAILED_WITH(error) (result < 0 && errno == (error))

/* For the calls that return -1 and set errno. */
static inline int32_t riffle_as_errno(int32_t error)
{
    if (error)
        errno = error;
    return error ? -1 : 0;
}

/* listeners.c: threads that wait to be woken at an address, as on a condition variable or a futex. */

typedef struct riffle_listener riffle_listener;

/* A wake whose bits have none in common with these passes it by. */
riffle_listener *riffle_listeners_add(const void *address, uint32_t bits);
bool riffle_listeners_is_woken(const void *listener);

/* True where it was woken. */
bool riffle_listeners_remove(riffle_listener *listener);

/* The caller's own, whose wait a signal handler has left. */
void riffle_listeners_abandon(void);

uint32_t riffle_listeners_count(const void *address);

/* Wakes that many at most, chosen by the seed, and returns how many. From any thread, and from a signal
 * handler. */
uint32_t riffle_listeners_wake(const void *address, uint32_t most, uint32_t bits);

/* locks.c, conditions.c and joining.c, for C11's names too. Each is called in turn, and returns an errno. */

int32_t riffle_locks_take_mutex(pthread_mutex_t *mutex, const struct timespec *deadline, clockid_t id,
                                const void *caller);
int32_t riffle_locks_try_mutex(pthread_mutex_t *mutex, const void *caller);
void riffle_locks_await_once(const pthread_once_t *once, const void *caller);
int32_t riffle_locks_retake_mutex(pthread_mutex_t *mutex, const void *caller);
int32_t riffle_conditions_wait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                               const struct timespec *deadline, clockid_t id, const void *caller);

/* From any thread. */
void riffle_conditions_wake(const void *condition, uint32_t most, const void *caller);

/* 0 once that thread has ended, or at once if it runs free. */
int32_t riffle_joining_await(pthread_t thread, const struct timespec *deadline, clockid_t id,
                             const void *caller);

/* futexes.c */

/* False, with nothing done, for an operation that only the kernel can serve. */
bool riffle_futexes_serve(long *result, void *const words[6], const void *caller);

/* For a thread that was found asleep on that word. */
void riffle_futexes_await(const uint32_t *word, uint32_t value);

/* descriptors.c, children.c and sleeps.c. Each returns 0, or EINTR. */

/* Until that file is ready for these events of poll's. */
int32_t riffle_descriptors_await(int file, int16_t events, const void *caller);

/* Until a wait4 with these arguments would return. */
int32_t riffle_children_await(pid_t which, int options, const void *caller);

/* The caller has started a thread, and has not slept since. */
extern _Thread_local bool riffle_sleeps_may_stagger;

/* `left` may be NULL. Also returns EINVAL. */
int32_t riffle_sleeps_sleep(clockid_t id, int flags, const struct timespec *time, struct timespec *left,
                            const void *caller);

/* interruptions.c: the core's settings of these names. */

riffle_kernel_state riffle_interruptions_examine(pid_t thread);
bool riffle_interruptions_send(pid_t thread, bool is_asleep);
int32_t riffle_interruptions_set_alarm(int64_t span);

/* Calls that before each of the caller's next instructions, until it returns false. */
typedef bool riffle_follower(const ucontext_t *context);
void riffle_interruptions_follow(riffle_follower *follow);

/* The number after that label in a file of /proc, in that base. `missing` where there is none. */
uint64_t riffle_proc_number(const char *path, const char *label, int32_t base, uint64_t missing);

/* tickets.c. The caller has started or woken, and goes on at `start` with no further wait. */
void riffle_tickets_look(const void *start);

/* It has woken with a mutex, so the place for that is where it unlocks. */
extern _Thread_local bool riffle_tickets_await_unlock;

/* deadlocks.c. Ends the run unless something could still end those waits. */
void riffle_deadlocks_check(const riffle_stuck_thread *threads, uint32_t count, bool may_go_on);

#endif
