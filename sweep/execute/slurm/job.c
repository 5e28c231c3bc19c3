#include "sweep/execute/slurm/job.h"

#include "common/command/capture.h"
#include "sweep/execute/process.h"

#include <unistd.h>

enum { CANCEL_ATTEMPTS = 3 };

/* Slurm's own commands give up on a controller after about ten seconds. */
#define FIRST_NOTICE_SECONDS 5.0
#define LIMIT_FOR_TIDYING 20.0
#define FIRST_SEARCH_SECONDS 2.0

typedef LIST(const char *) word_list;

/* One command, while it runs. */
typedef struct {
    const char *tool;
    bool is_tidying;    /* so it outlasts an interruption, but only for so long */
    const char *script; /* whose job is searched for meanwhile; may be NULL */
    char *job;          /* what that has found */
    double began, next_notice, next_search;
} patience;

static char *find_by_script(const char *script);

static bool is_interrupted(void)
{
    return !process_check_interruption(&(problem){0});
}

static bool keeps_waiting(void *context)
{
    patience *state = context;
    double seconds = monotonic_seconds() - state->began;
    /* Under --wait, sbatch says nothing until the job has ended. */
    if (state->script && seconds > state->next_search) {
        state->next_search = 2 * seconds;
        if ((state->job = find_by_script(state->script)))
            return false;
    }
    if (seconds > state->next_notice) {
        char waited[32];
        format_duration(waited, state->next_notice);
        fprintf(stderr, "riffle: %s has not answered in %s; still waiting\n", state->tool, waited);
        state->next_notice *= 4;
    }
    return state->is_tidying ? seconds < LIMIT_FOR_TIDYING : !is_interrupted();
}

/* The user's defaults for squeue and scancel would hide the job, or ask a question. */
static captured ask(patience *state, const char *const *command)
{
    SCOPED LIST(char *) environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (state->script || !(starts_with(*variable, "SQUEUE_") || starts_with(*variable, "SCANCEL_")))
            LIST_ADD(environment, *variable);
    LIST_ADD(environment, NULL);
    state->tool = command[0];
    state->began = monotonic_seconds();
    state->next_notice = FIRST_NOTICE_SECONDS;
    state->next_search = FIRST_SEARCH_SECONDS;
    return capture_while(command, environment.items, keeps_waiting, state);
}

static char *last_line(const char *text)
{
    size_t end = strlen(text);
    while (end > 0 && text[end - 1] == '\n')
        end--;
    const char *newline = memrchr(text, '\n', end), *start = newline ? newline + 1 : text;
    return printable(start, (size_t)(text + end - start));
}

/* `clusters` is an option, or NULL. */
static char *find_in(const char *script, const char *clusters)
{
    SCOPED char *user = format_text("--user=%u", (uint32_t)getuid());
    SCOPED_CAPTURE listed =
        ask(&(patience){.is_tidying = true},
            (const char *[]){"squeue", "--all", "--states=all", user, "--format=%F %o", clusters, NULL});
    const char *own = strstr(listed.output, basename(script));
    char cluster[MATCH_SIZE] = "", id[MATCH_SIZE] = "";
    /* The script's folder may have a newline in its name. */
    for (char *rest = listed.output, *line; own && rest && rest <= own && (line = strsep(&rest, "\n"));) {
        char word[MATCH_SIZE];
        if (text_matches(word, line, "^CLUSTER: ([^ ]+)$"))
            memcpy(cluster, word, sizeof word);
        if (text_matches(word, line, "^([0-9]+) /"))
            memcpy(id, word, sizeof word);
    }
    return *id ? format_text("%s%s%s", id, *cluster ? ";" : "", cluster) : NULL;
}

static char *find_by_script(const char *script)
{
    return find_in(script, NULL) ?: find_in(script, "--clusters=all");
}

/* A site may print anything around the job's line. NULL unless exactly one could be it. */
static char *read_reply(const char *reply)
{
    SCOPED char *copy = copy_text(reply);
    const char *job = NULL;
    for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));) {
        if (!text_matches(NULL, line, "^[0-9]+(;[^ ;]+)?$"))
            continue;
        if (job)
            return NULL;
        job = line;
    }
    return copy_text(job);
}

