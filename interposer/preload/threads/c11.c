/* C11's threads, which glibc builds on POSIX's without passing through their stand-ins. A race detector knows
 * only POSIX's, so the calls that order threads go to those. */
#include "interposer/preload/threads/idle_pools.h"
#include "interposer/preload/threads/sites.h"
#include "interposer/preload/threads/turns.h"

#include <threads.h>

static int32_t as_c11(int32_t status)
{
    if (status == EBUSY || status == ETIMEDOUT)
        return status == EBUSY ? thrd_busy : thrd_timedout;
    return status == 0 ? thrd_success : thrd_error;
}

static pthread_mutex_t *mutex_of(mtx_t *mutex)
{
    return (void *)mutex;
}

RIFFLE_EXPORT int mtx_lock(mtx_t *mutex)
{
    return RIFFLE_TAKES_TURNS ? as_c11(riffle_locks_take_mutex(mutex_of(mutex), NULL, 0, RIFFLE_CALLER))
                              : as_c11(RIFFLE_REAL(pthread_mutex_lock)(mutex_of(mutex)));
}

RIFFLE_EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline)
{
    if (RIFFLE_TAKES_TURNS)
        return as_c11(riffle_locks_take_mutex(mutex_of(mutex), deadline, CLOCK_REALTIME, RIFFLE_CALLER));
    RIFFLE_RETURN_REAL_UNTIL(mtx_timedlock, (mutex), CLOCK_REALTIME, false, result == thrd_timedout);
}

RIFFLE_EXPORT int mtx_trylock(mtx_t *mutex)
{
    return RIFFLE_TAKES_TURNS ? as_c11(riffle_locks_try_mutex(mutex_of(mutex), RIFFLE_CALLER))
                              : RIFFLE_REAL(mtx_trylock)(mutex);
}

RIFFLE_EXPORT int mtx_unlock(mtx_t *mutex)
{
    int32_t status = as_c11(RIFFLE_REAL(pthread_mutex_unlock)(mutex_of(mutex)));
    riffle_lock_site_leave(mutex);
    if (RIFFLE_TAKES_TURNS)
        riffle_core_step(RIFFLE_CALLER);
    return status;
}

RIFFLE_EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return RIFFLE_TAKES_TURNS
               ? as_c11(riffle_conditions_wait((void *)condition, mutex_of(mutex), NULL, 0, RIFFLE_CALLER))
               : RIFFLE_REAL(cnd_wait)(condition, mutex);
}

RIFFLE_EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    if (RIFFLE_TAKES_TURNS)
        return as_c11(riffle_conditions_wait((void *)condition, mutex_of(mutex), deadline, CLOCK_REALTIME,
                                             RIFFLE_CALLER));
    RIFFLE_RETURN_REAL_UNTIL(cnd_timedwait, (condition, mutex), CLOCK_REALTIME, false, result == thrd_timedout);
}

RIFFLE_EXPORT int cnd_signal(cnd_t *condition)
{
    riffle_conditions_wake(condition, 1, RIFFLE_CALLER);
    return RIFFLE_REAL(cnd_signal)(condition);
}

RIFFLE_EXPORT int cnd_broadcast(cnd_t *condition)
{
    riffle_conditions_wake(condition, UINT32_MAX, RIFFLE_CALLER);
    return RIFFLE_REAL(cnd_broadcast)(condition);
}

RIFFLE_EXPORT void call_once(once_flag *once, void (*initialise)(void))
{
    riffle_locks_await_once(&once->__data, RIFFLE_CALLER);
    RIFFLE_REAL(pthread_once)(&once->__data, initialise);
}

RIFFLE_EXPORT int thrd_join(thrd_t thread, int *value)
{
    if (RIFFLE_TAKES_TURNS)
        riffle_joining_await(thread, NULL, 0, RIFFLE_CALLER);
    void *returned;
    int32_t status = RIFFLE_REAL(pthread_join)(thread, &returned);
    if (status == 0 && value)
        *value = (int)(intptr_t)returned;
    return as_c11(status);
}

RIFFLE_EXPORT int thrd_sleep(const struct timespec *time, struct timespec *left)
{
    if (RIFFLE_TAKES_TURNS) {
        int32_t status = riffle_sleeps_sleep(CLOCK_REALTIME, 0, time, left, RIFFLE_CALLER);
        return status == 0 ? 0 : status == EINTR ? -1 : -2;
    }
    RIFFLE_RETURN_REAL(thrd_sleep, (time, left), riffle_nanoseconds(time), false, result == 0);
}

RIFFLE_EXPORT void thrd_yield(void)
{
    if (RIFFLE_TAKES_TURNS)
        riffle_idle_pools_yield();
    RIFFLE_REAL(thrd_yield)();
}
