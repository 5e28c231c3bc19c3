/* Writes the code that tests, as a loop begins, whether the pointers in it overlap.
 *
 * The test goes through the iterations without running them, and notes the lowest and highest address of each
 * access. An address is written out from its expression, with the loop's own variables replaced by what they
 * stand for. Where nothing overlaps, the loop changes nothing that those addresses depend on, so they are the
 * real ones. */
#include "interposer/compile/scan/stages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANGES = 24, DEEPEST_SUBSTITUTION = 32 };

typedef struct {
    FILE *out;
    const model *of;
    const scope *loop;
    const memory_access *made;
    bool may_load; /* false where the loop might not, since the pointer could be null */
    uint32_t depth;
} printer;

static bool print(printer *p, const node *expression, bool is_address);

__attribute__((nonnull)) static bool print_variable(printer *p, const variable *named)
{
    for (const scope *each = p->made->within; each != p->loop->parent; each = each->parent)
        if (each->index && each->index->variable == named)
            return (each == p->loop ? fputs(named->name, p->out)
                                    : fprintf(p->out, "riffle_index_%" PRIu32, each->began)) >= 0;
    for (size_t i = 0; i < p->loop->follower_count; i++)
        if (p->loop->followers[i]->variable == named)
            return fputs(named->name, p->out) >= 0;
    FOR_EACH(each, p->of->accesses)
        if (each->writes && each->at.target->variable == named && named->type.kind != IS_ARRAY &&
            named->type.kind != IS_RECORD && named->type.kind != IS_REAL && scope_is_in(each->within, p->loop))
            return false;
    const node *declaration = tree_find_declaration(kid(p->loop->node, LOOP_BODY), named);
    for (const scope *call = p->made->within; call != p->loop && !declaration; call = call->parent) {
        const function *callee = call->callee;
        for (size_t i = 0; callee && i < callee->parameters.count; i++)
            if (callee->parameters.items[i] == named)
                return (!named->has_escaped || named->type.is_reference || named->type.kind == IS_RECORD) &&
                       print(p, kid(call->node, i + (size_t)call->node->value), named->type.is_reference);
        declaration = callee ? tree_find_declaration(callee->body, named) : NULL;
    }
    if (!declaration) {
        /* Only a name that the function itself declares, or a C global that it uses, is sure to be in scope
         * unqualified. */
        enum CXCursorKind owner = clang_getCursorKind(clang_getCursorSemanticParent(named->cursor));
        return !(named->is_static && p->made->within->call_depth > 0) && owner != CXCursor_Namespace &&
               owner != CXCursor_ClassDecl && owner != CXCursor_StructDecl && fputs(named->name, p->out) >= 0;
    }
    return declaration->kids.count == 1 && !named->is_static && !named->has_escaped &&
           (named->type.kind == IS_INTEGER || named->type.kind == IS_POINTER || named->type.is_reference) &&
           print(p, kid(declaration, 0), named->type.is_reference);
}

static bool print_cast(printer *p, const node *cast, bool is_address)
{
    const node *inner = kid(cast, 0);
    if (cast->type.kind == IS_INTEGER && inner->type.kind == IS_INTEGER && cast->type.size == sizeof(int64_t) &&
        inner->type.size < cast->type.size)
        fputs("(long long)", p->out);
    bool keeps_items = cast->type.kind != IS_POINTER || cast->type.item_size == inner->type.item_size;
    return (tree_bare(cast) != cast ||
            (cast->type.kind == IS_INTEGER && inner->type.kind == IS_INTEGER && cast->type.size >= 4)) &&
           keeps_items && (*cast->name || cast->type.kind == IS_INTEGER) && print(p, inner, is_address);
}

static bool print_operation(printer *p, const node *expression, bool is_address)
{
    node *const *kids = expression->kids.items;
    bool may_touch = is_address || p->may_load || expression->type.kind == IS_ARRAY;
    switch (expression->kind) {
    case NODE_CONSTANT:
        return fprintf(p->out, "%" PRId64, expression->value) > 0;
    case NODE_THIS:
    case NODE_INDEX:
        return (expression->kind == NODE_INDEX || p->made->within->call_depth == 0) &&
               fputs(expression->name, p->out) >= 0;
    case NODE_VARIABLE:
        return print_variable(p, expression->variable);
    case NODE_CAST:
        return print_cast(p, expression, is_address);
    case NODE_MEMBER:
        return *expression->name && (!is_address || expression->value >= 0) &&
               (may_touch || kids[0]->kind == NODE_THIS ||
                (kids[0]->kind == NODE_VARIABLE && kids[0]->type.kind == IS_RECORD)) &&
               print(p, kids[0], kids[0]->type.kind != IS_POINTER) &&
               fprintf(p->out, "%s%s", kids[0]->type.kind == IS_POINTER ? "->" : ".", expression->name) > 0;
    case NODE_CALL:
    case NODE_SUBSCRIPT:
        return (expression->kind == NODE_SUBSCRIPT
                    ? may_touch
                    : p->may_load && strcmp(expression->name, "operator[]") == 0 &&
                          expression->kids.count == 2) &&
               print(p, kids[0], false) && fputc('[', p->out) > 0 && print(p, kids[1], false) &&
               fputc(']', p->out) > 0;
    case NODE_UNARY:
        return word_is_in(expression->name, may_touch ? "* & -" : "& -") &&
               fputs(expression->name, p->out) >= 0 && print(p, kids[0], *expression->name == '&');
    case NODE_BINARY:
        return word_is_in(expression->name, p->may_load ? "+ - * / % << >> & | ^" : "+ - * << >> & | ^") &&
               print(p, kids[0], false) && fputs(expression->name, p->out) >= 0 && print(p, kids[1], false);
    default:
        return false;
    }
}

