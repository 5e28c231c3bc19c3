/* Each access covers a section of its object, whose ends are polynomials. All that must be proved is that some
 * polynomial is not negative, from the fact that every loop around an access makes at least one trip. */
#include "interposer/compile/scan/stages.h"

enum { MOST_FACTS = 12, NEAR_ITERATIONS = 3, FARTHEST_NEIGHBOUR = 4, LONGEST_GUESSED_DISTANCE = 16 };

/* The least value of some atoms that do not change in the loop. */
typedef struct {
    const atom *atoms[MOST_FACTS];
    int64_t least[MOST_FACTS];
    uint32_t count;
} facts;

/* From its first byte to just past its last. */
typedef struct {
    polynomial low, high;
} section;

static void learn_from_loops(facts *known, const scope *loop, const memory_access *made)
{
    for (const scope *each = made->within; each && known->count < MOST_FACTS; each = each->parent) {
        if (!each->counter || each->trips.count == 0)
            continue;
        int64_t constant = polynomial_constant_term(each->trips);
        const atom *unknown = polynomial_as_atom(polynomial_plus(each->trips, -constant));
        if (unknown && !atom_changes_in(unknown, loop)) {
            known->atoms[known->count] = unknown;
            known->least[known->count++] = 1 - constant;
        }
    }
}

static bool least_of(int64_t *least, const facts *known, const atom *unknown)
{
    bool is_known = unknown->is_counter;
    *least = is_known ? 0 : INT64_MIN;
    for (uint32_t i = 0; i < known->count; i++)
        if (known->atoms[i] == unknown && known->least[i] > *least)
            *least = known->least[i], is_known = true;
    return is_known;
}

/* Writes each atom as its least value plus something, and looks for a negative coefficient. */
static bool is_not_negative(const facts *known, polynomial p)
{
    polynomial shifted = {0};
    for (const term *each = p.terms; each < p.terms + p.count; each++) {
        polynomial product = polynomial_constant(each->coefficient);
        for (uint32_t i = 0; i < HIGHEST_DEGREE && each->factors[i]; i++) {
            int64_t least;
            if (!least_of(&least, known, each->factors[i]) ||
                !polynomial_multiply(&product, product,
                                     polynomial_plus(polynomial_of(each->factors[i]), least)))
                return false;
        }
        shifted = polynomial_add(shifted, 1, product);
    }
    for (uint32_t i = 0; i < shifted.count; i++)
        if (shifted.terms[i].coefficient < 0)
            return false;
    return true;
}

static bool is_at_least(const facts *known, polynomial a, polynomial b)
{
    return is_not_negative(known, polynomial_add(a, -1, b));
}

static polynomial negated(polynomial p)
{
    return polynomial_add((polynomial){0}, -1, p);
}

/* Moves one end of a section as far out as the loop's counter takes it. */
static bool stretch(polynomial *end, bool is_high, const facts *known, const scope *loop)
{
    polynomial stride, rest, reach;
    if (!polynomial_split(&stride, &rest, *end, loop->counter))
        return false;
    bool rises = is_not_negative(known, stride);
    if ((!rises && !is_not_negative(known, negated(stride))) ||
        !polynomial_multiply(&reach, stride, polynomial_plus(loop->trips, -1)))
        return false;
    *end = rises == is_high ? polynomial_add(rest, 1, reach) : rest;
    return true;
}

/* Over all the iterations of the loops that lie inside `outer`. */
static bool section_of(section *covered, const facts *known, const scope *outer, const memory_access *made)
{
    *covered = (section){made->at.offset, polynomial_plus(made->at.offset, made->at.type.size)};
    for (const scope *each = made->within; each != outer; each = each->parent)
        if (each->counter &&
            (!stretch(&covered->low, false, known, each) || !stretch(&covered->high, true, known, each)))
            return false;
    return made->at.type.size > 0;
}

