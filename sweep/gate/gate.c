/* The sweep has varied every site, and its runs must keep within the accepted effects. Each that moved is made
 * again with the accepted sites held, and must then not move at all. Last, each entry is varied alone, which
 * says whether it still shows, and whether it goes farther than its own verdict. */
#include "sweep/gate/gate.h"

#include "sweep/gate/effects.h"
#include "sweep/gate/holding.h"
#include "sweep/judge/ruling.h"
#include "sweep/model/phrase.h"
#include "sweep/model/plan.h"
#include "sweep/symbols/anchors.h"

#include <math.h>
#include <stdlib.h>

/* Regions with teams of different sizes may break a correct program, as in sweep/search/blame/bisect.c. */
#define BROKEN_FACTOR 1000.0

enum { ENOUGH_SHOWINGS = 2, RUNS_PAST_THE_BUDGET = 4 };

/* What one run did. Owns its texts. */
typedef struct {
    verdict verdict;
    bool counts; /* it has moved beyond the tolerances */
    double error;
    char *example;
    char *excess, *strict_excess; /* see effects_find_excess */
} finding_of_run;

/* One token. */
typedef struct {
    riffle_token token;
    uint32_t index;
    bool is_stored;       /* or else a hang ended its configuration first, and `whole` is all zeros */
    finding_of_run whole; /* with every site varied */
    bool is_clean;        /* it does not move with the accepted sites held */
    bool is_unholdable;   /* it moves with no site varied, as with other ranks or on a GPU */
} trial;

typedef struct {
    sweep_subject *subject;
    const sweep_summary *swept;
    const accepted_list *accepted;
    movement_gauge gauge;
    site_holder holder;
    LIST(trial) trials;
    verdict farthest; /* of the whole runs */
    double largest_error;
    gate_result result;
    sweep_evidence unaccepted;
} checking;

static finding_of_run look_at(checking *state, const run *ended)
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

static void forget(finding_of_run *found)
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

