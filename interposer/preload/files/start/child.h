/* A child that shares its parent's memory until it calls exec or ends, as under vfork, but on a stack of its
 * own. */
#ifndef RIFFLE_START_CHILD_H
#define RIFFLE_START_CHILD_H

#include "interposer/preload/base/kernel.h"

#include <errno.h>
#include <sched.h>

/* glibc's second name for clone. ThreadSanitizer takes a call of the first for a fork. */
int __clone(int (*body)(void *), void *stack_top, int flags, void *context, ...);

/* Returns the child's id, or a negated errno. `more_flags` has its exit signal, and
 * CLONE_PIDFD where `process_file` is wanted. Block all signals first: a handler must not run in it. */
static inline int64_t riffle_child_start(int (*body)(void *), void *context, char *stack_top,
                                         int32_t more_flags, int *process_file)
{
    int32_t child = __clone(body, stack_top - (uintptr_t)stack_top % 16, CLONE_VM | CLONE_VFORK | more_flags,
                            context, process_file);
    return child < 0 ? -errno : child;
}

#endif
