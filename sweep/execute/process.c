#include "sweep/execute/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 20, READ_SIZE = 1 << 16 };

enum { OUTPUT, ERRORS, INPUT, REPORT, STREAMS };

static atomic_int interruption; /* the number of the signal, or 0 */

static void note_interruption(int signal_number)
{
    interruption = signal_number;
}

/* Unlike ignoring a signal, catching it does not carry over to the program. */
static void let_write_fail(int signal_number)
{
    (void)signal_number;
}

void process_catch_signals(void)
{
    static const int32_t endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], note_interruption) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, let_write_fail);
    signal(SIGPIPE, let_write_fail);
    signal(SIGCHLD, SIG_DFL);
}

static void set_interrupted(problem *found, int32_t signal_number)
{
    if (found->status)
        return;
    problem_set(found, "interrupted; the runs that had ended are stored, and --resume goes on from there");
    found->status = 128 + signal_number;
}

bool process_check_interruption(problem *found)
{
    if (interruption)
        set_interrupted(found, interruption);
    return !found->status;
}

bool process_explain_start(const char *program, int32_t error, problem *found)
{
    bool is_here = error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0;
    return problem_set(found, "cannot start '%s': %s%s%s", program, strerror(error),
                       is_here ? " in PATH; try ./" : "", is_here ? program : "");
}

static void close_stream(int *stream)
{
    close(*stream);
    *stream = -1;
}

/* Returns the keeper, or -1 with the problem set. */
static pid_t start(struct pollfd streams[STREAMS], const process_request *request, int input,
                   const descriptor_list *others, problem *found)
{
    int ends[STREAMS][2] = {{-1, -1}, {-1, -1}, {-1, -1}, {-1, -1}};
    bool has_pipes = pipe2(ends[OUTPUT], O_CLOEXEC) == 0 && pipe2(ends[ERRORS], O_CLOEXEC) == 0 &&
                     pipe2(ends[REPORT], O_CLOEXEC) == 0;
    keeper_orders orders = {
        request->command, request->environment, input,
        ends[OUTPUT][1],  ends[ERRORS][1],      ends[REPORT][1],
        others->items,    others->count,        (char *[]){"riffle", "release", (char *)request->view, NULL}};
    pid_t keeper = has_pipes ? keeper_start(&orders) : -1;
    if (keeper < 0)
        problem_set(found, "cannot %s: %s; try fewer --jobs", has_pipes ? "start a process" : "make a pipe",
                    strerror(errno));
    for (size_t i = 0; i < STREAMS; i++) {
        streams[i] = (struct pollfd){.fd = ends[i][0], .events = POLLIN};
        close_stream(&ends[i][1]);
    }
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
        result->whole_errors = object_begin(result->output.store);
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
        SCOPED char *path = format_text("%s/%s", folder, entries[i]->d_name);
        int file = open(path, O_RDONLY | O_CLOEXEC);
        for (ssize_t size; file >= 0 && (size = read(file, bytes, sizeof bytes)) > 0;)
            keep_errors(result, bytes, (size_t)size);
        close(file);
        free(entries[i]);
    }
    if (count < 0)
        return;
    free(entries);
    keep_tail(result, own_tail, own_size);
}

/* False where no output arrived in that time. The other streams only end the wait. */
static bool pump(process_result *result, struct pollfd streams[STREAMS], int32_t milliseconds)
{
    if (poll(streams, STREAMS, milliseconds) <= 0 || !(streams[OUTPUT].revents | streams[ERRORS].revents))
        return false;
    for (size_t i = OUTPUT; i <= ERRORS; i++) {
        char bytes[READ_SIZE];
        if (!streams[i].revents)
            continue;
        ssize_t size = read(streams[i].fd, bytes, sizeof bytes);
        result->printed += size > 0 ? (uint64_t)size : 0;
        if (size <= 0)
            close_stream(&streams[i].fd);
        else if (i == OUTPUT)
            object_append(&result->output, bytes, (size_t)size);
        else
            keep_errors(result, bytes, (size_t)size);
    }
    return true;
}

static bool may_go_on(const process_request *request, problem *found)
{
    if (*request->is_cancelled)
        return problem_set(found, "the run was cancelled");
    return process_check_interruption(found) && store_check(request->store, found);
}

static void watch(process_result *result, const process_request *request, struct pollfd streams[STREAMS],
                  input_feed *input, problem *found)
{
    double last_advance = monotonic_seconds();
    while (result->ending == PROCESS_ENDED && !streams[REPORT].revents && may_go_on(request, found)) {
        streams[INPUT] = input_pump(input);
        pump(result, streams, TICK_MILLISECONDS);
        process_news news = request->follow(request->context);
        if (news.has_advanced)
            last_advance = monotonic_seconds();
        if (request->timeout > 0 && monotonic_seconds() - last_advance > request->timeout &&
            !streams[REPORT].revents)
            result->ending = PROCESS_TIMED_OUT;
        if (result->printed + news.bytes_written > request->most_output)
            result->ending = PROCESS_FLOODED;
    }
    streams[INPUT].fd = -1;
}

static void await_keeper(process_result *result, const process_request *request, pid_t keeper, int reports,
                         problem *found)
{
    if (result->ending != PROCESS_ENDED || found->status)
        kill(keeper, SIGTERM);
    keeper_report report = {.status = SIGKILL};
    while (read(reports, &report, sizeof report) < 0 && errno == EINTR)
        continue;
    waitpid(keeper, NULL, 0);
    if (report.start_error)
        process_explain_start(request->command[0], report.start_error, found);
    process_check_interruption(found);
    /* A batch system signals every process of a job, and the run may have been the first to go. */
    if (report.was_stopped && result->ending == PROCESS_ENDED)
        set_interrupted(found, SIGTERM);
    result->status = report.status;
    result->has_cut_work_short = report.has_cut_work_short;
    result->cpu_seconds = report.cpu_seconds;
    result->peak_memory = report.peak_memory;
}

bool process_run(process_result *result, const process_request *request, problem *found)
{
    *result = (process_result){.output = object_begin(request->store)};
    struct pollfd streams[STREAMS] = {{.fd = -1}, {.fd = -1}, {.fd = -1}, {.fd = -1}};
    input_feed input = input_open(request->input);
    descriptor_list others = descriptors_open(request->inherited, request->view, found);
    pid_t keeper = may_go_on(request, found) ? start(streams, request, input.runs_end, &others, found) : -1;
    close_stream(&input.runs_end);
    if (keeper > 0)
        watch(result, request, streams, &input, found);
    input_close(&input);
    if (keeper > 0)
        await_keeper(result, request, keeper, streams[REPORT].fd, found);
    descriptors_close(&others, request->inherited, found);

    close_stream(&streams[REPORT].fd);
    while (result->printed <= request->most_output && pump(result, streams, 0))
        continue;
    close_stream(&streams[OUTPUT].fd);
    close_stream(&streams[ERRORS].fd);
    return !found->status;
}
