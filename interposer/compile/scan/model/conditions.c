/* Conditions, and the guards that they open. A condition "selects" a variation where it may be true for just
 * one thread, block or iteration, as `threadIdx.x == 0` is. What it guards is then no race among those. */
#include "interposer/compile/scan/model/machine.h"

#include <string.h>

static uint32_t selected_by(value condition)
{
    const atom *test = polynomial_as_atom(condition.number);
    uint32_t variations = value_variations(condition);
    if (variations & BY_UNKNOWN)
        return BY_WORKER;
    if (atom_is(test, "< == ! && ||"))
        return test->selects;
    return variations & BY_DATA ? 0 : variations;
}

/* Whether it is the same in every iteration, or is made of inequalities in loop counters. */
static bool is_plain_bound(polynomial condition, const scope *loop)
{
    const atom *test = polynomial_as_atom(condition);
    if (!loop || !polynomial_changes_in(condition, loop))
        return true;
    if (atom_is(test, "&&"))
        return is_plain_bound(test->left, loop) && is_plain_bound(test->right, loop);
    if (!atom_is(test, "<"))
        return false;
    FOR_EACH_ATOM(each, test->left)
        if (each->born_in && !each->is_counter)
            return false;
    return true;
}

/* Whether it looks for a value in the data. */
static bool is_match(polynomial condition)
{
    const atom *test = polynomial_as_atom(condition);
    if (atom_is(test, "&&"))
        return is_match(test->left) || is_match(test->right);
    return atom_is(test, "==") && test->variations & BY_DATA;
}

scope *machine_guard(machine *m, const node *at, value condition)
{
    scope *guard = machine_open(m, SCOPE_GUARD, at);
    guard->variations = value_variations(condition);
    guard->selects = selected_by(condition);
    guard->is_under_match |= is_match(condition.number);
    guard->is_plain_bound = is_plain_bound(condition.number, guard->loop);
    return guard;
}

static value with_selection(value condition, uint32_t selects)
{
    ((atom *)polynomial_as_atom(condition.number))->selects = selects;
    return condition;
}

value condition_combine(machine *m, const char *symbol, value a, value b)
{
    return with_selection(machine_operate(m, symbol, a, b), selected_by(a) | selected_by(b));
}

/* Whether "gap < 0" says "index < 1", or its opposite. */
static bool singles_out_first(polynomial gap)
{
    int64_t constant = polynomial_constant_term(gap);
    for (const term *each = gap.terms; each < gap.terms + gap.count; each++) {
        bool is_index = polynomial_variations((polynomial){each, 1}) & BY_WORKER;
        if (each->factors[0] && !(is_index && (each->coefficient > 0) == (constant == -1)))
            return false;
    }
    return constant == -1 || constant == 0;
}

static uint32_t selected_by_gap(polynomial gap, bool is_equality)
{
    /* A test of the team's size may keep a branch for teams of one. */
    bool has_one_unknown = gap.count == 1U + (polynomial_constant_term(gap) != 0);
    const atom *only = has_one_unknown ? gap.terms[gap.count - 1].factors[0] : NULL;
    if (only && only->operation && strstr(only->operation, "_threads"))
        return BY_WORKER;
    uint32_t variations = polynomial_variations(gap);
    if (variations & BY_DATA)
        return 0;
    return is_equality || singles_out_first(gap) ? variations : variations & BY_TEAM_MEMBER;
}

/* Every comparison becomes "gap < 0" or "gap == 0", perhaps negated, so that equal conditions are one atom. */
value condition_compare(machine *m, const char *symbol, value a, value b)
{
    if (a.target != b.target)
        return machine_operate(m, "compare", a, b);
    bool is_equality = *symbol == '=' || *symbol == '!';
    polynomial gap =
        *symbol == '>' ? polynomial_add(b.number, -1, a.number) : polynomial_add(a.number, -1, b.number);
    if (!is_equality && symbol[1] == '=')
        gap = polynomial_plus(gap, -1);
    uint32_t selects = selected_by_gap(gap, is_equality);
    value test =
        with_selection(machine_operate(m, is_equality ? "==" : "<", (value){gap, NULL}, (value){0}), selects);
    return *symbol == '!' ? with_selection(machine_operate(m, "!", test, (value){0}), selects) : test;
}
