#include "sweep/compare/line_pool.h"

#include <stdlib.h>

/* Of the lines that share one value, only this many on each side of the expected place are looked at. */
enum { MOST_CANDIDATES = 8 };

/* What an equal value is worth. A long fraction says more than all of a line's counters and ids. A short one
 * may be equal by chance, and a step tends to come first. */
enum { WORTH_OF_LONG = 1000, WORTH_OF_FIRST = 3, WORTH_OF_OTHER = 2, LONG_LETTERS = 8 };

/* Of the pool's values. The middle one is the first from the expected place on. */
typedef struct {
    size_t begin, middle, end;
} value_range;

typedef struct {
    const text_line *like;
    uint64_t place;
    pooled_line *best;
    uint64_t score;
    bool is_tied;
} nearest_search;

/* A value is filed twice: under its column, for the 100 of "100/100"; and under none, for other wordings. */
static uint64_t key_of(const text_line *line, uint32_t term, uint64_t family, bool has_column)
{
    return text_hash(has_column ? family + term + 1 : family, line_term(line, term));
}

void line_pool_add(line_pool *pool, const text_line *line, uint64_t family, uint64_t ordinal)
{
    size_t size = line_copy_size(line) + 2 * (sizeof(pooled_line) + 2 * sizeof(pooled_value) * line->width);
    pool->is_full |= size > pool->room;
    if (pool->is_full)
        return;
    pool->room -= size;
    MAP_ADD(pool->families, family, (pooled_family){0});
    line_indices *members = &MAP_FIND(pool->families, family)->members;
    for (uint32_t term = 0; term < line->width; term++) {
        if (!line_has_value(line, term))
            continue;
        LIST_ADD(pool->values, (pooled_value){key_of(line, term, family, false), pool->lines.count});
        LIST_ADD(pool->values, (pooled_value){key_of(line, term, family, true), pool->lines.count});
    }
    LIST_ADD(*members, pool->lines.count);
    LIST_ADD(pool->lines, (pooled_line){line_copy(line), family, ordinal, members->count - 1, false});
    pool->is_sorted = false;
}

void line_pool_free(line_pool *pool)
{
    FOR_EACH(each, pool->lines)
        line_free(&each->line);
    FOR_EACH(family, pool->families)
        free(family->members.items);
    free(pool->lines.items);
    free(pool->values.items);
    MAP_FREE(pool->families);
    *pool = (line_pool){0};
}

line_indices line_pool_members(const line_pool *pool, uint64_t family)
{
    const pooled_family *found = MAP_FIND(pool->families, family);
    return found ? found->members : (line_indices){0};
}

static int compare_values(const void *first, const void *second)
{
    const pooled_value *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static size_t first_from(const line_pool *pool, uint64_t key, uint64_t place)
{
    size_t low = 0;
    for (size_t high = pool->values.count; low < high;) {
        size_t middle = (low + high) / 2;
        const pooled_value *value = &pool->values.items[middle];
        if (value->key < key || (value->key == key && pool->lines.items[value->line].place < place))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static value_range range_of(line_pool *pool, uint64_t key, uint64_t place)
{
    if (!pool->is_sorted && pool->values.count > 1)
        qsort(pool->values.items, pool->values.count, sizeof *pool->values.items, compare_values);
    pool->is_sorted = true;
    return (value_range){first_from(pool, key, 0), first_from(pool, key, place),
                         first_from(pool, key, UINT64_MAX)};
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static void consider(nearest_search *search, pooled_line *candidate)
{
    if (candidate->is_taken || candidate == search->best)
        return;
    alignment found;
    align_terms(&found, search->like, &candidate->line, NULL);
    uint64_t score = 0;
    for (uint32_t term = 0, values = 0; term < search->like->width; term++) {
        text_token value = line_term(search->like, term);
        values += text_is_value(value);
        if (found.twins[term] == ALIGN_NONE || !text_is_value(value) ||
            !text_are_same(value, line_term(&candidate->line, found.twins[term])))
            continue;
        if (value.kind == TEXT_REAL && value.length >= LONG_LETTERS)
            score += WORTH_OF_LONG;
        else
            score += values == 1 ? WORTH_OF_FIRST : WORTH_OF_OTHER;
    }
    bool is_better = !search->best || score > search->score;
    search->is_tied = !is_better && (search->is_tied || score == search->score);
    if (is_better || (score == search->score && distance(candidate->place, search->place) <
                                                    distance(search->best->place, search->place))) {
        search->best = candidate;
        search->score = score;
    }
}

pooled_line *line_pool_find_nearest(line_pool *pool, bool *is_clear, const text_line *like, uint64_t family,
                                    uint64_t place)
{
    nearest_search search = {.like = like, .place = place};
    pooled_line *lines = pool->lines.items;
    line_indices members = line_pool_members(pool, family);
    size_t middle = place < members.count ? place : members.count;
    for (size_t i = middle > 2 ? middle - 2 : 0; i < members.count && i < middle + 2; i++)
        consider(&search, &lines[members.items[i]]);
    if (members.count > 0) {
        size_t *first = &MAP_FIND(pool->families, family)->first_free;
        while (*first + 1 < members.count && lines[members.items[*first]].is_taken)
            ++*first;
        consider(&search, &lines[members.items[*first]]);
    }
    for (uint32_t key = 0; search.best && key < 2 * like->width; key++) {
        if (!line_has_value(like, key / 2))
            continue;
        value_range range = range_of(pool, key_of(like, key / 2, family, key % 2), place);
        for (size_t i = range.middle; i < range.end && i < range.middle + MOST_CANDIDATES; i++)
            consider(&search, &lines[pool->values.items[i].line]);
        for (size_t i = range.middle; i > range.begin && i + MOST_CANDIDATES > range.middle; i--)
            consider(&search, &lines[pool->values.items[i - 1].line]);
    }
    *is_clear = search.score > 0 && !search.is_tied;
    return search.best;
}

static bool has_equal_values(const text_line *a, const text_line *b, const timer_mask *left_out)
{
    alignment found;
    align_terms(&found, a, b, left_out);
    for (uint32_t term = 0; term < a->width; term++)
        if (mask_leaves_value(left_out, a, term) &&
            (found.twins[term] == ALIGN_NONE ||
             !text_are_same(line_term(a, term), line_term(b, found.twins[term]))))
            return false;
    return true;
}

pooled_line *line_pool_find_equal(line_pool *pool, const pooled_line *like, const timer_mask *left_out)
{
    value_range rarest = {.end = SIZE_MAX};
    for (uint32_t term = 0; term < like->line.width; term++) {
        if (!mask_leaves_value(left_out, &like->line, term))
            continue;
        value_range range = range_of(pool, key_of(&like->line, term, like->family, false), like->place);
        rarest = range.end - range.begin < rarest.end - rarest.begin ? range : rarest;
    }
    size_t count = rarest.end == SIZE_MAX ? 0 : rarest.end - rarest.begin;
    for (size_t i = 0; i < count; i++) {
        size_t at = rarest.begin + (rarest.middle - rarest.begin + i) % count;
        pooled_line *candidate = &pool->lines.items[pool->values.items[at].line];
        if (!candidate->is_taken && has_equal_values(&like->line, &candidate->line, left_out))
            return candidate;
    }
    return NULL;
}
