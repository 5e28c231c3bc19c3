#include "sweep/gate/holding.h"

#include "sweep/search/blame/naming.h"
#include "sweep/symbols/anchors.h"

#include <stdlib.h>

/* Holding a site may lead the program to further ones. */
enum { MOST_ROUNDS = 8 };

static bool names_kind(const accepted_entry *entry, riffle_site_kind kind)
{
    return !entry->is_race && is_same_text(site_kind_name(entry->kind), site_kind_name(kind));
}

/* Returns whether it is new, and accepted. */
static bool meet(site_holder *holder, const run_site *site)
{
    const accepted_list *accepted = holder->accepted;
    if (MAP_FIND(holder->sites, site->facts.id))
        return false;
    met_site met = {site->facts.id, .kind = site->facts.kind};
    named_site named = {0};
    if (LIST_FIND(each, accepted->entries, names_kind(each, met.kind)))
        named =
            (met.kind >= RIFFLE_SITE_ALLOCATION ? naming_by_calls : naming_any)(holder->subject->symbols, site);
    for (size_t i = 0; i < accepted->entries.count; i++) {
        entry_match *match = &holder->matches[i];
        if (!names_kind(&accepted->entries.items[i], met.kind) ||
            !anchors_match_site(&accepted->entries.items[i], &named))
            continue;
        bit_set_add(&met.entries, i);
        if (!match->site.place.function)
            match->site = named_site_copy(&named);
        match->is_vague |=
            !is_same_text(match->site.address, named.address) ||
            (accepted->entries.items[i].at.code.count == 0 && match->site.place.line != named.place.line);
        match->has_run = true;
    }
    named_site_free(&named);
    MAP_ADD(holder->sites, met.id, met);
    return bit_set_size(&met.entries) > 0;
}

static bool is_step_of_threads(riffle_site_kind kind)
{
    return kind == RIFFLE_SITE_LOCK || kind == RIFFLE_SITE_THREADS;
}

/* Whatever reorders threads decides who reaches a lock first, and any block that moves may move the others. */
static bool is_bound(const site_holder *holder, riffle_site_kind kind)
{
    for (size_t i = 0; i < holder->accepted->entries.count; i++) {
        const accepted_entry *entry = &holder->accepted->entries.items[i];
        if (holder->matches[i].has_run &&
            (is_step_of_threads(kind) ? is_step_of_threads(entry->kind)
                                      : kind == RIFFLE_SITE_ALLOCATION && entry->cause == CAUSE_ADDRESS))
            return true;
    }
    return false;
}

static bool is_listed(const site_holder *holder, const met_site *site, variation varied, size_t entry)
{
    const accepted_entry *entries = holder->accepted->entries.items;
    bool is_accepted = bit_set_size(&site->entries) > 0;
    if (varied != VARY_ENTRY)
        return varied == VARY_OTHERS ? is_accepted : !is_accepted && is_bound(holder, site->kind);
    for (size_t i = 0; is_accepted && i < holder->accepted->entries.count; i++)
        if (bit_set_has(&site->entries, i) &&
            (i == entry || (entries[i].needs_partner && entries[entry].needs_partner)))
            return true;
    return false;
}

/* The caller frees it. */
static riffle_selection *select_sites(const site_holder *holder, variation varied, size_t entry)
{
    const run *baseline = holder->subject->baseline;
    riffle_selection *selection = need(calloc(1, sizeof *selection + holder->sites.count * sizeof(uint64_t)));
    selection->listed = varied == VARY_OTHERS ? RIFFLE_HOLD : RIFFLE_AMPLIFY;
    selection->others = varied == VARY_OTHERS ? RIFFLE_AMPLIFY : RIFFLE_HOLD;
    selection->baseline_team = baseline->token.team;
    selection->is_team_in_command = (baseline->saw & RIFFLE_SAW_TEAM_IN_COMMAND) != 0;
    FOR_EACH(site, holder->sites) {
        if (!is_listed(holder, site, varied, entry))
            continue;
        selection->sites[selection->count++] = site->id;
        selection->varies_team_queries |= varied == VARY_ENTRY && site->kind == RIFFLE_SITE_TEAM;
    }
    qsort(selection->sites, selection->count, sizeof(uint64_t), riffle_compare_site_ids);
    return selection;
}

/* Returns whether they have met accepted sites that the selection did not know. */
static bool run_once(site_holder *holder, run *ended, const riffle_token *tokens, size_t count,
                     const riffle_selection *selection)
{
    sweep_subject *subject = holder->subject;
    SCOPED run_request *requests = need(calloc(count, sizeof *requests));
    for (size_t i = 0; i < count; i++)
        requests[i] = (run_request){&subject->program, &tokens[i], 1, .selection = selection};
    bool is_made =
        !holder->problem->status && pool_run_all(subject->pool, ended, requests, count, holder->problem);
    bool has_learnt = false;
    for (size_t i = 0; i < count; i++) {
        if (!is_made)
            ended[i].outcome = RUN_UNTESTED;
        FOR_EACH(site, ended[i].sites)
            has_learnt |= meet(holder, site);
        race_list_merge(&holder->races, &ended[i].races, tokens[i]);
    }
    return has_learnt;
}

void holder_run(site_holder *holder, run *ended, const riffle_token *tokens, size_t count, variation varied,
                size_t entry)
{
    memset(ended, 0, count * sizeof *ended);
    for (uint32_t round = 1;; round++) {
        SCOPED riffle_selection *selection = select_sites(holder, varied, entry);
        if (!run_once(holder, ended, tokens, count, selection) || round == MOST_ROUNDS)
            return;
        for (size_t i = 0; i < count; i++)
            run_free(&ended[i]);
    }
}

void holder_open(site_holder *holder)
{
    holder->matches = need(calloc(holder->accepted->entries.count + 1, sizeof *holder->matches));
}

void holder_survey(site_holder *holder)
{
    const accepted_list *accepted = holder->accepted;
    const run *baseline = holder->subject->baseline;
    SCOPED riffle_selection *selection = select_sites(holder, VARY_BOUND, 0);
    selection->varies_team_queries = true;
    run ended = {0};
    run_once(holder, &ended, &baseline->token, 1, selection);
    run_free(&ended);
    /* A kernel with no twin is no site in any run. */
    for (size_t i = 0; i < accepted->entries.count; i++)
        holder->matches[i].has_run |=
            baseline->saw & RIFFLE_SAW_CUDA && (names_kind(&accepted->entries.items[i], RIFFLE_SITE_KERNEL) ||
                                                names_kind(&accepted->entries.items[i], RIFFLE_SITE_STREAM));
}

void holder_close(site_holder *holder)
{
    for (size_t i = 0; i < holder->accepted->entries.count; i++)
        named_site_free(&holder->matches[i].site);
    FOR_EACH(site, holder->sites)
        free(site->entries.items);
    MAP_FREE(holder->sites);
    free(holder->matches);
    race_list_free(&holder->races);
}
