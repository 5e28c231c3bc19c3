#include "plots/overview.h"

#include "plots/quantity_words.h"
#include "sweep/model/index_table.h"
#include "sweep/model/tolerances.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BANDS = 5, MOST_EXPLAINED = 3, ROOM_FOR_NAMES = 76, MOST_NAMES = 8, OUTPUTS_NAMED_FIRST = 2 };

/* In the order of their lines. */
typedef enum {
    DIVERGING,
    REORDERED,
    EXCEEDING,
    NOISE,
    DRIFTING,
    RESPELT,
    UNTESTED,
    UNPROVEN,
    STEADY,
    STANDINGS
} standing;

typedef LIST(const quantity *) selection;

typedef struct {
    overview lines;
    bool names_outputs;
} writer;

static standing standing_of(const quantity *of, bool has_tolerances)
{
    switch (of->verdict) {
    case VERDICT_REPRODUCIBLE:
        return STEADY;
    case VERDICT_UNTESTED:
        return of->caveat ? UNPROVEN : UNTESTED;
    case VERDICT_DRIFTS:
        if (has_tolerances && of->exceeds_tolerance)
            return EXCEEDING;
        return quantity_is_noise(of) ? NOISE : of->max_abs_error > 0 ? DRIFTING : RESPELT;
    default:
        return of->is_reordered ? REORDERED : DIVERGING;
    }
}

static void add_line(writer *out, const char *label, verdict coloured, phrase text)
{
    overview_line line = {.coloured = coloured, .text = text};
    snprintf(line.label, sizeof line.label, "%s", label);
    LIST_ADD(out->lines, line);
}

static bool has_title(const selection *chosen, const quantity *of)
{
    FOR_EACH(each, *chosen)
        if (is_same_text(quantity_title(*each), quantity_title(of)))
            return true;
    return false;
}

/* The place just after the last of that output, or 0 where none is of it. */
static size_t end_of_output(const selection *chosen, const char *output)
{
    size_t end = chosen->count;
    while (end > 0 && !is_same_text(chosen->items[end - 1]->output, output))
        end--;
    return end;
}

/* Those of one output are neighbours, and the last of them names it. */
static phrase join_names(const writer *out, const selection *chosen)
{
    phrase joined = {""};
    for (size_t i = 0; i < chosen->count; i++) {
        const quantity *each = chosen->items[i];
        bool starts_output =
            i > 0 && out->names_outputs && end_of_output(chosen, chosen->items[i - 1]->output) == i;
        bool ends_output = out->names_outputs && end_of_output(chosen, each->output) == i + 1;
        joined = phrase_make("%s%s%s", joined.text,
                             i == 0          ? ""
                             : starts_output ? "; "
                                             : ", ",
                             phrase_quantity(each, ends_output).text);
    }
    return joined;
}

/* False where the line has no room for it. */
static bool choose(const writer *out, selection *chosen, const quantity *added)
{
    size_t end = end_of_output(chosen, added->output), place = end ? end : chosen->count;
    const quantity *longer[MOST_NAMES];
    if (chosen->count == MOST_NAMES)
        return false;
    for (size_t i = 0; i <= chosen->count; i++)
        longer[i] = i == place ? added : chosen->items[i - (i > place)];
    selection tried = {longer, chosen->count + 1};
    if (chosen->count > 0 && count_characters(join_names(out, &tried).text) > ROOM_FOR_NAMES)
        return false;
    memcpy(chosen->items, longer, ++chosen->count * sizeof(quantity *));
    return true;
}

/* Empty where none was left out. */
static phrase name_other_outputs(const selection *chosen, const quantity *const *members, size_t count)
{
    index_table outputs = {0};
    const char *other = NULL;
    FOR_EACH(each, *chosen)
        index_table_add(&outputs, quantity_key((*each)->output, ""));
    size_t named = outputs.count;
    for (size_t i = 0; i < count; i++)
        if (index_table_add(&outputs, quantity_key(members[i]->output, "")) == named)
            other = members[i]->output;
    size_t others = outputs.count - named;
    index_table_free(&outputs);
    if (!other)
        return (phrase){""};
    return others == 1 ? phrase_make("; likewise in %s", phrase_shortened(other, LONGEST_NAME).text)
                       : phrase_make("; likewise in %zu more files", others);
}

