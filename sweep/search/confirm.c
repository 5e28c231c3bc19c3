#include "sweep/search/confirm.h"

#include "sweep/execute/current.h"
#include "sweep/execute/execute.h"
#include "sweep/judge/accuracy.h"
#include "sweep/judge/findings.h"
#include "sweep/store/resume.h"

#include <math.h>
#include <unistd.h>

/* A GPU may not repeat a real difference at the first try. */
enum { GPU_ATTEMPTS = 8, RERUNS_PAST_THE_BUDGET = 4 };

/* How far a run went from its reference. */
typedef struct {
    verdict verdict;
    double error;
    bool exceeds_tolerance, leaves_bound;
} distance;

typedef struct {
    run *run;
    distance went;
} suspect;

typedef struct {
    const sweep_options *options;
    const probe_result *first;
    sweep_description description;
    run_list runs;
    uint32_t begin, end;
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
    return each->index >= state->begin && each->index < state->end;
}

static void sort_runs(inquiry *state, run_sorter *standing_of)
{
    sweep_findings findings = findings_make(&current_store, &state->description, &state->runs);
    bool *leaves_bound = accuracy_find_outside_bounds(&current_store, &state->runs);
    require_sound_store();
    state->trusted = (distance){0};
    state->suspects.count = 0;
    for (standing wanted = IS_TRUSTED; wanted <= IS_DOUBTED; wanted++) {
        for (size_t i = 0; i < state->runs.count; i++) {
            run *each = &state->runs.items[i];
            const difference *found = &findings.differences[i];
            distance went = {found->verdict, found->max_rel_error, found->exceeds_tolerance, leaves_bound[i]};
            if (standing_of(each) != wanted || went.verdict == VERDICT_UNTESTED)
                continue;
            if (wanted == IS_TRUSTED)
                state->trusted = farther_of(state->trusted, went);
            else if (is_in_range(state, each) && !is_as_far(state->trusted, went))
                LIST_ADD(state->suspects, (suspect){each, went});
        }
    }
    if (state->suspects.count > 1)
        qsort(state->suspects.items, state->suspects.count, sizeof(suspect), compare_suspects);
    free(leaves_bound);
    findings_free(&findings, &state->runs);
}

static run run_alone(const inquiry *state, const run *like, const char *selection)
{
    return execute(&(execution_request){.command = state->options->command,
                                        .tokens = &like->token,
                                        .count = 1,
                                        .first_index = like->index,
                                        .timeout = probe_timeout(state->options, state->first, &like->token, 1),
                                        .selection = selection})
        .last;
}

static void replace_by_run_alone(const inquiry *state, run *doubted)
{
    run alone = run_alone(state, doubted, NULL);
    *doubted = *store_add_run(&current_store, &alone);
    run_free(&alone);
}

static void withdraw(run *doubted, const char *reason)
{
    doubted->outcome = RUN_UNTESTED;
    doubted->message = (char *)reason;
    *doubted = *store_add_run(&current_store, doubted);
}

void confirm_note_unrepeated(run *alone, const char *what)
{
    if (alone->saw & RIFFLE_SAW_CUDA)
        LIST_ADD(alone->gaps,
                 format_text("%s came after other trials in one process, and not in a process of its "
                             "own; reset all state in the body of RIFFLE_TRIALS, or remove the macro",
                             what));
    else
        LIST_ADD(
            alone->notes,
            format_text("%s came after other trials in one process, and not in a process of its own", what));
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

/* Gives the farthest trials a process each, twice as many every round, until those go as far as the rest. */
static void confirm_trials(inquiry *state, double deadline)
{
    run_sorter *standing_of = standing_of_amplified_trial;
    sort_runs(state, standing_of);
    if (state->suspects.count == 0)
        return;
    suspect farthest = state->suspects.items[0];
    uint32_t attempts = farthest.run->saw & RIFFLE_SAW_CUDA ? GPU_ATTEMPTS : 1, reruns = 0;
    for (uint32_t i = 0; i < attempts && !is_as_far(state->trusted, farthest.went); i++) {
        replace_by_run_alone(state, farthest.run);
        sort_runs(state, standing_of);
    }
    if (!is_as_far(state->trusted, farthest.went)) {
        run noted = *farthest.run;
        noted.notes = noted.gaps = (string_list){0};
        string_list_add_copies(&noted.notes, &farthest.run->notes);
        string_list_add_copies(&noted.gaps, &farthest.run->gaps);
        confirm_note_unrepeated(&noted, "a difference");
        *farthest.run = *store_add_run(&current_store, &noted);
        string_list_free(&noted.notes);
        string_list_free(&noted.gaps);
        standing_of = standing_of_trial;
        sort_runs(state, standing_of);
    }
    for (size_t round = 1; state->suspects.count > 0; round *= 2) {
        for (size_t i = 0; i < round && i < state->suspects.count; i++) {
            if (reruns++ < RERUNS_PAST_THE_BUDGET || monotonic_seconds() < deadline)
                replace_by_run_alone(state, state->suspects.items[i].run);
            else
                withdraw(state->suspects.items[i].run,
                         "the budget ran out before their differences could be confirmed; raise --budget");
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
    riffle_selection unpermuted = {.listed = RIFFLE_HOLD, .others = RIFFLE_AMPLIFY, .keeps_indices = true};
    char *selection = store_scratch_path(&current_store);
    store_write(&current_store, selection, &unpermuted, sizeof unpermuted);
    for (uint32_t i = 0; i < GPU_ATTEMPTS && state->suspects.count > 0; i++) {
        run like = *state->suspects.items[i % state->suspects.count].run;
        like.token.seed = i < state->suspects.count ? like.token.seed : riffle_mix(like.token.seed, i);
        run control = run_alone(state, &like, selection);
        control.saw &= ~(uint32_t)RIFFLE_SAW_UNCHECKED_MACROS;
        LIST_ADD(state->runs, control);
        sort_runs(state, standing_of_mapping);
    }
    unlink(selection);
    free(selection);
}

static void confirm_mappings(inquiry *state)
{
    sort_runs(state, standing_of_mapping);
    if (state->suspects.count == 0)
        return;
    add_unpermuted_runs(state);
    FOR_EACH(each, state->runs) {
        if (standing_of_mapping(each) != IS_DOUBTED || !is_in_range(state, each))
            continue;
        each->saw &= ~(uint32_t)RIFFLE_SAW_UNCHECKED_MACROS;
        if (state->suspects.count == 0)
            store_add_run(&current_store, each);
        else
            withdraw(each,
                     "results move when the macros permute indices, but not as far when threads only start in "
                     "other orders, so a kernel may read a raw index beside a macro; build it with `riffle cc "
                     "nvcc`");
    }
}

void confirm_differences(const sweep_options *options, const probe_result *first, double deadline,
                         uint32_t begin, uint32_t end)
{
    bool has_unchecked_macros = first->baseline.saw & RIFFLE_SAW_UNCHECKED_MACROS;
    if (first->baseline.outcome != RUN_OK || (first->longest_batch == 1 && !has_unchecked_macros))
        return;
    inquiry state = {.options = options,
                     .first = first,
                     .runs = store_list_runs(&current_store),
                     .begin = begin,
                     .end = end};
    store_load_description(&current_store, &state.description);
    require_sound_store();
    size_t stored = state.runs.count;
    if (first->longest_batch > 1)
        confirm_trials(&state, deadline);
    if (has_unchecked_macros)
        confirm_mappings(&state);
    free(state.suspects.items);
    while (state.runs.count > stored)
        run_free(&state.runs.items[--state.runs.count]);
    free(state.runs.items);
    description_free(&state.description);
}
