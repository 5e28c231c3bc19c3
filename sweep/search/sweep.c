#include "sweep/search/sweep.h"

#include "sweep/model/bit_set.h"
#include "sweep/search/bulletin.h"
#include "sweep/search/confirm.h"

#include <math.h>
#include <stdlib.h>

/* Trials are split between cores only where each share repays starting a process. */
#define SHORTEST_SHARE_SECONDS 0.25

/* One configuration's runs. All zeros is one that has none to make. */
typedef struct {
    bit_set taken;      /* stored, or under way */
    uint32_t next, end; /* all before `next` are taken */
    uint32_t under_way;
    bool goes_alone, is_closed;
    double seconds_per_run;
    double spent; /* by the processes that have ended */
} config_queue;

typedef struct {
    sweep_subject *subject;
    const run_ranges *ranges;
    config_queue queues[RIFFLE_CONFIG_COUNT];
    riffle_token *tokens; /* room for the longest batch */
    LIST(run) refused;    /* joint runs, which are stored once they are checked */
    size_t checks_begun;
} sweep_plan;

static double cores_taken(const sweep_plan *plan, const config_queue *queue)
{
    return queue->goes_alone ? plan->subject->pool->jobs : 1;
}

static double core_seconds_used(const sweep_plan *plan, const config_queue *queue)
{
    return (queue->spent + queue->under_way * queue->seconds_per_run) * cores_taken(plan, queue);
}

/* In turn or, under a budget, the configuration that has had the least time. NULL where none has a run left. */
static config_queue *choose_queue(sweep_plan *plan)
{
    bool shares_time = plan->subject->options->budget > 0;
    config_queue *chosen = NULL;
    for (config_queue *queue = plan->queues; queue < plan->queues + RIFFLE_CONFIG_COUNT; queue++) {
        while (bit_set_has(&queue->taken, queue->next))
            queue->next++;
        if (queue->next >= queue->end || queue->is_closed)
            continue;
        if (!chosen || (shares_time && core_seconds_used(plan, queue) < core_seconds_used(plan, chosen)))
            chosen = queue;
    }
    return chosen;
}

static uint32_t batch_length(const sweep_plan *plan, riffle_config config)
{
    const sweep_subject *subject = plan->subject;
    const config_queue *queue = &plan->queues[config];
    bool uses_team_outside_trials =
        subject->baseline->cost.saw_outside &
            (RIFFLE_SAW_REGION | RIFFLE_SAW_TEAM_QUERY | RIFFLE_SAW_THREADS | RIFFLE_SAW_CORE_QUERY) ||
        subject->baseline->saw & RIFFLE_SAW_TEAM_IN_COMMAND;
    bool varies_geometry =
        config == RIFFLE_CONFIG_GEOMETRY ||
        (config == RIFFLE_CONFIG_JOINT && plan_is_joined(RIFFLE_CONFIG_GEOMETRY, subject->baseline));
    if (varies_geometry && (uses_team_outside_trials || subject->options->ranks.count > 1))
        return 1;
    uint32_t left = 0;
    while (left < subject->longest_batch && queue->next + left < queue->end &&
           !bit_set_has(&queue->taken, queue->next + left))
        left++;
    double length =
        fmax(ceil((queue->end - plan->ranges->begin[config]) * cores_taken(plan, queue) / subject->pool->jobs),
             SHORTEST_SHARE_SECONDS / queue->seconds_per_run);
    /* No batch takes more than a small part of what is left of a budget. */
    length = fmin(length, pool_seconds_left(subject->pool) / 8 / queue->seconds_per_run);
    return (uint32_t)fmax(1, fmin(length, left));
}

/* An error before any parallel work passes for a refusal of the team. In a joint run the order or the
 * environment may have caused it, so the team is tried alone. The request's tag is the run's place in the list,
 * from 1. */
static run_request check_refusal(sweep_plan *plan)
{
    const run *refused = &plan->refused.items[plan->checks_begun++];
    plan->tokens[0] = plan_token(plan->subject->options, RIFFLE_CONFIG_GEOMETRY, 0, plan->subject->baseline);
    plan->tokens[0].team = refused->token.team;
    plan->tokens[0].ranks = refused->token.ranks;
    plan->tokens[0].multiprocessors = refused->token.multiprocessors;
    return (run_request){&plan->subject->program, plan->tokens, 1, .may_fail = true, .tag = plan->checks_begun};
}

static bool next_batch(void *state, run_request *request)
{
    sweep_plan *plan = state;
    sweep_subject *subject = plan->subject;
    if (plan->checks_begun < plan->refused.count) {
        *request = check_refusal(plan);
        return true;
    }
    config_queue *queue = choose_queue(plan);
    if (!queue)
        return false;
    riffle_config config = (riffle_config)(queue - plan->queues);
    *request = (run_request){&subject->program, plan->tokens, batch_length(plan, config), queue->next,
                             .goes_alone = queue->goes_alone};
    for (uint32_t i = 0; i < request->count; i++) {
        plan->tokens[i] = plan_token(subject->options, config, queue->next + i, subject->baseline);
        bit_set_add(&queue->taken, queue->next + i);
    }
    queue->under_way += request->count;
    return true;
}

