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
    bool is_drift;           /* only last digits of the result move */
    inspection_entries held; /* digests, from the first phase that is still in question */
} inspector;

/* Phases of one token and rank, of which 0 is none. */
typedef struct {
    riffle_token token;
    uint32_t rank;      /* or RIFFLE_EVERY_RANK, until one differs */
    uint64_t equal;     /* far areas were seen to agree up to here, which is before `differing` */
    uint64_t differing; /* the first */
    uint64_t last;      /* that both runs reached */
    bool is_near;       /* what differs */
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
    for (size_t i = 0; i < count; i++)
        runs[1 + i] = experiment_for(state, tokens[i].token, wanted);
    experiments_inspect(state->series, entries, runs, 1 + count);
}

static bracket compare_rank(const inspector *state, bracket found, const inspection_entries *held,
                            const inspection_entries *amplified)
{
    for (phase_pair pair = {0}; phase_pair_next(&pair, held, amplified, found.rank);) {
        const riffle_phase_digests *a = pair.held, *b = pair.amplified;
        bool has_far = state->trusts_far && a->has_far && b->has_far, far_differs = has_far && a->far != b->far;
        if (!found.differing) {
            found.last = a->phase;
            found.is_near = a->near != b->near;
            found.differing = found.is_near || far_differs ? a->phase : 0;
        }
        if (far_differs)
            break;
        if (has_far || !state->trusts_far)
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
    uint32_t ranks = phase_pairs_count_ranks(held);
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

/* Fills in each bracket anew, for its token. Adds the held run's entries to `kept`, unless that is NULL. */
static void compare_digests(bracket *found, size_t count, inspection_entries *kept, const inspector *state,
                            riffle_inspection wanted)
{
    inspection_entries entries[1 + TOKENS];
    wanted.step = RIFFLE_INSPECT_DIGESTS;
    inspect(entries, state, found, count, wanted);
    for (size_t i = 0; i < count; i++)
        found[i] = compare_ranks(state, (bracket){found[i].token, wanted.rank, .equal = wanted.first - 1},
                                 &entries[0], &entries[1 + i]);
    for (size_t i = 0; kept && i < entries[0].count; i++) {
        LIST_ADD(*kept, entries[0].items[i]);
        entries[0].items[i].bytes = NULL;
    }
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
    compare_digests(&closer, 1, NULL, state,
                    (riffle_inspection){.first = known.equal + 1, end, stride, .rank = known.rank});
    known.equal = end;
    return closer.differing ? narrow(state, closer) : known;
}

static bracket find_phase(inspector *state, uint64_t first)
{
    bracket found = {.token = state->amplified.token};
    inspection_entries_free(&state->held);
    state->held = (inspection_entries){0};
    if (first <= EARLY_PHASES) {
        compare_digests(&found, 1, &state->held, state,
                        (riffle_inspection){.first = first, EARLY_PHASES, .rank = RIFFLE_EVERY_RANK});
        if (found.differing || found.last < EARLY_PHASES)
            return found;
        first = found.equal + 1;
    }
    compare_digests(&found, 1, &state->held, state,
                    (riffle_inspection){.first = first, first + MOST_PHASES, .rank = RIFFLE_EVERY_RANK});
    return found;
}

/* Only schedules share a team, and so one held run. Returns how many it has added. */
static size_t list_other_tokens(bracket *others, const inspector *state, const bracket *best, uint64_t floor)
{
    size_t count = 0;
    for (uint32_t index = 0; count < TOKENS - 1 && best->token.config == RIFFLE_CONFIG_SCHEDULE; index++) {
        riffle_token token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, index);
        if (token.seed != best->token.seed)
            others[count++] = (bracket){token, RIFFLE_EVERY_RANK, floor - 1, .differing = best->differing};
    }
    return count;
}

static bool may_look_earlier(const inspector *state, const bracket *best, uint64_t floor)
{
    return best->differing > floor && pool_seconds_left(state->series->subject->pool) >= 0;
}

/* Near digests do not depend on where a run began to look, so those of the held run serve again. */
static bracket find_earlier_in_near_areas(const inspector *state, bracket best, uint64_t floor)
{
    bracket others[TOKENS];
    experiment runs[TOKENS];
    inspection_entries entries[TOKENS];
    size_t count = may_look_earlier(state, &best, floor) ? list_other_tokens(others, state, &best, floor) : 0;
    riffle_inspection wanted = {.step = RIFFLE_INSPECT_DIGESTS,
                                floor,
                                best.differing - 1,
                                RIFFLE_NO_FAR_AREAS,
                                .rank = RIFFLE_EVERY_RANK};
    for (size_t i = 0; i < count; i++)
        runs[i] = experiment_for(state, others[i].token, wanted);
    if (count > 0)
        experiments_inspect(state->series, entries, runs, count);
    for (size_t i = 0; i < count; i++) {
        others[i].differing = 0;
        bracket own = compare_ranks(state, others[i], &state->held, &entries[i]);
        best = is_earlier(&own, &best) ? own : best;
        inspection_entries_free(&entries[i]);
    }
    return best;
}

/* Each round runs the tokens that may yet differ before the earliest phase so far, and looks at far areas just
 * before it. */
static bracket find_earlier_in_far_areas(const inspector *state, bracket best, uint64_t floor)
{
    bracket open[TOKENS] = {best};
    size_t count = 1 + list_other_tokens(open + 1, state, &best, floor);
    while (may_look_earlier(state, &best, floor)) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (open[i].differing && open[i].equal + 1 < best.differing)
                open[kept++] = open[i];
        if ((count = kept) == 0)
            break;
        compare_digests(
            open, count, NULL, state,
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

static bracket find_earliest_phase(inspector *state, uint64_t floor)
{
    bracket first = find_phase(state, floor);
    return first.is_near ? find_earlier_in_near_areas(state, first, floor)
                         : find_earlier_in_far_areas(state, narrow(state, first), floor);
}

/* Of the phase that differs. Far areas are compared from the phase `wanted.first` up to it. */
static differing_words compare_pieces(const inspector *state, const bracket *where, riffle_inspection wanted)
{
    inspection_entries entries[2];
    wanted.last = where->differing;
    wanted.rank = where->rank;
    inspect(entries, state, where, 1, wanted);
    uint32_t teams[2] = {experiments_baseline_team(state->series), where->token.team};
    differing_words found = differing_words_find(entries, teams);
    inspection_entries_free(&entries[0]);
    inspection_entries_free(&entries[1]);
    return found;
}

/* Where far areas turn out to have differed before that phase, it moves the bracket there. */
static differing_words find_words(const inspector *state, bracket *where, uint64_t floor)
{
    bool has_gap = state->trusts_far && where->equal + 1 < where->differing;
    differing_words found = compare_pieces(
        state, where, (riffle_inspection){.step = RIFFLE_INSPECT_PIECES, has_gap ? floor : where->differing});
    if (found.has_earlier_difference) {
        uint64_t later = where->differing;
        where->is_near = false;
        *where = narrow(state, *where);
        if (where->differing < later)
            found = compare_pieces(state, where,
                                   (riffle_inspection){.step = RIFFLE_INSPECT_PIECES, where->differing});
    }
    if (found.count > 0 || found.unread.size == 0)
        return found;
    return compare_pieces(
        state, where,
        (riffle_inspection){
            .step = RIFFLE_INSPECT_PIECE, where->differing, .area = found.unread.area, found.unread.offset});
}

/* With another team, bounds, counts and each thread's own storage differ as a matter of course. So without a
 * type only a rounding error tells anything, and a few integers do only where threads compete for them. */
static bool is_evidence_across_teams(const difference_facts *facts, const differing_word *word, uint32_t team)
{
    if (facts->is_slight)
        return facts->is_typed || word->changes_upper_half || differing_word_guess_type(word) == TYPE_F32;
    return facts->is_typed &&
           (facts->is_float || facts->writer.is_atomic || facts->writer.holds_lock || facts->words > team);
}

static void name_word(culprit *into, difference_facts *facts, const inspector *state, const bracket *where,
                      const differing_word *word)
{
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
        difference_name(into, facts, state->series->subject->symbols, word, &entries.items[entries.count - 1]);
    inspection_entries_free(&entries);
    if (into->first_difference.visit == 0)
        return;
    into->first_difference.token = where->token;
    if (where->rank > 0)
        append_text(&into->first_difference.variable, " of rank %" PRIu32, where->rank);
}

static difference_facts describe(culprit *into, const inspector *state, const bracket *where,
                                 const differing_words *found)
{
    /* Where terms cancel, rounding leaves few digits, so some values may look gross. */
    difference_facts facts = {found->count, found->slight_count,
                              .is_slight = 4 * found->slight_count >= 3 * found->count};
    name_word(into, &facts, state, where, facts.is_slight ? &found->first_slight : &found->first_gross);
    return into->first_difference.visit ? facts : (difference_facts){0};
}

/* Fills in nothing unless some word is evidence. */
static difference_facts describe_across_teams(culprit *into, const inspector *state, const bracket *where,
                                              const differing_words *found, bool may_be_gross)
{
    bool is_gross =
        may_be_gross && found->gross_across_teams.size > 0 && 4 * found->slight_count < 3 * found->count;
    const differing_word *word = is_gross ? &found->gross_across_teams : &found->slight_across_teams;
    difference_facts facts = {found->count, found->slight_count, .is_slight = !is_gross};
    culprit named = {0};
    if (word->size > 0)
        name_word(&named, &facts, state, where, word);
    if (!named.first_difference.visit || facts.is_slight == is_gross ||
        !is_evidence_across_teams(&facts, word, where->token.team)) {
        culprit_free(&named);
        return (difference_facts){.words = found->count};
    }
    into->first_difference = named.first_difference;
    into->statement = named.statement;
    return facts;
}

static difference_facts follow_leads(culprit *into, inspector *state, bool may_be_nested)
{
    difference_facts facts = {0};
    bracket where = {0};
    for (uint32_t leads = 0; leads < MOST_FALSE_LEADS && pool_seconds_left(state->series->subject->pool) >= 0;
         leads++) {
        uint64_t floor = where.differing + 1;
        state->trusts_far = leads + 1 < MOST_FALSE_LEADS;
        where = find_earliest_phase(state, floor);
        /* A region that has no phases of its own lies inside others. */
        if (leads == 0 && where.last == 0 && may_be_nested) {
            state->subject.scope = RIFFLE_SCOPE_OUTERMOST;
            where = find_earliest_phase(state, floor);
        }
        if (!where.differing)
            break;
        differing_words found = find_words(state, &where, floor);
        if (found.count == 0)
            continue;
        if (where.token.team == experiments_baseline_team(state->series))
            return describe(into, state, &where, &found);
        /* A gross difference may follow from an earlier one that was passed over. */
        facts = describe_across_teams(into, state, &where, &found, !state->is_drift && facts.words == 0);
        if (into->first_difference.visit)
            break;
    }
    return facts;
}

difference_facts first_difference_find(culprit *into, experiment_series *series, experiment amplified,
                                       size_t site, bool is_drift)
{
    const riffle_site *facts = &series->sites.items[site].facts;
    bool is_of_threads = facts->kind == RIFFLE_SITE_LOCK || facts->kind == RIFFLE_SITE_THREADS;
    if (series->is_noisy || !(site_has_phases(facts) || is_of_threads))
        return (difference_facts){0};
    inspector state = {
        series, amplified,
        .subject = {facts->id, .scope = is_of_threads ? RIFFLE_SCOPE_THREADS : RIFFLE_SCOPE_SITE},
        .is_drift = is_drift};
    difference_facts found = follow_leads(into, &state, facts->kind == RIFFLE_SITE_REGION);
    inspection_entries_free(&state.held);
    return found;
}
