/* One run of the program: what it was asked to do, how it ended, and what it left. */
#ifndef RIFFLE_MODEL_RUN_H
#define RIFFLE_MODEL_RUN_H

#include "entropy/digest.h"
#include "interposer/abi/clock_format.h"
#include "interposer/abi/record_format.h"
#include "scheduler/token.h"
#include "sweep/model/race.h"
#include "sweep/model/shape.h"
#include "sweep/model/value_type.h"

typedef enum {
    RUN_OK,
    RUN_FAILED, /* a bad exit status, a crash, a deadlock or a GPU fault */
    RUN_KILLED, /* by SIGKILL or SIGTERM, as when memory runs out */
    RUN_TIMED_OUT,
    RUN_UNTESTED,
    RUN_REFUSED, /* the program would not start with the team that riffle chose */
    RUN_OUTCOMES
} run_outcome;

typedef enum {
    OUTPUT_STDOUT,
    OUTPUT_FILE,
    OUTPUT_RESULT,
    OUTPUT_SUM,
    OUTPUT_STDERR,
    OUTPUT_HEAP,
    OUTPUT_GPU,
    OUTPUT_KINDS
} output_kind;

/* The bytes of an output, named by their digest. Empty for none. */
typedef struct {
    char text[RIFFLE_DIGEST_TEXT_SIZE];
} object_name;

/* Results that share a name and a type are joined, in the order recorded. A file that a reader has decoded is
 * one output for each of its members: see sweep/formats/readers/reader.h. */
typedef struct {
    output_kind kind;
    char *name;
    value_type type;
    object_name values;
    object_name exact; /* of a sum: one riffle_packed for each check */
    char *member;      /* NULL for a whole file, and "" for the one content of a file such as a .gz */
    array_shape shape;
    char *label;        /* never stored: see run_output_label */
    uint64_t allocated; /* never stored: the bytes of all the heap blocks of its line, results or not */
} run_output;

typedef struct {
    riffle_order_kind kind;
    char *site;
    uint32_t n;
} run_order;

typedef struct {
    char *name;
    uint32_t amplified; /* riffle_amplified bits */
} run_kernel;

typedef LIST(run_kernel) kernel_list;

typedef struct {
    riffle_site facts;
    char *name;
    char *stack; /* as interposer/abi/stack_format.h says; empty for most kinds */
} run_site;

typedef struct {
    riffle_use facts;
    char *name;
} run_use;

typedef struct {
    riffle_repeat facts;
    char *name;  /* of its kernel */
    char *stack; /* as a site's */
} run_repeat;

typedef LIST(run_repeat) repeat_list;

void repeat_list_free(repeat_list *list);

/* As interposer/abi/inspection_format.h says. A zero follows the bytes. */
typedef struct {
    void *bytes;
    size_t size;
    uint32_t rank;
} inspection_entry;

typedef LIST(inspection_entry) inspection_entries;

void inspection_entries_free(inspection_entries *entries);

typedef struct {
    uint32_t streams;         /* that had work, in one process */
    uint32_t multiprocessors; /* that it was told of; 0 where it never asked */
    riffle_reach reach;
} gpu_use;

/* Kernels that share a name are one entry. */
void kernel_list_add(kernel_list *list, const char *name, uint32_t amplified);
void kernel_list_free(kernel_list *list);

typedef struct {
    double seconds, cpu_seconds;
    uint64_t peak_memory, record_size;
    uint32_t passes;
    uint32_t saw_outside; /* RIFFLE_TRIALS */
} process_cost;

/* The indices of the baseline and of its first controls: see sweep/compare/proof.h. */
enum { BASELINE_ITSELF, BASELINE_AGAIN, BASELINE_FAST_CLOCK };

typedef struct {
    riffle_token token;
    uint32_t index;
    riffle_clock_setting clock;
    run_outcome outcome;
    char *message; /* why the outcome is not RUN_OK */
    double seconds;
    uint32_t saw;             /* riffle_saw bits */
    uint32_t team;            /* the largest formed */
    uint32_t steps;           /* a bound on those of the program's own threads, in any one process */
    uint32_t ranks;           /* 0 without MPI */
    process_cost cost;        /* where the run was the last of its process */
    bool is_trial;            /* it was the body of RIFFLE_TRIALS, not a whole process */
    bool follows_trials;      /* in its process */
    LIST(run_output) outputs; /* sorted by run_output_compare */
    LIST(run_order) orders;
    kernel_list kernels;                    /* those launched as twins */
    string_list notes, gaps;                /* what was out of reach; a gap keeps the sweep from passing */
    string_list fixed_sums, undecided_sums; /* of a baseline: those that ran, and that --loops left in order */
    string_list ignored;                    /* what its files hold that is no result */
    string_list scratch_files;              /* an example, where it left any */
    string_list team_buffers;               /* of the baseline: see sweep/search/team_buffers.h */
    LIST(uint32_t) processes;               /* the ids of its first few */
    uint32_t readings;      /* equal for runs that read the same times; 0 where that is unknown */
    uint64_t reading_count; /* of the clock, by the processes that ended in order */
    object_name errors;     /* standard error, or in format 1 its end; empty where there was none */
    race_list races;
    gpu_use gpu;

    string_list binaries, inputs; /* these and the uses are never stored */
    LIST(run_use) uses;
    LIST(run_site) sites; /* these five only under a selection, and never stored */
    LIST(uint64_t) watched;
    repeat_list repeats;
    inspection_entries inspected;        /* of the first process in each rank that left any */
    riffle_exact_atomics *exact_atomics; /* of all its processes; may be NULL */
    uint32_t *order_items;               /* until it is stored: the items of all its orders */
} run;

/* Runs that belong to someone else, as a rule the store. */
typedef LIST(const run *) run_list;

#define FOR_EACH_RUN(each, list)                      \
    for (const run *each, **each##_at = (list).items; \
         each##_at && each##_at < (list).items + (list).count && (each = *each##_at); each##_at++)

const char *order_kind_name(riffle_order_kind kind);
bool run_has_failed(const run *run);
bool run_has_process(const run *run, uint64_t id);

/* For people: the name, and any member after a colon. Call the first once both are set. */
void run_output_make_label(run_output *output);
const char *run_output_label(const run_output *output);

int run_output_compare(const void *first, const void *second);
const run_output *run_find_output(const run *run, const run_output *like);
bool run_outputs_have_same_form(const run_output *a, const run_output *b); /* type and shape */
bool run_outputs_are_same(const run_output *a, const run_output *b);
bool run_has_same_outputs(const run *a, const run *b);

/* What --watch adds is one output for each line that allocates or copies, which is its `member`. */
static inline bool run_output_is_watched(const run_output *output)
{
    return output->kind == OUTPUT_HEAP || output->kind == OUTPUT_GPU;
}

bool run_output_is_heap_among(const run_output *output, const string_list *members);
void run_drop_heap_outputs(run *from, const string_list *members);

void run_output_free(run_output *output);
void run_free(run *run);

#endif
