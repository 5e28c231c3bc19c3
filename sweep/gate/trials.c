#include "sweep/gate/trials.h"

#include "sweep/model/plan.h"

#include <math.h>
#include <stdlib.h>

/* Regions with teams of different sizes may break a correct program, as in sweep/search/blame/bisect.c. */
#define BROKEN_FACTOR 1000.0

enum { ENOUGH_SHOWINGS = 2, RUNS_PAST_THE_BUDGET = 4 };

finding_of_run trials_look_at(checking *state, const run *ended)
{
    const char *test = state->subject->options->test_name;
    movement moved = movement_measure(&state->gauge, ended);
    finding_of_run found = {moved.verdict,
                            verdict_has_moved(moved.verdict) && moved.exceeds_tolerance,
                            moved.error,
                            copy_text(moved.example),
                            effects_find_excess(state->accepted, test, &moved, false),
                            effects_find_excess(state->accepted, test, &moved, true)};
    movement_free(&moved);
    return found;
}

void finding_of_run_free(finding_of_run *found)
{
    free(found->example);
    free(found->excess);
    free(found->strict_excess);
}

/* The farthest first, and then the configurations in turn. */
static int compare_trials(const void *first, const void *second)
{
    const trial *a = first, *b = second;
    int32_t order = !a->whole.excess - !b->whole.excess;
    order = order ? order : (int32_t)b->whole.verdict - (int32_t)a->whole.verdict;
    order = order ? order : (a->index > b->index) - (a->index < b->index);
    return order ? order : (int32_t)a->token.config - (int32_t)b->token.config;
}

/* A sweep makes no more runs of a configuration that has hung. */
static void add_unmade_trials(checking *state, riffle_config config)
{
    const sweep_subject *subject = state->subject;
    for (uint32_t index = 0; index < subject->options->runs; index++)
        if (!store_find_run(subject->store, config, index))
            LIST_ADD(state->trials,
                     (trial){plan_token(subject->options, config, index, subject->baseline), .index = index});
}

void trials_list(checking *state)
{
    bool has_hung[RIFFLE_CONFIG_COUNT] = {0};
    FOR_EACH_RUN(each, state->gauge.stored) {
        riffle_config config = each->token.config;
        if (config <= RIFFLE_CONFIG_REPEAT || (each->outcome != RUN_OK && !run_has_failed(each)))
            continue;
        trial made = {each->token, each->index, true, .whole = trials_look_at(state, each)};
        made.is_clean = !verdict_has_moved(made.whole.verdict);
        if (!made.is_clean && made.whole.verdict > state->farthest)
            state->farthest = made.whole.verdict;
        state->largest_error = fmax(state->largest_error, made.whole.error);
        LIST_ADD(state->trials, made);
        if (each->outcome == RUN_TIMED_OUT && !has_hung[config] && !made.whole.excess)
            add_unmade_trials(state, config);
        has_hung[config] |= each->outcome == RUN_TIMED_OUT;
    }
    if (state->trials.count > 1)
        qsort(state->trials.items, state->trials.count, sizeof(trial), compare_trials);
}

bool trial_is_broken(const checking *state, const trial *tried, const finding_of_run *mixed)
{
    return tried->token.team != state->subject->baseline->token.team && tried->is_stored &&
           (mixed->verdict > state->farthest || (mixed->excess && !tried->whole.excess) ||
            (state->largest_error > 0 && mixed->error > BROKEN_FACTOR * state->largest_error));
}

bool trial_moves_anyway(checking *state, const trial *tried)
{
    run ended;
    holder_run(&state->holder, &ended, &tried->token, 1, VARY_BOUND, 0);
    finding_of_run found = trials_look_at(state, &ended);
    run_free(&ended);
    finding_of_run_free(&found);
    return verdict_has_moved(found.verdict);
}

verdict trials_farthest_accepted(const checking *state)
{
    verdict farthest = VERDICT_REPRODUCIBLE;
    for (size_t i = 0; i < state->accepted->entries.count; i++)
        if (state->holder.matches[i].has_run && state->accepted->entries.items[i].verdict > farthest)
            farthest = state->accepted->entries.items[i].verdict;
    return farthest;
}

/* Like tokens are alike in this, so a few answer for the rest. */
bool trial_is_unholdable(checking *state, const trial *tried)
{
    uint32_t usual = state->subject->baseline->token.team, known = 0;
    FOR_EACH(each, state->trials)
        known += each->is_unholdable && each->token.config == tried->token.config &&
                 each->token.ranks == tried->token.ranks &&
                 (each->token.team > usual) == (tried->token.team > usual);
    return known >= ENOUGH_SHOWINGS || trial_moves_anyway(state, tried);
}

finding_of_run *trials_run(checking *state, const trial_batch *batch, variation varied, size_t entry)
{
    SCOPED riffle_token *tokens = need(calloc(batch->count, sizeof *tokens));
    SCOPED run *ended = need(calloc(batch->count, sizeof *ended));
    finding_of_run *found = need(calloc(batch->count, sizeof *found));
    for (size_t i = 0; i < batch->count; i++)
        tokens[i] = batch->items[i]->token;
    holder_run(&state->holder, ended, tokens, batch->count, varied, entry);
    for (size_t i = 0; i < batch->count; i++) {
        found[i] = trials_look_at(state, &ended[i]);
        run_free(&ended[i]);
    }
    return found;
}

bool trials_may_go_on(checking *state, size_t made)
{
    if (made < RUNS_PAST_THE_BUDGET || pool_seconds_left(state->subject->pool) > 0)
        return !state->holder.problem->status;
    string_list_add_once(
        &state->result.notes,
        copy_text("the budget ran out, so some runs were checked only against the accepted effects"));
    return false;
}
