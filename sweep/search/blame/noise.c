/* Traces what moves the result with every site held. No switch holds the order that a GPU takes by itself. */
#include "sweep/search/blame/search.h"

/* Two sets of 8 runs that are alike differ by 6 in how often they give one result at most once in 200 times. */
enum { SAMPLED_RUNS = 2 * NOISY_ATTEMPTS, TELLING_SHIFT = 6, SHIFTING_TOKENS = 3 };
#define INFERRED_CONFIDENCE 0.99

static outcome run_held(const searching *state, uint32_t attempt)
{
    return experiment_run(state->series,
                          (experiment){experiment_token(state->series, RIFFLE_CONFIG_BASELINE, 0),
                                       .attempt = attempt, .exact = state->exact});
}

static void sample_noise(searching *state)
{
    state->noise = (outcome){0};
    for (uint32_t attempt = 0; attempt < (state->series->is_noisy ? SAMPLED_RUNS : 1); attempt++) {
        outcome held = run_held(state, attempt);
        if (held.verdict != VERDICT_UNTESTED)
            state->noise = outcome_farthest(state->noise, held);
    }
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

void noise_measure(searching *state)
{
    sample_noise(state);
    if (state->noise.verdict != VERDICT_REPRODUCIBLE && state->configs[RIFFLE_CONFIG_SCHEDULE] &&
        bit_set_size(experiments_float_kernels(state->series)) > 0)
        trace_float_atomics(state);
    if (state->noise.verdict == VERDICT_REPRODUCIBLE)
        return;
    state->is_confirmed = false;
    LIST_ADD(
        state->notes,
        format_text(
            "the result moves even with every site held (%s), so only sites that move it farther can be traced",
            state->noise.example));
}

static int32_t count_alike(const outcome *sample, outcome like)
{
    int32_t count = 0;
    for (uint32_t i = 0; i < SAMPLED_RUNS; i++)
        count += sample[i].verdict == like.verdict &&
                 memcmp(&sample[i].digest, &like.digest, sizeof like.digest) == 0;
    return count;
}

/* Alike sets do so once in 12,870 times. */
static bool all_go_farther(const outcome *farther, const outcome *nearer)
{
    for (uint32_t i = 0; i < SAMPLED_RUNS * SAMPLED_RUNS; i++) {
        outcome a = farther[i / SAMPLED_RUNS], b = nearer[i % SAMPLED_RUNS];
        if (a.verdict == VERDICT_UNTESTED || b.verdict == VERDICT_UNTESTED || !(a.error > b.error))
            return false;
    }
    return true;
}

/* Seeded delays steady a race, or make it worse. They leave the host's randomness as it is. */
static bool shifts_results(searching *state, const bit_set *sites)
{
    if (bit_set_size(sites) == 0)
        return false;
    outcome held[SAMPLED_RUNS], amplified[SAMPLED_RUNS];
    for (uint32_t attempt = 0; attempt < SAMPLED_RUNS; attempt++) {
        held[attempt] = run_held(state, attempt);
        amplified[attempt] = experiment_run(
            state->series, (experiment){state->token, *sites, .attempt = attempt, .exact = state->exact});
    }
    for (uint32_t i = 0; i < 2 * SAMPLED_RUNS; i++) {
        outcome each = i < SAMPLED_RUNS ? held[i] : amplified[i - SAMPLED_RUNS];
        if (each.verdict != VERDICT_UNTESTED &&
            abs(count_alike(held, each) - count_alike(amplified, each)) >= TELLING_SHIFT)
            return true;
    }
    return all_go_farther(amplified, held);
}

static bool accuse_by_shift(searching *state)
{
    bit_set chosen = {0};
    for (uint32_t index = 0; state->configs[RIFFLE_CONFIG_SCHEDULE] && index < SHIFTING_TOKENS; index++) {
        state->token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, index);
        if (bisect_grow(state, &chosen, shifts_results)) {
            bisect_accuse(state, (culprit_group){chosen, state->token, state->noise, .exact = state->exact,
                                                 .confidence = INFERRED_CONFIDENCE});
            return true;
        }
    }
    return false;
}

static bool accuse_by_memory_digests(searching *state)
{
    state->unsteady = experiments_unsteady_kernels(state->series, &state->exact, SAMPLED_RUNS);
    for (size_t i = 0; i < state->series->sites.count; i++) {
        if (!bit_set_has(&state->unsteady, i) || bit_set_has(&state->culprits, i))
            continue;
        culprit_group group = {.token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, 0),
                               .shown = state->noise,
                               .exact = state->exact,
                               .confidence = INFERRED_CONFIDENCE};
        bit_set_add(&group.sites, i);
        bisect_accuse(state, group);
    }
    return bit_set_size(&state->unsteady) > 0;
}

static bit_set sites_on_gpu(const searching *state, bool only_if_order_matters)
{
    bit_set sites = {0};
    for (size_t i = 0; i < state->series->sites.count; i++) {
        const riffle_site *site = &state->series->sites.items[i].facts;
        if ((site->kind == RIFFLE_SITE_KERNEL || site->kind == RIFFLE_SITE_LAUNCH) &&
            search_applies(RIFFLE_CONFIG_SCHEDULE, site) &&
            (!only_if_order_matters || site->traits & (RIFFLE_SITE_MAY_DECIDE | RIFFLE_SITE_FLOAT_ATOMICS)))
            bit_set_add(&sites, i);
    }
    return sites;
}

/* Only elimination is left. Where no kernel's instructions explain the noise, the host is one more suspect. */
static void suspect_by_instructions(searching *state)
{
    bit_set suspects = sites_on_gpu(state, true);
    bool is_explained = bit_set_size(&suspects) > 0;
    suspects = is_explained ? suspects : sites_on_gpu(state, false);
    bisect_accuse(state,
                  (culprit_group){suspects, experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, 0),
                                  state->noise, .is_suspect = true,
                                  .confidence = 1.0 / (double)(bit_set_size(&suspects) + !is_explained)});
}

void noise_explain(searching *state)
{
    if (state->noise.verdict == VERDICT_REPRODUCIBLE)
        return;
    SCOPED bit_set on_gpu = sites_on_gpu(state, false);
    if (bit_set_size(&on_gpu) > 0 && !accuse_by_memory_digests(state) && !accuse_by_shift(state))
        suspect_by_instructions(state);
    /* A site that moves it less would have gone unseen. */
    state->cleared.count = 0;
}