/* p = stride × counter + rest, where neither part changes in the loop. */
static bool split_steadily(polynomial *stride, polynomial *rest, polynomial p, const scope *loop)
{
    return polynomial_split(stride, rest, p, loop->counter) && !polynomial_changes_in(*stride, loop) &&
           !polynomial_changes_in(*rest, loop);
}

/* Both move by one stride, which is wider than they are, or within which they interleave. */
static bool stride_keeps_apart(const facts *known, const scope *loop, const memory_access *a,
                               const memory_access *b)
{
    section parts[2];
    if (!section_of(&parts[0], known, loop, a) || !section_of(&parts[1], known, loop, b))
        return false;
    enum { ENDS = 4 };
    polynomial *ends[ENDS] = {&parts[0].low, &parts[0].high, &parts[1].low, &parts[1].high}, strides[ENDS];
    for (size_t i = 0; i < ENDS; i++)
        if (!split_steadily(&strides[i], ends[i], *ends[i], loop) || !polynomial_equals(strides[i], strides[0]))
            return false;
    polynomial reach[] = {polynomial_add(parts[0].high, -1, parts[1].low),
                          polynomial_add(parts[1].high, -1, parts[0].low)};
    for (uint32_t falls = 0; falls < 2; falls++) {
        polynomial stride = falls ? negated(strides[0]) : strides[0];
        if (is_at_least(known, stride, reach[0]) && is_at_least(known, stride, reach[1]))
            return true;
    }
    /* Whatever the loop's step is, it is not 0. */
    int64_t period = loop->step.count && strides[0].count
                         ? strides[0].terms->coefficient / loop->step.terms->coefficient
                         : 0,
            gap, past_a, past_b;
    if (polynomial_add(strides[0], -period, loop->step).count == 0 &&
        is_at_least(known, polynomial_constant(period), reach[0]) &&
        is_at_least(known, polynomial_constant(period), reach[1]))
        return true;
    if (!polynomial_is_constant(&period, strides[0]) || period == 0 ||
        !polynomial_is_constant(&gap, polynomial_add(parts[1].low, -1, parts[0].low)) ||
        !polynomial_is_constant(&past_a, reach[0]) || !polynomial_is_constant(&past_b, reach[1]))
        return false;
    period = period < 0 ? -period : period;
    int64_t phase = (gap % period + period) % period;
    return phase >= past_a + gap && period - phase >= past_b - gap;
}

static bool ranges_are_apart(const facts *known, const scope *loop, const memory_access *a,
                             const memory_access *b)
{
    section first, second;
    if (!section_of(&first, known, loop->parent, a) || !section_of(&second, known, loop->parent, b))
        return false;
    polynomial gaps[] = {polynomial_add(first.low, -1, second.high),
                         polynomial_add(second.low, -1, first.high)};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (!polynomial_changes_in(gaps[i], loop) && is_not_negative(known, gaps[i]))
            return true;
    return false;
}

/* Takes the one inner loop that moves it out of the offset. */
static bool split_rows(polynomial *row, polynomial *rest, const scope *loop, const memory_access *made)
{
    *row = (polynomial){0};
    *rest = made->at.offset;
    for (const scope *each = made->within; each != loop && row->count == 0; each = each->parent)
        if (each->counter && !polynomial_split(row, rest, *rest, each->counter))
            return false;
    return !polynomial_changes_in(*row, loop);
}

/* a[j * n + i], where the loop over i stays within one row. */
static bool columns_are_apart(const facts *known, const scope *loop, const memory_access *a,
                              const memory_access *b)
{
    polynomial rows[2], rests[2], stride, start, width;
    int64_t step;
    return split_rows(&rows[0], &rests[0], loop, a) && split_rows(&rows[1], &rests[1], loop, b) &&
           polynomial_equals(rests[0], rests[1]) &&
           (polynomial_equals(rows[0], rows[1]) || rows[0].count == 0 || rows[1].count == 0) &&
           split_steadily(&stride, &start, rests[0], loop) && polynomial_is_constant(&step, stride) &&
           step >= a->at.type.size && step >= b->at.type.size && a->at.type.size > 0 && b->at.type.size > 0 &&
           polynomial_multiply(&width, stride, loop->trips) &&
           is_at_least(known, rows[rows[0].count == 0], width);
}

