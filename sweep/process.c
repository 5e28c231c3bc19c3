#include "sweep/process.h"

#include "sweep/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PROCESSES = 1024, TICK_MILLISECONDS = 20, READ_SIZE = 1 << 16 };

/* A run that prints this much is taken to be stuck, before it fills the disk. */
#define MOST_OUTPUT (UINT64_C(4) << 30)

static _Atomic pid_t groups[MOST_PROCESSES];
static volatile sig_atomic_t interruption;

static void kill_groups(void)
{
    for (size_t i = 0; i < MOST_PROCESSES; i++) {
        pid_t group = groups[i];
        if (group > 0)
            kill(-group, SIGKILL);
    }
}

static void note_interruption(int signal_number)
{
    interruption = signal_number;
}

/* Unlike ignoring a signal, catching it does not carry over to the program. */
static void let_write_fail(int signal_number)
{
    (void)signal_number;
}

void process_take_charge(void)
{
    static const int32_t endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], note_interruption) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, let_write_fail);
    signal(SIGPIPE, let_write_fail);
    signal(SIGCHLD, SIG_DFL);
    on_failure(kill_groups);
    input_take_charge();
}

static void swap_group(pid_t old, pid_t new)
{
    for (size_t i = 0; i < MOST_PROCESSES; i++) {
        pid_t expected = old;
        if (atomic_compare_exchange_strong(&groups[i], &expected, new))
            return;
    }
}

void process_fail_to_start(const char *program, int32_t error)
{
    bool is_here = error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0;
    fail("cannot start '%s': %s%s%s", program, strerror(error), is_here ? " in PATH; try ./" : "",
         is_here ? program : "");
}

/* Between fork and exec, so async-signal-safe. */
static _Noreturn void become_program(const process_request *request, int input, int output, int errors,
                                     int report)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Many runs may crash alike, and a replay can leave the one core file that is wanted. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    execvpe(request->command[0], request->command, request->environment);
    int32_t error = errno;
    _exit(write(report, &error, sizeof error) < 0 ? 126 : 127);
}

static pid_t start(struct pollfd streams[2], const process_request *request, int input)
{
    int output[2], errors[2], report[2];
    if (pipe2(output, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0 || pipe2(report, O_CLOEXEC) != 0)
        fail("cannot make a pipe: %s; try fewer --jobs", strerror(errno));
    pid_t child = fork();
    if (child < 0)
        fail("cannot start a process: %s; try fewer --jobs", strerror(errno));
    if (child == 0)
        become_program(request, input, output[1], errors[1], report[1]);
    swap_group(0, child);
    close(input);
    close(output[1]);
    close(errors[1]);
    close(report[1]);
    int32_t error;
    if (read(report[0], &error, sizeof error) == sizeof error)
        process_fail_to_start(request->command[0], error);
    close(report[0]);
    streams[0] = (struct pollfd){.fd = output[0], .events = POLLIN};
    streams[1] = (struct pollfd){.fd = errors[0], .events = POLLIN};
    return child;
}

static void keep_tail(process_result *result, const char *bytes, size_t size)
{
    size_t added = size < PROCESS_ERROR_TAIL ? size : PROCESS_ERROR_TAIL, room = PROCESS_ERROR_TAIL - added;
    size_t kept = result->errors_size < room ? result->errors_size : room;
    memmove(result->errors, result->errors + result->errors_size - kept, kept);
    memcpy(result->errors + kept, bytes + size - added, added);
    result->errors_size = kept + added;
    result->errors[result->errors_size] = '\0';
}

/* False where no output arrived in that time. The third stream only ends the wait. */
static bool pump(process_result *result, object_writer *output, struct pollfd streams[3], int32_t milliseconds)
{
    if (poll(streams, 3, milliseconds) <= 0 || !(streams[0].revents | streams[1].revents))
        return false;
    for (size_t i = 0; i < 2; i++) {
        char bytes[READ_SIZE];
        if (!streams[i].revents)
            continue;
        ssize_t size = read(streams[i].fd, bytes, sizeof bytes);
        if (size <= 0) {
            close(streams[i].fd);
            streams[i].fd = -1;
        } else if (i == 0) {
            object_append(output, bytes, (size_t)size);
        } else {
            keep_tail(result, bytes, (size_t)size);
        }
    }
    return true;
}

/* Leaves the process a zombie, so that its group's number cannot be reused before the group is killed. */
static bool has_exited(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void process_run(process_result *result, const process_request *request)
{
    memset(result, 0, sizeof *result);
    struct pollfd streams[3] = {[2].fd = -1};
    object_writer output = object_begin();
    input_feed input = input_open();
    pid_t child = start(streams, request, input.runs_end);

    double last_advance = monotonic_seconds();
    for (uint32_t idle = 0; result->ending == PROCESS_ENDED && !has_exited(child);) {
        streams[2] = input_pump(&input);
        /* Closed streams mean that the exit is moments away. */
        if (streams[0].fd < 0 && streams[1].fd < 0)
            usleep(idle++ < 100 ? 100 : 1000 * TICK_MILLISECONDS);
        else
            pump(result, &output, streams, TICK_MILLISECONDS);
        if (interruption)
            break;
        if (request->has_advanced(request->context))
            last_advance = monotonic_seconds();
        if (request->timeout > 0 && monotonic_seconds() - last_advance > request->timeout)
            result->ending = PROCESS_TIMED_OUT;
        if (output.size > MOST_OUTPUT)
            result->ending = PROCESS_FLOODED;
    }
    if (interruption)
        fail_with_status(128 + interruption, "interrupted; the runs that had ended are stored");

    input_close(&input);
    streams[2].fd = -1;
    kill(-child, SIGKILL);
    swap_group(child, 0);
    struct rusage usage = {0};
    wait4(child, &result->status, 0, &usage);
    result->cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                          (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
    while (output.size <= MOST_OUTPUT && pump(result, &output, streams, 0))
        continue;
    for (size_t i = 0; i < 2; i++)
        if (streams[i].fd >= 0)
            close(streams[i].fd);
    result->output = object_end(&output);
}
