#include "sweep/cli/suite_workers.h"

#include "common/command/failure.h"
#include "sweep/cli/suite_sweep.h"
#include "sweep/execute/capacity.h"
#include "sweep/execute/process.h"
#include "sweep/store/suites.h"
#include "sweep/suite/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a first run, where neither the project nor the user sets a limit. A test that is slower than this would
 * take most of a day to sweep. One that takes the whole budget could not be swept either. */
#define USUAL_TIMEOUT 600.0
#define LEAST_TIMEOUT 30.0

static const struct timespec tick = {.tv_nsec = 100000000};

typedef struct {
    pid_t process;
    suite_job job;
    bool goes_on; /* from a stored sweep */
    int errors;   /* its standard error */
} worker;

typedef struct {
    sweep_session *suite;
    const test_project *project;
    suite_agenda agenda;
    shared_pool pool;
    LIST(worker) workers;
    sigset_t child_ends;
    size_t own_tests;
    char stage[64];
} crew;

static double first_run_timeout(const crew *all, const listed_test *test)
{
    const sweep_options *options = &all->suite->options;
    double own = project_timeout(all->project, test);
    return options->timeout > 0 ? options->timeout
           : own > 0            ? own
                                : fmin(USUAL_TIMEOUT, fmax(all->agenda.budget, LEAST_TIMEOUT));
}

/* The suite's directory stays its parent's to tidy, and so nothing here closes that session. */
static _Noreturn void work(crew *all, const worker *self, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(EXIT_ERROR);
    sigprocmask(SIG_UNBLOCK, &all->child_ends, NULL);
    dup2(self->errors, STDERR_FILENO);
    dup2(self->errors, STDOUT_FILENO);
    sweep_store *store = &all->suite->store;
    store->scratch_count = 0;
    const listed_test *test = &all->project->list.tests.items[self->job.test];
    test_result *result = &all->agenda.tests->items[self->job.test];
    pool_member member = {&all->pool, test, &result->profile, first_run_timeout(all, test), false};
    problem found = {0};
    if (self->job.is_probe)
        probe_test(result, all->project, &member, &all->suite->options, store, &found);
    else if (store_load_test(store, result))
        suite_sweep_test(result, all->suite, all->project, &member, &self->job);
    if (!found.status)
        store_save_test(store, result);
    if (!store_check(store, &found) || found.status)
        fprintf(stderr, "riffle: %s\n", found.message);
    _exit(found.status);
}

static void begin_job(crew *all, suite_job job)
{
    worker new = {.job = job,
                  .goes_on =
                      all->agenda.tests->items[job.test].status == TEST_SWEPT || all->suite->options.resumes,
                  .errors = memfd_create("errors", MFD_CLOEXEC)};
    pid_t parent = getpid();
    fflush(NULL);
    new.process = new.errors < 0 ? -1 : fork();
    if (new.process == 0)
        work(all, &new, parent);
    if (new.process > 0) {
        LIST_ADD(all->workers, new);
        return;
    }
    problem_set(&all->suite->problem, "cannot start a process: %s; try fewer --jobs", strerror(errno));
    close(new.errors);
}

static char *explain_end(const worker *ended, int32_t status)
{
    if (WIFSIGNALED(status))
        return format_text("riffle's own process for it was ended by signal %d (%s)", WTERMSIG(status),
                           strsignal(WTERMSIG(status)));
    char tail[sizeof(problem)] = "";
    off_t size = lseek(ended->errors, 0, SEEK_END), room = (off_t)sizeof tail - 1;
    ssize_t length = pread(ended->errors, tail, (size_t)room, size > room ? size - room : 0);
    tail[length > 0 ? length - 1 : 0] = '\0';
    const char *line = strrchr(tail, '\n') ? strrchr(tail, '\n') + 1 : tail;
    line += starts_with(line, "riffle: ") ? strlen("riffle: ") : 0;
    return printable(line, strlen(line));
}

/* A stored sweep that cannot go on is made anew. A finding stands even if blame then fails. */
static void take_failure(crew *all, const worker *ended, test_result *test, int32_t status)
{
    sweep_store *store = &all->suite->store;
    char *reason = explain_end(ended, status);
    if (ended->goes_on && starts_with(reason, "cannot resume")) {
        store_drop_test(store, test);
        free(reason);
        test_set_untested(test, TEST_WAITING, NULL);
    } else if (test_has_finding(test)) {
        string_list_add_once(&test->gaps, reason);
    } else {
        test_set_untested(test, TEST_ERROR, reason);
    }
    store_save_test(store, test);
}

