/* data-race and loop-dependence. */
#include "interposer/compile/scan/stages.h"

#include <string.h>

static bool lists_privately(const pragma *directive, const char *name)
{
    return pragma_lists(directive, "private firstprivate lastprivate reduction linear", name) ||
           (strstr(pragma_argument(directive, "default"), "private") &&
            !pragma_lists(directive, "shared", name));
}

/* A container's items, and whatever else a struct points to, are taken to belong to it. */
static const object *owner_of(const object *target)
{
    const object *source = target->pointer && target->pointer->operation ? target->pointer->source : NULL;
    return source && source->variable && source->variable->type.kind == IS_RECORD ? source : target;
}

bool rules_is_shared(const model *of, const scope *region, const memory_access *made)
{
    const object *owner = owner_of(made->at.target);
    const variable *named = owner->variable;
    bool is_direct = made->lvalue->kind == NODE_VARIABLE ||
                     (made->lvalue->kind == NODE_MEMBER && tree_bare(kid(made->lvalue, 0))->kind == NODE_THIS);
    if (scope_is_in(owner->home, region) || (named && named->is_thread_local))
        return false;
    FOR_EACH(each, of->scopes)
        if ((*each)->directive && (*each)->index == owner && scope_is_in(*each, region) &&
            scope_is_in(made->within, (*each)->parent))
            return false;
    for (const scope *each = made->within; each != region->parent; each = each->parent) {
        const pragma *directive = each->kind == SCOPE_DIRECTIVE ? each->directive : NULL;
        if (directive && ((named && lists_privately(directive, named->name)) ||
                          (is_direct && lists_privately(directive, tree_name(made->lvalue))) ||
                          pragma_lists(directive, "reduction", tree_name(made->lvalue))))
            return false;
    }
    return true;
}

static bool is_exclusive(const scope *directive_scope)
{
    const pragma *directive = directive_scope->directive;
    return directive_scope->obstacle ||
           pragma_has(directive, "single master masked sections section task taskloop target teams") ||
           word_is_in(directive->words.items[1], "critical atomic ordered") ||
           strcmp(pragma_argument(directive, "num_threads"), "1") == 0 ||
           strcmp(pragma_argument(directive, "if"), "0") == 0 || *pragma_argument(directive, "ordered");
}

/* A lock of the program's own making shows only as its name, or as a builtin that libclang hides. */
static bool may_be_own_lock(const node *effect)
{
    static const char *const hints[] = {
        "lock", "mutex", "acquire", "sem_", "compare_and_swap", "compare_exchange", "test_and_set", "wait"};
    for (size_t i = 0; effect && i < COUNT_OF(hints); i++)
        if (effect->kind == NODE_CALL && !starts_with(effect->name, "omp_") &&
            strcasestr(effect->name, hints[i]) && !strcasestr(effect->name, "block") &&
            !strcasestr(effect->name, "clock"))
            return true;
    return effect && effect->kind == NODE_OPAQUE;
}

static bool is_guarded(const model *of, const scope *region, const memory_access *made)
{
    for (const scope *each = made->within; each != region->parent; each = each->parent)
        if (each->kind == SCOPE_DIRECTIVE ? is_exclusive(each)
                                          : each->selects & (BY_TEAM_MEMBER | BY_SHARED_ITERATION))
            return true;
    FOR_EACH(each, of->events)
        if (each->time > region->began && each->time < made->time && may_be_own_lock(each->node))
            return true;
    /* A thread that has waited in a loop on an atomic may have been handed the data. */
    FOR_EACH(each, of->scopes)
        if ((*each)->began > region->began && (*each)->ended < made->time && (*each)->kind == SCOPE_DIRECTIVE &&
            pragma_has((*each)->directive, "atomic flush") && (*each)->parent->kind == SCOPE_LOOP &&
            !(*each)->parent->counter)
            return true;
    return (!made->reads && made->writes && made->within->is_under_match) || made->is_locked ||
           made->at.type.is_volatile;
}

/* The parallel region, or else a loop directive whose region is in a caller. */
static const scope *region_of(const memory_access *made)
{
    const scope *region = scope_find_directive(made->within, "parallel");
    return region ? region : scope_find_directive(made->within, "for");
}

