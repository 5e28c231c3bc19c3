#include "sweep/search/stages.h"

#include "sweep/judge/findings.h"
#include "sweep/judge/summary.h"

#include <math.h>

/* A configuration *leads* if the sweep's confidence rests on it. As a rule only the joint runs do. These are
 * its runs in the first stage, in the second while nothing moves, and the fewest that measure a drift, which
 * come as far as the largest team. */
enum { FIRST_LOOK = 4, SECOND_LOOK = 20, RUNS_OF_DRIFT = 7 };

/* A verdict at 95% has room for about 67 starts, and plain reruns get what the baseline's controls leave. */
enum { PLAIN_RUNS_AND_BASELINES = 5, FEWEST_PLAIN_RUNS = 2 };

/* The default teams start 16, 1, 3, 64, 2, 4, 256, 7. */
enum { TEAMS_ON_BOTH_SIDES = 2, TEAMS_UP_TO_FOUR = 6, TEAMS_OF_ALL_SIZES = 8 };

/* Well within the margin of a proposed tolerance. */
#define SETTLED_GROWTH 4.0

/* e^-3 is under 5%: that many times the runs between two showings would show a fault again. */
enum { TRIES_PER_SHOWING = 3 };

/* What the amplified runs of the stages so far have shown. */
typedef struct {
    const sweep_subject *subject;
    const uint32_t *made; /* for each configuration */
    run_list runs;
    sweep_findings findings;
    verdict worst;
    bool is_decided; /* no further run could make the sweep pass */
    bool has_settled;
} evidence;

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static bool can_run(const sweep_subject *subject, riffle_config config)
{
    return plan_can_run(subject->options, config, subject->plain, subject->baseline);
}

static bool leads(const sweep_subject *subject, riffle_config config)
{
    if (config == RIFFLE_CONFIG_REPEAT)
        return !can_run(subject, RIFFLE_CONFIG_ENVIRONMENT) && !run_has_failed(subject->baseline);
    return config == RIFFLE_CONFIG_JOINT || !plan_is_joined(config, subject->baseline);
}

static uint32_t first_runs_of(const sweep_subject *subject, riffle_config config)
{
    if (leads(subject, config))
        return FIRST_LOOK;
    if (config == RIFFLE_CONFIG_GEOMETRY && subject->options->teams.count > PLAN_USUAL_TEAMS)
        return smaller((uint32_t)subject->options->teams.count, subject->options->runs);
    if (config != RIFFLE_CONFIG_REPEAT)
        return 1;
    uint32_t runs = PLAIN_RUNS_AND_BASELINES;
    while (runs > FEWEST_PLAIN_RUNS &&
           store_find_run(subject->store, RIFFLE_CONFIG_BASELINE, PLAIN_RUNS_AND_BASELINES - runs))
        runs--;
    return runs;
}

static uint32_t count_refused(const evidence *seen, riffle_config config)
{
    uint32_t count = 0;
    FOR_EACH_RUN(each, seen->runs)
        count += each->token.config == config && each->outcome == RUN_REFUSED;
    return count;
}

static uint32_t runs_of_leader(const evidence *seen, riffle_config config)
{
    uint32_t made = seen->made[config], all = seen->subject->options->runs;
    if (!seen->is_decided)
        return made < SECOND_LOOK ? SECOND_LOOK
                                  : all + (config == RIFFLE_CONFIG_JOINT ? count_refused(seen, config) : 0);
    /* Blame's own runs go on from the first finding. */
    if (seen->worst == VERDICT_FAILS || seen->subject->is_for_blame)
        return made;
    /* Where more than rounding differs, a crash is often near. */
    uint32_t fewest = seen->worst == VERDICT_DIVERGES
                          ? SECOND_LOOK
                          : larger(RUNS_OF_DRIFT, seen->subject->baseline->gpu.streams);
    bool is_growing = seen->worst == VERDICT_DRIFTS && !seen->has_settled;
    return smaller(all, made < fewest ? fewest : is_growing ? 2 * made : made);
}

