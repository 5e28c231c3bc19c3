#include "sweep/judge/proposal.h"

#include "sweep/model/phrase.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* A number with more shows all of a double, and hides nothing. */
enum { MOST_ROUNDED_DIGITS = DBL_DIG };

/* Of a last digit turning over, in one run. */
#define NEGLIGIBLE_CHANCE 1e-4

/* To 1, 2 or 5 times a power of ten, so that a new proposal changes few lines of a committed one. */
static double round_up(double limit)
{
    static const int32_t steps[] = {1, 2, 5, 10};
    for (size_t i = 0; i < COUNT_OF(steps) && limit > 0 && isfinite(limit); i++) {
        double rounded = strtod(phrase_make("%de%.0f", steps[i], floor(log10(limit))).text, NULL);
        if (rounded >= limit)
            return rounded;
    }
    return limit;
}

static tolerance_entry entry_for(const quantity *of, tolerances allowed, const char *note)
{
    if (of->is_type_guessed)
        note = "riffle guessed this type, and it now counts as stated: check it";
    return (tolerance_entry){.output.text = copy_text(of->output),
                             .name.text = copy_text(of->name),
                             .type = of->is_type_guessed ? of->type : TYPE_UNSTATED,
                             .allowed = allowed,
                             .note = copy_text(note)};
}

/* The absolute limit is for the values near zero. */
static tolerances scaled_limits(const quantity *of, double relative, double most_absolute)
{
    bool has_scale = of->values > 1 && of->scale > 0;
    return (tolerances){round_up(relative),
                        has_scale ? round_up(fmin(relative * of->scale, most_absolute)) : -1};
}

static tolerance_entry entry_for_drift(const quantity *of)
{
    if (of->max_abs_error == 0)
        return entry_for(of, (tolerances){0, -1}, "only its form changes, as from 0 to -0");
    double absolute = PROPOSAL_MARGIN * of->max_abs_error;
    tolerances allowed = scaled_limits(of, PROPOSAL_MARGIN * of->max_scaled_error, absolute);
    /* Where only its small values have moved, the last digit of a large one may turn over in the next sweep. */
    allowed.relative = fmax(allowed.relative, round_up(2 * quantity_last_digit_step(of->shown_digits)));
    if (allowed.relative <= LOOSEST_USEFUL_TOLERANCE)
        return entry_for(of, allowed, NULL);
    return entry_for(of, (tolerances){-1, round_up(absolute)},
                     quantity_is_noise(of) ? "noise: it keeps no digit"
                                           : "it keeps too few digits for a relative limit");
}

/* For each number of digits, the largest error seen in any quantity that so many digits could hide. */
typedef struct {
    double by_digits[MOST_ROUNDED_DIGITS + 1];
} hidden_errors;

static hidden_errors find_hidden_errors(const quantity_list *quantities)
{
    hidden_errors found = {0};
    FOR_EACH(each, *quantities)
        for (uint32_t digits = 0; digits <= MOST_ROUNDED_DIGITS && each->verdict == VERDICT_DRIFTS; digits++)
            if (each->max_scaled_error <= quantity_last_digit_step(digits))
                found.by_digits[digits] = fmax(found.by_digits[digits], each->max_scaled_error);
    return found;
}

/* A drift that is smaller than a value's last digit shows only where it crosses a rounding boundary. So where
 * others drift by that little, a quantity that never moved in this sweep may well move in the next. */
static bool may_hide_drift(const quantity *of, const hidden_errors *hidden)
{
    uint32_t digits = of->shown_digits;
    return of->verdict == VERDICT_REPRODUCIBLE && of->is_real && !of->is_type_guessed &&
           digits >= FEWEST_ROUNDED_DIGITS && digits <= MOST_ROUNDED_DIGITS &&
           (double)of->values * hidden->by_digits[digits] >
               NEGLIGIBLE_CHANCE * quantity_last_digit_step(digits);
}

/* Takes the entry. `kept` is the sorted start of the proposal. */
static void add_entry(tolerance_list *proposal, size_t kept, tolerance_entry entry)
{
    if (!isfinite(entry.allowed.relative + entry.allowed.absolute)) {
        tolerance_entry_free(&entry);
        return;
    }
    const tolerance_entry *found =
        tolerance_list_find(&(tolerance_list){proposal->items, kept}, entry.output.text, entry.name.text);
    if (found && entry.type == TYPE_UNSTATED)
        entry.type = found->type;
    if (found)
        entry.allowed = (tolerances){fmax(entry.allowed.relative, found->allowed.relative),
                                     fmax(entry.allowed.absolute, found->allowed.absolute)};
    if (!found || !tolerance_entry_names_one(found)) {
        LIST_ADD(*proposal, entry);
        return;
    }
    tolerance_entry *own = &proposal->items[found - proposal->items];
    own->type = entry.type;
    own->allowed = entry.allowed;
    tolerance_entry_free(&entry);
}

tolerance_list proposal_make(const quantity_list *quantities, const tolerance_list *given)
{
    tolerance_list proposal = {0};
    size_t kept = given ? given->count : 0;
    for (size_t i = 0; i < kept; i++)
        LIST_ADD(proposal, tolerance_entry_copy(&given->items[i]));
    hidden_errors hidden = find_hidden_errors(quantities);
    FOR_EACH(each, *quantities) {
        if (each->verdict == VERDICT_DRIFTS && (!given || each->exceeds_tolerance))
            add_entry(&proposal, kept, entry_for_drift(each));
        else if (!given && may_hide_drift(each, &hidden))
            add_entry(&proposal, kept,
                      entry_for(each,
                                scaled_limits(each, 2 * quantity_last_digit_step(each->shown_digits), INFINITY),
                                "it never moved, but its last digit may"));
    }
    tolerance_list_sort(&proposal);
    return proposal;
}
