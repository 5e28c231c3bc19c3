#include "interposer/ptx/late_stores.h"

static bool read_address(ptx_address *address, const ptx_statement *statement)
{
    const ptx_token *open = ptx_find(statement, "["), *close = ptx_find(statement, "]");
    if (!open || !close || !(close == open + 2 || (close > open + 3 && ptx_is(open + 2, "+"))))
        return false;
    *address = (ptx_address){open[1], close == open + 2 ? (ptx_token){"0", 1} : ptx_span(open + 3, close - 1),
                             ptx_contains(statement->opcode, ".global")};
    return true;
}

static bool orders_earlier_accesses(const ptx_token *opcode)
{
    return ptx_contains(opcode, ".release") || ptx_contains(opcode, ".acq_rel") ||
           ptx_contains(opcode, ".mmio");
}

/* No guard, brace or branch target may come between. The labels of debug information are none. */
static bool follows_directly(const ptx_statement *next, const ptx_token *end_before)
{
    const ptx_token *token = end_before + 1;
    while (ptx_starts_with(token, "$L__tmp") && ptx_is(token + 1, ":"))
        token += 2;
    return token == next->opcode;
}

static bool overwrites_operand(const ptx_statement *writer, const ptx_statement *store)
{
    if (ptx_is_among(writer->opcode, " red "))
        return false;
    const ptx_token *result = writer->opcode + 1;
    for (const ptx_token *token = store->opcode + 1; token < store->end; token++)
        if (ptx_are_same(token, result))
            return true;
    return ptx_is(result, "{");
}

bool ptx_read_late_store(ptx_late_store *late, const ptx_function *function, const ptx_statement *store)
{
    if (!ptx_is_kernel(function) || !ptx_is_among(store->opcode, " st ") ||
        !ptx_contains(store->opcode, ".global") || orders_earlier_accesses(store->opcode) ||
        ptx_is_guarded(store) || !read_address(&late->stored, store))
        return false;
    late->store = ptx_span(store->opcode, store->end);
    for (ptx_statement next = *store;;) {
        const ptx_token *end_before = next.end;
        if (!ptx_next_statement(&next, function) || !follows_directly(&next, end_before) ||
            overwrites_operand(&next, store))
            return false;
        late->atomic = next.opcode;
        if (ptx_is_among(next.opcode, " atom red "))
            return !orders_earlier_accesses(next.opcode) && !ptx_contains(next.opcode, ".shared") &&
                   read_address(&late->updated, &next);
        if (!ptx_starts_with(next.opcode, "ld.param") &&
            !ptx_is_among(next.opcode,
                          " add and cvt cvta mad max min mov mul neg not or selp setp shl shr sub xor "))
            return false;
    }
}
