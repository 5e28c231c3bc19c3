/* The seccomp filter under which every process of a run lives.
 *
 * It traps each system call that could change a file, unless the call carries the view's pass. So a call that
 * no stand-in catches still goes through the view, in the handler of SIGSYS; and a process that has lost the
 * preload ends at its first write, before it does harm. The filter costs other calls nothing. */
#ifndef RIFFLE_START_FILTER_H
#define RIFFLE_START_FILTER_H

#include "interposer/preload/base/kernel.h"

#include <signal.h>
#include <stdbool.h>

/* In the sixth argument of `mkdirat`: asks whether the filter is there. It also tells a tracer that the preload
 * can take over. */
#define RIFFLE_FILTER_QUESTION INT64_C(0x726966666c653f32)
/* Both the errno of that answer, and the mark of the filter's signals. No real errno is this large. */
enum { RIFFLE_FILTER_SIGN = 1021 };

static inline bool riffle_filter_ask(void)
{
    const int64_t arguments[] = {-1, 0, 0, 0, 0, RIFFLE_FILTER_QUESTION};
    bool is_there = riffle_kernel_call(SYS_mkdirat, arguments) == -RIFFLE_FILTER_SIGN;
    __asm__ volatile("xorl %%r9d, %%r9d" : : : "r9", "cc");
    return is_there;
}

static inline bool riffle_filter_has_sent(const siginfo_t *info)
{
    return info->si_signo == SIGSYS && info->si_code > 0 && info->si_errno == RIFFLE_FILTER_SIGN;
}

/* For the calling thread, and all that it starts. Returns 0 or a negated errno. */
int64_t riffle_filter_install(void);

#endif
