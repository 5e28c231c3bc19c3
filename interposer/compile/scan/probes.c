/* Finds where a probe can go: code that tells the runtime that a statement has been reached. It is a prefix to
 * the statement, so the statement's end, which a macro may hide, need not be known. */
#include "interposer/compile/scan/stages.h"

#include <string.h>

typedef struct {
    const source_file *file;
    const node *wanted;
    uint32_t offset; /* the best so far */
} probe_search;

static bool holds(const node *outer, const node *wanted)
{
    return outer && (outer == wanted || LIST_FIND(each, outer->kids, holds(*each, wanted)));
}

/* The probe is a `switch`, which would take these for its own. */
static bool has_stray_jump(const node *within, bool is_in_loop)
{
    if (!within || within->kind == NODE_SWITCH)
        return false;
    return within->kind == NODE_CASE || (!is_in_loop && tree_is(within, NODE_JUMP, "break")) ||
           LIST_FIND(each, within->kids, has_stray_jump(*each, is_in_loop || within->kind == NODE_LOOP));
}

/* Whether the kid is a statement that starts where it seems to, and not somewhere in a macro. */
static bool is_written_statement(const source_file *file, const node *parent, size_t index)
{
    const node *statement = kid(parent, index), *before = index > 0 ? kid(parent, index - 1) : parent;
    size_t at = source_token_at(file, statement->begin.offset);
    if (statement->begin.file != file || at == 0 || statement->begin.offset == parent->begin.offset ||
        (before && before->begin.offset == statement->begin.offset))
        return false;
    if (parent->kind == NODE_IF)
        return index > 0 && word_is_in(file->tokens.items[at - 1].text, ") else");
    return tree_is(parent, NODE_BLOCK, "{") || (parent->kind >= NODE_LOOP && index + 1 == parent->kids.count &&
                                                !tree_is(parent, NODE_JUMP, "return goto"));
}

static bool is_under(const source_file *file, const node *statement, const char *words)
{
    return LIST_FIND(each, file->pragmas,
                     each->next_offset == statement->begin.offset && pragma_has(each, words));
}

/* Ahead of the statement's directives, if they are one statement with it. 0 where there is no room. */
static uint32_t room_before(const source_file *file, const node *statement)
{
    uint32_t offset = statement->begin.offset;
    FOR_EACH(each, file->pragmas) {
        if (each->next_offset != statement->begin.offset && each->at.offset != statement->begin.offset)
            continue;
        if (each->words.count < 2 || strcmp(each->words.items[0], "omp") != 0 ||
            !word_is_in(each->words.items[1], "atomic critical parallel for simd single master task taskloop"))
            return 0;
        if (offset == statement->begin.offset)
            offset = source_end_of_code_before(each->at);
    }
    return offset;
}

static void descend(probe_search *search, const node *parent, bool is_in_nest)
{
    for (size_t i = 0; i < parent->kids.count; i++) {
        const node *part = kid(parent, i);
        if (!holds(part, search->wanted))
            continue;
        /* Nothing may come between the loops of one directive. */
        bool takes_prefix = part->kind == NODE_LOOP ? !is_in_nest : part->kind < NODE_OPAQUE;
        uint32_t room =
            takes_prefix && is_written_statement(search->file, parent, i) && !has_stray_jump(part, false)
                ? room_before(search->file, part)
                : 0;
        search->offset = room ? room : search->offset;
        /* The last statement of ({ … }) gives its value. */
        bool gives_value = part->kind == NODE_BLOCK && parent->kind == NODE_LIST;
        if (!gives_value && !is_under(search->file, part, "atomic"))
            descend(search, part, is_in_nest || is_under(search->file, part, "collapse ordered tile"));
    }
}

probe_place probe_find_place(const function *within, const node *wanted)
{
    position body = within->body->begin;
    if (!body.file)
        return (probe_place){0};
    probe_search search = {body.file, wanted, 0};
    descend(&search, within->body, false);
    if (search.offset)
        return (probe_place){body.file, search.offset, false};
    return (probe_place){body.file->text[body.offset] == '{' ? body.file : NULL, body.offset + 1, true};
}
