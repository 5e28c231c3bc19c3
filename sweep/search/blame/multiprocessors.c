/* A program asks for the number of multiprocessors once, so it cannot be held for some launches alone. Instead
 * two runs are set side by side. A launch is to blame if only the one on a smaller GPU has it, and no launch of
 * the other writes the same values. */
#include "sweep/model/plan.h"
#include "sweep/search/blame/blame.h"
#include "sweep/search/blame/launches.h"

#include <stdlib.h>

/* Once any launch has written other values, a later one may only have been given them. */
#define CONFIDENCE_IN_FIRST 0.99
#define CONFIDENCE_IN_LATER 0.5

void blame_prepare(sweep_subject *subject, problem *found)
{
    riffle_token token = plan_token(subject->options, RIFFLE_CONFIG_GEOMETRY, 0, subject->baseline);
    if (!subject->options->configs[RIFFLE_CONFIG_GEOMETRY] || !token.multiprocessors ||
        subject->baseline->outcome != RUN_OK || store_find_run(subject->store, RIFFLE_CONFIG_GEOMETRY, 0))
        return;
    riffle_selection digesting = {
        RIFFLE_AMPLIFY, RIFFLE_AMPLIFY, .most_repeats = 1, .baseline_team = token.team,
        .is_team_in_command = (subject->baseline->saw & RIFFLE_SAW_TEAM_IN_COMMAND) != 0};
    run ended = {0};
    if (pool_run_alone(
            subject->pool, &ended,
            (run_request){&subject->program, &token, .count = 1, .selection = &digesting, .may_fail = true},
            found) &&
        ended.outcome == RUN_OK) {
        subject->on_smaller_gpu = ended.repeats;
        ended.repeats = (repeat_list){0};
        store_add_run(subject->store, &ended);
    }
    run_free(&ended);
}

/* A fault that shows only now and then may have moved a run of the sweep. */
static bool moves_again(searching *state, riffle_token token)
{
    return state->noise.verdict != VERDICT_REPRODUCIBLE ||
           search_has_moved(state, experiment_run(state->series, (experiment){token, .treatment = RIFFLE_HOLD,
                                                                              .exact = state->exact}));
}

static const run *find_farthest(searching *state, outcome *farthest)
{
    const run *found = NULL;
    FOR_EACH_RUN(each, state->series->stored) {
        if (!each->token.multiprocessors)
            continue;
        outcome shown = experiment_run(state->series, (experiment){each->token, .is_whole = true});
        if (shown.verdict == VERDICT_REPRODUCIBLE || shown.verdict == VERDICT_UNTESTED)
            continue;
        /* The smaller the GPU, the more launches change. */
        bool is_better =
            !found || shown.verdict > farthest->verdict ||
            (shown.verdict == farthest->verdict && each->token.multiprocessors < found->token.multiprocessors);
        if (is_better && moves_again(state, each->token)) {
            found = each;
            *farthest = shown;
        }
    }
    return found;
}

static judgement judge(const run_repeat *launch, outcome shown)
{
    if (text_matches(NULL, launch->name, "distribution_|dropout|[Rr]and"))
        return (judgement){CAUSE_LOGIC, .remedy = "its random numbers follow its grid; draw them on the host"};
    if (shown.verdict == VERDICT_DRIFTS)
        return (judgement){CAUSE_ROUNDING,
                           .remedy = "it gives other bits on another model of GPU; compare across models with "
                                     "a tolerance, or split the work by its size alone"};
    return (judgement){CAUSE_UNKNOWN, .remedy = "to decide, see whether it does all its work with a grid of "
                                                "any size, and seeds by item and not by thread"};
}

static void accuse(searching *state, const run_repeat *launch, riffle_token token, outcome shown, bool is_first)
{
    judgement judged = judge(launch, shown);
    SCOPED char *evidence = format_text(
        "with %u multiprocessors it is launched otherwise, and writes other values", token.multiprocessors);
    culprit found = {{.kind = RIFFLE_SITE_KERNEL},
                     judged.cause,
                     evidence,
                     (char *)judged.remedy,
                     .token = token,
                     .confidence = is_first ? CONFIDENCE_IN_FIRST : CONFIDENCE_IN_LATER};
    launch_culprit_add(state, found,
                       launch_origin_find(state->series->subject->symbols, launch->stack ?: "", launch->name),
                       launch->name, shown);
}

void multiprocessors_accuse(searching *state)
{
    outcome shown = {0};
    const run *smaller = find_farthest(state, &shown);
    if (!smaller)
        return;
    char *failure = NULL;
    repeat_list *prepared = &state->series->subject->on_smaller_gpu, launches = *prepared;
    if (smaller->index == 0 && launches.count > 0)
        *prepared = (repeat_list){0};
    else
        launches = experiments_repeat_launches(state->series, smaller->token, 1, &failure);
    bool has_differed = false, has_accused = false;
    FOR_EACH(launch, launches) {
        const riffle_repeat *facts = &launch->facts;
        bool is_skipped = facts->finding == RIFFLE_REPEAT_SKIPPED;
        bool differs = !is_skipped && facts->values != 0 &&
                       !LIST_FIND(each, state->repeats, each->facts.values == facts->values);
        bool is_new = !LIST_FIND(each, state->repeats, each->facts.id == facts->id);
        /* The number may also reach a kernel as an argument. */
        if ((is_new && (differs || is_skipped)) ||
            (differs && !has_differed && state->noise.verdict == VERDICT_REPRODUCIBLE)) {
            accuse(state, launch, smaller->token, shown, differs && !has_differed);
            has_accused = true;
        }
        has_differed |= differs || is_skipped;
    }
    if (!has_accused && search_has_moved(state, shown)) {
        state->is_confirmed = false;
        LIST_ADD(state->notes,
                 format_text("with %u multiprocessors the result moves (%s), but no launch was seen "
                             "to change; look for host code that uses that number",
                             smaller->token.multiprocessors, shown.example));
    }
    free(failure);
    repeat_list_free(&launches);
}
