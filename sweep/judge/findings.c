#include "sweep/judge/findings.h"

#include "entropy/measure.h"
#include "sweep/judge/printed_copies.h"
#include "sweep/judge/quantities.h"
#include "sweep/judge/remarks.h"
#include "sweep/judge/ruling.h"
#include "sweep/model/plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define LARGEST_ROUNDING_ERROR 1e-5

typedef struct {
    const sweep_description *description;
    const run_list *runs;
    const run *plain; /* the first plain run */
    line_filter filter;
    sweep_findings *findings;
    clock_experiment experiment;
} judging;

static const run *find_run(const run_list *runs, riffle_config config, bool must_be_ok)
{
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i]->token.config == config && (!must_be_ok || runs->items[i]->outcome == RUN_OK))
            return runs->items[i];
    return NULL;
}

static bool is_farther(const difference *a, const difference *b)
{
    if (a->verdict != b->verdict)
        return a->verdict > b->verdict;
    if (a->verdict == VERDICT_DRIFTS && a->exceeds_tolerance != b->exceeds_tolerance)
        return a->exceeds_tolerance;
    if (a->verdict == VERDICT_DRIFTS && a->example_error != b->example_error)
        return a->example_error > b->example_error;
    return a->max_rel_error != b->max_rel_error ? a->max_rel_error > b->max_rel_error
                                                : a->max_abs_error > b->max_abs_error;
}

static difference judge_run(const run *run, reference *against)
{
    if (run->outcome == RUN_OK)
        return comparison_compare(against, run);
    difference result = {.verdict = run_has_failed(run) ? VERDICT_FAILS : VERDICT_UNTESTED};
    result.example = against && run->token.ranks != against->run->token.ranks
                         ? format_text("with %" PRIu32 " ranks: %s", run->token.ranks, run->message)
                     : riffle_token_varies(&run->token, RIFFLE_SOURCE_GEOMETRY) && run->team > 0
                         ? format_text("with a team of %" PRIu32 ": %s", run->token.team, run->message)
                         : format_text("%s", run->message);
    /* Failures count as one result for each outcome: their messages quote addresses and the like. */
    riffle_digest_add(&result.digest, &run->outcome, sizeof run->outcome);
    return result;
}

static config_finding untested(char *reason)
{
    return (config_finding){.verdict = VERDICT_UNTESTED, .reason = reason};
}

static uint64_t count_values(const reference *against)
{
    uint64_t count = 0;
    for (size_t i = 0; i < against->run->outputs.count; i++)
        count += against->outputs[i].values - reference_count_echoes(&against->outputs[i]);
    return count;
}

/* Why the reference run has no result, or NULL. */
static const char *why_nothing_is_compared(const reference *against)
{
    uint64_t words = 0;
    for (size_t i = 0; i < against->run->outputs.count; i++)
        words += against->outputs[i].words;
    if (reference_has_only_timings(against))
        return "nothing to compare: the program prints only timings; print a result or a checksum too, or see "
               "--self-checking";
    if (count_values(against) + words > 0)
        return NULL;
    return against->run->is_trial
               ? "nothing to compare: RIFFLE_TRIALS recorded nothing; use RIFFLE_CHECK or RIFFLE_RESULT in it"
               : "nothing to compare: no output is left, no file was written and no result was recorded; see "
                 "--self-checking";
}

/* A program may ask for the team size only to print it, and then use its own. */
/* By any of its runs. */
static uint32_t seen_in_geometry(const run_list *runs)
{
    uint32_t saw = 0;
    FOR_EACH_RUN(each, *runs)
        saw |= each->token.config == RIFFLE_CONFIG_GEOMETRY ? each->saw : 0;
    return saw;
}

