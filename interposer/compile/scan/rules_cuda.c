/* block-race, grid-race, barrier-divergence and atomic-scope. Threads that store one and the same value are
 * left alone: CUDA promises that one of the stores takes effect. */
#include "interposer/compile/scan/stages.h"

#include <string.h>

enum { WARP = 32 };

/* The threads of a block, or the blocks of a grid. */
typedef struct {
    rule broken;
    uint32_t axes, first_axis;
    const char *members;
    int64_t most; /* in any launch of the kernel: 0 for none seen, and INT64_MAX where it is not constant */
} level;

static level level_of(const model *of, bool is_grid)
{
    level made = is_grid ? (level){RULE_GRID_RACE, BY_BLOCK, BY_BLOCK_X, "blocks", 0}
                         : (level){RULE_BLOCK_RACE, BY_THREAD, BY_THREAD_X, "threads of a block", 0};
    FOR_EACH(launch, of->unit->launches) {
        int64_t size = is_grid ? launch->blocks : launch->threads;
        size = size > 0 ? size : INT64_MAX;
        made.most = strcmp(launch->kernel, of->function->name) == 0 && size > made.most ? size : made.most;
    }
    return made;
}

static uint32_t selected_in(const scope *within)
{
    uint32_t selects = 0;
    for (; within; within = within->parent)
        selects |= within->selects;
    return selects;
}

static bool is_shared_memory(const memory_access *made)
{
    return made->at.target->variable && made->at.target->variable->is_cuda_shared;
}

static bool is_seen_by(const level *members, const memory_access *made)
{
    const object *target = made->at.target;
    if (target->variable)
        return target->variable->is_static && (members->broken == RULE_BLOCK_RACE || !is_shared_memory(made));
    return !target->is_fresh && !(address_variations(made) & BY_UNKNOWN);
}

/* After a spin on an atomic, the thread may hold a lock. */
static bool follows_atomic_wait(const model *of, const memory_access *made)
{
    return LIST_FIND(each, of->accesses,
                     each->atomicity && !each->update && each->time < made->time &&
                         each->within->kind == SCOPE_LOOP && !each->within->counter);
}

/* Whether no condition around it tells the members apart, beyond a plain bound. */
static bool is_made_by_all(const level *members, const memory_access *written)
{
    for (const scope *each = written->within; each; each = each->parent)
        if (each->variations & members->axes && !each->is_plain_bound)
            return false;
    return true;
}

/* a[index / 2], or a[index % 4] */
static bool folds_index(const level *members, const memory_access *written)
{
    const atom *only = NULL;
    FOR_EACH_ATOM(each, written->at.offset) {
        if (each->variations & members->axes && only && only != each)
            return false;
        only = each->variations & members->axes ? each : only;
    }
    int64_t by;
    if (!only || !only->operation || only->variations & BY_DATA || !polynomial_is_constant(&by, only->right) ||
        !only->left.count || only->left.terms[only->left.count - 1].coefficient != 1)
        return false;
    int64_t known = members->most && members->most < INT64_MAX ? members->most : WARP;
    return members->broken == RULE_BLOCK_RACE &&
           ((atom_is(only, "/") && by > 1) || (atom_is(only, ">>") && by > 0) ||
            (atom_is(only, "%") && by < known) || (atom_is(only, "&") && by + 1 < known));
}

static bool is_one_address(const model *of, const level *members, const memory_access *written, uint32_t axes)
{
    uint32_t unused = axes & ~address_variations(written);
    bool forgets_index = !(of->indices_read & members->axes);
    return unused && (written->reads || written->stored & unused || forgets_index);
}

