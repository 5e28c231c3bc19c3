#include "sweep/execute/slurm.h"

#include "common/command/capture.h"
#include "sweep/execute/process.h"
#include "sweep/store/resume.h"
#include "sweep/store/runs.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum { MOST_SUBMISSIONS = 4, MOST_FAILED_QUERIES = 40, TICK_MILLISECONDS = 50 };

/* The controller serves a whole cluster, so it is asked less and less often. */
#define FIRST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 30.0

/* A controller that does not answer may still be running the job. `failures` counts such queries in a row. */
static bool is_queued(const char *job, uint32_t *failures, problem *found)
{
    SCOPED_CAPTURE listed =
        capture((const char *[]){"squeue", "--noheader", "--format=%i", "--jobs", job, NULL});
    bool is_unknown = !listed.succeeded && !strstr(listed.errors, "Invalid job id"), is_listed = *listed.output;
    *failures = is_unknown ? *failures + 1 : 0;
    if (*failures == MOST_FAILED_QUERIES)
        problem_set(found, "squeue fails: %s", listed.errors);
    return is_unknown || is_listed;
}

static bool await_job(const char *job, input_source *input, problem *found)
{
    double pause = FIRST_PAUSE_SECONDS, next_query = monotonic_seconds() + pause;
    for (uint32_t failures = 0; process_check_interruption(found) && store_check(input->store, found);) {
        input_relay(input, TICK_MILLISECONDS);
        if (monotonic_seconds() < next_query)
            continue;
        if (!is_queued(job, &failures, found)) {
            store_save_job(input->store, NULL);
            return true;
        }
        pause = fmin(LONGEST_PAUSE_SECONDS, 1.2 * pause);
        next_query = monotonic_seconds() + pause;
    }
    return false;
}

bool slurm_meet_earlier_job(sweep_store *store, const sweep_options *options, problem *found)
{
    SCOPED char *job = store_load_job(store);
    SCOPED char *has_slurm = job ? capture_line((const char *[]){"squeue", "--version", NULL}) : NULL;
    bool is_running = has_slurm && is_queued(job, &(uint32_t){0}, found);
    if (is_running && options->resumes) {
        fprintf(stderr, "riffle: waiting for Slurm's job %s\n", job);
        await_job(job, &(input_source){store, .copy = -1}, found);
    } else if (is_running) {
        problem_set(
            found,
            "Slurm's job %s is still writing to '%s'; add --resume to wait for it, or end it with scancel", job,
            options->directory);
    } else if (job) {
        store_save_job(store, NULL);
    }
    return !found->status && store_check(store, found);
}

static char *show_ranges(const run_ranges *ranges)
{
    char *text = NULL;
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++)
        append_text(&text, "%" PRIu32 "-%" PRIu32 ",", ranges->begin[config], ranges->end[config]);
    return text;
}

/* `kind` tells a task's log from its mark of having ended well. */
static char *task_path(const sweep_store *store, slurm_task task, const char *kind)
{
    SCOPED char *ranges = show_ranges(&task.ranges);
    return store_top_path(store, STORE_SCRATCH "/0/%u-%s.%s.%" PRIu32, (uint32_t)task.phase, ranges, kind,
                          task.index);
}

/* The script opens the log itself, since sbatch gives a meaning to % and \ in a file's name. */
static char *write_script(sweep_store *store, const char *input_path, slurm_task work)
{
    work.index = 0;
    SCOPED char *log = task_path(store, work, "log"), *self = need(realpath("/proc/self/exe", NULL)),
                *folder = need(getcwd(NULL, 0));
    log[strlen(log) - 1] = '\0';
    SCOPED char *paths = shell_line((char *[]){log, (char *)input_path, folder, self, NULL});
    SCOPED char *arguments = shell_line(work.arguments), *ranges = show_ranges(&work.ranges);
    SCOPED char *script = format_text(
        "#!/bin/bash\nset -- %s\nexec >\"$1$SLURM_ARRAY_TASK_ID\" 2>&1 <\"$2\"\ncd -- \"$3\" || exit\n"
        "exec \"$4\" task %u %s \"$SLURM_ARRAY_TASK_ID\" %" PRIu32 " %s\n",
        paths, (uint32_t)work.phase, ranges, work.count, arguments);
    char *path = store_top_path(store, STORE_SCRATCH "/0/task.sh");
    store_write(store, path, script, strlen(script));
    return path;
}

