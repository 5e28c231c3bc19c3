/* The usual dynamic programme over two sequences (Needleman and Wunsch, 1970). */
#include "sweep/compare/line_pool.h"

#include "sweep/formats/numbers.h"

#include <stdlib.h>
#include <sys/param.h>

/* What a pair is worth. The more letters two equal terms have, the less likely it is that they met by chance.
 */
enum { UNFIT = -1, TIMER_PAIR = 2, VALUE_PAIR = 4, NEAR_PAIR = 6, EQUAL_PAIR = 8, MOST_FOR_LETTERS = 16 };

#define NEAR_ERROR 1e-3

static int32_t worth(text_token a, text_token b, bool is_timer)
{
    bool is_value = text_is_value(a);
    if (is_value != text_is_value(b))
        return UNFIT;
    if (is_timer)
        return TIMER_PAIR;
    if (text_are_same(a, b) || (!is_value && line_differ_only_in_plural(a, b)))
        return EQUAL_PAIR + (int32_t)(a.length < MOST_FOR_LETTERS ? a.length : MOST_FOR_LETTERS);
    if (!is_value)
        return UNFIT;
    bool is_near = a.kind == TEXT_REAL && b.kind == TEXT_REAL &&
                   number_error_of(number_value(a), number_value(b)).relative < NEAR_ERROR;
    return is_near ? NEAR_PAIR : VALUE_PAIR;
}

/* Terms that only the second line has belong beside a timer, so elsewhere they cost a little. */
static int32_t cost_of_insertion(const timer_mask *timers, uint32_t before, uint32_t width)
{
    return timers && !(before > 0 && timers->terms[before - 1]) && !(before < width && timers->terms[before]);
}

void align_terms(alignment *found, const text_line *a, const text_line *b, const timer_mask *timers)
{
    bool is_one_wording = a->wording == b->wording && a->width == b->width;
    for (uint32_t i = 0; i < a->width; i++)
        found->twins[i] = is_one_wording ? (uint16_t)i : ALIGN_NONE;
    if (is_one_wording)
        return;

    /* best[i * row + j] is the most that can be had from terms i and j onward. */
    size_t row = b->width + 1;
    SCOPED int32_t *best = need(calloc((a->width + 1) * row, sizeof *best));
    for (uint32_t i = a->width + 1; i-- > 0;) {
        for (uint32_t j = b->width; j-- > 0;) {
            int32_t *cell = &best[i * row + j];
            *cell = cell[1] - cost_of_insertion(timers, i, a->width);
            if (i == a->width)
                continue;
            int32_t pair = worth(line_term(a, i), line_term(b, j), timers && timers->terms[i]);
            *cell = MAX(MAX(*cell, cell[row]), pair == UNFIT ? INT32_MIN : pair + cell[row + 1]);
        }
    }
    for (uint32_t i = 0, j = 0; i < a->width && j < b->width;) {
        const int32_t *cell = &best[i * row + j];
        int32_t pair = worth(line_term(a, i), line_term(b, j), timers && timers->terms[i]);
        if (pair != UNFIT && *cell == pair + cell[row + 1])
            found->twins[i++] = (uint16_t)j++;
        else if (*cell == cell[row])
            i++;
        else
            j++;
    }
}

void align_carry_mask(timer_mask *mask, const text_line *b, const text_line *a, const timer_mask *timers,
                      const alignment *places)
{
    mask->punctuation = true;
    for (uint32_t term = 0; term < b->width; term++)
        mask->terms[term] = true;
    for (uint32_t term = 0; term < a->width; term++)
        if (places->twins[term] != ALIGN_NONE)
            mask->terms[places->twins[term]] = timers->terms[term];
}

/* Counts the words that have a twin, and the terms that have none and are no number with its unit, such as "3
 * ops/s". */
static void count_words(uint32_t *shared, uint32_t *own, const text_line *line, const text_line *other)
{
    alignment found;
    align_terms(&found, line, other, NULL);
    uint32_t values = 0, units = 0;
    bool is_unit = false;
    for (uint32_t i = 0; i < line->width; i++) {
        text_token term = line_term(line, i);
        is_unit = i > 0 && (line_has_value(line, i - 1) || (is_unit && term.blanks == 0));
        if (found.twins[i] != ALIGN_NONE)
            *shared += !text_is_value(term);
        else if (text_is_value(term))
            values++;
        else if (is_unit)
            units++;
        else
            ++*own;
    }
    *own += values > units ? values - units : 0;
}

bool align_are_alike(const text_line *a, const text_line *b, likeness wanted)
{
    uint32_t shared = 0, own = 0;
    count_words(&shared, &own, a, b);
    count_words(&shared, &own, b, a);
    return a->width > 0 && b->width > 0 && own <= (wanted == ALIKE_BUT_FOR_UNITS ? 0 : shared);
}