/* A name from each of a few outputs comes before a second from any, so that a long log does not crowd out a
 * data file. A name that many files share is given once. */
static phrase name_some(const writer *out, const quantity *const *members, size_t count)
{
    MAP(const quantity *) by_title = {0};
    for (size_t i = 0; i < count; i++)
        MAP_ADD(by_title, quantity_key("", quantity_title(members[i])), members[i]);
    const quantity *room[MOST_NAMES];
    selection chosen = {room, 0};
    FOR_EACH(each, by_title)
        if (chosen.count < OUTPUTS_NAMED_FIRST && !end_of_output(&chosen, (*each)->output) &&
            !choose(out, &chosen, *each))
            break;
    FOR_EACH(each, by_title)
        if (!has_title(&chosen, *each) && !choose(out, &chosen, *each))
            break;
    phrase rest = chosen.count == by_title.count ? name_other_outputs(&chosen, members, count) : (phrase){""};
    if (!*rest.text && chosen.count < count)
        rest = phrase_make(", and %zu more", count - chosen.count);
    MAP_FREE(by_title);
    return phrase_make("%s%s", join_names(out, &chosen).text, rest.text);
}

static void add_names(writer *out, const char *label, verdict coloured, const quantity *const *members,
                      size_t count)
{
    if (count > 0)
        add_line(out, label, coloured, name_some(out, members, count));
}

static phrase explain_noise(const quantity *of)
{
    if (!isfinite(of->max_abs_error))
        return (phrase){"turns infinite or NaN"};
    return phrase_make("keeps no digit; an absolute error of %g covers it",
                       tolerance_covering(of->max_abs_error));
}

static phrase explain_excess(const quantity *of)
{
    if (!isfinite(of->max_abs_error))
        return explain_noise(of);
    if (of->is_type_guessed)
        return (phrase){"moves, and no tolerance applies while its type is only guessed"};
    phrase relative = phrase_number(of->max_rel_error),
           absolute = phrase_make("%s absolute", phrase_number(of->max_abs_error).text);
    if (!tolerances_are_given(of->allowed))
        return phrase_make("moves by %s, but has no tolerance and so must be exact",
                           quantity_is_noise(of) ? absolute.text : phrase_number(of->max_scaled_error).text);
    phrase both = phrase_make("%s, or %s", relative.text, absolute.text);
    bool shows_both = of->allowed.absolute >= 0 || quantity_is_noise(of);
    return phrase_make("moves by %s; its tolerance is %s",
                       of->allowed.relative < 0 ? absolute.text
                       : shows_both             ? both.text
                                                : relative.text,
                       phrase_allowed(of).text);
}

/* The first few get a line each. */
static void add_explained(writer *out, const char *label, verdict coloured, const selection *members,
                          phrase (*explain)(const quantity *))
{
    size_t explained = members->count > MOST_EXPLAINED ? MOST_EXPLAINED - 1 : members->count;
    for (size_t i = 0; i < explained; i++)
        add_line(out, i == 0 ? label : "", coloured,
                 phrase_make("%s %s", phrase_quantity(members->items[i], out->names_outputs).text,
                             explain(members->items[i]).text));
    if (explained < members->count)
        add_line(out, "", coloured,
                 phrase_make("also %s",
                             name_some(out, members->items + explained, members->count - explained).text));
}

static uint32_t whole_digits(const quantity *of)
{
    return (uint32_t)of->digits;
}

static int compare_digits(const void *first, const void *second)
{
    const quantity *a = *(const quantity *const *)first, *b = *(const quantity *const *)second;
    return whole_digits(a) != whole_digits(b) ? (int)whole_digits(a) - (int)whole_digits(b) : (a > b) - (a < b);
}

/* That a value never moves says the more, the more digits it shows. A log's settings show few. */
static int compare_interest(const void *first, const void *second)
{
    const quantity *a = *(const quantity *const *)first, *b = *(const quantity *const *)second;
    return a->shown_digits != b->shown_digits ? (int)b->shown_digits - (int)a->shown_digits : (a > b) - (a < b);
}

static void sort(selection *members, int (*compare)(const void *, const void *))
{
    if (members->count > 1)
        qsort(members->items, members->count, sizeof(quantity *), compare);
}

