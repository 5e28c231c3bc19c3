#include "sweep/execute/execute.h"

#include "common/command/installed.h"
#include "interposer/abi/view_format.h"
#include "sweep/execute/capacity.h"
#include "sweep/execute/ctest_report.h"
#include "sweep/execute/environment.h"
#include "sweep/execute/last_words.h"
#include "sweep/execute/placeholders.h"
#include "sweep/execute/process.h"
#include "sweep/execute/record.h"
#include "sweep/execute/view.h"
#include "sweep/execute/watched.h"
#include "sweep/store/starts.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* The chunks of a run's record are listed in memory. */
enum { MOST_CHUNKS = 1 << 22, KEPT_OF_FLOOD = 1 << 20 };

#define SECONDS_BETWEEN_COUNTS 1.0

typedef struct {
    const run_try *try;
    const run_request *request;
    program_launcher *launcher;
    problem *found;
    record_reader record;
    uint32_t finished;
    char *view;
    uint64_t run_offset, in_files; /* where its record starts, and the size of its view as last counted */
    double next_count;
} running;

bool launcher_open(program_launcher *launcher, const sweep_options *options, sweep_store *store, problem *found)
{
    view_await_next_file_time();
    process_catch_signals();
    environment_fix_addresses();
    *launcher = (program_launcher){.options = options,
                                   .store = store,
                                   .watch_library = installed_find(WATCH_LIBRARY, found),
                                   .amplify_library = installed_find(AMPLIFY_LIBRARY, found),
                                   .guard = installed_find("lib/riffle/" RIFFLE_GUARD_PROGRAM, found),
                                   .cuda_cache = store_top_path(store, STORE_SCRATCH "/1"),
                                   .files = files_expect(options),
                                   .inherited = descriptors_find_inherited(),
                                   .input = input_source_open(store)};
    return !found->status && store_check(store, found);
}

void launcher_close(program_launcher *launcher)
{
    free(launcher->watch_library);
    free(launcher->amplify_library);
    free(launcher->guard);
    free(launcher->cuda_cache);
    files_forget(&launcher->files);
    unpacked_cache_free(&launcher->unpacked);
    known_blocks_free(&launcher->known);
    free(launcher->inherited.items);
    input_source_close(&launcher->input);
    symbols_free(&launcher->symbols);
}

static bool check_for_misuse(const running *state, bool is_healthy)
{
    const char *misuse = record_message(&state->record, RIFFLE_CHUNK_MISUSE);
    if (!misuse && is_healthy)
        misuse = record_message(&state->record, RIFFLE_CHUNK_UNCHECKED);
    return !misuse || problem_set(state->found, "%s", misuse);
}

static bool has_team_in_command(const running *state)
{
    return placeholders_include(state->launcher->options->command, THREADS_PLACEHOLDER);
}

static void take_run(run *into, running *state)
{
    into->token = state->request->tokens[state->finished];
    into->index = state->request->first_index + state->finished;
    into->follows_trials = state->finished > 0;
    into->clock = state->request->clock;
    record_take_run(into, &state->record);
    into->saw |= has_team_in_command(state) ? RIFFLE_SAW_TEAM_IN_COMMAND : 0;
}

static uint64_t bytes_written(running *state)
{
    const record_reader *record = &state->record;
    if (monotonic_seconds() > state->next_count) {
        state->in_files = files_size(state->view);
        state->next_count = monotonic_seconds() + SECONDS_BETWEEN_COUNTS;
    }
    uint64_t chunks = record->inside.count + record->outside.count;
    return chunks > MOST_CHUNKS ? state->launcher->options->most_output + 1
                                : record->offset - state->run_offset + state->in_files;
}

static process_news follow_record(void *context)
{
    running *state = context;
    bool has_advanced = false;
    while (!state->found->status && record_read_to_next_pass(&state->record)) {
        /* With no token left, a further RIFFLE_TRIALS adds to the same run. */
        if (state->record.passes == 1 || state->finished + 1 == state->request->count)
            continue;
        if (!check_for_misuse(state, true))
            break;
        run trial = {0};
        take_run(&trial, state);
        state->try->on_trial(state->try->listener, trial);
        state->finished++;
        state->run_offset = state->record.offset;
        has_advanced = true;
    }
    return (process_news){has_advanced, bytes_written(state)};
}

/* ": the last words on standard error", or nothing. */
static char *quote_last_error(const process_result *process)
{
    char *line = last_words_quote(process->errors, process->errors_size);
    char *quote = format_text("%s%s", *line ? ": " : "", line);
    free(line);
    return quote;
}

