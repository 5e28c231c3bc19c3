/* Any signal that riffle took from the program's range could be one that it blocks, waits for or ignores. So
 * riffle shares the one that glibc keeps for setuid, which glibc lets no program handle or block, and which
 * debuggers pass on without stopping. glibc has set its handler by the time that a second thread runs. */
#include "interposer/preload/threads/threads.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/signals.h"
#include "scheduler/serial/core.h"

#include <unistd.h>

enum { SETUID_SIGNAL = __SIGRTMIN + 1 };

static pthread_once_t borrowing = PTHREAD_ONCE_INIT;

static bool take_sample(const siginfo_t *info, ucontext_t *context)
{
    if (info->si_code != SI_QUEUE || info->si_value.sival_ptr != &borrowing)
        return false;
    /* This thread may sleep here while the next one calls setuid, which waits for every thread. */
    RIFFLE_KERNEL(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){UINT64_C(1) << (SETUID_SIGNAL - 1)}, NULL,
                  sizeof(uint64_t));
    riffle_core_yield_if_spinning(context);
    return true;
}

static void borrow(void)
{
    riffle_signals_borrow(SETUID_SIGNAL, take_sample);
}

bool riffle_sampling_interrupt(pid_t thread)
{
    pthread_once(&borrowing, borrow);
    siginfo_t info = {.si_signo = SETUID_SIGNAL, .si_code = SI_QUEUE, .si_value.sival_ptr = &borrowing};
    return RIFFLE_KERNEL(rt_tgsigqueueinfo, getpid(), thread, SETUID_SIGNAL, &info) == 0;
}
