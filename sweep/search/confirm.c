#include "sweep/search/confirm.h"

#include "sweep/execute/retry.h"
#include "sweep/judge/accuracy.h"
#include "sweep/judge/findings.h"

#include <math.h>

/* A GPU may not repeat a real difference at the first try. */
enum { GPU_ATTEMPTS = 8, RERUNS_PAST_THE_BUDGET = 4 };

/* How far a run went from its reference. */
typedef struct {
    verdict verdict;
    double error;
    bool exceeds_tolerance, leaves_bound;
} distance;

typedef struct {
    const run **run; /* its place in the list */
    distance went;
} suspect;

typedef struct {
    sweep_subject *subject;
    problem *found; /* once it is set, no run is a suspect, and none is stored */
    run_list runs;  /* the store's, and after them any that are only weighed */
    run weighed[GPU_ATTEMPTS];
    const run_ranges *ranges;
    distance trusted;       /* the farthest that the runs beyond doubt go */
    LIST(suspect) suspects; /* the doubted runs that go farther, the farthest first */
} inquiry;

typedef enum { IS_TRUSTED, IS_DOUBTED, IS_IRRELEVANT } standing;

typedef standing run_sorter(const run *each);

static bool is_as_far(distance shown, distance claimed)
{
    if (claimed.leaves_bound && !shown.leaves_bound)
        return false;
    if (shown.verdict != VERDICT_DRIFTS || claimed.verdict != VERDICT_DRIFTS)
        return shown.verdict >= claimed.verdict;
    /* Past 1, a relative error says only that no digit is left. */
    return CHANCE_FACTOR * fmin(1, shown.error) >= fmin(1, claimed.error) &&
           shown.exceeds_tolerance >= claimed.exceeds_tolerance;
}

static distance farther_of(distance a, distance b)
{
    return (distance){a.verdict > b.verdict ? a.verdict : b.verdict, fmax(a.error, b.error),
                      a.exceeds_tolerance || b.exceeds_tolerance, a.leaves_bound || b.leaves_bound};
}

static int compare_suspects(const void *first, const void *second)
{
    distance a = ((const suspect *)first)->went, b = ((const suspect *)second)->went;
    if (a.verdict != b.verdict)
        return a.verdict < b.verdict ? 1 : -1;
    return (a.error < b.error) - (a.error > b.error);
}

static bool is_in_range(const inquiry *state, const run *each)
{
    return each->index >= state->ranges->begin[each->token.config] &&
           each->index < state->ranges->end[each->token.config];
}

static void sort_runs(inquiry *state, run_sorter *standing_of)
{
    sweep_store *store = state->subject->store;
    sweep_findings findings = findings_make(store, state->subject->description, &state->runs);
    bool *leaves_bound = accuracy_find_outside_bounds(store, &state->runs);
    state->trusted = (distance){0};
    state->suspects.count = 0;
    for (standing wanted = IS_TRUSTED; wanted <= IS_DOUBTED; wanted++) {
        for (size_t i = 0; i < state->runs.count; i++) {
            const run *each = state->runs.items[i];
            const difference *found = &findings.differences[i];
            distance went = {found->verdict, found->max_rel_error, found->exceeds_tolerance, leaves_bound[i]};
            if (standing_of(each) != wanted || went.verdict == VERDICT_UNTESTED)
                continue;
            if (wanted == IS_TRUSTED)
                state->trusted = farther_of(state->trusted, went);
            else if (is_in_range(state, each) && !is_as_far(state->trusted, went))
                LIST_ADD(state->suspects, (suspect){&state->runs.items[i], went});
        }
    }
    if (state->found->status || !store_check(store, state->found))
        state->suspects.count = 0;
    if (state->suspects.count > 1)
        qsort(state->suspects.items, state->suspects.count, sizeof(suspect), compare_suspects);
    free(leaves_bound);
    findings_free(&findings, &state->runs);
}

static run run_alone(const inquiry *state, const run *like, const riffle_selection *selection)
{
    run alone;
    run_request request = {&state->subject->program, &like->token, 1, like->index, .selection = selection};
    pool_run_alone(state->subject->pool, &alone, request, state->found);
    return alone;
}

static void replace(const inquiry *state, const run **doubted, const run *better)
{
    if (!state->found->status)
        *doubted = store_add_run(state->subject->store, better);
}

/* Returns that run, for the caller to free. */
static run replace_by_run_alone(const inquiry *state, const run **doubted)
{
    run alone = run_alone(state, *doubted, NULL);
    replace(state, doubted, &alone);
    return alone;
}

static void withdraw(const inquiry *state, const run **doubted, run withdrawn, const char *reason)
{
    withdrawn.outcome = RUN_UNTESTED;
    withdrawn.message = (char *)reason;
    replace(state, doubted, &withdrawn);
}

static standing standing_of_trial(const run *each)
{
    return each->follows_trials ? IS_DOUBTED : IS_TRUSTED;
}

/* A plain rerun on the CPU does not replay, so it is doubted only once an amplified one has shown a leak. */
static standing standing_of_amplified_trial(const run *each)
{
    bool is_spared = each->token.config == RIFFLE_CONFIG_REPEAT && !(each->saw & RIFFLE_SAW_CUDA);
    return is_spared ? IS_IRRELEVANT : standing_of_trial(each);
}

