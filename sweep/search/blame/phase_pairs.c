#include "sweep/search/blame/first_difference.h"

bool site_has_phases(const riffle_site *site)
{
    return site->kind == RIFFLE_SITE_REGION || site->kind == RIFFLE_SITE_REDUCTION ||
           site->kind == RIFFLE_SITE_RECEIVE || site->kind == RIFFLE_SITE_ARRIVAL;
}

static const riffle_phase_digests *next_digests(size_t *cursor, const inspection_entries *entries,
                                                uint32_t rank)
{
    while (*cursor < entries->count) {
        const inspection_entry *entry = &entries->items[(*cursor)++];
        if (entry->rank == rank)
            return entry->size == sizeof(riffle_phase_digests) ? entry->bytes : NULL;
    }
    return NULL;
}

bool phase_pair_next(phase_pair *pair, const inspection_entries *held, const inspection_entries *amplified,
                     uint32_t rank)
{
    if (!(pair->amplified = next_digests(&pair->cursors[1], amplified, rank)))
        return false;
    do
        pair->held = next_digests(&pair->cursors[0], held, rank);
    while (pair->held && pair->held->phase < pair->amplified->phase);
    return pair->held && pair->held->phase == pair->amplified->phase;
}

uint32_t phase_pairs_count_ranks(const inspection_entries *entries)
{
    uint32_t ranks = 0;
    FOR_EACH(entry, *entries)
        ranks = entry->rank >= ranks ? entry->rank + 1 : ranks;
    return ranks;
}
