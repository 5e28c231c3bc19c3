/* Integers and pointers are followed exactly where they are polynomials. Anything else becomes an atom. */
#include "interposer/compile/scan/model/machine.h"

#include <string.h>

static value multiply(machine *m, value a, value b)
{
    value product = {0};
    return polynomial_multiply(&product.number, a.number, b.number) ? product : machine_operate(m, "*", a, b);
}

/* An item whose size is not constant gets one unknown size for its type in its array. */
value value_advance(machine *m, value pointer, int64_t item_size, const void *item_type, int64_t sign,
                    value items)
{
    polynomial size = polynomial_constant(item_size ? item_size : (int64_t)(intptr_t)item_type);
    if (!item_size)
        size = polynomial_of(atom_of_operation(NULL, "size", size, (polynomial){0}, pointer.target));
    pointer.number = polynomial_add(pointer.number, sign, multiply(m, items, (value){size, NULL}).number);
    return pointer;
}

/* (8 * blockIdx.x + threadIdx.x) / 8 is the same throughout a block of 8. */
static void narrow_quotient(atom *quotient, polynomial dividend, int64_t divisor)
{
    for (const term *each = dividend.terms; each < dividend.terms + dividend.count; each++) {
        bool is_block_index = each->factors[0] && !each->factors[1] && each->factors[0]->variations & BY_BLOCK;
        if (is_block_index && each->coefficient > 1 && divisor % each->coefficient == 0)
            quotient->variations = (quotient->variations & ~(uint32_t)BY_THREAD) | BY_UNKNOWN;
    }
}

/* For the operators that polynomials lack, which a constant on the right may still make plain. */
static value fold(machine *m, const char *symbol, value a, value b)
{
    int64_t left, right;
    if (!polynomial_is_constant(&right, b.number) || right < 0)
        return machine_operate(m, symbol, a, b);
    int64_t power = right < 31 ? INT64_C(1) << right : 0;
    if (*symbol == '<' && power)
        return multiply(m, a, value_constant(power));
    if (strchr("/%", *symbol) && right > 0 && polynomial_is_constant(&left, a.number) && left >= 0)
        return value_constant(*symbol == '/' ? left / right : left % right);
    value result = machine_operate(m, symbol, a, b);
    int64_t divisor = *symbol == '/' ? right : power;
    if (strchr("/>", *symbol) && divisor > 0)
        narrow_quotient((atom *)polynomial_as_atom(result.number), a.number, divisor);
    return result;
}

value value_calculate(machine *m, const char *symbol, type_facts left, value a, type_facts right, value b)
{
    static const char *const folded[] = {"/", "%", "<<", ">>", "&", "|", "^"};
    int64_t sign = *symbol == '-' ? -1 : 1;
    bool is_sum = *symbol == '+' || *symbol == '-';
    bool is_exact = left.kind == IS_INTEGER && right.kind == IS_INTEGER;
    if (is_sum && a.target && !b.target)
        return value_advance(m, a, left.item_size, left.item_identity, sign, b);
    if (is_sum && b.target && !a.target)
        return value_advance(m, b, right.item_size, right.item_identity, 1, a);
    if (is_exact && !a.target && is_sum)
        return (value){polynomial_add(a.number, sign, b.number), NULL};
    if (is_exact && !a.target && *symbol == '*')
        return multiply(m, a, b);
    for (size_t i = 0; is_exact && i < COUNT_OF(folded); i++)
        if (starts_with(symbol, folded[i]))
            return fold(m, folded[i], a, b);
    return machine_unknown(m, (type_facts){0}, value_variations(a) | value_variations(b));
}

static bool is_constant_below(value given, int64_t limit)
{
    int64_t constant;
    return polynomial_is_constant(&constant, given.number) && constant >= 0 && constant < limit;
}

value value_convert(machine *m, value given, type_kind from, type_facts to)
{
    if (to.kind == IS_POINTER)
        return given.target ? given : machine_unknown(m, to, value_variations(given));
    if (!given.target && (to.kind == IS_RECORD || to.kind == IS_DEPENDENT || to.kind == IS_OTHER))
        return given;
    bool is_whole = !given.target && (from == IS_INTEGER || from == IS_BOOL);
    /* No array has so many items that an index wraps round in 32 bits and is still in bounds. */
    if (is_whole && to.kind == IS_INTEGER && (to.size >= 4 || is_constant_below(given, INT8_MAX + 1)))
        return given;
    if (is_whole && to.kind == IS_BOOL)
        return from == IS_BOOL || is_constant_below(given, 2) ? given
                                                              : condition_compare(m, "!=", given, (value){0});
    return machine_operate(m, "convert", given, value_constant(to.size << 4 | to.kind));
}
