#include "sweep/compare/walk.h"

#include "sweep/formats/machine_words.h"

#include <math.h>

typedef struct {
    const text_line *expected, *found;
    const text_marks *marks;
    timer_mask mask;
    pair_visitor visit;
    void *context;
} line_walk;

static text_token token_at(const text_line *line, uint32_t place)
{
    return place < line->count ? line->tokens[place] : (text_token){.kind = TEXT_LINE_END, .start = ""};
}

token_pair walk_pair_at(const text_line *line, uint32_t place, text_token found)
{
    return (token_pair){.line = line,
                        .place = place,
                        .expected = token_at(line, place),
                        .found = found,
                        .index = line->first_index + place,
                        .line_number = line->number,
                        .origin = line->origins && place < line->count ? line->origins[place]
                                                                       : (value_origin){.step = NAN}};
}

static bool visit_places(const line_walk *walk, uint32_t expected, uint32_t found, bool is_timer)
{
    token_pair pair = walk_pair_at(walk->expected, expected, token_at(walk->found, found));
    pair.is_timer = is_timer;
    return walk->visit(walk->context, &pair);
}

static bool walk_tokens(const line_walk *walk)
{
    const text_line *expected = walk->expected, *found = walk->found;
    for (uint32_t place = 0, term = 0; place < expected->count || place < found->count; place++) {
        bool is_term = term < expected->width && expected->terms[term] == place;
        bool is_timer = is_term && walk->mask.terms[term++] && place < found->count &&
                        text_is_value(expected->tokens[place]) == text_is_value(found->tokens[place]);
        if (!visit_places(walk, place, place, is_timer))
            return false;
    }
    return true;
}

/* Whether the clock can have added these terms, just before that term of the reference. */
static bool is_added_by_clock(const line_walk *walk, uint32_t from, uint32_t to, uint32_t before)
{
    bool has_reason = from == to || (before > 0 && walk->mask.terms[before - 1]) ||
                      (before < walk->expected->width && walk->mask.terms[before]);
    for (uint32_t term = from; term < to; term++) {
        if (!marks_allow_term(walk->marks, walk->found, term))
            return false;
        has_reason |= marks_have_unit(walk->marks, line_term(walk->found, term));
    }
    return has_reason;
}

static uint32_t place_of(const text_line *line, uint32_t term)
{
    return term < line->width ? line->terms[term] : line->count;
}

static bool walk_terms(const line_walk *walk)
{
    const text_line *expected = walk->expected, *found = walk->found;
    alignment places;
    align_terms(&places, expected, found, &walk->mask);
    for (uint32_t term = 0, next = 0; term <= expected->width; term++) {
        uint32_t twin = term < expected->width ? places.twins[term] : found->width;
        if (twin == ALIGN_NONE && walk->mask.terms[term])
            continue;
        if (twin == ALIGN_NONE || !is_added_by_clock(walk, next, twin, term)) {
            /* The visitor is told what stands there, or that nothing does, and the texts are out of step. */
            bool is_telling = term == expected->width || next == found->width ||
                              !text_are_same(line_term(expected, term), line_term(found, next));
            visit_places(walk, place_of(expected, term), is_telling ? place_of(found, next) : found->count,
                         false);
            return false;
        }
        if (term < expected->width &&
            !visit_places(walk, expected->terms[term], found->terms[twin], walk->mask.terms[term]))
            return false;
        next = twin + 1;
    }
    return true;
}

bool walk_lines(const marked_reader *expected, const text_line *found, pair_visitor visit, void *context)
{
    line_walk walk;
    walk.expected = &expected->lines.line;
    walk.found = found;
    walk.marks = expected->marks;
    walk.visit = visit;
    walk.context = context;
    marks_fill_mask(&walk.mask, expected->found, walk.expected, expected->ordinal);
    bool is_elastic = walk.expected->wording == found->wording
                          ? walk.mask.punctuation
                          : expected->found && expected->found->is_reworded;
    return is_elastic ? walk_terms(&walk) : walk_tokens(&walk);
}

const text_line *walk_to_next_line(marked_reader *reader, line_pool *passed)
{
    const text_line *line;
    while ((line = marked_next(reader)) && marked_is_progress(reader))
        if (passed)
            marked_add_to_pool(passed, reader);
    return line;
}

/* Its words may have changed with a result, as from "OpenMP check passed" to "OpenMP check failed". */
static bool are_one_message(const text_line *a, const text_line *b)
{
    if (!a || !b || a->wording == b->wording)
        return a && b;
    if (a->width == 0 || b->width == 0 || machine_words_subjects(a) != machine_words_subjects(b))
        return false;
    return text_are_same(line_term(a, 0), line_term(b, 0)) || (line_has_value(a, 0) && line_has_value(b, 0)) ||
           align_are_alike(a, b, ALIKE_IN_MOST_WORDS);
}

static bool has_real(const text_line *line)
{
    for (uint32_t term = 0; term < line->width; term++)
        if (line_term(line, term).kind == TEXT_REAL)
            return true;
    return false;
}

static bool is_remark(const walk_side *side)
{
    return side->line && machine_words_appear_in(side->line) && !has_real(side->line);
}

/* A remark goes on in the lines that are indented further. */
static bool goes_on(const walk_side *side, size_t indent)
{
    return side->line && side->line->count > 0 && side->line->tokens[0].blanks > indent &&
           !has_real(side->line);
}

static bool is_empty(const walk_side *side)
{
    return side->line && side->line->count == 0;
}

char *walk_past_remarks(walk_side *expected, walk_side *found)
{
    char *first = NULL;
    walk_side *last = NULL;
    size_t indent = 0;
    while (!are_one_message(expected->line, found->line)) {
        walk_side *side;
        if (last && goes_on(last, indent)) {
            side = last;
        } else if (is_remark(expected) || is_remark(found)) {
            side = last = is_remark(expected) ? expected : found;
            indent = side->line->tokens[0].blanks;
            first = first ? first : line_show(side->line, 0);
        } else if (is_empty(expected) || is_empty(found)) {
            side = is_empty(expected) ? expected : found;
            last = NULL;
        } else {
            break;
        }
        side->line = walk_to_next_line(side->reader, side->progress);
    }
    return first;
}
