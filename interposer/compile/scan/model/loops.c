/* Executes a loop's body once, for any iteration: the index of a counted loop is a polynomial in its counter,
 * and whatever else the loop assigns is unknown. A switch is treated alike at each of its cases. */
#include "interposer/compile/scan/model/machine.h"

#include <string.h>

typedef struct {
    variable *index;
    const node *bound, *step; /* the second is NULL for ++ and -- */
    const node *advance;      /* the whole of `i++` or `i += step` */
    const char *comparison;
    int64_t sign;
} loop_header;

typedef enum { UNTOUCHED, ONLY_STEPPED, ASSIGNED } change;

static change change_to(const variable *watched, const node *within, size_t first_kid)
{
    change found = !within || tree_assigned(within) != watched ? UNTOUCHED
                   : strchr("+-x", *within->name)              ? ONLY_STEPPED
                                                               : ASSIGNED;
    for (size_t i = first_kid; within && found != ASSIGNED && i < within->kids.count; i++) {
        change inner = change_to(watched, kid(within, i), 0);
        found = inner > found ? inner : found;
    }
    return found;
}

static bool is_variable(const node *expression, const variable *named)
{
    return tree_bare(expression)->kind == NODE_VARIABLE && tree_bare(expression)->variable == named;
}

static bool read_step(loop_header *header, const node *step)
{
    header->sign = strchr(step->name, '-') ? -1 : 1;
    if (step->kind == NODE_UNARY)
        return true;
    header->step = kid(step, 1);
    if (step->name[1])
        return *step->name == '+' || *step->name == '-';
    const node *sum = header->step;
    while (sum->kind == NODE_CAST)
        sum = kid(sum, 0);
    if (!tree_is(sum, NODE_BINARY, "+ -") || !is_variable(kid(sum, 0), header->index))
        return false;
    header->sign = *sum->name == '-' ? -1 : 1;
    header->step = kid(sum, 1);
    return true;
}

/* In `i++, p++` the first steps the index. */
static const node *first_of(const node *list)
{
    while (tree_is(list, NODE_BINARY, ","))
        list = kid(list, 0);
    return list;
}

static bool has_continue(const node *within)
{
    return within && within->kind != NODE_LOOP &&
           (tree_is(within, NODE_JUMP, "continue") || LIST_FIND(each, within->kids, has_continue(*each)));
}

static bool uses_variable_of(const node *expression, const node *block)
{
    return expression && ((expression->variable && tree_find_declaration(block, expression->variable)) ||
                          LIST_FIND(each, expression->kids, uses_variable_of(*each, block)));
}

/* The last statement of a `while`, if it could as well be the third part of a `for`. */
static const node *closing_step(const node *loop)
{
    const node *body = kid(loop, LOOP_BODY);
    if (!tree_is(loop, NODE_LOOP, "while") || !tree_is(body, NODE_BLOCK, "{") || body->kids.count == 0)
        return NULL;
    const node *last = kid(body, body->kids.count - 1);
    const variable *index = tree_assigned(last);
    if (!index || has_continue(body) || uses_variable_of(last, body) ||
        (last->kind == NODE_ASSIGN && change_to(index, kid(last, 1), 0)))
        return NULL;
    return LIST_FIND(each, body->kids, *each != last && change_to(index, *each, 0)) ? NULL : last;
}

/* Loops in device code are counted only as a `for` over integers. */
static bool read_header(loop_header *header, const node *loop, bool is_on_host)
{
    static const char *const comparisons[][2] = {
        {"<", ">"}, {"<=", ">="}, {">", "<"}, {">=", "<="}, {"!=", "!="}};
    const node *test = kid(loop, LOOP_TEST), *closing = is_on_host ? closing_step(loop) : NULL;
    const node *step = header->advance = closing ? closing : first_of(kid(loop, LOOP_STEP));
    header->index = test && step ? tree_assigned(step) : NULL;
    if (!header->index)
        return false;
    type_facts type = header->index->type;
    bool can_count =
        type.kind == IS_POINTER ? is_on_host && type.item_size > 0 : type.kind == IS_INTEGER && type.size >= 4;
    if (!can_count || type.is_reference || !read_step(header, step) ||
        (header->step && header->step->type.kind != IS_INTEGER) ||
        (!closing && change_to(header->index, kid(loop, LOOP_BODY), 0)) || change_to(header->index, test, 0))
        return false;
    /* `step > 0 ? i < end : i > end`, where the step gives the direction. */
    bool goes_either_way = test->kind == NODE_CHOICE && tree_is(kid(test, 1), NODE_BINARY, "<") &&
                           tree_is(kid(test, 2), NODE_BINARY, ">") && header->step &&
                           tree_is(kid(test, 0), NODE_BINARY, ">") &&
                           tree_are_same(kid(kid(test, 0), 0), header->step);
    test = goes_either_way ? kid(test, 1) : test;
    for (size_t i = 0; i < 2 * COUNT_OF(comparisons); i++) {
        if (tree_is(test, NODE_BINARY, comparisons[i / 2][0]) && is_variable(kid(test, i % 2), header->index)) {
            header->comparison = goes_either_way ? "!=" : comparisons[i / 2][i % 2];
            header->bound = kid(test, 1 - i % 2);
        }
    }
    return header->bound && header->bound->type.kind == type.kind;
}