static bool geometry_varied(const judging *state)
{
    const run *baseline = state->findings->baseline;
    for (size_t i = 0; i < state->runs->count; i++) {
        const run *run = state->runs->items[i];
        if (run->token.config == RIFFLE_CONFIG_GEOMETRY && run->outcome != RUN_REFUSED &&
            (run->team != baseline->team || run->token.ranks != baseline->token.ranks ||
             run->token.multiprocessors))
            return true;
    }
    /* Threads that riffle does not schedule are a gap, and it cannot count them. */
    bool sizes_other_threads = baseline->saw & RIFFLE_SAW_TEAM_IN_COMMAND && baseline->gaps.count > 0;
    /* With no team to show the effect, it is enough that the program asked. */
    if (baseline->saw & RIFFLE_SAW_CORE_QUERY && baseline->team == 0 && baseline->gaps.count == 0)
        return true;
    /* A fixed team may hide the sizes of the free ones. The baseline cannot say which are free: a command may
     * set OMP_NUM_THREADS to just its size. */
    return sizes_other_threads || baseline->saw & RIFFLE_SAW_FREE_SHAPE ||
           (seen_in_geometry(state->runs) & RIFFLE_SAW_FREE_TEAM && baseline->saw & RIFFLE_SAW_FIXED_TEAM);
}

static uint32_t smallest_team(const judging *state, verdict shown)
{
    uint32_t smallest = 0;
    for (size_t i = 0; i < state->runs->count; i++) {
        const riffle_token *token = &state->runs->items[i]->token;
        if (token->config == RIFFLE_CONFIG_GEOMETRY && token->team != state->findings->baseline->token.team &&
            state->findings->differences[i].verdict == shown && (smallest == 0 || token->team < smallest))
            smallest = token->team;
    }
    return shown == VERDICT_REPRODUCIBLE ? 0 : smallest;
}

static config_finding tally(const judging *state, riffle_config config, reference *against,
                            const copy_list *copies)
{
    config_finding finding = {.values = count_values(against) - copies->count};
    LIST(riffle_digest) digests = {0};
    const run *farthest = NULL;
    const difference *worst = NULL;
    for (size_t i = 0; i < state->runs->count; i++) {
        const run *run = state->runs->items[i];
        if (run->token.config != config)
            continue;
        difference *result = &state->findings->differences[i];
        *result = judge_run(run, against);
        if (run->outcome == RUN_REFUSED)
            continue;
        if (result->verdict == VERDICT_UNTESTED) {
            string_list_add_once(&state->findings->gaps,
                                 format_text("some %s runs: %s", riffle_config_name(config), run->message));
            continue;
        }
        LIST_ADD(digests, result->digest);
        finding.exceeds_tolerance |= result->exceeds_tolerance;
        finding.failures += result->verdict == VERDICT_FAILS;
        finding.max_rel_error = fmax(finding.max_rel_error, result->max_rel_error);
        finding.max_abs_error = fmax(finding.max_abs_error, result->max_abs_error);
        /* Among equals, the smallest team is the easiest to debug. */
        if (!farthest || is_farther(result, worst) ||
            (!is_farther(worst, result) && run->token.team < farthest->token.team)) {
            farthest = run;
            worst = result;
        }
    }
    finding.runs = (uint32_t)digests.count;
    finding.distinct = riffle_count_distinct(NULL, digests.items, digests.count);
    copies_merge_differing(against, copies);
    finding.values_differing = comparison_take_differing(against);
    free(digests.items);
    if (farthest) {
        finding.verdict = worst->verdict;
        finding.farthest = worst;
        finding.smallest_team = config == RIFFLE_CONFIG_GEOMETRY ? smallest_team(state, worst->verdict) : 0;
        finding.telling_ranks = farthest->token.ranks != against->run->token.ranks ? farthest->token.ranks : 0;
        finding.reason = worst->example ? format_text("%s", worst->example) : NULL;
        finding.worst = config == RIFFLE_CONFIG_REPEAT ? NULL : farthest;
    }
    return finding;
}

