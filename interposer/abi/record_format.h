/* What a running program tells the riffle command: chunks appended to the file that RIFFLE_RECORD names. The
 * command turns them into stored runs and deletes the file, so this layout is not a stored format. */
#ifndef RIFFLE_INTERPOSER_RECORD_FORMAT_H
#define RIFFLE_INTERPOSER_RECORD_FORMAT_H

#include "interposer/abi/inspection_format.h"

#include <stdint.h>

#define RIFFLE_RECORD_VARIABLE "RIFFLE_RECORD"
#define RIFFLE_SELECTION_VARIABLE "RIFFLE_SELECTION" /* a file that holds a riffle_selection */
#define RIFFLE_TEAM_VARIABLE "RIFFLE_TEAM"           /* what riffle put in OMP_NUM_THREADS */
#define RIFFLE_AFFINITY_VARIABLE "RIFFLE_AFFINITY"   /* the cores that the process is bound to, in hex */
#define RIFFLE_KEEP_VARIABLE "RIFFLE_KEEP_TERMS"     /* "CHECK SLOT STANDS_IN NAME" */
#define RIFFLE_FIXTURE_VARIABLE "RIFFLE_FIXTURE"     /* set while the fixture of a test runs */
#define RIFFLE_LINEAGE_VARIABLE "RIFFLE_LINEAGE"     /* in hex, a process's lineage, and its id or zeros */
#define RIFFLE_FIRST_LINEAGE "0000000000000000 00000000"
#define RIFFLE_LINEAGE_SIZE sizeof(RIFFLE_LINEAGE_VARIABLE "=" RIFFLE_FIRST_LINEAGE)
#define RIFFLE_KEPT_TERMS_NAME "riffle's kept terms"
#define RIFFLE_CHUNK_MAGIC UINT32_C(0x31666972)

/* Starts the last line on standard error of a program that could not write its record. */
#define RIFFLE_RECORD_FAILURE "riffle: cannot write the run's record: "

enum {
    RIFFLE_CHUNK_LONGEST_NAME = 1023,
    RIFFLE_AFFINITY_LENGTH = 256,
    RIFFLE_LONGEST_ORDER = 1 << 16,
    RIFFLE_DEEPEST_STACK = 24,
    RIFFLE_TRACED_SITES = 16,
    RIFFLE_MOST_KEPT_TERMS = 1 << 25,
    RIFFLE_SCALED_LAUNCHES = 1 << 15
};

typedef enum {
    RIFFLE_CHUNK_SAW,      /* detail: one riffle_saw */
    RIFFLE_CHUNK_TEAM,     /* detail: the largest team so far */
    RIFFLE_CHUNK_PROCESS,  /* detail: a process id */
    RIFFLE_CHUNK_PARENT,   /* detail: the id of its parent, which may be riffle's own */
    RIFFLE_CHUNK_RANKS,    /* detail: the size of MPI_COMM_WORLD */
    RIFFLE_CHUNK_BINARY,   /* payload: the path of a program, or of a library outside the system's folders */
    RIFFLE_CHUNK_READINGS, /* detail: a digest of the clock readings of a process where one thread made them
                              all, or else 0; payload: their number, a uint64_t */
    RIFFLE_CHUNK_STEPS,    /* detail: a bound on the steps that the process's own threads have made so far */
    RIFFLE_CHUNK_PASS_BEGIN,
    RIFFLE_CHUNK_PASS_END, /* payload: the seconds that the pass took, a double */
    RIFFLE_CHUNK_RESULT,   /* detail: type; payload: values */
    RIFFLE_CHUNK_CHECKED,  /* the same, for the values of a tracked sum */
    RIFFLE_CHUNK_SUMS,     /* detail: the type of those values; payload: riffle_packed */
    RIFFLE_CHUNK_ORDER,    /* detail: riffle_order_kind; name: the site; payload: uint32_t items */
    RIFFLE_CHUNK_KERNEL,   /* detail: riffle_amplified bits; name: the kernel */
    RIFFLE_CHUNK_SITE,     /* under a selection; name: any function or kernel; payload: riffle_site, and for one
                              that is known by its calls, those, as stack_format.h says */
    RIFFLE_CHUNK_WATCHED,  /* payload: the id of a region whose code has the race detector's hooks */
    RIFFLE_CHUNK_RACE,     /* payload: riffle_race */
    RIFFLE_CHUNK_EXACT_ATOMICS,   /* payload: riffle_exact_atomics */
    RIFFLE_CHUNK_REPEAT,          /* name: the kernel; payload: riffle_repeat, and its calls likewise */
    RIFFLE_CHUNK_STREAMS,         /* detail: how many have had work so far */
    RIFFLE_CHUNK_MULTIPROCESSORS, /* detail: how many the program was told of */
    RIFFLE_CHUNK_REACH,           /* payload: riffle_reach */
    RIFFLE_CHUNK_INSPECTION,      /* detail: a process id; payload: an entry of inspection_format.h */
    RIFFLE_CHUNK_USE,             /* of a baseline; name: as a site's; payload: riffle_use */
    RIFFLE_CHUNK_INPUT,           /* of a baseline; payload: the path of a file that it has opened to read */
    /* In the rest, the name is a message. */
    RIFFLE_CHUNK_LAST_KERNEL, /* no other has started for a while; empty once one has */
    RIFFLE_CHUNK_NOTE,        /* something was out of reach, and the run went on */
    RIFFLE_CHUNK_GAP,         /* the same, where that leaves an order unvaried or a result unread */
    RIFFLE_CHUNK_UNCHECKED,   /* a sum was never checked: a misuse, unless the program was failing anyway */
    RIFFLE_CHUNK_MISUSE,
    RIFFLE_CHUNK_UNTESTED,
    RIFFLE_CHUNK_FAULT,        /* a deadlock or a GPU fault */
    RIFFLE_CHUNK_EXCUSE,       /* why riffle may be to blame, should the run fail */
    RIFFLE_CHUNK_LASTING_GAP,  /* it counts in RIFFLE_TRIALS even if it began outside them, as a thread does */
    RIFFLE_CHUNK_SUM_IN_ORDER, /* detail: 1 if --loops could not decide on it, 0 if the program fixes its order
                                */
    RIFFLE_CHUNK_WAITER,       /* a part of a deadlock's message; payload: its lock and then its calls, as
                                  stack_format.h says */
    RIFFLE_CHUNK_KINDS
} riffle_chunk_kind;

