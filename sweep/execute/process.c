#include "sweep/execute/process.h"

#include "common/command/failure.h"
#include "sweep/execute/current.h"
#include "sweep/execute/descriptors.h"
#include "sweep/execute/input.h"
#include "sweep/execute/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PROCESSES = 1024, TICK_MILLISECONDS = 20, READ_SIZE = 1 << 16 };

enum { OUTPUT, ERRORS, INPUT, REPORT, STREAMS };

static _Atomic pid_t keepers[MOST_PROCESSES];
static volatile sig_atomic_t interruption;
static uint64_t output_limit;

uint64_t process_output_limit(void)
{
    return output_limit;
}

static void end_runs(void)
{
    for (uint32_t waits = 0; waits < 2; waits++) {
        for (size_t i = 0; i < MOST_PROCESSES; i++) {
            pid_t keeper = keepers[i];
            if (keeper > 0)
                waits ? waitpid(keeper, NULL, 0) : kill(keeper, SIGTERM);
        }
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

void process_take_charge(uint64_t most_output)
{
    static const int32_t endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], note_interruption) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, let_write_fail);
    signal(SIGPIPE, let_write_fail);
    signal(SIGCHLD, SIG_DFL);
    on_failure(end_runs);
    output_limit = most_output;
}

static void swap_keeper(pid_t old, pid_t new)
{
    for (size_t i = 0; i < MOST_PROCESSES; i++) {
        pid_t expected = old;
        if (atomic_compare_exchange_strong(&keepers[i], &expected, new))
            return;
    }
}

void process_fail_to_start(const char *program, int32_t error)
{
    bool is_here = error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0;
    fail("cannot start '%s': %s%s%s", program, strerror(error), is_here ? " in PATH; try ./" : "",
         is_here ? program : "");
}

static pid_t start(struct pollfd streams[STREAMS], const process_request *request, int input,
                   const descriptor_list *others)
{
    int output[2], errors[2], report[2];
    if (pipe2(output, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0 || pipe2(report, O_CLOEXEC) != 0)
        fail("cannot make a pipe: %s; try fewer --jobs", strerror(errno));
    pid_t keeper = keeper_start(&(keeper_orders){request->command, request->environment, input, output[1],
                                                 errors[1], report[1], others->items, others->count,
                                                 (char *[]){"riffle", "release", (char *)request->view, NULL}});
    if (keeper < 0)
        fail("cannot start a process: %s; try fewer --jobs", strerror(errno));
    swap_keeper(0, keeper);
    close(input);
    close(output[1]);
    close(errors[1]);
    close(report[1]);
    streams[OUTPUT] = (struct pollfd){.fd = output[0], .events = POLLIN};
    streams[ERRORS] = (struct pollfd){.fd = errors[0], .events = POLLIN};
    streams[REPORT] = (struct pollfd){.fd = report[0], .events = POLLIN};
    return keeper;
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

static void keep_errors(process_result *result, const char *bytes, size_t size)
{
    if (result->errors_size == 0)
        result->whole_errors = object_begin(&current_store);
    object_append(&result->whole_errors, bytes, size);
    keep_tail(result, bytes, size);
}

void process_add_errors(process_result *result, const char *folder)
{
    char bytes[READ_SIZE], own_tail[PROCESS_ERROR_TAIL];
    size_t own_size = result->errors_size;
    memcpy(own_tail, result->errors, own_size);
    struct dirent **entries;
    int32_t count = scandir(folder, &entries, NULL, versionsort);
    for (int32_t i = 0; i < count; i++) {
        char *path = format_text("%s/%s", folder, entries[i]->d_name);
        int file = open(path, O_RDONLY | O_CLOEXEC);
        for (ssize_t size; file >= 0 && (size = read(file, bytes, sizeof bytes)) > 0;)
            keep_errors(result, bytes, (size_t)size);
        if (file >= 0)
            close(file);
        free(path);
        free(entries[i]);
    }
    if (count < 0)
        return;
    free(entries);
    keep_tail(result, own_tail, own_size);
}

/* False where no output arrived in that time. The other streams only end the wait. */
static bool pump(process_result *result, object_writer *output, struct pollfd streams[STREAMS],
                 int32_t milliseconds)
{
    if (poll(streams, STREAMS, milliseconds) <= 0 || !(streams[OUTPUT].revents | streams[ERRORS].revents))
        return false;
    for (size_t i = OUTPUT; i <= ERRORS; i++) {
        char bytes[READ_SIZE];
        if (!streams[i].revents)
            continue;
        ssize_t size = read(streams[i].fd, bytes, sizeof bytes);
        result->printed += size > 0 ? (uint64_t)size : 0;
        if (size <= 0) {
            close(streams[i].fd);
            streams[i].fd = -1;
        } else if (i == OUTPUT) {
            object_append(output, bytes, (size_t)size);
        } else {
            keep_errors(result, bytes, (size_t)size);
        }
    }
    return true;
}

void process_stop_if_interrupted(void)
{
    require_sound_store();
    if (!interruption)
        return;
    store_spare_new_sweep(&current_store);
    fail_with_status(128 + interruption,
                     "interrupted; the runs that had ended are stored, and --resume goes on from there");
}

static void watch(process_result *result, const process_request *request, object_writer *output,
                  struct pollfd streams[STREAMS], input_feed *input)
{
    double last_advance = monotonic_seconds();
    while (result->ending == PROCESS_ENDED && !streams[REPORT].revents) {
        streams[INPUT] = input_pump(input);
        pump(result, output, streams, TICK_MILLISECONDS);
        process_stop_if_interrupted();
        process_news news = request->follow(request->context);
        if (news.has_advanced)
            last_advance = monotonic_seconds();
        if (request->timeout > 0 && monotonic_seconds() - last_advance > request->timeout &&
            !streams[REPORT].revents)
            result->ending = PROCESS_TIMED_OUT;
        if (result->printed + news.bytes_written > output_limit)
            result->ending = PROCESS_FLOODED;
    }
}

void process_run(process_result *result, const process_request *request)
{
    memset(result, 0, sizeof *result);
    struct pollfd streams[STREAMS] = {[INPUT].fd = -1};
    object_writer output = object_begin(&current_store);
    input_feed input = input_open();
    descriptor_list others = descriptors_open(request->view);
    pid_t keeper = start(streams, request, input.runs_end, &others);
    watch(result, request, &output, streams, &input);
    input_close(&input);
    if (result->ending != PROCESS_ENDED)
        kill(keeper, SIGTERM);

    keeper_report report = {.status = SIGKILL};
    while (read(streams[REPORT].fd, &report, sizeof report) < 0 && errno == EINTR)
        continue;
    swap_keeper(keeper, 0);
    waitpid(keeper, NULL, 0);
    if (report.start_error)
        process_fail_to_start(request->command[0], report.start_error);
    /* A batch system signals every process of a job, and the run may have been the first to go. */
    if (report.was_stopped && result->ending == PROCESS_ENDED)
        interruption = SIGTERM;
    process_stop_if_interrupted();
    descriptors_close(&others);
    result->status = report.status;
    result->cpu_seconds = report.cpu_seconds;
    result->peak_memory = report.peak_memory;

    close(streams[REPORT].fd);
    streams[INPUT].fd = streams[REPORT].fd = -1;
    while (result->printed <= output_limit && pump(result, &output, streams, 0))
        continue;
    for (size_t i = OUTPUT; i <= ERRORS; i++)
        if (streams[i].fd >= 0)
            close(streams[i].fd);
    result->output = output;
}
