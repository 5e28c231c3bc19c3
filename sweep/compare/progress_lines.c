#include "sweep/compare/progress_lines.h"

#include <math.h>
#include <stdlib.h>

/* A number with more digits is a result, and not a step or a percentage. */
enum { MOST_DIGITS_OF_POSITION = 6 };

/* The same values, but for rounding. */
#define NEAR_ERROR 1e-5

/* Far less than the fast clock's lead over any run, and more than rounding explains. */
#define TIMER_FACTOR 10

/* A line's values, less its timers and ids. */
typedef struct {
    const text_line *line;
    uint64_t first_index;  /* for the reference's count of differing values */
    LIST(uint16_t) places; /* among its tokens */
} report;

typedef LIST(report) report_list;

/* The lines of one family. */
typedef struct {
    const output_pair *pair;
    bool is_log;
    report_list known, found; /* the reference's and then the control's; and the compared run's */
    size_t own_count;         /* the reference's */
    size_t usable_count;      /* as twins: the control shares its results only with the baseline */
    size_t key_size;          /* SIZE_MAX where the control has too few lines to tell */
    index_table whole;        /* the hashes of the known lines */
    MAP(size_t) by_key;       /* the first known line with each key */
} family_comparison;

typedef struct {
    const line_pool *pool;
    line_indices members;
} family_lines;

enum { OWN, FAST, FOUND, SOURCES };

static text_token value_of(const report *of, size_t which)
{
    return of->line->tokens[of->places.items[which]];
}

static const text_line *line_at(family_lines lines, size_t place)
{
    return &lines.pool->lines.items[lines.members.items[place]].line;
}

typedef struct {
    double last, largest;
    bool has_any;
    bool is_echo; /* in every line */
} column_summary;

static column_summary summarise(family_lines lines, const run *of, uint64_t wording, uint32_t term)
{
    column_summary summary = {.is_echo = true};
    for (size_t i = 0; i < lines.members.count; i++) {
        const text_line *line = line_at(lines, i);
        if (line->wording != wording || term >= line->width)
            continue;
        text_token token = line_term(line, term);
        digit_run digits = {0};
        bool is_echo = false;
        while (token.kind != TEXT_REAL && number_next_digits(&digits, token)) {
            is_echo |= echo_kinds_of(of, digits.value) != 0;
            summary.last = (double)digits.value;
        }
        summary.last = text_is_number(token) ? fabs(number_value(token)) : summary.last;
        summary = (column_summary){summary.last, fmax(summary.largest, summary.last), true,
                                   summary.is_echo && is_echo};
    }
    return summary;
}

/* Where no line of a wording had a twin in the controls, only a column's scale can show that it is a timer.
 * Both runs cover the same computation, so that of a step or a result is the same in both. */
static bool outruns(column_summary usual, column_summary fast)
{
    return usual.has_any && fast.has_any && (usual.last < fast.last) == (usual.largest < fast.largest) &&
           proof_are_far(usual.last, fast.last, TIMER_FACTOR) &&
           proof_are_far(usual.largest, fast.largest, TIMER_FACTOR);
}

/* A wording that the controls never judged takes after one of its family that they did. False for none. */
static bool borrow_mask(timer_mask *mask, const text_marks *marks, const family_lines *sources,
                        const text_line *line)
{
    for (uint32_t source = OWN; source <= FAST; source++) {
        for (size_t i = 0; i < sources[source].members.count; i++) {
            const text_line *judged = line_at(sources[source], i);
            const wording_marks *found = marks_find(marks, judged->wording);
            if (!found || found->judged == 0)
                continue;
            timer_mask timers;
            alignment places;
            marks_fill_mask(&timers, found, judged, 0);
            align_terms(&places, judged, line, &timers);
            align_carry_mask(mask, line, judged, &timers, &places);
            return true;
        }
    }
    return false;
}

typedef struct {
    timer_mask mask;
    bool is_known; /* something shows which of its values are timers */
} wording_mask;

typedef MAP(wording_mask) mask_cache;