typedef enum {
    RIFFLE_SAW_RUNTIME = 1 << 0, /* riffle's library was loaded */
    RIFFLE_SAW_CUDA = 1 << 1,
    RIFFLE_SAW_REGION = 1 << 2,
    RIFFLE_SAW_FREE_TEAM = 1 << 3,  /* a region left its team size to the runtime */
    RIFFLE_SAW_FIXED_TEAM = 1 << 4, /* a region chose its own */
    RIFFLE_SAW_TEAM_QUERY = 1 << 5,
    RIFFLE_SAW_LOOP = 1 << 6,
    RIFFLE_SAW_LAUNCH = 1 << 7,
    RIFFLE_SAW_FREE_SHAPE = 1 << 8, /* a launch accepts other geometries */
    RIFFLE_SAW_MOVABLE_INDICES = 1 << 9,
    RIFFLE_SAW_OVERLAP = 1 << 10,
    RIFFLE_SAW_CLOCK = 1 << 11,
    RIFFLE_SAW_RACE_HOOKS = 1 << 12,
    RIFFLE_SAW_MPI_CHOICE = 1 << 13,       /* a reduction or a receive that MPI leaves open */
    RIFFLE_SAW_SEVERAL_GPUS = 1 << 14,     /* any but the first that is visible */
    RIFFLE_SAW_UNCHECKED_MACROS = 1 << 15, /* in a kernel that may read a raw index too */
    RIFFLE_SAW_SHARED_NAME = 1 << 16,      /* such as a port, which two runs at once would fight over */
    RIFFLE_SAW_TEAM_IN_COMMAND = 1 << 17,  /* through a placeholder */
    RIFFLE_SAW_TEAM_IN_VARIABLE = 1 << 18, /* the command sets OMP_NUM_THREADS to another size than riffle's */
    RIFFLE_SAW_COUNTER = 1 << 19,          /* a reading of the cycle counter, where that is held */
    RIFFLE_SAW_THREADS = 1 << 20,          /* that the program started itself, and riffle scheduled */
    RIFFLE_SAW_CORE_QUERY = 1 << 21,
    RIFFLE_SAW_RANDOM = 1 << 22,      /* a draw from the random source, where that is held */
    RIFFLE_SAW_THREAD_WORK = 1 << 23, /* see interposer/preload/threads/idle_pools.h */
    RIFFLE_SAW_LONE_TASK = 1 << 24,   /* a task that a team of one may defer */
    RIFFLE_SAW_SIMD = 1 << 25         /* an `omp simd` loop whose lanes were checked in full */
} riffle_saw;

typedef enum {
    RIFFLE_AMPLIFIED_BLOCKS = 1 << 0,
    RIFFLE_AMPLIFIED_WARPS = 1 << 1,
    RIFFLE_AMPLIFIED_LANES = 1 << 2,
    RIFFLE_AMPLIFIED_DELAYS = 1 << 3
} riffle_amplified;

#define RIFFLE_AMPLIFIED_NAMES               \
    {                                        \
        "blocks", "warps", "lanes", "delays" \
    }