/* In a true array of arrays no subscript may leave its own dimension, so one that differs is enough. */
static bool subscripts_differ(const scope *loop, const place *a, const place *b)
{
    if (a->dimensions != b->dimensions || a->dimensions < 2 || a->dimensions == MOST_DIMENSIONS)
        return false;
    bool differ = false;
    for (uint32_t i = 0; i < a->dimensions; i++) {
        polynomial stride, rest;
        int64_t step, gap;
        bool is_steady = split_steadily(&stride, &rest, a->subscripts[i], loop) &&
                         polynomial_is_constant(&step, stride) &&
                         polynomial_is_constant(&gap, polynomial_add(a->subscripts[i], -1, b->subscripts[i]));
        /* A stride of 0 marks the offset of the array itself. */
        if (a->strides[i] != b->strides[i] || (a->strides[i] == 0 && !(is_steady && step == 0 && gap == 0)))
            return false;
        differ |= a->strides[i] != 0 && is_steady && (step == 0 ? gap != 0 : gap == 0 || gap % step != 0);
    }
    return differ;
}

static bool is_named_from_start(const object *target)
{
    return target->variable || target->is_argument || target->is_fresh;
}

static bool can_reach(const object *pointee, const object *other)
{
    const variable *named = other->variable;
    if (named)
        return !pointee->is_fresh && !pointee->is_restricted && (named->has_escaped || named->is_external) &&
               (named->is_static || !pointee->is_argument);
    return !((pointee->is_fresh || pointee->is_restricted) && is_named_from_start(other));
}

/* All `extern __shared__` arrays start at one address. */
static bool is_dynamic_shared(const variable *named)
{
    return named->is_cuda_shared && named->type.size == 0;
}

static bool is_typed_scalar(type_facts type)
{
    return (type.kind == IS_INTEGER || type.kind == IS_REAL || type.kind == IS_POINTER) && type.size > 1;
}

static bool may_alias(const model *of, const place *a, const place *b)
{
    const object *x = a->target, *y = b->target;
    if (x->is_register || y->is_register)
        return false;
    if (x->variable && y->variable)
        return is_dynamic_shared(x->variable) && is_dynamic_shared(y->variable);
    if (of->unit->has_strict_aliasing && is_typed_scalar(a->type) && is_typed_scalar(b->type) &&
        a->type.kind != b->type.kind)
        return false;
    return (x->variable || can_reach(x, y)) && (y->variable || can_reach(y, x));
}

meeting dependence_test(const model *of, const scope *loop, const memory_access *a, const memory_access *b)
{
    const object *target = a->at.target;
    if (scope_is_in(target->home, loop) || scope_is_in(b->at.target->home, loop))
        return NEVER_MEET;
    if (target != b->at.target)
        return may_alias(of, &a->at, &b->at) ? MEET_IF_ALIASED : NEVER_MEET;
    if (target->pointer && atom_changes_in(target->pointer, loop))
        return MAY_MEET;
    facts known = {0};
    learn_from_loops(&known, loop, a);
    learn_from_loops(&known, loop, b);
    return stride_keeps_apart(&known, loop, a, b) || ranges_are_apart(&known, loop, a, b) ||
                   columns_are_apart(&known, loop, a, b) || subscripts_differ(loop, &a->at, &b->at)
               ? NEVER_MEET
               : MAY_MEET;
}

static bool only_counters_change(polynomial p, const scope *loop)
{
    FOR_EACH_ATOM(each, p)
        if (atom_changes_in(each, loop) && !each->is_counter)
            return false;
    return true;
}

/* Whether `loop` moves the access by just a few of an inner loop's strides, which may be all that that loop
 * makes. */
