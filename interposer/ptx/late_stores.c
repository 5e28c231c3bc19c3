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

/* In another scope, the store's registers may be others. */
static bool is_in_same_scope(const ptx_statement *next, const ptx_token *end_before)
{
    for (const ptx_token *token = end_before; token < next->opcode; token++)
        if (ptx_is(token, "{") || ptx_is(token, "}"))
            return false;
    return true;
}

static bool may_be_passed(const ptx_token *opcode)
{
    return ptx_starts_with(opcode, "ld.param") || ptx_starts_with(opcode, "ld.shared") ||
           ptx_is_among(opcode, " abs add and bra cvt cvta div exit fma mad max min mov mul neg not or rem ret "
                                "selp setp shl shr sub xor ");
}

static bool overwrites_operand(const ptx_statement *writer, const ptx_statement *store)
{
    if (ptx_is_among(writer->opcode, " red ret exit "))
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
        !read_address(&late->stored, store))
        return false;
    late->store = ptx_span(store->opcode, store->end);
    for (ptx_statement next = *store;;) {
        const ptx_token *end_before = next.end;
        if (!ptx_next_statement(&next, function) || !is_in_same_scope(&next, end_before) ||
            overwrites_operand(&next, store))
            return false;
        late->atomic = next.opcode;
        if (ptx_is_among(next.opcode, " atom red "))
            return !orders_earlier_accesses(next.opcode) && !ptx_contains(next.opcode, ".shared") &&
                   !ptx_is_guarded(&next) && read_address(&late->updated, &next);
        if (!may_be_passed(next.opcode))
            return false;
    }
}

bool ptx_may_miss_atomic(const ptx_late_store *late, const ptx_statement *statement)
{
    if (!late->atomic || statement->opcode > late->atomic || !ptx_is_among(statement->opcode, " bra exit ret "))
        return false;
    for (const ptx_token *token = statement->end; token < late->atomic; token++)
        if (ptx_are_same(token, statement->opcode + 1) && ptx_is(token + 1, ":"))
            return false;
    return true;
}