static bool has_refusal(const run_list *runs)
{
    FOR_EACH_RUN(each, *runs)
        if (each->outcome == RUN_REFUSED)
            return true;
    return false;
}

/* Why runs that all agree still prove nothing, or NULL. */
static const char *why_agreement_is_empty(const judging *state, riffle_config config,
                                          const config_finding *finding, const reference *against)
{
    if (config == RIFFLE_CONFIG_GEOMETRY && (finding->runs > 0 || has_refusal(state->runs)) &&
        !(finding->runs > 0 && geometry_varied(state)))
        return state->findings->baseline->saw & RIFFLE_SAW_TEAM_IN_COMMAND
                   ? "no run had another team size than the baseline"
                   : plan_why_team_is_fixed(seen_in_geometry(state->runs));
    if (finding->runs < (config == RIFFLE_CONFIG_REPEAT ? 2 : 1)) {
        if (config == RIFFLE_CONFIG_REPEAT && state->description->runs == 1)
            return "one plain run has nothing to be compared with";
        return find_run(state->runs, config, false) && config != RIFFLE_CONFIG_REPEAT
                   ? "none of its runs could be completed"
               : state->description->budget > 0 ? "the budget ran out first"
                                                : "the sweep stopped first";
    }
    return state->description->is_self_checking ? NULL : why_nothing_is_compared(against);
}

/* Two real timers never agree as closely as two sums that differ in their rounding. */
static bool may_be_real_timer(const config_finding *finding, const run *standard)
{
    return standard->token.config == RIFFLE_CONFIG_REPEAT && !(standard->saw & RIFFLE_SAW_RUNTIME) &&
           (finding->verdict == VERDICT_DIVERGES ||
            (finding->verdict == VERDICT_DRIFTS && finding->max_rel_error > LARGEST_ROUNDING_ERROR));
}

static config_finding judge_config(const judging *state, riffle_config config, reference *against,
                                   const copy_list *copies)
{
    const run *baseline = state->findings->baseline;
    if (config == RIFFLE_CONFIG_REPEAT && !against)
        return untested(format_text("when run plainly: %s", state->plain->message));
    if (config != RIFFLE_CONFIG_REPEAT && baseline->outcome == RUN_UNTESTED)
        return untested(format_text("%s", baseline->message));
    /* A baseline that failed early may not have shown all that there is to vary, but it has failed. */
    const char *obstacle = plan_obstacle(config, baseline);
    if (!against && (!obstacle || config != RIFFLE_CONFIG_LOOP))
        return (config_finding){.verdict = VERDICT_FAILS,
                                .reason = format_text("the baseline, with a team of %" PRIu32 " in order: %s",
                                                      baseline->token.team, baseline->message),
                                .worst = baseline};
    if (obstacle)
        return untested(format_text("%s", obstacle));

    config_finding finding = tally(state, config, against, copies);
    if (may_be_real_timer(&finding, against->run)) {
        char *reason =
            format_text("plain reruns differ (%s), but that may be a timer: riffle cannot hold the clock "
                        "of a statically linked program; link it dynamically, or see --ignore",
                        finding.reason);
        free(finding.reason);
        return untested(reason);
    }
    const char *emptiness = finding.verdict == VERDICT_REPRODUCIBLE
                                ? why_agreement_is_empty(state, config, &finding, against)
                                : NULL;
    if (emptiness) {
        finding.verdict = VERDICT_UNTESTED;
        finding.reason = format_text("%s", emptiness);
        finding.worst = NULL;
    }
    return finding;
}

