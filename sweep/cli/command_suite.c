/* `riffle suite`, its tasks under Slurm, and `riffle report` of a stored suite. */
#include "common/command/failure.h"
#include "plots/suite_files.h"
#include "plots/suite_views.h"
#include "sweep/cli/commands.h"
#include "sweep/cli/suite_workers.h"
#include "sweep/judge/ruling.h"
#include "sweep/judge/suite_ruling.h"
#include "sweep/store/gate_results.h"
#include "sweep/store/resume.h"
#include "sweep/store/suites.h"
#include "sweep/suite/gathering.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_TASKS = 16 };

/* As their own tools do. */
static void give_tests_no_input(void)
{
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing > STDIN_FILENO) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
}

static void free_tests(test_result_list tests)
{
    suite_summary_free(&(suite_summary){.tests = tests});
}

static test_result_list list_tests(sweep_session *suite, test_project *project)
{
    progress_begin(&suite->pool.progress, "listing the tests", 0);
    project_list_tests(project, &suite->options, &suite->store, &suite->problem);
    progress_end(&suite->pool.progress);
    session_check(suite);
    return project_name_tests(project);
}

static suite_summary judge(sweep_session *suite)
{
    suite_summary made = {.description = &suite->description};
    store_load_suite(&suite->store, &made.tests);
    suite_ruling_make(&made);
    return made;
}

static void submit(sweep_session *suite, slurm_phase phase, size_t most_tasks)
{
    uint32_t tasks = suite->options.jobs ?: USUAL_TASKS;
    slurm_task work = {phase, .count = tasks < most_tasks ? tasks : (uint32_t)most_tasks,
                       .arguments = suite->arguments};
    slurm_carry_out(&suite->store, &suite->options, &suite->launcher.input, work, &suite->problem);
}

/* An earlier sweep or suite in the directory stays until the tests are known. */
static void run_on_slurm(sweep_session *suite)
{
    test_result_list tests = {0};
    submit(suite, PHASE_PROBE, 1);
    session_check(suite);
    store_commit(&suite->store);
    store_load_suite(&suite->store, &tests);
    session_check(suite);
    submit(suite, PHASE_SWEEP, tests.count);
    free_tests(tests);
}

static void run_here(sweep_session *suite, test_project *project)
{
    test_result_list tests = list_tests(suite, project);
    store_save_suite(&suite->store, &tests);
    store_commit(&suite->store);
    session_check(suite);
    suite_workers_run(suite, project, &tests, 0, 1);
    free_tests(tests);
}

/* Returns the directory as the user would write it, with a slash. */
static char *store_views(sweep_session *suite, suite_summary *made)
{
    sweep_store *store = &suite->store;
    store_load_coverage(store, &made->coverage);
    store_load_gate(store, &made->gate);
    made->has_proposal =
        LIST_FIND(each, made->tests, each->is_blamed && each->findings.count > 0 && test_has_finding(each));
    store_save_suite_summary(store, made);
    SCOPED char *html = NULL, *path = store_path(store, "report.html");
    size_t size;
    FILE *page = need(open_memstream(&html, &size));
    suite_write_html(page, made);
    fclose(page);
    store_write(store, path, need(html), size);
    session_check(suite);
    const char *name = store->shown_name;
    SCOPED char *shown = printable(name, strlen(name));
    return format_text("%s%s", shown, name[strlen(name) - 1] == '/' ? "" : "/");
}

static void write_file(const char *path, void (*write)(FILE *, const suite_summary *),
                       const suite_summary *made)
{
    FILE *file = fopen(path, "we");
    if (file)
        write(file, made);
    if (!file || fclose(file) != 0)
        fail("cannot write %s: %s; the suite is stored, for --resume", path, strerror(errno));
}

static void print(const sweep_session *suite, const suite_summary *made, const char *folder)
{
    if (suite->options.json)
        suite_print_json(stdout, made);
    else
        suite_print(made, folder);
    fflush(stdout);
}

int32_t command_suite(int32_t count, char **arguments)
{
    sweep_session suite = {0};
    test_project project;
    give_tests_no_input();
    session_read_options(&suite, count, arguments);
    if (!project_open(&project, suite.options.command, &suite.problem))
        fail("%s", suite.problem.message);
    if (session_open_directory(&suite))
        store_save_description(&suite.store, &suite.description);
    if (suite.options.uses_slurm)
        run_on_slurm(&suite);
    else
        run_here(&suite, &project);
    project_close(&project);
    suite_summary made = judge(&suite);
    /* It only prints: a report or a JUnit file would pass for that of a finished suite. */
    if (suite.problem.status == 128 + SIGINT)
        print(&suite, &made, NULL);
    session_check(&suite);
    gathering_store(&suite.store, &made.tests, &suite.options, &suite.accepted);
    SCOPED char *folder = store_views(&suite, &made);
    print(&suite, &made, folder);
    store_tidy(&suite.store);
    if (suite.options.junit)
        write_file(suite.options.junit, suite_write_junit, &made);
    if (suite.options.sarif)
        write_file(suite.options.sarif, suite_write_sarif, &made);
    int32_t status = ruling_exit_status(made.ruling);
    suite_summary_free(&made);
    session_close(&suite);
    return status;
}

/* Each task lists the tests for itself, since a command may hold bytes that JSON cannot. */
void suite_carry_out_task(sweep_session *suite, slurm_task task)
{
    test_project project;
    give_tests_no_input();
    project_open(&project, suite->options.command, &suite->problem);
    session_check(suite);
    test_result_list tests = list_tests(suite, &project), first = {0};
    if (task.phase == PHASE_PROBE)
        store_save_suite(&suite->store, &tests);
    store_load_suite(&suite->store, &first);
    bool is_same = first.count == tests.count;
    for (size_t i = 0; is_same && i < tests.count; i++)
        is_same = strcmp(first.items[i].id, tests.items[i].id) == 0;
    free_tests(first);
    if (!is_same)
        problem_set(&suite->problem, "the project has other tests on this node than on the first");
    else if (task.phase == PHASE_SWEEP)
        suite_workers_run(suite, &project, &tests, task.index, task.count);
    free_tests(tests);
    project_close(&project);
}

void suite_report(sweep_session *suite)
{
    suite_summary made = judge(suite);
    session_check(suite);
    SCOPED char *folder = store_views(suite, &made);
    suite_print(&made, folder);
    suite_summary_free(&made);
}
