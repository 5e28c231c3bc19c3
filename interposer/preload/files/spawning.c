/* posix_spawn. libc's own opens files and starts the program in a child that has all signals blocked, where
 * neither the stand-ins nor the guard's handler can reach. */
#include "interposer/preload/files/stand_ins.h"
#include "interposer/preload/files/start/start.h"

#include <sched.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only the pages that it touches cost anything, and it must hold copies of the longest command line. */
enum { STACK_SIZE = 8 << 20, EXIT_CANNOT_START = 127, LAST_SIGNAL = 64 };

/* How glibc keeps each of a posix_spawn_file_actions_t's actions. It only ever adds kinds, at the end. */
typedef struct {
    enum { CLOSE, DUPLICATE, OPEN, CHANGE_TO_PATH, CHANGE_TO_FILE, CLOSE_FROM, TAKE_TERMINAL } kind;
    union {
        struct {
            int file, copy;
        };
        struct {
            int file;
            const char *path;
            int flags;
            mode_t mode;
        } open;
        const char *path;
    };
} file_action;

typedef struct {
    const char *path;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    char *const *words, *const *variables;
    bool searches;
    uint64_t mask;
    int64_t failure;
} spawn_orders;

static int64_t call_in_view(int64_t number, const char *path, int64_t flags, int64_t mode)
{
    int64_t arguments[6] = {(int64_t)path, flags, mode};
    if (!riffle_view_is_active())
        return riffle_kernel_call(number, arguments);
    int64_t result = riffle_files_call(number, arguments);
    return result < 0 ? -errno : result;
}

static int64_t open_as(const file_action *action)
{
    RIFFLE_KERNEL(close, action->open.file);
    int64_t file = call_in_view(SYS_open, action->open.path, action->open.flags, action->open.mode);
    if (file < 0 || file == action->open.file)
        return file;
    int64_t status = RIFFLE_KERNEL(dup2, file, action->open.file);
    RIFFLE_KERNEL(close, file);
    return status;
}

static int64_t close_from(int32_t first)
{
    struct rlimit limit = {0};
    if (RIFFLE_KERNEL(close_range, first, UINT32_MAX) != 0 &&
        RIFFLE_KERNEL(getrlimit, RLIMIT_NOFILE, &limit) == 0)
        for (rlim_t file = (rlim_t)first; file < limit.rlim_cur; file++)
            RIFFLE_KERNEL(close, file);
    return 0;
}

static int64_t carry_out(const file_action *action)
{
    pid_t group = (pid_t)RIFFLE_KERNEL(getpgid, 0);
    switch (action->kind) {
    case CLOSE:
        RIFFLE_KERNEL(close, action->file);
        return 0;
    case DUPLICATE:
        return action->file == action->copy ? RIFFLE_KERNEL(fcntl, action->file, F_SETFD, 0)
                                            : RIFFLE_KERNEL(dup2, action->file, action->copy);
    case OPEN:
        return open_as(action);
    case CHANGE_TO_PATH:
        return call_in_view(SYS_chdir, action->path, 0, 0);
    case CHANGE_TO_FILE:
        return RIFFLE_KERNEL(fchdir, action->file);
    case CLOSE_FROM:
        return close_from(action->file);
    case TAKE_TERMINAL:
        return RIFFLE_KERNEL(ioctl, action->file, TIOCSPGRP, &group);
    }
    return -ENOSYS;
}

/* The program's handlers must not run in a child that shares its memory. */
static void reset_signals(uint64_t also_ignored)
{
    for (int32_t number = 1; number <= LAST_SIGNAL; number++) {
        uint64_t action[4] = {0}, usual[4] = {0};
        RIFFLE_KERNEL(rt_sigaction, number, NULL, action, sizeof(uint64_t));
        if (action[0] > (uint64_t)SIG_IGN || also_ignored >> (number - 1) & 1)
            RIFFLE_KERNEL(rt_sigaction, number, usual, NULL, sizeof(uint64_t));
    }
}

