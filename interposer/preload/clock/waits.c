#include "interposer/preload/clock/waits.h"

#include "interposer/preload/base/real.h"
#include "scheduler/serial/core.h"

#include <aio.h>
#include <errno.h>
#include <mqueue.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <threads.h>
#include <unistd.h>

#define MILLION INT64_C(1000000)

/* A wait of that length, before which other threads get a turn. */
static riffle_wait begin_sleep(int64_t nanoseconds)
{
    riffle_wait wait = riffle_clock_wait_for(nanoseconds);
    if (wait.real_span > 0)
        riffle_core_let_others_run();
    if (nanoseconds != 0)
        riffle_core_expect_sleep();
    return wait;
}

riffle_wait riffle_waits_translate(struct timespec *deadline, clockid_t id)
{
    riffle_core_expect_sleep();
    int64_t held = riffle_nanoseconds(deadline);
    if (held < 0)
        return (riffle_wait){0};
    if (id == RIFFLE_UNNAMED_CLOCK)
        id = riffle_clock_near(deadline) == RIFFLE_CLOCK_CALENDAR ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    riffle_wait wait = riffle_clock_wait_until(held, riffle_clock_of(id));
    struct timespec now;
    if (RIFFLE_REAL(clock_gettime)(id, &now) == 0)
        *deadline = riffle_timespec(riffle_nanoseconds(&now) + wait.real_span);
    return wait;
}

#define WAIT_FOR(type, name, parameters, arguments, nanoseconds, timed_out)       \
    RIFFLE_EXPORT type name(SPREAD parameters)                                    \
    {                                                                             \
        riffle_wait wait = begin_sleep(RIFFLE_CLOCK_IS_HELD ? (nanoseconds) : 0); \
        type result = RIFFLE_REAL(name)(SPREAD arguments);                        \
        if (timed_out)                                                            \
            riffle_clock_end_wait(wait);                                          \
        return result;                                                            \
    }

#define FAILED_WITH(error) (result < 0 && errno == (error))

WAIT_FOR(unsigned, sleep, (unsigned seconds), (seconds), (seconds * RIFFLE_BILLION), result == 0)
WAIT_FOR(int, usleep, (useconds_t microseconds), (microseconds), (microseconds * INT64_C(1000)), result == 0)
WAIT_FOR(int, nanosleep, (const struct timespec *time, struct timespec *left), (time, left),
         riffle_nanoseconds(time), result == 0)
WAIT_FOR(int, thrd_sleep, (const struct timespec *time, struct timespec *left), (time, left),
         riffle_nanoseconds(time), result == 0)
WAIT_FOR(int, poll, (struct pollfd * files, nfds_t count, int milliseconds), (files, count, milliseconds),
         (milliseconds * MILLION), result == 0)
WAIT_FOR(int, ppoll, (struct pollfd * files, nfds_t count, const struct timespec *time, const sigset_t *mask),
         (files, count, time, mask), riffle_nanoseconds(time), result == 0)
WAIT_FOR(int, epoll_wait, (int set, struct epoll_event *events, int count, int milliseconds),
         (set, events, count, milliseconds), (milliseconds * MILLION), result == 0)
WAIT_FOR(int, epoll_pwait,
         (int set, struct epoll_event *events, int count, int milliseconds, const sigset_t *mask),
         (set, events, count, milliseconds, mask), (milliseconds * MILLION), result == 0)
#if __GLIBC_PREREQ(2, 35)
WAIT_FOR(int, epoll_pwait2,
         (int set, struct epoll_event *events, int count, const struct timespec *time, const sigset_t *mask),
         (set, events, count, time, mask), riffle_nanoseconds(time), result == 0)
#endif
WAIT_FOR(int, select, (int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *time),
         (count, reads, writes, errors, time), riffle_waits_nanoseconds(time), result == 0)
WAIT_FOR(int, pselect,
         (int count, fd_set *reads, fd_set *writes, fd_set *errors, const struct timespec *time,
          const sigset_t *mask),
         (count, reads, writes, errors, time, mask), riffle_nanoseconds(time), result == 0)
WAIT_FOR(int, sigtimedwait, (const sigset_t *signals, siginfo_t *found, const struct timespec *time),
         (signals, found, time), riffle_nanoseconds(time), FAILED_WITH(EAGAIN))
WAIT_FOR(int, semtimedop, (int set, struct sembuf *operations, size_t count, const struct timespec *time),
         (set, operations, count, time), riffle_nanoseconds(time), FAILED_WITH(EAGAIN))
WAIT_FOR(int, aio_suspend, (const struct aiocb *const list[], int count, const struct timespec *time),
         (list, count, time), riffle_nanoseconds(time), FAILED_WITH(EAGAIN))
RIFFLE_OTHER_NAME(aio_suspend64, aio_suspend)
WAIT_FOR(int, gai_suspend, (const struct gaicb *const list[], int count, const struct timespec *time),
         (list, count, time), riffle_nanoseconds(time), result == EAI_AGAIN)