/* Judges configurations first … last, which share a reference run. Returns what they show of its quantities. */
static tally_list judge_against(const judging *state, const run *standard, riffle_config first,
                                riffle_config last)
{
    reference against = {0};
    SCOPED copy_list copies = {0};
    if (standard) {
        against =
            reference_open(standard, &state->experiment, &state->filter, description_rules(state->description));
        reference_learn(&against, state->runs);
        if (state->description->format > 1)
            copies = copies_find(&against, state->runs);
        difference chance = {0};
        if (standard == state->findings->baseline && state->experiment.again)
            chance = comparison_compare(&against, state->experiment.again);
        comparison_take_differing(&against);
        if (first != RIFFLE_CONFIG_REPEAT || state->findings->baseline->outcome != RUN_OK)
            remarks_add_for_reference(state->findings, state->description, &against, chance.verdict);
        difference_free(&chance);
        against.is_tallying = true;
    }
    bool counts = first != RIFFLE_CONFIG_REPEAT;
    for (riffle_config config = first; config <= last; config++) {
        if (config == RIFFLE_CONFIG_JOINT ? find_run(state->runs, config, false) != NULL
                                          : state->description->configs[config])
            state->findings->configs[config] = judge_config(state, config, standard ? &against : NULL, &copies);
        counts |= state->findings->configs[config].verdict != VERDICT_UNTESTED;
    }
    tally_list tallies = standard && counts ? quantities_take(&against) : (tally_list){0};
    if (standard)
        reference_close(&against);
    return tallies;
}

static bool outranks(const config_finding *a, const config_finding *b)
{
    if (a->verdict != b->verdict)
        return b->verdict == VERDICT_UNTESTED || (a->verdict != VERDICT_UNTESTED && a->verdict > b->verdict);
    if (!a->worst || !b->worst)
        return a->worst;
    /* A baseline that fails is the worst run of several, and has no difference. */
    return a->farthest && b->farthest && is_farther(a->farthest, b->farthest);
}

static void reach_verdict(const judging *state)
{
    sweep_findings *findings = state->findings;
    const config_finding *deciding = NULL, *first_untested = NULL;
    bool was_amplified = false;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_JOINT; config++) {
        const config_finding *finding = &findings->configs[config];
        if (!state->description->configs[config])
            continue;
        if (!deciding || outranks(finding, deciding))
            deciding = finding;
        was_amplified |= config != RIFFLE_CONFIG_REPEAT && config != RIFFLE_CONFIG_ENVIRONMENT &&
                         finding->verdict != VERDICT_UNTESTED;
        if (finding->verdict != VERDICT_UNTESTED)
            continue;
        if (!first_untested || config <= RIFFLE_CONFIG_SCHEDULE)
            first_untested = finding;
        LIST_ADD(findings->not_tested, format_text("%s: %s", riffle_config_name(config), finding->reason));
    }
    /* A run that varies one thing is the easier to debug, so only the size of a drift counts against it. */
    const config_finding *joint = &findings->configs[RIFFLE_CONFIG_JOINT];
    if (deciding && findings_move(joint) && outranks(joint, deciding) &&
        (joint->verdict != deciding->verdict || joint->verdict == VERDICT_DRIFTS || !deciding->worst))
        deciding = joint;
    findings->verdict = deciding ? deciding->verdict : VERDICT_UNTESTED;
    findings->deciding = deciding ? (riffle_config)(deciding - findings->configs) : RIFFLE_CONFIG_REPEAT;
    /* Plain reruns that agree, even within a tolerance, prove nothing by themselves, and nor do runs of one
     * schedule in other environments. In format 1 they could pass. */
    bool exceeds_tolerance =
        findings->configs[findings->deciding].exceeds_tolerance || state->description->format == 1;
    if (!was_amplified && ruling_passes(ruling_by_comparison(findings->verdict, exceeds_tolerance)))
        findings->verdict = VERDICT_UNTESTED;
    if (findings->verdict == VERDICT_UNTESTED)
        findings->reason = format_text(
            "%s", first_untested ? first_untested->reason
                  : state->description->configs[RIFFLE_CONFIG_ENVIRONMENT]
                      ? "no order was varied, and runs that agree in other environments prove nothing of it"
                      : "nothing was amplified, and plain reruns that agree prove nothing");
}

