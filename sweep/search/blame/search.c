/* For each token in turn: amplify all but the known culprits; while that moves the result, look for a
 * smallest set of sites that moves it alone, and add those to the culprits. Tokens that have moved in the sweep
 * come first.
 *
 * Giving one region another team size than the rest can break a correct program, if the regions share out work
 * by omp_get_max_threads or keep threadprivate data. Such regions are tied: from then on they change together.
 * The program is told the larger of the two sizes, so they take that one.
 *
 * Where a lock's order matters, so does any other change to the order of the threads that take it. So the sites
 * that start threads rest while the locks are searched, and have their turn only if no lock is to blame. */
#include "sweep/search/blame/launches.h"

#include "sweep/model/plan.h"

#include <inttypes.h>

/* Of each configuration, to tell which of them a joint run has moved with. */
enum { TOKENS_TO_TELL_APART = 3 };

typedef enum { KEPT, MOVED, BROKEN } effect;

static const riffle_config in_turn[] = {RIFFLE_CONFIG_SCHEDULE, RIFFLE_CONFIG_GEOMETRY, RIFFLE_CONFIG_LOOP};

static effect try_with(searching *state, const bit_set *sites, riffle_treatment treatment, outcome *result)
{
    for (uint32_t attempt = 0; attempt < (state->series->is_noisy ? NOISY_ATTEMPTS : 1); attempt++) {
        *result = experiment_run(state->series, (experiment){state->token, *sites, treatment,
                                                             .attempt = attempt, .exact = state->exact});
        if (search_has_moved(state, *result))
            return search_is_broken(state, state->token, *result) ? BROKEN : MOVED;
    }
    return KEPT;
}

static effect amplify(searching *state, const bit_set *sites)
{
    return try_with(state, sites, RIFFLE_AMPLIFY, &(outcome){0});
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
    return state->token.team > experiments_baseline_team(state->series);
}

/* The group's sites move the result when all of `amplified` are. */
static void accuse(searching *state, culprit_group group, const bit_set *amplified)
{
    group.token = state->token;
    group.exact = state->exact;
    try_with(state, amplified, RIFFLE_AMPLIFY, &group.shown);
    bisect_accuse(state, group);
}

/* For sites that break the program with a team size of their own. False where all were tied already. */
static bool tie(searching *state, bit_set *chosen)
{
    if (is_larger_team(state))
        bisect_grow(state, chosen, is_whole_again);
    uint64_t before = bit_set_size(&state->tied);
    bit_set_add_all(&state->tied, chosen);
    return bit_set_size(&state->tied) > before;
}

/* The tied sites among the chosen are to blame only where they move the result with no others. */
static void accuse_beside_tied(searching *state, const bit_set *chosen, const bit_set *tied)
{
    bool are_all_tied = bit_set_size(chosen) == bit_set_size(tied);
    culprit_group group = {.is_tied = are_all_tied && bit_set_size(tied) > 1};
    for (size_t i = 0; i < state->series->sites.count; i++)
        if (bit_set_has(chosen, i) && (are_all_tied || !bit_set_has(tied, i)))
            bit_set_add(&group.sites, i);
    accuse(state, group, chosen);
}

/* The result has moved under this token. False where nothing new could be learnt of why. */
static bool explain(searching *state)
{
    bit_set base = is_larger_team(state) ? bit_set_copy(&state->tied) : (bit_set){0};
    bit_set chosen = bit_set_copy(&base);
    bool is_found = moves(state, &base) || bisect_grow_from_suspects(state, &chosen, moves), has_learnt = false;
    if (is_found && amplify(state, &chosen) == BROKEN) {
        has_learnt = tie(state, &chosen);
    } else if (is_found && bit_set_size(&chosen) > 0) {
        accuse_beside_tied(state, &chosen, &base);
        has_learnt = true;
    }
    free(base.items);
    free(chosen.items);
    return has_learnt;
}

static bool accuse_with_new_partner(searching *state, size_t site)
{
    bit_set chosen = {0};
    bit_set_add(&chosen, site);
    bool is_found = !moves(state, &chosen) && bisect_grow(state, &chosen, moves);
    if (is_found)
        accuse(state, (culprit_group){.sites = chosen}, &chosen);
    else
        free(chosen.items);
    return is_found;
}

/* A site that needs a partner may have others, which holding it would hide. */
static void find_other_partners(searching *state, size_t first_group)
{
    for (size_t g = first_group;
         g < state->groups.count && state->token.team == experiments_baseline_team(state->series); g++) {
        bit_set group = state->groups.items[g].sites;
        for (size_t i = 0; bit_set_size(&group) > 1 && i < state->series->sites.count; i++)
            while (bit_set_has(&group, i) && accuse_with_new_partner(state, i))
                continue;
    }
}

