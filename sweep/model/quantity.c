#include "sweep/model/quantity.h"

#include "scheduler/philox.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

uint64_t quantity_key(const char *output, const char *name)
{
    return riffle_mix_text(riffle_mix(riffle_mix_text(0, output), 0), name);
}

quantity_index quantity_index_make(const quantity_list *list)
{
    quantity_index index = {0};
    FOR_EACH(each, *list)
        MAP_ADD(index, quantity_key(each->output, each->name), (indexed_quantity){each});
    return index;
}

const quantity *quantity_index_find(const quantity_index *index, const quantity *like)
{
    const indexed_quantity *found = MAP_FIND(*index, quantity_key(like->output, like->name));
    return found ? found->of : NULL;
}

double quantity_digits_kept(double error)
{
    return fmax(0, fmin(DBL_DECIMAL_DIG, round(-10 * log10(error)) / 10));
}

/* Nine digits may be those of a float, and more those of a double, whose own steps are larger. */
double quantity_last_digit_step(uint32_t digits)
{
    if (digits < FEWEST_ROUNDED_DIGITS)
        return 0;
    return fmax(pow(10, 1.0 - digits), digits <= FLT_DECIMAL_DIG   ? FLT_EPSILON
                                       : digits <= DBL_DECIMAL_DIG ? DBL_EPSILON
                                                                   : 0);
}

bool quantity_is_noise(const quantity *of)
{
    return of->verdict == VERDICT_DRIFTS && of->max_scaled_error > 0.1;
}

bool quantity_matches(const quantity *of, const string_list *globs)
{
    return LIST_FIND(glob, *globs,
                     is_same_text(*glob, of->name) || fnmatch(*glob, of->name, 0) == 0 ||
                         fnmatch(*glob, of->output, 0) == 0);
}

bool quantity_list_keep_only(quantity_list *list, const string_list *globs)
{
    size_t kept = 0;
    FOR_EACH(each, *list) {
        if (quantity_matches(each, globs))
            list->items[kept++] = *each;
        else
            quantity_free(each);
    }
    list->count = kept;
    return kept > 0;
}

static int32_t rank_of(const quantity *of)
{
    return of->verdict == VERDICT_UNTESTED ? 1 : 2 * (int32_t)of->verdict;
}

/* Of what never moves, a series or a long number says more than a version or a setting. */
static uint32_t interest_of(const quantity *of)
{
    bool is_lump = of->is_real && of->scale == 0;
    return is_lump ? 0 : 1 + (of->axis ? DBL_DECIMAL_DIG : 0) + of->shown_digits;
}

static int compare_worst_first(const void *first, const void *second)
{
    const quantity *a = *(const quantity *const *)first, *b = *(const quantity *const *)second;
    if (rank_of(a) != rank_of(b))
        return rank_of(b) - rank_of(a);
    if (a->exceeds_tolerance != b->exceeds_tolerance)
        return b->exceeds_tolerance - a->exceeds_tolerance;
    if (a->verdict == VERDICT_DRIFTS && a->max_scaled_error != b->max_scaled_error)
        return a->max_scaled_error > b->max_scaled_error ? -1 : 1;
    if (!quantity_has_moved(a) && interest_of(a) != interest_of(b))
        return interest_of(a) > interest_of(b) ? -1 : 1;
    return (a > b) - (a < b);
}

void quantity_list_sort(quantity_list *list)
{
    const quantity **order = need(calloc(list->count + 1, sizeof(quantity *)));
    for (size_t i = 0; i < list->count; i++)
        order[i] = &list->items[i];
    qsort(order, list->count, sizeof(quantity *), compare_worst_first);
    quantity_list sorted = {0};
    for (size_t i = 0; i < list->count; i++)
        LIST_ADD(sorted, *order[i]);
    free(order);
    free(list->items);
    *list = sorted;
}

void value_change_free(value_change *change)
{
    free(change->place);
    free(change->expected);
    free(change->found);
}

void quantity_free(quantity *of)
{
    FOR_EACH(change, of->changes)
        value_change_free(change);
    free(of->changes.items);
    free(of->parts.items);
    free(of->output);
    free(of->name);
    free(of->detail);
    free(of->axis);
    free(of->sole_value);
}

void quantity_list_free(quantity_list *list)
{
    FOR_EACH(each, *list)
        quantity_free(each);
    free(list->items);
    *list = (quantity_list){0};
}
