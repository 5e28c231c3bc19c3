/* The parts of the PTX pass, as they see each other. */
#ifndef RIFFLE_PTX_PARTS_H
#define RIFFLE_PTX_PARTS_H

#include "common/base/list.h"
#include "interposer/abi/twin_format.h"
#include "interposer/ptx/twins.h"

enum { PTX_OLDEST_VERSION = 62 };

/* Traits that only the pass uses: a call through a pointer, and a read of what another block may be writing. */
enum { PTX_TRAIT_POINTER_CALL = 1 << 15, PTX_TRAIT_POLLS = 1 << 30 };

/* module.c. A PTX file as tokens and functions. Comments and source positions lie between the tokens. */

/* A word with its dots, a string, or one mark. The last of a module is empty. */
typedef struct {
    const char *start;
    size_t length;
} ptx_token;

typedef struct {
    const ptx_token *first;   /* its linkage, or else `keyword` */
    const ptx_token *keyword; /* .entry or .func */
    const ptx_token *name;
    const ptx_token *directives; /* just past its parameters */
    const ptx_token *body, *end; /* its braces; for a declaration, both are the semicolon */
    bool is_address_taken;
    bool has_marks; /* it reaches code of riffle.h or of `riffle cc --loops` */
    uint32_t traits;
    uint32_t visit; /* scratch for a search */
} ptx_function;

typedef struct {
    ptx_token *tokens;
    LIST(ptx_function) functions; /* sorted by name; a definition replaces its declarations */
    const char *end_of_code;      /* of the last function */
    uint32_t version;             /* 8.1 is 81 */
} ptx_module;

typedef struct {
    const ptx_token *first;  /* the start of its guard, or else `opcode` */
    const ptx_token *opcode; /* or the directive */
    const ptx_token *callee; /* of a call: a name or a register. Otherwise NULL */
    const ptx_token *end;    /* the semicolon */
} ptx_statement;

/* The module points into `text`. False unless that is whole PTX with a function. Free it either way. */
bool ptx_module_read(ptx_module *module, const char *text);
void ptx_module_free(ptx_module *module);

/* Marks each function with any mention but a call or a declaration, outside the debugging sections. */
void ptx_module_find_addresses(const ptx_module *module);

/* NULL for NULL too. */
ptx_function *ptx_module_find(const ptx_module *module, const ptx_token *name);

/* Moves to the function's next statement, or from all zeros to its first. False after the last. */
bool ptx_next_statement(ptx_statement *statement, const ptx_function *function);

/* Empty where it has none. */
ptx_token ptx_guard(const ptx_statement *statement);

/* The source from one token to another, as one. */
ptx_token ptx_span(const ptx_token *first, const ptx_token *last);

bool ptx_are_same(const ptx_token *a, const ptx_token *b);
int32_t ptx_compare(const ptx_token *a, const ptx_token *b);

/* These look for any of the words, which have spaces between them. */
bool ptx_is(const ptx_token *token, const char *words);
bool ptx_starts_with(const ptx_token *token, const char *words);
bool ptx_contains(const ptx_token *token, const char *words);
bool ptx_is_among(const ptx_token *token, const char *words); /* up to its first dot */
const ptx_token *ptx_find(const ptx_token *from, const ptx_token *end, const char *words); /* or NULL */

static inline bool ptx_is_defined(const ptx_function *function)
{
    return function->body != function->end;
}

static inline bool ptx_is_kernel(const ptx_function *function)
{
    return ptx_is(function->keyword, ".entry");
}

/* atomics.c */

/* Each token here and below is a span of the source. */
typedef struct {
    ptx_token result; /* empty where it returns nothing */
    ptx_token guard, qualifiers, space, address, term;
    bool is_double;
} ptx_float_add;

/* True for an atomic addition of one float or double. */
bool ptx_read_float_add(ptx_float_add *add, const ptx_statement *statement);

/* The riffle_trait bits of an `atom` or `red` in this function. */
uint32_t ptx_atomic_traits(const ptx_function *function, const ptx_statement *atomic);

typedef struct {
    ptx_token base, offset;
    bool is_global; /* or else generic */
} ptx_address;

