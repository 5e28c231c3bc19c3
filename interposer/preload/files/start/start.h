/* Starts a program as the run sees it, with riffle's variables, and under a tracer where the preload is not
 * enough. All of it is safe between vfork and exec. */
#ifndef RIFFLE_START_START_H
#define RIFFLE_START_START_H

#include "interposer/preload/base/kernel.h"

#include <stdbool.h>

/* These two return only for a failure, as a negated errno. */
int64_t riffle_exec(const char *path, char *const *words, char *const *variables);
/* Looks a bare name up in PATH. `tries_shell` takes a file of no known format for a shell script. */
int64_t riffle_exec_searching(const char *name, char *const *words, char *const *variables, bool tries_shell);

typedef enum {
    RIFFLE_PROGRAM_ORDINARY, /* or one that cannot be read, or that the kernel will refuse */
    RIFFLE_PROGRAM_SCRIPT,
    RIFFLE_PROGRAM_STATIC,
    RIFFLE_PROGRAM_OTHER_LIBC, /* whose loader would fail on the preload */
    RIFFLE_PROGRAM_GO,         /* which makes its own system calls even where it loads libc */
    RIFFLE_PROGRAM_32_BIT
} riffle_program_kind;

typedef struct {
    riffle_program_kind kind;
    bool needs_privilege; /* it is set-user-ID or set-group-ID, to someone else */
    char first_line[256]; /* of a script, after "#!", and as long as Linux reads */
} riffle_program;

/* Tells from a program's file whether the preload can reach it. `path` is for the kernel. */
riffle_program riffle_program_inspect(const char *path);

/* Puts the calling thread under a tracer, and takes it out again: see guard/tracer.c. False where the system
 * forbids tracing, or a debugger is tracing already. */
bool riffle_tracing_begin(bool follows);
void riffle_tracing_end(void);

/* Starts a child that shares its parent's memory until it calls exec or ends, as under vfork, but on a stack of
 * its own. Returns its id, or a negated errno. `more_flags` has its exit signal, and CLONE_PIDFD where
 * `process_file` is wanted. Block all signals first: a handler must not run in it. */
int64_t riffle_child_start(int (*body)(void *), void *context, char *stack_top, int32_t more_flags,
                           int *process_file);

/* filter.c. The seccomp filter under which every process of a run lives.
 *
 * It traps each system call that could change a file, unless the call carries the view's pass. So a call that
 * no stand-in catches still goes through the view, in the handler of SIGSYS; and a process that has lost the
 * preload ends at its first write, before it does harm. The filter costs other calls nothing. */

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
