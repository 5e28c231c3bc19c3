/* For each token in turn: amplify all but the known culprits; while that moves the result, bisect for a
 * smallest set of sites that moves it alone, and add those to the culprits.
 *
 * Giving one region another team size than the rest can break a correct program, if the regions share out work
 * by omp_get_max_threads or keep threadprivate data. Such regions are tied: from then on they change together.
 * The program is told the larger of the two sizes, so they take that one. */
#include "sweep/search/blame/search.h"

#include "sweep/search/blame/noise.h"

#include <inttypes.h>

/* Whole runs are only a sample, so a mixed run counts as broken only this far past them. */
#define BROKEN_FACTOR 1000.0
#define NOISE_FACTOR 16.0

typedef enum { KEPT, MOVED, BROKEN } effect;

bool search_applies(riffle_config config, const riffle_site *site)
{
    bool is_loop = site->kind == RIFFLE_SITE_LOOP || site->kind == RIFFLE_SITE_GPU_LOOP;
    if (config == RIFFLE_CONFIG_LOOP)
        return is_loop;
    if (config == RIFFLE_CONFIG_SCHEDULE)
        return !is_loop && !(site->traits & RIFFLE_SITE_HAS_TWIN);
    return site->kind == RIFFLE_SITE_REGION || site->kind == RIFFLE_SITE_LAUNCH;
}

bool search_has_moved(const search_result *found, outcome result)
{
    if (result.verdict == VERDICT_UNTESTED)
        return false;
    return result.verdict > found->noise.verdict ||
           (result.verdict != VERDICT_REPRODUCIBLE && result.error > NOISE_FACTOR * found->noise.error);
}

bool search_is_broken(const search_plan *plan, riffle_token token, outcome result)
{
    if (token.team == RIFFLE_BASELINE_TEAM)
        return false;
    outcome whole = outcome_farthest(experiment_run(&(experiment){.token = token, .is_whole = true}),
                                     plan->swept[token.config]);
    if (whole.verdict == VERDICT_FAILS || whole.verdict == VERDICT_UNTESTED)
        return false;
    return result.verdict > whole.verdict || (whole.error > 0 && result.error > BROKEN_FACTOR * whole.error);
}

static effect try_with(searching *state, const bit_set *sites, riffle_treatment treatment, outcome *result)
{
    outcome unused;
    result = result ? result : &unused;
    for (uint32_t attempt = 0; attempt < (state->observed->is_noisy ? NOISY_ATTEMPTS : 1); attempt++) {
        *result = experiment_run(
            &(experiment){state->token, *sites, treatment, .attempt = attempt, .exact = state->found.exact});
        if (search_has_moved(&state->found, *result))
            return search_is_broken(state->plan, state->token, *result) ? BROKEN : MOVED;
    }
    return KEPT;
}

static effect amplify(searching *state, const bit_set *sites)
{
    return try_with(state, sites, RIFFLE_AMPLIFY, NULL);
}

static bool moves(searching *state, const bit_set *sites)
{
    return amplify(state, sites) != KEPT;
}

static bool is_whole_again(searching *state, const bit_set *sites)
{
    return amplify(state, sites) != BROKEN;
}

static bool is_larger_team(const searching *state)
{
    return state->token.team > RIFFLE_BASELINE_TEAM;
}

static bit_set held_sites(const searching *state)
{
    bit_set held = bit_set_copy(&state->found.culprits);
    if (state->token.team < RIFFLE_BASELINE_TEAM)
        bit_set_add_all(&held, &state->tied);
    return held;
}

/* Takes the sites. */
static void accuse(searching *state, bit_set sites)
{
    culprit_group group = {.sites = sites, .token = state->token, .exact = state->found.exact};
    try_with(state, &sites, RIFFLE_AMPLIFY, &group.shown);
    bisect_accuse(state, group);
}

/* The result has moved under this token. False where nothing new could be learnt of why. */
static bool explain(searching *state)
{
    bit_set base = is_larger_team(state) ? bit_set_copy(&state->tied) : (bit_set){0},
            chosen = bit_set_copy(&base);
    bool is_found = moves(state, &base) || bisect_grow(state, &chosen, moves), has_learnt = false;
    if (is_found && amplify(state, &chosen) == BROKEN) {
        if (is_larger_team(state))
            bisect_grow(state, &chosen, is_whole_again);
        uint64_t before = bit_set_size(&state->tied);
        bit_set_add_all(&state->tied, &chosen);
        has_learnt = bit_set_size(&state->tied) > before;
    } else if (is_found && bit_set_size(&chosen) > 0) {
        bool is_base = bit_set_size(&chosen) == bit_set_size(&base);
        bit_set guilty = {0};
        for (size_t i = 0; i < state->observed->sites.count; i++)
            if (bit_set_has(&chosen, i) && (is_base || !bit_set_has(&base, i)))
                bit_set_add(&guilty, i);
        outcome shown;
        try_with(state, &chosen, RIFFLE_AMPLIFY, &shown);
        bisect_accuse(state, (culprit_group){guilty, state->token, shown, is_base && bit_set_size(&base) > 1,
                                             .exact = state->found.exact});
        has_learnt = true;
    }
    free(base.items);
    free(chosen.items);
    return has_learnt;
}