static int64_t apply(const posix_spawnattr_t *attributes)
{
    int32_t flags = attributes->__flags;
    int64_t status = 0;
    reset_signals(flags & POSIX_SPAWN_SETSIGDEF ? attributes->__sd.__val[0] : 0);
    if (flags & POSIX_SPAWN_SETSCHEDULER)
        status = RIFFLE_KERNEL(sched_setscheduler, 0, attributes->__policy, &attributes->__sp);
    else if (flags & POSIX_SPAWN_SETSCHEDPARAM)
        status = RIFFLE_KERNEL(sched_setparam, 0, &attributes->__sp);
    if (status >= 0 && flags & POSIX_SPAWN_SETSID)
        status = RIFFLE_KERNEL(setsid, 0);
    if (status >= 0 && flags & POSIX_SPAWN_SETPGROUP)
        status = RIFFLE_KERNEL(setpgid, 0, attributes->__pgrp);
    if (status >= 0 && flags & POSIX_SPAWN_RESETIDS)
        status = RIFFLE_KERNEL(setresgid, -1, RIFFLE_KERNEL(getgid, 0), -1);
    if (status >= 0 && flags & POSIX_SPAWN_RESETIDS)
        status = RIFFLE_KERNEL(setresuid, -1, RIFFLE_KERNEL(getuid, 0), -1);
    return status;
}

static int become_program(void *context)
{
    spawn_orders *orders = context;
    const posix_spawnattr_t *attributes = orders->attributes;
    int64_t status = apply(attributes);
    for (int32_t i = 0; status >= 0 && orders->actions && i < orders->actions->__used; i++)
        status = carry_out((const file_action *)orders->actions->__actions + i);
    riffle_kernel_set_mask(attributes->__flags & POSIX_SPAWN_SETSIGMASK ? attributes->__ss.__val[0]
                                                                        : orders->mask);
    if (status >= 0)
        status = orders->searches ? riffle_exec_searching(orders->path, orders->words, orders->variables, false)
                                  : riffle_exec(orders->path, orders->words, orders->variables);
    orders->failure = status;
    return EXIT_CANNOT_START;
}

/* `started` gets the child's id, or with `by_file` a descriptor for it. */
static int spawn(int *started, bool by_file, spawn_orders orders)
{
    static const posix_spawnattr_t no_attributes;
    int callers_errno = errno;
    riffle_starting_prepare();
    orders.attributes = orders.attributes ? orders.attributes : &no_attributes;
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return errno;
    orders.mask = riffle_kernel_set_mask(RIFFLE_ALL_SIGNALS);
    int file = -1;
    int64_t child = riffle_child_start(become_program, &orders, stack + STACK_SIZE,
                                       SIGCHLD | (by_file ? CLONE_PIDFD : 0), &file);
    if (orders.failure) {
        RIFFLE_KERNEL(wait4, child, NULL, 0);
        RIFFLE_KERNEL(close, file);
    } else if (child > 0 && started) {
        *started = by_file ? file : (int)child;
    }
    riffle_kernel_set_mask(orders.mask);
    munmap(stack, STACK_SIZE);
    errno = callers_errno;
    return (int)-(child < 0 ? child : orders.failure);
}

#define SPAWN(name, searches, by_file)                                                                        \
    RIFFLE_EXPORT int name(pid_t *started, const char *path, const posix_spawn_file_actions_t *actions,       \
                           const posix_spawnattr_t *attributes, char *const words[], char *const variables[]) \
    {                                                                                                         \
        return spawn(started, by_file,                                                                        \
                     (spawn_orders){path, actions, attributes, words, variables, searches, 0, 0});            \
    }

SPAWN(posix_spawn, false, false)
SPAWN(posix_spawnp, true, false)
SPAWN(pidfd_spawn, false, true)
SPAWN(pidfd_spawnp, true, true)
