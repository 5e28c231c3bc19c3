/* Evaluates expressions on unknowns. Integers and pointers are followed exactly where they are polynomials. */
#include "interposer/compile/scan/machine.h"

#include <string.h>

static const node *kid(const node *parent, size_t index)
{
    return parent->kids.items[index];
}

place place_at(value pointer, type_facts type)
{
    type.is_reference = false;
    return (place){.target = pointer.target, .offset = pointer.number, .type = type};
}

static value as_pointer(machine *m, value given)
{
    return given.target
               ? given
               : machine_unknown(m, (type_facts){.kind = IS_POINTER}, value_variations(given) | BY_UNKNOWN);
}

static value multiply(machine *m, value a, value b)
{
    value product = {0};
    return polynomial_multiply(&product.number, a.number, b.number) ? product : machine_operate(m, "*", a, b);
}

/* An item whose size is not constant gets one unknown size for its type in its array. */
static value advance(machine *m, value pointer, int64_t item_size, const void *item_type, int64_t sign,
                     value items)
{
    bool is_new;
    polynomial size = item_size
                          ? polynomial_constant(item_size)
                          : polynomial_of(atom_of_operation(&is_new, "size",
                                                            polynomial_constant((int64_t)(intptr_t)item_type),
                                                            (polynomial){0}, pointer.target));
    pointer.number = polynomial_add(pointer.number, sign, multiply(m, items, (value){size, NULL}).number);
    return pointer;
}

static place subscript_place(machine *m, const node *item)
{
    bool is_reversed = kid(item, 0)->type.kind == IS_INTEGER;
    const node *array = kid(item, is_reversed), *bare = tree_bare(array);
    bool is_true_array = bare->type.kind == IS_ARRAY && (bare == array || kid(array, 0) == bare);
    place at =
        is_true_array ? evaluate_place(m, bare) : place_at(as_pointer(m, evaluate(m, array)), item->type);
    value index = evaluate(m, kid(item, !is_reversed));
    /* The first subscript of a pointer may have any offset under it, which then counts as a dimension too. */
    if (at.dimensions == 0 && at.offset.count > 0)
        at.subscripts[at.dimensions++] = at.offset;
    if (at.dimensions < MOST_DIMENSIONS) {
        at.subscripts[at.dimensions] = index.number;
        at.strides[at.dimensions++] = item->type.size ? item->type.size : -1;
    }
    at.offset =
        advance(m, (value){at.offset, at.target}, item->type.size, item->type.identity, 1, index).number;
    at.type = item->type;
    return at;
}

static place member_place(machine *m, const node *member)
{
    const node *whole = kid(member, 0);
    place at = whole->type.kind == IS_POINTER ? place_at(as_pointer(m, evaluate(m, whole)), member->type)
                                              : evaluate_place(m, whole);
    bool is_new;
    polynomial unknown_offset =
        polynomial_of(atom_of_operation(&is_new, member->name, (polynomial){0}, (polynomial){0}, NULL));
    at.offset =
        polynomial_add(at.offset, 1, member->value < 0 ? unknown_offset : polynomial_constant(member->value));
    at.type = member->type;
    /* Subscripts of two different members must not be compared. */
    if (member->type.kind == IS_ARRAY)
        at.dimensions = 0;
    if (!member->type.is_reference)
        return at;
    at.type = (type_facts){.kind = IS_POINTER, .size = sizeof(void *), .is_plain = true};
    return place_at(machine_load(m, at, member), member->type);
}

static place temporary_place(machine *m, const node *expression)
{
    value held = evaluate(m, expression);
    atom *address = atom_fresh(machine_innermost_loop(m), value_variations(held) | BY_UNKNOWN);
    object *temporary = machine_pointer_from(address).target;
    *temporary =
        (object){.pointer = address,
                 .home = m->within,
                 .is_fresh = true,
                 .is_register = expression->type.kind != IS_RECORD && expression->type.kind != IS_ARRAY,
                 .current = held};
    return (place){.target = temporary, .type = expression->type};
}

static bool is_lvalue(const node *expression)
{
    return expression->kind == NODE_VARIABLE || expression->kind == NODE_MEMBER ||
           expression->kind == NODE_SUBSCRIPT || tree_is(expression, NODE_UNARY, "*") ||
           (expression->kind == NODE_CALL && call_gives_address(expression));
}

