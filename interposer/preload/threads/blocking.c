/* A thread of a team that blocked on the program's own mutex, or slept while it polled, would keep the baton
 * from the thread that it waits for. riffle's own locks are never held across a switch. */
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/threads/threads.h"
#include "scheduler/serial/core.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>

#define MAY_SWITCH (riffle_core_may_switch() && !riffle_is_infrastructure(__builtin_return_address(0)))

RIFFLE_EXPORT int sched_yield(void)
{
    riffle_core_let_others_run();
    return RIFFLE_REAL(sched_yield)();
}

static int lock_in_turn(pthread_mutex_t *mutex)
{
    int status;
    while ((status = pthread_mutex_trylock(mutex)) == EBUSY) {
        riffle_core_enter();
        riffle_core_wait((const _Atomic uint32_t *)&mutex->__data.__lock, 0, "for a mutex");
        riffle_core_leave();
    }
    return status;
}

RIFFLE_EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return MAY_SWITCH ? lock_in_turn(mutex) : RIFFLE_REAL(pthread_mutex_lock)(mutex);
}

/* POSIX lets a wait end for no reason, so the program tests its condition again. */
RIFFLE_EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    if (!MAY_SWITCH)
        return riffle_unscheduled_wait(condition, mutex);
    pthread_mutex_unlock(mutex);
    riffle_core_let_others_run();
    return lock_in_turn(mutex);
}

#define POLLED(name, parameter, attempt, is_busy) \
    RIFFLE_EXPORT int name(parameter)             \
    {                                             \
        while (MAY_SWITCH) {                      \
            int status = attempt(lock);           \
            if (!(is_busy))                       \
                return status;                    \
            riffle_core_let_others_run();         \
        }                                         \
        return RIFFLE_REAL(name)(lock);           \
    }

POLLED(pthread_rwlock_rdlock, pthread_rwlock_t *lock, pthread_rwlock_tryrdlock, status == EBUSY)
POLLED(pthread_rwlock_wrlock, pthread_rwlock_t *lock, pthread_rwlock_trywrlock, status == EBUSY)
POLLED(sem_wait, sem_t *lock, sem_trywait, status != 0 && errno == EAGAIN)
POLLED(pthread_spin_lock, pthread_spinlock_t *lock, pthread_spin_trylock, status == EBUSY)