static bool print(printer *p, const node *expression, bool is_address)
{
    if (p->depth++ > DEEPEST_SUBSTITUTION)
        return false;
    fputc('(', p->out);
    bool is_printed = print_operation(p, expression, is_address);
    fputc(')', p->out);
    p->depth--;
    return is_printed;
}

/* What the loop's header first gives its index, or NULL. */
static const node *first_index_of(const scope *loop)
{
    const node *start = kid(loop->node, LOOP_START);
    start = start && start->kind == NODE_BLOCK && start->kids.count == 1 ? kid(start, 0) : start;
    if (!start || start->kids.count == 0)
        return NULL;
    const variable *started = start->kind == NODE_DECLARE        ? start->variable
                              : tree_is(start, NODE_ASSIGN, "=") ? tree_assigned(start)
                                                                 : NULL;
    return started == loop->index->variable ? kid(start, start->kids.count - 1) : NULL;
}

static bool print_inner_loops(printer *p, const scope *inner)
{
    if (inner == p->loop)
        return true;
    if (!print_inner_loops(p, inner->parent))
        return false;
    if (inner->kind != SCOPE_LOOP)
        return true;
    int64_t step;
    if (inner->obstacle || !inner->bound || !first_index_of(inner) ||
        inner->index->variable->type.kind != IS_INTEGER || !polynomial_is_constant(&step, inner->step) ||
        *inner->comparison != (step > 0 ? '<' : '>'))
        return false;
    uint32_t id = inner->began;
    return fprintf(p->out, "for (long long riffle_index_%" PRIu32 " = (long long)", id) > 0 &&
           print(p, first_index_of(inner), false) &&
           fprintf(p->out, "; riffle_index_%" PRIu32 " %s (long long)", id, inner->comparison) > 0 &&
           print(p, inner->bound, false) &&
           fprintf(p->out, "; riffle_index_%" PRIu32 " += %" PRId64 ") ", id, step) > 0;
}

static bool print_touch(printer *p, size_t range)
{
    p->may_load = true;
    for (const scope *each = p->made->within; each != p->loop; each = each->parent)
        p->may_load &= each->kind != SCOPE_GUARD;
    return print_inner_loops(p, p->made->within) && fprintf(p->out, "RIFFLE_FOUND_TOUCH(%zu, ", range) > 0 &&
           print(p, p->made->lvalue, true) && fputs("); ", p->out) >= 0;
}

/* An address that the loop itself computes and stores cannot be known ahead. */
static bool stores_addresses(const model *of, const scope *loop)
{
    FOR_EACH(written, of->accesses) {
        if (!written->writes || written->at.target->is_register || written->at.type.kind == IS_REAL ||
            !scope_is_in(written->within, loop))
            continue;
        FOR_EACH(read, of->accesses)
            if (read->at.target == written->at.target && read->reads && !read->update &&
                scope_is_in(read->within, loop))
                return true;
    }
    return false;
}

static size_t range_of(const memory_access **ranges, size_t *count, const memory_access *made)
{
    size_t i = 0;
    while (i < *count && ranges[i] != made)
        i++;
    if (i == *count && i < MOST_RANGES)
        ranges[(*count)++] = made;
    return i;
}

char *inspector_write(const model *of, const scope *loop, const loop_verdict *verdict)
{
    const memory_access *ranges[MOST_RANGES];
    size_t count = 0, size;
    char *text = NULL;
    printer p = {.out = need(open_memstream(&text, &size)), .of = of, .loop = loop};
    bool is_possible = verdict->aliases.count == 0 || !stores_addresses(of, loop);
    fputs("(1", p.out);
    FOR_EACH(pair, verdict->aliases) {
        size_t first = range_of(ranges, &count, pair->written), second = range_of(ranges, &count, pair->other);
        is_possible &= first < MOST_RANGES && second < MOST_RANGES;
        fprintf(p.out, " && RIFFLE_FOUND_APART(%zu, %zu)", first, second);
    }
    fprintf(p.out, "), %zu, ", count + (count == 0));
    for (size_t i = 0; is_possible && i < count; i++) {
        p.made = ranges[i];
        is_possible = print_touch(&p, i);
    }
    fputs("(void)0;", p.out);
    fclose(p.out);
    if (!is_possible)
        free(text);
    return is_possible ? need(text) : NULL;
}

static char *write_expression(printer p, const node *expression, bool is_address)
{
    char *text = NULL;
    size_t size;
    p.out = need(open_memstream(&text, &size));
    bool is_printed = expression && print(&p, expression, is_address);
    fclose(p.out);
    if (!is_printed)
        free(text);
    return is_printed ? text : NULL;
}

/* An address may be loaded early only from what the trip has not stored by then. A call that riffle cannot see
 * into may change any part of it. */
char *inspector_write_lvalue(const model *of, const scope *loop, const memory_access *made)
{
    if (LIST_FIND(each, of->events, each->time < made->time && scope_is_in(each->within, loop)))
        return NULL;
    bool follows_store = LIST_FIND(each, of->accesses,
                                   each < made && each->writes && !each->at.target->is_register &&
                                       each->at.type.kind != IS_REAL && scope_is_in(each->within, loop));
    return write_expression((printer){.of = of, .loop = loop, .made = made, .may_load = !follows_store},
                            made->lvalue, true);
}

char *inspector_write_first_index(const model *of, const scope *loop)
{
    const memory_access at_start = {.within = loop};
    return write_expression((printer){.of = of, .loop = loop, .made = &at_start, .may_load = true},
                            first_index_of(loop), false);
}
