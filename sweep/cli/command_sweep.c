/* `riffle run`, `blame` and `report`, which end alike: the stored sweep becomes a summary and a report. */
#include "common/command/failure.h"
#include "plots/annotations.h"
#include "plots/junit.h"
#include "plots/phrases.h"
#include "plots/report.h"
#include "plots/terminal.h"
#include "sweep/cli/commands.h"
#include "sweep/cli/options.h"
#include "sweep/cli/run_table.h"
#include "sweep/cli/session.h"
#include "sweep/gate/gate.h"
#include "sweep/gate/proposal.h"
#include "sweep/judge/summary.h"
#include "sweep/search/blame/blame.h"
#include "sweep/search/stages.h"
#include "sweep/search/sweep.h"
#include "sweep/search/worst_order.h"
#include "sweep/store/accepted_file.h"
#include "sweep/store/gate_results.h"
#include "sweep/store/results.h"
#include "sweep/store/resume.h"
#include "sweep/store/starts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Enough for blame to learn what the results are. Its own runs then go through all the schedules. */
enum { SCREENING_RUNS = 12 };

/* Returns its folder as the user would write it, with a slash. */
static char *write_report(sweep_store *store, const sweep_summary *made, const char *directory)
{
    store_save_summary(store, made);
    char *html = NULL, *path = store_path(store, "report.html");
    size_t size;
    FILE *page = need(open_memstream(&html, &size));
    const char *problem = report_write(page, made);
    fclose(page);
    store_write(store, path, need(html), size);
    if (problem)
        fprintf(stderr, "riffle: figures are missing from the report: %s\n", problem);
    free(html);
    free(path);
    char *folder = printable(directory, strlen(directory)),
         *shown = format_text("%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    free(folder);
    return shown;
}

static void write_view(const char *path, void (*write)(FILE *, const sweep_summary *),
                       const sweep_summary *summary)
{
    FILE *file = fopen(path, "we");
    if (file)
        write(file, summary);
    if (!file || fclose(file) != 0)
        fail("cannot write %s: %s; the sweep is stored, for --resume", path, strerror(errno));
}

static sweep_summary judge(sweep_session *session)
{
    session_check(session);
    sweep_summary made;
    summary_make(&made, &session->store, &session->description, &session->problem);
    session_check(session);
    return made;
}

static sweep_summary judge_new_runs(sweep_session *session)
{
    if (session->options.resumes)
        store_verify_objects(&session->store);
    return judge(session);
}

static sweep_summary sweep_up_to(sweep_session *session, uint32_t runs)
{
    run_ranges ranges = run_ranges_up_to(runs);
    session_sweep(session, &ranges);
    return judge_new_runs(session);
}

static sweep_summary sweep_in_stages(sweep_session *session)
{
    /* What has moved may be accepted, and the gate's own runs need half of a budget. */
    bool has_gate = session->options.accept_file;
    double set_aside = has_gate ? session->options.budget / 2 : 0;
    session->pool.deadline -= set_aside;
    for (sweep_stages stages = {.never_stops_early = has_gate};
         stages_next(&stages, &session->subject, &session->problem);)
        session_sweep(session, &stages.ranges);
    session->pool.deadline += set_aside;
    return judge_new_runs(session);
}

static sweep_summary screen_for_blame(sweep_session *session, uint32_t screening)
{
    uint32_t runs = session->options.runs;
    screening = runs < screening ? runs : screening;
    sweep_summary made = sweep_up_to(session, screening);
    /* Short of a difference that fails by itself, the rest of the runs could change the exit status. */
    ruling compared = ruling_by_comparison(made.evidence.compared, made.evidence.exceeds_tolerance);
    if (screening < runs && ruling_exit_status(compared) != EXIT_FINDING) {
        summary_free(&made);
        return screen_for_blame(session, screening < SCREENING_RUNS ? SCREENING_RUNS : runs);
    }
    session->description.runs = session->options.is_from_store ? runs : screening;
    store_save_description(&session->store, &session->description);
    return made;
}

/* `blame` may be NULL. */
static void check_gate(sweep_session *session, const sweep_summary *made, blame_result *blame)
{
    if (!session->options.accept_file || session->problem.status)
        return;
    gate_result gate = gate_check(&session->subject, made, blame, &session->accepted, &session->problem);
    if (!session->problem.status)
        store_save_gate(&session->store, &gate);
    gate_free(&gate);
}

static void propose_findings(sweep_session *session, const sweep_summary *made, blame_result *blame)
{
    SCOPED char *given = session->options.accept_file ? realpath(session->options.accept_file, NULL) : NULL,
                *own = store_top_path(&session->store, STORE_ACCEPTED);
    if (session->problem.status || is_same_text(given, own))
        return;
    accepted_list proposal =
        gate_propose(&session->subject, made, blame, &session->accepted, &session->problem);
    if (!session->problem.status)
        store_save_accepted(&session->store, &proposal);
    accepted_free(&proposal);
}

static void show_culprit(sweep_subject *subject, const culprit *found)
{
    progress_clear(&subject->pool->progress);
    if (found->evidence)
        fprintf(stderr, "riffle: at %s, the cause is %s\n", phrase_culprit(found).text,
                cause_name(found->cause));
    else
        fprintf(stderr, "riffle: found %s\n", phrase_culprit(found).text);
    if (!subject->bulletin.has_advised)
        subject->pool->progress.advice = "the search goes on, to confirm its findings; Ctrl-C prints them now";
    subject->bulletin.has_advised = true;
}

/* The experiments that follow a sweep. */
static void search_further(sweep_session *session, const sweep_summary *made)
{
    if (session->subject.is_for_blame) {
        blame_result blame =
            blame_make(&session->subject, made, session->subject.bulletin.is_quiet ? NULL : show_culprit,
                       &session->problem);
        session->blame_so_far = &blame;
        coverage_keep_exercised(&blame.cleared, &made->coverage);
        check_gate(session, made, &blame);
        propose_findings(session, made, &blame);
        blame.total_runs = store_count_starts(&session->store);
        session_check(session);
        session->blame_so_far = NULL;
        store_save_blame(&session->store, &blame);
        blame_free(&blame);
    } else {
        check_gate(session, made, NULL);
    }
    if (session->options.seeks_worst_order && session->subject.baseline->outcome == RUN_OK)
        worst_order_store(&session->subject, made, &session->problem);
    session_check(session);
}

/* One run that repeats their launches finds those that vary, so more schedules would add little. */
static bool has_kernels_without_twins(const sweep_session *session)
{
    const run *baseline = session->subject.baseline;
    return baseline && baseline->gpu.reach.reached[RIFFLE_LEVER_TWINS] < baseline->gpu.reach.launches;
}

/* A GPU's own noise needs several runs of each configuration to be told from what they vary. */
static bool needs_screening(const sweep_session *session)
{
    return session->subject.is_for_blame &&
           (!session->options.is_planned || session->subject.baseline->saw & RIFFLE_SAW_CUDA);
}

static sweep_summary sweep(sweep_session *session)
{
    if (session->subject.is_for_blame && !session->submits)
        blame_prepare(&session->subject, &session->problem);
    if (needs_screening(session) && !session->options.accept_file)
        return screen_for_blame(session, has_kernels_without_twins(session) ? 1 : SCREENING_RUNS);
    return sweep_in_stages(session);
}

static void search_and_load(sweep_session *session, sweep_summary *made)
{
    const sweep_options *options = &session->options;
    store_save_gate(&session->store, NULL);
    bool searches = session->subject.is_for_blame || options->seeks_worst_order || options->accept_file;
    if (searches && !(session->submits && session_submit(session, PHASE_FINISH, NULL)))
        search_further(session, made);
    store_load_searches(&session->store, made, session->subject.is_for_blame);
}

sweep_summary sweep_to_report(sweep_session *session, char **folder)
{
    const sweep_options *options = &session->options;
    sweep_summary made = sweep(session);
    search_and_load(session, &made);
    if (session->blames_findings && ruling_exit_status(summary_last_word(&made)->ruling) == EXIT_FINDING) {
        summary_free(&made);
        session->subject.is_for_blame = true;
        blame_prepare(&session->subject, &session->problem);
        made = judge(session);
        search_and_load(session, &made);
    }
    made.total_runs = store_count_starts(&session->store);
    store_drop_unused_objects(&session->store);
    if (session->is_kept)
        store_save_proposal(&session->store, &made, true);
    *folder = session->is_kept ? write_report(&session->store, &made, options->directory) : NULL;
    session_check(session);
    store_tidy(&session->store);
    return made;
}

int32_t command_sweep(int32_t count, char **arguments)
{
    sweep_session session = {0};
    const sweep_options *options = &session.options;
    session_read_options(&session, count, arguments);
    session_start(&session);
    char *folder;
    sweep_summary made = sweep_to_report(&session, &folder);
    if (options->json) {
        results_print_json(stdout, &made);
    } else {
        terminal_print(&made, folder);
        if (!session.is_kept)
            printf("The earlier sweep in '%s' is kept.\n", options->directory);
    }
    fflush(stdout);
    if (options->junit)
        write_view(options->junit, junit_write, &made);
    if (options->sarif)
        write_view(options->sarif, annotations_write, &made);
    int32_t status = ruling_exit_status(summary_last_word(&made)->ruling);
    free(folder);
    summary_free(&made);
    session_close(&session);
    return status;
}

int32_t command_task(int32_t count, char **arguments)
{
    sweep_session session = {0};
    slurm_task task = session_join(&session, count, arguments);
    run_ranges share = run_ranges_share(&task.ranges, task.index, task.count);
    if (session.options.is_suite)
        suite_carry_out_task(&session, task);
    else if (task.phase == PHASE_SWEEP)
        sweep_make_runs(&session.subject, &share, &session.problem);
    if (task.phase == PHASE_FINISH) {
        sweep_summary made = judge(&session);
        search_further(&session, &made);
        summary_free(&made);
    }
    session_check(&session);
    store_save_starts(&session.store);
    slurm_mark_done(&session.store, task);
    session_check(&session);
    session_close(&session);
    return EXIT_SUCCESS;
}

static void write_csv(const char *path, sweep_session *session, const sweep_summary *summary)
{
    FILE *file = fopen(path, "we");
    if (file)
        run_table_write(file, &session->store, summary);
    bool has_failed = !file || ferror(file);
    if ((file && fclose(file) != 0) || has_failed)
        problem_set(&session->problem, "--csv: cannot write '%s': %s", path, strerror(errno));
}

int32_t command_report(int32_t count, char **arguments)
{
    report_options options = options_parse_report(count, arguments);
    const char *directory = options.directory;
    sweep_session session = {.takes_suites = !options.csv};
    sweep_store *store = &session.store;
    session_open_stored(&session, directory);
    if (store_holds_suite(store)) {
        suite_report(&session);
        session_close(&session);
        return EXIT_SUCCESS;
    }
    sweep_summary made = judge(&session);
    store_load_searches(store, &made, true);
    store_save_proposal(store, &made, false);
    char *folder = write_report(store, &made, directory);
    if (options.csv)
        write_csv(options.csv, &session, &made);
    session_check(&session);
    store_tidy(store);
    terminal_print(&made, folder);
    free(folder);
    summary_free(&made);
    session_close(&session);
    return EXIT_SUCCESS;
}
