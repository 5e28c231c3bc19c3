/* For `riffle cc --races`: has each trip of an `omp simd` loop tell the runtime what it will touch. That is
 * every access that the trip is sure to make, and whose address can be worked out as the trip begins. */
#include "interposer/compile/scan/stages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ACCESSES = 64 };

/* With `for`, threads share the trips, and ThreadSanitizer sees what passes between them. */
static bool is_plain_simd(const pragma *directive)
{
    size_t safelen = directive ? pragma_find(directive, "safelen", 0) : 0;
    return directive && directive->words.count > 1 && strcmp(directive->words.items[1], "simd") == 0 &&
           !pragma_has(directive, "if") && strcmp(pragma_argument(directive, "reduction"), "inscan") != 0 &&
           (!safelen || (safelen + 3 < directive->words.count && *directive->words.items[safelen + 3] == ')'));
}

static bool is_last_collapsed(const model *of, const scope *loop)
{
    return !LIST_FIND(each, of->scopes, (*each)->directive == loop->directive && (*each)->began > loop->began);
}

static bool is_made_once_a_trip(const scope *loop, const memory_access *made)
{
    const scope *each = made->within;
    while (each->kind == SCOPE_CALL)
        each = each->parent;
    return each == loop;
}

/* In a callee, that of the call. */
static uint32_t line_of(const scope *loop, const memory_access *made)
{
    position at = made->lvalue->begin;
    for (const scope *each = made->within; each != loop; each = each->parent)
        at = each->node->begin;
    return at.file == loop->node->begin.file ? at.line : loop->node->begin.line;
}

typedef struct {
    char *accesses;
    uint32_t count;
    bool writes;
    bool is_whole; /* with no race among these, any number of lanes gives the same results */
} trip_check;

static void add_access(trip_check *check, const model *of, const scope *loop, const memory_access *made)
{
    if (!rules_is_shared(of, scope_find_directive(loop, "simd"), made)) {
        check->is_whole &= !(made->at.type.kind == IS_REAL &&
                             pragma_lists(loop->directive, "reduction", tree_name(made->lvalue)));
        return;
    }
    /* Compilers give each lane its own scalars, even where no clause asks for that. */
    if (made->at.target->is_register || made->lvalue->kind == NODE_VARIABLE) {
        check->is_whole &= !made->writes;
        return;
    }
    SCOPED char *lvalue = check->count < MOST_ACCESSES && is_made_once_a_trip(loop, made)
                              ? inspector_write_lvalue(of, loop, made)
                              : NULL;
    check->is_whole &= lvalue != NULL;
    if (!lvalue)
        return;
    append_text(&check->accesses, ", RIFFLE_SIMD_ACCESS(%s, %" PRIu32 ", %d, %d)", lvalue, line_of(loop, made),
                made->reads, made->writes);
    check->count++;
    check->writes |= made->writes;
}

/* Empty where there is nothing to check. The caller frees it. */
static char *write_check(const model *of, const scope *loop)
{
    trip_check check = {.is_whole = !LIST_FIND(each, of->events, scope_is_in(each->within, loop))};
    FOR_EACH(made, of->accesses)
        if (!made->is_implied && scope_is_in(made->within, loop))
            add_access(&check, of, loop, made);
    SCOPED char *accesses = check.accesses,
                *first = check.writes ? inspector_write_first_index(of, loop) : NULL;
    const char *safelen = pragma_argument(loop->directive, "safelen");
    return first ? format_text(" RIFFLE_SIMD_TRIP(%s, %s, %s, %d%s) ", loop->index->variable->name, first,
                               *safelen ? safelen : "0", check.is_whole, accesses)
                 : copy_text("");
}

void simd_add_check(rewrite_plan *plan, const model *of, const scope *loop)
{
    if (is_plain_simd(loop->directive) && is_last_collapsed(of, loop) && !of->function->has_unseen_code &&
        !of->function->has_goto)
        rewrite_add_prefix(plan, of, loop, loop->counter ? write_check(of, loop) : copy_text(""));
}
