#include "interposer/ptx/parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A twin keeps these in registers, and hands them to the twins that it calls. */
#define EACH_MAPPED(before, between)                                                                          \
    before "tid_x" between before "tid_y" between before "tid_z" between before "ctaid_x" between before      \
           "ctaid_y" between before "ctaid_z" between before "naps" between before "tally_low" between before \
           "tally_high" between before "grains"

/* Every block can have this many without costing occupancy, and they are handed out in eights. */
enum { FREE_REGISTERS = 32, REGISTER_STEP = 8, MOST_REGISTERS = 255 };

/* A block of 1,024 threads can have the first for each, and one of 512 twice that. Marks add up to the second.
 */
enum { REGISTERS_OF_A_FULL_BLOCK = 64, REGISTERS_OF_MARKS = 48 };

typedef struct {
    FILE *out;
    const ptx_module *module;
    gpu_code assembled;
    uint32_t registers; /* of a kernel that is loaded already */
    bool is_relocatable, has_block_scope;
    const char *copied; /* the source is written up to here */
    uint32_t searches, late_stores;
    ptx_late_store late; /* taken out, and waiting for its atomic */
} writer;

/* Only a malformed statement asks to go back, and ptxas will refuse that one anyway. */
static void copy_to(writer *state, const char *end)
{
    if (end < state->copied)
        return;
    fwrite(state->copied, 1, (size_t)(end - state->copied), state->out);
    state->copied = end;
}

static void insert_after(writer *state, const ptx_token *token, const char *text)
{
    copy_to(state, token->start + token->length);
    fputs(text, state->out);
}

static void replace(writer *state, const ptx_token *token, const char *text)
{
    copy_to(state, token->start);
    state->copied = token->start + token->length;
    fputs(text, state->out);
}

/* Puts `text` first in the list at `list`, or makes a list of it where there is none. */
static void prepend_to_list(writer *state, const ptx_token *list, const char *text)
{
    bool exists = ptx_is(list, "(");
    insert_after(state, exists ? list : list - 1, exists ? "" : "(");
    fprintf(state->out, "%s%s", text, !exists ? ")" : ptx_is(list + 1, ")") ? "" : ", ");
}

static void rewrite_call(writer *state, const ptx_statement *call, const ptx_token *callee)
{
    insert_after(state, callee, RIFFLE_TWIN_SUFFIX);
    if (ptx_is(callee + 1, ","))
        prepend_to_list(state, callee + 2, EACH_MAPPED("%riffle_", ", "));
    else
        fputs(", (" EACH_MAPPED("%riffle_", ", ") ")", state->out);
    /* The callee counted its places in a copy. */
    insert_after(state, call->end, "\n@%riffle_may_nap add.u32 %riffle_naps, %riffle_naps, 1;");
}

/* They may stand inside a vector. */
static void rewrite_indices(writer *state, const ptx_statement *statement)
{
    if (ptx_starts_with(statement->opcode, "mov.") && ptx_contains(statement->opcode, "16"))
        replace(state, statement->opcode, "cvt.u16.u32");
    for (const ptx_token *index = statement->opcode;
         (index = ptx_find(index + 1, statement->end, PTX_INDICES));) {
        replace(state, index, "%riffle_");
        fprintf(state->out, "%s_%c", ptx_starts_with(index, "%tid") ? "tid" : "ctaid",
                index->start[index->length - 1]);
    }
}

/* The debugging sections name these, and must keep meaning the original's. */
static void rename_debug_symbols(writer *state, const ptx_token *first, const ptx_token *end)
{
    for (const ptx_token *token = first; token < end; token++)
        if (ptx_starts_with(token, "$L__func_ $L__tmp __local_depot"))
            insert_after(state, token, RIFFLE_TWIN_SUFFIX);
}

static void rewrite_statement(writer *state, const ptx_statement *statement)
{
    const ptx_token *opcode = statement->opcode, *last = statement->end - 1;
    const ptx_function *called = ptx_module_find(state->module, statement->callee);
    if (ptx_is_among(opcode, "atom red")) {
        copy_to(state, statement->first->start);
        ptx_write_snippet(state->out, ptx_nap);
    }
    ptx_address address;
    if (state->has_block_scope && ptx_read_global_atomic(&address, statement))
        ptx_write_visit(state->out, statement, &address);
    ptx_float_add add;
    bool is_float_add = ptx_read_float_add(&add, statement);
    if (is_float_add)
        ptx_write_exact_add(state->out, &add);
    if (called && ptx_is_called_as_twin(called))
        rewrite_call(state, statement, statement->callee);
    else if (ptx_find(opcode, statement->end, PTX_INDICES))
        rewrite_indices(state, statement);
    else if (ptx_is(opcode + 1, "riffle_in_twin") && ptx_is(last, "0"))
        replace(state, last, "1");
    else
        rename_debug_symbols(state, opcode, statement->end);
    if (is_float_add)
        insert_after(state, statement->end, PTX_END_OF_EXACT_ADD);
    if (ptx_naps_after(opcode)) {
        insert_after(state, statement->end, "");
        ptx_write_snippet(state->out, ptx_nap);
    }
}

