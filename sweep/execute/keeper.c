/* All of this runs after a fork in a threaded process, so it keeps to async-signal-safe calls. */
#include "sweep/execute/keeper.h"

#include "common/base/text.h"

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

/* What the program leaves may work for as long again as the program did, and for the first of these more. It is
 * taken to be done once it has been idle for the second. */
#define FINISHING_SECONDS 2.0
#define QUIET_SECONDS 0.1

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

typedef struct {
    char state;
    pid_t parent;
} task_status;

/* All zeros where it has gone. `name` is a number in that folder of /proc. */
static task_status status_of(int tasks, const char *name)
{
    char text[512] = "";
    int folder = openat(tasks, name, O_RDONLY | O_DIRECTORY), file = openat(folder, "stat", O_RDONLY);
    const char *after_name = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    close(folder);
    return after_name ? (task_status){after_name[strlen(") ")], read_number(after_name + strlen(") S "))}
                      : (task_status){0};
}

/* Goes through the numbered entries of a folder of /proc, until `visit` returns true. It closes the folder. */
static bool any_task(int tasks, bool (*visit)(int tasks, const char *name))
{
    _Alignas(struct dirent64) char entries[4096];
    bool is_found = false;
    for (ssize_t size; !is_found && (size = getdents64(tasks, entries, sizeof entries)) > 0;)
        for (const struct dirent64 *entry = (void *)entries; !is_found && (const char *)entry < entries + size;
             entry = (const void *)((const char *)entry + entry->d_reclen))
            is_found = read_number(entry->d_name) > 0 && visit(tasks, entry->d_name);
    close(tasks);
    return is_found;
}

static bool any_process(bool (*visit)(int processes, const char *name))
{
    return any_task(open("/proc", O_RDONLY | O_DIRECTORY), visit);
}

static bool kill_if_child(int processes, const char *name)
{
    if (status_of(processes, name).parent == getpid())
        kill(read_number(name), SIGKILL);
    return false;
}

static bool is_descendant(int processes, const char *name)
{
    pid_t ancestor = status_of(processes, name).parent;
    while (ancestor > 1 && ancestor != getpid()) {
        char digits[16] = "", *first = digits + sizeof digits - 1;
        for (; ancestor > 0; ancestor /= 10)
            *--first = (char)('0' + ancestor % 10);
        ancestor = status_of(processes, first).parent;
    }
    return ancestor == getpid();
}

/* It runs, or waits only for a processor or a disk. */
static bool is_working(int threads, const char *name)
{
    char state = status_of(threads, name).state;
    return state == 'R' || state == 'D';
}

static bool is_working_descendant(int processes, const char *name)
{
    if (!is_descendant(processes, name))
        return false;
    int folder = openat(processes, name, O_RDONLY | O_DIRECTORY),
        threads = openat(folder, "task", O_RDONLY | O_DIRECTORY);
    close(folder);
    return any_task(threads, is_working);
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

static bool is_stop(int32_t signal_number)
{
    return signal_number == SIGTERM || signal_number == RIFFLE_DIED;
}

/* A program may end before its children do, and how much they had written by then would be chance. One that
 * only waits, as a server does, is not waited for. Returns the last signal. */
static int32_t let_others_finish(keeper_report *report, const sigset_t *awaited, double began)
{
    double now = monotonic_seconds(), last_work = now, limit = now + (now - began) + FINISHING_SECONDS;
    int32_t last_signal = SIGCHLD;
    for (; !is_stop(last_signal) && now - last_work < QUIET_SECONDS && has_children();
         now = monotonic_seconds()) {
        if (any_process(is_working_descendant)) {
            last_work = monotonic_seconds();
            report->has_cut_work_short = now > limit;
        }
        if (report->has_cut_work_short)
            break;
        last_signal = sigtimedwait(awaited, NULL, &between_rounds);
    }
    return last_signal;
}

static void stop(pid_t program, const sigset_t *endings)
{
    if (kill(-program, SIGTERM) == 0)
        while (!has_exited(program) && sigtimedwait(endings, NULL, &grace) > 0)
            continue;
    kill(-program, SIGKILL);
    kill(program, SIGKILL);
}

/* False where riffle has died meanwhile. */
static bool see_out(keeper_report *report, pid_t program)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, RIFFLE_DIED);
    double began = monotonic_seconds();
    int32_t last_signal = SIGCHLD;
    while (!is_stop(last_signal) && !has_exited(program))
        last_signal = sigwaitinfo(&awaited, NULL);
    sigset_t endings = awaited;
    sigdelset(&endings, SIGTERM);
    sigdelset(&endings, RIFFLE_DIED);
    if (is_stop(last_signal))
        stop(program, &endings);
    waitpid(program, &report->status, 0);
    if (!is_stop(last_signal))
        last_signal = let_others_finish(report, &awaited, began);
    report->was_stopped = is_stop(last_signal);
    /* Each round's orphans become the next round's children. */
    for (uint32_t round = 0; round < ROUNDS_OF_KILLING && has_children(); round++) {
        any_process(kill_if_child);
        sigtimedwait(&endings, NULL, &between_rounds);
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
