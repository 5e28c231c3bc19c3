#include "sweep/cli/session.h"

#include "common/command/failure.h"
#include "interposer/abi/view_format.h"
#include "plots/phrases.h"
#include "plots/terminal.h"
#include "sweep/cli/options.h"
#include "sweep/cli/stored_command.h"
#include "sweep/judge/summary.h"
#include "sweep/search/bulletin.h"
#include "sweep/search/first_runs.h"
#include "sweep/search/recheck.h"
#include "sweep/search/sweep.h"
#include "sweep/store/accepted_file.h"
#include "sweep/store/results.h"
#include "sweep/store/resume.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_TASKS = 16, MOST_TASKS = 1 << 20, TASK_WORDS = 5 };

/* It only prints: a report or a JUnit file would pass for that of a finished sweep. */
static void print_verdict_so_far(sweep_session *session)
{
    signal(SIGINT, SIG_DFL);
    sweep_summary made = {0};
    if (store_load_runs(&session->store) &&
        summary_make(&made, &session->store, &session->description, &(problem){0})) {
        made.blame = session->blame_so_far;
        if (session->options.json)
            results_print_json(stdout, &made);
        else
            terminal_print(&made, NULL);
        fflush(stdout);
        made.blame = NULL;
    }
    summary_free(&made);
}

void session_check(sweep_session *session)
{
    if (store_check(&session->store, &session->problem) && !session->problem.status)
        return;
    bool is_interrupted = session->problem.status != EXIT_ERROR;
    if (session->problem.status == 128 + SIGINT && session->is_kept)
        print_verdict_so_far(session);
    if (is_interrupted)
        store_spare_new_sweep(&session->store);
    session_close(session);
    fail_with_status(session->problem.status, "%s", session->problem.message);
}

void session_close(sweep_session *session)
{
    if (session->launcher.store)
        launcher_close(&session->launcher);
    repeat_list_free(&session->subject.on_smaller_gpu);
    string_list_free(&session->pool.gpus);
    accepted_free(&session->accepted);
    description_free(&session->description);
    store_close(&session->store);
}

void session_read_options(sweep_session *session, int32_t count, char **arguments)
{
    if (getenv(RIFFLE_VIEW_VARIABLE))
        fail("a sweep cannot run inside another; sweep the inner command alone");
    session->arguments = arguments;
    session->options = options_parse(count, arguments);
    stored_command_apply(&session->options, count, arguments);
    const char *accept_file = session->options.accept_file;
    if (accept_file && !accepted_file_read(&session->accepted, accept_file, &session->problem))
        fail("%s", session->problem.message);
    double budget = session->options.budget > 0 ? session->options.budget : INFINITY;
    session->pool = (run_pool){execute, .jobs = 1, .deadline = monotonic_seconds() + budget};
}

