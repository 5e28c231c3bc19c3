/* All of this runs after a fork in a threaded process, so it keeps to async-signal-safe calls. */
#include "sweep/execute/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REPORT = 3, FIRST_FOREIGN_FILE, MOST_FILES = 1 << 16, ROUNDS_OF_KILLING = 500 };

/* It comes when the thread that started the keeper dies, which may be before the rest of riffle has. */
#define RIFFLE_DIED SIGPWR

/* Enough for mpirun or srun to end their ranks, and to remove their shared memory. */
static const struct timespec grace = {.tv_sec = 1}, between_rounds = {.tv_nsec = 10000000};

static pid_t read_number(const char *text)
{
    pid_t number = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        number = 10 * number + (*text - '0');
    return number;
}

static pid_t parent_of(int processes, const char *name)
{
    char text[512] = "";
    int folder = openat(processes, name, O_RDONLY | O_DIRECTORY), file = openat(folder, "stat", O_RDONLY);
    const char *after_name = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    close(folder);
    return after_name ? read_number(after_name + strlen(") S ")) : 0;
}

static void kill_children(void)
{
    _Alignas(struct dirent64) char entries[4096];
    int processes = open("/proc", O_RDONLY | O_DIRECTORY);
    for (ssize_t size; (size = getdents64(processes, entries, sizeof entries)) > 0;)
        for (const struct dirent64 *entry = (void *)entries; (const char *)entry < entries + size;
             entry = (const void *)((const char *)entry + entry->d_reclen))
            if (read_number(entry->d_name) > 0 && parent_of(processes, entry->d_name) == getpid())
                kill(read_number(entry->d_name), SIGKILL);
    close(processes);
}

static bool has_children(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return reaped == 0;
}

/* Reaps orphans, but leaves the program a zombie, so that its group's number cannot be reused before the group
 * is killed. */
static bool has_exited(pid_t program)
{
    for (;;) {
        siginfo_t info = {0};
        if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == program ||
            info.si_pid == 0)
            return info.si_pid != 0;
        waitpid(info.si_pid, NULL, 0);
    }
}

/* False where riffle has died meanwhile. */
static bool see_out(keeper_report *report, pid_t program)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, RIFFLE_DIED);
    int32_t last_signal = SIGCHLD;
    while (last_signal != SIGTERM && last_signal != RIFFLE_DIED && !has_exited(program))
        last_signal = sigwaitinfo(&awaited, NULL);
    report->was_stopped = last_signal == SIGTERM || last_signal == RIFFLE_DIED;
    sigdelset(&awaited, SIGTERM);
    sigdelset(&awaited, RIFFLE_DIED);
    if (report->was_stopped && kill(-program, SIGTERM) == 0)
        while (!has_exited(program) && sigtimedwait(&awaited, NULL, &grace) > 0)
            continue;
    kill(-program, SIGKILL);
    kill(program, SIGKILL);
    waitpid(program, &report->status, 0);
    /* Each round's orphans become the next round's children. */
    for (uint32_t round = 0; round < ROUNDS_OF_KILLING && has_children(); round++) {
        kill_children();
        sigtimedwait(&awaited, NULL, &between_rounds);
    }
    sigset_t pending;
    sigpending(&pending);
    report->was_stopped |= sigismember(&pending, SIGTERM);
    return last_signal != RIFFLE_DIED && !sigismember(&pending, RIFFLE_DIED);
}

typedef struct {
    const keeper_orders *orders;
    const sigset_t *mask;
} program_start;

static int become_program(void *argument)
{
    const program_start *start = argument;
    const keeper_orders *orders = start->orders;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Many runs may crash alike, and a replay can leave the one core file that is wanted. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigprocmask(SIG_SETMASK, start->mask, NULL);
    for (size_t i = 0; i < orders->descriptor_count; i++)
        dup2(orders->descriptors[i].file, orders->descriptors[i].number);
    execve(orders->command[0], orders->command, orders->environment);
    _exit(write(orders->report, &(keeper_report){.start_error = errno}, sizeof(keeper_report)) < 0 ? 126 : 127);
}

/* Among them are other runs' pipes, and the lock on the sweep. */
static void keep_only_report(int report)
{
    dup2(report, REPORT);
    if (syscall(SYS_close_range, FIRST_FOREIGN_FILE, ~0U, 0) != 0)
        for (int file = FIRST_FOREIGN_FILE, most = getdtablesize(); file < most && file < MOST_FILES; file++)
            close(file);
    for (int file = 0; file < REPORT; file++)
        close(file);
}

static _Noreturn void finish_for_riffle(const keeper_orders *orders)
{
    if (orders->last_command)
        execv("/proc/self/exe", orders->last_command);
    _exit(0);
}

static _Noreturn void keep(const keeper_orders *orders, const sigset_t *mask, pid_t riffle)
{
    /* A group and a name of its own spare it whatever kills riffle by either. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, "run-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, RIFFLE_DIED);
    if (getppid() != riffle)
        finish_for_riffle(orders);
    dup2(orders->input, STDIN_FILENO);
    dup2(orders->output, STDOUT_FILENO);
    dup2(orders->errors, STDERR_FILENO);
    /* The program borrows this memory until its exec, since a copy would slow every short run. */
    _Alignas(16) char stack[1 << 16];
    pid_t program = clone(become_program, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD,
                          &(program_start){orders, mask});
    keeper_report report = {.start_error = program < 0 ? errno : 0};
    keep_only_report(orders->report);
    if (program > 0) {
        setpgid(program, program);
        if (!see_out(&report, program))
            finish_for_riffle(orders);
    }
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    report.cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
    report.peak_memory = (uint64_t)usage.ru_maxrss << 10;
    _exit(write(REPORT, &report, sizeof report) < 0);
}

pid_t keeper_start(const keeper_orders *orders)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t riffle = getpid(), keeper = fork();
    if (keeper == 0)
        keep(orders, &before, riffle);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return keeper;
}