/* Tied sites must take the larger team, and culprits must be held, so no run can have a site that is both. */
static bool can_hold_culprits(const searching *state)
{
    for (size_t i = 0; is_larger_team(state) && i < state->series->sites.count; i++)
        if (bit_set_has(&state->tied, i) && bit_set_has(&state->culprits, i))
            return false;
    return true;
}

static void clear_amplified(searching *state, const bit_set *held)
{
    state->confirmations++;
    for (size_t i = 0; i < state->series->sites.count; i++)
        if (search_applies(state->token.config, &state->series->sites.items[i].facts) && !bit_set_has(held, i))
            bit_set_add(&state->cleared, i);
}

static void note_unexplained(searching *state, effect left, outcome shown)
{
    if (left == BROKEN) {
        string_list_add_once(&state->notes,
                             format_text("some team sizes could not be tried with the culprits held: "
                                         "the program breaks when its regions have different ones"));
        return;
    }
    if (is_larger_team(state) && state->query_culprits.count > 0) {
        string_list_add_once(&state->notes, copy_text("larger teams could not be tried with the culprits held, "
                                                      "since the program must be told their size"));
        return;
    }
    if (state->is_confirmed)
        LIST_ADD(state->notes,
                 format_text("under %s the result moves with every site held, or too rarely to trace (%s)%s",
                             riffle_config_name(state->token.config), shown.example,
                             is_larger_team(state)
                                 ? "; look for code that uses omp_get_max_threads or omp_get_num_procs"
                                 : ""));
    state->is_confirmed = false;
}

/* All but the culprits amplified. The caller frees its sites. */
static experiment culprits_held(const searching *state)
{
    experiment wanted = {state->token, bit_set_copy(&state->culprits), RIFFLE_HOLD, .exact = state->exact};
    bit_set_add_all(&wanted.sites, &state->resting);
    if (state->token.team < experiments_baseline_team(state->series))
        bit_set_add_all(&wanted.sites, &state->tied);
    return wanted;
}

static void examine_token(searching *state)
{
    size_t first_group = state->groups.count;
    for (bool has_learnt = true; has_learnt && can_hold_culprits(state);) {
        experiment held = culprits_held(state);
        /* There are many tokens, so where runs are noisy each needs only one here. */
        outcome shown = experiment_run(state->series, held);
        bool has_moved = search_has_moved(state, shown);
        has_learnt = has_moved && explain(state);
        if (has_moved && !has_learnt)
            note_unexplained(state, try_with(state, &held.sites, RIFFLE_HOLD, &(outcome){0}), shown);
        else if (!has_moved && shown.verdict != VERDICT_UNTESTED)
            clear_amplified(state, &held.sites);
        free(held.sites.items);
    }
    find_other_partners(state, first_group);
}

/* Their first experiments run side by side, in the hope that no token finds a new culprit. */
static void examine_tokens(searching *state, riffle_config config, uint32_t begin, uint32_t end)
{
    LIST(experiment) ahead = {0};
    for (uint32_t index = begin; index < end; index++) {
        state->token = experiment_token(state->series, config, index);
        if (can_hold_culprits(state))
            LIST_ADD(ahead, culprits_held(state));
    }
    experiments_run_ahead(state->series, ahead.items, ahead.count);
    FOR_EACH(wanted, ahead)
        free(wanted->sites.items);
    free(ahead.items);
    for (uint32_t index = begin; index < end; index++) {
        state->token = experiment_token(state->series, config, index);
        examine_token(state);
    }
}

static void examine_in_turn(searching *state, const riffle_config *configs, size_t count, uint32_t runs)
{
    const run_pool *pool = state->series->subject->pool;
    /* The first token is likeliest to change what the others must hold, so it goes alone. */
    for (uint32_t begin = 0, end = 1; begin < runs && !state->series->problem->status;
         begin = end, end += pool->jobs) {
        if (begin > 0 && pool_seconds_left(pool) < 0) {
            string_list_add_once(&state->notes, format_text("the budget ran out after %" PRIu32
                                                            " schedule%s for each configuration",
                                                            begin, begin == 1 ? "" : "s"));
            break;
        }
        for (size_t i = 0; i < count; i++)
            if (state->configs[configs[i]])
                examine_tokens(state, configs[i], begin, end < runs ? end : runs);
    }
}

/* `among` is NULL for all sites. */
static bool has_lock(const searching *state, const bit_set *among)
{
    for (size_t i = 0; i < state->series->sites.count; i++)
        if (state->series->sites.items[i].facts.kind == RIFFLE_SITE_LOCK && (!among || bit_set_has(among, i)))
            return true;
    return false;
}

