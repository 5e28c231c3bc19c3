/* A program may choose its algorithm, or split its work, by what omp_get_max_threads tells it. The main search
 * cannot see that, since every call must be told the size of the largest team. So here all regions take the
 * smaller of two sizes, and each call is told one or the other. */
#include "sweep/search/blame/search.h"

#include "sweep/search/blame/naming.h"
#include "sweep/symbols/call_stack.h"

#include <inttypes.h>

enum { MOST_CULPRITS_OF_TOKEN = 8, MOST_CALLS_LEFT_OUT = 8 };

/* The tied calls are told the token's size too. */
static outcome tell(searching *state, const bit_set *calls)
{
    SCOPED bit_set told = bit_set_copy(calls);
    bit_set_add_all(&told, &state->tied);
    return experiment_run(state->series, (experiment){state->token, told, .varies_team_queries = true});
}

/* A program that hands out work by the answer breaks where its teams have another size. That is no finding. */
static bool is_sound(const searching *state, outcome result)
{
    return result.verdict < VERDICT_FAILS && !search_is_broken(state, state->token, result);
}

static bool changes_result(searching *state, const bit_set *calls)
{
    outcome untold = tell(state, &(bit_set){0}), told = tell(state, calls);
    return is_sound(state, told) && search_has_moved(state, told) &&
           memcmp(&told.digest, &untold.digest, sizeof told.digest) != 0;
}

static void accuse(searching *state, size_t index, outcome shown)
{
    symbol_cache *symbols = state->series->subject->symbols;
    const run_site *site = &state->series->sites.items[index];
    bool is_slight = cause_is_slight(shown);
    LIST_ADD(
        state->query_culprits,
        (culprit){naming_any(symbols, site), is_slight ? CAUSE_ROUNDING : CAUSE_LOGIC,
                  format_text("with the same teams, %s when %s answers %" PRIu32
                              " here, so that answer chooses the algorithm or splits the work",
                              is_slight ? "the last digits move" : "the result moves", site->name,
                              state->token.team),
                  copy_text("take one path for every number of threads, and split the work by its size alone"),
                  call_stack_name(symbols, site->stack), .depends_on[RIFFLE_CONFIG_GEOMETRY] = true,
                  .verdict = shown.verdict, .max_rel_error = shown.error,
                  .is_tolerated = shown.verdict == VERDICT_DRIFTS && !shown.exceeds_tolerance,
                  .example = copy_text(shown.example), .token = state->token, .confidence = 1});
}

/* Some calls are met only once others have been told another size. */
static void add_calls(bit_set *calls, const searching *state, const bit_set *accused)
{
    for (size_t i = 0; i < state->series->sites.count; i++)
        if (state->series->sites.items[i].facts.kind == RIFFLE_SITE_TEAM && !bit_set_has(accused, i))
            bit_set_add(calls, i);
}

static bool mends(searching *state, const bit_set *calls)
{
    return is_sound(state, tell(state, calls));
}

/* Ties the calls that must be told the true size, such as one that counts the threads' partial results. A run
 * that breaks may not reach them all. */
static bool tie_calls(searching *state)
{
    SCOPED bit_set calls = {0}, needed = {0};
    for (uint64_t known = UINT64_MAX; !mends(state, &calls) && known != state->series->sites.count;) {
        known = state->series->sites.count;
        add_calls(&calls, state, &needed);
    }
    state->among = &calls;
    bisect_grow(state, &needed, mends);
    state->among = NULL;
    bit_set_add_all(&state->tied, &needed);
    return mends(state, &(bit_set){0});
}

static bit_set calls_without(const bit_set *calls, size_t left_out)
{
    bit_set others = bit_set_copy(calls);
    bit_set_remove(&others, left_out);
    return others;
}

/* The fewest of these calls that give the same result as all of them. */
static void drop_idle_calls(searching *state, bit_set *calls)
{
    outcome all = tell(state, calls);
    for (size_t i = 0; i < state->series->sites.count; i++) {
        SCOPED bit_set others = calls_without(calls, i);
        if (bit_set_has(calls, i) && outcome_has_same_result(tell(state, &others), all))
            bit_set_remove(calls, i);
    }
}

/* A program that is told the wrong size may break too slightly for that to show in the size of its error. But
 * if leaving out one call brings back the baseline's result, that call is guilty, and the others only count
 * threads. */
static bool accuse_by_leaving_out(searching *state, bit_set *accused)
{
    SCOPED bit_set calls = {0};
    add_calls(&calls, state, accused);
    if (state->token.team > experiments_baseline_team(state->series) ||
        bit_set_size(&calls) > MOST_CALLS_LEFT_OUT || !search_has_moved(state, tell(state, &(bit_set){0})) ||
        !changes_result(state, &calls))
        return false;
    drop_idle_calls(state, &calls);
    for (size_t i = 0; i < state->series->sites.count; i++) {
        SCOPED bit_set others = calls_without(&calls, i);
        if (!bit_set_has(&calls, i) || tell(state, &others).verdict != VERDICT_REPRODUCIBLE)
            continue;
        accuse(state, i, tell(state, &calls));
        bit_set_add_all(&state->counting_calls, &others);
        bit_set_add_all(accused, &calls);
        return true;
    }
    return false;
}

static void examine(searching *state, bit_set *accused)
{
    if (!tie_calls(state) || accuse_by_leaving_out(state, accused))
        return;
    for (uint32_t found = 0; found < MOST_CULPRITS_OF_TOKEN; found++) {
        SCOPED bit_set calls = {0}, chosen = {0};
        add_calls(&calls, state, accused);
        state->among = &calls;
        bool is_found = bisect_grow(state, &chosen, changes_result) && changes_result(state, &chosen);
        state->among = NULL;
        if (!is_found)
            return;
        outcome shown = tell(state, &chosen);
        for (size_t i = 0; i < state->series->sites.count; i++)
            if (bit_set_has(&chosen, i))
                accuse(state, i, shown);
        bit_set_add_all(accused, &chosen);
    }
}

void team_queries_accuse(searching *state)
{
    experiment_series *series = state->series;
    if (!state->configs[RIFFLE_CONFIG_GEOMETRY] || !(series->subject->baseline->saw & RIFFLE_SAW_TEAM_QUERY) ||
        series->is_noisy || state->noise.verdict != VERDICT_REPRODUCIBLE)
        return;
    uint32_t held = experiments_baseline_team(series);
    riffle_token smallest = {.team = held}, largest = smallest;
    FOR_EACH_RUN(each, series->stored) {
        if (each->token.config != RIFFLE_CONFIG_GEOMETRY ||
            each->token.ranks != series->subject->baseline->token.ranks ||
            !search_has_moved(state, experiment_run(series, (experiment){each->token, .is_whole = true})))
            continue;
        riffle_token token = experiment_token(series, RIFFLE_CONFIG_GEOMETRY, each->index);
        smallest = token.team < smallest.team ? token : smallest;
        largest = token.team > largest.team ? token : largest;
    }
    SCOPED bit_set accused = {0};
    const riffle_token tokens[] = {smallest, largest};
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        state->token = tokens[i];
        if (state->token.team != held)
            examine(state, &accused);
        state->tied.count = 0;
    }
}