place evaluate_place(machine *m, const node *lvalue)
{
    if (lvalue->type.kind == IS_DEPENDENT)
        machine_note(m, EVENT_OTHER, lvalue, "a type that depends on a template's argument");
    if (lvalue->kind == NODE_VARIABLE) {
        object *storage = machine_storage(m, lvalue->variable);
        return lvalue->type.is_reference ? place_at(as_pointer(m, storage->current), lvalue->type)
                                         : (place){.target = storage, .type = lvalue->type};
    }
    if (lvalue->kind == NODE_SUBSCRIPT)
        return subscript_place(m, lvalue);
    if (lvalue->kind == NODE_MEMBER)
        return member_place(m, lvalue);
    if (is_lvalue(lvalue))
        return place_at(as_pointer(m, lvalue->kind == NODE_CALL ? evaluate_call(m, lvalue, true)
                                                                : evaluate(m, kid(lvalue, 0))),
                        lvalue->type);
    const node *inner = lvalue->kind == NODE_CAST ? kid(lvalue, 0) : NULL;
    if (inner && (lvalue->type.kind == IS_RECORD ||
                  (inner->type.kind == lvalue->type.kind && inner->type.size == lvalue->type.size))) {
        place at = evaluate_place(m, inner);
        /* A base class lies somewhere in its derived one. */
        if (inner->type.size != lvalue->type.size)
            at.offset = polynomial_add(
                at.offset, 1,
                machine_operate(m, "base", (value){.number = polynomial_constant(lvalue->type.size)},
                                (value){0})
                    .number);
        return at;
    }
    return temporary_place(m, lvalue);
}

/* Which variations a true condition may narrow down to one thread, block or iteration. */
static uint32_t selected_by(value condition)
{
    const atom *test = polynomial_as_atom(condition.number);
    uint32_t variations = value_variations(condition);
    if (variations & BY_UNKNOWN)
        return BY_WORKER;
    if (test && test->operation && strchr("<=&|!", *test->operation) && strcmp(test->operation, "&") != 0 &&
        strcmp(test->operation, "|") != 0 && strcmp(test->operation, "<<") != 0)
        return test->selects;
    return variations & BY_DATA ? 0 : variations;
}

static bool is_plain_bound(value condition, const scope *loop)
{
    const atom *test = polynomial_as_atom(condition.number);
    if (!loop || !polynomial_changes_in(condition.number, loop))
        return true;
    if (test && test->operation && strcmp(test->operation, "&&") == 0)
        return is_plain_bound((value){test->left, NULL}, loop) &&
               is_plain_bound((value){test->right, NULL}, loop);
    if (!test || !test->operation || strcmp(test->operation, "<") != 0)
        return false;
    FOR_EACH_ATOM(each, test->left)
        if (each->born_in && !each->is_counter)
            return false;
    return true;
}

static bool is_match(const atom *test)
{
    if (test && test->operation && strcmp(test->operation, "&&") == 0)
        return is_match(polynomial_as_atom(test->left)) || is_match(polynomial_as_atom(test->right));
    return test && test->operation && strcmp(test->operation, "==") == 0 && test->variations & BY_DATA;
}

scope *machine_guard(machine *m, const node *at, value condition)
{
    const scope *loop = machine_innermost_loop(m);
    scope *guard = machine_open(m, SCOPE_GUARD, at);
    guard->variations = value_variations(condition);
    guard->selects = selected_by(condition);
    guard->is_match = is_match(polynomial_as_atom(condition.number));
    guard->is_plain_bound = is_plain_bound(condition, loop);
    return guard;
}

static value with_selection(value condition, uint32_t selects)
{
    ((atom *)polynomial_as_atom(condition.number))->selects = selects;
    return condition;
}

/* Every comparison becomes "d < 0" or "d == 0", perhaps negated, so that equal conditions are one atom. */
static value compare(machine *m, const char *symbol, value a, value b)
{
    if (a.target != b.target)
        return machine_operate(m, "compare", a, b);
    bool is_equality = *symbol == '=' || *symbol == '!';
    value gap = {
        *symbol == '>' ? polynomial_add(b.number, -1, a.number) : polynomial_add(a.number, -1, b.number), NULL};
    gap.number = polynomial_plus(gap.number, !is_equality && symbol[1] == '=' ? -1 : 0);
    uint32_t variations = value_variations(gap);
    /* "index < 1", or its opposite. */
    int64_t constant =
        gap.number.count > 0 && !gap.number.terms[0].factors[0] ? gap.number.terms[0].coefficient : 0;
    bool is_narrow = constant == -1 || constant == 0;
    for (uint32_t i = 0; i < gap.number.count; i++)
        is_narrow &= !gap.number.terms[i].factors[0] ||
                     (polynomial_variations((polynomial){gap.number.terms + i, 1}) & BY_WORKER &&
                      (gap.number.terms[i].coefficient > 0) == (constant == -1));
    uint32_t selects = variations & BY_DATA       ? 0
                       : is_equality || is_narrow ? variations
                                                  : variations & BY_TEAM_MEMBER;
    /* A test of the team's size may keep a branch for teams of one. */
    const atom *last = gap.number.count > 0 ? gap.number.terms[gap.number.count - 1].factors[0] : NULL;
    if (last && last->operation && strstr(last->operation, "_threads") &&
        gap.number.count == 1U + (constant != 0))
        selects = BY_WORKER;
    value test = with_selection(machine_operate(m, is_equality ? "==" : "<", gap, (value){0}), selects);
    return *symbol == '!' ? with_selection(machine_operate(m, "!", test, (value){0}), selects) : test;
}

