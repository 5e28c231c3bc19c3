#include "sweep/gate/proposal.h"

#include "sweep/gate/effects.h"
#include "sweep/gate/holding.h"
#include "sweep/model/plan.h"
#include "sweep/symbols/anchors.h"

#include <stdlib.h>

enum { ENOUGH_MOVED = 8, MOST_FURTHER_RUNS = 12 };

/* To tell how often each of several culprits shows: for one of them, and for all. */
enum { RUNS_ALONE = 4, MOST_RUNS_ALONE = 16 };

typedef struct {
    riffle_token token;
    bool has_moved;
} sample;

typedef struct {
    sweep_subject *subject;
    movement_gauge gauge;
    effect_survey effects;
    LIST(sample) samples;
    uint32_t moved;
    verdict farthest;
    race_list races;
} surveying;

static void add_sample(surveying *state, const run *ended)
{
    bool is_plain = ended->token.config == RIFFLE_CONFIG_REPEAT;
    if (ended->token.config == RIFFLE_CONFIG_BASELINE || (is_plain && !run_has_failed(ended)))
        return;
    movement moved = movement_measure(&state->gauge, ended);
    bool has_moved = verdict_has_moved(moved.verdict);
    effects_survey(&state->effects, &moved);
    if (!is_plain && moved.verdict != VERDICT_UNTESTED)
        LIST_ADD(state->samples, (sample){ended->token, has_moved});
    state->moved += has_moved;
    state->farthest = has_moved && moved.verdict > state->farthest ? moved.verdict : state->farthest;
    movement_free(&moved);
}

static bool is_among_samples(const surveying *state, riffle_token token)
{
    return LIST_FIND(each, state->samples,
                     each->token.config == token.config && each->token.seed == token.seed);
}

/* Each culprit's own token, and then the next ones of the configurations in which any shows. */
static uint32_t make_further_runs(surveying *state, const blame_result *blame, problem *found)
{
    sweep_subject *subject = state->subject;
    SCOPED LIST(riffle_token) tokens = {0};
    FOR_EACH(each, blame->culprits) {
        riffle_token token = each->token;
        token.sources = 0;
        if (!each->is_tolerated && !is_among_samples(state, token) &&
            !LIST_FIND(listed, tokens, listed->config == token.config && listed->seed == token.seed))
            LIST_ADD(tokens, token);
    }
    size_t needed = tokens.count;
    for (uint32_t index = 0; index < subject->options->runs && tokens.count < MOST_FURTHER_RUNS; index++)
        for (riffle_config config = RIFFLE_CONFIG_GEOMETRY; config < RIFFLE_CONFIG_COUNT; config++)
            if (LIST_FIND(each, blame->culprits,
                          each->depends_on[config] && !each->is_tolerated && each->verdict != VERDICT_FAILS) &&
                !store_find_run(subject->store, config, index))
                LIST_ADD(tokens, plan_token(subject->options, config, index, subject->baseline));
    uint32_t made = 0;
    while (made < tokens.count && (made < needed || state->moved < ENOUGH_MOVED) &&
           pool_seconds_left(subject->pool) > 0) {
        size_t count = tokens.count - made < subject->pool->jobs ? tokens.count - made : subject->pool->jobs;
        SCOPED run_request *requests = need(calloc(count, sizeof *requests));
        SCOPED run *ended = need(calloc(count, sizeof *ended));
        for (size_t i = 0; i < count; i++) {
            tokens.items[made].may_overlap = subject->program.needs_overlap;
            requests[i] = (run_request){&subject->program, &tokens.items[made++], .count = 1};
        }
        if (!pool_run_all(subject->pool, ended, requests, count, found))
            break;
        for (size_t i = 0; i < count; i++) {
            add_sample(state, &ended[i]);
            race_list_merge(&state->races, &ended[i].races, ended[i].token);
            run_free(&ended[i]);
        }
    }
    return made;
}

static bool is_own_alone(const accepted_list *proposal, const accepted_entry *entry, const riffle_token *token)
{
    return !LIST_FIND(other, proposal->entries, other != entry && token_varies_any(token, other->depends_on));
}

/* A run that moved tells of this entry only if no other can have moved it, or if it is made again with the
 * others held. Returns how many it has made again. */
static uint32_t count_sightings(surveying *state, site_holder *holder, accepted_list *proposal, size_t index,
                                uint32_t most_runs)
{
    accepted_entry *entry = &proposal->entries.items[index];
    riffle_token again[RUNS_ALONE];
    uint32_t moved = 0, steady = 0, told = 0, shown = 0, count = 0;
    FOR_EACH(each, state->samples) {
        if (!token_varies_any(&each->token, entry->depends_on))
            continue;
        moved += each->has_moved;
        steady += !each->has_moved;
        if (each->has_moved && is_own_alone(proposal, entry, &each->token))
            told++, shown++;
        else if (each->has_moved && count < most_runs &&
                 each->token.ranks == state->subject->baseline->token.ranks)
            again[count++] = each->token;
    }
    count = told < RUNS_ALONE && pool_seconds_left(state->subject->pool) > 0 ? count : 0;
    run ended[RUNS_ALONE];
    if (count > 0)
        holder_run(holder, ended, again, count, VARY_ENTRY, index);
    for (uint32_t i = 0; i < count; i++) {
        movement alone = movement_measure(&state->gauge, &ended[i]);
        told += alone.verdict != VERDICT_UNTESTED;
        shown += verdict_has_moved(alone.verdict);
        movement_free(&alone);
        run_free(&ended[i]);
    }
    /* The steady runs count in the same share as the others. Blame itself has seen it once. */
    uint32_t runs = told > 0 ? told + (steady * told + moved - 1) / moved : moved + steady;
    entry->seen = shown > 0 ? (sightings){shown, runs} : (sightings){1, runs + 1};
    return count;
}