static wording_mask find_mask(const output_pair *pair, const family_lines *sources, const text_line *line)
{
    const wording_marks *marks = marks_find(pair->marks, line->wording);
    const run *runs[SOURCES] = {pair->against->run, pair->marks->fast, pair->other};
    wording_mask found = {0};
    marks_fill_mask(&found.mask, marks, line, 0);
    bool is_judged = (marks && marks->judged > 0) || borrow_mask(&found.mask, pair->marks, sources, line);
    found.is_known = is_judged;
    for (uint32_t term = 0; term < line->width; term++) {
        if (!mask_leaves_value(&found.mask, line, term))
            continue;
        column_summary columns[SOURCES];
        for (uint32_t i = 0; i < SOURCES; i++)
            columns[i] = summarise(sources[i], runs[i], line->wording, term);
        found.is_known |= columns[OWN].has_any || columns[FOUND].has_any;
        found.mask.terms[term] =
            (columns[OWN].is_echo && columns[FAST].is_echo && columns[FOUND].is_echo) ||
            (!is_judged && (outruns(columns[OWN], columns[FAST]) || outruns(columns[FOUND], columns[FAST])));
    }
    return found;
}

static void add_reports(report_list *reports, mask_cache *cache, const output_pair *pair,
                        const family_lines *sources, uint32_t source)
{
    for (size_t i = 0; i < sources[source].members.count; i++) {
        const text_line *line = line_at(sources[source], i);
        MAP_ADD(*cache, line->wording, find_mask(pair, sources, line));
        const wording_mask *timers = MAP_FIND(*cache, line->wording);
        if (source == FAST && !timers->is_known)
            continue;
        report made = {.line = line,
                       .first_index = line->first_index + (source == FAST ? pair->compared->tokens : 0)};
        for (uint32_t term = 0; term < line->width; term++)
            if (mask_leaves_value(&timers->mask, line, term))
                LIST_ADD(made.places, line->terms[term]);
        LIST_ADD(*reports, made);
    }
}

static bool have_same_value(const report_list *reports, size_t end, size_t which, text_token value)
{
    for (size_t i = 0; i < end; i++)
        if (which >= reports->items[i].places.count ||
            !text_are_same(value_of(&reports->items[i], which), value))
            return false;
    return true;
}

static void drop_value(report_list *reports, size_t which)
{
    FOR_EACH(each, *reports)
        if (which < each->places.count)
            memmove(each->places.items + which, each->places.items + which + 1,
                    (--each->places.count - which) * sizeof(uint16_t));
}

/* What is the same all through both runs needs no twin, and the fast control may not share it: the day, for
 * one. */
static void drop_constants(family_comparison *state)
{
    if (state->own_count == 0 || state->found.count < 2)
        return;
    for (size_t which = state->found.items[0].places.count; which-- > 0;) {
        text_token value = value_of(&state->found.items[0], which);
        if (have_same_value(&state->found, state->found.count, which, value) &&
            have_same_value(&state->known, state->own_count, which, value)) {
            drop_value(&state->found, which);
            drop_value(&state->known, which);
        }
    }
}

static uint64_t hash_values(const report *of, size_t most)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < of->places.count && i < most; i++)
        hash = text_hash(hash, value_of(of, i));
    return hash;
}

static size_t count_distinct(const family_comparison *state, size_t most)
{
    index_table hashes = {0};
    for (size_t i = state->own_count; i < state->known.count; i++)
        index_table_add(&hashes, hash_values(&state->known.items[i], most));
    size_t count = hashes.count;
    index_table_free(&hashes);
    return count;
}

static void index_known(family_comparison *state)
{
    size_t distinct = count_distinct(state, SIZE_MAX);
    state->key_size = distinct < 2 ? SIZE_MAX : 1;
    /* One line that is the same under both clocks needs no key. */
    const report *known = state->known.items;
    if (known && distinct == 1 && state->own_count == 1 &&
        hash_values(&known[0], SIZE_MAX) == hash_values(&known[1], SIZE_MAX))
        state->key_size = 0;
    while (state->key_size != SIZE_MAX && count_distinct(state, state->key_size) < distinct)
        state->key_size++;
    for (size_t i = 0; known && i < state->usable_count; i++) {
        index_table_add(&state->whole, hash_values(&state->known.items[i], SIZE_MAX));
        MAP_ADD(state->by_key, hash_values(&state->known.items[i], state->key_size), i);
    }
}