/* Enough to tell which things matter, once something has moved. */
static uint32_t runs_to_tell_apart(const evidence *seen, riffle_config config)
{
    const sweep_subject *subject = seen->subject;
    uint32_t factor = seen->worst == VERDICT_DRIFTS ? 1 : 2;
    if (config != RIFFLE_CONFIG_GEOMETRY)
        return factor * (config == RIFFLE_CONFIG_SCHEDULE ? 3 : 2);
    const config_finding *geometry = &seen->findings.configs[config];
    uint32_t turns = plan_count_turns(subject->options, subject->baseline);
    if (subject->options->teams.count > 0)
        return turns * (uint32_t)subject->options->teams.count;
    if (seen->made[config] < turns * TEAMS_ON_BOTH_SIDES || geometry->smallest_team <= 1)
        return turns * factor * TEAMS_ON_BOTH_SIDES;
    /* One thread does not show it, so the smallest team that does is worth looking for. */
    return turns * (geometry->verdict == VERDICT_DRIFTS ? TEAMS_UP_TO_FOUR : PLAN_USUAL_TEAMS);
}

/* After which it is likely that what the joint runs show needs several things to vary. */
static uint32_t runs_to_explain(const evidence *seen, riffle_config config)
{
    const config_finding *joint = &seen->findings.configs[RIFFLE_CONFIG_JOINT];
    uint32_t showings = 0;
    for (size_t i = 0; i < seen->runs.count; i++) {
        const difference *each = &seen->findings.differences[i];
        showings += seen->runs.items[i]->token.config == RIFFLE_CONFIG_JOINT &&
                    each->verdict == joint->verdict &&
                    each->exceeds_tolerance == joint->farthest->exceeds_tolerance;
    }
    uint32_t runs = larger(TEAMS_OF_ALL_SIZES, TRIES_PER_SHOWING * joint->runs / larger(1, showings));
    /* Its own runs come to that run's geometry no later than this. */
    return config == RIFFLE_CONFIG_GEOMETRY ? larger(runs, joint->worst->index + 2) : runs;
}

static uint32_t runs_of_follower(const evidence *seen, riffle_config config)
{
    const sweep_subject *subject = seen->subject;
    uint32_t made = seen->made[config], wanted = made;
    if (config == RIFFLE_CONFIG_REPEAT)
        return made;
    if (seen->worst != VERDICT_REPRODUCIBLE)
        wanted = runs_to_tell_apart(seen, config);
    if (wanted <= made && findings_need_joint_runs(&seen->findings))
        wanted = smaller(2 * made, runs_to_explain(seen, config));
    if (config != RIFFLE_CONFIG_GEOMETRY)
        return smaller(wanted, subject->options->runs);
    /* The program may have refused the teams so far, or capped them. */
    if (seen->findings.configs[config].verdict == VERDICT_UNTESTED)
        wanted = larger(wanted, count_refused(seen, config) > 0 ? TEAMS_OF_ALL_SIZES : TEAMS_ON_BOTH_SIDES);
    return smaller(wanted, plan_count_geometries(subject->options, subject->baseline));
}

/* The last stage has made no quantity move for the first time, and none go much farther. */
static bool has_settled(const quantity_list *before, const quantity_list *now)
{
    quantity_index known = quantity_index_make(before);
    bool is_settled = true;
    FOR_EACH(each, *now) {
        const quantity *earlier = quantity_index_find(&known, each);
        is_settled &= each->max_abs_error <= SETTLED_GROWTH * (earlier ? earlier->max_abs_error : 0);
    }
    MAP_FREE(known);
    return is_settled;
}

/* A resumed sweep has stored some runs of later stages too. */
static run_list list_runs_before(sweep_store *store, const uint32_t *ends)
{
    run_list runs = store_list_runs(store);
    size_t kept = 0;
    FOR_EACH_RUN(each, runs)
        if (each->token.config == RIFFLE_CONFIG_BASELINE || each->index < larger(1, ends[each->token.config]))
            runs.items[kept++] = each;
    runs.count = kept;
    return runs;
}

