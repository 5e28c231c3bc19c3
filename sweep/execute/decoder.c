#include "sweep/execute/decoder.h"

#include "sweep/execute/keeper.h"
#include "sweep/execute/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICKS_IN_SECOND = 10, PIPE_SIZE = 1 << 20, LONGEST_QUOTE = 300 };

/* It counts ticks, and not time, so that a sweep may be suspended. */
static bool await(decoder_process *decoder, int file)
{
    for (uint64_t ticks = 0; !*decoder->is_cancelled && process_check_interruption(&(problem){0}); ticks++) {
        decoder->is_stuck |= (double)ticks > decoder->patience * TICKS_IN_SECOND;
        if (decoder->is_stuck)
            break;
        if (poll(&(struct pollfd){file, POLLIN, 0}, 1, 1000 / TICKS_IN_SECOND) > 0)
            return true;
    }
    return false;
}

static ssize_t read_output(void *cookie, char *bytes, size_t size)
{
    decoder_process *decoder = cookie;
    return await(decoder, decoder->pipe) ? read(decoder->pipe, bytes, size) : 0;
}

static void close_all(const decoder_process *decoder)
{
    close(decoder->pipe);
    close(decoder->errors);
    close(decoder->report);
}

bool decoder_start(decoder_process *decoder, char *const *command, int input, problem *found)
{
    int output[2] = {-1, -1}, report[2] = {-1, -1}, errors = memfd_create("errors", MFD_CLOEXEC);
    bool has_files =
        input >= 0 && errors >= 0 && pipe2(output, O_CLOEXEC) == 0 && pipe2(report, O_CLOEXEC) == 0;
    keeper_orders orders = {command, environ, input, output[1], errors, .report = report[1]};
    *decoder = (decoder_process){
        decoder->is_cancelled, decoder->patience, .keeper = has_files ? keeper_start(&orders) : -1,
        .pipe = output[0],     .errors = errors,  .report = report[0]};
    if (decoder->keeper < 0)
        problem_set(found, "cannot start: %s", strerror(errno));
    close(output[1]);
    close(report[1]);
    if (decoder->keeper < 0) {
        close_all(decoder);
        return false;
    }
    fcntl(decoder->pipe, F_SETPIPE_SZ, PIPE_SIZE);
    decoder->output = need(fopencookie(decoder, "r", (cookie_io_functions_t){.read = read_output}));
    return true;
}

static void explain(const decoder_process *decoder, keeper_report report, problem *found)
{
    char errors[LONGEST_QUOTE + 1] = "";
    char *quote =
        printable(errors, pread(decoder->errors, errors, LONGEST_QUOTE, 0) > 0 ? strcspn(errors, "\n") : 0);
    if (decoder->is_stuck)
        problem_set(found, "hangs");
    else if (report.start_error)
        problem_set(found, "cannot start: %s", strerror(report.start_error));
    else if (WIFSIGNALED(report.status))
        problem_set(found, "crashes with signal %d (%s)", WTERMSIG(report.status),
                    strsignal(WTERMSIG(report.status)));
    else if (report.status != 0)
        problem_set(found, "exits with status %d%s%s", WEXITSTATUS(report.status), *quote ? ": " : "", quote);
    free(quote);
}

static bool see_out(decoder_process *decoder, bool waits, problem *found)
{
    if (!waits || !await(decoder, decoder->report))
        kill(decoder->keeper, SIGTERM);
    keeper_report report = {.status = SIGKILL};
    while (read(decoder->report, &report, sizeof report) < 0 && errno == EINTR)
        continue;
    waitpid(decoder->keeper, NULL, 0);
    explain(decoder, report, found);
    fclose(decoder->output);
    decoder->output = NULL;
    close_all(decoder);
    return !found->status;
}

bool decoder_finish(decoder_process *decoder, problem *found)
{
    return see_out(decoder, true, found);
}

void decoder_kill(decoder_process *decoder)
{
    if (decoder->output)
        see_out(decoder, false, &(problem){0});
}
