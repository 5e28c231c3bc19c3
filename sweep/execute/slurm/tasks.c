#include "sweep/execute/slurm/tasks.h"

#include "common/command/capture.h"
#include "sweep/execute/process.h"
#include "sweep/execute/slurm/job.h"
#include "sweep/execute/slurm/waiting.h"
#include "sweep/store/resume.h"
#include "sweep/store/runs.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_SUBMISSIONS = 4 };

bool slurm_meet_earlier_job(sweep_store *store, const sweep_options *options, problem *found)
{
    SCOPED char *job = store_load_job(store);
    if (!job)
        return store_check(store, found);
    slurm_state state = {0};
    SCOPED char *has_slurm = capture_line((const char *[]){"squeue", "--version", NULL}),
                *failure = has_slurm ? slurm_look(&state, job) : NULL, *name = slurm_name(job);
    if (!failure && state.running + state.pending == 0) {
        store_save_job(store, NULL);
    } else if (options->resumes) {
        process_catch_signals();
        fprintf(stderr, "riffle: waiting for Slurm's job %s\n", name);
        free(slurm_await(job, &(input_source){store, .copy = -1}, found));
    } else {
        problem_set(
            found,
            "Slurm's job %s is still writing to '%s'; add --resume to wait for it, or end it with scancel",
            name, options->directory);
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

/* The script opens the log itself, since sbatch gives a meaning to % and \ in a file's name. Its own name
 * is new each time, so that the job can be found by it. */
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
    uint64_t mark = 0;
    if (getrandom(&mark, sizeof mark, 0) < 0)
        store_fail(store, "cannot name the job's script: %s", strerror(errno));
    char *path = store_top_path(store, STORE_SCRATCH "/0/riffle-%016" PRIx64 ".sh", mark);
    store_write(store, path, script, strlen(script));
    return path;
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

/* A task that met an error of its own would only meet it again. `loss` is NULL unless this was its last chance.
 */
static bool must_run_again(const sweep_store *store, slurm_task task, const char *loss, problem *found)
{
    SCOPED char *mark = task_path(store, task, "done");
    if (access(mark, F_OK) == 0)
        return false;
    SCOPED char *line = last_logged_line(store, task);
    if (starts_with(line, "riffle: ") && !strstr(line, "interrupted"))
        problem_set(found, "in a Slurm task: %s", line + strlen("riffle: "));
    if (loss)
        problem_set(found,
                    "a Slurm task was lost %d times (%s); the runs that had ended are stored, for --resume",
                    MOST_SUBMISSIONS, *line ? line : loss);
    return true;
}

/* As --array takes them; NULL for none. */
static char *list_unfinished(const sweep_store *store, slurm_task work, const char *loss, problem *found)
{
    char *indices = NULL;
    for (work.index = 0; work.index < work.count; work.index++)
        if (must_run_again(store, work, loss, found))
            append_text(&indices, "%s%" PRIu32, indices ? "," : "", work.index);
    return indices;
}

bool slurm_carry_out(sweep_store *store, const sweep_options *options, input_source *input, slurm_task work,
                     problem *found)
{
    static const char *const purposes[] = {"the first runs", "the sweep", "the search"};
    free(store_scratch_path(store));
    store_make_directory(store, store_top_path(store, STORE_SCRATCH "/0"));
    const char *input_path = input_share(input);
    SCOPED char *indices = format_text("0-%" PRIu32, work.count - 1);
    for (uint32_t submission = 1; indices && process_check_interruption(found); submission++) {
        SCOPED char *script = write_script(store, input_path, work);
        SCOPED char *job =
            store_check(store, found) ? slurm_submit(&options->sbatch, script, indices, found) : NULL;
        if (!job)
            break;
        store_save_job(store, job);
        SCOPED char *name = slurm_name(job);
        fprintf(stderr, "riffle: Slurm's job %s has %s, as task%s %s%s\n", name, purposes[work.phase],
                work.count > 1 ? "s" : "", work.count > 1 ? indices : "0", submission > 1 ? ", again" : "");
        SCOPED char *hold = slurm_await(job, input, found);
        if (hold && !found->status)
            fprintf(stderr, "riffle: cancelled Slurm's job %s, which was held after a failure (%s)\n", name,
                    hold);
        const char *loss = hold ?: "it left no message; do the nodes share riffle and the sweep's directory?";
        free(indices);
        indices = list_unfinished(store, work, submission == MOST_SUBMISSIONS ? loss : NULL, found);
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
