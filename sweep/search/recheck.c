/* A value has changed if the stored runs agree on it, the new runs agree on it, and the two differ. Noise can
 * look so by chance, and so new runs are made until it no longer does, or until chance is no likely cause. */
#include "sweep/search/recheck.h"

#include "sweep/compare/compare.h"
#include "sweep/search/confirm.h"

#include <math.h>

/* After 8 runs, at most 1 noisy value in 150 still looks changed. */
enum { RUNS_IF_QUIET = 2, RUNS_IF_NOISY = 8, NOISY_VALUES_FOR_EACH_STRAY = 32 };

#define LAST_DIGITS 1e-12

typedef struct {
    sweep_store *store;
    line_filter filter;
    run_list runs; /* the stored run to repeat, its controls, and then the new runs */
    size_t first_new;
    bit_set *noisy; /* for each output of the first run: the values that vary within the old or the new runs */
    verdict noise;  /* how far those go */
    double noise_error;
} recheck;

/* On a GPU a plain rerun has the baseline's order too, unless there are teams, whose size it leaves to the
 * machine. */
static bool is_control(const run *each, const run *standard)
{
    if (each->token.config == RIFFLE_CONFIG_REPEAT)
        return standard->saw & RIFFLE_SAW_CUDA && !(standard->saw & RIFFLE_SAW_REGION) && !each->follows_trials;
    return each->token.config == RIFFLE_CONFIG_BASELINE;
}

/* The baseline, or in a sweep that ended before it, the first plain run. */
static run_list load_standard_and_controls(sweep_store *store)
{
    run_list runs = store_list_runs(store);
    size_t kept = runs.count > 0;
    for (size_t i = 1; i < runs.count; i++)
        if (is_control(runs.items[i], runs.items[0]))
            runs.items[kept++] = runs.items[i];
    runs.count = kept;
    return runs;
}

static reference open_reference(const recheck *state, const run *standard, clock_experiment *controls)
{
    *controls = proof_find_controls(state->store, &(run_list){state->runs.items, state->first_new});
    reference opened =
        reference_open(standard, controls, &state->filter, (quantity_rules){.otherwise = {-1, -1}});
    reference_learn(&opened, &state->runs);
    return opened;
}

/* Compares the run at `start` with all later ones. */
static void add_noise(recheck *state, size_t start)
{
    const run *standard = state->runs.items[0], *first = state->runs.items[start];
    clock_experiment controls;
    reference against = open_reference(state, first, &controls);
    for (size_t i = start + 1; i < state->runs.count; i++) {
        const run *each = state->runs.items[i];
        if (each->outcome != RUN_OK || each->clock.step || each->clock.nudge)
            continue;
        difference found = comparison_compare(&against, each);
        state->noise = found.verdict > state->noise ? found.verdict : state->noise;
        state->noise_error = fmax(state->noise_error, found.max_rel_error);
        difference_free(&found);
    }
    for (size_t i = 0; i < first->outputs.count; i++) {
        const run_output *same = run_find_output(standard, &first->outputs.items[i]);
        if (same)
            bit_set_add_all(&state->noisy[same - standard->outputs.items], &against.outputs[i].differing);
    }
    reference_close(&against);
}

static uint64_t count_strays(const bit_set *differing, const bit_set *noisy)
{
    bit_set both = bit_set_copy(differing);
    bit_set_add_all(&both, noisy);
    uint64_t count = bit_set_size(&both) - bit_set_size(noisy);
    free(both.items);
    return count;
}

/* NULL where noise explains all that sets the newest run apart from the stored one. */
static char *find_changed_value(recheck *state, const run *newest)
{
    const run *standard = state->runs.items[0];
    size_t first_ok = state->first_new;
    while (state->runs.items[first_ok]->outcome != RUN_OK)
        first_ok++;
    add_noise(state, first_ok);
    clock_experiment controls;
    reference against = open_reference(state, standard, &controls);
    difference found = comparison_compare(&against, newest);
    bool is_like_gpu_noise =
        standard->saw & RIFFLE_SAW_CUDA && found.max_rel_error <= CHANCE_FACTOR * state->noise_error;
    bool has_changed = found.verdict > state->noise;
    for (size_t i = 0; i < standard->outputs.count && found.verdict != VERDICT_REPRODUCIBLE; i++)
        has_changed |= count_strays(&against.outputs[i].differing, &state->noisy[i]) *
                           (is_like_gpu_noise ? 1 : NOISY_VALUES_FOR_EACH_STRAY) >
                       bit_set_size(&state->noisy[i]);
    /* A lone plain run may have met an order that is too rare to come again. */
    has_changed &= standard->token.config != RIFFLE_CONFIG_REPEAT || found.verdict != VERDICT_DRIFTS ||
                   found.max_rel_error > LAST_DIGITS;
    char *change = has_changed ? format_text("%s", found.example) : NULL;
    difference_free(&found);
    reference_close(&against);
    return change;
}

static char *find_change(recheck *state)
{
    const run *standard = state->runs.items[0], *newest = state->runs.items[state->runs.count - 1];
    if (standard->outcome != RUN_OK && newest->outcome == RUN_OK)
        return format_text("it ends well, where before: %s", standard->message);
    if (standard->outcome != RUN_OK)
        return NULL;
    if (newest->outcome != RUN_OK)
        return format_text("%s", newest->message);
    if (standard->gaps.count > 0 && newest->gaps.count == 0)
        return format_text("this gap is gone: %s", standard->gaps.items[0]);
    if (standard->gaps.count == 0 && newest->gaps.count > 0)
        return format_text("this gap is new: %s", newest->gaps.items[0]);
    return find_changed_value(state, newest);
}

static bool may_be_noisy(const recheck *state)
{
    const run *standard = state->runs.items[0];
    return state->noise != VERDICT_REPRODUCIBLE || standard->saw & (RIFFLE_SAW_CUDA | RIFFLE_SAW_OVERLAP) ||
           standard->ranks > 1 || standard->gaps.count > 0 || standard->token.config == RIFFLE_CONFIG_REPEAT;
}

char *recheck_find_change(const sweep_subject *subject, problem *found)
{
    const sweep_options *options = subject->options;
    recheck state = {subject->store, .runs = load_standard_and_controls(subject->store)};
    if (state.runs.count == 0)
        return NULL;
    const run *standard = state.runs.items[0];
    riffle_token token = standard->token;
    tested_program program = {subject->program.launcher, options->timeout, .plain = standard->cost,
                              .team_buffers = standard->team_buffers};
    if (standard->outcome == RUN_TIMED_OUT)
        program.timeout = standard->cost.seconds;
    size_t outputs = standard->outputs.count;
    state.filter = line_filter_make(&options->ignore, &options->match);
    state.first_new = state.runs.count;
    state.noisy = need(calloc(outputs + 1, sizeof *state.noisy));
    if (standard->outcome == RUN_OK)
        add_noise(&state, 0);

    run made[RUNS_IF_NOISY];
    size_t count = 0;
    char *change = NULL;
    do {
        free(change);
        change = NULL;
        if (!pool_run_alone(subject->pool, &made[count], (run_request){&program, &token, 1, .may_fail = true},
                            found))
            break;
        LIST_ADD(state.runs, &made[count++]);
        change = find_change(&state);
    } while (change && count < (may_be_noisy(&state) ? RUNS_IF_NOISY : RUNS_IF_QUIET));

    while (outputs > 0)
        free(state.noisy[--outputs].items);
    free(state.noisy);
    line_filter_free(&state.filter);
    while (count > 0)
        run_free(&made[--count]);
    free(state.runs.items);
    return change;
}