static value fold(machine *m, const char *symbol, value a, value b)
{
    int64_t x, y;
    bool is_known = polynomial_is_constant(&y, b.number),
         are_known = polynomial_is_constant(&x, a.number) && is_known && x >= 0 && y > 0;
    if (strcmp(symbol, "<<") == 0 && is_known && y >= 0 && y < 31)
        return multiply(m, a, (value){polynomial_constant(INT64_C(1) << y), NULL});
    if (are_known && (*symbol == '/' || *symbol == '%'))
        return (value){polynomial_constant(*symbol == '/' ? x / y : x % y), NULL};
    value result = machine_operate(m, symbol, a, b);
    int64_t divisor = !is_known                                       ? 0
                      : *symbol == '/'                                ? y
                      : strcmp(symbol, ">>") == 0 && y >= 0 && y < 31 ? INT64_C(1) << y
                                                                      : 0;
    /* (8 * blockIdx.x + threadIdx.x) / 8 is the same throughout a block of 8. */
    for (const term *each = a.number.terms; divisor > 0 && each < a.number.terms + a.number.count; each++) {
        atom *quotient = (atom *)polynomial_as_atom(result.number);
        if (each->factors[0] && !each->factors[1] && each->factors[0]->variations & BY_BLOCK &&
            each->coefficient > 1 && divisor % each->coefficient == 0)
            quotient->variations = (quotient->variations & ~(uint32_t)BY_THREAD) | BY_UNKNOWN;
    }
    return result;
}

/* `symbol` may be that of a compound assignment. */
static value calculate(machine *m, const char *symbol, const node *left, value a, const node *right, value b)
{
    static const char *const others[] = {"/", "%", "<<", ">>", "&", "|", "^"};
    int64_t sign = *symbol == '-' ? -1 : 1;
    bool is_sum = *symbol == '+' || *symbol == '-',
         is_exact = left->type.kind == IS_INTEGER && (!right || right->type.kind == IS_INTEGER);
    if (is_sum && !a.target != !b.target)
        return a.target ? advance(m, a, left->type.item_size, left->type.item_identity, sign, b)
                        : advance(m, b, right ? right->type.item_size : 0,
                                  right ? right->type.item_identity : NULL, 1, a);
    if (is_exact && !a.target && is_sum)
        return (value){polynomial_add(a.number, sign, b.number), NULL};
    if (is_exact && !a.target && *symbol == '*')
        return multiply(m, a, b);
    for (size_t i = 0; is_exact && i < COUNT_OF(others); i++)
        if (starts_with(symbol, others[i]))
            return fold(m, others[i], a, b);
    return machine_unknown(m, (type_facts){0}, value_variations(a) | value_variations(b));
}

static value evaluate_if(machine *m, const node *whole, value condition, bool holds, const node *branch)
{
    scope *guard = machine_guard(m, whole, condition);
    locks_assume(m, condition, holds);
    value result = evaluate(m, branch);
    machine_close(m, guard);
    return result;
}