/* Threads that race are suspects in their own right. */
static void rest_threads(searching *state)
{
    const experiment_series *series = state->series;
    if (state->swept[RIFFLE_CONFIG_SCHEDULE].verdict == VERDICT_REPRODUCIBLE || !has_lock(state, NULL))
        return;
    for (size_t i = 0; i < series->sites.count; i++) {
        const riffle_site *site = &series->sites.items[i].facts;
        if (site->kind == RIFFLE_SITE_THREADS && !LIST_FIND(each, series->races, race_is_in(each, site->id)))
            bit_set_add(&state->resting, i);
    }
}

/* With a smaller team, the command is still given the baseline's number, so a program that splits its work by
 * that number does so as in the baseline. */
static void check_team_option(searching *state)
{
    experiment_series *series = state->series;
    if (!(series->subject->baseline->saw & RIFFLE_SAW_TEAM_IN_COMMAND) || !state->is_confirmed ||
        !state->configs[RIFFLE_CONFIG_GEOMETRY] || series->is_noisy || state->query_culprits.count > 0)
        return;
    for (uint32_t index = 0; index < state->runs && state->is_confirmed; index++) {
        riffle_token token = experiment_token(series, RIFFLE_CONFIG_GEOMETRY, index);
        if (token.team >= experiments_baseline_team(series))
            continue;
        outcome whole = experiment_run(series, (experiment){token, .is_whole = true});
        if (!search_has_moved(state, whole))
            continue;
        outcome teams = experiment_run(series, (experiment){token, .treatment = RIFFLE_HOLD});
        state->is_confirmed = memcmp(&whole.digest, &teams.digest, sizeof whole.digest) == 0;
        if (!state->is_confirmed)
            string_list_add_copy(&state->notes,
                                 "the sizes of the teams do not explain all that moves with {threads}, so the "
                                 "program splits its work by that number; write a fixed one in its place");
        return;
    }
}

/* The first that has moved in the sweep. Comparing a stored run takes no new one. */
static bool choose_known_token(searching *state, riffle_config config)
{
    experiment_series *series = state->series;
    FOR_EACH_RUN(each, series->stored) {
        if (each->token.config != config || each->token.multiprocessors ||
            each->token.ranks != series->subject->baseline->token.ranks ||
            !search_has_moved(state, experiment_run(series, (experiment){each->token, .is_whole = true})))
            continue;
        state->token = experiment_token(series, config, each->index);
        return true;
    }
    return false;
}

static bool moves_with_culprits_held(searching *state)
{
    experiment held = culprits_held(state);
    bool has_moved = search_has_moved(state, experiment_run(state->series, held));
    free(held.sites.items);
    return has_moved;
}

/* As examine_token, but it neither confirms nor complains. `has_moved` spares it the first run. */
static void explain_token(searching *state, bool has_moved)
{
    size_t first_group = state->groups.count;
    while (can_hold_culprits(state) && (has_moved || moves_with_culprits_held(state)) && explain(state))
        has_moved = false;
    find_other_partners(state, first_group);
}

static void explain_known_tokens(searching *state)
{
    for (size_t i = 0; i < COUNT_OF(in_turn) && !state->series->is_noisy; i++)
        if (state->configs[in_turn[i]] && choose_known_token(state, in_turn[i]))
            explain_token(state, bit_set_size(&state->culprits) + bit_set_size(&state->resting) == 0);
}

/* Where the environment has moved nothing, it varies too, and so needs no runs of its own. */
static bool joins_environment(const searching *state)
{
    return state->configs[RIFFLE_CONFIG_ENVIRONMENT] &&
           state->swept[RIFFLE_CONFIG_ENVIRONMENT].verdict == VERDICT_REPRODUCIBLE;
}

static void choose_joint_token(searching *state, uint32_t index)
{
    const sweep_subject *subject = state->series->subject;
    state->token = experiment_token(state->series, RIFFLE_CONFIG_JOINT, index);
    if (joins_environment(state))
        state->token.sources =
            plan_token(subject->options, RIFFLE_CONFIG_JOINT, index, subject->baseline).sources;
}

/* Leaves `index` at `end`; or returns false, with `index` at one that moves the result or cannot hold the
 * culprits. */
static bool confirm_jointly(searching *state, uint32_t begin, uint32_t end, uint32_t *index)
{
    SCOPED LIST(experiment) ahead = {0};
    for (*index = begin; *index < end; ++*index) {
        choose_joint_token(state, *index);
        LIST_ADD(ahead, culprits_held(state));
    }
    experiments_run_ahead(state->series, ahead.items, ahead.count);
    bool is_kept = true;
    for (*index = begin; *index < end; ++*index) {
        state->token = ahead.items[*index - begin].token;
        outcome shown = experiment_run(state->series, ahead.items[*index - begin]);
        if (!(is_kept = can_hold_culprits(state) && !search_has_moved(state, shown)))
            break;
        if (shown.verdict != VERDICT_UNTESTED)
            clear_amplified(state, &ahead.items[*index - begin].sites);
    }
    FOR_EACH(wanted, ahead)
        free(wanted->sites.items);
    return is_kept;
}

