#include "sweep/search/blame/bisect.h"

typedef LIST(size_t) index_list;

static bit_set with_first(const bit_set *sites, const index_list *more, size_t count)
{
    bit_set joined = bit_set_copy(sites);
    for (size_t i = 0; i < count; i++)
        bit_set_add(&joined, more->items[i]);
    return joined;
}

static bool holds_with_first(searching *state, const bit_set *sites, const index_list *more, size_t count,
                             bool (*holds)(searching *, const bit_set *))
{
    bit_set tried = with_first(sites, more, count);
    bool result = holds(state, &tried);
    free(tried.items);
    return result;
}

/* The sites that are still in question, apart from `taken`. */
static index_list free_sites(const searching *state, const bit_set *taken)
{
    index_list sites = {0};
    for (size_t i = 0; i < state->observed->sites.count; i++)
        if (search_applies(state->token.config, &state->observed->sites.items[i].facts) &&
            !bit_set_has(&state->found.culprits, i) && !bit_set_has(&state->tied, i) && !bit_set_has(taken, i))
            LIST_ADD(sites, i);
    return sites;
}

bool bisect_grow(searching *state, bit_set *chosen, bool (*holds)(searching *, const bit_set *))
{
    index_list candidates = free_sites(state, chosen);
    bool can = candidates.count > 0 && holds_with_first(state, chosen, &candidates, candidates.count, holds);
    for (size_t enough = candidates.count; can && enough > 0 && !holds(state, chosen); enough--) {
        for (size_t too_few = 0; enough - too_few > 1;) {
            size_t middle = too_few + (enough - too_few) / 2;
            *(holds_with_first(state, chosen, &candidates, middle, holds) ? &enough : &too_few) = middle;
        }
        bit_set_add(chosen, candidates.items[enough - 1]);
    }
    free(candidates.items);
    return can;
}

void bisect_accuse(searching *state, culprit_group group)
{
    bit_set_add_all(&state->found.culprits, &group.sites);
    LIST_ADD(state->found.groups, group);
}
