/* The ways to block, as they come through syscall(). */
#include "interposer/preload/threads/idle_pools.h"
#include "interposer/preload/threads/threads.h"
#include "interposer/preload/threads/turns.h"

#include <sys/syscall.h>
#include <unistd.h>

/* x86-64's numbers for what older headers lack. */
enum { CALL_IO_URING_ENTER = 426, CALL_EPOLL_PWAIT2 = 441, CALL_FUTEX_WAITV = 449, CALL_FUTEX_WAIT = 455 };

/* The watchdog can park a thread in a read, a write or a wait for a child, so those are not listed. */
static bool may_block(long number)
{
    static const bool listed[CALL_FUTEX_WAIT + 1] = {
        [SYS_futex] = true,        [CALL_FUTEX_WAITV] = true,    [CALL_FUTEX_WAIT] = true,
        [SYS_nanosleep] = true,    [SYS_clock_nanosleep] = true, [SYS_poll] = true,
        [SYS_ppoll] = true,        [SYS_select] = true,          [SYS_pselect6] = true,
        [SYS_epoll_wait] = true,   [SYS_epoll_pwait] = true,     [CALL_EPOLL_PWAIT2] = true,
        [SYS_pause] = true,        [SYS_rt_sigsuspend] = true,   [SYS_rt_sigtimedwait] = true,
        [SYS_semop] = true,        [SYS_semtimedop] = true,      [SYS_msgrcv] = true,
        [SYS_msgsnd] = true,       [SYS_mq_timedsend] = true,    [SYS_mq_timedreceive] = true,
        [SYS_io_getevents] = true, [CALL_IO_URING_ENTER] = true, [SYS_accept] = true,
        [SYS_accept4] = true,      [SYS_recvfrom] = true,        [SYS_recvmsg] = true,
        [SYS_waitid] = true};
    return number >= 0 && number <= CALL_FUTEX_WAIT && listed[number];
}

static int32_t integer_of(const void *word)
{
    return (int32_t)(intptr_t)word;
}

bool riffle_threads_serve_syscall(long *result, long number, void *const words[6], const void *caller)
{
    if (number == SYS_futex && riffle_futexes_serve(result, words, caller))
        return true;
    if (!riffle_core_owns_caller() || (number != SYS_sched_yield && !may_block(number)))
        return false;
    bool takes_turns = riffle_turns_of(caller) == RIFFLE_TURNS_ALL;
    if (number == SYS_sched_yield) {
        if (takes_turns)
            riffle_idle_pools_yield();
        return false;
    }
    if (takes_turns && number == SYS_nanosleep) {
        *result = riffle_as_errno(riffle_sleeps_sleep(CLOCK_MONOTONIC, 0, words[0], words[1], caller));
    } else if (takes_turns && number == SYS_clock_nanosleep &&
               riffle_clock_of(integer_of(words[0])) != RIFFLE_CLOCK_PROCESSOR) {
        *result = riffle_as_errno(
            riffle_sleeps_sleep(integer_of(words[0]), integer_of(words[1]), words[2], words[3], caller));
    } else {
        bool has_begun = riffle_core_begin_call(takes_turns);
        if (!riffle_waits_serve_syscall(result, number, words, caller))
            *result = RIFFLE_REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
        riffle_core_end_call(has_begun);
    }
    return true;
}
