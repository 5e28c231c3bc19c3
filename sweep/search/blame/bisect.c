/* The questions, and the bisection, that each stage of a search uses. */
#include "sweep/search/blame/search.h"

/* Whole runs are only a sample, so a mixed run counts as broken only this far past them. */
#define BROKEN_FACTOR 1000.0
#define NOISE_FACTOR 16.0
#define GROSS_ERROR 1e-2

typedef LIST(size_t) index_list;

bool search_applies(riffle_config config, const riffle_site *site)
{
    if (config == RIFFLE_CONFIG_JOINT)
        return site->kind != RIFFLE_SITE_ALLOCATION && site->kind != RIFFLE_SITE_QUERY &&
               (search_applies(RIFFLE_CONFIG_GEOMETRY, site) || search_applies(RIFFLE_CONFIG_SCHEDULE, site) ||
                search_applies(RIFFLE_CONFIG_LOOP, site));
    if (config == RIFFLE_CONFIG_ENVIRONMENT)
        return site->kind == RIFFLE_SITE_ALLOCATION || site->kind == RIFFLE_SITE_QUERY;
    bool is_loop = site->kind == RIFFLE_SITE_LOOP || site->kind == RIFFLE_SITE_GPU_LOOP;
    if (config == RIFFLE_CONFIG_LOOP)
        return is_loop;
    if (config == RIFFLE_CONFIG_SCHEDULE)
        return !is_loop && site->kind != RIFFLE_SITE_CORES && site->kind != RIFFLE_SITE_TEAM &&
               site->kind != RIFFLE_SITE_STREAM && !(site->traits & RIFFLE_SITE_HAS_TWIN);
    return site->kind == RIFFLE_SITE_REGION || site->kind == RIFFLE_SITE_LAUNCH ||
           site->kind == RIFFLE_SITE_CORES;
}

bool search_has_moved(const searching *state, outcome result)
{
    if (result.verdict == VERDICT_UNTESTED)
        return false;
    return result.verdict > state->noise.verdict ||
           (result.verdict != VERDICT_REPRODUCIBLE && result.error > NOISE_FACTOR * state->noise.error);
}

bool outcome_has_same_result(outcome a, outcome b)
{
    return a.verdict == b.verdict && memcmp(&a.digest, &b.digest, sizeof a.digest) == 0;
}

/* Whether this smaller team moves nothing, in any region, once the program is told its size. */
static bool needs_true_size(const searching *state, riffle_token token)
{
    return token.config == RIFFLE_CONFIG_GEOMETRY && token.team < experiments_baseline_team(state->series) &&
           bit_set_size(&state->counting_calls) > 0 &&
           experiment_run(state->series,
                          (experiment){token, state->counting_calls, .varies_team_queries = true})
                   .verdict == VERDICT_REPRODUCIBLE;
}

bool search_is_broken(const searching *state, riffle_token token, outcome result)
{
    if (token.team == experiments_baseline_team(state->series))
        return false;
    if (result.verdict != VERDICT_REPRODUCIBLE && needs_true_size(state, token))
        return true;
    outcome whole =
        outcome_farthest(experiment_run(state->series, (experiment){.token = token, .is_whole = true}),
                         state->swept[token.config]);
    if (whole.verdict == VERDICT_FAILS || whole.verdict == VERDICT_UNTESTED)
        return false;
    /* A region that asks for its number of threads often counts on getting them, and else skips work. */
    bool may_skip_work = token.team < experiments_baseline_team(state->series) &&
                         state->series->subject->baseline->saw & RIFFLE_SAW_FIXED_TEAM;
    double factor = may_skip_work && result.error > GROSS_ERROR ? NOISE_FACTOR : BROKEN_FACTOR;
    return result.verdict > whole.verdict || (whole.error > 0 && result.error > factor * whole.error);
}

static bool holds_with_first(searching *state, const bit_set *sites, const index_list *more, size_t count,
                             bool (*holds)(searching *, const bit_set *))
{
    bit_set tried = bit_set_copy(sites);
    for (size_t i = 0; i < count; i++)
        bit_set_add(&tried, more->items[i]);
    bool result = holds(state, &tried);
    free(tried.items);
    return result;
}

/* The sites that are still in question, apart from `taken`. */
static index_list free_sites(const searching *state, const bit_set *taken)
{
    index_list sites = {0};
    for (size_t i = 0; i < state->series->sites.count; i++)
        if ((state->among ? bit_set_has(state->among, i)
                          : search_applies(state->token.config, &state->series->sites.items[i].facts)) &&
            !bit_set_has(&state->culprits, i) && !bit_set_has(&state->tied, i) &&
            !bit_set_has(&state->resting, i) && !bit_set_has(taken, i))
            LIST_ADD(sites, i);
    return sites;
}

bool bisect_grow(searching *state, bit_set *chosen, bool (*holds)(searching *, const bit_set *))
{
    index_list candidates = free_sites(state, chosen);
    bool can = candidates.count > 0 && holds_with_first(state, chosen, &candidates, candidates.count, holds);
    for (size_t enough = candidates.count; can && enough > 0 && !holds(state, chosen); enough--) {
        for (size_t too_few = 0; enough - too_few > 1;) {
            size_t middle = too_few + (enough - too_few) / 2;
            if (holds_with_first(state, chosen, &candidates, middle, holds))
                enough = middle;
            else
                too_few = middle;
        }
        bit_set_add(chosen, candidates.items[enough - 1]);
    }
    free(candidates.items);
    return can;
}

bool bisect_grow_from_suspects(searching *state, bit_set *chosen, bool (*holds)(searching *, const bit_set *))
{
    SCOPED index_list candidates = free_sites(state, chosen);
    SCOPED bit_set all = bit_set_copy(chosen);
    FOR_EACH(site, candidates)
        bit_set_add(&all, *site);
    size_t suspects[MOST_SUSPECTS];
    for (size_t i = 0, count = suspects_find(suspects, state, &all); i < count; i++)
        if (holds_with_first(state, chosen, &(index_list){&suspects[i], 1}, 1, holds)) {
            bit_set_add(chosen, suspects[i]);
            return true;
        }
    return bisect_grow(state, chosen, holds);
}

void bisect_accuse(searching *state, culprit_group group)
{
    group.exact = bit_set_copy(&group.exact);
    bit_set_add_all(&state->culprits, &group.sites);
    LIST_ADD(state->groups, group);
    news_catch_up(state);
}