typedef enum {
    RIFFLE_ORDER_BLOCKS,
    RIFFLE_ORDER_THREADS,
    RIFFLE_ORDER_WARPS,
    RIFFLE_ORDER_CHUNKS,
    RIFFLE_ORDER_LOOP,
    RIFFLE_ORDER_KINDS
} riffle_order_kind;

typedef struct {
    char path[1024];
    uint64_t address; /* as the binary at that path gives it */
} riffle_place;

/* A kernel's indices and delays are one site, and the shape of a marked launch is another. */
typedef enum {
    RIFFLE_SITE_REGION,
    RIFFLE_SITE_LOOP,
    RIFFLE_SITE_KERNEL,
    RIFFLE_SITE_LAUNCH,
    RIFFLE_SITE_GPU_LOOP,
    RIFFLE_SITE_REDUCTION, /* these five are calls of MPI */
    RIFFLE_SITE_RECEIVE,
    RIFFLE_SITE_ARRIVAL,    /* which request is done first, or which rank gets to a window or a file */
    RIFFLE_SITE_BUFFER,     /* when an operation reads and writes the program's memory */
    RIFFLE_SITE_BUFFERING,  /* whether a send or a collective waits for its partners */
    RIFFLE_SITE_STREAM,     /* the work that one line gives one stream, whose number is its `caller` */
    RIFFLE_SITE_ALLOCATION, /* the rest are known by their calls: see interposer/preload/base/stacks.h */
    RIFFLE_SITE_QUERY,
    RIFFLE_SITE_CORES, /* a query too, for their number */
    RIFFLE_SITE_TEAM,  /* and for the size of a team; only where the selection varies those */
    RIFFLE_SITE_LOCK,
    RIFFLE_SITE_THREADS, /* where they start. It stands for all their steps but the locks */
    RIFFLE_SITE_KINDS
} riffle_site_kind;

typedef enum {
    RIFFLE_SITE_FLOAT_ATOMICS = 1 << 0, /* which its twin can make exact */
    RIFFLE_SITE_MAY_DECIDE = 1 << 1,    /* by the order of its threads, even with no race and no rounding */
    RIFFLE_SITE_HAS_TWIN = 1 << 2,      /* a marked launch whose indices are its kernel's site's */
    RIFFLE_SITE_LATE_STORES = 1 << 3,   /* its twin may make a store after a later atomic */
    RIFFLE_SITE_ONLY_SUMS = 1 << 4,     /* a loop that passes on nothing else, or MPI_SUM or MPI_PROD */
    RIFFLE_SITE_BLOCK_SCOPE = 1 << 5,   /* its twin may have an atomic lose another block's update */
    RIFFLE_SITE_TICKETS = 1 << 6,       /* it acts on the numbers that an atomic counter hands out */
    RIFFLE_SITE_SLOTS = 1 << 7          /* as RIFFLE_TRAIT_SLOTS */
} riffle_site_trait;

typedef struct {
    uint64_t id; /* the same in every run */
    uint32_t kind, traits;
    uint32_t line;      /* where it is set, the place's path is a source file */
    riffle_place place; /* of a region's body; a kernel has only the path */
    uint64_t caller;    /* in the same binary, where that is needed to name the function */
    uint64_t body;      /* of a library's region, which is a site for each caller: the id that those share */
} riffle_site;

/* Why an input leaves a site nothing to vary. Where several hold, a later one says more. */
typedef enum {
    RIFFLE_IDLE_NEVER_RAN,
    RIFFLE_IDLE_TEAM,
    RIFFLE_IDLE_CHUNK,
    RIFFLE_IDLE_TRIP,
    RIFFLE_IDLE_BLOCK,
    RIFFLE_IDLENESSES
} riffle_idleness;

/* A visit to one part of a site, such as a region's team or one of its loops. */
typedef struct {
    riffle_site site;
    uint64_t part;
    uint32_t is_idle, idleness;
} riffle_use;

static inline uint32_t riffle_site_kind_is_mpis(uint32_t kind)
{
    return kind >= RIFFLE_SITE_REDUCTION && kind <= RIFFLE_SITE_BUFFERING;
}

/* What races and allocations know it by. */
static inline uint64_t riffle_site_code_id(const riffle_site *site)
{
    return site->body ? site->body : site->id;
}

/* Fortran's riffle_order is a loop that has only the address of its call, and whose end riffle cannot see. */
static inline uint32_t riffle_site_is_order(const riffle_site *site)
{
    return site->kind == RIFFLE_SITE_LOOP && site->line == 0;
}

/* A site that is rounded is held too. */
typedef enum {
    RIFFLE_AMPLIFY,
    RIFFLE_HOLD,
    RIFFLE_ROUND_UP,
    RIFFLE_ROUND_DOWN,
    RIFFLE_ROUND_TOWARD_ZERO,
    RIFFLE_ROUND_AT_RANDOM /* up or down, for each thread and visit */
} riffle_treatment;