/* Returns the id of the job, or NULL. */
static char *submit(const sweep_options *options, const char *script, const char *indices, problem *found)
{
    SCOPED LIST(const char *) command = {0};
    static const char *const first[] = {"sbatch", "--job-name=riffle", "--requeue", "--output=/dev/null"};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        LIST_ADD(command, first[i]);
    FOR_EACH(option, options->sbatch)
        LIST_ADD(command, *option);
    const char *last[] = {"--parsable", "--array", indices, script, NULL};
    for (size_t i = 0; i < COUNT_OF(last); i++)
        LIST_ADD(command, last[i]);
    SCOPED_CAPTURE done = capture(command.items);
    size_t digits = strspn(done.output, "0123456789");
    char *job = done.succeeded && digits > 0 ? format_text("%.*s", (int32_t)digits, done.output) : NULL;
    if (!job)
        problem_set(found, "sbatch did not take the job: %s", *done.errors ? done.errors : done.output);
    return job;
}

static char *last_logged_line(const sweep_store *store, slurm_task task)
{
    char line[4096] = "";
    SCOPED char *path = task_path(store, task, "log");
    FILE *log = fopen(path, "re");
    while (log && fgets(line, sizeof line, log) && !starts_with(line, "riffle: "))
        continue;
    if (log)
        fclose(log);
    return printable(line, strcspn(line, "\n"));
}

/* A task that met an error of its own would only meet it again. */
static bool must_run_again(const sweep_store *store, slurm_task task, bool is_last_chance, problem *found)
{
    SCOPED char *mark = task_path(store, task, "done");
    if (access(mark, F_OK) == 0)
        return false;
    SCOPED char *line = last_logged_line(store, task);
    if (starts_with(line, "riffle: ") && !strstr(line, "interrupted"))
        problem_set(found, "in a Slurm task: %s", line + strlen("riffle: "));
    if (is_last_chance)
        problem_set(found,
                    "a Slurm task was lost %d times (%s); the runs that had ended are stored, for --resume",
                    MOST_SUBMISSIONS,
                    *line ? line : "it left no message; do the nodes share riffle and the sweep's directory?");
    return true;
}

/* As --array takes them; NULL for none. */
static char *list_unfinished(const sweep_store *store, slurm_task work, bool is_last_chance, problem *found)
{
    char *indices = NULL;
    for (work.index = 0; work.index < work.count; work.index++)
        if (must_run_again(store, work, is_last_chance, found))
            append_text(&indices, "%s%" PRIu32, indices ? "," : "", work.index);
    return indices;
}

bool slurm_carry_out(sweep_store *store, const sweep_options *options, input_source *input, slurm_task work,
                     problem *found)
{
    static const char *const purposes[] = {"the first runs", "the sweep", "the search"};
    free(store_scratch_path(store));
    store_make_directory(store, store_top_path(store, STORE_SCRATCH "/0"));
    SCOPED char *script = write_script(store, input_share(input), work),
                *indices = format_text("0-%" PRIu32, work.count - 1);
    for (uint32_t submission = 1; indices && !found->status && store_check(store, found); submission++) {
        SCOPED char *job = submit(options, script, indices, found);
        if (!job)
            break;
        store_save_job(store, job);
        fprintf(stderr, "riffle: Slurm's job %s has %s, as task%s %s%s\n", job, purposes[work.phase],
                work.count > 1 ? "s" : "", work.count > 1 ? indices : "0", submission > 1 ? ", again" : "");
        if (!await_job(job, input, found))
            free(capture_line((const char *[]){"scancel", job, NULL}));
        free(indices);
        indices = list_unfinished(store, work, submission == MOST_SUBMISSIONS, found);
    }
    if (!found->status)
        store_load_runs(store);
    return !found->status && store_check(store, found);
}

void slurm_mark_done(sweep_store *store, slurm_task done)
{
    SCOPED char *path = task_path(store, done, "done");
    store_write(store, path, "", 0);
}
