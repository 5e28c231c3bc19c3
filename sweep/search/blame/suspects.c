/* Points at sites by the first difference: two runs take digests of memory after every region and call of MPI,
 * one with all sites held and one with them amplified. A site may change memory and not the result, so a
 * suspect is only where the search begins. */
#include "sweep/search/blame/search.h"

#include "sweep/search/blame/first_difference.h"

/* Most differences come early, and the runs end here. */
enum { PHASES = 4096 };

/* Pointing takes two runs and one for each suspect, and a bisection of this many takes as long. */
enum { FEW_SITES = 4 };

typedef struct {
    uint64_t phase;
    size_t site;
} suspect;

typedef struct {
    const experiment_series *series;
    const bit_set *candidates;
    suspect earliest[MOST_SUSPECTS]; /* in order; a phase of 0 is none */
} lineup;

static void add_suspect(lineup *found, const riffle_phase_digests *digests)
{
    suspect next = {digests->phase, experiments_index_of(found->series, digests->site)};
    if (!bit_set_has(found->candidates, next.site))
        return;
    for (suspect *each = found->earliest; each < found->earliest + MOST_SUSPECTS && next.phase; each++) {
        bool is_same = each->phase && each->site == next.site;
        if (!each->phase || next.phase < each->phase) {
            suspect later = *each;
            *each = next;
            next = later;
        }
        if (is_same)
            return;
    }
}

/* Far digests add up, so the two runs' difference changes in each phase that adds to it. After phases with no
 * such digest, it is not known which did. */
static void find_in_rank(lineup *found, const inspection_entries *held, const inspection_entries *amplified,
                         uint32_t rank)
{
    uint64_t apart = 0;
    bool is_known = true;
    for (phase_pair pair = {0};
         phase_pair_next(&pair, held, amplified, rank) && pair.held->site == pair.amplified->site;) {
        bool has_far = pair.held->has_far && pair.amplified->has_far;
        uint64_t now = pair.held->far - pair.amplified->far;
        if (pair.held->near != pair.amplified->near || (has_far && is_known && now != apart))
            add_suspect(found, pair.held);
        apart = now;
        is_known = has_far;
    }
}

/* The held run depends on the token only by the team size that the program is told, so it serves again. */
static inspection_entries inspect(searching *state, const bit_set *candidates)
{
    experiment runs[2] = {{state->token, *candidates, .exact = state->exact,
                           .inspection = {1, RIFFLE_INSPECT_DIGESTS, 1, PHASES, .rank = RIFFLE_EVERY_RANK,
                                          RIFFLE_SCOPE_EVERY_SITE}}};
    runs[1] = runs[0];
    runs[1].sites = (bit_set){0};
    bool has_held = state->held_team == state->token.team;
    inspection_entries entries[2] = {0};
    if (!has_held || state->held_digests.count > 0)
        experiments_inspect(state->series, entries, runs, has_held ? 1 : 2);
    if (!has_held) {
        inspection_entries_free(&state->held_digests);
        state->held_digests = entries[1];
        state->held_team = state->token.team;
    }
    return entries[0];
}

size_t suspects_find(size_t suspects[MOST_SUSPECTS], searching *state, const bit_set *candidates)
{
    const experiment_series *series = state->series;
    size_t visible = 0, count = 0;
    for (size_t i = 0; i < series->sites.count; i++)
        visible += bit_set_has(candidates, i) && site_has_phases(&series->sites.items[i].facts);
    if (series->is_noisy || visible <= FEW_SITES)
        return 0;
    inspection_entries amplified = inspect(state, candidates);
    lineup found = {series, .candidates = candidates};
    for (uint32_t rank = 0, ranks = phase_pairs_count_ranks(&amplified); rank < ranks; rank++)
        find_in_rank(&found, &state->held_digests, &amplified, rank);
    inspection_entries_free(&amplified);
    for (; count < MOST_SUSPECTS && found.earliest[count].phase; count++)
        suspects[count] = found.earliest[count].site;
    return count;
}