static bool is_near(const report *a, const report *b)
{
    for (size_t i = 0; a->places.count == b->places.count && i < a->places.count; i++) {
        text_token x = value_of(a, i), y = value_of(b, i);
        if (!text_are_same(x, y) &&
            !(x.kind == TEXT_REAL && y.kind == TEXT_REAL && number_digits(x) > MOST_DIGITS_OF_POSITION &&
              number_error_of(number_value(x), number_value(y)).relative < NEAR_ERROR))
            return false;
    }
    return a->places.count == b->places.count;
}

static const report *find_twin(const family_comparison *state, const report *found)
{
    const size_t *index = MAP_FIND(state->by_key, hash_values(found, state->key_size));
    if (index)
        return &state->known.items[*index];
    for (size_t i = 0; i < state->usable_count; i++)
        if (is_near(&state->known.items[i], found))
            return &state->known.items[i];
    return NULL;
}

/* Whether a value only says how far the run has got: it is short, and never falls in the control's lines. */
static bool is_position(const family_comparison *state, const report *found, size_t which)
{
    text_token value = value_of(found, which);
    bool is_constant = state->known.count > 0,
         rises = text_is_number(value) && number_digits(value) <= MOST_DIGITS_OF_POSITION;
    rises |= value.kind == TEXT_INTEGER;
    double last = -INFINITY, first = NAN;
    for (size_t i = 0; i < state->known.count; i++) {
        const report *known = &state->known.items[i];
        if (which >= known->places.count)
            return false;
        is_constant &= text_are_same(value_of(known, which), value);
        if (i < state->own_count || !rises)
            continue;
        double size = text_is_number(value_of(known, which)) ? number_value(value_of(known, which)) : NAN;
        rises = size >= last;
        first = isnan(first) ? size : first;
        last = size;
    }
    return is_constant ||
           (rises && (last > first || (which == 0 && state->known.count - state->own_count < 2)));
}

static void note_gap(const family_comparison *state, const text_line *line)
{
    if (state->is_log || state->pair->against->run != state->pair->against->baseline ||
        state->pair->result->gap)
        return;
    char *shown = line_show(line, 0);
    difference_note_gap(
        state->pair->result,
        format_text("results in lines of %s that are printed by the clock, and only in some runs, as "
                    "in: %s; print them at fixed steps, or see --ignore",
                    run_output_label(state->pair->compared->output), shown));
    free(shown);
}

/* The control's lines have no names, so they go by one of the reference's with the same wording. */
static value_origin borrow_origin(const family_comparison *state, const text_line *line, uint32_t place)
{
    for (size_t i = 0; i < state->own_count; i++) {
        const text_line *own = state->known.items[i].line;
        if (own->wording == line->wording && own->count == line->count &&
            own->origins[place].quantity != NAME_OF_WORDS)
            return own->origins[place];
    }
    return (value_origin){NAME_OF_OTHERS, 0, NAN};
}

static void compare_values(const family_comparison *state, const report *known, const report *found)
{
    for (size_t i = 0; i < known->places.count; i++) {
        token_pair tokens = walk_pair_at(known->line, known->places.items[i], value_of(found, i));
        tokens.index = known->first_index + tokens.place;
        tokens.line_number = found->line->number;
        if (text_are_same(tokens.expected, tokens.found) ||
            (state->is_log && !text_are_reals(tokens.expected, tokens.found)))
            continue;
        if (!known->line->origins)
            tokens.origin = borrow_origin(state, known->line, tokens.place);
        if (text_is_number(tokens.expected) && text_is_number(tokens.found)) {
            difference_note_numbers(state->pair, &tokens);
        } else {
            difference_note_tokens(state->pair, &tokens);
            difference_tally_tokens(state->pair, &tokens);
            difference_digest_token(state->pair->result, &tokens);
        }
    }
}

static bool have_same_reals(const report *a, const report *b)
{
    for (size_t i = 0; a->places.count == b->places.count && i < a->places.count; i++)
        if (text_are_reals(value_of(a, i), value_of(b, i)) && !text_are_same(value_of(a, i), value_of(b, i)))
            return false;
    return a->places.count == b->places.count;
}

