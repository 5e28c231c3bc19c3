/* What a function does with the values that it gets: waits for them, stores by them, or adds their products. */
#include "interposer/ptx/parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ptx_module *module;
    const ptx_function *function;
    ptx_flow swapped;  /* what comes from a compare-and-swap */
    ptx_flow by_block; /* what is computed from the block's index, with no load between */
    bool is_fenced;    /* only loops with a fence count, in which even a plain load is made anew */
} searching;

static const ptx_token *operand(const ptx_statement *statement, uint32_t index)
{
    const ptx_token *token = statement->opcode + 1;
    for (; index > 0 && token < statement->end; index--)
        token = ptx_operand_end(token, statement->end) + 1;
    return token < statement->end ? token : statement->end;
}

static bool read_number(int64_t *value, const ptx_token *token)
{
    bool is_negative = ptx_is(token, "-");
    if (!isdigit((uint8_t)*token[is_negative].start))
        return false;
    const char *digits = token[is_negative].start;
    bool is_float = digits[0] == '0' && digits[1] && strchr("fFdD", digits[1]);
    uint64_t size = is_float ? strtoull(digits + 2, NULL, 16) : strtoull(digits, NULL, 0);
    *value = (int64_t)(is_negative ? -size : size);
    return true;
}

/* A number, or a register that is given one. */
static bool read_constant(int64_t *value, const ptx_function *function, const ptx_token *given)
{
    for (const ptx_token *token = function->body + 1; *given->start == '%' && token + 2 < function->end;
         token++)
        if (ptx_are_same(token, given) && ptx_is_among(token - 1, "mov") && read_number(value, token + 2))
            return true;
    return read_number(value, given);
}

static bool is_swap(const ptx_statement *statement, const void *context)
{
    (void)context;
    return ptx_is_among(statement->opcode, "atom") && ptx_contains(statement->opcode, ".cas");
}

static bool reads_block_index(const ptx_statement *statement, const void *context)
{
    (void)context;
    return ptx_find(statement->opcode, statement->end, "%ctaid.x %ctaid.y %ctaid.z");
}

static bool is_fence(const ptx_token *opcode)
{
    return ptx_is_among(opcode, "membar fence") && !ptx_contains(opcode, ".cta .proxy .mbarrier");
}

/* A lock of the block's own may be one that the block before it has to open. */
static bool is_blocks_own(const searching *state, const ptx_statement *atomic)
{
    return ptx_flow_holds(&state->by_block, operand(atomic, 1), operand(atomic, 2));
}

/* To take a common lock, to claim an empty place and to retry an update all end whichever blocks have started.
 */
static bool swap_may_wait(const searching *state, const ptx_statement *swap)
{
    const ptx_token *expected = operand(swap, 2);
    int64_t before, after;
    if (!read_constant(&before, state->function, expected))
        return !ptx_flow_holds(&state->swapped, expected, expected + 1);
    return (before != 0 && before != -1) || is_blocks_own(state, swap) ||
           (read_constant(&after, state->function, operand(swap, 3)) && after == before);
}

/* Whether it reads what another block may be writing, and changes nothing that would let it go on. */
static bool is_poll(const ptx_statement *statement, const void *context)
{
    const searching *state = context;
    const ptx_token *opcode = statement->opcode;
    const ptx_function *callee = ptx_module_find(state->module, statement->callee);
    if (callee)
        return callee->traits & PTX_TRAIT_POLLS;
    if (!ptx_is_among(opcode, "ld atom") || ptx_contains(opcode, ".shared .local .param .const"))
        return false;
    if (ptx_is_among(opcode, "ld"))
        return ptx_contains(opcode, ".volatile .relaxed .acquire .mmio .cg .cv") ||
               (state->is_fenced && !ptx_contains(opcode, ".nc"));
    if (is_swap(statement, NULL))
        return swap_may_wait(state, statement);
    int64_t term;
    /* Under -G each atomic is a function of its own, and gets its term as an argument. */
    if (!read_constant(&term, state->function, operand(statement, 2)))
        return !ptx_is_kernel(state->function) && !ptx_contains(opcode, ".f");
    return term == 0 || (term == -1 && !ptx_contains(opcode, ".add .inc .dec")) ||
           (ptx_contains(opcode, ".exch") && is_blocks_own(state, statement));
}

/* The label that a branch goes back to, or NULL. */
static const ptx_token *loop_start(const ptx_function *function, const ptx_statement *branch)
{
    for (const ptx_token *token = branch->opcode; ptx_is_among(branch->opcode, "bra") && token > function->body;
         token--)
        if (*token->start == ':' && ptx_are_same(token - 1, branch->opcode + 1))
            return token;
    return NULL;
}

