#include "interposer/compile/scan/stages.h"

#include <stdlib.h>
#include <string.h>

static bool is_sum(const memory_access *made)
{
    return made->is_addition && made->at.type.kind == IS_REAL && made->lvalue->begin.file;
}

/* A loop in a callee is judged when that is the root, for all of its callers at once. */
static bool is_own_loop(const scope *candidate)
{
    return candidate->kind == SCOPE_LOOP && candidate->call_depth == 0 && candidate->node->begin.file;
}

static judgement of_addition(judgement given, const memory_access *addition)
{
    const char *name = tree_name(addition->lvalue);
    given.at = location_of(addition->lvalue->begin);
    given.variable = printable(name, strlen(name));
    return given;
}

/* Where no loop carries it, as in y[i] += x[i], the innermost one speaks for it. */
static bool is_judged_by(const model *of, const scope *loop, const memory_access *addition)
{
    if (reordering_carries(of, loop, addition))
        return true;
    for (const scope *each = addition->within; each; each = each->parent)
        if (each->kind == SCOPE_LOOP &&
            (reordering_carries(of, each, addition) || (each != loop && scope_is_in(each, loop))))
            return false;
    return !addition->at.target->is_register && !scope_is_in(addition->at.target->home, loop);
}

static judgement judgement_of(const scope *loop, const loop_verdict *verdict, bool has_inspector)
{
    const access_pair *alias = verdict->obstacle || verdict->aliases.count == 0 ? NULL : verdict->aliases.items;
    char *reason = alias ? format_text("possible aliasing of %s and %s", tree_name(alias->written->lvalue),
                                       tree_name(alias->other->lvalue))
                         : verdict->obstacle;
    return (judgement){location_of(loop->node->begin), NULL, reason ? printable(reason, strlen(reason)) : NULL,
                       loop->node->begin.line, alias && has_inspector};
}

/* Where the loop cannot test its pointers, OpenMP's rules may still vouch for them. Under a bare `omp for` it
 * cannot, since each thread would test for itself. */
static char *write_inspector(loop_verdict *verdict, const model *of, const scope *loop)
{
    char *inspector = inspector_write(of, loop, verdict);
    if (!directives_rule_out_overlap(of, loop, verdict) ||
        (inspector && pragma_has(loop->directive, "parallel")))
        return inspector;
    free(inspector);
    verdict->aliases.count = 0;
    return inspector_write(of, loop, verdict);
}

/* A loop that carries no sum gives the same results in any order, so it is not worth rewriting. */
static void judge_loop(scan_results *into, rewrite_plan *plan, const model *of, const scope *loop)
{
    loop_verdict verdict = reordering_judge(of, loop);
    SCOPED char *inspector = verdict.obstacle ? NULL : write_inspector(&verdict, of, loop);
    judgement whole = judgement_of(loop, &verdict, inspector);
    results_add_judgement(&into->loops, whole);
    bool carries_sum = source_has_remark(loop->node->begin, "reorderable", NULL);
    FOR_EACH(each, of->accesses) {
        if (!is_sum(each) || !scope_is_in(each->within, loop) || !is_judged_by(of, loop, each))
            continue;
        carries_sum |= reordering_carries(of, loop, each);
        results_add_judgement(&into->accumulators, of_addition(whole, each));
    }
    if (plan)
        rewrite_add_loop(plan, of, loop,
                         (planned_loop){.inspector = carries_sum ? inspector : NULL,
                                        .obstacle = whole.obstacle,
                                        .checks_overlap = whole.needs_run_check});
    free(verdict.obstacle);
    free(verdict.aliases.items);
}

/* Threads reorder these, with or without a loop. */
static void add_if_shared_sum(scan_results *into, const model *of, const memory_access *addition)
{
    const scope *region = scope_find_directive(addition->within, "parallel");
    bool is_guarded = addition->atomicity || scope_find_directive(addition->within, "atomic critical");
    bool is_reduced = region && pragma_lists(region->directive, "reduction", tree_name(addition->lvalue));
    if (addition->within->call_depth > 0 || (!is_guarded && !is_reduced))
        return;
    for (const scope *each = addition->within; each; each = each->parent)
        if (is_own_loop(each) && is_judged_by(of, each, addition))
            return;
    judgement found = of_addition((judgement){0}, addition);
    found.obstacle = addition->update ? NULL : format_text("a running sum that is read, %s", found.variable);
    results_add_judgement(&into->accumulators, found);
}

static bool has_instance(const unit *parsed, const function *pattern)
{
    position at = pattern->body->begin;
    return LIST_FIND(each, parsed->functions,
                     !(*each)->is_template && (*each)->body && (*each)->body->begin.file == at.file &&
                         (*each)->body->begin.offset == at.offset);
}

static void add_unanalysed(scan_results *into, position at, const char *name, const char *error)
{
    unanalysed skipped = {location_of(at), printable(name, strlen(name)), printable(error, strlen(error))};
    FOR_EACH(other, into->not_analysed)
        if (location_compare(&other->at, &skipped.at) == 0 ||
            (!*name && !*other->function && strcmp(other->at.file, skipped.at.file) == 0))
            return;
    LIST_ADD(into->not_analysed, skipped);
}

static void list_errors(scan_results *into, const unit *parsed)
{
    FOR_EACH(error, parsed->errors) {
        const function *owner = NULL;
        FOR_EACH(each, parsed->functions)
            owner = function_holds(*each, error->at) ? *each : owner;
        if (!owner || owner->error == error->message)
            add_unanalysed(into, error->at, owner ? owner->name : "", error->message);
    }
}

void analysis_run(scan_results *into, rewrite_plan *plan, unit *parsed)
{
    list_errors(into, parsed);
    for (size_t i = 0; !plan && i < parsed->sources.files.count; i++)
        rules_check_spelling(into, parsed->sources.files.items[i]);
    for (size_t i = 0; i < parsed->functions.count; i++) {
        function *root = parsed->functions.items[i];
        if (root->error == tree_uses_broken_declaration && root->begin.file)
            add_unanalysed(into, root->begin, root->name, root->error);
        if (!root->body || root->error || (root->is_template && has_instance(parsed, root)))
            continue;
        into->functions++;
        const model *made = model_make(parsed, root);
        FOR_EACH(each, made->scopes)
            if (plan && plan->checks_simd && is_own_loop(*each))
                simd_add_check(plan, made, *each);
        if (plan && !plan->reorders)
            continue;
        FOR_EACH(each, made->scopes)
            if (is_own_loop(*each))
                judge_loop(into, plan, made, *each);
        FOR_EACH(each, made->accesses)
            if (plan && is_sum(each))
                sums_in_order_add(plan, made, each);
        if (plan)
            continue;
        FOR_EACH(each, made->accesses)
            if (is_sum(each))
                add_if_shared_sum(into, made, each);
        rules_check_constructs(into, made);
        rules_check_sharing(into, made);
        rules_check_cuda(into, made);
    }
}
