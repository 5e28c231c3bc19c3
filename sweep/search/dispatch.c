#include "sweep/search/dispatch.h"

#include "sweep/execute/capacity.h"
#include "sweep/execute/current.h"
#include "sweep/execute/execute.h"
#include "sweep/execute/progress.h"
#include "sweep/execute/shortage.h"
#include "sweep/model/bit_set.h"
#include "sweep/search/confirm.h"
#include "sweep/search/plan.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

/* Trials are split between cores only where each share repays starting a process. */
#define SHORTEST_SHARE_SECONDS 0.25

typedef struct {
    bit_set stored; /* before this dispatch */
    double seconds_per_run;
    double spent; /* in core-seconds, counting runs under way at their estimate */
    uint32_t next, end;
    uint32_t left; /* at its start */
    atomic_bool is_closed;
} config_queue;

typedef struct {
    riffle_config config;
    uint32_t first, count;
    double charged;
} batch;

static const sweep_options *options;
static const probe_result *first;
static double deadline;
static config_queue queues[RIFFLE_CONFIG_COUNT];
static pthread_mutex_t queueing = PTHREAD_MUTEX_INITIALIZER;

/* Held for writing by a run that must have the machine to itself. */
static pthread_rwlock_t machine = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* Once one run has needed threads to overlap, the others would only wait out their timeouts to learn the same.
 */
static atomic_bool needs_overlap;

static _Thread_local char *own_gpus;

static bool goes_alone(riffle_config config)
{
    return config == RIFFLE_CONFIG_REPEAT && first->plain_fills_cores;
}

static uint32_t cores_taken(riffle_config config)
{
    return goes_alone(config) ? first->jobs : 1;
}

static riffle_token token_for(riffle_config config, uint32_t index)
{
    riffle_token token = plan_token(options, config, index, &first->baseline);
    token.may_overlap = needs_overlap && config != RIFFLE_CONFIG_REPEAT;
    return token;
}

static void skip_stored(config_queue *queue)
{
    while (bit_set_has(&queue->stored, queue->next))
        queue->next++;
}

static uint32_t batch_length(riffle_config config)
{
    if (config == RIFFLE_CONFIG_GEOMETRY && (first->team_used_outside_trials || options->ranks.count > 1))
        return 1;
    const config_queue *queue = &queues[config];
    uint32_t left = 0;
    while (left < first->longest_batch && queue->next + left < queue->end &&
           !bit_set_has(&queue->stored, queue->next + left))
        left++;
    double length = fmax(ceil((double)options->runs * cores_taken(config) / first->jobs),
                         SHORTEST_SHARE_SECONDS / queue->seconds_per_run);
    /* Under a budget, no batch takes more than a small part of the time that is left. */
    if (options->budget > 0)
        length = fmin(length, (deadline - monotonic_seconds()) / 8 / queue->seconds_per_run);
    return (uint32_t)fmax(1, fmin(length, left));
}

/* In turn or, under a budget, the configuration that has had the least time. */
static bool claim(batch *claimed)
{
    pthread_mutex_lock(&queueing);
    config_queue *chosen = NULL;
    for (config_queue *queue = queues; queue < queues + RIFFLE_CONFIG_COUNT; queue++)
        if (queue->next < queue->end && !queue->is_closed &&
            (!chosen || (options->budget > 0 && queue->spent < chosen->spent)))
            chosen = queue;
    if (chosen) {
        riffle_config config = (riffle_config)(chosen - queues);
        uint32_t count = batch_length(config);
        *claimed = (batch){config, chosen->next, count, count * chosen->seconds_per_run * cores_taken(config)};
        chosen->next += count;
        skip_stored(chosen);
        chosen->spent += claimed->charged;
    }
    pthread_mutex_unlock(&queueing);
    return chosen;
}

static void keep(const run *ended)
{
    store_add_run(&current_store, ended);
    progress_add_run();
}

static void rerun(run *doubted, riffle_token token)
{
    double timeout = probe_timeout(options, first, &token, 1) * (options->timeout > 0 ? 1 : 2);
    execution again = execute(&(execution_request){.command = options->command,
                                                   .tokens = &token,
                                                   .count = 1,
                                                   .first_index = doubted->index,
                                                   .timeout = timeout,
                                                   .gpus = own_gpus});
    run_free(doubted);
    *doubted = again.last;
    shortage_excuse_kill(doubted);
}

/* A timeout or a kill may be the fault of the runs beside it, and a failed trial that of the trials before it.
 */
static void confirm_alone(run *doubted)
{
    char *failure = format_text("a failure (%s)", doubted->message);
    bool followed_trials = doubted->follows_trials;
    rerun(doubted, token_for(doubted->token.config, doubted->index));
    if (doubted->outcome == RUN_OK && followed_trials)
        confirm_note_unrepeated(doubted, failure);
    free(failure);
    if (doubted->outcome == RUN_TIMED_OUT && doubted->team > 1 && !doubted->token.may_overlap) {
        riffle_token token = doubted->token;
        token.may_overlap = true;
        rerun(doubted, token);
        if (doubted->outcome == RUN_OK)
            needs_overlap = true;
    }
}

static void settle(run *ended)
{
    config_queue *queue = &queues[ended->token.config];
    bool is_doubtful = ended->outcome == RUN_TIMED_OUT || ended->outcome == RUN_KILLED ||
                       (ended->follows_trials && run_has_failed(ended));
    if (is_doubtful) {
        pthread_rwlock_wrlock(&machine);
        bool is_moot = queue->is_closed;
        if (!is_moot)
            confirm_alone(ended);
        /* No verdict is worse than a hang, and each further one would cost several timeouts. */
        if (ended->outcome == RUN_TIMED_OUT)
            queue->is_closed = true;
        pthread_rwlock_unlock(&machine);
        if (is_moot)
            return;
    }
    keep(ended);
}