static void rewrite_with_late_store(writer *state, const ptx_function *function, const ptx_statement *statement)
{
    ptx_late_store found;
    if (ptx_read_late_store(&found, function, statement)) {
        state->late = found;
        replace(state, &found.store, "mov.u32 %riffle_held, ");
        fprintf(state->out, "%" PRIu32 ";", UINT32_C(1) << state->late_stores++ % 32);
        return;
    }
    bool is_its_atomic = statement->opcode == state->late.atomic;
    if (is_its_atomic || ptx_may_miss_atomic(&state->late, statement)) {
        copy_to(state, statement->first->start);
        ptx_write_store(state->out, is_its_atomic ? ptx_store_early : ptx_store_on_leaving, &state->late,
                        statement);
    }
    rewrite_statement(state, statement);
    if (is_its_atomic) {
        insert_after(state, statement->end, "");
        ptx_write_store(state->out, ptx_store_late, &state->late, statement);
    }
}

static void write_taking_of_mapped(FILE *out)
{
    for (const char *name = EACH_MAPPED("", " "); *name; name += strspn(name, " ")) {
        int32_t length = (int32_t)strcspn(name, " ");
        fprintf(out, "ld.param.b32 %%riffle_%.*s, [riffle_%.*s];\n", length, name, length, name);
        name += length;
    }
    fputs("setp.ne.u32 %riffle_may_nap, %riffle_naps, 0;\n", out);
}

/* How many axes its launches are likely to use. Only the twin's speed depends on this. */
static uint32_t axes_read(const writer *state, const ptx_function *kernel, const char *y, const char *z)
{
    for (ptx_statement statement = {0}; ptx_next_statement(&statement, kernel);) {
        const ptx_function *called = ptx_module_find(state->module, statement.callee);
        if (called && ptx_is_called_as_twin(called))
            return 3;
    }
    return ptx_find(kernel->body, kernel->end, z) ? 3 : ptx_find(kernel->body, kernel->end, y) ? 2 : 1;
}

static void write_prologue(writer *state, const ptx_function *kernel)
{
    if (ptx_has_room_for_shortcut(kernel))
        ptx_write_shortcut(state->out, axes_read(state, kernel, "%ctaid.y", "%ctaid.z"),
                           axes_read(state, kernel, "%tid.y", "%tid.z"),
                           !(kernel->traits & RIFFLE_TRAIT_KEEPS_LANES));
    ptx_write_snippet(state->out, ptx_prologue);
}

static void write_body(writer *state, const ptx_function *function)
{
    insert_after(state, function->body,
                 "\n.reg .pred %riffle_may_nap;\n.reg .b32 %riffle_late_stores, %riffle_held, " EACH_MAPPED(
                     "%riffle_", ", ") ";\n");
    if (ptx_is_kernel(function))
        write_prologue(state, function);
    else
        write_taking_of_mapped(state->out);
    const ptx_token *done = function->body;
    state->late.atomic = NULL;
    for (ptx_statement statement = {0}; ptx_next_statement(&statement, function); done = statement.end) {
        rename_debug_symbols(state, done, statement.opcode);
        rewrite_with_late_store(state, function, &statement);
    }
    rename_debug_symbols(state, done, function->end);
    insert_after(state, function->end, "\n");
}

static bool makes_calls(const ptx_function *function)
{
    for (ptx_statement statement = {0}; ptx_next_statement(&statement, function);)
        if (statement.callee)
            return true;
    return false;
}

static uint32_t registers_of(const writer *state, const ptx_function *kernel)
{
    return state->registers
               ? state->registers
               : cubin_registers(state->assembled, (gpu_code){kernel->name->start, kernel->name->length});
}

/* The limit that keeps a marked kernel's largest blocks able to start, or 0 where it needs or may have none. */
static uint32_t limit_against_marks(const writer *state, const ptx_function *kernel)
{
    if (!kernel->has_marks || state->is_relocatable || state->registers ||
        ptx_find(kernel->directives, kernel->body, ".maxntid .reqntid .maxnreg"))
        return 0;
    uint32_t used = registers_of(state, kernel);
    uint32_t limit =
        used > 2 * REGISTERS_OF_A_FULL_BLOCK ? 2 * REGISTERS_OF_A_FULL_BLOCK : REGISTERS_OF_A_FULL_BLOCK;
    return used > limit && used <= limit + REGISTERS_OF_MARKS ? limit : 0;
}

