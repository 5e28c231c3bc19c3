/* Culprits are told to the user as they come. A run that an interruption has prevented looks like one that kept
 * the result, so only those that were told before it can be trusted. */
#include "sweep/search/blame/naming.h"
#include "sweep/search/blame/search.h"

void news_tell(const searching *state, const culprit *found)
{
    if (state->listener && !state->series->problem->status)
        state->listener(state->series->subject, found);
}

static void tell_sites(searching *state)
{
    const experiment_series *series = state->series;
    for (size_t i = 0; i < series->sites.count; i++) {
        if (!bit_set_has(&state->culprits, i) || bit_set_has(&state->told.sites, i))
            continue;
        bit_set_add(&state->told.sites, i);
        culprit named = {.site = naming_any(series->subject->symbols, &series->sites.items[i])};
        news_tell(state, &named);
        culprit_free(&named);
    }
}

void news_catch_up(searching *state)
{
    if (state->series->problem->status)
        return;
    tell_sites(state);
    while (state->told.launches < state->launch_culprits.count)
        news_tell(state, &state->launch_culprits.items[state->told.launches++]);
    while (state->told.queries < state->query_culprits.count)
        news_tell(state, &state->query_culprits.items[state->told.queries++]);
}

void news_drop_untold(searching *state)
{
    free(state->culprits.items);
    state->culprits = bit_set_copy(&state->told.sites);
    while (state->launch_culprits.count > state->told.launches)
        culprit_free(&state->launch_culprits.items[--state->launch_culprits.count]);
    while (state->query_culprits.count > state->told.queries)
        culprit_free(&state->query_culprits.items[--state->query_culprits.count]);
}
