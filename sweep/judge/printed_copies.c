#include "sweep/judge/printed_copies.h"

#include <float.h>
#include <stdlib.h>

/* Copies change only counts, which are not worth more than a second. Larger outputs are passed over. */
enum { MOST_MARKED_VALUES = 1 << 16, MOST_TOKENS_IN_ALL_RUNS = 1 << 23 };

/* With fewer, a number may match by chance, so it must be floating-point and equal. */
enum { FEWEST_TELLING_DIGITS = 3 };

typedef LIST(double) value_list;

typedef struct {
    double value;
    value_place place;
} marked_value;

typedef LIST(marked_value) marked_list;

static bool is_marked(const reference_output *own)
{
    return (own->output->kind == OUTPUT_SUM || own->output->kind == OUTPUT_RESULT) && own->type != TYPE_TEXT &&
           own->values <= MOST_MARKED_VALUES;
}

/* A list for each of the reference's outputs, which is empty unless it is marked and that run has it. */
static value_list *read_marked(const reference *against, const run *of)
{
    value_list *lists = need(calloc(against->run->outputs.count + 1, sizeof *lists));
    for (size_t i = 0; i < against->run->outputs.count; i++) {
        const reference_output *own = &against->outputs[i];
        const run_output *twin = is_marked(own) ? run_find_output(of, own->output) : NULL;
        if (!twin)
            continue;
        FILE *file = object_open(against->source.store, &twin->values, NULL);
        long double bytes;
        while (lists[i].count < own->values && fread(&bytes, value_type_size(own->type), 1, file) == 1)
            LIST_ADD(lists[i], (double)value_read(&bytes, own->type));
        fclose(file);
    }
    return lists;
}

static void free_marked(value_list *lists, const reference *against)
{
    for (size_t i = 0; i < against->run->outputs.count; i++)
        free(lists[i].items);
    free(lists);
}

static bool shows(text_token token, const value_list *lists, value_place place)
{
    if (!text_is_number(token) || place.index >= lists[place.output].count)
        return false;
    double printed = number_value(token), marked = lists[place.output].items[place.index];
    double last_digit = printed == 0 ? 0 : pow(10, floor(log10(fabs(printed))) + 1 - number_digits(token));
    return fabs(printed - marked) <= last_digit / 2 + DBL_EPSILON * fabs(printed);
}

static int compare_places(value_place a, value_place b)
{
    return a.output != b.output ? (a.output > b.output) - (a.output < b.output)
                                : (a.index > b.index) - (a.index < b.index);
}

static int compare_values(const void *first, const void *second)
{
    const marked_value *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : compare_places(a->place, b->place);
}

static marked_list sort_marked(const value_list *lists, size_t count)
{
    marked_list sorted = {0};
    for (size_t output = 0; output < count; output++)
        for (size_t i = 0; i < lists[output].count; i++)
            if (isfinite(lists[output].items[i]))
                LIST_ADD(sorted, (marked_value){lists[output].items[i], {output, i}});
    if (sorted.count > 1)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_values);
    return sorted;
}

static const marked_value *find_nearest(const marked_list *sorted, double value)
{
    const marked_value *above = sorted->items, *end = above + sorted->count - 1;
    while (above < end) {
        const marked_value *middle = above + (end - above) / 2;
        if (middle->value < value)
            above = middle + 1;
        else
            end = middle;
    }
    return above > sorted->items && value - above[-1].value < above->value - value ? above - 1 : above;
}

static marked_reader open_named(const reference *against, reference_output *own, const run_output *text)
{
    marked_reader reader = marked_open(against->source, text, &own->timers->lines);
    reader.tracker = tracker_make(&own->names);
    return reader;
}

/* Whether the survey has counted it, and it is no echo. */
static bool is_counted(text_token token, const reference *against, const reference_output *own)
{
    if (token.kind != TEXT_INTEGER)
        return token.kind == TEXT_REAL;
    return own->output->kind != OUTPUT_STDERR && !reference_may_be_echo(against, own, token);
}

static bool is_telling(text_token token, const value_list *lists, value_place place)
{
    return shows(token, lists, place) &&
           (number_digits(token) >= FEWEST_TELLING_DIGITS ||
            (token.kind == TEXT_REAL && number_value(token) == lists[place.output].items[place.index]));
}

static void add_candidates(copy_list *copies, reference *against, size_t output, const value_list *lists,
                           const marked_list *sorted)
{
    reference_output *own = &against->outputs[output];
    marked_reader reader = open_named(against, own, own->output);
    /* An array is mostly printed in order, which tells its equal values apart. */
    value_place next = {0, UINT64_MAX};
    for (const text_line *line; (line = marked_next(&reader));) {
        timer_mask mask;
        marks_fill_mask(&mask, reader.found, line, reader.ordinal);
        for (uint32_t term = 0; term < line->width && !marked_is_progress(&reader); term++) {
            text_token token = line_term(line, term);
            if (mask.terms[term] || !is_counted(token, against, own))
                continue;
            value_place marked =
                is_telling(token, lists, next) ? next : find_nearest(sorted, number_value(token))->place;
            if (!is_telling(token, lists, marked))
                continue;
            LIST_ADD(*copies, (printed_copy){{output, line->first_index + line->terms[term]},
                                             marked,
                                             .origin = line->origins[line->terms[term]],
                                             .digits = number_digits(token)});
            next = (value_place){marked.output, marked.index + 1};
        }
    }
    marked_close(&reader);
}

