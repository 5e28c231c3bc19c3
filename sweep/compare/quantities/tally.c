#include "sweep/compare/quantities/tally.h"

#include <stdlib.h>

void tally_settle_scale(quantity_tally *tally)
{
    tally->shown.scale = tally->sizes > 0 ? tally->sum_of_sizes / (double)tally->sizes : 0;
}

static uint64_t part_length(const quantity_tally *tally)
{
    return (tally->length + MOST_QUANTITY_PARTS - 1) / MOST_QUANTITY_PARTS;
}

static void make_parts(quantity_tally *tally)
{
    for (uint64_t first = 0, length = part_length(tally); first < tally->length; first += length)
        LIST_ADD(tally->shown.parts,
                 (quantity_part){.first = first,
                                 .values = tally->length - first < length ? tally->length - first : length,
                                 .step = NAN});
}

static void add_to_part(quantity_tally *tally, uint64_t position, quantity_part errors)
{
    if (tally->length < 2 || position >= tally->length)
        return;
    if (tally->shown.parts.count == 0)
        make_parts(tally);
    quantity_part *part = &tally->shown.parts.items[position / part_length(tally)];
    if (errors.max_scaled_error > part->max_scaled_error || isnan(part->step))
        part->step = errors.step;
    part->max_abs_error = fmax(part->max_abs_error, errors.max_abs_error);
    part->max_scaled_error = fmax(part->max_scaled_error, errors.max_scaled_error);
}

static void move_onset(quantity_tally *tally, uint64_t position, double step)
{
    if (tally->differing.count > 0 && tally->first_differing <= position)
        return;
    tally->first_differing = position;
    tally->shown.onset.step = step;
}

/* A drift that exceeds its tolerance counts as larger than any that does not. */
static bool takes_lead(quantity_tally *tally, double scaled_error, double abs_error, bool exceeds_tolerance)
{
    /* Against a zero, every relative error is 1. */
    bool is_larger = scaled_error == tally->example_error ? abs_error > tally->shown.max_abs_error
                                                          : scaled_error > tally->example_error;
    bool leads = exceeds_tolerance != tally->shown.exceeds_tolerance ? exceeds_tolerance : is_larger;
    leads |= !quantity_has_moved(&tally->shown);
    tally->example_error = leads ? scaled_error : tally->example_error;
    tally->shown.exceeds_tolerance |= exceeds_tolerance;
    return leads && tally->shown.verdict != VERDICT_DIVERGES;
}

bool tally_note_value(quantity_tally *tally, value_origin origin, number_error error, bool is_real,
                      bool exceeds_tolerance)
{
    quantity *shown = &tally->shown;
    double scaled = error.expected_size < shown->scale ? error.absolute / shown->scale : error.relative;
    bool is_largest = takes_lead(tally, scaled, error.absolute, exceeds_tolerance);
    move_onset(tally, origin.position, origin.step);
    bit_set_add(&tally->differing, origin.position);
    add_to_part(
        tally, origin.position,
        (quantity_part){.max_abs_error = error.absolute, .max_scaled_error = scaled, .step = origin.step});
    shown->is_real |= is_real;
    shown->differs_beyond_numbers |= isnan(error.absolute);
    shown->max_abs_error = fmax(shown->max_abs_error, error.absolute);
    shown->max_rel_error = fmax(shown->max_rel_error, error.relative);
    shown->max_scaled_error = fmax(shown->max_scaled_error, scaled);
    return is_largest || (!is_real && (shown->verdict != VERDICT_DIVERGES || shown->is_reordered));
}

void tally_describe_value(quantity_tally *tally, verdict found, char *detail, riffle_token run)
{
    free(tally->shown.detail);
    tally->shown.detail = detail;
    tally->shown.verdict = found;
    tally->shown.worst = run;
    tally->shown.is_reordered = false;
    tally->shown.exceeds_tolerance |= found == VERDICT_DIVERGES;
}

void tally_describe(quantity_tally *tally, verdict found, char *detail, riffle_token run)
{
    tally_describe_value(tally, found, detail, run);
    tally->shown.differs_beyond_numbers |= found == VERDICT_DIVERGES;
}

void tally_note_divergence(quantity_tally *tally, const char *detail, riffle_token run, bool is_reordered)
{
    tally->shown.differs_beyond_numbers = true;
    if (tally->shown.verdict == VERDICT_DIVERGES && (is_reordered || !tally->shown.is_reordered))
        return;
    tally_describe(tally, VERDICT_DIVERGES, copy_text(detail), run);
    tally->shown.is_reordered = is_reordered;
}

void tally_join(quantity_tally *tally, const quantity_tally *plain)
{
    quantity *shown = &tally->shown;
    const quantity *more = &plain->shown;
    if (more->verdict == VERDICT_DIVERGES)
        tally_note_divergence(tally, more->detail, shown->worst, more->is_reordered);
    else if (more->verdict == VERDICT_DRIFTS &&
             takes_lead(tally, plain->example_error, more->max_abs_error, more->exceeds_tolerance))
        tally_describe(tally, VERDICT_DRIFTS, copy_text(more->detail), shown->worst);
    shown->is_real |= more->is_real;
    shown->differs_beyond_numbers |= more->differs_beyond_numbers;
    shown->shown_digits = more->shown_digits > shown->shown_digits ? more->shown_digits : shown->shown_digits;
    shown->max_abs_error = fmax(shown->max_abs_error, more->max_abs_error);
    shown->max_rel_error = fmax(shown->max_rel_error, more->max_rel_error);
    shown->max_scaled_error = fmax(shown->max_scaled_error, more->max_scaled_error);
    if (plain->differing.count > 0)
        move_onset(tally, plain->first_differing, more->onset.step);
    bit_set_add_all(&tally->differing, &plain->differing);
    FOR_EACH(part, more->parts)
        add_to_part(tally, part->first, *part);
}

static void count_in_parts(quantity_tally *tally)
{
    uint64_t length = part_length(tally);
    for (size_t word = 0; word < tally->differing.count && tally->shown.parts.count > 0; word++) {
        for (uint64_t bits = tally->differing.items[word]; bits; bits &= bits - 1) {
            uint64_t position = 64 * word + (uint64_t)__builtin_ctzll(bits);
            if (position < tally->length)
                tally->shown.parts.items[position / length].values_differing++;
        }
    }
}

quantity tally_finish(quantity_tally *tally)
{
    count_in_parts(tally);
    quantity made = tally->shown;
    uint64_t echoes = bit_set_size(&tally->echoes);
    made.values_differing = bit_set_size(&tally->differing);
    made.values = made.values > echoes + made.values_differing ? made.values - echoes : made.values_differing;
    made.digits = made.verdict > VERDICT_DRIFTS ? 0 : quantity_digits_kept(made.max_scaled_error);
    /* Where only its small values move, its large ones are still known to no more digits than they show. */
    if (made.max_abs_error > 0 && made.shown_digits >= FEWEST_ROUNDED_DIGITS)
        made.digits = fmin(made.digits, made.shown_digits);
    free(tally->differing.items);
    free(tally->echoes.items);
    *tally = (quantity_tally){0};
    return made;
}

void tally_list_free(tally_list *list)
{
    FOR_EACH(each, *list) {
        quantity_free(&each->shown);
        free(each->differing.items);
        free(each->echoes.items);
    }
    free(list->items);
    *list = (tally_list){0};
}
