/* Digests find the phase, the pieces of that phase give the word, and a last run names its writer. Each run
 * ends once it is past its phases. */
#include "sweep/search/blame/first_difference.h"

#include <inttypes.h>

/* Most differences come at once, so the first runs are short. */
enum { EARLY_PHASES = 8, MOST_PHASES = 1 << 17, SAMPLES_OF_A_GAP = 8 };

/* Digests may differ for what is no value of the region's, such as a process id that is stored between visits.
 */
enum { MOST_FALSE_LEADS = 3 };

/* One order often rounds as the baseline's does by chance, so others are tried on the phases before. Each costs
 * a run up to there. */
enum { TOKENS = 7 };

typedef struct {
    experiment_series *series;
    experiment amplified;
    riffle_inspection subject; /* what all its inspections share */
    bool trusts_far;
} inspector;

/* Phases of one token and rank, of which 0 is none. */
typedef struct {
    riffle_token token;
    uint32_t rank;      /* or RIFFLE_EVERY_RANK, until one differs */
    uint64_t equal;     /* far areas were seen to agree up to here, which is before `differing` */
    uint64_t differing; /* the first */
    uint64_t last;      /* that both runs reached */
    bool is_near;       /* what differs */
    bool spares_far;    /* where they are large */
} bracket;

static experiment experiment_for(const inspector *state, riffle_token token, riffle_inspection wanted)
{
    experiment made = state->amplified;
    made.token = token;
    made.inspection = wanted;
    made.inspection.site = state->subject.site;
    made.inspection.scope = state->subject.scope;
    return made;
}

/* The first entries are of a run with every site held, which is the same under each token. */
static void inspect(inspection_entries *entries, const inspector *state, const bracket *tokens, size_t count,
                    riffle_inspection wanted)
{
    experiment runs[1 + TOKENS] = {experiment_for(state, tokens[0].token, wanted)};
    runs[0].sites = (bit_set){0};
    for (size_t i = 0; i < count; i++) {
        runs[1 + i] = experiment_for(state, tokens[i].token, wanted);
        runs[1 + i].inspection.stride = tokens[i].spares_far ? UINT64_MAX : wanted.stride;
    }
    experiments_inspect(state->series, entries, runs, 1 + count);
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

static bracket compare_rank(const inspector *state, bracket found, const inspection_entries *held,
                            const inspection_entries *amplified)
{
    size_t cursors[2] = {0};
    const riffle_phase_digests *a, *b;
    bool has_spared = found.spares_far;
    while ((a = next_digests(&cursors[0], held, found.rank)) &&
           (b = next_digests(&cursors[1], amplified, found.rank))) {
        bool has_far = state->trusts_far && a->has_far && b->has_far, far_differs = has_far && a->far != b->far;
        if (!found.differing) {
            found.last = a->phase;
            found.is_near = a->near != b->near;
            found.differing = found.is_near || far_differs ? a->phase : 0;
        }
        has_spared &= !b->has_far;
        if (far_differs)
            break;
        if (has_far || has_spared || !state->trusts_far)
            found.equal = found.differing ? found.differing - 1 : a->phase;
    }
    return found;
}

static bool is_earlier(const bracket *a, const bracket *b)
{
    return a->differing && (!b->differing || a->differing < b->differing);
}

/* The lowest of the ranks that differ first. Where none does, what holds for them all. */
static bracket compare_ranks(const inspector *state, bracket blank, const inspection_entries *held,
                             const inspection_entries *amplified)
{
    uint32_t ranks = 0;
    FOR_EACH(entry, *held)
        ranks = entry->rank >= ranks ? entry->rank + 1 : ranks;
    bracket earliest = blank, all = blank;
    uint64_t least_equal = UINT64_MAX;
    for (blank.rank = 0; blank.rank < ranks; blank.rank++) {
        bracket own = compare_rank(state, blank, held, amplified);
        earliest = is_earlier(&own, &earliest) ? own : earliest;
        all.last = own.last > all.last ? own.last : all.last;
        least_equal = own.equal < own.last && own.equal < least_equal ? own.equal : least_equal;
    }
    if (all.last > 0)
        all.equal = least_equal < all.last ? least_equal : all.last;
    return earliest.differing ? earliest : all;
}

/* Fills in each bracket anew, for its token. */
static void compare_digests(bracket *found, size_t count, const inspector *state, riffle_inspection wanted)
{
    inspection_entries entries[1 + TOKENS];
    wanted.step = RIFFLE_INSPECT_DIGESTS;
    inspect(entries, state, found, count, wanted);
    for (size_t i = 0; i < count; i++)
        found[i] = compare_ranks(state,
                                 (bracket){found[i].token, wanted.rank, .equal = wanted.first - 1,
                                           .spares_far = found[i].spares_far},
                                 &entries[0], &entries[1 + i]);
    for (size_t i = 0; i <= count; i++)
        inspection_entries_free(&entries[i]);
}

/* Narrows the gap in which far areas were not looked at. Unless they are known to differ at its end, one look
 * there is likely to close it. */
static bracket narrow(const inspector *state, bracket known)
{
    uint64_t end = known.differing ? known.differing - 1 : known.last;
    if (end <= known.equal)
        return known;
    uint64_t gap = end - known.equal,
             stride = known.differing && !known.is_near ? (gap - 1) / SAMPLES_OF_A_GAP + 1 : gap;
    bracket closer = {.token = known.token};
    compare_digests(&closer, 1, state,
                    (riffle_inspection){.first = known.equal + 1, end, stride, .rank = known.rank});
    known.equal = end;
    return closer.differing ? narrow(state, closer) : known;
}

static bracket find_phase(const inspector *state, uint64_t first)
{
    bracket found = {.token = state->amplified.token};
    if (first <= EARLY_PHASES) {
        compare_digests(&found, 1, state,
                        (riffle_inspection){.first = first, EARLY_PHASES, .rank = RIFFLE_EVERY_RANK});
        if (found.differing || found.last < EARLY_PHASES)
            return found;
        first = found.equal + 1;
    }
    compare_digests(&found, 1, state,
                    (riffle_inspection){.first = first, first + MOST_PHASES, .rank = RIFFLE_EVERY_RANK});
    return found;
}

/* Each round runs the tokens that may yet differ before the earliest phase so far, and looks at far areas just
 * before it. Where the site's difference is near, the first token alone vouches for large far areas. */
static bracket find_earliest_phase(const inspector *state, uint64_t floor)
{
    bracket best = find_phase(state, floor);
    best = best.is_near ? best : narrow(state, best);
    bracket open[TOKENS] = {best};
    size_t count = 1;
    for (uint32_t index = 0; count < TOKENS && best.token.config == RIFFLE_CONFIG_SCHEDULE; index++) {
        riffle_token token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, index);
        if (token.seed != best.token.seed)
            open[count++] =
                (bracket){token, .equal = floor - 1, .differing = best.differing, .spares_far = best.is_near};
    }
    while (best.differing > floor && pool_seconds_left(state->series->subject->pool) >= 0) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (open[i].differing && open[i].equal + 1 < best.differing)
                open[kept++] = open[i];
        if ((count = kept) == 0)
            break;
        compare_digests(
            open, count, state,
            (riffle_inspection){
                .first = floor, best.differing - 1, best.differing - floor, .rank = RIFFLE_EVERY_RANK});
        bracket *earliest = open;
        for (size_t i = 0; i < count; i++)
            earliest = is_earlier(&open[i], earliest) ? &open[i] : earliest;
        if (earliest->differing)
            best = *earliest = earliest->is_near ? *earliest : narrow(state, *earliest);
    }
    return best;
}