static void plan_from_results(sweep_stages *stages, const sweep_subject *subject)
{
    /* Plain runs differ by chance, which must not steer the others. */
    sweep_description seeded = *subject->description;
    seeded.configs[RIFFLE_CONFIG_REPEAT] = leads(subject, RIFFLE_CONFIG_REPEAT);
    evidence seen = {subject, stages->ranges.end, .runs = list_runs_before(subject->store, stages->ranges.end)};
    seen.findings = findings_make(subject->store, &seeded, &seen.runs);
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        const config_finding *finding = &seen.findings.configs[config];
        if (finding->verdict == VERDICT_UNTESTED)
            continue;
        seen.worst = finding->verdict > seen.worst ? finding->verdict : seen.worst;
        seen.is_decided |= !ruling_passes(ruling_by_comparison(finding->verdict, finding->exceeds_tolerance));
    }
    seen.is_decided &= !stages->never_stops_early;
    seen.has_settled = has_settled(&stages->spread, &seen.findings.quantities);
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        if (can_run(subject, config))
            stages->wanted[config] =
                larger(seen.made[config], leads(subject, config) ? runs_of_leader(&seen, config)
                                                                 : runs_of_follower(&seen, config));
    stages->is_decided = seen.is_decided;
    quantity_list_free(&stages->spread);
    stages->spread = seen.findings.quantities;
    seen.findings.quantities = (quantity_list){0};
    findings_free(&seen.findings, &seen.runs);
    free(seen.runs.items);
}

static bool has_finding(const sweep_subject *subject, problem *found)
{
    sweep_summary made;
    bool has_one = summary_make(&made, subject->store, subject->description, found) &&
                   ruling_exit_status(made.conclusion.ruling) == EXIT_FINDING;
    summary_free(&made);
    return has_one;
}

/* Under Slurm each task has the budget, so only the missing runs show that it was spent. */
static bool has_spent_budget(const sweep_stages *stages, const sweep_subject *subject)
{
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT && subject->options->budget > 0; config++)
        for (uint32_t index = stages->ranges.begin[config]; index < stages->ranges.end[config]; index++)
            if (!store_find_run(subject->store, config, index))
                return true;
    return false;
}

static bool is_stage_over(const sweep_stages *stages)
{
    return memcmp(stages->wanted, stages->ranges.end, sizeof stages->wanted) == 0;
}

/* One run alone cannot tell a result from an echo of the thread count, so --fail-fast judges the runs so far
 * together, at lengths that grow by a quarter. A queue makes each round dear, so under Slurm they grow faster.
 */
static uint32_t next_limit(const sweep_options *options, uint32_t limit)
{
    if (!options->fails_fast)
        return UINT32_MAX;
    return limit == 0 ? 2 : smaller(2 * MOST_RUNS, limit + (options->uses_slurm ? 4 * limit : 1 + limit / 4));
}

static uint32_t count_runs_to_follow(const sweep_stages *stages, const sweep_subject *subject)
{
    uint32_t count = 0;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        uint32_t last = stages->wanted[config];
        if (last > 0 && !stages->is_decided && leads(subject, config))
            last = larger(last, subject->options->runs);
        for (uint32_t index = stages->ranges.end[config]; index < last; index++)
            count += !store_find_run(subject->store, config, index);
    }
    return count;
}

static bool advance(sweep_stages *stages, sweep_subject *subject, problem *found)
{
    const sweep_options *options = subject->options;
    if (stages->limit == 0) {
        for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
            if (can_run(subject, config))
                stages->wanted[config] = options->is_planned ? first_runs_of(subject, config) : options->runs;
    } else if (has_spent_budget(stages, subject) || (options->fails_fast && has_finding(subject, found))) {
        return false;
    } else if (is_stage_over(stages) && options->is_planned) {
        plan_from_results(stages, subject);
    }
    if (is_stage_over(stages))
        return false;
    stages->limit = next_limit(options, stages->limit);
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        stages->ranges.begin[config] = stages->ranges.end[config];
        stages->ranges.end[config] = smaller(stages->wanted[config], stages->limit);
    }
    subject->bulletin.runs_to_follow = count_runs_to_follow(stages, subject);
    return true;
}

bool stages_next(sweep_stages *stages, sweep_subject *subject, problem *found)
{
    if (!found->status && advance(stages, subject, found) && store_check(subject->store, found) &&
        !found->status)
        return true;
    quantity_list_free(&stages->spread);
    *stages = (sweep_stages){0};
    return false;
}
