#include "sweep/execute/slurm/waiting.h"

#include "sweep/execute/process.h"
#include "sweep/execute/slurm/job.h"
#include "sweep/store/resume.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_FAILED_QUERIES = 40, TICK_MILLISECONDS = 50 };

/* The controller serves a whole cluster, so it is asked less and less often. */
#define FIRST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 30.0

/* Even an idle cluster takes a moment to start a job. */
#define QUIET_SECONDS 3.0
#define FIRST_REMINDER_SECONDS 30.0
#define LONGEST_SILENCE_SECONDS 600.0

/* From "JOB REASON CODES" in squeue(1). The first pattern that matches counts. */
static const struct {
    const char *pattern, *meaning;
} reasons[] = {
    {"^None$", "Slurm has not considered it yet"},
    {"^Priority$", "other jobs come first"},
    {"^Resources$", "the nodes that it needs are busy"},
    {"^Licenses$", "the licences that it needs are in use"},
    {"^BeginTime$", "its start is put off, by --begin or after a requeue"},
    {"^Dependency$", "it waits for another job"},
    {"^JobHeldUser$", "it is held; `scontrol release` lets it start"},
    {"^JobHeldAdmin$", "an administrator holds it"},
    {"requeued|^JobHoldMaxRequeue$", "it is held after a failure, and will be submitted again"},
    {"^Partition(Down|Inactive)$", "its partition starts no jobs now"},
    {"^Partition|^BadConstraints$|PerJob",
     "it asks for more than is allowed, and will not start so; interrupt riffle, and change --sbatch"},
    {"^Invalid(Account|QOS)$", "it will not start so; interrupt riffle, and change --sbatch"},
    {"^(Assoc|QOS|Max)", "you or your account are at a limit, until other jobs end or it is raised"},
    {"^ReqNodeNotAvail|^NodeDown$|^Reservation$",
     "its nodes are down or reserved; before maintenance, a shorter --sbatch=--time may fit"}};

/* What the user has been told. */
typedef struct {
    const char *name;
    double began, next_reminder;
    char reason[SLURM_REASON_SIZE];
} commentary;

static const char *meaning_of(const char *reason)
{
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (text_matches(NULL, reason, "%s", reasons[i].pattern))
            return reasons[i].meaning;
    return NULL;
}

/* Speaks when nothing runs for a new reason, and otherwise ever less often. */
static void comment(commentary *told, const slurm_state *state)
{
    double seconds = monotonic_seconds() - told->began;
    bool is_news = state->running == 0 && seconds > QUIET_SECONDS && strcmp(told->reason, state->reason) != 0;
    if (!is_news && seconds < told->next_reminder)
        return;
    told->next_reminder = seconds + fmin(LONGEST_SILENCE_SECONDS, fmax(FIRST_REMINDER_SECONDS, seconds));
    memcpy(told->reason, state->reason, sizeof told->reason);
    char waited[32];
    format_duration(waited, seconds);
    SCOPED char *line = format_text("after %s, Slurm's job %s ", waited, told->name);
    if (state->running > 0)
        append_text(&line, "has %" PRIu32 " task%s running", state->running, state->running > 1 ? "s" : "");
    if (state->running > 0 && state->pending > 0)
        append_text(&line, ", and %" PRIu32 " pending (%s)", state->pending, state->reason);
    if (state->running == 0)
        append_text(&line, "is pending (%s)", state->reason);
    if (state->pending > 0 && meaning_of(state->reason))
        append_text(&line, ": %s", meaning_of(state->reason));
    if (*state->start)
        append_text(&line, "; Slurm expects a start at %s", state->start);
    fprintf(stderr, "riffle: %s\n", line);
}

/* A controller that does not answer may still be running the job. `failures` counts such queries in a row. */
static bool look(slurm_state *state, const char *job, uint32_t *failures, problem *found)
{
    SCOPED char *failure = slurm_look(state, job);
    if (!process_check_interruption(found))
        return false;
    *failures = failure ? *failures + 1 : 0;
    if (*failures == 1)
        fprintf(stderr, "riffle: squeue fails, and will be tried %d times: %s\n", MOST_FAILED_QUERIES, failure);
    if (*failures == MOST_FAILED_QUERIES)
        problem_set(found, "squeue fails: %s", failure);
    return !failure;
}

char *slurm_await(const char *job, input_source *input, problem *found)
{
    SCOPED char *name = slurm_name(job);
    commentary told = {name, monotonic_seconds(), .next_reminder = FIRST_REMINDER_SECONDS};
    slurm_state state = {0};
    double pause = FIRST_PAUSE_SECONDS, next_query = told.began + pause;
    for (uint32_t failures = 0; process_check_interruption(found) && store_check(input->store, found);) {
        input_relay(input, TICK_MILLISECONDS);
        if (monotonic_seconds() < next_query)
            continue;
        bool has_answer = look(&state, job, &failures, found);
        if (has_answer && state.running == 0 && state.pending == state.stranded)
            break;
        if (has_answer && strcmp(state.reason, "DependencyNeverSatisfied") == 0)
            problem_set(found,
                        "Slurm's job %s can never start, since a job that it depends on ended otherwise "
                        "than --dependency asks",
                        name);
        else if (has_answer)
            comment(&told, &state);
        pause = fmin(LONGEST_PAUSE_SECONDS, 1.2 * pause);
        next_query = monotonic_seconds() + pause;
    }
    /* Tasks that are cancelled while they run take a while to end, and may write until then. */
    if (found->status) {
        slurm_cancel(job);
        return NULL;
    }
    if (state.stranded > 0 && !slurm_cancel(job))
        problem_set(found, "Slurm holds the job %s (%s)", name, state.reason);
    else
        store_save_job(input->store, NULL);
    return state.stranded > 0 ? copy_text(state.reason) : NULL;
}
