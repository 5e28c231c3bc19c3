#include "sweep/compare/timers.h"

#include "sweep/compare/dates.h"
#include "sweep/compare/echoes.h"
#include "sweep/formats/numbers.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

/* For each control. What is proved of the lines that fit holds for their columns. */
#define POOL_ROOM ((size_t)32 << 20)

/* One control's text. Lines that keep their order are streamed, and the others are pooled. */
typedef struct {
    marked_reader reader;
    const text_line *next; /* streamed, and not yet paired; NULL at the end */
    bool is_spent;         /* `next` has been paired */
    line_pool pool;
    const text_line *twin; /* of the baseline's current line; may be NULL */
    alignment places;      /* of that line's terms in the twin */
} control_text;

typedef struct {
    const text_versions *versions;
    proof_doubts *doubts;
    text_marks marks;
    line_census census;
    control_text *controls; /* the first is the baseline's */
    uint32_t count;
    bool is_log;         /* whose lines come in any order */
    uint64_t shared_end; /* in the baseline's text: every control had the same bytes up to here, and has passed
                            them */
    bool judges_shared;  /* enough controls have the text for that to show anything */
} timer_search;

static const run *run_of(const timer_search *search, uint32_t which)
{
    return search->versions->experiment->runs[which];
}

/* Not the reader's own, since making marks moves them. */
static bool is_progress(const timer_search *search, const text_line *line)
{
    const wording_marks *found = marks_find(&search->marks, line->wording);
    return found && found->is_progress;
}

static void open_control(timer_search *search, uint32_t which)
{
    control_text *control = &search->controls[which];
    const run_output *output = search->versions->outputs[which];
    bool has_pool = search->is_log;
    FOR_EACH(each, search->marks.wordings)
        has_pool |= each->is_progress;
    control->pool.room = POOL_ROOM;
    if (has_pool) {
        marked_reader reader = marked_open(search->versions->source, output, &search->marks);
        for (const text_line *line; !control->pool.is_full && (line = marked_next(&reader));)
            if (marked_is_progress(&reader) || (search->is_log && line_count_values(line) > 0))
                marked_add_to_pool(&control->pool, &reader);
        marked_close(&reader);
    }
    control->reader = marked_open(search->versions->source, output, &search->marks);
    control->is_spent = true;
}

static void advance(const timer_search *search, control_text *control)
{
    do
        control->next = marked_next(&control->reader);
    while (control->next && is_progress(search, control->next));
    control->is_spent = false;
}

/* Chance, or another seed, may have given a control more lines of some family, or fewer. */
static const text_line *next_streamed_twin(timer_search *search, uint32_t which, uint64_t family)
{
    control_text *control = &search->controls[which];
    if (control->is_spent)
        advance(search, control);
    for (line_surplus *extra;
         control->next && control->reader.family != family &&
         (extra = MAP_FIND(search->census, control->reader.family)) && extra->in_run[which] > 0;
         extra->in_run[which]--)
        advance(search, control);
    bool is_twin = control->next && control->reader.family == family;
    line_surplus *lacking = is_twin ? NULL : MAP_FIND(search->census, family);
    if (lacking && lacking->in_run[which] < 0)
        lacking->in_run[which]++;
    else
        control->is_spent = true;
    return is_twin ? control->next : NULL;
}

/* Under another clock, progress is reported at other points of the run. Only a control that reports it more
 * often can be expected to have this very line, which its step or its result then gives away. */
static const text_line *find_pooled_twin(timer_search *search, uint32_t which, const text_line *line,
                                         uint64_t family, uint64_t place)
{
    line_pool *pool = &search->controls[which].pool;
    size_t count = line_pool_members(pool, family).count;
    bool needs_clue = is_progress(search, line) && run_of(search, which)->clock.step != 0, is_clear;
    if ((pool->is_full && place >= count) ||
        (needs_clue && (count < 2 || MAP_FIND(search->census, family)->in_run[which] < 0)))
        return NULL;
    const pooled_line *found = line_pool_find_nearest(pool, &is_clear, line, family, place);
    return found && (is_clear || !needs_clue) ? &found->line : NULL;
}