/* One thing alone makes a better example, so the joint token comes last. True once it no longer moves. */
static bool explain_joint_token(searching *state, uint32_t index)
{
    for (uint32_t alone = 0; alone < TOKENS_TO_TELL_APART; alone++)
        for (size_t i = 0; i < COUNT_OF(in_turn); i++) {
            state->token = experiment_token(state->series, in_turn[i], alone);
            if (state->configs[in_turn[i]])
                explain_token(state, false);
        }
    state->token = experiment_token(state->series, RIFFLE_CONFIG_JOINT, index);
    explain_token(state, false);
    choose_joint_token(state, index);
    return can_hold_culprits(state) && !moves_with_culprits_held(state);
}

/* As in a planned sweep, runs that vary everything at once stand for those of each configuration. Returns the
 * index of one whose movement no site explains, or else `runs`. */
static uint32_t examine_jointly(searching *state, uint32_t runs)
{
    run_pool *pool = state->series->subject->pool;
    progress_begin(&pool->progress, "the search", runs);
    for (uint32_t index = 0; index < runs && !state->series->problem->status;) {
        if (index > 0 && pool_seconds_left(pool) < 0) {
            LIST_ADD(state->notes, format_text("the budget ran out after %" PRIu32 " joint runs", index));
            break;
        }
        if (confirm_jointly(state, index, index + pool->jobs < runs ? index + pool->jobs : runs, &index))
            continue;
        pool->progress.planned = 0;
        if (!explain_joint_token(state, index))
            return index;
        pool->progress.planned = pool->progress.done + runs - index;
    }
    pool->progress.planned = 0;
    state->has_cleared_environment = joins_environment(state);
    return runs;
}

static void examine_all(searching *state, uint32_t runs)
{
    if (!state->configs[RIFFLE_CONFIG_JOINT] || runs == 1) {
        examine_in_turn(state, in_turn, COUNT_OF(in_turn), runs);
        return;
    }
    uint32_t unexplained = examine_jointly(state, runs);
    if (unexplained == runs)
        return;
    examine_in_turn(state, in_turn, COUNT_OF(in_turn), runs);
    state->token = experiment_token(state->series, RIFFLE_CONFIG_JOINT, unexplained);
    examine_token(state);
}

void search_begin(searching *state)
{
    state->is_confirmed = true;
    const run *baseline = state->series->subject->baseline;
    bool has_moved = false, holds_streams = state->configs[RIFFLE_CONFIG_SCHEDULE];
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++)
        has_moved |= state->swept[config].verdict != VERDICT_REPRODUCIBLE;
    if (has_moved && (baseline->gpu.streams > 0 || baseline->saw & RIFFLE_SAW_LAUNCH))
        repeats_run(state);
    noise_measure(state);
    if (holds_streams)
        streams_accuse(state);
    news_catch_up(state);
    team_queries_accuse(state);
    news_catch_up(state);
    rest_threads(state);
    explain_known_tokens(state);
}

void search_finish(searching *state)
{
    /* Nothing but a failure goes farther than noise that diverges. */
    bool can_go_farther = state->noise.verdict < VERDICT_DIVERGES ||
                          state->swept[RIFFLE_CONFIG_SCHEDULE].verdict == VERDICT_FAILS ||
                          state->swept[RIFFLE_CONFIG_GEOMETRY].verdict == VERDICT_FAILS;
    uint32_t runs = can_go_farther ? state->runs : 1;
    examine_all(state, runs);
    if (bit_set_size(&state->resting) > 0 && has_lock(state, &state->culprits)) {
        string_list_add_copy(&state->notes, "the threads switched only at locks during the search, so blame "
                                            "again once these are mended");
    } else if (bit_set_size(&state->resting) > 0) {
        free(state->resting.items);
        state->resting = (bit_set){0};
        examine_in_turn(state, &(riffle_config){RIFFLE_CONFIG_SCHEDULE}, 1, runs);
    }
    check_team_option(state);
    noise_explain(state);
    news_catch_up(state);
    multiprocessors_accuse(state);
    news_catch_up(state);
}

void search_free(searching *state)
{
    FOR_EACH(group, state->groups) {
        free(group->sites.items);
        free(group->exact.items);
    }
    free(state->groups.items);
    inspection_entries_free(&state->held_digests);
    free(state->told.sites.items);
    free(state->tied.items);
    free(state->counting_calls.items);
    free(state->resting.items);
    free(state->culprits.items);
    free(state->cleared.items);
    free(state->exact.items);
    repeat_list_free(&state->repeats);
    free(state->launch_culprits.items);
    free(state->query_culprits.items);
    string_list_free(&state->notes);
}