/* Whether the farthest trial goes as far in a process of its own. */
static bool confirm_farthest(inquiry *state)
{
    suspect farthest = state->suspects.items[0];
    uint32_t attempts = (*farthest.run)->saw & RIFFLE_SAW_CUDA ? GPU_ATTEMPTS : 1;
    bool is_confirmed = false;
    for (uint32_t attempt = 1; attempt <= attempts && !is_confirmed; attempt++) {
        run alone = replace_by_run_alone(state, farthest.run);
        sort_runs(state, standing_of_amplified_trial);
        is_confirmed = is_as_far(state->trusted, farthest.went);
        if (!is_confirmed && attempt == attempts) {
            retry_note_unrepeated(&alone, "a difference");
            replace(state, farthest.run, &alone);
        }
        run_free(&alone);
    }
    return is_confirmed;
}

/* Gives the farthest trials a process each, twice as many every round, until those go as far as the rest. */
static void confirm_trials(inquiry *state)
{
    run_sorter *standing_of = standing_of_amplified_trial;
    sort_runs(state, standing_of);
    if (state->suspects.count > 0 && !confirm_farthest(state)) {
        standing_of = standing_of_trial;
        sort_runs(state, standing_of);
    }
    for (size_t round = 1, reruns = 0; state->suspects.count > 0; round *= 2) {
        for (size_t i = 0; i < round && i < state->suspects.count; i++) {
            const run **doubted = state->suspects.items[i].run;
            if (reruns++ < RERUNS_PAST_THE_BUDGET || pool_seconds_left(state->subject->pool) > 0) {
                run alone = replace_by_run_alone(state, doubted);
                run_free(&alone);
            } else {
                withdraw(state, doubted, **doubted,
                         "the budget ran out before their differences could be confirmed; raise --budget");
            }
        }
        sort_runs(state, standing_of);
    }
}

/* Only `schedule` moves indices. What moves in other ways says nothing of it, but for the hardware's own noise.
 */
static standing standing_of_mapping(const run *each)
{
    if (each->token.config == RIFFLE_CONFIG_SCHEDULE)
        return each->saw & RIFFLE_SAW_UNCHECKED_MACROS ? IS_DOUBTED : IS_TRUSTED;
    return each->token.config <= RIFFLE_CONFIG_REPEAT ? IS_TRUSTED : IS_IRRELEVANT;
}

/* Every index stays in place, and blocks, warps and lanes only start in a seeded order. That is legal for any
 * kernel. No token names such a run, so it is weighed and not stored. */
static void add_unpermuted_runs(inquiry *state)
{
    riffle_selection unpermuted = {.listed = RIFFLE_HOLD,
                                   .others = RIFFLE_AMPLIFY,
                                   .baseline_team = state->subject->baseline->token.team,
                                   .keeps_indices = true};
    for (uint32_t i = 0; i < GPU_ATTEMPTS && state->suspects.count > 0; i++) {
        run like = **state->suspects.items[i % state->suspects.count].run;
        like.token.seed = i < state->suspects.count ? like.token.seed : riffle_mix(like.token.seed, i);
        state->weighed[i] = run_alone(state, &like, &unpermuted);
        state->weighed[i].saw &= ~(uint32_t)RIFFLE_SAW_UNCHECKED_MACROS;
        LIST_ADD(state->runs, &state->weighed[i]);
        sort_runs(state, standing_of_mapping);
    }
}

static void confirm_mappings(inquiry *state)
{
    sort_runs(state, standing_of_mapping);
    if (state->suspects.count == 0)
        return;
    add_unpermuted_runs(state);
    FOR_EACH(each, state->runs) {
        if (standing_of_mapping(*each) != IS_DOUBTED || !is_in_range(state, *each))
            continue;
        run checked = **each;
        checked.saw &= ~(uint32_t)RIFFLE_SAW_UNCHECKED_MACROS;
        if (state->suspects.count == 0)
            replace(state, each, &checked);
        else
            withdraw(state, each, checked,
                     "results move when the macros permute indices, but not as far when threads only start in "
                     "other orders, so a kernel may read a raw index beside a macro; build it with `riffle cc "
                     "nvcc`");
    }
}

bool confirm_differences(sweep_subject *subject, const run_ranges *ranges, problem *found)
{
    bool has_unchecked_macros = subject->baseline->saw & RIFFLE_SAW_UNCHECKED_MACROS;
    if (subject->baseline->outcome != RUN_OK || (subject->longest_batch == 1 && !has_unchecked_macros))
        return true;
    /* What other tasks have shown meanwhile needs no confirming here. */
    if (subject->options->uses_slurm)
        store_load_runs(subject->store);
    inquiry state = {subject, found, store_list_runs(subject->store), .ranges = ranges};
    size_t stored = state.runs.count;
    if (subject->longest_batch > 1)
        confirm_trials(&state);
    if (has_unchecked_macros)
        confirm_mappings(&state);
    free(state.suspects.items);
    for (size_t i = 0; stored + i < state.runs.count; i++)
        run_free(&state.weighed[i]);
    free(state.runs.items);
    return !found->status && store_check(subject->store, found);
}
