/* `riffle run`, `blame` and `report`, which end alike: the stored sweep becomes a summary and a report. */
#include "common/command/failure.h"
#include "plots/junit.h"
#include "plots/phrases.h"
#include "plots/report.h"
#include "plots/terminal.h"
#include "sweep/cli/commands.h"
#include "sweep/cli/options.h"
#include "sweep/execute/current.h"
#include "sweep/execute/descriptors.h"
#include "sweep/execute/environment.h"
#include "sweep/execute/files.h"
#include "sweep/execute/input.h"
#include "sweep/execute/process.h"
#include "sweep/execute/progress.h"
#include "sweep/execute/slurm.h"
#include "sweep/execute/view.h"
#include "sweep/judge/summary.h"
#include "sweep/search/blame/blame.h"
#include "sweep/search/dispatch.h"
#include "sweep/search/recheck.h"
#include "sweep/search/worst_order.h"
#include "sweep/store/json_values.h"
#include "sweep/store/resume.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

/* Enough for blame to learn what the results are. Its own runs then go through all the schedules. */
enum { SCREENING_RUNS = 12, USUAL_TASKS = 16 };

/* Static, since clean-ups and worker threads refer to it for as long as the process lives. */
static struct {
    sweep_options options;
    probe_result first;
    sweep_description description;
    double began;
    char **arguments;
    bool is_kept, submits;
} sweep;