static uint32_t *carried_by(const node *statement, variable *named)
{
    carried_variation *known = LIST_FIND(each, statement->carried, each->variable == named);
    if (known)
        return &known->variations;
    LIST_ADD(((node *)statement)->carried, (carried_variation){named, 0});
    return &statement->carried.items[statement->carried.count - 1].variations;
}

/* Makes unknown each register that the statement may have changed since `before`. */
static void forget_changes(machine *m, const node *statement, const snapshot *before, uint32_t variations)
{
    for (size_t i = 0; i < before->count && i < m->registers.count; i++) {
        object *each = m->registers.items[i];
        change how = change_to(each->variable, statement, statement->kind == NODE_LOOP ? LOOP_TEST : 0);
        value first = before->registers[i].current;
        each->assigned_at = before->registers[i].assigned_at;
        if (how == UNTOUCHED || each->variable->type.is_reference) {
            each->current = first;
            continue;
        }
        uint32_t *carried = carried_by(statement, each->variable);
        *carried |= value_variations(each->current);
        uint32_t all = *carried | value_variations(first) | variations;
        if (first.target && how == ONLY_STEPPED)
            each->current = (value){machine_unknown(m, (type_facts){0}, all).number, first.target};
        else
            each->current = machine_unknown(m, each->variable->type,
                                            all | (first.target && machine_is_parallel(m) ? BY_UNKNOWN : 0));
    }
}

static polynomial count_trips(machine *m, const scope *loop, polynomial bound)
{
    int64_t step, span;
    bool counts_up = *loop->comparison == '!' ? polynomial_is_constant(&step, loop->step) && step > 0
                                              : *loop->comparison == '<';
    polynomial distance =
        counts_up ? polynomial_add(bound, -1, loop->first) : polynomial_add(loop->first, -1, bound);
    distance = polynomial_plus(distance, *loop->comparison != '!' && loop->comparison[1] == '=');
    if (!polynomial_is_constant(&step, loop->step) || step == 0 || (step > 0) != counts_up)
        step = INT64_MAX;
    step = step < 0 ? -step : step;
    if (step == 1)
        return distance;
    if (step < INT32_MAX && polynomial_is_constant(&span, distance) && span < INT32_MAX)
        return polynomial_constant(span > 0 ? (span + step - 1) / step : 0);
    return machine_operate(m, "trips", (value){distance, NULL}, (value){loop->step, NULL}).number;
}

static bool is_shared_out(const scope *loop)
{
    return loop->directive && (loop->directive->words.count == 0 || !pragma_has(loop->directive, "simd") ||
                               pragma_has(loop->directive, "for"));
}

/* Makes a pointer an offset into that object. False where the pointer may change in the loop. */
static bool measure_from(value *pointer, const scope *loop, const object *origin)
{
    const object *target = pointer->target;
    if (!origin || !target || (target->pointer && atom_changes_in(target->pointer, loop)))
        return false;
    if (target != origin) {
        uint32_t variations = value_variations(*pointer);
        pointer->number =
            polynomial_add(pointer->number, 1, polynomial_of(atom_fresh(loop->parent->loop, variations)));
    }
    return true;
}

static bool begin_counting(machine *m, scope *loop, const loop_header *header, object *index, value first)
{
    value bound = evaluate(m, header->bound),
          step = header->step ? evaluate(m, header->step) : value_constant(1);
    atom *counter = atom_fresh(loop, is_shared_out(loop) ? BY_SHARED_ITERATION : 0);
    polynomial offset;
    loop->variations = value_variations(bound) | value_variations(first) | value_variations(step);
    type_facts type = header->index->type;
    loop->step = polynomial_add((polynomial){0}, header->sign * (type.kind == IS_POINTER ? type.item_size : 1),
                                step.number);
    if (type.kind == IS_POINTER && !measure_from(&bound, loop, first.target))
        return false;
    if (polynomial_changes_in(bound.number, loop) || polynomial_changes_in(step.number, loop) ||
        !polynomial_multiply(&offset, loop->step, polynomial_of(counter)))
        return false;
    counter->is_counter = true;
    loop->counter = counter;
    loop->index = index;
    loop->first = first.number;
    loop->bound = header->bound;
    loop->advance = header->advance;
    loop->comparison = header->comparison;
    loop->trips = count_trips(m, loop, bound.number);
    loop->variations = polynomial_variations(loop->trips);
    index->current =
        (value){polynomial_add(first.number, 1, offset), type.kind == IS_POINTER ? first.target : NULL};
    return true;
}