/* The size of a word such as 12ms or 03:33:20.004 is all its digits as one number, but for those at `ids`. */
static proof_sample sample_word(text_token word, const run *of, uint64_t ids)
{
    proof_sample sample = {.is_present = true, .is_integer = true};
    digit_run run = {0};
    for (; number_next_digits(&run, word); ids >>= 1) {
        sample.hash = text_hash(sample.hash, run.before);
        if (ids & 1 && run_has_process(of, run.value))
            continue;
        sample.has_size = true;
        sample.hash = text_hash(sample.hash, run.digits);
        sample.size = sample.size * powl(10, (long double)run.digits.length) + (long double)run.value;
    }
    sample.hash = text_hash(sample.hash, run.before);
    return sample;
}

/* Zeros at the end show nothing, as in "2.000000" from time(). Nor does the rounding in a difference of two
 * dates. */
static long double grain_of(text_token number, double size)
{
    double milliseconds = round(1e3 * size);
    if (number.kind != TEXT_REAL || size == 0 || !isfinite(size))
        return 1;
    if (milliseconds != 0 && fabs(1e3 * size - milliseconds) < 1e-3)
        size = milliseconds / 1e3;
    long double grain = 1;
    for (uint32_t digits = 0;
         digits < DBL_MAX_10_EXP && fabsl(size / grain - roundl(size / grain)) > 1e-13L * fabsl(size / grain);
         digits++)
        grain /= 10;
    return grain;
}

static uint64_t find_process_ids(const timer_search *search, uint32_t term)
{
    uint64_t ids = 0;
    for (uint32_t i = 1; i < search->count; i++) {
        const control_text *control = &search->controls[i];
        if (control->twin && control->places.twins[term] != ALIGN_NONE)
            ids |=
                echo_find_process_ids(run_of(search, 0), line_term(search->controls[0].twin, term),
                                      run_of(search, i), line_term(control->twin, control->places.twins[term]));
    }
    return ids;
}

static proof_sample sample_term(const timer_search *search, uint32_t which, uint32_t term, uint64_t ids)
{
    const control_text *control = &search->controls[which];
    const text_line *line = search->controls[0].twin;
    if (!control->twin || control->places.twins[term] == ALIGN_NONE)
        return (proof_sample){.is_present = control->twin != NULL};
    text_token own = line_term(line, term), token = line_term(control->twin, control->places.twins[term]);
    proof_sample sample = token.kind == TEXT_WORD ? sample_word(token, run_of(search, which), ids)
                                                  : (proof_sample){.is_present = true,
                                                                   .has_size = true,
                                                                   .is_integer = token.kind == TEXT_INTEGER,
                                                                   .hash = text_hash(0, token),
                                                                   .size = number_value(token)};
    if (which == 0) {
        sample.grain = grain_of(token, (double)sample.size);
        sample.is_date_or_share = dates_could_hold(line, token) || token.start[token.length] == '%';
    }
    sample.is_reworded =
        (term + 1 < line->width && control->places.twins[term + 1] == ALIGN_NONE) ||
        ((own.kind == TEXT_WORD || token.kind == TEXT_WORD) && !number_differ_only_in_digits(own, token));
    return sample;
}

static bool is_term_steady(const timer_search *search, uint32_t term)
{
    for (const control_text *control = search->controls + 1; control < search->controls + search->count;
         control++)
        if (control->twin && (control->places.twins[term] == ALIGN_NONE ||
                              !text_are_same(line_term(search->controls[0].twin, term),
                                             line_term(control->twin, control->places.twins[term]))))
            return false;
    return true;
}

/* Such as 670ms, which may become the two terms of 2.6s. */
static bool has_unit_within(text_token term)
{
    return term.kind == TEXT_WORD && isdigit((uint8_t)term.start[0]) &&
           isalpha((uint8_t)term.start[term.length - 1]);
}

static proof judge_term(timer_search *search, uint32_t term)
{
    if (is_term_steady(search, term))
        return PROOF_RESULT;
    proof_sample samples[MOST_CONTROLS];
    uint64_t ids =
        line_term(search->controls[0].twin, term).kind == TEXT_WORD ? find_process_ids(search, term) : 0;
    for (uint32_t i = 0; i < search->count; i++)
        samples[i] = sample_term(search, i, term, ids);
    return proof_judge(search->versions->experiment, samples);
}

static proof judge_by_hash(const timer_search *search, uint64_t (*hash)(const text_line *))
{
    proof_sample samples[MOST_CONTROLS] = {0};
    for (uint32_t i = 0; i < search->count; i++)
        if (search->controls[i].twin)
            samples[i] = (proof_sample){.is_present = true, .hash = hash(search->controls[i].twin)};
    return proof_judge(search->versions->experiment, samples);
}

