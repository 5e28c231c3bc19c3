/* A word differs if the two runs leave it with other values, and at least one of them has changed it in this
 * phase. That leaves out what never had a value of the region's, such as the gaps in a frame. */
#include "sweep/search/blame/first_difference.h"

#include <math.h>
#include <stdlib.h>

/* A sum in another order seldom loses more than about half of its digits. */
#define SLIGHT_FOR_DOUBLES 1e-9
#define SLIGHT_FOR_FLOATS 1e-4

/* Integers, and pairs of them, look like numbers far outside this range. */
#define LARGEST_EVERYDAY 1e30

/* The storage of a few threads, each padded to its own cache lines, lies within this many bytes. */
enum { REACH_OF_OWN_STORAGE = 1024 };

/* A team of nine has an eighth more storage than one of eight. And among many unrelated floats, a few are
 * close. */
enum { NEGLIGIBLE_SHARE = 16 };

static double as_double(uint64_t word)
{
    double value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static double as_float(uint64_t word, uint32_t half)
{
    float value;
    memcpy(&value, (const char *)&word + half * sizeof value, sizeof value);
    return value;
}

static bool is_everyday(double value, double largest)
{
    return value == 0 || (fabs(value) > 1 / largest && fabs(value) < largest);
}

static bool are_close(double a, double b, double slight)
{
    return isnormal(a) && isnormal(b) && fabs(a - b) <= slight * fabs(a);
}

static bool is_slight_double(const differing_word *word)
{
    return are_close(as_double(word->values[0]), as_double(word->values[1]), SLIGHT_FOR_DOUBLES);
}

static bool is_slight(const differing_word *word)
{
    bool are_floats = true;
    for (uint32_t half = 0; half < 2; half++) {
        double a = as_float(word->values[0], half), b = as_float(word->values[1], half);
        are_floats &=
            !word->differs[half] || (is_everyday(a, LARGEST_EVERYDAY) && are_close(a, b, SLIGHT_FOR_FLOATS));
    }
    return are_floats || is_slight_double(word);
}

value_type differing_word_guess_type(const differing_word *word)
{
    double a = as_double(word->values[0]), b = as_double(word->values[1]);
    if (is_slight_double(word) && is_everyday(a, LARGEST_EVERYDAY * LARGEST_EVERYDAY))
        return TYPE_F64;
    if (!is_slight(word) && word->changes_upper_half && is_everyday(a, LARGEST_EVERYDAY) &&
        is_everyday(b, LARGEST_EVERYDAY))
        return TYPE_F64;
    uint32_t half = !word->differs[0];
    return is_everyday(as_float(word->values[0], half), LARGEST_EVERYDAY) &&
                   is_everyday(as_float(word->values[1], half), LARGEST_EVERYDAY)
               ? TYPE_F32
               : RIFFLE_TYPE_SIGNED + 4;
}

typedef struct {
    const char *before, *after;
} contents;

static contents contents_of(const riffle_memory_piece *piece)
{
    return (contents){(const char *)(piece + 1), (const char *)(piece + 1) + piece->size};
}

typedef struct {
    differing_words words;
    const uint32_t *teams;
    uint64_t larger_only; /* words that only the larger team has changed: the storage of its further threads */
    uint64_t by_both;
} comparison;

static bool counts_threads(const differing_word *word, const uint32_t teams[2])
{
    uint32_t shift = word->differs[0] ? 0 : 32;
    return (uint32_t)(word->values[0] >> shift) - teams[0] == (uint32_t)(word->values[1] >> shift) - teams[1];
}

/* `slight` is the first in this piece. */
static void weigh_across_teams(comparison *state, differing_word *slight, const differing_word *word,
                               const bool has_changed[2])
{
    differing_word *gross = &state->words.gross_across_teams;
    if (!has_changed[state->teams[1] < state->teams[0]]) {
        state->larger_only++;
        if (gross->area == word->area && gross->offset + REACH_OF_OWN_STORAGE > word->offset)
            *gross = (differing_word){0};
    }
    if (!has_changed[0] || !has_changed[1])
        return;
    state->by_both++;
    differing_word *first = is_slight(word) ? slight : gross;
    if (first->size == 0 && !counts_threads(word, state->teams))
        *first = *word;
}

static void compare_contents(comparison *state, const riffle_memory_piece *piece, const contents runs[2])
{
    differing_words *found = &state->words;
    differing_word slight = {0};
    uint64_t count = 0, slight_count = 0;
    for (size_t at = 0; at < piece->size; at += sizeof(uint64_t)) {
        size_t size = piece->size - at < sizeof(uint64_t) ? piece->size - at : sizeof(uint64_t);
        differing_word word = {piece->area, piece->offset + at, .size = size};
        uint64_t changed = 0;
        bool has_changed[2];
        for (size_t run = 0; run < 2; run++) {
            uint64_t before = 0;
            memcpy(&before, runs[run].before + at, size);
            memcpy(&word.values[run], runs[run].after + at, size);
            changed |= before ^ word.values[run];
            has_changed[run] = before != word.values[run];
        }
        for (uint32_t half = 0; half < 2; half++)
            word.differs[half] =
                (uint32_t)(changed >> 32 * half) && (uint32_t)((word.values[0] ^ word.values[1]) >> 32 * half);
        word.changes_upper_half = changed >> 32;
        if (!word.differs[0] && !word.differs[1])
            continue;
        if (is_slight(&word) && found->slight_count++ == 0)
            found->first_slight = word;
        if (!is_slight(&word) && found->count == found->slight_count)
            found->first_gross = word;
        found->count++;
        weigh_across_teams(state, &slight, &word, has_changed);
        count += has_changed[0] && has_changed[1];
        slight_count += has_changed[0] && has_changed[1] && is_slight(&word);
    }
    if (found->slight_across_teams.size == 0 && NEGLIGIBLE_SHARE * slight_count >= count)
        found->slight_across_teams = slight;
}

/* One of them is NULL where that run has not changed it, and so has kept what both began with. */
static void compare_piece(comparison *state, const riffle_memory_piece *pieces[2])
{
    differing_words *found = &state->words;
    const riffle_memory_piece *any = pieces[0] ?: pieces[1], *other = pieces[1] ?: pieces[0];
    if (!any || !other || any->size != other->size ||
        (!any->has_contents && any != other && any->digest == other->digest))
        return;
    if (!any->has_contents || !other->has_contents) {
        found->unread = found->unread.size ? found->unread : *any;
        return;
    }
    contents runs[2];
    for (size_t run = 0; run < 2; run++)
        runs[run] = pieces[run] ? contents_of(pieces[run])
                                : (contents){contents_of(any).before, contents_of(any).before};
    compare_contents(state, any, runs);
}

static int compare_places(const void *first, const void *second)
{
    const riffle_memory_piece *a = ((const inspection_entry *)first)->bytes,
                              *b = ((const inspection_entry *)second)->bytes;
    return a->area != b->area ? (a->area > b->area) - (a->area < b->area)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

static bool is_whole(const inspection_entry *entry)
{
    const riffle_memory_piece *piece = entry->bytes;
    return entry->size >= sizeof *piece &&
           entry->size - sizeof *piece == (piece->has_contents ? 2 * piece->size : 0);
}

differing_words differing_words_find(inspection_entries pieces[2], const uint32_t teams[2])
{
    comparison state = {.teams = teams};
    uint64_t earlier[2] = {0};
    for (inspection_entries *run = pieces; run < pieces + 2; run++) {
        if (run->count == 0 || LIST_FIND(each, *run, !is_whole(each)) ||
            run->items[run->count - 1].size != sizeof(riffle_memory_piece) ||
            ((const riffle_memory_piece *)run->items[run->count - 1].bytes)->size != 0)
            return state.words;
        earlier[run - pieces] = ((const riffle_memory_piece *)run->items[run->count - 1].bytes)->digest;
        qsort(run->items, run->count, sizeof *run->items, compare_places);
    }
    state.words.has_earlier_difference = earlier[0] != earlier[1];
    /* Each list ends with a piece of no size, which sorts last. */
    for (size_t a = 0, b = 0; a < pieces[0].count && b < pieces[1].count;) {
        int32_t order = compare_places(&pieces[0].items[a], &pieces[1].items[b]);
        compare_piece(&state, (const riffle_memory_piece *[]){order <= 0 ? pieces[0].items[a].bytes : NULL,
                                                              order >= 0 ? pieces[1].items[b].bytes : NULL});
        a += order <= 0;
        b += order >= 0;
    }
    if (NEGLIGIBLE_SHARE * state.larger_only >= state.by_both)
        state.words.gross_across_teams = (differing_word){0};
    return state.words;
}