bool rules_counts_into_bins(const memory_access *written)
{
    static const char many_to_one[] = "convert / % >> & min max";
    bool is_chosen = false,
         counts = written->at.type.kind == IS_INTEGER && written->is_addition && !(written->stored & BY_WORKER);
    if (!written->reads || (written->at.target->pointer && written->at.target->pointer->variations))
        return false;
    FOR_EACH_ATOM(each, written->at.offset) {
        if (each->variations && (!(each->variations & BY_DATA) || each->variations & BY_UNKNOWN))
            return false;
        is_chosen |= each->variations && (counts || atom_is(each, many_to_one));
    }
    return is_chosen;
}

/* Whether the address is the same in all threads, or in all iterations of one of the loops that they share. */
static bool is_one_address(const scope *region, const memory_access *written)
{
    const object *target = written->at.target;
    if (target->pointer && target->pointer->variations)
        return false;
    const atom *only = NULL;
    FOR_EACH_ATOM(each, written->at.offset) {
        /* a[i % 4] and a[i / 2] */
        bool folds_index = atom_is(each, "/ % >> &") && each->variations == BY_SHARED_ITERATION &&
                           polynomial_variations(each->right) == 0;
        if (each->variations && !each->is_counter && (!folds_index || (only && only != each)))
            return false;
        only = each->variations && !each->is_counter ? each : only;
    }
    /* Tiled code may give an inner loop no trips in all iterations but one. */
    for (const scope *each = written->within; each != region; each = each->parent)
        if (each->kind == SCOPE_LOOP && each->variations && !written->reads &&
            written->lvalue->kind == NODE_SUBSCRIPT && polynomial_changes_in(written->at.offset, each))
            return false;
    bool has_shared_loop = false;
    for (const scope *each = written->within; each != region; each = each->parent) {
        polynomial stride, rest;
        if (!each->counter || !each->counter->variations ||
            !polynomial_split(&stride, &rest, written->at.offset, each->counter))
            continue;
        has_shared_loop = true;
        if (stride.count == 0 && (!only || *only->operation != '%' || written->reads))
            return true;
    }
    return !has_shared_loop && !only;
}

static void check_write(scan_results *into, const model *of, const memory_access *written)
{
    const scope *region = region_of(written);
    if (!region || !rules_is_shared(of, region, written) || is_guarded(of, region, written) ||
        rules_repeats_loop(of, region))
        return;
    /* Where the directive is orphaned, each caller has its own locals, and perhaps its own arguments. */
    if (!pragma_has(region->directive, "parallel") &&
        !(written->at.target->variable && written->at.target->variable->is_static))
        return;
    const char *name = tree_name(written->lvalue);
    if (rules_counts_into_bins(written))
        results_add_finding(
            into, written->lvalue->begin, RULE_DATA_RACE,
            "the data choose which item of `%s` is updated, so two threads may update the same one", name);
    else if (is_one_address(region, written))
        results_add_finding(into, written->lvalue->begin, RULE_DATA_RACE,
                            "%s`%s` is shared, and several threads write it with no guard",
                            written->lvalue->kind == NODE_SUBSCRIPT ? "this item of " : "", name);
}

static bool is_always_made(const model *of, const scope *region, const scope *loop, const memory_access *made)
{
    for (const scope *each = made->within; each != loop; each = each->parent)
        if (!each || (each->kind == SCOPE_GUARD && !each->is_plain_bound))
            return false;
    return rules_is_shared(of, region, made) && !is_guarded(of, region, made);
}

/* Of a[i][j], where a[i] is a pointer or a vector: the access to a[i]. Otherwise the access itself. */
static memory_access row_of(const memory_access *made, const scope *loop)
{
    const atom *pointer = made->at.target->pointer;
    memory_access row = *made;
    if (atom_is(pointer, "load") && atom_changes_in(pointer, loop))
        row.at = (place){.target = (object *)pointer->source, .offset = pointer->left, .type = made->at.type};
    return row;
}

