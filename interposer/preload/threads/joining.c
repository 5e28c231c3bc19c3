/* Waiting for a thread to end, and making it. */
#include "interposer/preload/threads/sites.h"
#include "interposer/preload/threads/turns.h"

typedef struct {
    const volatile int32_t *id;
    int32_t while_alive;
} joined_thread;

static bool has_ended(const void *argument)
{
    const joined_thread *joined = argument;
    return *joined->id != joined->while_alive;
}

static joined_thread find(pthread_t thread)
{
    riffle_core_enter();
    const volatile int32_t *id = pthread_equal(thread, pthread_self()) ? NULL : riffle_core_id_of(thread);
    joined_thread found = {id, id ? *id : 0};
    riffle_core_leave();
    return found;
}

int32_t riffle_joining_await(pthread_t thread, const struct timespec *deadline, clockid_t id,
                             const void *caller)
{
    riffle_core_step(caller);
    joined_thread joined = find(thread);
    riffle_turn_wait wait = {.block = {.holds = has_ended,
                                       .argument = &joined,
                                       .what = "to join",
                                       .owner = joined.id,
                                       .caller = caller},
                             .can_be_cancelled = true,
                             .is_join = true};
    int32_t status = 0;
    if (joined.id)
        status = riffle_turns_limit_to(&wait, deadline, id) ? riffle_turns_wait(&wait) : EINVAL;
    if (status == 0)
        riffle_thread_inspector.after_join();
    return status;
}

/* A thread that runs free may need one that is parked, so the watchdog must be able to park this one. */
RIFFLE_EXPORT int pthread_join(pthread_t thread, void **value)
{
    if (RIFFLE_TAKES_TURNS) {
        riffle_joining_await(thread, NULL, 0, RIFFLE_CALLER);
        return RIFFLE_REAL(pthread_join)(thread, value);
    }
    RIFFLE_RETURN_REAL(pthread_join, (thread, value), 0, false, false);
}

/* Some take NULL for no deadline, although headers say otherwise. */
#define JOIN_UNTIL(name, parameters, arguments, clock)                                     \
    RIFFLE_EXPORT int name(SPREAD parameters, const struct timespec *deadline)             \
    {                                                                                      \
        if (RIFFLE_TAKES_TURNS && find(thread).id) {                                       \
            int32_t status = riffle_joining_await(thread, deadline, clock, RIFFLE_CALLER); \
            return status ? status : RIFFLE_REAL(pthread_join)(thread, value);             \
        }                                                                                  \
        RIFFLE_RETURN_REAL_UNTIL(name, arguments, clock, false, result == ETIMEDOUT);      \
    }

JOIN_UNTIL(pthread_timedjoin_np, (pthread_t thread, void **value), (thread, value), CLOCK_REALTIME)
JOIN_UNTIL(pthread_clockjoin_np, (pthread_t thread, void **value, clockid_t id), (thread, value, id), id)

RIFFLE_EXPORT int pthread_tryjoin_np(pthread_t thread, void **value)
{
    if (RIFFLE_TAKES_TURNS && find(thread).id)
        riffle_core_let_others_run();
    return RIFFLE_REAL(pthread_tryjoin_np)(thread, value);
}

RIFFLE_EXPORT int pthread_cancel(pthread_t thread)
{
    if (RIFFLE_TAKES_TURNS)
        riffle_core_step(RIFFLE_CALLER);
    int32_t status = RIFFLE_REAL(pthread_cancel)(thread);
    if (riffle_core_has_company()) {
        riffle_core_enter();
        riffle_core_prod(thread);
        riffle_core_leave();
    }
    return status;
}

/* A loop with no other call may be waiting for just that. */
RIFFLE_EXPORT void pthread_testcancel(void)
{
    if (RIFFLE_TAKES_TURNS)
        riffle_core_step(RIFFLE_CALLER);
    RIFFLE_REAL(pthread_testcancel)();
}