/* Returns how many of the batch's runs one process got through: 0 once no more may start. */
static uint32_t run_one_process(const batch *work)
{
    riffle_token *tokens = need(calloc(work->count, sizeof *tokens));
    goes_alone(work->config) ? pthread_rwlock_wrlock(&machine) : pthread_rwlock_rdlock(&machine);
    for (uint32_t i = 0; i < work->count; i++)
        tokens[i] = token_for(work->config, work->first + i);
    config_queue *queue = &queues[work->config];
    bool may_start = monotonic_seconds() < deadline && !queue->is_closed;
    execution done = {0};
    if (may_start)
        done = execute(&(execution_request){.command = options->command,
                                            .tokens = tokens,
                                            .count = work->count,
                                            .first_index = work->first,
                                            .timeout = probe_timeout(options, first, tokens, work->count),
                                            .on_trial = keep,
                                            .gpus = own_gpus});
    pthread_rwlock_unlock(&machine);
    free(tokens);
    if (!may_start)
        return 0;

    uint32_t reached = done.last.index - work->first + 1;
    pthread_mutex_lock(&queueing);
    queue->seconds_per_run = done.last.cost.seconds / reached;
    queue->spent += done.last.cost.seconds * cores_taken(work->config) - work->charged;
    pthread_mutex_unlock(&queueing);
    settle(&done.last);
    if (done.has_flooded)
        queue->is_closed = true;
    run_free(&done.last);
    return reached;
}

static void *work_through_queues(void *worker)
{
    own_gpus = first->spreads_gpus ? capacity_gpus_from(*(const uint32_t *)worker) : NULL;
    for (batch work; monotonic_seconds() < deadline && claim(&work);) {
        for (uint32_t reached = 1; work.count > 0 && reached > 0;) {
            reached = run_one_process(&work);
            work = (batch){work.config, work.first + reached, work.count - reached, 0};
        }
    }
    free(own_gpus);
    return NULL;
}

/* What the runs of an interrupted sweep, or of another task, have found out. */
static void learn_from_stored(riffle_config config, uint32_t index)
{
    run stored = *store_find_run(&current_store, config, index);
    if (stored.outcome == RUN_TIMED_OUT)
        queues[config].is_closed = true;
    if (stored.token.may_overlap && stored.outcome == RUN_OK)
        needs_overlap = true;
}

static uint32_t fill_queues(uint32_t begin, uint32_t end)
{
    const run *baseline = &first->baseline;
    uint32_t total = 0;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        bool is_plain = config == RIFFLE_CONFIG_REPEAT;
        bool can_run = baseline->outcome == RUN_OK || (is_plain && first->plain.outcome == RUN_OK);
        if (!options->configs[config] || !can_run || plan_obstacle(config, baseline) ||
            (is_plain && first->plain.outcome == RUN_TIMED_OUT))
            continue;
        config_queue *queue = &queues[config];
        queue->next = begin;
        queue->end = end;
        queue->left = 0;
        for (uint32_t index = begin; index < end; index++) {
            if (!store_find_run(&current_store, config, index)) {
                queue->left++;
            } else if (!bit_set_has(&queue->stored, index)) {
                bit_set_add(&queue->stored, index);
                learn_from_stored(config, index);
            }
        }
        skip_stored(queue);
        /* The trials of a batch share the cost of starting their process. */
        const run *typical = is_plain ? &first->plain : baseline;
        double whole = typical->cost.seconds, own = typical->seconds;
        queue->seconds_per_run = own + (whole - own) / fmin(options->runs, first->longest_batch);
        total += queue->is_closed ? 0 : queue->left;
    }
    return total;
}

static void announce(uint32_t total)
{
    double seconds = 0;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        seconds += queues[config].left * queues[config].seconds_per_run * cores_taken(config);
    seconds /= first->jobs;
    char estimate[32], budget[32];
    format_duration(estimate, seconds);
    format_duration(budget, options->budget);
    fprintf(stderr, "riffle: %" PRIu32 " more runs, %" PRIu32 " at a time, will take about %s", total,
            first->jobs, estimate);
    if (monotonic_seconds() + seconds > deadline)
        fprintf(stderr, "; the budget is %s", budget);
    fputc('\n', stderr);
}

static void make_runs(uint32_t total)
{
    if (!options->uses_slurm && !options->fails_fast)
        announce(total);

    progress_begin(total);
    struct {
        pthread_t thread;
        uint32_t number;
    } *workers = need(calloc(first->jobs, sizeof *workers));
    uint32_t started = 1;
    for (; started < first->jobs; started++) {
        workers[started].number = started;
        if (pthread_create(&workers[started].thread, NULL, work_through_queues, &workers[started].number) != 0)
            break;
    }
    work_through_queues(&workers[0].number);
    while (--started > 0)
        pthread_join(workers[started].thread, NULL);
    free(workers);
    progress_end();
}

void dispatch(const sweep_options *chosen, const probe_result *probed, double began, uint32_t begin,
              uint32_t end)
{
    options = chosen;
    first = probed;
    deadline = options->budget > 0 ? began + options->budget : INFINITY;
    needs_overlap |= first->baseline.token.may_overlap;
    uint32_t total = fill_queues(begin, end);
    if (total > 0)
        make_runs(total);
    confirm_differences(options, first, deadline, begin, end);
}
