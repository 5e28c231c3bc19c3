/* The stages that each source goes through. */
#ifndef RIFFLE_SCAN_STAGES_H
#define RIFFLE_SCAN_STAGES_H

#include "interposer/compile/scan/model/model.h"

/* results.c. What a scan has found so far, over all of its files. A place that several of them include is
 * listed once. */

typedef enum {
    RULE_DATA_RACE,
    RULE_LOOP_DEPENDENCE,
    RULE_LOCK_NOT_RELEASED,
    RULE_ORDERED_UNUSED,
    RULE_CRITICAL_COULD_BE_ATOMIC,
    RULE_CRITICAL_TOO_WIDE,
    RULE_MISSING_FOR,
    RULE_UNKNOWN_PRAGMA,
    RULE_BLOCK_RACE,
    RULE_GRID_RACE,
    RULE_BARRIER_DIVERGENCE,
    RULE_ATOMIC_SCOPE,
    RULE_COUNT
} rule;

typedef struct {
    const char *name, *finds, *fix;
} rule_facts;

extern const rule_facts rules[RULE_COUNT];

/* It outlives the parsed file. */
typedef struct {
    char *file, *text; /* printable; the second is the source line */
    uint32_t line, column;
} location;

typedef struct {
    location at;
    rule broken;
    char *message;
} finding;

/* Of an accumulator, or of a loop. */
typedef struct {
    location at;
    char *variable;       /* NULL for a loop */
    char *obstacle;       /* NULL where it is reorderable */
    uint32_t loop_line;   /* 0 outside all loops */
    bool needs_run_check; /* its only obstacle is one that --loops tests as the program runs */
} judgement;

typedef LIST(judgement) judgement_list;

typedef struct {
    location at;
    char *function, *error;
} unanalysed;

typedef struct {
    LIST(finding) findings;
    judgement_list accumulators, loops;
    LIST(unanalysed) not_analysed;
    size_t functions;
} scan_results;

location location_of(position at);

/* Also of two results of any kind, since each starts with its location. */
int location_compare(const void *first, const void *second);

/* Unless it is there already, or a comment silences it. */
PRINTF_LIKE(4) void results_add_finding(scan_results *into, position at, rule broken, const char *format, ...);

/* Of two at one place, the one that can be reordered stays. */
void results_add_judgement(judgement_list *into, judgement found);

void results_sort(scan_results *all);

/* output.c, to standard output. */
void output_text(const scan_results *all);
void output_json(const scan_results *all);
void output_sarif(const scan_results *all);

/* flags.c. What libclang must be told to see a file as the user's compiler does, from that compiler's command
 * line. */

typedef struct {
    char *path;
    const char *language; /* "c", "c++" or "cuda" */
} named_source;

typedef struct {
    string_list kept; /* include paths, macros and the dialect */
    LIST(named_source) sources;
    const char *language; /* from -x, or NULL */
    char *standard;
    char *fortran_source; /* the last, or NULL */
    bool is_cxx_driver, has_openmp, has_openmp_simd, breaks_aliasing, only_preprocesses;
} build_flags;

/* `words` ends with NULL, and starts with the compiler if `has_compiler`. Paths are relative to `directory`, if
 * given. */
build_flags flags_read(char *const *words, bool has_compiler, const char *directory);

/* From compile_commands.json in `database` or, if that is NULL, above the file or in a build folder there. */
build_flags flags_look_up(const char *path, const char *database);

/* The C, C++ and CUDA files that compile_commands.json lists. */
string_list flags_list_database(const char *database);

/* NULL for any other kind of file. */
const char *flags_language(const build_flags *given, const char *path);

/* probes.c */

typedef struct {
    const source_file *file; /* NULL where a macro has written the whole function */
    uint32_t offset;
    bool stands_alone; /* at the start of the function, for want of a statement to stand before */
} probe_place;

/* As near to that part of the function as it can be. */
probe_place probe_find_place(const function *within, const node *wanted);

/* rewrite.c. Adds riffle_loops.h's macros to reorderable loops. Every insertion stays on its line. */

/* The indices of the tokens on either side. */
typedef struct {
    size_t open, close;
} token_span;

/* A `while` has no start, and its step is its body's last statement. */
typedef struct {
    token_span start, test, step;
} loop_text;

typedef struct {
    position at;
    const char *index;
    LIST(const char *) followers;
    char *inspector; /* NULL for a loop that stays as it is */
    char *obstacle;  /* why it does; completes "it has …" */
    loop_text parts;
    /* Under a directive: before it; after the name of its `parallel`, if any; and after its last header. */
    uint32_t ahead_offset, clauses_offset, body_offset;
    bool declares_index, checks_overlap;
} planned_loop;

typedef struct {
    position at;
    char *fixed_by; /* NULL unless the program fixes the sum's order in this loop; completes "it has …" */
} carrying_loop;

typedef struct {
    char *name;
    probe_place probe;
    LIST(carrying_loop) carriers; /* from the inside out */
} planned_sum;

typedef struct {
    position at;
    char *text;
} planned_prefix;