static void list_trials(checking *state)
{
    bool has_hung[RIFFLE_CONFIG_COUNT] = {0};
    FOR_EACH_RUN(each, state->gauge.stored) {
        riffle_config config = each->token.config;
        if (config <= RIFFLE_CONFIG_REPEAT || (each->outcome != RUN_OK && !run_has_failed(each)))
            continue;
        trial made = {each->token, each->index, true, .whole = look_at(state, each)};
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

/* Takes its texts. */
static void add_new(checking *state, gate_finding found)
{
    found.status = FINDING_NEW;
    if (found.token.team > 0)
        state->result.has_new[found.token.config] = true;
    LIST_ADD(state->result.findings, found);
}

static void note_new_difference(checking *state, verdict shown)
{
    state->unaccepted.compared = shown > state->unaccepted.compared ? shown : state->unaccepted.compared;
    state->unaccepted.exceeds_tolerance = true;
}

/* Those at no known site are one finding, the farthest. */
static void add_new_elsewhere(checking *state, verdict shown, const char *detail, riffle_token token)
{
    note_new_difference(state, shown);
    state->result.has_new[token.config] = true;
    gate_finding found = {.is_unplaced = true,
                          .verdict = shown,
                          .token = token.config == RIFFLE_CONFIG_REPEAT ? (riffle_token){0} : token},
                 *known = LIST_FIND(each, state->result.findings, each->is_unplaced);
    if (known && known->verdict >= shown)
        return;
    found.detail = copy_text(detail);
    if (known) {
        gate_finding_free(known);
        *known = found;
    } else {
        add_new(state, found);
    }
}

static bool is_broken(const checking *state, const trial *tried, const finding_of_run *mixed)
{
    return tried->token.team != state->subject->baseline->token.team && tried->is_stored &&
           (mixed->verdict > state->farthest || (mixed->excess && !tried->whole.excess) ||
            (state->largest_error > 0 && mixed->error > BROKEN_FACTOR * state->largest_error));
}

static bool moves_anyway(checking *state, const trial *tried)
{
    run ended;
    holder_run(&state->holder, &ended, &tried->token, 1, VARY_BOUND, 0);
    finding_of_run found = look_at(state, &ended);
    run_free(&ended);
    forget(&found);
    return verdict_has_moved(found.verdict);
}

/* Returns how far the entries that have run may go; VERDICT_REPRODUCIBLE for none. */
static verdict farthest_accepted(const checking *state)
{
    verdict farthest = VERDICT_REPRODUCIBLE;
    for (size_t i = 0; i < state->accepted->entries.count; i++)
        if (state->holder.matches[i].has_run && state->accepted->entries.items[i].verdict > farthest)
            farthest = state->accepted->entries.items[i].verdict;
    return farthest;
}

/* Like tokens are alike in this, so a few answer for the rest. */
static bool is_unholdable(checking *state, const trial *tried)
{
    uint32_t usual = state->subject->baseline->token.team, known = 0;
    FOR_EACH(each, state->trials)
        known += each->is_unholdable && each->token.config == tried->token.config &&
                 each->token.ranks == tried->token.ranks &&
                 (each->token.team > usual) == (tried->token.team > usual);
    return known >= ENOUGH_SHOWINGS || moves_anyway(state, tried);
}

static void judge_held(checking *state, trial *tried, const finding_of_run *held)
{
    tried->is_clean = held->verdict == VERDICT_REPRODUCIBLE;
    if (!held->counts)
        return;
    bool has_accepted = farthest_accepted(state) != VERDICT_REPRODUCIBLE;
    if (has_accepted && is_broken(state, tried, held)) {
        string_list_add_once(
            &state->result.notes,
            copy_text("the program breaks when its regions have teams of different sizes, so some "
                      "sizes were checked only against the accepted effects"));
        return;
    }
    tried->is_unholdable = has_accepted && !held->strict_excess && is_unholdable(state, tried);
    if (tried->is_unholdable)
        string_list_add_once(
            &state->result.notes,
            copy_text("some runs move even with the accepted sites held, whatever else is varied; "
                      "there only what goes beyond the accepted effects counts as new"));
    else
        add_new_elsewhere(state, held->verdict,
                          has_accepted && held->strict_excess ? held->strict_excess : held->example,
                          tried->token);
}

typedef LIST(trial *) trial_batch;

/* Returns what each has shown, for the caller to forget and free. */
static finding_of_run *run_batch(checking *state, const trial_batch *batch, variation varied, size_t entry)
{
    SCOPED riffle_token *tokens = need(calloc(batch->count, sizeof *tokens));
    SCOPED run *ended = need(calloc(batch->count, sizeof *ended));
    finding_of_run *found = need(calloc(batch->count, sizeof *found));
    for (size_t i = 0; i < batch->count; i++)
        tokens[i] = batch->items[i]->token;
    holder_run(&state->holder, ended, tokens, batch->count, varied, entry);
    for (size_t i = 0; i < batch->count; i++) {
        found[i] = look_at(state, &ended[i]);
        run_free(&ended[i]);
    }
    return found;
}

static bool may_go_on(checking *state, size_t made)
{
    if (made < RUNS_PAST_THE_BUDGET || pool_seconds_left(state->subject->pool) > 0)
        return !state->holder.problem->status;
    string_list_add_once(
        &state->result.notes,
        copy_text("the budget ran out, so some runs were checked only against the accepted effects"));
    return false;
}

static void vary_others(checking *state)
{
    SCOPED trial_batch batch = {0};
    for (size_t next = 0, made = 0; next < state->trials.count; made += batch.count) {
        for (batch.count = 0; next < state->trials.count && batch.count < state->subject->pool->jobs; next++) {
            trial *each = &state->trials.items[next];
            if ((each->whole.counts || !each->is_stored) && !state->result.has_new[each->token.config])
                LIST_ADD(batch, each);
        }
        if (batch.count == 0 || !may_go_on(state, made))
            return;
        SCOPED finding_of_run *found = run_batch(state, &batch, VARY_OTHERS, 0);
        for (size_t i = 0; i < batch.count; i++) {
            judge_held(state, batch.items[i], &found[i]);
            forget(&found[i]);
        }
    }
}

static named_site site_of_entry(const accepted_entry *entry)
{
    return (named_site){source_place_copy(&entry->at.place), entry->kind,
                        .caller = source_place_copy(&entry->other.place)};
}

/* It starts as gone. */
static gate_finding begin_finding(const checking *state, size_t index)
{
    const accepted_entry *entry = &state->accepted->entries.items[index];
    const named_site *matched = &state->holder.matches[index].site;
    return (gate_finding){FINDING_GONE,
                          (uint32_t)index + 1,
                          entry->is_race,
                          .site = matched->place.function ? named_site_copy(matched) : site_of_entry(entry),
                          .reason = copy_text(entry->reason && *entry->reason ? entry->reason : NULL),
                          .before = entry->seen};
}

/* `alone` is a run of that token in which only this entry can have moved the result. */
static void weigh(checking *state, gate_finding *finding, const trial *tried, const finding_of_run *alone)
{
    const accepted_entry *entry = &state->accepted->entries.items[finding->entry - 1];
    if (!verdict_has_moved(alone->verdict)) {
        finding->clean_runs +=
            alone->verdict == VERDICT_REPRODUCIBLE && token_varies_any(&tried->token, entry->depends_on);
        return;
    }
    if (finding->status == FINDING_NEW || is_broken(state, tried, alone))
        return;
    const char *excess =
        state->holder.matches[finding->entry - 1].is_vague ? alone->strict_excess : alone->excess;
    bool is_worse = alone->counts && !tried->is_unholdable && (excess || alone->verdict > entry->verdict);
    if (finding->status == FINDING_ACCEPTED && !is_worse)
        return;
    free(finding->detail);
    finding->status = is_worse ? FINDING_NEW : FINDING_ACCEPTED;
    finding->verdict =
        tried->is_unholdable && alone->verdict > entry->verdict ? entry->verdict : alone->verdict;
    finding->detail = copy_text(is_worse && excess ? excess : alone->example);
    finding->token = tried->token;
}

static bool is_only_one_that_ran(const checking *state, size_t index)
{
    for (size_t i = 0; i < state->accepted->entries.count; i++)
        if (i != index && state->holder.matches[i].has_run)
            return false;
    return true;
}

/* Once it has shown, only a token that went farther than the entry may could tell more. */
static bool could_tell_more(const checking *state, const gate_finding *finding, const trial *tried)
{
    const accepted_entry *entry = &state->accepted->entries.items[finding->entry - 1];
    if (finding->status == FINDING_GONE)
        return true;
    bool is_vague = state->holder.matches[finding->entry - 1].is_vague;
    return finding->status == FINDING_ACCEPTED && !tried->is_unholdable &&
           !state->result.has_new[tried->token.config] &&
           ((is_vague ? tried->whole.strict_excess : tried->whole.excess) ||
            tried->whole.verdict > entry->verdict);
}

static void vary_entry(checking *state, gate_finding *finding)
{
    size_t index = finding->entry - 1;
    SCOPED trial_batch batch = {0};
    for (size_t next = 0, made = 0; next < state->trials.count; made += batch.count) {
        for (batch.count = 0; next < state->trials.count && batch.count < state->subject->pool->jobs; next++) {
            trial *each = &state->trials.items[next];
            if (!each->is_stored)
                continue;
            if (verdict_has_moved(each->whole.verdict) && !state->holder.matches[index].has_run)
                weigh(state, finding, each, &(finding_of_run){.verdict = VERDICT_REPRODUCIBLE});
            else if (!verdict_has_moved(each->whole.verdict) || each->is_unholdable ||
                     (each->is_clean && is_only_one_that_ran(state, index)))
                weigh(state, finding, each, &each->whole);
            else if (could_tell_more(state, finding, each))
                LIST_ADD(batch, each);
        }
        if (batch.count == 0 || !may_go_on(state, made))
            return;
        SCOPED finding_of_run *found = run_batch(state, &batch, VARY_ENTRY, index);
        for (size_t i = 0; i < batch.count; i++) {
            /* What goes too far may do so with no site varied. */
            if (found[i].counts && !batch.items[i]->is_clean &&
                state->result.has_new[batch.items[i]->token.config])
                batch.items[i]->is_unholdable = moves_anyway(state, batch.items[i]);
            weigh(state, finding, batch.items[i], &found[i]);
            forget(&found[i]);
        }
    }
}

static bool is_accepted_access(const accepted_list *accepted, const race_access *access)
{
    return !access->place.function || LIST_FIND(each, accepted->entries, anchors_match_access(each, access));
}

/* Which pairs of some racing lines are witnessed depends on the seed, so any pair of accepted lines passes. */
static bool is_accepted_race(const accepted_list *accepted, const race *witnessed)
{
    return is_accepted_access(accepted, &witnessed->accesses[0]) &&
           is_accepted_access(accepted, &witnessed->accesses[1]);
}

static void look_for_race(const checking *state, gate_finding *finding)
{
    const accepted_entry *entry = &state->accepted->entries.items[finding->entry - 1];
    const race *witnessed = LIST_FIND(
        each, state->holder.races,
        (anchors_match_access(entry, &each->accesses[0]) || anchors_match_access(entry, &each->accesses[1])) &&
            is_accepted_race(state->accepted, each));
    if (witnessed) {
        finding->status = FINDING_ACCEPTED;
        finding->token = witnessed->token;
    } else if (state->subject->baseline->saw & RIFFLE_SAW_RACE_HOOKS) {
        FOR_EACH(each, state->trials)
            finding->clean_runs += each->is_stored && each->whole.verdict != VERDICT_FAILS;
    } else {
        finding->detail = copy_text("this build has no race detector");
    }
}

/* Runs that gave a site nothing to vary say nothing of it. */
static void measure_confidence(const checking *state, gate_finding *finding)
{
    const accepted_entry *entry = &state->accepted->entries.items[finding->entry - 1];
    accepted_entry any_caller = {.kind = entry->kind, .at = entry->at, .is_race = entry->is_race};
    const idle_site *idle =
        LIST_FIND(each, state->swept->coverage.unexercised, anchors_match_site(&any_caller, &each->site));
    if (idle) {
        finding->clean_runs = 0;
        finding->detail = format_text("this input does not exercise it (%s)", idleness_name(idle->reason));
    }
    finding->confidence = sightings_confidence(finding->before, finding->clean_runs);
}

static void judge_entries(checking *state)
{
    for (size_t i = 0; i < state->accepted->entries.count; i++) {
        gate_finding finding = begin_finding(state, i);
        if (finding.is_race)
            look_for_race(state, &finding);
        else
            vary_entry(state, &finding);
        if (finding.status == FINDING_GONE) {
            measure_confidence(state, &finding);
        } else {
            finding.before = (sightings){0};
            finding.clean_runs = 0;
        }
        if (finding.status == FINDING_NEW) {
            note_new_difference(state, finding.verdict);
            add_new(state, finding);
        } else {
            LIST_ADD(state->result.findings, finding);
        }
    }
}

/* What no site does alone, several may do together. */
static void judge_whole_runs(checking *state)
{
    bool has_reason = gate_worst_new(&state->result);
    FOR_EACH(each, state->trials) {
        if (!each->whole.counts || !(each->whole.excess || each->whole.verdict > farthest_accepted(state)))
            continue;
        state->result.has_new[each->token.config] = true;
        if (!has_reason || each->whole.verdict > state->unaccepted.compared)
            add_new_elsewhere(state, each->whole.verdict, each->whole.excess ?: each->whole.example,
                              each->token);
    }
}

/* Plain reruns cannot hold a site, so where an accepted one runs, only their failures count. */
static void judge_plain_runs(checking *state)
{
    bool has_accepted = farthest_accepted(state) != VERDICT_REPRODUCIBLE ||
                        LIST_FIND(each, state->result.findings, each->status == FINDING_ACCEPTED);
    const config_summary *plain = LIST_FIND(each, state->swept->configs, each->config == RIFFLE_CONFIG_REPEAT);
    if (!plain)
        return;
    riffle_token token = {.config = RIFFLE_CONFIG_REPEAT};
    if (!has_accepted && ruling_exit_status(plain->ruling) == EXIT_FINDING)
        add_new_elsewhere(state, plain->ruling.verdict, plain->detail, token);
    FOR_EACH_RUN(each, state->gauge.stored) {
        if (!has_accepted || each->token.config != RIFFLE_CONFIG_REPEAT || !run_has_failed(each))
            continue;
        finding_of_run found = look_at(state, each);
        SCOPED char *detail = format_text("when run plainly: %s", found.example);
        if (found.excess || farthest_accepted(state) != VERDICT_FAILS)
            add_new_elsewhere(state, VERDICT_FAILS, detail, token);
        forget(&found);
    }
}

static void judge_sums(checking *state)
{
    FOR_EACH(sum, state->swept->sums) {
        SCOPED char *failure = movement_name_bound(sum->name);
        if (sum->overall.is_within_bound ||
            (state->accepted->has_effects &&
             effects_allow_failure(state->accepted, state->subject->options->test_name, failure)))
            continue;
        state->unaccepted.leaves_bound = true;
        add_new(state, (gate_finding){.is_unplaced = true,
                                      .verdict = VERDICT_FAILS,
                                      .detail = copy_text(failure),
                                      .token = sum->worst});
    }
}

static void judge_races(checking *state)
{
    FOR_EACH(each, state->holder.races) {
        if (state->subject->description->allows_races || is_accepted_race(state->accepted, each))
            continue;
        state->unaccepted.has_race = true;
        const race_access *accesses = each->accesses;
        LIST_ADD(state->result.findings,
                 (gate_finding){FINDING_NEW, .is_race = true,
                                .site = {source_place_copy(&accesses[1].place),
                                         .caller = source_place_copy(&accesses[0].place)},
                                .token = each->token});
    }
}

/* Blame names what the gate knows only to lie elsewhere. */
static void judge_culprits(checking *state, blame_result *blame)
{
    FOR_EACH(found, blame->culprits) {
        const accepted_entry *entry =
            LIST_FIND(each, state->accepted->entries, anchors_match_site(each, &found->site));
        uint32_t number = entry ? (uint32_t)(entry - state->accepted->entries.items) + 1 : 0;
        found->is_accepted = entry && !LIST_FIND(each, state->result.findings,
                                                 each->entry == number && each->status == FINDING_NEW);
        if (entry || found->is_tolerated)
            continue;
        verdict shown = verdict_has_moved(found->verdict) ? found->verdict : VERDICT_DRIFTS;
        note_new_difference(state, shown);
        gate_finding named = {.site = named_site_copy(&found->site),
                              .verdict = shown,
                              .detail = copy_text(found->example),
                              .token = found->token},
                     *unnamed =
                         LIST_FIND(each, state->result.findings, each->is_unplaced && each->verdict <= shown);
        if (unnamed) {
            gate_finding_free(unnamed);
            *unnamed = named;
        } else {
            add_new(state, named);
        }
    }
}

static void conclude(checking *state, const conclusion *before)
{
    const sweep_description *description = state->subject->description;
    gate_result *result = &state->result;
    verdict compared = state->swept->evidence.compared;
    sweep_evidence seen = state->unaccepted;
    seen.has_gap = before->gaps.count > 0;
    if (compared == VERDICT_UNTESTED && !seen.exceeds_tolerance)
        seen.compared = VERDICT_UNTESTED;
    ruling made =
        ruling_make(seen, (allowances){.gaps = description->allows_gaps, .races = description->allows_races});
    const gate_finding *worst = gate_worst_new(result);
    if (ruling_exit_status(made) == EXIT_FINDING) {
        result->ruling = (ruling){made.verdict, false, GROUND_NEW};
        result->detail = copy_text(worst ? worst->detail : NULL);
    } else if (ruling_exit_status(before->ruling) != EXIT_FINDING) {
        result->ruling = before->ruling;
        result->detail = copy_text(before->detail);
    } else if (ruling_passes(made)) {
        result->ruling = (ruling){compared, false, GROUND_ACCEPTED};
    } else {
        result->ruling = made;
        result->detail = made.ground == GROUND_GAP ? format_text("a gap is left: %s", before->gaps.items[0])
                                                   : copy_text(state->swept->example);
    }
}

static void gather_races(checking *state, const race_list *races)
{
    FOR_EACH(each, *races)
        race_list_merge(&state->holder.races, &(race_list){each, 1}, each->token);
}

static void check_runs(checking *state)
{
    const sweep_summary *swept = state->swept;
    gauge_open(&state->gauge, state->subject);
    list_trials(state);
    if (verdict_has_moved(swept->evidence.compared) &&
        LIST_FIND(each, state->accepted->entries, !each->is_race)) {
        holder_survey(&state->holder);
        vary_others(state);
    }
    judge_entries(state);
    if (verdict_has_moved(swept->evidence.compared)) {
        judge_whole_runs(state);
        judge_plain_runs(state);
    }
    FOR_EACH(each, state->trials)
        forget(&each->whole);
    free(state->trials.items);
    gauge_close(&state->gauge);
}

/* With every site in its baseline order, none can be told from another. */
static void give_up(checking *state)
{
    const sweep_summary *swept = state->swept;
    if (!verdict_has_moved(swept->evidence.compared))
        return;
    add_new_elsewhere(state, swept->evidence.compared, swept->example, swept->worst);
    memset(state->result.has_new, true, sizeof state->result.has_new);
}

gate_result gate_check(sweep_subject *subject, const sweep_summary *swept, blame_result *blame,
                       const accepted_list *accepted, problem *found)
{
    const char *file = subject->options->accept_file;
    checking state = {subject, swept, accepted, .holder = {subject, accepted, .problem = found},
                      .result.file = printable(file, strlen(file))};
    holder_open(&state.holder);
    gather_races(&state, &swept->conclusion.races);
    if (blame) {
        gather_races(&state, &blame->conclusion.races);
        FOR_EACH(each, blame->culprits)
            gather_races(&state, &each->races);
    }
    if (subject->baseline->outcome == RUN_OK)
        check_runs(&state);
    else
        give_up(&state);
    judge_sums(&state);
    judge_races(&state);
    if (blame)
        judge_culprits(&state, blame);
    conclude(&state, blame ? &blame->conclusion : &swept->conclusion);
    holder_close(&state.holder);
    return state.result;
}