static run_outcome judge(char **message, const process_result *process, const running *state)
{
    const char *untested = record_message(&state->record, RIFFLE_CHUNK_UNTESTED);
    const char *fault = record_message(&state->record, RIFFLE_CHUNK_FAULT);
    if (untested || fault) {
        *message = untested ? copy_text(untested) : record_describe_fault(&state->record);
        return untested ? RUN_UNTESTED : RUN_FAILED;
    }
    if (process->ending == PROCESS_TIMED_OUT) {
        char limit[32];
        format_duration(limit, state->try->timeout);
        const char *kernel = record_last_kernel(&state->record);
        *message = *kernel && riffle_token_varies(state->request->tokens, RIFFLE_SOURCE_SCHEDULE)
                       ? format_text("hangs in or after the kernel %s, so it depends on block order: stopped "
                                     "after %s (see --timeout)",
                                     kernel, limit)
                       : format_text("hangs: no end after %s (see --timeout)", limit);
        return RUN_TIMED_OUT;
    }
    if (process->ending == PROCESS_FLOODED) {
        *message = format_text(
            "writes without end: stopped after %.3g GiB of output, or 4 million results (see --max-output)",
            (double)state->launcher->options->most_output / (1 << 30));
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
static bool check_disk(const process_result *process, const char *record_path, problem *found)
{
    const char *failure =
        memmem(process->errors, process->errors_size, RIFFLE_RECORD_FAILURE, strlen(RIFFLE_RECORD_FAILURE));
    if (failure) {
        const char *cause = failure + strlen(RIFFLE_RECORD_FAILURE);
        return problem_set(found, "cannot write %s: %.*s", record_path, (int32_t)strcspn(cause, "\n"), cause);
    }
    if (WIFSIGNALED(process->status) && WTERMSIG(process->status) == SIGXFSZ)
        return problem_set(found, "a run could not write a file: %s (see ulimit -f)", strerror(EFBIG));
    struct statvfs disk;
    if (statvfs(record_path, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0)
        return problem_set(found, "cannot write a run's files in the sweep's directory: %s", strerror(ENOSPC));
    return true;
}

/* Only its start is worth the room. */
static void cut_short(object_writer *output)
{
    object_writer start = object_begin(output->store);
    int file = open(output->path, O_RDONLY | O_CLOEXEC);
    object_append_file(&start, file, 0, KEPT_OF_FLOOD, output->path);
    close(file);
    object_discard(output);
    *output = start;
}

static void add_stream(run *into, output_kind kind, const char *name, object_name text)
{
    if (!into->is_trial)
        LIST_ADD(into->outputs,
                 (run_output){.kind = kind, .name = copy_text(name), .type = TYPE_TEXT, .values = text});
}

static void add_streams(run_result *last, process_result *process, const char *view)
{
    run *into = &last->run;
    if (process->ending == PROCESS_FLOODED) {
        cut_short(&process->output);
        if (process->errors_size > 0)
            cut_short(&process->whole_errors);
    } else {
        files_append_rank_outputs(&process->output, view, into->ranks);
    }
    last->printed = object_end(&process->output);
    add_stream(into, OUTPUT_STDOUT, "standard output", last->printed);
    if (process->errors_size == 0)
        return;
    into->errors = object_end(&process->whole_errors);
    add_stream(into, OUTPUT_STDERR, "standard error", into->errors);
}

/* What the program is told. A plain run's threads are real, so it gets what the user would give it. */
static uint32_t announced_team(const running *state)
{
    const run_request *request = state->request;
    uint32_t team = 0;
    if (request->tokens[0].config == RIFFLE_CONFIG_REPEAT)
        return capacity_plain_team();
    if (request->selection && (has_team_in_command(state) || request->program->asks_for_cores))
        team = request->selection->baseline_team;
    for (uint32_t i = 0; i < request->count; i++)
        team = request->tokens[i].team > team ? request->tokens[i].team : team;
    return team;
}

static bool run_process(process_result *process, running *state)
{
    const run_request *request = state->request;
    program_launcher *launcher = state->launcher;
    char *selection = request->selection ? store_scratch_path(launcher->store) : NULL;
    if (selection)
        store_write(launcher->store, selection, request->selection, riffle_selection_size(request->selection));
    bool is_plain = request->tokens[0].config == RIFFLE_CONFIG_REPEAT;
    run_surroundings surroundings = {is_plain ? launcher->watch_library : launcher->amplify_library,
                                     launcher->guard,
                                     state->record.path,
                                     state->view,
                                     launcher->cuda_cache,
                                     request->clock,
                                     selection,
                                     request->kept_terms,
                                     state->try->gpus,
                                     announced_team(state),
                                     launcher->options->most_output,
                                     launcher->options->watch & WATCH_HEAP,
                                     launcher->options->watch & WATCH_GPU,
                                     request->selection && request->selection->most_repeats > 0};
    known_blocks_offer(&launcher->known, launcher->store, state->view);
    string_list environment = environment_make(request->tokens, request->count, surroundings);
    string_list command =
        placeholders_fill_in(launcher->options->command, request->tokens[0].ranks, surroundings.team);
    string_list guarded = environment_guard(&environment, launcher->guard, command.items);
    store_note_start(launcher->store);
    process_run(process,
                &(process_request){guarded.items, environment.items, state->view, launcher->store,
                                   &launcher->input, &launcher->inherited, launcher->options->most_output,
                                   state->try->is_cancelled, state->try->timeout, follow_record, state},
                state->found);
    int32_t start_error = process->status ? view_start_error(state->view) : 0;
    if (start_error)
        process_explain_start(command.items[0], start_error, state->found);
    if (selection)
        unlink(selection);
    free(selection);
    string_list_free(&guarded);
    string_list_free(&command);
    string_list_free(&environment);
    return !state->found->status;
}

/* Reads what the process wrote last, and says how it ended. */
static bool finish_reading(run *ending, process_result *process, running *state)
{
    char *rank_errors = format_text("%s" RIFFLE_VIEW_RANK_ERRORS, state->view);
    if (process->ending != PROCESS_FLOODED)
        process_add_errors(process, rank_errors);
    free(rank_errors);
    if (!check_disk(process, state->record.path, state->found))
        return false;
    state->record.has_ended = true;
    follow_record(state);
    ending->outcome = judge(&ending->message, process, state);
    return check_for_misuse(state, ending->outcome == RUN_OK) && !state->found->status;
}

/* As a shell or a launcher reports it. exit(-1) is none. */
static bool is_signal_of_child(int32_t status)
{
    return status > 128 && status < 128 + NSIG;
}

/* A program that checks its threads against an option, the cores or OMP_NUM_THREADS ends with an error of its
 * own before any parallel work. The team is riffle's choice, so that is no finding. */
static bool is_refusal(const run *ended, const process_result *process, const tested_program *program)
{
    const riffle_token *token = &ended->token;
    bool is_own_error = ended->outcome == RUN_FAILED && process->ending == PROCESS_ENDED &&
                        WIFEXITED(process->status) && !is_signal_of_child(WEXITSTATUS(process->status)) &&
                        !last_words_report_crash(process->errors, process->errors_size);
    bool varies_more = program->baseline_team > 0 &&
                       (token->ranks != program->baseline_ranks || ended->saw & RIFFLE_SAW_FREE_SHAPE);
    /* Given one thread, a program may do all its work outside any region. */
    bool may_have_worked = ended->saw & RIFFLE_SAW_REGION || (token->team == 1 && program->takes_any_team);
    return is_own_error && token->config != RIFFLE_CONFIG_REPEAT && token->team != program->baseline_team &&
           !varies_more && !may_have_worked;
}

static void collect_files(run *into, const running *state)
{
    program_launcher *launcher = state->launcher;
    file_intake intake = {
        .into = into,
        .cache = &launcher->unpacked,
        .unpacker = {launcher->options, launcher->store, .is_cancelled = state->try->is_cancelled}};
    files_collect(&intake, &launcher->files, state->view);
    ctest_report_set_aside(into, launcher->store);
    descriptors_collect(&intake, &launcher->inherited, state->view);
    if (launcher->options->watch && into->outcome == RUN_OK)
        watched_collect(&intake, &launcher->known, &launcher->symbols, state->view);
    run_drop_heap_outputs(into, &state->request->program->team_buffers);
    unpacker_close(&intake.unpacker);
    /* A file whose decoding was cut short is not damaged. */
    process_check_interruption(state->found);
}

static void collect(run_result *last, process_result *process, running *state, double began)
{
    run *into = &last->run;
    last->has_flooded = process->ending == PROCESS_FLOODED;
    last->has_exited = process->ending == PROCESS_ENDED && WIFEXITED(process->status) &&
                       into->outcome != RUN_UNTESTED && !record_message(&state->record, RIFFLE_CHUNK_FAULT);
    last->exit_status = WEXITSTATUS(process->status);
    if (last->has_flooded)
        record_drop_results(&state->record);
    take_run(into, state);
    if (!record_message(&state->record, RIFFLE_CHUNK_FAULT) && !into->is_trial &&
        is_refusal(into, process, state->request->program))
        into->outcome = RUN_REFUSED;
    into->cost =
        (process_cost){monotonic_seconds() - began, process->cpu_seconds, process->peak_memory,
                       state->record.offset,        state->record.passes, record_saw_outside(&state->record)};
    if (!into->is_trial)
        into->seconds = into->cost.seconds;
    if (process->has_cut_work_short)
        LIST_ADD(into->notes, copy_text("the rest of the work of a process that was still busy long after the "
                                        "command had ended; have the command wait for it"));
    add_streams(last, process, state->view);
    if (!last->has_flooded && !into->is_trial)
        collect_files(into, state);
    if (into->outputs.count > 1)
        qsort(into->outputs.items, into->outputs.count, sizeof(run_output), run_output_compare);
}

bool execute(run_result *last, const run_try *try, problem *found)
{
    double began = monotonic_seconds();
    program_launcher *launcher = try->request.program->launcher;
    running state = {try,
                     &try->request,
                     launcher,
                     found,
                     .record = record_create(launcher->store, &launcher->symbols),
                     .view = view_create(launcher->store),
                     .next_count = began + SECONDS_BETWEEN_COUNTS};
    process_result process;
    if (run_process(&process, &state) && finish_reading(&last->run, &process, &state)) {
        collect(last, &process, &state, began);
    } else {
        object_discard(&process.output);
        object_discard(&process.whole_errors);
    }
    view_remove(state.view);
    record_remove(&state.record);
    return !found->status && store_check(launcher->store, found);
}