/* A site that needs a partner may have others, which holding it would hide. */
static void find_other_partners(searching *state, size_t first_group)
{
    for (size_t g = first_group; g < state->found.groups.count && state->token.team == RIFFLE_BASELINE_TEAM;
         g++) {
        bit_set group = state->found.groups.items[g].sites;
        for (size_t i = 0; bit_set_size(&group) > 1 && i < state->observed->sites.count; i++) {
            for (bool has_more = bit_set_has(&group, i); has_more;) {
                bit_set chosen = {0};
                bit_set_add(&chosen, i);
                has_more = !moves(state, &chosen) && bisect_grow(state, &chosen, moves);
                has_more ? accuse(state, chosen) : free(chosen.items);
            }
        }
    }
}

static bool has_tied_culprit(const searching *state)
{
    for (size_t i = 0; i < state->observed->sites.count; i++)
        if (bit_set_has(&state->tied, i) && bit_set_has(&state->found.culprits, i))
            return true;
    return false;
}

static void clear_amplified(searching *state, const bit_set *held)
{
    state->found.confirmations++;
    for (size_t i = 0; i < state->observed->sites.count; i++)
        if (search_applies(state->token.config, &state->observed->sites.items[i].facts) &&
            !bit_set_has(held, i))
            bit_set_add(&state->found.cleared, i);
}

static void note_unexplained(searching *state, effect left, outcome shown)
{
    if (left == BROKEN) {
        string_list_add_once(&state->found.notes,
                             format_text("some team sizes could not be tried with the culprits held: "
                                         "the program breaks when its regions have different ones"));
        return;
    }
    if (state->found.is_confirmed)
        LIST_ADD(state->found.notes,
                 format_text("under %s the result moves with every site held, or too rarely to trace (%s)%s",
                             riffle_config_name(state->token.config), shown.example,
                             is_larger_team(state)
                                 ? "; look for code that uses omp_get_max_threads or omp_get_num_procs"
                                 : ""));
    state->found.is_confirmed = false;
}

static void examine_token(searching *state)
{
    size_t first_group = state->found.groups.count;
    for (bool goes_on = true; goes_on && !(is_larger_team(state) && has_tied_culprit(state));) {
        bit_set held = held_sites(state);
        /* There are many tokens, so where runs are noisy each needs only one here. */
        outcome shown = experiment_run(&(experiment){
            .token = state->token, .sites = held, .treatment = RIFFLE_HOLD, .exact = state->found.exact});
        goes_on = search_has_moved(&state->found, shown);
        if (!goes_on && shown.verdict != VERDICT_UNTESTED)
            clear_amplified(state, &held);
        if (goes_on && !(goes_on = explain(state)))
            note_unexplained(state, try_with(state, &held, RIFFLE_HOLD, NULL), shown);
        free(held.items);
    }
    find_other_partners(state, first_group);
}

/* The first token is likeliest to change what the others must hold, so it goes alone. */
static void run_ahead(searching *state, riffle_config config, uint32_t index)
{
    experiment *wanted = need(calloc(state->plan->jobs, sizeof *wanted));
    size_t count = 0;
    for (uint32_t next = index; next < state->plan->runs && next < index + state->plan->jobs; next++) {
        state->token = experiment_token(config, next);
        if (!(is_larger_team(state) && has_tied_culprit(state)))
            wanted[count++] = (experiment){.token = state->token,
                                           .sites = held_sites(state),
                                           .treatment = RIFFLE_HOLD,
                                           .exact = state->found.exact};
    }
    experiments_run_ahead(wanted, count);
    while (count > 0)
        free(wanted[--count].sites.items);
    free(wanted);
}

search_result search(const search_plan *plan, const observations *observed)
{
    static const riffle_config in_turn[] = {RIFFLE_CONFIG_SCHEDULE, RIFFLE_CONFIG_GEOMETRY, RIFFLE_CONFIG_LOOP};
    searching state = {.plan = plan, .observed = observed, .found.is_confirmed = true};
    noise_measure(&state);
    /* Nothing but a failure goes farther than noise that diverges. */
    bool can_go_farther = state.found.noise.verdict < VERDICT_DIVERGES ||
                          plan->swept[RIFFLE_CONFIG_SCHEDULE].verdict == VERDICT_FAILS ||
                          plan->swept[RIFFLE_CONFIG_GEOMETRY].verdict == VERDICT_FAILS;
    for (uint32_t index = 0; index < (can_go_farther ? plan->runs : 1); index += index ? plan->jobs : 1) {
        if (index > 0 && monotonic_seconds() > plan->deadline) {
            LIST_ADD(state.found.notes,
                     format_text("the budget ran out after %" PRIu32 " schedules a configuration", index));
            break;
        }
        for (const riffle_config *config = in_turn; config < in_turn + COUNT_OF(in_turn); config++) {
            if (plan->configs[*config] && index > 0)
                run_ahead(&state, *config, index);
            for (uint32_t next = index;
                 plan->configs[*config] && next < plan->runs && next < index + (index ? plan->jobs : 1);
                 next++) {
                state.token = experiment_token(*config, next);
                examine_token(&state);
            }
        }
    }
    noise_explain(&state);
    free(state.tied.items);
    return state.found;
}