/* For each launch, hashed to a place, and for floats and doubles: the top 16 bits of the largest magnitude that
 * its atomic additions met. */
typedef struct {
    uint16_t tops[RIFFLE_SCALED_LAUNCHES][2];
} riffle_scales;

static inline void riffle_scales_raise(riffle_scales *scales, const riffle_scales *to)
{
    for (uint32_t place = 0; place < RIFFLE_SCALED_LAUNCHES; place++)
        for (uint32_t type = 0; type < 2; type++)
            if (to->tops[place][type] > scales->tops[place][type])
                scales->tops[place][type] = to->tops[place][type];
}

typedef struct {
    uint64_t terms_digest; /* of the terms as the program gave them, in any order */
    uint64_t is_inexact;   /* some sum outgrew its scale, or had none */
    riffle_scales met;
} riffle_exact_atomics;

enum { RIFFLE_MOST_REPEATS = 48, RIFFLE_MOST_STREAM_TURNS = 64 };

/* What a launch leaves when it is repeated on restored memory. In all after the second, that differs. */
typedef enum {
    RIFFLE_REPEAT_STEADY,
    RIFFLE_REPEAT_SKIPPED,
    RIFFLE_REPEAT_RARE, /* too seldom to see how */
    RIFFLE_REPEAT_OTHER_VALUES,
    RIFFLE_REPEAT_REORDERED,
    RIFFLE_REPEAT_LAST_BITS
} riffle_repeat_finding;

/* What the twin of a launch that varies leaves, in other orders, once its float atomics are exact. */
typedef enum { RIFFLE_EXACT_UNKNOWN, RIFFLE_EXACT_STEADY, RIFFLE_EXACT_VARIES } riffle_exact_finding;

/* In place of a kernel's name. */
#define RIFFLE_GRAPH_NAME "a graph"

typedef struct {
    uint64_t id;     /* of its kernel, its shape and the calls that led to it; the same in every run */
    uint64_t site;   /* its kernel's */
    uint64_t values; /* a digest of what it wrote, wherever that was; 0 for nothing */
    uint32_t finding, launches, traits;
    uint16_t when_exact;
    uint8_t has_twin;
    uint8_t is_permuted; /* the kernel itself was steady, and the finding is its twin's */
    char obstacle[128];  /* why it was skipped */
} riffle_repeat;

typedef enum {
    RIFFLE_LEVER_TWINS,
    RIFFLE_LEVER_STREAMS,
    RIFFLE_LEVER_MULTIPROCESSORS,
    RIFFLE_LEVER_FRESH_MEMORY,
    RIFFLE_LEVERS
} riffle_lever;

/* The launches of kernels, and those among them that each lever can vary. */
typedef struct {
    uint64_t launches, reached[RIFFLE_LEVERS];
} riffle_reach;

/* Where `exact_count` is not 0, a riffle_scales follows the sites. */
typedef struct {
    uint32_t listed, others; /* treatments */
    uint32_t count, exact_count;
    uint32_t keeps_stores_in_place;
    uint32_t most_repeats;    /* of a launch, on restored memory; 1 only digests the launch itself */
    uint64_t awaits_launches; /* the host waits for each, so that no missing wait can matter */
    uint32_t baseline_team, is_team_in_command; /* the first is the size of a region that is held */
    uint32_t keeps_alignment;                   /* of the heap blocks that are moved */
    uint32_t keeps_indices;                     /* the macros map none, and only change who starts when */
    /* Each call that asks for the team size is told the run's or the baseline's, and regions take the smaller.
     */
    uint64_t varies_team_queries;
    riffle_inspection inspection;
    uint64_t
        sites[]; /* the listed ones, and then the kernels whose float atomics are made exact; each sorted */
} riffle_selection;

static inline uint64_t riffle_selection_size(const riffle_selection *head)
{
    return sizeof *head + ((uint64_t)head->count + head->exact_count) * sizeof *head->sites +
           (head->exact_count ? sizeof(riffle_scales) : 0);
}

static inline int riffle_compare_site_ids(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

typedef struct {
    riffle_place place; /* with no path where the detector has forgotten it */
    uint32_t line;      /* where it is set, the place is only that of the access's loop */
    uint32_t size, writes, is_atomic;
} riffle_access;

typedef struct {
    uint64_t site, outermost_site; /* the regions that the second access was in */
    riffle_access accesses[2];
} riffle_race;

/* Followed by the name, with no terminator, and then the payload. */
typedef struct {
    uint32_t magic, kind, detail, name_size;
    uint64_t payload_size;
} riffle_chunk;

#endif
