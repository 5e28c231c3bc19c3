#include "sweep/model/accepted.h"

#include "sweep/model/options.h"

#include <math.h>
#include <stdlib.h>

static code_anchor copy_anchor(const code_anchor *anchor)
{
    code_anchor copy = {source_place_copy(&anchor->place), copy_text(anchor->within),
                        .occurrence = anchor->occurrence, .occurrences = anchor->occurrences};
    string_list_add_copies(&copy.code, &anchor->code);
    return copy;
}

void code_anchor_free(code_anchor *anchor)
{
    source_place_free(&anchor->place);
    free(anchor->within);
    string_list_free(&anchor->code);
}

void accepted_entry_free(accepted_entry *entry)
{
    code_anchor_free(&entry->at);
    code_anchor_free(&entry->other);
    free(entry->reason);
}

static bool is_same_anchor(const code_anchor *a, const code_anchor *b)
{
    bool is_same = is_same_text(a->place.file, b->place.file) && a->place.line == b->place.line &&
                   (a->place.line || is_same_text(a->place.function, b->place.function));
    return is_same &&
           is_same_text(a->code.count ? a->code.items[0] : NULL, b->code.count ? b->code.items[0] : NULL);
}

static bool is_same_entry(const accepted_entry *a, const accepted_entry *b)
{
    if (a->is_race != b->is_race || !is_same_text(site_kind_name(a->kind), site_kind_name(b->kind)))
        return false;
    return (is_same_anchor(&a->at, &b->at) && is_same_anchor(&a->other, &b->other)) ||
           (a->is_race && is_same_anchor(&a->at, &b->other) && is_same_anchor(&a->other, &b->at));
}

void accepted_add_entry(accepted_list *list, const accepted_entry *entry)
{
    accepted_entry *known = LIST_FIND(each, list->entries, is_same_entry(each, entry));
    if (!known) {
        accepted_entry copy = *entry;
        copy.at = copy_anchor(&entry->at);
        copy.other = copy_anchor(&entry->other);
        copy.reason = copy_text(entry->reason);
        LIST_ADD(list->entries, copy);
        return;
    }
    if (!known->reason)
        known->reason = copy_text(entry->reason);
    known->verdict = entry->verdict > known->verdict ? entry->verdict : known->verdict;
    known->needs_partner |= entry->needs_partner;
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++)
        known->depends_on[config] |= entry->depends_on[config];
    /* Either test may be the one that later says that it is gone. */
    if (sightings_confidence(entry->seen, 1) < sightings_confidence(known->seen, 1))
        known->seen = entry->seen;
}

void accepted_add_effect(accepted_list *list, const accepted_effect *effect)
{
    list->has_effects = true;
    accepted_effect *known =
        LIST_FIND(each, list->effects,
                  is_same_text(each->name, effect->name) && is_same_text(each->output, effect->output) &&
                      is_same_text(each->test, effect->test) && is_same_text(each->failure, effect->failure));
    if (!known) {
        LIST_ADD(list->effects, (accepted_effect){copy_text(effect->failure), copy_text(effect->test),
                                                  copy_text(effect->output), copy_text(effect->name),
                                                  effect->may_diverge, effect->allowed});
        return;
    }
    known->may_diverge |= effect->may_diverge;
    known->allowed = (tolerances){fmax(known->allowed.relative, effect->allowed.relative),
                                  fmax(known->allowed.absolute, effect->allowed.absolute)};
}

void accepted_merge(accepted_list *list, const accepted_list *more)
{
    FOR_EACH(entry, more->entries)
        accepted_add_entry(list, entry);
    FOR_EACH(effect, more->effects)
        accepted_add_effect(list, effect);
    list->has_effects |= more->has_effects;
}

void accepted_free(accepted_list *list)
{
    FOR_EACH(entry, list->entries)
        accepted_entry_free(entry);
    FOR_EACH(effect, list->effects) {
        free(effect->failure);
        free(effect->test);
        free(effect->output);
        free(effect->name);
    }
    free(list->entries.items);
    free(list->effects.items);
    *list = (accepted_list){0};
}

/* Laplace's rule of succession. It allows for a share of runs that is itself known only roughly. */
static double chance_of_hiding_again(sightings seen, uint32_t hidden)
{
    return 1 - (seen.shown + 1.0) / ((double)seen.runs + hidden + 2);
}

double sightings_confidence(sightings seen, uint32_t runs)
{
    double hiding = 1;
    for (uint32_t i = 0; i < runs && seen.shown > 0; i++)
        hiding *= chance_of_hiding_again(seen, i);
    return 1 - hiding;
}

uint32_t sightings_runs_for(sightings seen, double confidence)
{
    double hiding = 1;
    for (uint32_t runs = 0; runs < MOST_RUNS && seen.shown > 0; runs++) {
        if (1 - hiding >= confidence)
            return runs;
        hiding *= chance_of_hiding_again(seen, runs);
    }
    return 0;
}