/* Its other values do not count there, so they cannot make it the twin of another line. */
static bool is_known_in_log(const family_comparison *state, const report *found)
{
    if (!state->is_log || !state->known.items)
        return false;
    for (size_t i = 0; i < state->own_count; i++)
        if (have_same_reals(&state->known.items[i], found))
            return true;
    return false;
}

/* Returns the hash of the known line that it stands for, or its own. `closing`, where not NULL, is its twin if
 * no other is. */
static uint64_t compare_report(const family_comparison *state, const report *found, const report *closing)
{
    uint64_t hash = hash_values(found, SIZE_MAX);
    if (index_table_has(&state->whole, hash))
        return hash;
    const report *twin = find_twin(state, found);
    twin = twin || !closing || is_known_in_log(state, found) ? twin : closing;
    if (twin && twin->places.count == found->places.count) {
        compare_values(state, twin, found);
        return hash_values(twin, SIZE_MAX);
    }
    for (size_t i = 0; i < found->places.count && !state->is_log && !state->pair->result->gap; i++)
        if (!is_position(state, found, i))
            note_gap(state, found->line);
    return hash;
}

static void free_reports(report_list *reports)
{
    FOR_EACH(each, *reports)
        free(each->places.items);
    free(reports->items);
}

/* Whether the fast control has the baseline's results in that family, or where nothing shows that, anywhere. */
static bool is_fast_steady(const output_pair *pair, const family_lines *sources, uint64_t family)
{
    bool is_judged = false;
    for (size_t i = 0; i < sources[OWN].members.count; i++) {
        const wording_marks *found = marks_find(pair->marks, line_at(sources[OWN], i)->wording);
        is_judged |= found && found->judged > 0;
    }
    return is_judged ? !marks_find(pair->marks, family)->is_unsteady : !pair->against->timers.doubts.has_seeded;
}

static void compare_family(const output_pair *pair, const line_pool *expected, const line_pool *found,
                           uint64_t family)
{
    const line_pool *fast = &pair->marks->progress;
    family_lines sources[SOURCES] = {{expected, line_pool_members(expected, family)},
                                     {fast, line_pool_members(fast, family)},
                                     {found, line_pool_members(found, family)}};
    family_comparison state = {.pair = pair, .is_log = pair->twin->kind == OUTPUT_STDERR};
    mask_cache cache = {0};
    add_reports(&state.known, &cache, pair, sources, OWN);
    state.own_count = state.known.count;
    add_reports(&state.known, &cache, pair, sources, FAST);
    add_reports(&state.found, &cache, pair, sources, FOUND);
    state.usable_count = pair->against->run == pair->against->baseline && is_fast_steady(pair, sources, family)
                             ? state.known.count
                             : state.own_count;
    drop_constants(&state);
    index_known(&state);

    uint64_t last = 0;
    const report *closing = state.own_count > 0 && index_table_has(&pair->marks->closing, family)
                                ? &state.known.items[state.own_count - 1]
                                : NULL;
    for (size_t i = 0; i < state.found.count; i++)
        last = compare_report(&state, &state.found.items[i], i + 1 == state.found.count ? closing : NULL);
    if (closing && (state.found.count == 0 || last != hash_values(closing, SIZE_MAX)))
        note_gap(&state, closing->line);

    free_reports(&state.known);
    free_reports(&state.found);
    index_table_free(&state.whole);
    MAP_FREE(state.by_key);
    MAP_FREE(cache);
}

void progress_lines_compare(const output_pair *pair, const line_pool *expected, const line_pool *found)
{
    FOR_EACH(each, found->lines)
        if (each->place == 0)
            compare_family(pair, expected, found, each->family);
    FOR_EACH(each, expected->lines)
        if (each->place == 0 && line_pool_members(found, each->family).count == 0)
            compare_family(pair, expected, found, each->family);
    if (expected->is_full || found->is_full)
        difference_note_gap(pair->result,
                            format_text("the later progress lines of %s, which are too many to hold in "
                                        "memory; see --ignore",
                                        run_output_label(pair->compared->output)));
}
