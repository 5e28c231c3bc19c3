/* The clock's calls as they come through syscall(). libstdc++ and Rust wait for a futex that way. */
#include "interposer/preload/base/real.h"
#include "interposer/preload/clock/waits.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* x86-64's numbers for what older headers lack. */
enum { CALL_EPOLL_PWAIT2 = 441, CALL_FUTEX_WAITV = 449, CALL_FUTEX_WAIT = 455, OPERATION_LOCK_PI2 = 13 };

typedef enum { NO_TIME, DEADLINE, SPAN, SPAN_IN_MICROSECONDS, MILLISECONDS } time_form;

typedef struct {
    time_form form;
    uint32_t place;    /* of the time among the arguments */
    int32_t timed_out; /* the errno that says so; or 0, where a result of 0 does */
    clockid_t id;      /* of a deadline */
} timed_call;

static int32_t integer_of(const void *word)
{
    return (int32_t)(intptr_t)word;
}

static timed_call describe_futex(int32_t operation)
{
    switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return (timed_call){SPAN, 3, ETIMEDOUT, 0};
    case FUTEX_LOCK_PI:
        return (timed_call){DEADLINE, 3, ETIMEDOUT, CLOCK_REALTIME};
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
    case OPERATION_LOCK_PI2:
        return (timed_call){DEADLINE, 3, ETIMEDOUT,
                            operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC};
    default:
        return (timed_call){0};
    }
}

static timed_call describe(long number, void *const words[6])
{
    static const timed_call fixed[CALL_EPOLL_PWAIT2 + 1] = {
        [SYS_mq_timedsend] = {DEADLINE, 4, ETIMEDOUT, CLOCK_REALTIME},
        [SYS_mq_timedreceive] = {DEADLINE, 4, ETIMEDOUT, CLOCK_REALTIME},
        [SYS_nanosleep] = {SPAN, 0, 0, 0},
        [SYS_ppoll] = {SPAN, 2, 0, 0},
        [CALL_EPOLL_PWAIT2] = {SPAN, 3, 0, 0},
        [SYS_pselect6] = {SPAN, 4, 0, 0},
        [SYS_io_getevents] = {SPAN, 4, 0, 0},
        [SYS_rt_sigtimedwait] = {SPAN, 2, EAGAIN, 0},
        [SYS_semtimedop] = {SPAN, 3, EAGAIN, 0},
        [SYS_select] = {SPAN_IN_MICROSECONDS, 4, 0, 0},
        [SYS_poll] = {MILLISECONDS, 2, 0, 0},
        [SYS_epoll_wait] = {MILLISECONDS, 3, 0, 0},
        [SYS_epoll_pwait] = {MILLISECONDS, 3, 0, 0}};
    switch (number) {
    case SYS_futex:
        return describe_futex(integer_of(words[1]));
    case CALL_FUTEX_WAITV:
        return (timed_call){DEADLINE, 3, ETIMEDOUT, integer_of(words[4])};
    case CALL_FUTEX_WAIT:
        return (timed_call){DEADLINE, 4, ETIMEDOUT, integer_of(words[5])};
    case SYS_clock_nanosleep:
        return (timed_call){integer_of(words[1]) & TIMER_ABSTIME ? DEADLINE : SPAN, 2, 0, integer_of(words[0])};
    default:
        return number >= 0 && number <= CALL_EPOLL_PWAIT2 ? fixed[number] : (timed_call){0};
    }
}

static long call(long number, void *const words[6])
{
    return RIFFLE_REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static long wait_in_call(long number, void *const given[6], timed_call timed)
{
    void *words[6];
    memcpy(words, given, sizeof words);
    const void *time = words[timed.place];
    struct timespec real_deadline;
    riffle_wait wait;
    if (timed.form == DEADLINE) {
        real_deadline = *(const struct timespec *)time;
        words[timed.place] = &real_deadline;
        wait = riffle_waits_translate(&real_deadline, timed.id);
    } else if (timed.form == MILLISECONDS) {
        wait = riffle_clock_wait_for(integer_of(time) * INT64_C(1000000));
    } else {
        wait = riffle_clock_wait_for(timed.form == SPAN ? riffle_nanoseconds(time)
                                                        : riffle_waits_nanoseconds(time));
    }
    long result = call(number, words);
    if (timed.timed_out ? result < 0 && errno == timed.timed_out : result == 0)
        riffle_clock_end_wait(wait);
    return result;
}

static long set_timer(long number, void *const words[6])
{
    struct itimerspec value = *(const struct itimerspec *)words[2];
    long flags = riffle_kernel_timers_translate(&value, integer_of(words[1]), integer_of(words[0]),
                                                number == SYS_timerfd_settime);
    return RIFFLE_REAL(syscall)(number, words[0], flags, &value, words[3]);
}

/* The kernel goes first, and so checks the arguments. */
static long read_clock(long number, void *const words[6])
{
    long result = call(number, words);
    if (result < 0)
        return result;
    if (number == SYS_clock_gettime)
        *(struct timespec *)words[1] =
            riffle_timespec(riffle_clock_read(riffle_clock_of(integer_of(words[0]))));
    else if (number == SYS_time)
        result = riffle_clock_read(RIFFLE_CLOCK_SECONDS) / RIFFLE_BILLION;
    if (number == SYS_time && words[0])
        *(time_t *)words[0] = result;
    else if (number == SYS_gettimeofday && words[0])
        *(struct timeval *)words[0] = riffle_timeval(riffle_clock_read(RIFFLE_CLOCK_CALENDAR));
    return result;
}

bool riffle_waits_serve_syscall(long *result, long number, void *const words[6], const void *caller)
{
    timed_call timed = describe(number, words);
    bool waits = timed.form != NO_TIME && words[timed.place];
    bool sets_timer = (number == SYS_timerfd_settime || number == SYS_timer_settime) && words[2];
    bool reads = number == SYS_clock_gettime || number == SYS_gettimeofday || number == SYS_time;
    if (!(waits || sets_timer || reads) || !riffle_clock_is_held_for(caller))
        return false;

    if (waits)
        *result = wait_in_call(number, words, timed);
    else
        *result = sets_timer ? set_timer(number, words) : read_clock(number, words);
    return true;
}