/* Before any run is spent. */
static void check_writable(const char *option, const char *path)
{
    char *copy = copy_text(path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    errno = *path ? EISDIR : ENOENT;
    if (!*path || (exists && S_ISDIR(status.st_mode)) || access(exists ? path : dirname(copy), W_OK) != 0)
        fail("--%s: cannot write '%s': %s", option, path, strerror(errno));
    free(copy);
}

static void prepare_to_run(sweep_session *session)
{
    session_check(session);
    launcher_open(&session->launcher, &session->options, &session->store, &session->problem);
    session_check(session);
    session->subject = (sweep_subject){&session->options,
                                       &session->description,
                                       &session->store,
                                       &session->launcher.symbols,
                                       &session->pool,
                                       .program = {&session->launcher, .timeout = session->options.timeout},
                                       .is_for_blame = strcmp(*session->arguments, "blame") == 0};
    session->subject.bulletin.is_quiet = session->options.test_name;
}

static bool has_run_well(const sweep_subject *subject)
{
    return subject->plain->outcome == RUN_OK || subject->baseline->outcome == RUN_OK;
}

bool session_submit(sweep_session *session, slurm_phase phase, const run_ranges *ranges)
{
    if (phase != PHASE_PROBE && !has_run_well(&session->subject))
        return false;
    uint32_t tasks = session->options.jobs ? session->options.jobs : USUAL_TASKS;
    if (session->subject.has_shared_name)
        tasks = 1;
    uint32_t runs = ranges ? run_ranges_longest(ranges) : 1;
    slurm_task work = {phase, ranges ? *ranges : run_ranges_up_to(0), .count = tasks < runs ? tasks : runs,
                       .arguments = session->arguments};
    slurm_carry_out(&session->store, &session->options, &session->launcher.input, work, &session->problem);
    session_check(session);
    return true;
}

/* Under Slurm the program does not run here, and each task looks for itself. */
static void go_on_unless_changed(sweep_session *session)
{
    char *change = session->submits ? NULL : recheck_find_change(&session->subject, &session->problem);
    session_check(session);
    if (change) {
        store_drop_unused_objects(&session->store);
        store_refuse_to_resume(
            &session->store, &session->options,
            format_text("its first run has changed (%s); the environment, an input or the machine must differ",
                        change));
    }
    store_save_description(&session->store, &session->description);
    session_check(session);
}

bool session_open_directory(sweep_session *session)
{
    const sweep_options *options = &session->options;
    sweep_store *store = &session->store;
    if (options->junit)
        check_writable("junit", options->junit);
    if (options->sarif)
        check_writable("sarif", options->sarif);
    if (store_claim(store, options->directory))
        slurm_meet_earlier_job(store, options, &session->problem);
    session_check(session);
    bool is_resumed = store_start_sweep(store, options, &session->description);
    prepare_to_run(session);
    return is_resumed;
}

void session_start(sweep_session *session)
{
    const sweep_options *options = &session->options;
    sweep_store *store = &session->store;
    bool is_resumed = session_open_directory(session);
    if (!is_resumed)
        store_note_arguments(store, session->arguments);
    if (options->is_from_store)
        fprintf(stderr, "riffle: going on from the stored sweep of %s\n", session->description.command);
    session->submits = options->uses_slurm;
    if (is_resumed)
        go_on_unless_changed(session);
    if (session->submits && !store_load_probe(store))
        session_submit(session, PHASE_PROBE, NULL);
    first_runs_make(&session->subject, &session->problem);
    session_check(session);
    /* A typing mistake in the program's arguments must not cost the user a finished sweep. */
    session->is_kept = has_run_well(&session->subject) || !store_has_earlier_sweep(store);
    if (session->is_kept)
        store_commit(store);
}

static run_ranges read_ranges(const char *text)
{
    run_ranges ranges;
    SCOPED char *copy = copy_text(text);
    char *rest = copy;
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++) {
        ranges.begin[config] = (uint32_t)options_integer("task", or_empty(strsep(&rest, "-")), 0, MOST_RUNS);
        ranges.end[config] =
            (uint32_t)options_integer("task", or_empty(strsep(&rest, ",")), ranges.begin[config], MOST_RUNS);
    }
    return ranges;
}

slurm_task session_join(sweep_session *session, int32_t count, char **arguments)
{
    if (count <= TASK_WORDS)
        fail("`riffle task` is for the job scripts of `riffle run --slurm`");
    slurm_task task = {(slurm_phase)options_integer("task", arguments[1], PHASE_PROBE, PHASE_FINISH),
                       read_ranges(arguments[2]),
                       (uint32_t)options_integer("task", arguments[3], 0, MOST_TASKS),
                       (uint32_t)options_integer("task", arguments[4], 1, MOST_TASKS), arguments + TASK_WORDS};
    session_read_options(session, count - TASK_WORDS, task.arguments);
    sweep_store *store = &session->store;
    if (store_join(store, session->options.directory) && store_load_description(store, &session->description))
        store_load_runs(store);
    prepare_to_run(session);
    if (session->options.is_suite)
        return task;
    input_follow_shared(&session->launcher.input);
    char *change = recheck_find_change(&session->subject, &session->problem);
    if (change)
        problem_set(
            &session->problem,
            "the sweep's first run gives other results on this node (%s), so the environment, an input or "
            "the kind of node differs; the stored runs are kept",
            change);
    else
        first_runs_make(&session->subject, &session->problem);
    free(change);
    session_check(session);
    return task;
}

void session_open_stored(sweep_session *session, const char *directory)
{
    sweep_store *store = &session->store;
    if (store_open(store, directory) && store_holds_suite(store) && !session->takes_suites)
        store_fail(store, "'%s' holds a suite; name the sweep of one test, in its folder " STORE_TESTS "/",
                   directory);
    if (store_check(store, NULL) && store_load_description(store, &session->description) &&
        store_load_runs(store))
        store_verify_objects(store);
    session_check(session);
}

void session_sweep(sweep_session *session, const run_ranges *ranges)
{
    if (!session->submits)
        sweep_make_runs(&session->subject, ranges, &session->problem);
    else if (session_submit(session, PHASE_SWEEP, ranges))
        bulletin_show_findings(&session->subject);
    session_check(session);
}