static differing_words compare_pieces(const inspector *state, const bracket *where, riffle_inspection wanted)
{
    inspection_entries entries[2];
    wanted.first = wanted.last = where->differing;
    wanted.rank = where->rank;
    inspect(entries, state, where, 1, wanted);
    differing_words found = differing_words_find(entries);
    inspection_entries_free(&entries[0]);
    inspection_entries_free(&entries[1]);
    return found;
}

static differing_words find_words(const inspector *state, const bracket *where)
{
    differing_words found = compare_pieces(state, where, (riffle_inspection){.step = RIFFLE_INSPECT_PIECES});
    if (found.count > 0 || found.unread.size == 0)
        return found;
    return compare_pieces(
        state, where,
        (riffle_inspection){.step = RIFFLE_INSPECT_PIECE, .area = found.unread.area, found.unread.offset});
}

static difference_facts describe(culprit *into, const inspector *state, const bracket *where,
                                 const differing_words *found)
{
    /* Where terms cancel, rounding leaves few digits, so some values may look gross. */
    difference_facts facts = {found->count, found->slight_count,
                              .is_slight = 4 * found->slight_count >= 3 * found->count};
    const differing_word *word = facts.is_slight ? &found->first_slight : &found->first_gross;
    bool is_half = differing_word_guess_type(word) != TYPE_F64;
    experiment watched =
        experiment_for(state, where->token,
                       (riffle_inspection){.step = RIFFLE_INSPECT_WRITER,
                                           where->differing,
                                           where->differing,
                                           .area = word->area,
                                           word->offset + (is_half && !word->differs[0] ? 4 : 0),
                                           is_half ? 4 : 8,
                                           where->rank});
    inspection_entries entries;
    experiments_inspect(state->series, &entries, &watched, 1);
    if (entries.count > 0)
        difference_name(into, &facts, state->series->subject->symbols, word, &entries.items[entries.count - 1]);
    inspection_entries_free(&entries);
    if (into->first_difference.visit == 0)
        return (difference_facts){0};
    into->first_difference.token = where->token;
    if (where->rank > 0)
        append_text(&into->first_difference.variable, " of rank %" PRIu32, where->rank);
    return facts;
}

difference_facts first_difference_find(culprit *into, experiment_series *series, experiment amplified,
                                       size_t site)
{
    const riffle_site *facts = &series->sites.items[site].facts;
    bool is_of_threads = facts->kind == RIFFLE_SITE_LOCK || facts->kind == RIFFLE_SITE_THREADS,
         is_in_mpi = facts->kind == RIFFLE_SITE_REDUCTION || facts->kind == RIFFLE_SITE_RECEIVE;
    if (series->is_noisy || !(facts->kind == RIFFLE_SITE_REGION || is_of_threads || is_in_mpi))
        return (difference_facts){0};
    inspector state = {
        series, amplified,
        .subject = {facts->id, .scope = is_of_threads ? RIFFLE_SCOPE_THREADS : RIFFLE_SCOPE_SITE}};
    bracket where = {0};
    for (uint32_t leads = 0; leads < MOST_FALSE_LEADS && pool_seconds_left(series->subject->pool) >= 0;
         leads++) {
        state.trusts_far = leads + 1 < MOST_FALSE_LEADS;
        where = find_earliest_phase(&state, where.differing + 1);
        /* A region that has no phases of its own lies inside others. */
        if (leads == 0 && where.last == 0 && facts->kind == RIFFLE_SITE_REGION) {
            state.subject.scope = RIFFLE_SCOPE_OUTERMOST;
            where = find_earliest_phase(&state, 1);
        }
        if (!where.differing)
            break;
        differing_words found = find_words(&state, &where);
        if (found.count > 0)
            return describe(into, &state, &where, &found);
    }
    return (difference_facts){0};
}
