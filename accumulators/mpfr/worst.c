/* While a running sum stays between two powers of two, the error of adding a term depends on the term alone: it
 * is what the term's bits below the sum's last place lose or gain. So the search picks such a binade, climbs to
 * it on the terms that would err the wrong way there, stays in it for all that err the right way, and comes
 * down before adding the rest. It tries the highest few binades, on both sides of zero, and sorted orders. */
#include "accumulators/mpfr/reference.h"

#include "common/base/list.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BINADES_TRIED = 3 };

typedef struct {
    size_t count;
    bool is_float;
    double *sorted, *tried, *best; /* the first by falling magnitude */
    mpfr_t exact, difference;
    double error;
} search;

/* The terms of one sign that err one way, largest first. */
typedef struct {
    size_t next;
    bool is_outward, helps;
} supply;

typedef struct {
    double side, direction; /* the signs of the sum and of the error */
    double floor, ulp;      /* of the binade */
} target;

static double add(double sum, double term, bool is_float)
{
    return !is_float ? sum + term : (float)term == term ? (float)sum + (float)term : (float)(sum + term);
}

double riffle_running_sum(const double *terms, size_t count, bool is_float)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = add(sum, terms[i], is_float);
    return sum;
}

static void consider(search *state, const double *order)
{
    double sum = riffle_running_sum(order, state->count, state->is_float);
    mpfr_d_sub(state->difference, sum, state->exact, MPFR_RNDN);
    double error = mpfr_get_d(state->difference, MPFR_RNDN);
    if (isfinite(error) && fabs(error) > fabs(state->error)) {
        state->error = error;
        memmove(state->best, order, state->count * sizeof *order);
    }
}

static bool has_more(supply *from, const search *state, const target *aim)
{
    for (; from->next < state->count; from->next++) {
        double term = state->sorted[from->next], error = -remainder(term, aim->ulp);
        if ((term * aim->side > 0) == from->is_outward && (error * aim->direction > 0) == from->helps)
            return true;
    }
    return false;
}

static void try_binade(search *state, target aim)
{
    supply climbers = {0, true, false}, raisers = {0, true, true}, lowerers = {0, false, true},
           descenders = {0, false, false};
    double sum = 0;
    for (size_t placed = 0; placed < state->count; placed++) {
        bool is_helping = has_more(&raisers, state, &aim) || has_more(&lowerers, state, &aim);
        double height = sum * aim.side;
        bool is_low = has_more(&lowerers, state, &aim) ? height - fabs(state->sorted[lowerers.next]) < aim.floor
                                                       : height < aim.floor;
        supply *wishes[][4] = {{&descenders, &climbers, &raisers, &lowerers},
                               {&climbers, &descenders, &raisers, &lowerers},
                               {&lowerers, &raisers, &climbers, &descenders},
                               {&raisers, &climbers, &lowerers, &descenders},
                               {&climbers, &raisers, &lowerers, &descenders}};
        supply **wish = wishes[!is_helping ? height <= 0 : !is_low ? 2 : height >= aim.floor ? 3 : 4];
        while (!has_more(*wish, state, &aim))
            wish++;
        state->tried[placed] = state->sorted[(*wish)->next++];
        sum = add(sum, state->tried[placed], state->is_float);
    }
    consider(state, state->tried);
}

/* All of one sign and then all of the other, each by falling magnitude. */
static void try_signs_apart(search *state, double side)
{
    size_t placed = 0;
    for (uint32_t pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < state->count; i++)
            if ((state->sorted[i] * side > 0) == (pass == 0))
                state->tried[placed++] = state->sorted[i];
    consider(state, state->tried);
}

static void try_side(search *state, double side)
{
    double reach = 0;
    for (size_t i = 0; i < state->count; i++)
        reach += fmax(0, state->sorted[i] * side);
    try_signs_apart(state, side);
    for (int32_t below = 0; below < BINADES_TRIED && reach > 0 && isfinite(reach); below++) {
        double floor = ldexp(1, ilogb(reach) - below),
               ulp = floor * (state->is_float ? FLT_EPSILON : DBL_EPSILON);
        for (int32_t direction = -1; direction <= 1 && ulp > 0; direction += 2)
            try_binade(state, (target){side, direction, floor, ulp});
    }
}

static int by_falling_magnitude(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return fabs(a) != fabs(b) ? (fabs(a) < fabs(b)) - (fabs(a) > fabs(b)) : (a < b) - (a > b);
}

double riffle_worst_order(double *terms, size_t count, bool is_float)
{
    search state = {.count = count,
                    .is_float = is_float,
                    .sorted = need(calloc(2 * count + 1, sizeof(double))),
                    .best = terms};
    state.tried = state.sorted + count;
    memcpy(state.sorted, terms, count * sizeof *terms);
    qsort(state.sorted, count, sizeof *terms, by_falling_magnitude);
    mpfr_inits2(RIFFLE_REFERENCE_PRECISION, state.exact, state.difference, (mpfr_ptr)NULL);
    mpfr_set_zero(state.exact, 1);
    for (size_t i = 0; i < count; i++)
        mpfr_add_d(state.exact, state.exact, terms[i], MPFR_RNDN);

    consider(&state, terms);
    consider(&state, state.sorted);
    try_side(&state, 1);
    try_side(&state, -1);
    mpfr_clears(state.exact, state.difference, (mpfr_ptr)NULL);
    free(state.sorted);
    return state.error;
}
