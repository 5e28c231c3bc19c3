#include "sweep/execute/execute.h"

#include "common/command/failure.h"
#include "interposer/abi/view_format.h"
#include "sweep/execute/current.h"
#include "sweep/execute/descriptors.h"
#include "sweep/execute/environment.h"
#include "sweep/execute/files.h"
#include "sweep/execute/process.h"
#include "sweep/execute/progress.h"
#include "sweep/execute/ranks.h"
#include "sweep/execute/record.h"
#include "sweep/execute/view.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* The chunks of a run's record are listed in memory. */
enum { LONGEST_QUOTE = 300, MOST_CHUNKS = 1 << 22, KEPT_OF_FLOOD = 1 << 20 };

#define SECONDS_BETWEEN_COUNTS 1.0

sweep_store current_store;
symbol_cache current_symbols;

typedef struct {
    const execution_request *request;
    record_reader record;
    uint32_t finished;
    char *view;
    uint64_t run_offset, in_files; /* where its record starts, and the size of its view as last counted */
    double next_count;
} running;

static void refuse_misuse(const running *state, bool is_healthy)
{
    const char *misuse = record_message(&state->record, RIFFLE_CHUNK_MISUSE);
    if (!misuse && is_healthy)
        misuse = record_message(&state->record, RIFFLE_CHUNK_UNCHECKED);
    if (misuse)
        fail("%s", misuse);
}

static run take_run(running *state)
{
    run taken = {.token = state->request->tokens[state->finished],
                 .follows_trials = state->finished > 0,
                 .index = state->request->first_index + state->finished,
                 .clock = state->request->clock};
    record_take_run(&taken, &state->record);
    return taken;
}

static uint64_t bytes_written(running *state)
{
    const record_reader *record = &state->record;
    if (monotonic_seconds() > state->next_count) {
        state->in_files = files_size(state->view);
        state->next_count = monotonic_seconds() + SECONDS_BETWEEN_COUNTS;
    }
    uint64_t chunks = record->inside.count + record->outside.count;
    return chunks > MOST_CHUNKS ? process_output_limit() + 1
                                : record->offset - state->run_offset + state->in_files;
}

static process_news follow_record(void *context)
{
    running *state = context;
    bool has_advanced = false;
    while (record_read_to_next_pass(&state->record)) {
        /* With no token left, a further RIFFLE_TRIALS adds to the same run. */
        if (state->record.passes == 1 || state->finished + 1 == state->request->count)
            continue;
        refuse_misuse(state, true);
        run trial = take_run(state);
        if (state->request->on_trial)
            state->request->on_trial(&trial);
        run_free(&trial);
        state->finished++;
        state->run_offset = state->record.offset;
        has_advanced = true;
    }
    progress_tick();
    return (process_news){has_advanced, bytes_written(state)};
}

