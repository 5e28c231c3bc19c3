/* The rules on how OpenMP's constructs are used: locks, ordered, critical and for. */
#include "interposer/compile/scan/stages.h"

#include <string.h>

static bool is_construct(const scope *candidate, const char *names)
{
    return candidate->kind == SCOPE_DIRECTIVE && !candidate->obstacle &&
           word_is_in(candidate->directive->words.items[1], names);
}

static const node *only_statement(const node *statement)
{
    while (statement && statement->kind == NODE_BLOCK && statement->kids.count == 1)
        statement = kid(statement, 0);
    return statement;
}

static bool has_event(const model *of, const scope *within, event_kind kind)
{
    return LIST_FIND(each, of->events, each->kind == kind && scope_is_in(each->within, within));
}

/* A function that is meant to return with the lock held never releases it, or says so in its name. */
static void check_lock(scan_results *into, const model *of, const event *kept)
{
    bool releases = false;
    FOR_EACH(each, of->events)
        releases |= tree_is(each->node, NODE_CALL, NULL) &&
                    (strstr(each->node->name, "_unset_") || strstr(each->node->name, "_unlock"));
    bool is_wrapper =
        strcasestr(of->function->name, "acquire") || strncasecmp(of->function->name, "try", strlen("try")) == 0;
    bool is_in_region = scope_find_directive(kept->within, "parallel for");
    FOR_EACH(each, of->events)
        if (each->kind == EVENT_UNKNOWN_CALL && each->time < kept->time &&
            (strcasestr(each->node->name, "unlock") || strcasestr(each->node->name, "release")))
            return;
    /* Around barriers, locks may serve to hand work from one thread to another. */
    if (kept->node == kept->cause && LIST_FIND(each, of->scopes, is_construct(*each, "barrier")))
        return;
    if (of->hands_locks_over || (!is_in_region && (!releases || is_wrapper)))
        return;
    if (kept->node == kept->cause)
        results_add_finding(into, kept->node->begin, RULE_LOCK_NOT_RELEASED,
                            "a path from here never releases this lock");
    else
        results_add_finding(into, kept->node->begin, RULE_LOCK_NOT_RELEASED,
                            "this `%s` leaves with the lock of line %u held", kept->node->name,
                            kept->cause->begin.line);
}

static void check_ordered_clause(scan_results *into, const model *of, const scope *loop)
{
    bool is_used = LIST_FIND(each, of->scopes, is_construct(*each, "ordered") && scope_is_in(*each, loop));
    if (!is_used && !has_event(of, loop, EVENT_UNKNOWN_CALL))
        results_add_finding(
            into, loop->directive->at, RULE_ORDERED_UNUSED,
            "this loop has an `ordered` clause but no `omp ordered` construct, so nothing in it is ordered");
}

static void check_ordered_construct(scan_results *into, const scope *construct)
{
    const scope *loop = scope_find_directive(construct, "for");
    loop = loop ? loop : scope_find_directive(construct, "parallel");
    if (loop && !pragma_has(loop->directive, "ordered") && !pragma_has(construct->directive, "simd"))
        results_add_finding(into, construct->directive->at, RULE_ORDERED_UNUSED,
                            "the directive at line %u has no `ordered` clause for this construct",
                            loop->directive->at.line);
}

/* Whether `test` holds for the tree or any part of it. `other` is the test's second argument. */
static bool has_part(const node *tree, bool (*test)(const node *part, const node *other), const node *other)
{
    return tree && (test(tree, other) || LIST_FIND(part, tree->kids, has_part(*part, test, other)));
}

/* The lvalue, where the statement has one of the forms of `omp atomic update`. */
static const node *updated_by(const node *statement)
{
    if (!tree_is(statement, NODE_ASSIGN, NULL) && !tree_is(statement, NODE_UNARY, TREE_STEPS))
        return NULL;
    const node *target = kid(statement, 0), *source = statement->kind == NODE_ASSIGN ? kid(statement, 1) : NULL;
    if ((target->type.kind != IS_INTEGER && target->type.kind != IS_REAL) || *statement->name == '%')
        return NULL;
    if (!source || statement->name[1])
        return has_part(source, tree_are_same, target) ? NULL : target;
    while (source->kind == NODE_CAST && *source->name)
        source = kid(source, 0);
    for (size_t i = 0; tree_is(source, NODE_BINARY, "+ - * / & | ^ << >>") && i < 2; i++)
        if (tree_are_same(kid(source, i), target) && !has_part(kid(source, 1 - i), tree_are_same, target))
            return target;
    return NULL;
}

/* An atomic would not exclude another critical section that does more with the same data. */
static bool is_used_in_wider_section(const model *of, const scope *critical, const object *target)
{
    FOR_EACH(each, of->accesses) {
        const scope *other = scope_find_directive(each->within, "critical");
        if (each->at.target == target && other && other != critical && !updated_by(only_statement(other->node)))
            return true;
    }
    return false;
}

static void check_simple_critical(scan_results *into, const model *of, const scope *critical,
                                  const node *target)
{
    const scope *region = scope_find_directive(critical, "parallel");
    FOR_EACH(each, of->accesses)
        if (each->writes && scope_is_in(each->within, critical) &&
            !scope_is_in(each->at.target->home, critical) &&
            (each->lvalue != target || is_used_in_wider_section(of, critical, each->at.target) ||
             (region && !rules_is_shared(of, region, each))))
            return;
    if (!LIST_FIND(each, of->events, scope_is_in(each->within, critical)))
        results_add_finding(into, critical->directive->at, RULE_CRITICAL_COULD_BE_ATOMIC,
                            "this critical section only updates `%s`", tree_name(target));
}

static bool is_node(const node *part, const node *wanted)
{
    return part == wanted;
}

