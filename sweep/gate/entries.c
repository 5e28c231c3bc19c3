#include "sweep/gate/entries.h"

#include "sweep/model/phrase.h"
#include "sweep/symbols/anchors.h"

#include <stdlib.h>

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
    if (finding->status == FINDING_NEW || trial_is_broken(state, tried, alone))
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
        if (batch.count == 0 || !trials_may_go_on(state, made))
            return;
        SCOPED finding_of_run *found = trials_run(state, &batch, VARY_ENTRY, index);
        for (size_t i = 0; i < batch.count; i++) {
            /* What goes too far may do so with no site varied. */
            if (found[i].counts && !batch.items[i]->is_clean &&
                state->result.has_new[batch.items[i]->token.config])
                batch.items[i]->is_unholdable = trial_moves_anyway(state, batch.items[i]);
            weigh(state, finding, batch.items[i], &found[i]);
            finding_of_run_free(&found[i]);
        }
    }
}

static bool is_accepted_access(const accepted_list *accepted, const race_access *access)
{
    return !access->place.function || LIST_FIND(each, accepted->entries, anchors_match_access(each, access));
}

bool entries_accept_race(const accepted_list *accepted, const race *witnessed)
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
            entries_accept_race(state->accepted, each));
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

gate_finding entries_judge(checking *state, size_t index)
{
    gate_finding finding = begin_finding(state, index);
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
    return finding;
}