static bool certainly_meet(const scope *loop, const memory_access *written, const memory_access *other)
{
    memory_access rows[] = {row_of(written, loop), row_of(other, loop)};
    polynomial stride, rest;
    bool is_same_column = polynomial_equals(written->at.offset, other->at.offset) &&
                          !(polynomial_variations(written->at.offset) & BY_WORKER);
    return (rows[0].at.target == written->at.target || is_same_column) &&
           polynomial_split(&stride, &rest, rows[0].at.offset, loop->counter) && stride.count > 0 &&
           !(value_variations((value){rest, rows[0].at.target}) & (BY_TEAM_MEMBER | BY_UNKNOWN)) &&
           dependence_is_certain(loop, &rows[0], &rows[1]);
}

/* Lanes keep a dependence whose earlier trip's access also comes first in the body. */
static bool is_kept_by_lanes(const scope *loop, const memory_access *a, const memory_access *b)
{
    const memory_access *first = a->time < b->time ? a : b, *second = first == a ? b : a;
    polynomial stride, rest;
    int64_t step, lead;
    return !pragma_has(loop->directive, "for distribute taskloop loop order") &&
           polynomial_split(&stride, &rest, first->at.offset, loop->counter) &&
           polynomial_is_constant(&step, stride) &&
           polynomial_is_constant(&lead, polynomial_add(first->at.offset, -1, second->at.offset)) &&
           lead != 0 && (lead > 0) == (step > 0);
}

static void check_loop(scan_results *into, const model *of, const scope *loop)
{
    const scope *region = loop;
    while (region->kind != SCOPE_DIRECTIVE || region->directive != loop->directive)
        region = region->parent;
    if (pragma_has(loop->directive, "safelen tile unroll"))
        return;
    region = scope_find_directive(region, "parallel") ? scope_find_directive(region, "parallel") : region;
    FOR_EACH(written, of->accesses) {
        if (!written->writes || written->at.target->is_register || !scope_is_in(written->within, loop) ||
            !is_always_made(of, region, loop, written))
            continue;
        FOR_EACH(other, of->accesses) {
            if (other->at.target->is_register || !scope_is_in(other->within, loop) ||
                !certainly_meet(loop, written, other) || !is_always_made(of, region, loop, other) ||
                (pragma_has(loop->directive, "simd") && is_kept_by_lanes(loop, written, other)))
                continue;
            results_add_finding(
                into, written->lvalue->begin, RULE_LOOP_DEPENDENCE,
                "one iteration of the parallel loop writes an item of `%s` that another %s, at line %u",
                tree_name(written->lvalue), other->writes ? "writes too" : "reads", other->lvalue->begin.line);
            break;
        }
    }
}

static bool is_bare_in_section(const model *of, const memory_access *made)
{
    const scope *section = scope_find_directive(made->within, "section"), *region = region_of(made);
    for (const scope *each = made->within; section && each != section; each = each->parent)
        if (each->kind == SCOPE_DIRECTIVE || each->kind == SCOPE_GUARD)
            return false;
    FOR_EACH(each, of->events)
        if (section && scope_is_in(each->within, section) &&
            (may_be_own_lock(each->node) || strcmp(each->text, "a directive") == 0))
            return false;
    return section && region && made->writes && !made->is_locked && !made->at.type.is_volatile &&
           rules_is_shared(of, region, made) && !*pragma_argument(region->directive, "num_threads");
}

static void check_section(scan_results *into, const model *of, const memory_access *written)
{
    const scope *section = scope_find_directive(written->within, "section");
    for (const memory_access *other = of->accesses.items; other < written; other++)
        if (other->at.target == written->at.target && polynomial_equals(other->at.offset, written->at.offset) &&
            !scope_is_in(other->within, section) && scope_is_in(other->within, section->parent) &&
            is_bare_in_section(of, other))
            results_add_finding(into, written->lvalue->begin, RULE_DATA_RACE,
                                "another section writes `%s` too, at line %u", tree_name(written->lvalue),
                                other->lvalue->begin.line);
}

void rules_check_sharing(scan_results *into, const model *of)
{
    FOR_EACH(each, of->accesses)
        if (each->writes && !each->is_implied)
            (is_bare_in_section(of, each) ? check_section : check_write)(into, of, each);
    FOR_EACH(each, of->scopes)
        if ((*each)->counter && (*each)->directive && (*each)->directive->words.count > 0)
            check_loop(into, of, *each);
}