char *slurm_submit(const string_list *options, const char *script, const char *indices, problem *found)
{
    SCOPED word_list command = {0};
    static const char *const first[] = {"sbatch", "--job-name=riffle", "--requeue", "--output=/dev/null"};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        LIST_ADD(command, first[i]);
    FOR_EACH(option, *options)
        LIST_ADD(command, *option);
    const char *last[] = {"--parsable", "--array", indices, script, NULL};
    for (size_t i = 0; i < COUNT_OF(last); i++)
        LIST_ADD(command, last[i]);
    patience state = {.script = script};
    SCOPED_CAPTURE done = ask(&state, command.items);
    /* A number in a banner must not pass for the job, so the queue is asked first. It may have the job even
     * where sbatch has failed, as when the controller's answer came too late. */
    char *job = state.job || done.start_error ? state.job : find_by_script(script);
    if (!job && done.succeeded)
        job = read_reply(done.output);
    if (process_check_interruption(found) && !job)
        problem_set(found, "sbatch %s: %s", done.succeeded ? "made no job" : "did not take the job",
                    *done.errors   ? done.errors
                    : *done.output ? done.output
                                   : "it gave no reason");
    return job;
}

static char *id_of(const char *job)
{
    return format_text("%.*s", (int32_t)strcspn(job, ";"), job);
}

/* NULL for the usual cluster. */
static char *cluster_option(const char *job)
{
    return strchr(job, ';') ? format_text("--clusters=%s", strchr(job, ';') + 1) : NULL;
}

static void count_task(slurm_state *state, char *line)
{
    const char *stage = strsep(&line, "|"), *start = strsep(&line, "|");
    if (!line || !text_matches(NULL, stage, "^[A-Z_]+$"))
        return;
    if (!text_matches(NULL, stage, "PENDING|HOLD|SPECIAL_EXIT")) {
        state->running++;
        return;
    }
    bool is_stranded = text_matches(NULL, line, "requeued.(held|in.held|in.special)|JobHoldMaxRequeue");
    if (state->pending == state->stranded) {
        SCOPED char *reason = printable(line, strlen(line));
        snprintf(state->reason, sizeof state->reason, "%s", reason);
        snprintf(state->start, sizeof state->start, "%s",
                 text_matches(NULL, start, "^[0-9T:-]+$") ? start : "");
    }
    state->pending++;
    state->stranded += is_stranded;
}

char *slurm_look(slurm_state *state, const char *job)
{
    SCOPED char *id = id_of(job), *cluster = cluster_option(job);
    SCOPED_CAPTURE listed =
        ask(&(patience){0}, (const char *[]){"squeue", "--noheader", "--array", "--format=%T|%S|%r", "--jobs",
                                             id, cluster, NULL});
    *state = (slurm_state){0};
    if (!listed.succeeded)
        return strstr(listed.errors, "Invalid job id") ? NULL : last_line(listed.errors);
    for (char *rest = listed.output; rest;)
        count_task(state, strsep(&rest, "\n"));
    return NULL;
}

bool slurm_cancel(const char *job)
{
    SCOPED char *id = id_of(job), *cluster = cluster_option(job), *failure = NULL;
    char *command[] = {"scancel", id, cluster, NULL};
    for (uint32_t attempt = 0; attempt < CANCEL_ATTEMPTS; attempt++) {
        sleep(attempt);
        SCOPED_CAPTURE done = ask(&(patience){.is_tidying = true}, (const char *const *)command);
        if (done.succeeded || strstr(done.errors, "Invalid job id"))
            return true;
        free(failure);
        failure = last_line(done.timed_out ? "it does not answer" : done.errors);
    }
    SCOPED char *name = slurm_name(job), *line = shell_line(command);
    fprintf(stderr, "riffle: Slurm's job %s could not be cancelled (%s); end it with: %s\n", name, failure,
            line);
    return false;
}

char *slurm_name(const char *job)
{
    char *name = id_of(job);
    if (strchr(job, ';'))
        append_text(&name, " on cluster %s", strchr(job, ';') + 1);
    return name;
}