/* Whether something at that node, perhaps in a callee, happens as part of a statement of the section. */
static bool is_part_of(const node *statement, const scope *critical, const scope *within, const node *at)
{
    for (; within && within != critical; within = within->parent)
        at = within->kind == SCOPE_CALL ? within->node : at;
    return within && at && has_part(statement, is_node, at);
}

static bool computes(const node *part, __attribute__((unused)) const node *other)
{
    return part->kind == NODE_LOOP ||
           (part->kind == NODE_CALL && strncmp(part->name, "op", 2) != 0 && !starts_with(part->name, "omp_") &&
            part->type.kind != IS_RECORD) ||
           (part->kind == NODE_BINARY && part->type.kind == IS_REAL);
}

static bool is_written_by_team(const model *of, const scope *region, const object *target)
{
    return LIST_FIND(each, of->accesses,
                     each->writes && each->at.target == target && scope_is_in(each->within, region));
}

static bool needs_no_guard(const model *of, const scope *region, const scope *critical, const node *statement)
{
    FOR_EACH(each, of->accesses)
        if (is_part_of(statement, critical, each->within, each->lvalue) && rules_is_shared(of, region, each) &&
            (is_written_by_team(of, region, each->at.target) ||
             (has_event(of, critical, EVENT_UNKNOWN_CALL) && !each->at.target->is_register)))
            return false;
    return !LIST_FIND(each, of->events, is_part_of(statement, critical, each->within, each->node));
}

/* Only what comes before or after all the shared work can simply move out. */
static void check_wide_critical(scan_results *into, const model *of, const scope *critical)
{
    const scope *region = scope_find_directive(critical, "parallel");
    const node *block = critical->node;
    for (size_t from_end = 0; region && block && block->kind == NODE_BLOCK && from_end < 2; from_end++) {
        for (size_t i = 0; i < block->kids.count; i++) {
            const node *statement = kid(block, from_end ? block->kids.count - 1 - i : i);
            if (!needs_no_guard(of, region, critical, statement))
                break;
            if (has_part(statement, computes, NULL)) {
                results_add_finding(
                    into, statement->begin, RULE_CRITICAL_TOO_WIDE,
                    "this needs no guard, yet threads take turns at it in the critical section of line %u",
                    critical->directive->at.line);
                return;
            }
        }
    }
}

static bool asks_thread_number(const node *part, __attribute__((unused)) const node *other)
{
    return tree_is(part, NODE_CALL, "omp_get_thread_num");
}

bool rules_repeats_loop(const model *of, const scope *region)
{
    const node *body = is_construct(region, "parallel") ? only_statement(region->node) : NULL;
    scope *const *found = LIST_FIND(
        each, of->scopes, (*each)->parent == region && (*each)->kind == SCOPE_LOOP && (*each)->node == body);
    const scope *loop = found ? *found : NULL;
    if (!loop || !loop->counter || loop->directive || loop->variations ||
        has_part(loop->node, asks_thread_number, NULL) ||
        pragma_has(region->directive, "master masked sections") ||
        strcmp(pragma_argument(region->directive, "num_threads"), "1") == 0)
        return false;
    bool synchronises = false, walks_data = false;
    FOR_EACH(each, of->scopes) {
        if ((*each)->kind != SCOPE_DIRECTIVE || !scope_is_in(*each, loop))
            continue;
        if (!is_construct(*each, "critical atomic simd"))
            return false;
        synchronises |= !is_construct(*each, "simd");
    }
    FOR_EACH(each, of->accesses) {
        polynomial stride, rest;
        if (!scope_is_in(each->within, loop))
            continue;
        if (address_variations(each) & (BY_TEAM_MEMBER | BY_UNKNOWN) ||
            (each->stored & BY_TEAM_MEMBER && !(each->stored & BY_DATA)))
            return false;
        synchronises |= each->is_locked;
        walks_data |= !polynomial_split(&stride, &rest, each->at.offset, loop->counter) || stride.count > 0;
    }
    /* Otherwise each thread may be meant to count, or the callee may share out the work. */
    return walks_data || (!synchronises && !has_event(of, loop, EVENT_UNKNOWN_CALL));
}

static void check_loop_directive(scan_results *into, const scope *construct)
{
    const node *statement = construct->node;
    while (tree_is(statement, NODE_BLOCK, "attributed") && statement->kids.count == 1)
        statement = kid(statement, 0);
    if (!tree_is(statement, NODE_LOOP, "for range") &&
        !(statement && statement->begin.offset == construct->directive->at.offset))
        results_add_finding(into, construct->directive->at, RULE_MISSING_FOR,
                            "no `for` loop follows this directive");
}

void rules_check_constructs(scan_results *into, const model *of)
{
    FOR_EACH(each, of->events)
        if (each->kind == EVENT_LOCK_KEPT)
            check_lock(into, of, each);
    FOR_EACH(each, of->scopes) {
        const scope *construct = *each;
        if (construct->kind != SCOPE_DIRECTIVE || construct->obstacle)
            continue;
        if (is_construct(construct, "ordered"))
            check_ordered_construct(into, construct);
        else if (pragma_has(construct->directive, "ordered"))
            check_ordered_clause(into, of, construct);
        if (is_construct(construct, "critical") && updated_by(only_statement(construct->node)))
            check_simple_critical(into, of, construct, updated_by(only_statement(construct->node)));
        else if (is_construct(construct, "critical"))
            check_wide_critical(into, of, construct);
        if (pragma_has(construct->directive, "for") && !is_construct(construct, "cancel cancellation"))
            check_loop_directive(into, construct);
        else if (rules_repeats_loop(of, construct))
            results_add_finding(into, construct->directive->at, RULE_MISSING_FOR,
                                "every thread repeats this whole loop, since the directive has no `for`");
    }
}
