/* Evaluates each kind of expression on unknowns. */
#include "interposer/compile/scan/model/machine.h"

#include <string.h>

static value evaluate_as(machine *m, const node *expression, bool is_used);

static value evaluate_if(machine *m, const node *whole, value condition, bool holds, const node *branch)
{
    scope *guard = machine_guard(m, whole, condition);
    locks_assume(m, condition, holds);
    value result = evaluate(m, branch);
    machine_close(m, guard);
    return result;
}

static value evaluate_binary(machine *m, const node *operation, bool is_used)
{
    const char *symbol = operation->name;
    const node *left = kid(operation, 0), *right = kid(operation, 1);
    if (*symbol == ',') {
        evaluate_for_effect(m, left);
        return evaluate_as(m, right, is_used);
    }
    value a = evaluate(m, left);
    if (word_is_in(symbol, "&& ||")) {
        snapshot skipped = machine_save(m);
        value b = evaluate_if(m, operation, a, *symbol == '&', right);
        machine_join(m, &skipped, a);
        return condition_combine(m, symbol, a, b);
    }
    value b = evaluate(m, right);
    return word_is_in(symbol, "< <= > >= == !=") ? condition_compare(m, symbol, a, b)
                                                 : value_calculate(m, symbol, left->type, a, right->type, b);
}

static value evaluate_choice(machine *m, const node *choice)
{
    value condition = evaluate(m, kid(choice, 0));
    snapshot before = machine_save(m);
    value chosen = evaluate_if(m, choice, condition, true, kid(choice, 1));
    snapshot after = machine_save(m);
    machine_restore(m, &before);
    value other = evaluate_if(m, choice, condition, false, kid(choice, 2));
    machine_join(m, &after, condition);
    /* Made from its parts, it is as steady in a loop as they are. */
    if (choice->type.kind == IS_INTEGER && !polynomial_equals(chosen.number, other.number))
        return machine_operate(m, "else", machine_operate(m, "then", condition, chosen), other);
    return machine_either(m, chosen, other, value_variations(condition));
}

static value evaluate_unary(machine *m, const node *operation, bool is_used)
{
    const node *operand = kid(operation, 0);
    if (word_is_in(operation->name, TREE_STEPS))
        return evaluate_compound(m, operation, NULL, is_used);
    if (*operation->name == '&')
        return value_address(evaluate_place(m, operand));
    value given = evaluate(m, operand);
    if (*operation->name == '!')
        return condition_combine(m, "!", given, (value){0});
    if (*operation->name == '-' && operand->type.kind == IS_INTEGER)
        return (value){polynomial_add((polynomial){0}, -1, given.number), NULL};
    bool changes_nothing = word_is_in(operation->name, "+ __extension__");
    return changes_nothing ? given : machine_operate(m, operation->name, given, (value){0});
}

/* A list of initialisers, a `new`, or code that riffle cannot follow. */
static value evaluate_parts(machine *m, const node *whole)
{
    uint32_t variations = whole->kind == NODE_OPAQUE && machine_is_parallel(m) ? BY_UNKNOWN : 0;
    bool allocates = strcmp(whole->name, "new") == 0;
    if (whole->kind == NODE_OPAQUE || allocates)
        machine_note(m, EVENT_OTHER, whole, allocates ? "an allocation" : "code that riffle cannot follow");
    value last = {0};
    for (size_t i = 0; i < whole->kids.count; i++) {
        const node *part = kid(whole, i);
        if (part && part->kind >= NODE_BLOCK)
            execute(m, part);
        else if (part)
            variations |= value_variations(last = evaluate(m, part));
    }
    const node *only = whole->kind == NODE_LIST && !allocates && whole->kids.count == 1 ? kid(whole, 0) : NULL;
    if (only && only->kind < NODE_BLOCK && only->type.kind == whole->type.kind)
        return last;
    value result =
        machine_unknown(m, whole->type, variations | (allocates && machine_is_parallel(m) ? BY_WORKER : 0));
    if (allocates && result.target)
        result.target->is_fresh = true;
    return result;
}

/* Its body is taken to run here, perhaps, though it may run later and in any number of threads. */
static value evaluate_lambda(machine *m, const node *lambda)
{
    machine_note(m, EVENT_OTHER, lambda, "a lambda");
    snapshot before = machine_save(m);
    scope *guard = machine_guard(m, lambda, machine_unknown(m, (type_facts){0}, BY_UNKNOWN));
    for (size_t i = 0; i < before.count; i++) {
        object *captured = m->registers.items[i];
        if (!captured->variable->type.is_const && !captured->variable->type.is_reference &&
            captured->stores > 1)
            captured->current =
                machine_unknown(m, captured->variable->type, value_variations(captured->current));
        captured->assigned_at = 0;
    }
    frame *outer = m->frame, own = {.function = outer->function, .call = guard, .self = outer->self};
    m->frame = &own;
    if (lambda->kids.count > 0)
        execute(m, kid(lambda, lambda->kids.count - 1));
    m->frame = outer;
    machine_close(m, guard);
    machine_restore(m, &before);
    return machine_unknown(m, lambda->type, 0);
}

static value evaluate_as(machine *m, const node *expression, bool is_used)
{
    m->steps++;
    if (is_lvalue(expression)) {
        place at = evaluate_place(m, expression);
        return expression->type.kind == IS_ARRAY || expression->type.kind == IS_OTHER
                   ? value_address(at)
                   : machine_load(m, at, expression);
    }
    switch (expression->kind) {
    case NODE_CONSTANT:
        return value_constant(expression->value);
    case NODE_LITERAL:
        return (value){polynomial_of(atom_named("literal", expression)), NULL};
    case NODE_INDEX: {
        atom *index = atom_named(expression->name, NULL);
        m->model->indices_read |= index->variations = (uint32_t)expression->value;
        return (value){polynomial_of(index), NULL};
    }
    case NODE_THIS:
        return m->frame->self;
    case NODE_UNARY:
        return evaluate_unary(m, expression, is_used);
    case NODE_BINARY:
        return evaluate_binary(m, expression, is_used);
    case NODE_ASSIGN:
        return evaluate_assignment(m, expression, is_used);
    case NODE_CHOICE:
        return evaluate_choice(m, expression);
    case NODE_CAST:
        return value_convert(m, evaluate_as(m, kid(expression, 0), is_used), kid(expression, 0)->type.kind,
                             expression->type);
    case NODE_CALL:
        return evaluate_call(m, expression, is_used);
    case NODE_LAMBDA:
        return evaluate_lambda(m, expression);
    case NODE_LIST:
    case NODE_OPAQUE:
        return evaluate_parts(m, expression);
    default:
        execute(m, expression);
        return expression->kind == NODE_DECLARE ? machine_storage(m, expression->variable)->current
                                                : (value){0};
    }
}

value evaluate(machine *m, const node *expression)
{
    return evaluate_as(m, expression, true);
}

void evaluate_for_effect(machine *m, const node *expression)
{
    evaluate_as(m, expression, false);
}
