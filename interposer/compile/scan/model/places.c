/* Where an lvalue lies: an object, and an offset into it. */
#include "interposer/compile/scan/model/machine.h"

place place_at(value pointer, type_facts type)
{
    type.is_reference = false;
    return (place){.target = pointer.target, .offset = pointer.number, .type = type};
}

/* A pointer that has come from an integer may point anywhere. */
static place place_behind(machine *m, value pointer, type_facts type)
{
    if (!pointer.target)
        pointer = machine_unknown(m, (type_facts){.kind = IS_POINTER}, value_variations(pointer) | BY_UNKNOWN);
    return place_at(pointer, type);
}

static place subscript_place(machine *m, const node *item)
{
    bool is_reversed = kid(item, 0)->type.kind == IS_INTEGER; /* as in i[array] */
    const node *array = kid(item, is_reversed), *bare = tree_bare(array);
    bool is_true_array = bare->type.kind == IS_ARRAY && (bare == array || kid(array, 0) == bare);
    place at = is_true_array ? evaluate_place(m, bare) : place_behind(m, evaluate(m, array), item->type);
    value index = evaluate(m, kid(item, !is_reversed));
    /* The first subscript of a pointer may have any offset under it, which then counts as a dimension too. */
    if (at.dimensions == 0 && at.offset.count > 0)
        at.subscripts[at.dimensions++] = at.offset;
    if (at.dimensions < MOST_DIMENSIONS) {
        at.subscripts[at.dimensions] = index.number;
        at.strides[at.dimensions++] = item->type.size ? item->type.size : -1;
    }
    at.offset = value_advance(m, value_address(at), item->type.size, item->type.identity, 1, index).number;
    at.type = item->type;
    return at;
}

static place member_place(machine *m, const node *member)
{
    const node *whole = kid(member, 0);
    place at = whole->type.kind == IS_POINTER ? place_behind(m, evaluate(m, whole), member->type)
                                              : evaluate_place(m, whole);
    polynomial offset =
        member->value < 0 ? polynomial_of(atom_named(member->name, NULL)) : polynomial_constant(member->value);
    at.offset = polynomial_add(at.offset, 1, offset);
    at.type = member->type;
    /* Subscripts of two different members must not be compared. */
    if (member->type.kind == IS_ARRAY)
        at.dimensions = 0;
    if (!member->type.is_reference)
        return at;
    at.type = POINTER_TYPE;
    return place_at(machine_load(m, at, member), member->type);
}

static place temporary_place(machine *m, const node *expression)
{
    value held = evaluate(m, expression);
    object *temporary = machine_unknown(m, POINTER_TYPE, value_variations(held) | BY_UNKNOWN).target;
    temporary->home = m->within;
    temporary->is_fresh = true;
    temporary->is_register = expression->type.kind != IS_RECORD && expression->type.kind != IS_ARRAY;
    temporary->current = held;
    return (place){.target = temporary, .type = expression->type};
}

static place cast_place(machine *m, const node *cast)
{
    const node *inner = kid(cast, 0);
    bool keeps_size = inner->type.size == cast->type.size;
    if (cast->type.kind != IS_RECORD && !(keeps_size && inner->type.kind == cast->type.kind))
        return temporary_place(m, cast);
    place at = evaluate_place(m, inner);
    /* A base class lies somewhere in its derived one. */
    if (!keeps_size) {
        value offset = machine_operate(m, "base", value_constant(cast->type.size), (value){0});
        at.offset = polynomial_add(at.offset, 1, offset.number);
    }
    return at;
}

bool is_lvalue(const node *expression)
{
    return expression->kind == NODE_VARIABLE || expression->kind == NODE_MEMBER ||
           expression->kind == NODE_SUBSCRIPT || tree_is(expression, NODE_UNARY, "*") ||
           (expression->kind == NODE_CALL && call_gives_address(expression));
}

place evaluate_place(machine *m, const node *lvalue)
{
    if (lvalue->type.kind == IS_DEPENDENT)
        machine_note(m, EVENT_OTHER, lvalue, "a type that depends on a template's argument");
    if (lvalue->kind == NODE_CAST)
        return cast_place(m, lvalue);
    if (!is_lvalue(lvalue))
        return temporary_place(m, lvalue);
    if (lvalue->kind == NODE_SUBSCRIPT)
        return subscript_place(m, lvalue);
    if (lvalue->kind == NODE_MEMBER)
        return member_place(m, lvalue);
    if (lvalue->kind == NODE_CALL)
        return place_behind(m, evaluate_call(m, lvalue, true), lvalue->type);
    if (lvalue->kind == NODE_UNARY)
        return place_behind(m, evaluate(m, kid(lvalue, 0)), lvalue->type);
    object *storage = machine_storage(m, lvalue->variable);
    return lvalue->type.is_reference ? place_behind(m, storage->current, lvalue->type)
                                     : (place){.target = storage, .type = lvalue->type};
}

place evaluate_target(machine *m, const node *target)
{
    if (is_lvalue(target))
        return evaluate_place(m, target);
    machine_note(m, EVENT_OTHER, target, "an assignment that riffle cannot follow");
    return place_behind(m, evaluate(m, target), target->type);
}

value evaluate_to_bind(machine *m, const node *expression, bool is_reference)
{
    return is_reference ? value_address(evaluate_place(m, expression)) : evaluate(m, expression);
}
