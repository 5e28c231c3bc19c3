#include "interposer/ptx/atomics.h"

#include "interposer/abi/twin_format.h"

#include <string.h>

static ptx_token state_space(const ptx_token *opcode)
{
    static const char *const spaces[] = {".global", ".shared::cluster", ".shared"};
    for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++)
        if (ptx_contains(opcode, spaces[i]))
            return (ptx_token){spaces[i], strlen(spaces[i])};
    return (ptx_token){"", 0};
}

bool ptx_read_float_add(ptx_float_add *add, const ptx_statement *statement)
{
    const ptx_token *opcode = statement->opcode;
    if (!ptx_is_among(opcode, " atom red ") || !ptx_contains(opcode, ".add") || ptx_contains(opcode, ".v") ||
        !(ptx_contains(opcode, ".f32") || ptx_contains(opcode, ".f64")) || ptx_is_guarded(statement))
        return false;
    bool returns = ptx_is_among(opcode, " atom ");
    const ptx_token *open = ptx_find(statement, "["), *close = ptx_find(statement, "]");
    /* A cache policy would be one more operand. */
    if (!open || !close || close < open || statement->end - close != 3)
        return false;
    size_t name = strcspn(opcode->start, ".");
    *add = (ptx_float_add){returns && !ptx_is(opcode + 1, "_") ? opcode[1] : (ptx_token){"", 0},
                           {opcode->start + name, opcode->length - name},
                           state_space(opcode),
                           ptx_span(open, close),
                           close[2],
                           ptx_contains(opcode, ".f64")};
    return true;
}

static bool is_result_used(const ptx_function *function, const ptx_statement *atomic)
{
    const ptx_token *result = atomic->opcode + 1;
    if (!ptx_is_among(atomic->opcode, " atom ") || ptx_is(result, "_"))
        return false;
    for (const ptx_token *token = function->body; token < function->end; token++)
        if (token != result && ptx_are_same(token, result))
            return true;
    return false;
}

static uint32_t kind_of_fold(const ptx_token *opcode)
{
    if (ptx_contains(opcode, ".f") || ptx_contains(opcode, ".bf"))
        return RIFFLE_TRAIT_SEES_ORDER;
    return ptx_contains(opcode, ".add")   ? RIFFLE_TRAIT_ADDS
           : ptx_contains(opcode, ".min") ? RIFFLE_TRAIT_MINS
           : ptx_contains(opcode, ".max") ? RIFFLE_TRAIT_MAXES
           : ptx_contains(opcode, ".or")  ? RIFFLE_TRAIT_ORS
                                          : RIFFLE_TRAIT_SEES_ORDER;
}

uint32_t ptx_atomic_traits(const ptx_function *function, const ptx_statement *atomic)
{
    ptx_float_add add;
    return (ptx_read_float_add(&add, atomic) ? RIFFLE_TRAIT_FLOAT_ATOMICS : kind_of_fold(atomic->opcode)) |
           (is_result_used(function, atomic) ? RIFFLE_TRAIT_SEES_ORDER : 0) |
           (ptx_contains(atomic->opcode, ".global") && ptx_contains(atomic->opcode, ".cta")
                ? RIFFLE_TRAIT_BLOCK_SCOPE
                : 0);
}
