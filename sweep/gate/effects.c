#include "sweep/gate/effects.h"

#include "sweep/model/phrase.h"
#include "sweep/model/tolerances.h"

#include <math.h>
#include <stdlib.h>

/* A gate sees many times the runs that its limits came from, and a new fault is seldom subtle. */
#define MARGIN 100.0

/* Drifts up to the second set the limit of the quantities that never moved, which is at least the first. */
#define SMALLEST_DRIFT 1e-15
#define LARGEST_ROUNDING 1e-6

/* Where more of one output's quantities move, they share one effect. */
enum { MOST_DIVERGING = 3, MOST_DRIFTING = 32 };

/* A number with fewer digits says little of a drift, and one with more hides none. */
enum { FEWEST_DIGITS = 3, MOST_DIGITS = 14 };

static bool selects(const char *wanted, const char *text)
{
    return !wanted || is_same_text(wanted, text);
}

/* Outside a suite, a command may be any of its tests. */
static bool is_for_test(const accepted_effect *effect, const char *test)
{
    return !test || selects(effect->test, test);
}

bool effects_allow_failure(const accepted_list *accepted, const char *test, const char *failure)
{
    return !accepted->has_effects ||
           LIST_FIND(each, accepted->effects, is_same_text(each->failure, failure) && is_for_test(each, test));
}

/* The smallest drift turns it over now and then. */
static bool moves_only_last_digit(const quantity *of)
{
    return of->shown_digits >= FEWEST_DIGITS && of->shown_digits <= MOST_DIGITS &&
           of->max_scaled_error <= 1.01 * pow(10, 1.0 - of->shown_digits);
}

static bool allows(const accepted_effect *effect, const quantity *of)
{
    return effect->may_diverge ||
           (of->verdict == VERDICT_DRIFTS && (of->max_scaled_error <= effect->allowed.relative ||
                                              of->max_abs_error <= effect->allowed.absolute));
}

static bool applies(const accepted_effect *effect, const char *test, const quantity *of)
{
    return !effect->failure && is_for_test(effect, test) && selects(effect->output, of->output) &&
           selects(effect->name, of->name);
}

static bool is_specific(const accepted_effect *effect)
{
    return effect->output || effect->name;
}

static bool is_allowed(const accepted_list *accepted, const char *test, const quantity *of, bool is_strict)
{
    if (of->verdict == VERDICT_DRIFTS && (!of->exceeds_tolerance || moves_only_last_digit(of)))
        return true;
    bool is_named =
        is_strict || LIST_FIND(each, accepted->effects, is_specific(each) && applies(each, test, of));
    return LIST_FIND(each, accepted->effects,
                     is_specific(each) == is_named && applies(each, test, of) && allows(each, of));
}

char *effects_find_excess(const accepted_list *accepted, const char *test, const movement *moved,
                          bool is_strict)
{
    if (!accepted->has_effects)
        return NULL;
    if (moved->failure && !effects_allow_failure(accepted, test, moved->failure))
        return copy_text(moved->example);
    const quantity *first = LIST_FIND(each, moved->quantities,
                                      quantity_has_moved(each) && !is_allowed(accepted, test, each, is_strict));
    if (!first)
        return NULL;
    SCOPED char *name =
        *first->name ? format_text("\"%s\" in %s", first->name, first->output) : copy_text(first->output);
    return first->verdict == VERDICT_DRIFTS
               ? format_text("%s drifts by %s (%s)", name, phrase_number(first->max_scaled_error).text,
                             first->detail)
               : format_text("%s diverges (%s)", name, first->detail);
}

void effects_survey(effect_survey *survey, const movement *moved)
{
    if (moved->failure)
        string_list_add_once(&survey->failures, copy_text(moved->failure));
    survey->diverging_runs += moved->verdict == VERDICT_DIVERGES;
    FOR_EACH(each, moved->quantities) {
        if (!quantity_has_moved(each))
            continue;
        uint64_t key = quantity_key(each->output, each->name);
        MAP_ADD(survey->quantities, key,
                (quantity_record){copy_text(each->output), .name = copy_text(each->name)});
        quantity_record *record = MAP_FIND(survey->quantities, key);
        if (each->verdict == VERDICT_DIVERGES || !isfinite(MARGIN * MARGIN * each->max_abs_error) ||
            (survey->has_garbage && each->worst.team > 0 &&
             riffle_token_varies(&each->worst, RIFFLE_SOURCE_UNINITIALISED) &&
             each->max_scaled_error > LARGEST_ROUNDING)) {
            record->divergences++;
            continue;
        }
        record->max_scaled_error = fmax(record->max_scaled_error, each->max_scaled_error);
        record->max_abs_error = fmax(record->max_abs_error, each->max_abs_error);
    }
}

/* A power of ten, so that a new proposal changes few lines of a committed one. */
static double limit_for(double error)
{
    return error > 0 ? strtod(phrase_make("1e%.0f", ceil(log10(MARGIN * error))).text, NULL) : 0;
}

static tolerances limits_of(const quantity_record *record)
{
    double relative = limit_for(fmax(record->max_scaled_error, SMALLEST_DRIFT));
    return relative <= LOOSEST_USEFUL_TOLERANCE ? (tolerances){relative, -1}
                                                : (tolerances){-1, limit_for(record->max_abs_error)};
}

typedef struct {
    uint32_t diverging, drifting;
    bool has_rare; /* a quantity that diverged in only one of several runs */
} output_record;

/* Where one quantity seldom diverges, others may do so more seldom still. So they all count as diverging. */
static bool is_scrambled(const output_record *output)
{
    return output->diverging > MOST_DIVERGING || (output->diverging > 1 && output->has_rare);
}

void effects_propose(accepted_list *proposal, effect_survey *survey, const char *test)
{
    MAP(output_record) outputs = {0};
    FOR_EACH(record, survey->quantities) {
        MAP_ADD(outputs, quantity_key(record->output, ""), (output_record){0});
        output_record *output = MAP_FIND(outputs, quantity_key(record->output, ""));
        output->diverging += record->divergences > 0;
        output->drifting += record->divergences == 0;
        output->has_rare |= record->divergences == 1 && survey->diverging_runs > 1;
    }
    proposal->has_effects = true;
    FOR_EACH(failure, survey->failures)
        accepted_add_effect(proposal, &(accepted_effect){*failure, .allowed = {-1, -1}});
    double rounding = 0;
    FOR_EACH(record, survey->quantities) {
        const output_record *output = MAP_FIND(outputs, quantity_key(record->output, ""));
        accepted_effect effect = {NULL,
                                  (char *)test,
                                  record->output,
                                  record->name,
                                  record->divergences > 0 || is_scrambled(output),
                                  limits_of(record)};
        if (is_scrambled(output) ||
            (!effect.may_diverge && output->drifting > MOST_DRIFTING && effect.allowed.relative >= 0))
            effect.name = NULL;
        accepted_add_effect(proposal, &effect);
        if (record->divergences == 0)
            rounding = fmax(rounding, record->max_scaled_error <= LARGEST_ROUNDING
                                          ? fmax(record->max_scaled_error, SMALLEST_DRIFT)
                                          : SMALLEST_DRIFT);
        free(record->output);
        free(record->name);
    }
    if (rounding > 0)
        accepted_add_effect(proposal, &(accepted_effect){.allowed = {limit_for(rounding), -1}});
    MAP_FREE(outputs);
    MAP_FREE(survey->quantities);
    string_list_free(&survey->failures);
}
