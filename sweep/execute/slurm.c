#include "sweep/execute/slurm.h"

#include "common/command/capture.h"
#include "common/command/failure.h"
#include "sweep/cli/options.h"
#include "sweep/execute/current.h"
#include "sweep/execute/input.h"
#include "sweep/execute/process.h"
#include "sweep/execute/progress.h"
#include "sweep/store/objects.h"
#include "sweep/store/resume.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { MOST_SUBMISSIONS = 4, MOST_FAILED_QUERIES = 40, TICK_MICROSECONDS = 50000, MOST_TASKS = 1 << 20 };

/* The controller serves a whole cluster, so it is asked less and less often. */
#define FIRST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 30.0

static char *active_job;

static void cancel_active_job(void)
{
    if (active_job)
        free(capture_line((const char *[]){"scancel", active_job, NULL}));
}

/* A controller that does not answer may still be running the job. */
static bool is_queued(const char *job)
{
    static uint32_t failures;
    captured listed = capture((const char *[]){"squeue", "--noheader", "--format=%i", "--jobs", job, NULL});
    bool is_unknown = !listed.succeeded && !strstr(listed.errors, "Invalid job id"),
         is = is_unknown || *listed.output;
    failures = is_unknown ? failures + 1 : 0;
    if (failures == MOST_FAILED_QUERIES)
        fail("squeue fails: %s", listed.errors);
    captured_free(&listed);
    return is;
}

static void forget_job(void)
{
    store_save_job(&current_store, NULL);
    free(active_job);
    active_job = NULL;
}

static void await_job(void)
{
    double pause = FIRST_PAUSE_SECONDS;
    do {
        for (double until = monotonic_seconds() + pause; monotonic_seconds() < until;
             usleep(TICK_MICROSECONDS)) {
            process_stop_if_interrupted();
            progress_tick();
        }
        pause = fmin(LONGEST_PAUSE_SECONDS, 1.2 * pause);
    } while (is_queued(active_job));
    forget_job();
}

void slurm_meet_earlier_job(const sweep_options *options)
{
    char *job = store_load_job(&current_store);
    char *has_slurm = job ? capture_line((const char *[]){"squeue", "--version", NULL}) : NULL;
    if (has_slurm && is_queued(job)) {
        if (!options->resumes)
            fail("Slurm's job %s is still writing to '%s'; add --resume to wait for it, or end it with scancel",
                 job, options->directory);
        fprintf(stderr, "riffle: waiting for Slurm's job %s\n", job);
        active_job = format_text("%s", job);
        await_job();
    }
    if (job)
        forget_job();
    free(job);
    free(has_slurm);
}

/* `kind` tells a task's log from its mark of having ended well. */
static char *task_path(slurm_task task, const char *kind)
{
    return store_top_path(&current_store, STORE_SCRATCH "/0/%u-%" PRIu32 ".%s.%" PRIu32, (uint32_t)task.phase,
                          task.runs, kind, task.index);
}

static char *quoted(char *word)
{
    char *line = shell_line((char *[]){need(word), NULL});
    free(word);
    return line;
}

/* The script opens the log itself, since sbatch gives a meaning to % and \ in a file's name. */
static char *write_script(slurm_task work)
{
    static char *input;
    input = input ? input : quoted(input_share());
    work.index = 0;
    char *log = task_path(work, "log"), *self = quoted(realpath("/proc/self/exe", NULL)),
         *folder = quoted(getcwd(NULL, 0));
    log[strlen(log) - 1] = '\0';
    log = quoted(log);
    char *arguments = shell_line(work.arguments),
         *path = store_top_path(&current_store, STORE_SCRATCH "/0/task.sh");
    char *script =
        format_text("#!/bin/bash\nexec >%s\"$SLURM_ARRAY_TASK_ID\" 2>&1 <%s\ncd -- %s || exit\n"
                    "exec %s task %u %" PRIu32 " \"$SLURM_ARRAY_TASK_ID\" %" PRIu32 " %s\n",
                    log, input, folder, self, (uint32_t)work.phase, work.runs, work.count, arguments);
    store_write(&current_store, path, script, strlen(script));
    free(script);
    free(arguments);
    free(folder);
    free(self);
    free(log);
    return path;
}