/* What fortified programs call. NOLINTBEGIN(bugprone-reserved-identifier) */
WAIT_FOR(int, __poll_chk, (struct pollfd * files, nfds_t count, int milliseconds, size_t size),
         (files, count, milliseconds, size), (milliseconds * MILLION), result == 0)
WAIT_FOR(int, __ppoll_chk,
         (struct pollfd * files, nfds_t count, const struct timespec *time, const sigset_t *mask, size_t size),
         (files, count, time, mask, size), riffle_nanoseconds(time), result == 0)
/* NOLINTEND(bugprone-reserved-identifier) */

/* The deadline is each one's last parameter. Some take NULL for none, although headers say otherwise. */
#define WAIT_UNTIL(type, name, parameters, arguments, id, timed_out)                                       \
    RIFFLE_EXPORT type name(SPREAD parameters, const struct timespec *deadline)                            \
    {                                                                                                      \
        const struct timespec *volatile given = deadline;                                                  \
        struct timespec real_deadline = given ? *given : (struct timespec){0};                             \
        riffle_wait wait =                                                                                 \
            given && RIFFLE_CLOCK_IS_HELD ? riffle_waits_translate(&real_deadline, id) : (riffle_wait){0}; \
        type result = RIFFLE_REAL(name)(SPREAD arguments, given ? &real_deadline : given);                 \
        if (timed_out)                                                                                     \
            riffle_clock_end_wait(wait);                                                                   \
        return result;                                                                                     \
    }

#define PTHREAD_WAIT_UNTIL(name, parameters, arguments, id) \
    WAIT_UNTIL(int, name, parameters, arguments, id, result == ETIMEDOUT)

PTHREAD_WAIT_UNTIL(pthread_cond_timedwait, (pthread_cond_t * condition, pthread_mutex_t *mutex),
                   (condition, mutex), RIFFLE_UNNAMED_CLOCK)
PTHREAD_WAIT_UNTIL(pthread_cond_clockwait, (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t id),
                   (condition, mutex, id), id)
PTHREAD_WAIT_UNTIL(pthread_mutex_timedlock, (pthread_mutex_t * mutex), (mutex), CLOCK_REALTIME)
PTHREAD_WAIT_UNTIL(pthread_mutex_clocklock, (pthread_mutex_t * mutex, clockid_t id), (mutex, id), id)
PTHREAD_WAIT_UNTIL(pthread_rwlock_timedrdlock, (pthread_rwlock_t * lock), (lock), CLOCK_REALTIME)
PTHREAD_WAIT_UNTIL(pthread_rwlock_timedwrlock, (pthread_rwlock_t * lock), (lock), CLOCK_REALTIME)
PTHREAD_WAIT_UNTIL(pthread_rwlock_clockrdlock, (pthread_rwlock_t * lock, clockid_t id), (lock, id), id)
PTHREAD_WAIT_UNTIL(pthread_rwlock_clockwrlock, (pthread_rwlock_t * lock, clockid_t id), (lock, id), id)
PTHREAD_WAIT_UNTIL(pthread_timedjoin_np, (pthread_t thread, void **value), (thread, value), CLOCK_REALTIME)
PTHREAD_WAIT_UNTIL(pthread_clockjoin_np, (pthread_t thread, void **value, clockid_t id), (thread, value, id),
                   id)
WAIT_UNTIL(int, sem_timedwait, (sem_t * semaphore), (semaphore), CLOCK_REALTIME, FAILED_WITH(ETIMEDOUT))
WAIT_UNTIL(int, sem_clockwait, (sem_t * semaphore, clockid_t id), (semaphore, id), id, FAILED_WITH(ETIMEDOUT))
WAIT_UNTIL(int, cnd_timedwait, (cnd_t * condition, mtx_t *mutex), (condition, mutex), CLOCK_REALTIME,
           result == thrd_timedout)
WAIT_UNTIL(int, mtx_timedlock, (mtx_t * mutex), (mutex), CLOCK_REALTIME, result == thrd_timedout)
WAIT_UNTIL(int, mq_timedsend, (mqd_t queue, const char *message, size_t size, unsigned priority),
           (queue, message, size, priority), CLOCK_REALTIME, FAILED_WITH(ETIMEDOUT))
WAIT_UNTIL(ssize_t, mq_timedreceive, (mqd_t queue, char *message, size_t size, unsigned *priority),
           (queue, message, size, priority), CLOCK_REALTIME, FAILED_WITH(ETIMEDOUT))

RIFFLE_EXPORT int clock_nanosleep(clockid_t id, int flags, const struct timespec *time, struct timespec *left)
{
    struct timespec real_time = *time;
    riffle_wait wait = {0};
    if (RIFFLE_CLOCK_IS_HELD) {
        wait = riffle_clock_wait_for(flags & TIMER_ABSTIME ? 0 : riffle_nanoseconds(time));
        riffle_core_let_others_run();
        riffle_core_expect_sleep();
        if (flags & TIMER_ABSTIME)
            wait = riffle_waits_translate(&real_time, id);
    }
    int result = RIFFLE_REAL(clock_nanosleep)(id, flags, &real_time, left);
    if (result == 0)
        riffle_clock_end_wait(wait);
    return result;
}