static void give_up(const judging *state, char *reason)
{
    sweep_findings *findings = state->findings;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        findings->configs[config] = untested(format_text("%s", reason));
    findings->verdict = VERDICT_UNTESTED;
    findings->reason = reason;
    string_list_add_copy(&findings->not_tested, reason);
}

sweep_findings findings_make(sweep_store *store, const sweep_description *description, const run_list *runs)
{
    sweep_findings findings = {.baseline = find_run(runs, RIFFLE_CONFIG_BASELINE, false),
                               .differences = need(calloc(runs->count + 1, sizeof(difference)))};
    judging state = {description,
                     runs,
                     find_run(runs, RIFFLE_CONFIG_REPEAT, false),
                     line_filter_make(&description->ignore, &description->match),
                     &findings,
                     proof_find_controls(store, runs)};
    if (!findings.baseline || findings.baseline->index != BASELINE_ITSELF || !state.plain) {
        store_fail(store, "the sweep is damaged: runs/%s-0000/run.json is missing",
                   state.plain ? "baseline" : "repeat");
    } else if (findings.baseline->outcome != RUN_OK && state.plain->outcome != RUN_OK) {
        give_up(&state,
                format_text(run_has_failed(state.plain) ? "the program fails when run plainly: %s" : "%s",
                            state.plain->message));
    } else {
        tally_list plain = {0};
        if (description->configs[RIFFLE_CONFIG_REPEAT])
            plain = judge_against(&state, find_run(runs, RIFFLE_CONFIG_REPEAT, true), RIFFLE_CONFIG_REPEAT,
                                  RIFFLE_CONFIG_REPEAT);
        tally_list amplified =
            judge_against(&state, findings.baseline->outcome == RUN_OK ? findings.baseline : NULL,
                          RIFFLE_CONFIG_GEOMETRY, RIFFLE_CONFIG_JOINT);
        findings.quantities = quantities_conclude(&amplified, &plain);
        reach_verdict(&state);
        remarks_add_for_runs(&findings, description, runs);
    }
    FOR_EACH_RUN(each, *runs)
        FOR_EACH(gap, each->gaps)
            string_list_add_once(&findings.gaps, format_text("%s", *gap));
    line_filter_free(&state.filter);
    return findings;
}

bool findings_move(const config_finding *finding)
{
    return finding->verdict != VERDICT_REPRODUCIBLE && finding->verdict != VERDICT_UNTESTED;
}

/* A value near zero makes the largest relative error a matter of luck, so the absolute one may stand in. */
static bool goes_as_far(const config_finding *alone, const config_finding *joint)
{
    if (alone->verdict != VERDICT_DRIFTS || joint->verdict != VERDICT_DRIFTS)
        return findings_move(alone) && alone->verdict >= joint->verdict;
    return alone->exceeds_tolerance >= joint->exceeds_tolerance &&
           (CHANCE_FACTOR * alone->max_rel_error >= joint->max_rel_error ||
            CHANCE_FACTOR * alone->max_abs_error >= joint->max_abs_error);
}

bool findings_need_joint_runs(const sweep_findings *findings)
{
    const config_finding *joint = &findings->configs[RIFFLE_CONFIG_JOINT];
    for (riffle_config config = RIFFLE_CONFIG_GEOMETRY; config < RIFFLE_CONFIG_JOINT; config++)
        if (goes_as_far(&findings->configs[config], joint))
            return false;
    return findings_move(joint);
}

void findings_free(sweep_findings *findings, const run_list *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        difference_free(&findings->differences[i]);
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        free(findings->configs[config].reason);
    free(findings->differences);
    quantity_list_free(&findings->quantities);
    free(findings->reason);
    string_list_free(&findings->ignored);
    string_list_free(&findings->not_tested);
    string_list_free(&findings->notes);
    string_list_free(&findings->gaps);
}
