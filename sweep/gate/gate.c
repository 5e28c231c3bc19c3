/* The sweep has varied every site, and its runs must keep within the accepted effects. Each that moved is made
 * again with the accepted sites held, and must then not move at all. Last, each entry is judged by itself. */
#include "sweep/gate/gate.h"

#include "sweep/gate/entries.h"
#include "sweep/judge/ruling.h"
#include "sweep/symbols/anchors.h"

#include <stdlib.h>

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

static void judge_held(checking *state, trial *tried, const finding_of_run *held)
{
    tried->is_clean = held->verdict == VERDICT_REPRODUCIBLE;
    if (!held->counts)
        return;
    bool has_accepted = trials_farthest_accepted(state) != VERDICT_REPRODUCIBLE;
    if (has_accepted && trial_is_broken(state, tried, held)) {
        string_list_add_once(
            &state->result.notes,
            copy_text("the program breaks when its regions have teams of different sizes, so some "
                      "sizes were checked only against the accepted effects"));
        return;
    }
    tried->is_unholdable = has_accepted && !held->strict_excess && trial_is_unholdable(state, tried);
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

static void vary_others(checking *state)
{
    SCOPED trial_batch batch = {0};
    for (size_t next = 0, made = 0; next < state->trials.count; made += batch.count) {
        for (batch.count = 0; next < state->trials.count && batch.count < state->subject->pool->jobs; next++) {
            trial *each = &state->trials.items[next];
            if ((each->whole.counts || !each->is_stored) && !state->result.has_new[each->token.config])
                LIST_ADD(batch, each);
        }
        if (batch.count == 0 || !trials_may_go_on(state, made))
            return;
        SCOPED finding_of_run *found = trials_run(state, &batch, VARY_OTHERS, 0);
        for (size_t i = 0; i < batch.count; i++) {
            judge_held(state, batch.items[i], &found[i]);
            finding_of_run_free(&found[i]);
        }
    }
}

static void judge_entries(checking *state)
{
    for (size_t i = 0; i < state->accepted->entries.count; i++) {
        gate_finding finding = entries_judge(state, i);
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
        if (!each->whole.counts ||
            !(each->whole.excess || each->whole.verdict > trials_farthest_accepted(state)))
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
    bool has_accepted = trials_farthest_accepted(state) != VERDICT_REPRODUCIBLE ||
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
        finding_of_run found = trials_look_at(state, each);
        SCOPED char *detail = format_text("when run plainly: %s", found.example);
        if (found.excess || trials_farthest_accepted(state) != VERDICT_FAILS)
            add_new_elsewhere(state, VERDICT_FAILS, detail, token);
        finding_of_run_free(&found);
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
        if (state->subject->description->allows_races || entries_accept_race(state->accepted, each))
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
    trials_list(state);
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
        finding_of_run_free(&each->whole);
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