static value evaluate_binary(machine *m, const node *operation)
{
    const char *symbol = operation->name;
    const node *left = kid(operation, 0), *right = kid(operation, 1);
    if (*symbol == ',') {
        evaluate_for_effect(m, left);
        return evaluate(m, right);
    }
    value a = evaluate(m, left);
    if (strcmp(symbol, "&&") == 0 || strcmp(symbol, "||") == 0) {
        snapshot skipped = machine_save(m);
        value b = evaluate_if(m, operation, a, *symbol == '&', right);
        machine_join(m, &skipped, a);
        return with_selection(machine_operate(m, symbol, a, b), selected_by(a) | selected_by(b));
    }
    value b = evaluate(m, right);
    bool is_comparison = symbol[1] == '=' || (!symbol[1] && (*symbol == '<' || *symbol == '>'));
    return is_comparison ? compare(m, symbol, a, b) : calculate(m, symbol, left, a, right, b);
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

static value convert(machine *m, value given, type_facts from, type_facts to)
{
    int64_t constant;
    if (to.kind == IS_POINTER)
        return given.target ? given : machine_unknown(m, to, value_variations(given));
    bool is_whole = from.kind == IS_INTEGER || from.kind == IS_BOOL;
    /* No array has so many items that an index wraps round in 32 bits and is still in bounds. */
    if (!given.target && ((to.kind == IS_INTEGER && is_whole &&
                           (to.size >= 4 || (polynomial_is_constant(&constant, given.number) && constant >= 0 &&
                                             constant < 128))) ||
                          to.kind == IS_RECORD || to.kind == IS_DEPENDENT || to.kind == IS_OTHER))
        return given;
    if (to.kind == IS_BOOL && !given.target && is_whole)
        return from.kind == IS_BOOL ||
                       (polynomial_is_constant(&constant, given.number) && (constant == 0 || constant == 1))
                   ? given
                   : compare(m, "!=", given, (value){0});
    return machine_operate(m, "convert", given, (value){polynomial_constant(to.size << 4 | to.kind), NULL});
}

static const node *without_casts(const node *expression)
{
    while (expression->kind == NODE_CAST && kid(expression, 0)->type.kind == expression->type.kind &&
           (*expression->name || expression->type.kind != IS_INTEGER))
        expression = kid(expression, 0);
    return expression;
}

static char update_kind(const char *symbol)
{
    return (char)(*symbol == '-' ? '+' : strchr("+&|^", *symbol) ? *symbol : '\0');
}

/* Finds `target` as a positive term of a sum, and returns the kind of update that assigning the sum is, or 0.
 * With `m`, evaluates everything else in it. */
static char find_update(machine *m, uint32_t *variations, const node *sum, const node *target)
{
    static const struct {
        const char *name;
        char kind;
    } calls[] = {{"fma", '+'}, {"fmaf", '+'}, {"__fmaf_rn", '+'}, {"fmax", '>'}, {"fmaxf", '>'},
                 {"max", '>'}, {"fmin", '<'}, {"fminf", '<'},     {"min", '<'}};
    sum = without_casts(sum);
    char kind = update_kind(sum->kind == NODE_BINARY && !sum->name[1] ? sum->name : "");
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (tree_is(sum, NODE_CALL, calls[i].name) &&
            clang_Location_isInSystemHeader(clang_getCursorLocation(sum->callee)))
            kind = calls[i].kind;
    for (size_t i = sum->kind == NODE_CALL && kind == '+' ? 2 : 0;
         kind && sum->type.kind == target->type.kind && i < (*sum->name == '-' ? 1 : sum->kids.count); i++) {
        bool is_target = tree_are_same(without_casts(kid(sum, i)), target);
        if (!is_target && find_update(NULL, NULL, kid(sum, i), target) != kind)
            continue;
        for (size_t k = 0; m && k < sum->kids.count; k++) {
            if (k != i)
                *variations |= value_variations(evaluate(m, kid(sum, k)));
            else if (!is_target)
                find_update(m, variations, kid(sum, k), target);
        }
        return kind;
    }
    return '\0';
}

static bool can_accumulate(const node *target, const node *operand)
{
    return target->type.kind == IS_REAL ||
           (target->type.kind == IS_INTEGER && (!operand || operand->type.kind == IS_INTEGER));
}

static place target_place(machine *m, const node *target)
{
    if (is_lvalue(target))
        return evaluate_place(m, target);
    machine_note(m, EVENT_OTHER, target, "an assignment that riffle cannot follow");
    return place_at(as_pointer(m, evaluate(m, target)), target->type);
}

/* `operand` is NULL for ++ and --. */
static value evaluate_update(machine *m, const node *whole, const node *operand, bool is_used)
{
    const char *symbol = whole->name + (*whole->name == 'x');
    const node *target = kid(whole, 0);
    value change = operand ? evaluate(m, operand) : (value){polynomial_constant(1), NULL};
    place at = target_place(m, target);
    value before = machine_peek(m, at), after = calculate(m, symbol, target, before, operand, change);
    after =
        target->type.kind == IS_REAL
            ? after
            : convert(m, after, target->type.kind == IS_BOOL ? (type_facts){.kind = IS_INTEGER} : target->type,
                      target->type);
    char kind = update_kind(symbol);
    machine_store(m, at, target, after,
                  (memory_access){.reads = true,
                                  .stored = value_variations(change),
                                  .is_addition = kind == '+',
                                  .update = (char)(!is_used && can_accumulate(target, operand) ? kind : '\0')});
    return *whole->name == 'x' ? before : after;
}

static value evaluate_assignment(machine *m, const node *assignment, bool is_used)
{
    const node *target = kid(assignment, 0), *source = kid(assignment, 1);
    if (assignment->name[1])
        return evaluate_update(m, assignment, source, is_used);
    uint32_t variations = 0;
    char kind =
        (char)(!is_used && can_accumulate(target, NULL) ? find_update(NULL, NULL, source, target) : '\0');
    /* A narrow integer wraps round, which a minimum or maximum does not survive. */
    if (!kind || (target->type.kind == IS_INTEGER && (kind == '<' || kind == '>') &&
                  without_casts(source)->type.size != target->type.size)) {
        value stored = evaluate(m, source);
        machine_store(m, target_place(m, target), target, stored,
                      (memory_access){.is_addition = find_update(NULL, NULL, source, target) == '+'});
        return stored;
    }
    find_update(m, &variations, source, target);
    place at = target_place(m, target);
    value after = machine_unknown(m, target->type, variations | value_variations(machine_peek(m, at)));
    machine_store(
        m, at, target, after,
        (memory_access){.reads = true, .stored = variations, .is_addition = kind == '+', .update = kind});
    return after;
}

static value evaluate_unary(machine *m, const node *operation, bool is_used)
{
    const node *operand = kid(operation, 0);
    if (strstr(operation->name, "++") || strstr(operation->name, "--"))
        return evaluate_update(m, operation, NULL, is_used);
    if (*operation->name == '&') {
        place at = evaluate_place(m, operand);
        return (value){at.offset, at.target};
    }
    value given = evaluate(m, operand);
    if (*operation->name == '!')
        return with_selection(machine_operate(m, "!", given, (value){0}), selected_by(given));
    if (*operation->name == '-' && operand->type.kind == IS_INTEGER)
        return (value){polynomial_add((polynomial){0}, -1, given.number), NULL};
    return *operation->name == '+' || *operation->name == '_'
               ? given
               : machine_operate(m, operation->name, given, (value){0});
}

static value evaluate_parts(machine *m, const node *whole)
{
    uint32_t variations = whole->kind == NODE_OPAQUE && machine_is_parallel(m) ? BY_UNKNOWN : 0;
    bool allocates = strcmp(whole->name, "new") == 0;
    if (whole->kind == NODE_OPAQUE || allocates)
        machine_note(m, EVENT_OTHER, whole, allocates ? "an allocation" : "code that riffle cannot follow");
    value last = {0};
    for (size_t i = 0; i < whole->kids.count; i++) {
        if (kid(whole, i) && kid(whole, i)->kind >= NODE_BLOCK)
            execute(m, kid(whole, i));
        else if (kid(whole, i))
            variations |= value_variations(last = evaluate(m, kid(whole, i)));
    }
    if (whole->kind == NODE_LIST && !allocates && whole->kids.count == 1 && kid(whole, 0)->kind < NODE_BLOCK &&
        whole->type.kind == kid(whole, 0)->type.kind)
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
    bool is_new;
    m->steps++;
    if (is_lvalue(expression)) {
        place at = evaluate_place(m, expression);
        return expression->type.kind == IS_ARRAY || expression->type.kind == IS_OTHER
                   ? (value){at.offset, at.target}
                   : machine_load(m, at, expression);
    }
    switch (expression->kind) {
    case NODE_CONSTANT:
        return (value){polynomial_constant(expression->value), NULL};
    case NODE_LITERAL:
        return (value){
            polynomial_of(atom_of_operation(&is_new, "literal", (polynomial){0}, (polynomial){0}, expression)),
            NULL};
    case NODE_INDEX: {
        atom *index = atom_of_operation(&is_new, expression->name, (polynomial){0}, (polynomial){0}, NULL);
        m->model->indices_read |= index->variations = (uint32_t)expression->value;
        return (value){polynomial_of(index), NULL};
    }
    case NODE_THIS:
        return m->frame->self;
    case NODE_UNARY:
        return evaluate_unary(m, expression, is_used);
    case NODE_BINARY:
        if (is_used || *expression->name != ',')
            return evaluate_binary(m, expression);
        evaluate_for_effect(m, kid(expression, 0));
        return evaluate_as(m, kid(expression, 1), false);
    case NODE_ASSIGN:
        return evaluate_assignment(m, expression, is_used);
    case NODE_CHOICE:
        return evaluate_choice(m, expression);
    case NODE_CAST:
        return convert(m, evaluate_as(m, kid(expression, 0), is_used), kid(expression, 0)->type,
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