static void submit(const sweep_options *options, const char *script, const char *indices)
{
    LIST(const char *) command = {0};
    static const char *const first[] = {"sbatch", "--job-name=riffle", "--requeue", "--output=/dev/null"};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        LIST_ADD(command, first[i]);
    FOR_EACH(option, options->sbatch)
        LIST_ADD(command, *option);
    const char *last[] = {"--parsable", "--array", indices, script, NULL};
    for (size_t i = 0; i < COUNT_OF(last); i++)
        LIST_ADD(command, last[i]);
    captured done = capture(command.items);
    size_t digits = strspn(done.output, "0123456789");
    if (!done.succeeded || digits == 0)
        fail("sbatch did not take the job: %s", *done.errors ? done.errors : done.output);
    active_job = format_text("%.*s", (int32_t)digits, done.output);
    store_save_job(&current_store, active_job);
    free(command.items);
    captured_free(&done);
}

static char *last_logged_line(slurm_task task)
{
    char line[4096] = "", *path = task_path(task, "log");
    FILE *log = fopen(path, "re");
    while (log && fgets(line, sizeof line, log) && !starts_with(line, "riffle: "))
        continue;
    if (log)
        fclose(log);
    free(path);
    return printable(line, strcspn(line, "\n"));
}

/* As --array takes them; NULL for none. A task that met an error of its own would only meet it again. */
static char *list_unfinished(slurm_task work, bool is_last_chance)
{
    char *indices = NULL;
    for (work.index = 0; work.index < work.count; work.index++) {
        char *mark = task_path(work, "done"), *line = access(mark, F_OK) == 0 ? NULL : last_logged_line(work);
        if (line && starts_with(line, "riffle: ") && !strstr(line, "interrupted"))
            fail("in a Slurm task: %s", line + strlen("riffle: "));
        if (line && is_last_chance)
            fail("a Slurm task was lost %d times (%s); the runs that had ended are stored, for --resume",
                 MOST_SUBMISSIONS,
                 *line ? line : "it left no message; do the nodes share riffle and the sweep's directory?");
        char *longer =
            line ? format_text("%s%s%" PRIu32, indices ? indices : "", indices ? "," : "", work.index) : NULL;
        if (longer) {
            free(indices);
            indices = longer;
        }
        free(line);
        free(mark);
    }
    return indices;
}

void slurm_carry_out(const sweep_options *options, slurm_task work)
{
    static const char *const purposes[] = {"the first runs", "the sweep", "the search"};
    on_failure(cancel_active_job);
    free(store_scratch_path(&current_store));
    store_make_directory(&current_store, store_top_path(&current_store, STORE_SCRATCH "/0"));
    char *script = write_script(work), *indices = format_text("0-%" PRIu32, work.count - 1);
    for (uint32_t submission = 1; indices; submission++) {
        require_sound_store();
        submit(options, script, indices);
        fprintf(stderr, "riffle: Slurm's job %s has %s, as task%s %s%s\n", active_job, purposes[work.phase],
                work.count > 1 ? "s" : "", work.count > 1 ? indices : "0", submission > 1 ? ", again" : "");
        free(indices);
        await_job();
        indices = list_unfinished(work, submission == MOST_SUBMISSIONS);
    }
    free(script);
    store_load_runs(&current_store);
    require_sound_store();
}

slurm_task slurm_read_task(int32_t count, char **arguments)
{
    enum { OWN_WORDS = 5 };
    if (count <= OWN_WORDS)
        fail("`riffle task` is for the job scripts of `riffle run --slurm`");
    return (slurm_task){(slurm_phase)options_integer("task", arguments[1], PHASE_PROBE, PHASE_FINISH),
                        (uint32_t)options_integer("task", arguments[2], 0, UINT32_MAX),
                        (uint32_t)options_integer("task", arguments[3], 0, MOST_TASKS),
                        (uint32_t)options_integer("task", arguments[4], 1, MOST_TASKS), arguments + OWN_WORDS};
}

void slurm_mark_done(slurm_task done)
{
    char *path = task_path(done, "done");
    store_write(&current_store, path, "", 0);
    free(path);
}