/* A loop waits if it polls, and branches on what it reads. */
static uint32_t traits_of_polls(const searching *state)
{
    ptx_flow polled = ptx_flow_from(state->function, is_poll, state, true);
    uint32_t traits = polled.names && !state->is_fenced ? PTX_TRAIT_POLLS : 0;
    const ptx_token *last_poll = NULL, *last_decision = NULL, *last_fence = NULL;
    for (ptx_statement statement = {0}; polled.names && ptx_next_statement(&statement, state->function);) {
        if (is_poll(&statement, state))
            last_poll = statement.opcode;
        if (is_fence(statement.opcode))
            last_fence = statement.opcode;
        if (ptx_is_among(statement.opcode, "bra ret exit") &&
            ptx_flow_holds(&polled, statement.first, statement.opcode))
            last_decision = statement.opcode;
        const ptx_token *start = last_poll && last_decision ? loop_start(state->function, &statement) : NULL;
        if (start && start < last_poll && start < last_decision &&
            (!state->is_fenced || (last_fence && start < last_fence)))
            traits |= RIFFLE_TRAIT_WAITS;
    }
    free(polled.names);
    return traits;
}

static bool takes_ticket(const ptx_statement *statement, const void *context)
{
    (void)context;
    return ptx_is_among(statement->opcode, "atom") && ptx_contains(statement->opcode, ".add .inc .dec") &&
           !ptx_contains(statement->opcode, ".f .bf");
}

static uint32_t traits_of_tickets(const ptx_function *function)
{
    ptx_flow tickets = ptx_flow_from(function, takes_ticket, NULL, true);
    uint32_t traits = 0;
    for (ptx_statement statement = {0}; tickets.names && ptx_next_statement(&statement, function);) {
        const ptx_token *opcode = statement.opcode;
        if (ptx_flow_holds(&tickets, statement.first, opcode))
            traits |= RIFFLE_TRAIT_TICKETS;
        if (ptx_is_among(opcode, "st") && !ptx_contains(opcode, ".local .param") &&
            ptx_flow_holds(&tickets, opcode + 1, statement.end))
            traits |= ptx_flow_holds(&tickets, opcode + 1, operand(&statement, 1))
                          ? RIFFLE_TRAIT_TICKETS | RIFFLE_TRAIT_SLOTS
                          : RIFFLE_TRAIT_TICKETS;
    }
    free(tickets.names);
    return traits;
}

/* An exchange keeps the last value to arrive, and a swap into an empty place the first. A lock or a flag is
 * given a constant or has a fence, and an update that is retried computes its value from what it found. */
static bool keeps_by_arrival(const ptx_function *kernel)
{
    if (!ptx_is_kernel(kernel))
        return false;
    ptx_flow swapped = ptx_flow_from(kernel, is_swap, NULL, true);
    bool does = false, has_fence = false;
    for (ptx_statement statement = {0}; ptx_next_statement(&statement, kernel);) {
        const ptx_token *opcode = statement.opcode,
                        *value = operand(&statement, is_swap(&statement, NULL) ? 3 : 2);
        int64_t unused;
        has_fence |= is_fence(opcode);
        if (ptx_is_among(opcode, "atom") && !ptx_contains(opcode, ".acq .release") &&
            (ptx_contains(opcode, ".exch") ||
             (is_swap(&statement, NULL) && read_constant(&unused, kernel, operand(&statement, 2)))))
            does |= !read_constant(&unused, kernel, value) && !ptx_flow_holds(&swapped, value, value + 1);
    }
    free(swapped.names);
    return does && !has_fence;
}

bool ptx_may_be_fused(const ptx_token *opcode, const char *operations)
{
    return ptx_is_among(opcode, operations) && ptx_contains(opcode, ".f16 .bf16 .f32 .f64") &&
           !ptx_contains(opcode, ".rn .rz .rm .rp");
}

static bool is_loose_product(const ptx_statement *statement, const void *context)
{
    (void)context;
    return ptx_may_be_fused(statement->opcode, "mul");
}

/* A product that a function returns may meet its sum once the assembler has inlined it. */
static uint32_t traits_of_products(const ptx_function *function)
{
    ptx_flow products = ptx_flow_from(function, is_loose_product, NULL, true);
    bool may_fuse = false;
    for (ptx_statement statement = {0}; products.names && ptx_next_statement(&statement, function);)
        may_fuse |=
            (ptx_may_be_fused(statement.opcode, "add sub") || ptx_starts_with(statement.opcode, "st.param")) &&
            ptx_flow_holds(&products, operand(&statement, 1), statement.end);
    free(products.names);
    return may_fuse ? RIFFLE_TRAIT_MAY_FUSE : 0;
}

uint32_t ptx_waiting_traits(const ptx_module *module, const ptx_function *function)
{
    bool has_atomic = false, has_fence = false;
    for (ptx_statement statement = {0}; ptx_next_statement(&statement, function);) {
        has_atomic |= ptx_is_among(statement.opcode, "atom");
        has_fence |= is_fence(statement.opcode);
    }
    searching state = {.module = module, .function = function};
    if (has_atomic) {
        state.swapped = ptx_flow_from(function, is_swap, NULL, true);
        state.by_block = ptx_flow_from(function, reads_block_index, NULL, false);
    }
    uint32_t traits = traits_of_polls(&state);
    state.is_fenced = true;
    traits |= has_fence ? traits_of_polls(&state) : 0;
    free(state.swapped.names);
    free(state.by_block.names);
    return traits;
}

uint32_t ptx_value_traits(const ptx_function *function)
{
    return traits_of_tickets(function) | (keeps_by_arrival(function) ? RIFFLE_TRAIT_SLOTS : 0) |
           traits_of_products(function);
}