/* Just past those from `start` on that keep fewer than `width` digits more than it does. */
static size_t end_of_band(const selection *members, size_t start, uint32_t width)
{
    size_t end = start;
    while (end < members->count &&
           whole_digits(members->items[end]) < whole_digits(members->items[start]) + width)
        end++;
    return end;
}

static uint32_t count_bands(const selection *members, uint32_t width)
{
    uint32_t bands = 0;
    for (size_t start = 0; start < members->count; start = end_of_band(members, start, width))
        bands++;
    return bands;
}

static void add_bands(writer *out, selection *members)
{
    sort(members, compare_digits);
    uint32_t width = 1;
    while (count_bands(members, width) > MOST_BANDS)
        width++;
    for (size_t start = 0, end; start < members->count; start = end) {
        end = end_of_band(members, start, width);
        uint32_t fewest = whole_digits(members->items[start]), most = whole_digits(members->items[end - 1]);
        phrase label = fewest < most ? phrase_make("%u-%u digits", fewest, most)
                                     : phrase_make("%u digit%s", most, most == 1 ? "" : "s");
        add_names(out, label.text, VERDICT_DRIFTS, members->items + start, end - start);
    }
}

/* Of the series whose error grows the most, since that tells chaos from mere rounding. */
static void add_growth(writer *out, const quantity_list *quantities)
{
    const quantity *most = NULL;
    FOR_EACH(each, *quantities)
        if (*phrase_onset(each).text && each->onset.tenfold_steps > 0 &&
            (!most || each->onset.decades > most->onset.decades))
            most = each;
    if (most)
        add_line(out, "growth", VERDICT_UNTESTED,
                 phrase_make("%s %s", phrase_quantity(most, out->names_outputs).text, phrase_onset(most).text));
}

overview overview_make(const quantity_list *quantities, bool has_tolerances)
{
    selection by[STANDINGS] = {0};
    FOR_EACH(each, *quantities) {
        standing stands = standing_of(each, has_tolerances);
        /* A copy goes by the name of its marked value, unless it is a reason to fail. */
        if (!each->is_printed_copy || stands <= EXCEEDING)
            LIST_ADD(by[stands], each);
    }
    writer out = {.names_outputs = !quantities_share_output(quantities)};
    add_names(&out, by[DIVERGING].count == 1 ? "diverges" : "diverge", VERDICT_DIVERGES, by[DIVERGING].items,
              by[DIVERGING].count);
    add_names(&out, "reordered", VERDICT_DIVERGES, by[REORDERED].items, by[REORDERED].count);
    add_explained(&out, "too far", VERDICT_DIVERGES, &by[EXCEEDING], explain_excess);
    add_explained(&out, "noise", VERDICT_DRIFTS, &by[NOISE], explain_noise);
    add_bands(&out, &by[DRIFTING]);
    if (by[RESPELT].count > 0)
        add_line(&out, "all digits", VERDICT_DRIFTS,
                 phrase_make("%s; only the form changes, as from 0 to -0",
                             name_some(&out, by[RESPELT].items, by[RESPELT].count).text));
    sort(&by[STEADY], compare_interest);
    add_names(&out, "untested", VERDICT_UNTESTED, by[UNTESTED].items, by[UNTESTED].count);
    sort(&by[UNPROVEN], compare_interest);
    if (by[UNPROVEN].count > 0)
        add_line(&out, "did not move", VERDICT_UNTESTED,
                 phrase_make("%s; but %s", name_some(&out, by[UNPROVEN].items, by[UNPROVEN].count).text,
                             by[UNPROVEN].items[0]->caveat));
    add_names(&out, by[STEADY].count == 1 ? "never moves" : "never move", VERDICT_REPRODUCIBLE,
              by[STEADY].items, by[STEADY].count);
    add_growth(&out, quantities);
    for (standing each = 0; each < STANDINGS; each++)
        free(by[each].items);
    return out.lines;
}

void overview_print_lines(FILE *out, overview lines)
{
    FOR_EACH(line, lines)
        fprintf(out, "  %-13s %s\n", *line->label ? phrase_make("%s:", line->label).text : "", line->text.text);
    free(lines.items);
}

void overview_print(FILE *out, const quantity_list *quantities, bool has_tolerances)
{
    overview_print_lines(out, overview_make(quantities, has_tolerances));
}
