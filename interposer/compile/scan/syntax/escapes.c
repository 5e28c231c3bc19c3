/* Finds the variables that a pointer may reach, and those that no longer hold their first value. */
#include "interposer/compile/scan/syntax/tree.h"

static void let_all_escape(const node *within)
{
    if (within && within->kind == NODE_VARIABLE && !within->variable->type.is_const)
        within->variable->has_escaped = true;
    for (size_t i = 0; within && i < within->kids.count; i++)
        let_all_escape(kid(within, i));
}

/* The address of an lvalue is taken. One that has been converted to a value is a cast, and is left alone. */
static void let_escape(const node *lvalue)
{
    const node *whole = lvalue->kids.count > 0 ? tree_bare(kid(lvalue, 0)) : NULL;
    if (lvalue->kind == NODE_VARIABLE || lvalue->kind == NODE_CHOICE || lvalue->kind == NODE_ASSIGN ||
        tree_is(lvalue, NODE_BINARY, ",") || tree_assigned(lvalue))
        let_all_escape(lvalue);
    else if (whole && (lvalue->kind == NODE_MEMBER || lvalue->kind == NODE_SUBSCRIPT) &&
             whole->type.kind != IS_POINTER)
        let_escape(whole);
}

static void note_escapes(const node *made)
{
    for (size_t i = 0; i < made->kids.count; i++) {
        const node *part = kid(made, i);
        if (!part)
            continue;
        bool decays =
            part->kind == NODE_CAST && tree_bare(part)->type.kind == IS_ARRAY && made->kind != NODE_SUBSCRIPT;
        bool is_odd_target = made->kind == NODE_ASSIGN && i == 0 && part->kind != NODE_VARIABLE &&
                             part->kind != NODE_MEMBER && part->kind != NODE_SUBSCRIPT;
        if (made->kind == NODE_OPAQUE)
            let_all_escape(part);
        else if (decays || tree_is(made, NODE_UNARY, "&") ||
                 (made->kind == NODE_CAST && made->type.is_reference) ||
                 (made->kind == NODE_DECLARE && made->variable->type.is_reference))
            let_escape(tree_bare(part));
        else if (made->kind == NODE_CALL || made->kind == NODE_LIST || is_odd_target)
            let_escape(part);
    }
}

static void note_assignment(const node *made)
{
    bool assigns = made->kind == NODE_ASSIGN || tree_assigned(made) || tree_is(made, NODE_UNARY, "&") ||
                   tree_is(made, NODE_CALL, "operator=");
    const node *target = assigns && made->kids.count > 0 ? kid(made, 0) : NULL;
    while (target && target->kind == NODE_MEMBER)
        target = kid(target, 0);
    if (target && target->variable)
        target->variable->first_value = NULL;
}

/* A lambda may run at any later time, so what it assigns outside itself is memory like any other. */
static void note_captures(const node *lambda, const node *within)
{
    variable *assigned = within ? tree_assigned(within) : NULL;
    if (assigned && !tree_find_declaration(lambda, assigned))
        assigned->has_escaped = true;
    for (size_t i = 0; within && i < within->kids.count; i++)
        note_captures(lambda, kid(within, i));
}

void escapes_note(const node *made)
{
    if (made->kind == NODE_LAMBDA)
        note_captures(made, made);
    note_escapes(made);
    note_assignment(made);
}