static void write_originals(writer *state)
{
    for (const ptx_token *token = state->module->tokens; token->length > 0; token++) {
        const ptx_function *kernel = ptx_is(token, ".entry") ? ptx_module_find(state->module, token + 1) : NULL;
        if (kernel && kernel->keyword == token && ptx_is_defined(kernel) &&
            limit_against_marks(state, kernel)) {
            insert_after(state, kernel->directives - 1, "");
            fprintf(state->out, "\n.maxnreg %" PRIu32, limit_against_marks(state, kernel));
        }
    }
    copy_to(state, state->module->end_of_code);
}

/* A twin is held to its kernel's registers, so that the same blocks fit. But where callees are assembled apart,
 * the linker refuses a kernel whose limit they exceed, so there a twin has no limit at all. */
static void write_limits(writer *state, const ptx_function *kernel)
{
    if (state->is_relocatable && makes_calls(kernel)) {
        for (const ptx_token *token = kernel->directives; token < kernel->body; token++)
            if (ptx_is(token, ".maxntid .reqntid .minnctapersm .maxnreg"))
                for (replace(state, token, ""); *token[1].start != '.' && token + 1 < kernel->body; token++)
                    replace(state, token + 1, "");
        return;
    }
    uint32_t used = limit_against_marks(state, kernel);
    used = used ? used : registers_of(state, kernel);
    uint32_t limit = (used + REGISTER_STEP - 1) / REGISTER_STEP * REGISTER_STEP;
    if (used > 0 && limit < MOST_REGISTERS &&
        !ptx_find(kernel->directives, kernel->body, ".maxnreg .minnctapersm"))
        fprintf(state->out, "\n.maxnreg %" PRIu32, limit < FREE_REGISTERS ? FREE_REGISTERS : limit);
}

static void write_kernel(writer *state, const ptx_function *kernel)
{
    const ptx_token *last = kernel->directives - 1;
    bool has_list = last != kernel->name, is_quick = ptx_has_room_for_shortcut(kernel);
    state->copied = kernel->first->start;
    insert_after(state, kernel->name, is_quick ? RIFFLE_QUICK_TWIN_SUFFIX : RIFFLE_TWIN_SUFFIX);
    if (has_list)
        replace(state, last, ptx_is(last - 1, "(") ? "" : ", ");
    fprintf(state->out, "%s.param .align 8 .b8 riffle_words[%zu])", has_list ? "" : "(",
            is_quick ? sizeof(riffle_twin_parameter) : sizeof(riffle_twin_mapping));
    write_limits(state, kernel);
    write_body(state, kernel);
}

/* Other files call the twin of a function that only this file defines. */
static bool is_offered(const writer *state, const ptx_function *function)
{
    return state->is_relocatable && !ptx_is_kernel(function) && ptx_is_defined(function) &&
           ptx_is(function->first, ".visible");
}

static bool has_function_twin(const writer *state, const ptx_function *function)
{
    return ptx_is_called_as_twin(function) ||
           (is_offered(state, function) && !(function->traits & RIFFLE_TRAITS_WITHOUT_TWIN));
}

/* A foreign function may have been compiled without riffle, so its twin gets a weak stand-in, which lets the
 * link succeed. The runtime then finds nothing about that function, and launches no twin that reaches it. */
static void write_function(writer *state, const ptx_function *function, bool with_body)
{
    fputs(ptx_is_foreign(function) ? ".weak " : is_offered(state, function) ? ".visible " : "", state->out);
    state->copied = function->keyword->start;
    insert_after(state, function->name, RIFFLE_TWIN_SUFFIX);
    prepend_to_list(state, function->name + 1, EACH_MAPPED(".param .b32 riffle_", ", "));
    if (with_body && ptx_is_defined(function))
        write_body(state, function);
    else
        insert_after(state, function->body - 1, with_body ? " { trap; }\n" : ";\n");
}

static void list_foreign_callees(writer *state, ptx_function *function)
{
    if (function->visit == state->searches || !(function->traits & RIFFLE_TRAIT_CALLS_OUT))
        return;
    function->visit = state->searches;
    for (size_t i = 0; ptx_is_foreign(function) && i <= function->name->length; i++)
        fprintf(state->out, ", %d", i < function->name->length ? function->name->start[i] : 0);
    for (ptx_statement statement = {0}; ptx_next_statement(&statement, function);) {
        ptx_function *callee = ptx_module_find(state->module, statement.callee);
        if (callee)
            list_foreign_callees(state, callee);
    }
}