/* No verdict is worse than a hang, and each further one would cost several timeouts. */
static void learn_from(sweep_plan *plan, const run *ended)
{
    plan->queues[ended->token.config].is_closed |= ended->outcome == RUN_TIMED_OUT;
    plan->subject->program.needs_overlap |= ended->token.may_overlap && ended->outcome == RUN_OK;
}

static void keep_run(sweep_plan *plan, const run *ended, problem *found)
{
    store_add_run(plan->subject->store, ended);
    if (store_check(plan->subject->store, found) && !found->status)
        bulletin_show_findings(plan->subject);
}

static void take_check(sweep_plan *plan, run *refused, run *alone, problem *found)
{
    refused->outcome = alone->outcome == RUN_REFUSED ? RUN_REFUSED : RUN_FAILED;
    keep_run(plan, refused, found);
    plan->subject->pool->progress.done--;
    run_free(alone);
}

static void take_run(void *state, const run_request *request, run_result result, problem *found)
{
    sweep_plan *plan = state;
    if (request->tag > 0) {
        take_check(plan, &plan->refused.items[request->tag - 1], &result.run, found);
        return;
    }
    config_queue *queue = &plan->queues[result.run.token.config];
    learn_from(plan, &result.run);
    if (result.is_last) {
        uint32_t reached = result.run.index + 1;
        queue->is_closed |= result.has_flooded;
        queue->under_way -= request->count;
        queue->spent += result.seconds;
        queue->seconds_per_run = result.seconds / (reached - request->first_index);
        /* The trials that the process did not reach go to another. */
        for (uint32_t index = reached; index < request->first_index + request->count; index++)
            bit_set_remove(&queue->taken, index);
        queue->next = reached < queue->next ? reached : queue->next;
    }
    if (result.run.outcome == RUN_REFUSED && result.run.token.config == RIFFLE_CONFIG_JOINT) {
        LIST_ADD(plan->refused, result.run);
        return;
    }
    keep_run(plan, &result.run, found);
    run_free(&result.run);
}

static bool is_open(void *state, const run_request *request)
{
    return !((sweep_plan *)state)->queues[request->tokens[0].config].is_closed;
}

/* Learns from the runs of earlier stages, of an interrupted sweep, or of another task. Returns how many are
 * left to make. */
static uint32_t fill_queue(sweep_plan *plan, riffle_config config)
{
    uint32_t begin = plan->ranges->begin[config], end = plan->ranges->end[config];
    const sweep_subject *subject = plan->subject;
    bool is_plain = config == RIFFLE_CONFIG_REPEAT;
    const run *typical = is_plain ? subject->plain : subject->baseline;
    const process_cost *cost = &typical->cost;
    config_queue *queue = &plan->queues[config];
    *queue = (config_queue){.next = begin, .end = end};
    /* Plain runs that fill the cores would change each other's timing. */
    queue->goes_alone =
        is_plain && cost->cpu_seconds > 1.2 * cost->seconds && !(typical->saw & RIFFLE_SAW_CUDA);
    /* The trials of a batch share the cost of starting their process. */
    queue->seconds_per_run = typical->seconds + (cost->seconds - typical->seconds) /
                                                    fmin(subject->options->runs, subject->longest_batch);
    for (uint32_t index = 0; index < end; index++) {
        const run *stored = store_find_run(subject->store, config, index);
        if (stored)
            learn_from(plan, stored);
        if (stored && index >= begin)
            bit_set_add(&queue->taken, index);
    }
    return queue->is_closed ? 0 : end - begin - (uint32_t)bit_set_size(&queue->taken);
}

bool sweep_make_runs(sweep_subject *subject, const run_ranges *ranges, problem *found)
{
    run_pool *pool = subject->pool;
    sweep_plan plan = {subject, ranges, .tokens = need(calloc(subject->longest_batch, sizeof(riffle_token)))};
    uint32_t runs = 0;
    double core_seconds = 0;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        uint32_t left = plan_can_run(subject->options, config, subject->plain, subject->baseline)
                            ? fill_queue(&plan, config)
                            : 0;
        runs += left;
        core_seconds += left * plan.queues[config].seconds_per_run * cores_taken(&plan, &plan.queues[config]);
    }
    if (runs > 0) {
        bulletin_begin_runs(subject, runs, core_seconds);
        pool_run(pool, &(run_planner){&plan, next_batch, take_run, is_open}, found);
        bulletin_end_runs(subject);
    }
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++)
        free(plan.queues[config].taken.items);
    FOR_EACH(each, plan.refused)
        run_free(each);
    free(plan.refused.items);
    free(plan.tokens);
    return !found->status && confirm_differences(subject, ranges, found);
}