static uint64_t wording_of(const text_line *line)
{
    return line->wording;
}

/* `ordinal` is negative for a line that is not the baseline's. */
static void mark_line(text_marks *marks, const text_line *line, const timer_mask *mask, int64_t ordinal,
                      bool is_reworded)
{
    wording_marks *found = marks_add(marks, line->wording);
    found->judged++;
    found->is_reworded |= is_reworded;
    for (uint32_t column = 0; column <= line->width; column++) {
        if (!(column < line->width ? mask->terms[column] : mask->punctuation))
            continue;
        if (!found->moved) {
            found->columns = line->width + 1;
            found->moved = need(calloc(found->columns, sizeof *found->moved));
        }
        if (found->columns != line->width + 1)
            return;
        found->moved[column]++;
        if (ordinal >= 0)
            bit_set_add(&found->timers, (uint64_t)ordinal * found->columns + column);
    }
}

static void mark_units(text_marks *marks, const text_line *line, const timer_mask *mask)
{
    for (uint32_t term = 0; term < line->width; term++)
        if (mask->terms[term] && !line_has_value(line, term))
            index_table_add(&marks->units, text_hash(0, line_term(line, term)));
}

/* A run that is compared, or a plain run that others are compared with, may have a control's wording. */
static void mark_other_wording(timer_search *search, const control_text *control, const timer_mask *own)
{
    const text_line *line = search->controls[0].twin;
    timer_mask mask;
    align_carry_mask(&mask, control->twin, line, own, &control->places);
    mark_units(&search->marks, control->twin, &mask);
    mark_line(&search->marks, control->twin, &mask, -1, true);
}

static void judge_line(timer_search *search, uint64_t ordinal)
{
    const text_line *line = search->controls[0].twin;
    proof of_wording = judge_by_hash(search, wording_of);
    if (of_wording == PROOF_UNSEEN)
        return;
    timer_mask mask;
    bool has_sure_timer = false, is_unsteady = false, may_split = false;
    for (uint32_t term = 0; term < line->width; term++) {
        proof found = judge_term(search, term);
        if (found == PROOF_UNSEEN)
            return;
        mask.terms[term] = proof_is_timer(found);
        is_unsteady |= found == PROOF_SEEDED || found == PROOF_ERRATIC;
        may_split |= mask.terms[term] && has_unit_within(line_term(line, term));
        /* A unit has few values to take, so it shares the proof of its number. */
        if (!has_sure_timer || line_has_value(line, term))
            proof_note(search->doubts, found);
        if (line_has_value(line, term))
            has_sure_timer = found == PROOF_TIMER;
    }
    mask.punctuation = proof_is_timer(judge_by_hash(search, line_hash_punctuation));
    bool is_reworded = proof_is_timer(of_wording);
    mark_line(&search->marks, line, &mask, (int64_t)ordinal, is_reworded || may_split);
    marks_add(&search->marks, search->controls[0].reader.family)->is_unsteady |= is_unsteady;
    if (is_reworded)
        mark_units(&search->marks, line, &mask);
    for (const control_text *control = search->controls + 1;
         is_reworded && control < search->controls + search->count; control++)
        if (control->twin && control->twin->wording != line->wording)
            mark_other_wording(search, control, &mask);
}

/* Most of a long text is the same in all the controls, and is then parsed only in the baseline. */
static void pass_shared_lines(timer_search *search)
{
    text_reader *texts[MOST_CONTROLS] = {&search->controls[0].reader.lines.tokens};
    if (search->is_log || text_offset(texts[0]) < search->shared_end)
        return;
    for (uint32_t i = 1; i < search->count; i++) {
        if (search->versions->outputs[i] && !search->controls[i].is_spent)
            return;
        texts[i] = search->versions->outputs[i] ? &search->controls[i].reader.lines.tokens : NULL;
    }
    size_t size = text_measure_shared(texts, search->count);
    search->shared_end = size > 0 ? text_offset(texts[0]) + size : search->shared_end;
    for (uint32_t i = 1; i < search->count && size > 0; i++)
        if (texts[i])
            text_pass(texts[i], size, 0);
}

static bool can_judge_equal_lines(const text_versions *versions)
{
    proof_sample samples[MOST_CONTROLS] = {0};
    for (uint32_t i = 0; i < versions->experiment->count; i++)
        samples[i].is_present = versions->outputs[i];
    return proof_judge(versions->experiment, samples) != PROOF_UNSEEN;
}