/* True for an atomic on one value that may lie in global memory. */
bool ptx_read_global_atomic(ptx_address *address, const ptx_statement *statement);

/* With no fence between them, other threads may see a store after a later atomic to another address. */
typedef struct {
    ptx_token store; /* the whole statement */
    ptx_address stored, updated;
    const ptx_token *atomic; /* its opcode */
} ptx_late_store;

/* True where the statement is a store to global memory, and only arithmetic, branches and loads of shared
 * memory lie between it and such an atomic. */
bool ptx_read_late_store(ptx_late_store *late, const ptx_function *function, const ptx_statement *store);

/* Whether the statement lies between the two, and may leave for somewhere else. */
bool ptx_may_miss_atomic(const ptx_late_store *late, const ptx_statement *statement);

/* flow.c */

/* The registers that hold a value from some statements, or one that is computed from it. */
typedef struct {
    const ptx_token **names; /* NULL where there are none. The caller frees it */
    size_t room;
    bool passes_loads; /* from an address to what is loaded, and through memory */
    bool has_memory;
} ptx_flow;

typedef bool ptx_source_test(const ptx_statement *statement, const void *context);
ptx_flow ptx_flow_from(const ptx_function *function, ptx_source_test *is_source, const void *context,
                       bool passes_loads);
bool ptx_flow_holds(const ptx_flow *flow, const ptx_token *from, const ptx_token *end);

/* The comma behind the operand that starts here, or `end`. */
const ptx_token *ptx_operand_end(const ptx_token *first, const ptx_token *end);

/* habits.c. The first depends on the traits of the function's callees. */
uint32_t ptx_waiting_traits(const ptx_module *module, const ptx_function *function);
uint32_t ptx_value_traits(const ptx_function *function);

/* True for one of these operations on floats that names no rounding, so that the assembler may fuse it. */
bool ptx_may_be_fused(const ptx_token *opcode, const char *operations);

/* timings.c. A bit for each parameter that points to where the kernel stores readings of the clock. */
uint64_t ptx_timing_parameters(const ptx_function *kernel);

/* isolate.c. Writes nothing where the texts lack the kernel. Returns any traits that forbid a twin apart. */
uint32_t ptx_isolate(FILE *out, const ptx_loaded_kernel *kernel);

/* legality.c */

/* Sets every function's traits. `is_relocatable` where other files may be linked with this one. */
void ptx_legality_decide(const ptx_module *module, bool is_relocatable);

bool ptx_has_room_for_shortcut(const ptx_function *kernel);

#define PTX_INDICES "%tid.x %tid.y %tid.z %ctaid.x %ctaid.y %ctaid.z"

/* A twin naps before every atomic, and after these. */
bool ptx_naps_after(const ptx_token *opcode);

/* A function that another file defines, and that is not one of CUDA's own. */
bool ptx_is_foreign(const ptx_function *function);

/* Whether a twin calls this function's twin in its place. */
bool ptx_is_called_as_twin(const ptx_function *function);

/* snippets.c */

extern const char ptx_prologue[], ptx_nap[];
void ptx_write_snippet(FILE *out, const char *snippet);

/* Before the prologue. It serves launches that use no more than so many axes, each from 1 to 3. */
void ptx_write_shortcut(FILE *out, uint32_t grid_axes, uint32_t block_axes, bool may_move_lanes);

/* The addition itself must follow, and then this. */
void ptx_write_exact_add(FILE *out, const ptx_float_add *add);
#define PTX_END_OF_EXACT_ADD "\n$riffle_added:\n}"

/* Before the atomic, after it, or before a branch that may miss it: `beside` is that statement. */
extern const char ptx_store_early[], ptx_store_late[], ptx_store_on_leaving[];
void ptx_write_store(FILE *out, const char *snippet, const ptx_late_store *late, const ptx_statement *beside);

/* Before an atomic in a kernel with block-scoped ones. The module must declare the table of visits. */
void ptx_write_visit(FILE *out, const ptx_statement *atomic, const ptx_address *address);
void ptx_write_visit_table(FILE *out);

#endif