/* Whether the other write goes where a near neighbour's does, with no barrier between them. */
static bool meets_neighbour(const level *members, const memory_access *written, const memory_access *other)
{
    if (!other->writes || other->atomicity || other->at.target != written->at.target ||
        other->phase != written->phase || other->within != written->within)
        return false;
    polynomial gap = polynomial_add(other->at.offset, -1, written->at.offset), stride, rest;
    FOR_EACH_ATOM(each, written->at.offset)
        if (each->variations == members->first_axis && each->left.count == 0 &&
            polynomial_split(&stride, &rest, written->at.offset, each) &&
            !(polynomial_variations(rest) & members->first_axis))
            return polynomial_add(gap, 1, stride).count == 0 || polynomial_add(gap, -1, stride).count == 0;
    return false;
}

static void check_write(scan_results *into, const model *of, const level *members, const memory_access *written)
{
    uint32_t read = of->indices_read & members->axes,
             axes = (read                                             ? read
                     : members->most > 1 && members->most < INT64_MAX ? members->first_axis
                                                                      : 0) &
                    ~selected_in(written->within);
    if (!axes || members->most == 1 || (!written->reads && written->within->is_under_match) ||
        !is_seen_by(members, written) || follows_atomic_wait(of, written))
        return;
    const char *name = tree_name(written->lvalue), *problem = NULL;
    bool are_alike = axes == read && is_made_by_all(members, written);
    if (rules_counts_into_bins(written))
        problem = "may pick the same item of";
    else if (is_one_address(of, members, written, axes) ||
             (are_alike && (written->reads || written->stored & axes) && folds_index(members, written)))
        problem = "write to one address in";
    else if (are_alike &&
             LIST_FIND(other, of->accesses, other < written && meets_neighbour(members, written, other)))
        problem = "write over their neighbours' items of";
    if (problem)
        results_add_finding(into, written->lvalue->begin, members->broken, "several %s %s `%s`",
                            members->members, problem, name);
}

static bool is_block_own(const memory_access *made)
{
    FOR_EACH_ATOM(each, made->at.offset)
        if (each->variations & BY_BLOCK && !(each->variations & BY_DATA))
            return true;
    return made->at.target->pointer && made->at.target->pointer->variations;
}

static void check_block_atomic(scan_results *into, const model *of, const level *grid,
                               const memory_access *made)
{
    const char *name = tree_name(made->lvalue);
    if (grid->most == 1 || is_shared_memory(made))
        return;
    if (is_seen_by(grid, made) && !is_block_own(made) && !(selected_in(made->within) & BY_BLOCK)) {
        results_add_finding(into, made->lvalue->begin, RULE_ATOMIC_SCOPE,
                            "several blocks update `%s`, but this is atomic only within one", name);
        return;
    }
    FOR_EACH(other, of->accesses)
        if (other->atomicity > ATOMIC_IN_BLOCK && other->at.target == made->at.target &&
            polynomial_constant_term(other->at.offset) == polynomial_constant_term(made->at.offset))
            results_add_finding(
                into, made->lvalue->begin, RULE_ATOMIC_SCOPE,
                "this is atomic only within a block, but line %u updates `%s` for the whole device",
                other->lvalue->begin.line, name);
}

static void check_barrier(scan_results *into, const event *barrier)
{
    for (const scope *each = barrier->within; each; each = each->parent)
        if (each->variations & BY_THREAD)
            results_add_finding(
                into, barrier->node->begin, RULE_BARRIER_DIVERGENCE,
                "%s at line %u depends on the thread, so not all threads reach this barrier alike",
                each->kind == SCOPE_LOOP ? "the trip count of the loop" : "the condition",
                each->node->begin.line);
}

void rules_check_cuda(scan_results *into, const model *of)
{
    FOR_EACH(each, of->events)
        if (each->kind == EVENT_BARRIER)
            check_barrier(into, each);
    if (!of->function->is_kernel)
        return;
    level block = level_of(of, false), grid = level_of(of, true);
    FOR_EACH(each, of->accesses) {
        if (each->atomicity == ATOMIC_IN_BLOCK)
            check_block_atomic(into, of, &grid, each);
        if (each->writes && !each->atomicity) {
            check_write(into, of, &block, each);
            check_write(into, of, &grid, each);
        }
    }
}