static copy_list find_candidates(reference *against, size_t run_count)
{
    copy_list copies = {0};
    value_list *lists = read_marked(against, against->run);
    SCOPED marked_list sorted = sort_marked(lists, against->run->outputs.count);
    uint64_t room = MOST_TOKENS_IN_ALL_RUNS;
    for (size_t i = 0; sorted.count > 0 && i < against->run->outputs.count; i++) {
        uint64_t cost = against->outputs[i].tokens * run_count;
        if (against->outputs[i].type == TYPE_TEXT && against->outputs[i].values > 0 && cost <= room) {
            room -= cost;
            add_candidates(&copies, against, i, lists, &sorted);
        }
    }
    free_marked(lists, against);
    return copies;
}

static uint64_t key_of(value_origin origin)
{
    return riffle_mix(origin.quantity, origin.position);
}

/* Numbers are found by their names, since another run may print more lines. */
static void check_text(copy_list *copies, reference *against, size_t output, const run_output *text,
                       const value_list *lists)
{
    MAP(size_t) by_origin = {0};
    for (size_t i = 0; i < copies->count; i++)
        if (copies->items[i].printed.output == output)
            MAP_ADD(by_origin, key_of(copies->items[i].origin), i);
    marked_reader reader = open_named(against, &against->outputs[output], text);
    for (const text_line *line; (line = marked_next(&reader));) {
        for (uint32_t place = 0; place < line->count; place++) {
            const size_t *found = MAP_FIND(by_origin, key_of(line->origins[place]));
            if (found)
                copies->items[*found].runs += shows(line->tokens[place], lists, copies->items[*found].marked);
        }
    }
    marked_close(&reader);
    MAP_FREE(by_origin);
}

/* Keeps those that hold in that run too, which is the `count`th to be checked. */
static void check_run(copy_list *copies, reference *against, const run *other, size_t count)
{
    value_list *lists = read_marked(against, other);
    for (size_t i = 0; i < copies->count; i++) {
        size_t output = copies->items[i].printed.output;
        if (i > 0 && copies->items[i - 1].printed.output == output)
            continue;
        const run_output *text = run_find_output(other, against->outputs[output].output);
        if (text)
            check_text(copies, against, output, text, lists);
    }
    free_marked(lists, against);
    size_t kept = 0;
    FOR_EACH(each, *copies)
        if (each->runs == count)
            copies->items[kept++] = *each;
    copies->count = kept;
}

/* Of several numbers that show one value, the longest comes first. A shorter one may be the expected answer. */
static int compare_claims(const void *first, const void *second)
{
    const printed_copy *a = first, *b = second;
    if (compare_places(a->marked, b->marked) != 0)
        return compare_places(a->marked, b->marked);
    return a->digits != b->digits ? (int)b->digits - (int)a->digits : compare_places(a->printed, b->printed);
}

static void keep_one_for_each_value(copy_list *copies)
{
    if (copies->count < 2)
        return;
    qsort(copies->items, copies->count, sizeof *copies->items, compare_claims);
    size_t kept = 1;
    for (size_t i = 1; i < copies->count; i++)
        if (compare_places(copies->items[kept - 1].marked, copies->items[i].marked) != 0)
            copies->items[kept++] = copies->items[i];
    copies->count = kept;
}

static void mark_quantities(reference *against, const copy_list *copies)
{
    MAP(uint64_t) counts = {0};
    FOR_EACH(each, *copies) {
        quantity *printed =
            &against->outputs[each->printed.output].quantities.items[each->origin.quantity].shown;
        uint64_t key = quantity_key(printed->output, printed->name);
        MAP_ADD(counts, key, 0);
        printed->is_printed_copy = ++*MAP_FIND(counts, key) == printed->values;
    }
    MAP_FREE(counts);
}

copy_list copies_find(reference *against, const run_list *runs)
{
    copy_list copies = find_candidates(against, runs->count);
    size_t checked = 0;
    FOR_EACH_RUN(each, *runs)
        if (copies.count > 0 && each->outcome == RUN_OK && each->clock.step == 0 &&
            !run_has_same_outputs(against->run, each))
            check_run(&copies, against, each, ++checked);
    keep_one_for_each_value(&copies);
    mark_quantities(against, &copies);
    return copies;
}

void copies_merge_differing(reference *against, const copy_list *copies)
{
    FOR_EACH(each, *copies) {
        bit_set *printed = &against->outputs[each->printed.output].differing;
        if (bit_set_has(printed, each->printed.index))
            bit_set_add(&against->outputs[each->marked.output].differing, each->marked.index);
        bit_set_remove(printed, each->printed.index);
    }
}