static void search_line(timer_search *search, const text_line *line, uint64_t family)
{
    bool is_pooled = search->is_log || is_progress(search, line);
    bool is_shared = !is_pooled && text_offset(&search->controls[0].reader.lines.tokens) <= search->shared_end;
    bool may_have_timers =
        line_count_values(line) > 0 || (!search->is_log && MAP_FIND(search->census, line->wording));
    for (uint32_t i = 1; i < search->count && !is_shared; i++)
        search->controls[i].twin =
            !is_pooled && search->versions->outputs[i] ? next_streamed_twin(search, i, family) : NULL;
    if (!may_have_timers)
        return;
    uint64_t ordinal = marks_add(&search->marks, line->wording)->lines++;
    uint64_t place = marks_add(&search->marks, family)->family_lines++;
    if (is_shared) {
        marks_add(&search->marks, line->wording)->judged += search->judges_shared;
        return;
    }
    search->controls[0].twin = line;
    for (uint32_t i = 0; i < search->count; i++) {
        control_text *control = &search->controls[i];
        if (is_pooled && i > 0 && search->versions->outputs[i])
            control->twin = find_pooled_twin(search, i, line, family, place);
        if (control->twin)
            align_terms(&control->places, line, control->twin, NULL);
    }
    judge_line(search, ordinal);
}

static uint64_t hash_last_results(const timer_search *search, uint32_t which, uint64_t family)
{
    const line_pool *pool = &search->controls[which].pool;
    line_indices members = line_pool_members(pool, family);
    if (members.count == 0 || pool->is_full)
        return 0;
    const text_line *line = &pool->lines.items[members.items[members.count - 1]].line;
    timer_mask mask;
    marks_fill_mask(&mask, marks_find(&search->marks, line->wording), line, 0);
    uint64_t hash = 1;
    for (uint32_t term = 0; term < line->width; term++)
        if (mask_leaves_value(&mask, line, term))
            hash = text_hash(hash, line_term(line, term));
    return hash;
}

static void keep_progress(timer_search *search)
{
    uint32_t fastest = 0;
    bool has_slower = false;
    for (uint32_t i = 1; i < search->count; i++) {
        int64_t step = search->versions->outputs[i] ? run_of(search, i)->clock.step : 0;
        fastest = step > RIFFLE_CLOCK_USUAL_STEP && step > run_of(search, fastest)->clock.step ? i : fastest;
        has_slower |= step > 0 && step < RIFFLE_CLOCK_USUAL_STEP;
    }
    FOR_EACH(each, search->marks.wordings) {
        uint64_t last = each->is_progress && has_slower ? hash_last_results(search, 0, each->family) : 0;
        for (uint32_t i = 1; last && i < search->count; i++)
            last = hash_last_results(search, i, each->family) == last ? last : 0;
        if (last)
            index_table_add(&search->marks.closing, each->family);
    }
    search->marks.fast = run_of(search, fastest);
    search->marks.progress.room = POOL_ROOM;
    FOR_EACH(each, search->controls[fastest].pool.lines)
        if (is_progress(search, &each->line))
            line_pool_add(&search->marks.progress, &each->line, each->family, each->ordinal);
}

text_marks text_timers_find(proof_doubts *doubts, const text_versions *versions)
{
    timer_search search = {.versions = versions,
                           .doubts = doubts,
                           .controls = need(calloc(versions->experiment->count, sizeof(control_text))),
                           .count = versions->experiment->count,
                           .is_log = versions->outputs[0]->kind == OUTPUT_STDERR};
    search.census = census_take(&search.marks, doubts, versions);
    for (uint32_t i = 0; i < search.count; i++)
        if (versions->outputs[i])
            open_control(&search, i);
    marked_reader *baseline = &search.controls[0].reader;
    search.judges_shared = can_judge_equal_lines(versions);
    for (const text_line *line; (line = marked_next(baseline)); pass_shared_lines(&search))
        search_line(&search, line, baseline->family);
    keep_progress(&search);

    for (uint32_t i = 0; i < search.count; i++) {
        if (versions->outputs[i])
            marked_close(&search.controls[i].reader);
        line_pool_free(&search.controls[i].pool);
    }
    MAP_FREE(search.census);
    free(search.controls);
    return search.marks;
}