/* Returns the report's path as the user would write it. */
static char *write_report(const sweep_summary *made, const char *directory)
{
    store_keep_json(&current_store, "summary.json", made->summary);
    char *html = NULL, *path = store_path(&current_store, "report.html");
    size_t size;
    FILE *page = need(open_memstream(&html, &size));
    const char *problem = report_write(page, made->summary, made->series);
    fclose(page);
    store_write(&current_store, path, need(html), size);
    if (problem)
        fprintf(stderr, "riffle: the report has no figures: %s\n", problem);
    free(html);
    free(path);
    char *folder = printable(directory, strlen(directory)),
         *shown = format_text("%s%sreport.html", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    free(folder);
    return shown;
}

static void write_junit(const json_t *summary)
{
    FILE *file = fopen(sweep.options.junit, "we");
    if (file)
        junit_write(file, summary);
    if (!file || fclose(file) != 0)
        fail("cannot write %s: %s; the sweep is stored, for --resume", sweep.options.junit, strerror(errno));
}

/* Before any run is spent. */
static void check_junit_path(const char *path)
{
    char *copy = format_text("%s", path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!*path || (exists && S_ISDIR(status.st_mode)) || access(exists ? path : dirname(copy), W_OK) != 0)
        fail("--junit: cannot write '%s': %s", path,
             strerror(!*path                              ? ENOENT
                      : exists && S_ISDIR(status.st_mode) ? EISDIR
                                                          : errno));
    free(copy);
}

static void tidy_store(void)
{
    store_tidy(&current_store);
}

static sweep_summary judge(void)
{
    require_sound_store();
    sweep_summary made = summary_make(&current_store, &sweep.description);
    require_sound_store();
    return made;
}

static void read_options(int32_t count, char **arguments)
{
    if (getenv(RIFFLE_VIEW_VARIABLE))
        fail("a sweep cannot run inside another; sweep the inner command alone");
    sweep.began = monotonic_seconds();
    sweep.arguments = arguments;
    sweep.options = options_parse(count, arguments);
}

static void prepare_to_run(void)
{
    files_expect(&sweep.options);
    descriptors_take_charge();
    view_take_charge();
    process_take_charge(sweep.options.most_output);
    input_take_charge();
    environment_fix_addresses();
}

static void submit(slurm_phase phase, uint32_t runs, uint32_t tasks)
{
    slurm_carry_out(&sweep.options, (slurm_task){.phase = phase,
                                                 .runs = runs,
                                                 .count = tasks < runs ? tasks : runs,
                                                 .arguments = sweep.arguments});
}

static bool has_run_well(void)
{
    return sweep.first.plain.outcome == RUN_OK || sweep.first.baseline.outcome == RUN_OK;
}

/* Under Slurm the program does not run here, and each task looks for itself. */
static void go_on_unless_changed(void)
{
    char *change = sweep.submits ? NULL : recheck_find_change(&sweep.options);
    if (change) {
        store_drop_unused_objects(&current_store);
        store_refuse_to_resume(
            &current_store,
            format_text("its first run has changed (%s); the environment, an input or the machine must differ",
                        change));
    }
    store_save_description(&current_store, &sweep.description);
    require_sound_store();
}

static void begin(int32_t count, char **arguments)
{
    read_options(count, arguments);
    if (sweep.options.junit)
        check_junit_path(sweep.options.junit);
    on_failure(tidy_store);
    store_claim(&current_store, sweep.options.directory);
    require_sound_store();
    slurm_meet_earlier_job(&sweep.options);
    bool is_resumed = store_start_sweep(&current_store, &sweep.options, &sweep.description);
    require_sound_store();
    prepare_to_run();

    sweep.submits = sweep.options.uses_slurm;
    if (is_resumed)
        go_on_unless_changed();
    if (sweep.submits && !store_load_probe(&current_store))
        submit(PHASE_PROBE, 1, 1);
    progress_begin(0);
    sweep.first = probe(&sweep.options);
    progress_end();
    /* A typing mistake in the program's arguments must not cost the user a finished sweep. */
    sweep.is_kept = has_run_well() || !store_has_earlier_sweep(&current_store);
    if (sweep.is_kept)
        store_commit(&current_store);
}

static sweep_summary sweep_up_to(uint32_t runs)
{
    if (!sweep.submits)
        dispatch(&sweep.options, &sweep.first, sweep.began, 0, runs);
    else if (has_run_well())
        submit(PHASE_SWEEP, runs,
               sweep.first.has_shared_name ? 1
               : sweep.options.jobs        ? sweep.options.jobs
                                           : USUAL_TASKS);
    if (sweep.options.resumes)
        store_verify_objects(&current_store);
    return judge();
}

/* One run alone cannot tell a result from an echo of the thread count, so the runs so far are judged together,
 * at lengths that grow by a quarter. A queue makes each round dear, so under Slurm they grow faster. */
static sweep_summary sweep_to_first_finding(void)
{
    for (uint32_t runs = 2;; runs += sweep.submits ? 4 * runs : 1 + runs / 4) {
        sweep_summary made = sweep_up_to(runs < sweep.options.runs ? runs : sweep.options.runs);
        if (runs >= sweep.options.runs || summary_exit_status(made.summary) == EXIT_FINDING)
            return made;
        summary_free(&made);
    }
}

static sweep_summary screen_for_blame(void)
{
    uint32_t runs = sweep.options.runs, screening = runs < SCREENING_RUNS ? runs : SCREENING_RUNS;
    sweep_summary made = sweep_up_to(screening);
    /* Short of a difference that fails by itself, the rest of the runs could change the exit status. */
    sweep_evidence compared = {.compared = made.evidence.compared,
                               .exceeds_tolerance = made.evidence.exceeds_tolerance};
    if (screening < runs && ruling_exit_status(ruling_make(compared, made.allowed)) != EXIT_FINDING) {
        summary_free(&made);
        return sweep_up_to(runs);
    }
    sweep.description.runs = screening;
    json_object_set_new(json_object_get(made.summary, "sweep"), "runs", json_integer(screening));
    store_save_description(&current_store, &sweep.description);
    return made;
}

static bool is_blame(void)
{
    return strcmp(*sweep.arguments, "blame") == 0;
}

/* The experiments that follow a sweep. */
static void search_further(const sweep_summary *made)
{
    double budget = sweep.options.budget;
    if (is_blame()) {
        json_t *blame =
            blame_make(&sweep.options, &sweep.first, made, budget > 0 ? sweep.began + budget : INFINITY);
        store_keep_json(&current_store, "blame.json", blame);
        json_decref(blame);
    }
    if (sweep.options.seeks_worst_order && sweep.first.baseline.outcome == RUN_OK)
        worst_order_store(&sweep.options, &sweep.first, made->summary);
}

/* Returns what to show: the blame, where there is one. */
static const json_t *add_searches(json_t *summary, bool has_blame)
{
    worst_order_summarise(summary);
    json_t *blame = has_blame ? store_read_optional(&current_store, "blame.json") : NULL;
    if (blame)
        json_object_set_new(summary, "blame", blame);
    return blame ? blame : summary;
}

int32_t command_sweep(int32_t count, char **arguments)
{
    begin(count, arguments);
    sweep_summary made = is_blame()                 ? screen_for_blame()
                         : sweep.options.fails_fast ? sweep_to_first_finding()
                                                    : sweep_up_to(sweep.options.runs);
    if (sweep.submits && has_run_well() && (is_blame() || sweep.options.seeks_worst_order))
        submit(PHASE_FINISH, 1, 1);
    else
        search_further(&made);
    const json_t *shown = add_searches(made.summary, is_blame());
    store_drop_unused_objects(&current_store);
    char *report_path = sweep.is_kept ? write_report(&made, sweep.options.directory) : NULL;
    require_sound_store();
    tidy_store();
    if (sweep.options.json) {
        json_dumpf(shown, stdout, JSON_INDENT(1));
        putchar('\n');
    } else {
        (is_blame() ? blame_print : terminal_print_summary)(shown, report_path);
        if (!sweep.is_kept)
            printf("The earlier sweep in '%s' is kept.\n", sweep.options.directory);
    }
    fflush(stdout);
    if (sweep.options.junit)
        write_junit(made.summary);
    int32_t status = summary_exit_status(shown);
    free(report_path);
    summary_free(&made);
    return status;
}

int32_t command_task(int32_t count, char **arguments)
{
    slurm_task task = slurm_read_task(count, arguments);
    read_options(count - (int32_t)(task.arguments - arguments), task.arguments);
    if (store_join(&current_store, sweep.options.directory) &&
        store_load_description(&current_store, &sweep.description))
        store_load_runs(&current_store);
    require_sound_store();
    prepare_to_run();
    input_follow_shared();
    char *change = recheck_find_change(&sweep.options);
    if (change)
        fail("the sweep's first run gives other results on this node (%s), so the environment, an input or the "
             "kind of node differs; the stored runs are kept",
             change);
    sweep.first = probe(&sweep.options);
    if (task.phase == PHASE_SWEEP)
        dispatch(&sweep.options, &sweep.first, sweep.began,
                 (uint32_t)((uint64_t)task.runs * task.index / task.count),
                 (uint32_t)((uint64_t)task.runs * (task.index + 1) / task.count));
    if (task.phase == PHASE_FINISH) {
        sweep_summary made = judge();
        search_further(&made);
        summary_free(&made);
    }
    slurm_mark_done(task);
    require_sound_store();
    return EXIT_SUCCESS;
}

int32_t command_report(int32_t count, char **arguments)
{
    const char *directory = options_parse_report(count, arguments);
    on_failure(tidy_store);
    if (store_open(&current_store, directory) && store_load_description(&current_store, &sweep.description) &&
        store_load_runs(&current_store))
        store_verify_objects(&current_store);
    sweep_summary made = judge();
    const json_t *shown = add_searches(made.summary, true);
    char *report_path = write_report(&made, directory);
    require_sound_store();
    tidy_store();
    (shown == made.summary ? terminal_print_summary : blame_print)(shown, report_path);
    free(report_path);
    summary_free(&made);
    return EXIT_SUCCESS;
}