typedef struct {
    bool reorders, checks_simd; /* for --loops, and for --races */
    LIST(planned_loop) loops;
    LIST(planned_sum) sums;
    LIST(planned_prefix) prefixes;
} rewrite_plan;

/* `wanted` has what the analysis has found: an inspector or else an obstacle, and `checks_overlap`. A loop in a
 * template comes once for each instance, and is rewritten only if all agree. */
void rewrite_add_loop(rewrite_plan *plan, const model *of, const scope *loop, planned_loop wanted);
planned_loop *rewrite_find_loop(const rewrite_plan *plan, position at);

/* Takes the text, and puts it before the loop's body where there is room. */
void rewrite_add_prefix(rewrite_plan *plan, const model *of, const scope *loop, char *text);

/* The file's text with the macros added, if any. The caller frees it. */
char *rewrite_file(size_t *size, const rewrite_plan *plan, const source_file *file, bool is_cuda);

/* reordering.c. Whether a loop's iterations may run in any order: nothing but its accumulators passes between
 * them. */

typedef struct {
    const memory_access *written, *other;
} access_pair;

typedef struct {
    char *obstacle;            /* completes "it has …"; or NULL */
    LIST(access_pair) aliases; /* with no obstacle, the loop is reorderable wherever these do not overlap */
} loop_verdict;

/* The caller frees its parts. */
loop_verdict reordering_judge(const model *of, const scope *loop);

/* Whether several of the loop's iterations may add to one place through this access. */
bool reordering_carries(const model *of, const scope *loop, const memory_access *addition);

/* directives.c. Fills in the offsets around a loop's directive, and the last loop that it collapses. Returns
 * NULL, or why the loop must stay as it is. */
const char *directives_find_room(planned_loop *planned, const node **innermost, const model *of,
                                 const scope *loop);

/* Whether OpenMP shares the loop out, so that an overlap of any of the verdict's aliases would be a data race.
 */
bool directives_rule_out_overlap(const model *of, const scope *loop, const loop_verdict *verdict);

/* sums_in_order.c */

/* Adds the sum to the plan, if one of the function's own loops carries it. */
void sums_in_order_add(rewrite_plan *plan, const model *of, const memory_access *addition);

/* A sentence on why the sum is left in order, or NULL if one of its loops is rewritten. The caller frees it. */
char *sums_in_order_explain(bool *is_undecided, const rewrite_plan *plan, const planned_sum *sum);

/* dependence.c. Whether two accesses, made in different iterations of a loop, can touch the same bytes. */
typedef enum {
    NEVER_MEET,
    MEET_IF_ALIASED, /* they go through different pointers */
    MAY_MEET
} meeting;

/* `loop` is a counted one, around both. */
meeting dependence_test(const model *of, const scope *loop, const memory_access *a, const memory_access *b);

/* Whether they certainly do, given that both are made in every iteration and that there are enough of those. */
bool dependence_is_certain(const scope *loop, const memory_access *a, const memory_access *b);

/* inspector.c */

/* The last three arguments of RIFFLE_FOUND_ENTER; or NULL where an address cannot safely be computed ahead. The
 * caller frees it. */
char *inspector_write(const model *of, const scope *loop, const loop_verdict *verdict);

/* Each as it can be written at the start of the loop's body; or NULL. The caller frees it. */
char *inspector_write_lvalue(const model *of, const scope *loop, const memory_access *made);
char *inspector_write_first_index(const model *of, const scope *loop);

/* simd.c. Adds the check of its lanes to the plan, if the loop is under `omp simd`. */
void simd_add_check(rewrite_plan *plan, const model *of, const scope *loop);

/* The rules report only what is wrong beyond reasonable doubt, the opposite of what reordering must assume. */

void rules_check_spelling(scan_results *into, const source_file *file);
void rules_check_constructs(scan_results *into, const model *of);
void rules_check_sharing(scan_results *into, const model *of);
void rules_check_cuda(scan_results *into, const model *of);

/* Whether every thread of a parallel region runs one and the same loop over the data. */
bool rules_repeats_loop(const model *of, const scope *region);

/* Whether all of the region's threads see one copy of what is accessed. */
bool rules_is_shared(const model *of, const scope *region, const memory_access *made);

/* Whether it updates a bin that the data choose, as a histogram does, and no scatter by a permutation. */
bool rules_counts_into_bins(const memory_access *written);

/* parse.c. Runs libclang. Returns NULL, or why there is no unit. With `sees_marks`, riffle.h's macros are what
 * they are in a real build, and not the plain code. */
char *parse_unit(unit *into, named_source source, const build_flags *flags, bool sees_marks);

/* analysis.c. Goes through the unit's functions. With a plan, it adds the loops to that and checks no rule. */
void analysis_run(scan_results *into, rewrite_plan *plan, unit *parsed);

/* compile.c. For `riffle cc`: rewrites the command's sources in memory, and becomes the compiler. `empty` says
 * which rewritings are wanted. */
_Noreturn void compile_rewritten(char **command, rewrite_plan empty);

#endif