static void execute_iteration(machine *m, scope *loop, bool is_counted)
{
    node *const *parts = loop->node->kids.items;
    bool tests_last = strcmp(loop->node->name, "do") == 0, is_range = strcmp(loop->node->name, "range") == 0;
    value condition = {0};
    if (!is_counted && !tests_last && parts[LOOP_TEST])
        condition = evaluate(m, parts[LOOP_TEST]);
    snapshot exit = machine_save(m);
    locks_assume(m, condition, true);
    execute(m, parts[LOOP_BODY]);
    m->within = loop;
    if (!m->path.has_left && is_counted && is_shared_out(loop))
        locks_check_released(m, NULL, loop->began);
    m->path.has_left = false;
    /* A path that came by `continue` may not have assigned what the rest of the body did. */
    for (size_t i = 0; i < exit.count && i < m->registers.count; i++)
        m->registers.items[i]->assigned_at = exit.registers[i].assigned_at;
    if (tests_last && parts[LOOP_TEST])
        condition = evaluate(m, parts[LOOP_TEST]);
    if (parts[LOOP_STEP] && (!is_counted || first_of(parts[LOOP_STEP]) != parts[LOOP_STEP]))
        evaluate_for_effect(m, parts[LOOP_STEP]);
    loop->variations |= is_range ? 0 : value_variations(condition);
    if (!is_counted && !tests_last)
        m->path.locks = exit.path.locks;
    locks_assume(m, condition, false);
}

/* A lambda in a CUDA file may be for the device too. */
static bool is_on_host(const machine *m)
{
    for (const scope *each = m->within; each && m->model->unit->is_cuda; each = each->parent)
        if (each->node && each->node->kind == NODE_LAMBDA)
            return false;
    return !m->model->function->is_for_device;
}

void execute_loop(machine *m, const node *statement)
{
    size_t live = m->registers.count;
    const pragma *directive = m->loops_to_associate > 0 ? m->loop_directive : NULL;
    m->loops_to_associate -= directive != NULL;
    uint32_t inner_loops = m->loops_to_associate;
    bool had_left = m->path.has_left;
    m->loops_to_associate = 0;
    if (kid(statement, LOOP_START))
        evaluate_for_effect(m, kid(statement, LOOP_START));
    loop_header header = {0};
    object *index = read_header(&header, statement, is_on_host(m)) ? machine_storage(m, header.index) : NULL;
    value first = index ? index->current : (value){0};

    scope *loop = machine_open(m, SCOPE_LOOP, statement);
    loop->directive = directive;
    jump_target jumps = {.outer = m->frame->jumps, .loop = loop, .before = machine_save(m)};
    m->frame->jumps = &jumps;
    forget_changes(m, statement, &jumps.before, is_shared_out(loop) ? BY_SHARED_ITERATION : 0);
    bool is_counted = index && index->is_register && begin_counting(m, loop, &header, index, first);
    if (!is_counted)
        loop->obstacle = index                                 ? "bounds or an index that may change as it runs"
                         : strcmp(statement->name, "for") != 0 ? "another form than a counted `for` or `while`"
                                                               : "no plain index";
    else if (tree_is(kid(statement, LOOP_STEP), NODE_BINARY, ","))
        loop->obstacle = "a second variable that steps";
    if (directive && !is_counted)
        loop->selects = BY_WORKER;
    m->loops_to_associate = inner_loops;
    execute_iteration(m, loop, is_counted);
    if (is_counted)
        machine_store(m, (place){.target = index, .type = header.index->type}, kid(header.advance, 0),
                      index->current, (memory_access){.reads = true, .is_implied = true});

    m->frame->jumps = jumps.outer;
    machine_close(m, loop);
    forget_changes(m, statement, &jumps.before, loop->variations);
    locks_join(&m->path.locks, &jumps.locks_at_break);
    m->path.has_left = had_left;
    m->registers.count = live;
}

void execute_switch(machine *m, const node *statement)
{
    value chooser = evaluate(m, kid(statement, 0));
    scope *guard = machine_guard(m, statement, chooser);
    guard->is_plain_bound = false;
    jump_target jumps = {.outer = m->frame->jumps, .statement = statement, .before = machine_save(m)};
    m->frame->jumps = &jumps;
    execute(m, kid(statement, 1));
    m->frame->jumps = jumps.outer;
    machine_close(m, guard);
    forget_changes(m, statement, &jumps.before, value_variations(chooser));
    m->path.locks = m->path.has_left ? jumps.locks_at_break : m->path.locks;
    locks_join(&m->path.locks, &jumps.locks_at_break);
    m->path.has_left = jumps.before.path.has_left;
}

void execute_case(machine *m, const node *label)
{
    jump_target *target = m->frame->jumps;
    for (; target && target->loop; target = target->outer)
        target->loop->obstacle = "a case that jumps into it";
    if (target) {
        forget_changes(m, target->statement, &target->before, 0);
        m->path = target->before.path;
    }
    if (label->kids.count > 0)
        execute(m, kid(label, label->kids.count - 1));
}