static uint32_t count_all_sightings(surveying *state, accepted_list *proposal, bool may_run, problem *found)
{
    site_holder holder = {state->subject, proposal, .problem = found};
    holder_open(&holder);
    uint32_t made = 0;
    if (may_run && proposal->entries.count > 1) {
        holder_survey(&holder);
        made++;
    }
    for (size_t i = 0; i < proposal->entries.count; i++)
        made +=
            count_sightings(state, &holder, proposal, i, may_run && made <= MOST_RUNS_ALONE ? RUNS_ALONE : 0);
    holder_close(&holder);
    return made;
}

static void add_culprit(accepted_list *proposal, const surveying *state, const blame_result *blame,
                        const culprit *found)
{
    const named_site *site = &found->site;
    accepted_entry entry = {.kind = site->kind,
                            .at = anchor_make(&site->place, site->kind == RIFFLE_SITE_REGION),
                            .other = anchor_make(&site->caller, false),
                            .cause = found->cause,
                            .verdict = verdict_has_moved(found->verdict) ? found->verdict : VERDICT_DRIFTS,
                            .needs_partner = found->partners.count > 0};
    memcpy(entry.depends_on, found->depends_on, sizeof entry.depends_on);
    /* Any of them may have had a part in what none was seen to do alone. */
    if (!LIST_FIND(each, blame->culprits,
                   verdict_has_moved(each->verdict) && each->verdict >= state->farthest) &&
        state->farthest > entry.verdict)
        entry.verdict = state->farthest;
    if (code_anchor_is_given(&entry.at))
        accepted_add_entry(proposal, &entry);
    accepted_entry_free(&entry);
}

static void add_races(accepted_list *proposal, const surveying *state, const race_list *races)
{
    FOR_EACH(each, *races) {
        accepted_entry entry = {.is_race = true,
                                .at = anchor_make(&each->accesses[1].place, false),
                                .other = anchor_make(&each->accesses[0].place, false),
                                .verdict = VERDICT_DRIFTS};
        FOR_EACH_RUN(stored, state->gauge.stored) {
            bool counts = stored->token.config > RIFFLE_CONFIG_REPEAT;
            entry.seen.runs += counts;
            entry.seen.shown += counts && race_list_covers(&stored->races, each);
        }
        if (entry.seen.shown == 0)
            entry.seen = (sightings){1, entry.seen.runs + 1};
        if (code_anchor_is_given(&entry.at))
            accepted_add_entry(proposal, &entry);
        accepted_entry_free(&entry);
    }
}

static bool stands_for(const accepted_entry *given, const accepted_entry *proposed, const blame_result *blame,
                       const race_list *races)
{
    FOR_EACH(each, blame->culprits)
        if (anchors_match_site(given, &each->site) && anchors_match_site(proposed, &each->site))
            return true;
    FOR_EACH(each, *races) {
        bool are_alike = true;
        for (const race_access *access = each->accesses; access < each->accesses + COUNT_OF(each->accesses);
             access++)
            are_alike &= !access->place.function ||
                         (anchors_match_access(given, access) && anchors_match_access(proposed, access));
        if (are_alike)
            return true;
    }
    return false;
}

/* An entry that was found again takes its site's present text. */
static void keep_given(accepted_list *proposal, const accepted_list *given, const blame_result *blame,
                       const race_list *races)
{
    FOR_EACH(old, given->entries) {
        const accepted_entry *fresh = LIST_FIND(each, proposal->entries, stands_for(old, each, blame, races));
        accepted_entry kept = *old;
        if (fresh) {
            kept.at = fresh->at;
            kept.other = fresh->other;
        }
        accepted_add_entry(proposal, &kept);
    }
    FOR_EACH(effect, given->effects)
        accepted_add_effect(proposal, effect);
}

static void gather_races(race_list *all, const race_list *more)
{
    race_list_merge(all, more, (riffle_token){0});
}

accepted_list gate_propose(sweep_subject *subject, const sweep_summary *swept, blame_result *blame,
                           const accepted_list *given, problem *found)
{
    accepted_list proposal = {.has_effects = true};
    surveying state = {.subject = subject};
    if (subject->baseline->outcome != RUN_OK) {
        accepted_merge(&proposal, given);
        return proposal;
    }
    gauge_open(&state.gauge, subject);
    gather_races(&state.races, &swept->conclusion.races);
    gather_races(&state.races, &blame->conclusion.races);
    FOR_EACH(each, blame->culprits)
        gather_races(&state.races, &each->races);
    state.effects.has_garbage = LIST_FIND(each, blame->culprits, each->cause == CAUSE_UNINITIALISED);
    if (blame->culprits.count > 0) {
        FOR_EACH_RUN(each, state.gauge.stored)
            add_sample(&state, each);
        FOR_EACH(sum, swept->sums)
            if (!sum->overall.is_within_bound)
                LIST_ADD(state.effects.failures, movement_name_bound(sum->name));
    }
    /* On a GPU, blame is meant to take few runs. */
    bool may_run = !(subject->baseline->saw & RIFFLE_SAW_CUDA) && !found->status;
    if (may_run)
        blame->runs += make_further_runs(&state, blame, found);
    FOR_EACH(each, blame->culprits)
        add_culprit(&proposal, &state, blame, each);
    blame->runs += count_all_sightings(&state, &proposal, may_run, found);
    add_races(&proposal, &state, &state.races);
    effects_propose(&proposal, &state.effects, subject->options->test_name);
    keep_given(&proposal, given, blame, &state.races);
    race_list_free(&state.races);
    free(state.samples.items);
    gauge_close(&state.gauge);
    return proposal;
}