/* ": the last line of standard error", or nothing. */
static char *quote_last_error(const process_result *process)
{
    size_t end = process->errors_size;
    while (end > 0 && strchr(" \t\r\n", process->errors[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && process->errors[start - 1] != '\n')
        start--;
    char *line = printable(process->errors + start, end - start < LONGEST_QUOTE ? end - start : LONGEST_QUOTE);
    char *quote = format_text("%s%s", *line ? ": " : "", line);
    free(line);
    return quote;
}

static run_outcome judge(char **message, const process_result *process, const running *state)
{
    const char *untested = record_message(&state->record, RIFFLE_CHUNK_UNTESTED);
    const char *fault = record_message(&state->record, RIFFLE_CHUNK_FAULT);
    if (untested || fault) {
        *message = format_text("%s", untested ? untested : fault);
        return untested ? RUN_UNTESTED : RUN_FAILED;
    }
    if (process->ending == PROCESS_TIMED_OUT) {
        char limit[32];
        format_duration(limit, state->request->timeout);
        const char *kernel = record_last_kernel(&state->record);
        *message = *kernel && state->request->tokens[0].config == RIFFLE_CONFIG_SCHEDULE
                       ? format_text("hangs in or after the kernel %s, so it depends on block order: stopped "
                                     "after %s (see --timeout)",
                                     kernel, limit)
                       : format_text("hangs: no end after %s (see --timeout)", limit);
        return RUN_TIMED_OUT;
    }
    if (process->ending == PROCESS_FLOODED) {
        *message = format_text(
            "writes without end: stopped after %.3g GiB of output, or 4 million results (see --max-output)",
            (double)process_output_limit() / (1 << 30));
        return RUN_FAILED;
    }
    if (process->status == 0)
        return RUN_OK;
    const char *excuse = record_message(&state->record, RIFFLE_CHUNK_EXCUSE);
    if (excuse) {
        *message = format_text("%s", excuse);
        return RUN_UNTESTED;
    }

    char *quote = quote_last_error(process);
    int32_t signal_number = WIFSIGNALED(process->status) ? WTERMSIG(process->status) : 0;
    if (signal_number == SIGSYS || WEXITSTATUS(process->status) == 128 + SIGSYS) {
        *message =
            format_text("riffle's guard ended a process that was about to change a file, since the preload "
                        "could not reach it%s",
                        quote);
        free(quote);
        return RUN_UNTESTED;
    }
    if (signal_number == SIGKILL)
        *message = format_text("killed by SIGKILL, perhaps for lack of memory%s", quote);
    else if (signal_number)
        *message = format_text("crashes with signal %d (%s)%s", signal_number, strsignal(signal_number), quote);
    else
        *message = format_text("exits with status %d%s", WEXITSTATUS(process->status), quote);
    free(quote);
    /* A shell reports its child's signal as a status. */
    signal_number = signal_number ? signal_number : WEXITSTATUS(process->status) - 128;
    return signal_number == SIGKILL || signal_number == SIGTERM ? RUN_KILLED : RUN_FAILED;
}

/* A run that met a full disk says nothing about its schedule. */
static void refuse_full_disk(const process_result *process, const char *record_path)
{
    const char *failure =
        memmem(process->errors, process->errors_size, RIFFLE_RECORD_FAILURE, strlen(RIFFLE_RECORD_FAILURE));
    if (failure) {
        const char *cause = failure + strlen(RIFFLE_RECORD_FAILURE);
        fail("cannot write %s: %.*s", record_path, (int32_t)strcspn(cause, "\n"), cause);
    }
    if (WIFSIGNALED(process->status) && WTERMSIG(process->status) == SIGXFSZ)
        fail("a run could not write a file: %s (see ulimit -f)", strerror(EFBIG));
    struct statvfs disk;
    if (statvfs(record_path, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0)
        fail("cannot write a run's files in the sweep's directory: %s", strerror(ENOSPC));
}

/* Only its start is worth the room. */
static void cut_short(object_writer *output)
{
    object_writer start = object_begin(&current_store);
    int file = open(output->path, O_RDONLY | O_CLOEXEC);
    object_append_file(&start, file, 0, KEPT_OF_FLOOD, output->path);
    close(file);
    close(output->file);
    unlink(output->path);
    free(output->path);
    *output = start;
}

static void add_streams(run *into, process_result *process, const char *view)
{
    if (process->ending == PROCESS_FLOODED) {
        cut_short(&process->output);
        if (process->errors_size > 0)
            cut_short(&process->whole_errors);
    } else {
        files_append_rank_outputs(&process->output, view, into->ranks);
    }
    object_name output = object_end(&process->output);
    if (!into->is_trial)
        LIST_ADD(into->outputs, (run_output){.kind = OUTPUT_STDOUT,
                                             .name = format_text("standard output"),
                                             .type = TYPE_TEXT,
                                             .values = output});
    if (process->errors_size == 0)
        return;
    into->errors = object_end(&process->whole_errors);
    if (!into->is_trial)
        LIST_ADD(into->outputs, (run_output){.kind = OUTPUT_STDERR,
                                             .name = format_text("standard error"),
                                             .type = TYPE_TEXT,
                                             .values = into->errors});
}

execution execute(const execution_request *request)
{
    require_sound_store();
    double began = monotonic_seconds();
    running state = {.request = request,
                     .record = record_create(),
                     .view = view_create(),
                     .next_count = began + SECONDS_BETWEEN_COUNTS};
    string_list environment =
        environment_make(request->tokens, request->count,
                         (run_surroundings){state.record.path, state.view, request->clock, request->selection,
                                            request->kept_terms, request->gpus});
    string_list command = ranks_fill_in(request->command, request->tokens[0].ranks);
    string_list guarded = environment_guard(&environment, command.items);
    process_result process;
    process_run(&process, &(process_request){guarded.items, environment.items, state.view, request->timeout,
                                             follow_record, &state});
    int32_t start_error = process.status ? view_start_error(state.view) : 0;
    if (start_error)
        process_fail_to_start(command.items[0], start_error);
    string_list_free(&guarded);
    string_list_free(&command);
    string_list_free(&environment);
    char *rank_errors = format_text("%s" RIFFLE_VIEW_RANK_ERRORS, state.view);
    if (process.ending != PROCESS_FLOODED)
        process_add_errors(&process, rank_errors);
    free(rank_errors);
    refuse_full_disk(&process, state.record.path);
    state.record.has_ended = true;
    follow_record(&state);

    char *message = NULL;
    run_outcome outcome = judge(&message, &process, &state);
    refuse_misuse(&state, outcome == RUN_OK);
    execution done = {.has_flooded = process.ending == PROCESS_FLOODED};
    if (done.has_flooded)
        record_drop_results(&state.record);
    done.last = take_run(&state);
    done.last.cost =
        (process_cost){monotonic_seconds() - began, process.cpu_seconds, process.peak_memory,
                       state.record.offset,         state.record.passes, record_saw_outside(&state.record)};
    if (!done.last.is_trial)
        done.last.seconds = done.last.cost.seconds;
    done.last.outcome = outcome;
    done.last.message = message;
    add_streams(&done.last, &process, state.view);
    if (!done.has_flooded && !done.last.is_trial) {
        files_collect(&done.last, state.view);
        descriptors_collect(&done.last, state.view);
    }
    view_remove(state.view);
    if (done.last.outputs.count > 1)
        qsort(done.last.outputs.items, done.last.outputs.count, sizeof(run_output), run_output_compare);
    record_remove(&state.record);
    require_sound_store();
    return done;
}