static void write_about(writer *state, ptx_function *function)
{
    uint32_t traits = function->traits;
    fprintf(state->out,
            ".weak .global .align 4 .b8 %.*s" RIFFLE_ABOUT_SUFFIX "[] = {%" PRIu32 ", %" PRIu32 ", %" PRIu32
            ", %" PRIu32,
            (int32_t)function->name->length, function->name->start, traits & 255, traits >> 8 & 255,
            traits >> 16 & 255, traits >> 24);
    state->searches++;
    list_foreign_callees(state, function);
    fputs("};\n", state->out);
}

static void write_fixed_block(writer *state, const ptx_function *kernel)
{
    fprintf(state->out, ".weak .global .align 4 .u32 %.*s" RIFFLE_BLOCK_SUFFIX "[3] = {",
            (int32_t)kernel->name->length, kernel->name->start);
    const ptx_token *size = ptx_find(kernel->directives, kernel->body, ".reqntid");
    for (uint32_t axis = 0; axis < 3; axis++) {
        fprintf(state->out, "%lu%s", size ? strtoul(size[1].start, NULL, 0) : 1, axis < 2 ? ", " : "};\n");
        size = size && size + 2 < kernel->body && ptx_is(size + 2, ",") ? size + 2 : NULL;
    }
}

static void write_timings(writer *state, const ptx_function *kernel)
{
    uint64_t parameters = ptx_timing_parameters(kernel);
    if (parameters)
        fprintf(state->out, ".weak .global .align 8 .u64 %.*s" RIFFLE_TIMINGS_SUFFIX " = %" PRIu64 ";\n",
                (int32_t)kernel->name->length, kernel->name->start, parameters);
}

static void write_twins(writer *state)
{
    fputs("\n\n", state->out);
    state->has_block_scope = LIST_FIND(each, state->module->functions, each->traits & RIFFLE_TRAIT_BLOCK_SCOPE);
    if (state->has_block_scope)
        ptx_write_visit_table(state->out);
    FOR_EACH(function, state->module->functions)
        if (has_function_twin(state, function))
            write_function(state, function, false);
    FOR_EACH(function, state->module->functions) {
        bool is_kernel = ptx_is_kernel(function) && ptx_is_defined(function);
        if (is_kernel || is_offered(state, function))
            write_about(state, function);
        if (is_kernel && function->traits & RIFFLE_TRAIT_FIXED_BLOCK)
            write_fixed_block(state, function);
        if (is_kernel)
            write_timings(state, function);
        if (is_kernel && !(function->traits & RIFFLE_TRAITS_WITHOUT_TWIN))
            write_kernel(state, function);
        else if (has_function_twin(state, function))
            write_function(state, function, true);
    }
}

bool ptx_twins_write(FILE *out, const char *text, gpu_code assembled, bool is_relocatable)
{
    ptx_module module;
    bool is_usable = ptx_module_read(&module, text) && module.version >= PTX_OLDEST_VERSION &&
                     !strstr(text, RIFFLE_TWIN_SUFFIX);
    if (is_usable) {
        ptx_legality_decide(&module, is_relocatable);
        writer state = {out, &module, assembled, .is_relocatable = is_relocatable, .copied = text};
        write_originals(&state);
        write_twins(&state);
        fputs(module.end_of_code, out);
    }
    ptx_module_free(&module);
    return is_usable;
}

/* The kernel is the last function of the text, and is left out. */
static void write_apart(writer *state, ptx_function *kernel)
{
    if (kernel->traits & RIFFLE_TRAITS_WITHOUT_TWIN) {
        insert_after(state, ptx_find(state->module->tokens, kernel->first, ".address_size") + 1, "\n");
        write_about(state, kernel);
        return;
    }
    copy_to(state, kernel->first->start);
    write_twins(state);
}

bool ptx_twin_write_apart(FILE *out, const ptx_loaded_kernel *loaded)
{
    SCOPED char *text = NULL;
    size_t size;
    FILE *isolated = need(open_memstream(&text, &size));
    uint32_t obstacles = ptx_isolate(isolated, loaded);
    fclose(isolated);
    ptx_module module;
    ptx_function *kernel = ptx_module_read(&module, need(text))
                               ? ptx_module_find(&module, &(ptx_token){loaded->name, strlen(loaded->name)})
                               : NULL;
    if (kernel) {
        ptx_legality_decide(&module, false);
        kernel->traits |= obstacles;
        write_apart(&(writer){out, &module, .registers = loaded->registers, .copied = text}, kernel);
    }
    ptx_module_free(&module);
    return kernel;
}