static void announce(crew *all, const test_result *test)
{
    progress_clear(&all->suite->pool.progress);
    fprintf(stderr, "riffle: %s: %s\n", test->name, verdict_name(test->ruling.verdict));
}

static void end_job(crew *all, worker *ended, int32_t status)
{
    sweep_session *suite = all->suite;
    test_result *test = &all->agenda.tests->items[ended->job.test];
    bool had_finding = test_has_finding(test);
    store_load_test(&suite->store, test);
    if (process_check_interruption(&suite->problem) && status != 0)
        take_failure(all, ended, test, status);
    if (test_has_finding(test) && !had_finding)
        announce(all, test);
    if (test_has_finding(test) && suite->options.fails_fast)
        suite->pool.deadline = 0;
    test_profile_lighten(&test->profile);
    agenda_end(&all->agenda, &ended->job);
    close(ended->errors);
    *ended = all->workers.items[--all->workers.count];
}

static void draw_progress(crew *all)
{
    size_t done = 0;
    FOR_EACH(test, *all->agenda.tests)
        done += test->status != TEST_NOT_RUN && test->status != TEST_WAITING;
    snprintf(all->stage, sizeof all->stage, "%zu of %zu tests", done, all->own_tests);
    progress_draw(&all->suite->pool.progress, all->suite->pool.deadline);
}

static void await_news(crew *all)
{
    draw_progress(all);
    sigtimedwait(&all->child_ends, NULL, &tick);
    for (size_t i = all->workers.count; i-- > 0;) {
        int32_t status;
        if (waitpid(all->workers.items[i].process, &status, WNOHANG) > 0)
            end_job(all, &all->workers.items[i], status);
    }
}

/* A result stands while its test and the files that it loaded are as they were. */
static void take_up(crew *all, size_t index)
{
    sweep_session *suite = all->suite;
    test_result *test = &all->agenda.tests->items[index], stored = {.id = copy_text(test->id)};
    const listed_test *listed = &all->project->list.tests.items[index];
    if (!store_load_test(&suite->store, &stored) || stored.status == TEST_ERROR ||
        stored.profile.stamp != project_stamp(all->project, listed, &stored.profile)) {
        store_drop_test(&suite->store, test);
        test_result_free(&stored);
        return;
    }
    test_result_free(test);
    *test = stored;
    if (test->status == TEST_SWEPT && test->rules != suite_sweep_rules(suite)) {
        test_set_untested(test, TEST_WAITING, NULL);
        store_save_test(&suite->store, test);
    }
    if (test->status == TEST_SWEPT)
        agenda_cover(&all->agenda, test);
    test_profile_lighten(&test->profile);
}

static bool may_go_on(sweep_session *suite)
{
    return process_check_interruption(&suite->problem) && store_check(&suite->store, &suite->problem);
}

void suite_workers_run(sweep_session *suite, const test_project *project, test_result_list *tests,
                       uint32_t share, uint32_t shares)
{
    const sweep_options *options = &suite->options;
    uint32_t places = options->jobs && !options->uses_slurm ? options->jobs : capacity_cores();
    crew all = {suite, project,
                .agenda = {tests, options->budget > 0 ? options->budget : INFINITY, places,
                           .blames = !options->fails_fast}};
    for (size_t i = 0; i < tests->count; i++) {
        all.own_tests += i % shares == share;
        if (i % shares != share)
            bit_set_add(&all.agenda.busy, i);
        else if (options->resumes || options->uses_slurm)
            take_up(&all, i);
    }
    shared_pool_open(&all.pool, places, &suite->problem);
    sigemptyset(&all.child_ends);
    sigaddset(&all.child_ends, SIGCHLD);
    sigprocmask(SIG_BLOCK, &all.child_ends, NULL);
    progress_begin(&suite->pool.progress, all.stage, 0);
    for (bool has_stopped = false;; await_news(&all)) {
        for (suite_job job; may_go_on(suite) && all.workers.count < places &&
                            agenda_next(&all.agenda, &job, pool_seconds_left(&suite->pool));)
            begin_job(&all, job);
        if (all.workers.count == 0)
            break;
        if (suite->problem.status && !has_stopped)
            FOR_EACH(each, all.workers)
                kill(each->process, SIGTERM);
        has_stopped = suite->problem.status;
    }
    progress_end(&suite->pool.progress);
    sigprocmask(SIG_UNBLOCK, &all.child_ends, NULL);
    shared_pool_close(&all.pool);
    agenda_free(&all.agenda);
    free(all.workers.items);
}