static bool walks_tile(polynomial inner_stride, const scope *loop, const memory_access *made)
{
    polynomial stride, rest;
    for (int64_t by = 1;
         by <= FARTHEST_NEIGHBOUR && polynomial_split(&stride, &rest, made->at.offset, loop->counter); by++)
        if (polynomial_add(stride, by, inner_stride).count == 0 ||
            polynomial_add(stride, -by, inner_stride).count == 0)
            return true;
    return false;
}

/* Whether the gap is none, or a few trips of a loop around the access that lies inside `loop`. */
static bool is_bridged(polynomial gap, const scope *loop, const memory_access *made)
{
    for (const scope *each = made->within; each != loop && gap.count > 0; each = each->parent) {
        polynomial stride, rest;
        int64_t trips;
        if (!each->counter || !polynomial_split(&stride, &rest, made->at.offset, each->counter))
            continue;
        if (!polynomial_is_constant(&trips, each->trips) && walks_tile(stride, loop, made))
            continue;
        for (int64_t by = 1;
             by <= FARTHEST_NEIGHBOUR && !(polynomial_is_constant(&trips, each->trips) && by >= trips); by++)
            if (polynomial_add(gap, by, stride).count == 0 || polynomial_add(gap, -by, stride).count == 0)
                return true;
    }
    return gap.count == 0;
}

/* The address of `a` in one iteration, less that of `b` in another. */
static bool meet_at(polynomial i, polynomial k, const scope *loop, const memory_access *a,
                    const memory_access *b)
{
    polynomial strides[2], rests[2], moved[2];
    return polynomial_split(&strides[0], &rests[0], a->at.offset, loop->counter) &&
           polynomial_split(&strides[1], &rests[1], b->at.offset, loop->counter) &&
           polynomial_multiply(&moved[0], strides[0], i) && polynomial_multiply(&moved[1], strides[1], k) &&
           !polynomial_equals(i, k) &&
           is_bridged(
               polynomial_add(polynomial_add(rests[0], 1, moved[0]), -1, polynomial_add(rests[1], 1, moved[1])),
               loop, a);
}

/* The iteration of `a` that meets the first of `b`, where that is a constant. */
static bool meets_first(const scope *loop, const memory_access *a, const memory_access *b)
{
    polynomial stride, start, other_stride, other_start;
    int64_t trips;
    if (!polynomial_split(&stride, &start, a->at.offset, loop->counter) ||
        !polynomial_split(&other_stride, &other_start, b->at.offset, loop->counter))
        return false;
    polynomial gap = polynomial_add(other_start, -1, start);
    int64_t distance = gap.count > 0 && stride.count > 0
                           ? gap.terms[gap.count - 1].coefficient / stride.terms[stride.count - 1].coefficient
                           : 0;
    /* With an unknown number of trips, a long distance may well be meant to exceed it. */
    return distance > 0 &&
           distance < (polynomial_is_constant(&trips, loop->trips) ? trips : LONGEST_GUESSED_DISTANCE) &&
           meet_at(polynomial_constant(distance), (polynomial){0}, loop, a, b);
}

bool dependence_is_certain(const scope *loop, const memory_access *a, const memory_access *b)
{
    const object *target = a->at.target;
    if (target != b->at.target || scope_is_in(target->home, loop) ||
        (target->pointer && atom_changes_in(target->pointer, loop)) ||
        !only_counters_change(a->at.offset, loop) || !only_counters_change(b->at.offset, loop))
        return false;
    int64_t trips;
    polynomial tried[NEAR_ITERATIONS + 1] = {polynomial_plus(loop->trips, -1)};
    uint32_t count = 1;
    for (int64_t i = 0; i < NEAR_ITERATIONS && !(polynomial_is_constant(&trips, loop->trips) && i >= trips);
         i++)
        tried[count++] = polynomial_constant(i);
    for (uint32_t i = 0; i < count * count; i++)
        if (meet_at(tried[i / count], tried[i % count], loop, a, b))
            return true;
    return meets_first(loop, a, b) || meets_first(loop, b, a);
}
