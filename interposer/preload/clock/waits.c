/* Fortified headers define some of these functions inline. */
#undef _FORTIFY_SOURCE

#include "interposer/preload/clock/waits.h"

#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/clock/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define IS_HELD riffle_clock_is_held_for(__builtin_return_address(0))
#define SPREAD(...) __VA_ARGS__

static int64_t nanoseconds_of(const struct timespec *span)
{
    return span && span->tv_sec < INT32_MAX ? span->tv_sec * RIFFLE_BILLION + span->tv_nsec : 0;
}

static void before_sleep(void)
{
    if (riffle_waits_let_others_run)
        riffle_waits_let_others_run();
}

/* Each returns 0 when its whole time has passed. */
#define WAIT_FOR(type, name, parameters, arguments, nanoseconds) \
    RIFFLE_EXPORT type name(SPREAD parameters)                   \
    {                                                            \
        int64_t span = IS_HELD ? (nanoseconds) : 0;              \
        if (span > 0)                                            \
            before_sleep();                                      \
        type result = RIFFLE_REAL(name)(SPREAD arguments);       \
        if (result == 0 && span > 0)                             \
            riffle_clock_add_sleep(span);                        \
        return result;                                           \
    }

WAIT_FOR(unsigned, sleep, (unsigned seconds), (seconds), seconds *RIFFLE_BILLION)
WAIT_FOR(int, usleep, (useconds_t microseconds), (microseconds), microseconds *INT64_C(1000))
WAIT_FOR(int, nanosleep, (const struct timespec *time, struct timespec *left), (time, left),
         nanoseconds_of(time))
WAIT_FOR(int, poll, (struct pollfd * files, nfds_t count, int milliseconds), (files, count, milliseconds),
         milliseconds *INT64_C(1000000))
WAIT_FOR(int, ppoll, (struct pollfd * files, nfds_t count, const struct timespec *time, const sigset_t *mask),
         (files, count, time, mask), nanoseconds_of(time))
WAIT_FOR(int, epoll_wait, (int set, struct epoll_event *events, int count, int milliseconds),
         (set, events, count, milliseconds), milliseconds *INT64_C(1000000))
WAIT_FOR(int, select, (int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *time),
         (count, reads, writes, errors, time),
         time ? nanoseconds_of(&(struct timespec){time->tv_sec, time->tv_usec * 1000}) : 0)
WAIT_FOR(int, pselect,
         (int count, fd_set *reads, fd_set *writes, fd_set *errors, const struct timespec *time,
          const sigset_t *mask),
         (count, reads, writes, errors, time, mask), nanoseconds_of(time))

/* The deadline is each one's last parameter. */
#define WAIT_UNTIL(name, parameters, arguments, timed_out)                     \
    RIFFLE_EXPORT int name(SPREAD parameters, const struct timespec *deadline) \
    {                                                                          \
        struct timespec real_deadline = *deadline;                             \
        int64_t span = IS_HELD ? riffle_clock_translate(&real_deadline) : 0;   \
        int result = RIFFLE_REAL(name)(SPREAD arguments, &real_deadline);      \
        if (timed_out)                                                         \
            riffle_clock_add_sleep(span);                                      \
        return result;                                                         \
    }

WAIT_UNTIL(pthread_cond_timedwait, (pthread_cond_t * condition, pthread_mutex_t *mutex), (condition, mutex),
           result == ETIMEDOUT)
WAIT_UNTIL(pthread_cond_clockwait, (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t id),
           (condition, mutex, id), result == ETIMEDOUT)
WAIT_UNTIL(pthread_mutex_timedlock, (pthread_mutex_t * mutex), (mutex), result == ETIMEDOUT)
WAIT_UNTIL(pthread_mutex_clocklock, (pthread_mutex_t * mutex, clockid_t id), (mutex, id), result == ETIMEDOUT)
WAIT_UNTIL(pthread_rwlock_timedrdlock, (pthread_rwlock_t * lock), (lock), result == ETIMEDOUT)
WAIT_UNTIL(pthread_rwlock_timedwrlock, (pthread_rwlock_t * lock), (lock), result == ETIMEDOUT)
WAIT_UNTIL(pthread_rwlock_clockrdlock, (pthread_rwlock_t * lock, clockid_t id), (lock, id), result == ETIMEDOUT)
WAIT_UNTIL(pthread_rwlock_clockwrlock, (pthread_rwlock_t * lock, clockid_t id), (lock, id), result == ETIMEDOUT)
WAIT_UNTIL(sem_timedwait, (sem_t * semaphore), (semaphore), result != 0 && errno == ETIMEDOUT)
WAIT_UNTIL(sem_clockwait, (sem_t * semaphore, clockid_t id), (semaphore, id), result != 0 && errno == ETIMEDOUT)
WAIT_UNTIL(cnd_timedwait, (cnd_t * condition, mtx_t *mutex), (condition, mutex), result == thrd_timedout)

RIFFLE_EXPORT int clock_nanosleep(clockid_t id, int flags, const struct timespec *time, struct timespec *left)
{
    struct timespec real_time = *time;
    int64_t span = 0;
    if (IS_HELD) {
        before_sleep();
        span = flags & TIMER_ABSTIME ? riffle_clock_translate(&real_time) : nanoseconds_of(time);
    }
    int result = RIFFLE_REAL(clock_nanosleep)(id, flags, &real_time, left);
    if (result == 0)
        riffle_clock_add_sleep(span);
    return result;
}

/* libstdc++ waits for a future with the bare system call. */
bool riffle_waits_serve_syscall(long *result, long number, void *const words[6], const void *caller)
{
    if (number != SYS_futex || ((uintptr_t)words[1] & 0x7F) != FUTEX_WAIT_BITSET || !words[3] ||
        !riffle_clock_is_held_for(caller))
        return false;
    struct timespec real_deadline = *(const struct timespec *)words[3];
    int64_t span = riffle_clock_translate(&real_deadline);
    *result = RIFFLE_REAL(syscall)(number, words[0], words[1], words[2], &real_deadline, words[4], words[5]);
    if (*result != 0 && errno == ETIMEDOUT)
        riffle_clock_add_sleep(span);
    return true;
}
