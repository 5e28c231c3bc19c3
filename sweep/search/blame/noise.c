/* Traces what moves the result with every site held. No switch holds the order that a GPU takes by itself. */
#include "sweep/search/blame/launches.h"

outcome noise_run_held(const searching *state, uint32_t attempt)
{
    return experiment_run(state->series,
                          (experiment){experiment_token(state->series, RIFFLE_CONFIG_BASELINE, 0),
                                       .attempt = attempt, .exact = state->exact});
}

static void add_sample(searching *state, uint32_t attempt)
{
    outcome held = noise_run_held(state, attempt);
    if (held.verdict != VERDICT_UNTESTED)
        state->noise = outcome_farthest(state->noise, held);
}

static void sample_noise(searching *state)
{
    state->noise = (outcome){0};
    for (uint32_t attempt = 0; attempt < (state->series->is_noisy ? NOISE_SAMPLES : 1); attempt++)
        add_sample(state, attempt);
}

/* Amplifies those of the sites that were exact, and lets them round. Leaves the telling run in `group`. */
static bool try_rounding(searching *state, const bit_set *sites, culprit_group *group)
{
    *group = (culprit_group){0};
    for (size_t i = 0; i < state->series->sites.count; i++)
        if (bit_set_has(&state->exact, i))
            bit_set_add(bit_set_has(sites, i) ? &group->sites : &group->exact, i);
    for (uint32_t index = 0; index < NOISY_ATTEMPTS && bit_set_size(&group->sites) > 0; index++) {
        group->token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, index);
        group->shown =
            experiment_run(state->series, (experiment){group->token, group->sites, .exact = group->exact});
        if (search_has_moved(state, group->shown))
            return true;
    }
    return false;
}

static bool moves_when_rounding(searching *state, const bit_set *sites)
{
    culprit_group tried;
    bool moves = try_rounding(state, sites, &tried);
    free(tried.sites.items);
    free(tried.exact.items);
    return moves;
}

static void trace_float_atomics(searching *state)
{
    state->exact = bit_set_copy(experiments_float_kernels(state->series));
    sample_noise(state);
    state->token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, 0);
    for (bit_set chosen = {0}; bisect_grow(state, &chosen, moves_when_rounding); chosen = (bit_set){0}) {
        culprit_group group;
        try_rounding(state, &chosen, &group);
        bisect_accuse(state, group);
        free(group.exact.items);
        free(chosen.items);
    }
    /* The others are cleared only as they really run. */
    if (state->noise.verdict == VERDICT_REPRODUCIBLE) {
        free(state->exact.items);
        state->exact = bit_set_copy(&state->culprits);
        sample_noise(state);
    }
}

bool noise_is_exceeded(searching *state, outcome result)
{
    for (uint32_t attempt = 0;
         attempt < NOISE_SAMPLES && search_has_moved(state, result) && repeats_show_lasting_noise(state);
         attempt++)
        add_sample(state, attempt);
    return search_has_moved(state, result);
}

/* A kernel may vary too seldom for a few held runs to show it. A run of the sweep has, if its token gives
 * another result the second time; or a plain one, where the host's own chance moves nothing. */
static outcome find_rare_noise(const searching *state)
{
    experiment_series *series = state->series;
    bool is_tried[RIFFLE_CONFIG_COUNT] = {[RIFFLE_CONFIG_BASELINE] = true, [RIFFLE_CONFIG_REPEAT] = true};
    FOR_EACH_RUN(each, series->stored) {
        if (is_tried[each->token.config])
            continue;
        outcome shown = experiment_run(series, (experiment){each->token, .is_whole = true});
        if (shown.verdict != VERDICT_DRIFTS && shown.verdict != VERDICT_DIVERGES)
            continue;
        is_tried[each->token.config] = true;
        if (!outcome_has_same_result(
                shown, experiment_run(series, (experiment){each->token, .treatment = RIFFLE_HOLD})))
            return shown;
    }
    outcome plain = state->swept[RIFFLE_CONFIG_REPEAT];
    plain.example = "plain reruns differ";
    plain.exceeds_tolerance = true;
    return plain.verdict != VERDICT_FAILS && plain.verdict != VERDICT_REPRODUCIBLE &&
                   state->swept[RIFFLE_CONFIG_ENVIRONMENT].verdict == VERDICT_REPRODUCIBLE
               ? plain
               : (outcome){0};
}

/* Each run of a framework takes seconds, so one sample will do until a run of the sweep goes beyond it. */
static void measure_lasting_noise(searching *state)
{
    state->noise = state->series->chance;
    for (uint32_t attempt = 0; attempt < NOISY_ATTEMPTS && state->noise.verdict == VERDICT_REPRODUCIBLE;
         attempt++)
        add_sample(state, attempt);
    if (state->noise.verdict == VERDICT_REPRODUCIBLE)
        state->noise = find_rare_noise(state);
}

/* No run can be made steady, so a search is worth its runs only where the sweep went farther than the noise. */
static void narrow_search(searching *state)
{
    bool goes_farther[RIFFLE_CONFIG_COUNT] = {0};
    uint32_t runs = 1;
    FOR_EACH_RUN(each, state->series->stored) {
        riffle_config config = each->token.config;
        if (!state->configs[config] || each->token.multiprocessors ||
            !noise_is_exceeded(state,
                               experiment_run(state->series, (experiment){each->token, .is_whole = true})))
            continue;
        goes_farther[config] = true;
        runs = each->index < runs ? runs : each->index + 1;
    }
    memcpy(state->configs, goes_farther, sizeof goes_farther);
    state->runs = runs;
}

void noise_measure(searching *state)
{
    bool is_lasting = repeats_show_lasting_noise(state);
    if (is_lasting)
        measure_lasting_noise(state);
    else
        sample_noise(state);
    if (!is_lasting && state->noise.verdict != VERDICT_REPRODUCIBLE && state->configs[RIFFLE_CONFIG_SCHEDULE] &&
        bit_set_size(experiments_float_kernels(state->series)) > 0)
        trace_float_atomics(state);
    if (state->noise.verdict == VERDICT_REPRODUCIBLE)
        return;
    if (is_lasting ||
        LIST_FIND(each, state->repeats,
                  each->facts.finding == RIFFLE_REPEAT_SKIPPED && each->facts.site && !each->facts.has_twin))
        narrow_search(state);
    state->is_confirmed = false;
    LIST_ADD(state->notes,
             is_lasting
                 ? copy_text("kernels that vary by themselves cannot be held, so beside them only sites that "
                             "move the result farther can be traced")
                 : format_text("the result moves even with every site held (%s), so only sites that move it "
                               "farther can be traced",
                               state->noise.example));
}

void noise_explain(searching *state)
{
    if (state->noise.verdict == VERDICT_REPRODUCIBLE)
        return;
    bool was_any_repeated = LIST_FIND(each, state->repeats, each->facts.finding != RIFFLE_REPEAT_SKIPPED);
    if (!repeats_accuse(state) && was_any_repeated && state->launch_culprits.count == 0)
        LIST_ADD(state->notes,
                 copy_text("no launch that was repeated on the same memory varied; suspect the host, "
                           "or the order of what kernels print"));
    /* A site that moves it less would have gone unseen. */
    state->cleared.count = 0;
}
