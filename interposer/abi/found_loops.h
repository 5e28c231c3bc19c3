/* What a loop that `riffle cc --loops` or `--races` has rewritten shares with riffle's runtime. */
#ifndef RIFFLE_HEADER_FOUND_H
#define RIFFLE_HEADER_FOUND_H

#define RIFFLE_FOUND_SYMBOL "riffle_found_runtime_1"
#define RIFFLE_PROBE_SYMBOL "riffle_probe_runtime_1"
#define RIFFLE_SIMD_SYMBOL "riffle_simd_runtime_1"

typedef __UINT64_TYPE__ riffle_found_word;

/* The runtime is told of the end of a loop that is held or permuted. */
enum {
    RIFFLE_FOUND_ENDED,
    RIFFLE_FOUND_UNCOUNTED,
    RIFFLE_FOUND_IN_ORDER,
    RIFFLE_FOUND_HELD,
    RIFFLE_FOUND_PERMUTED
};

typedef struct {
    riffle_found_word first, step, trips, position, picked; /* the last is the trip that is running */
    __UINT32_TYPE__ line, stage;
    riffle_found_word order[5]; /* a riffle_order */
} riffle_found_loop;

typedef struct {
    void (*plan)(riffle_found_loop *loop, const char *file, const char *function);
    riffle_found_word (*index_at)(const riffle_found_word *order, riffle_found_word position);
    void (*end)(void);
    void (*prepare_gpu)(void);
} riffle_found_runtime;

/* For a sum that runs in its written order. The sentence names it and says why, and never moves or changes. */
typedef struct {
    void (*note_in_order)(const char *sentence, __UINT32_TYPE__ is_undecided);
} riffle_probe_runtime;

/* A kernel tells of such a sum in a riffle_gpu_loop_site, whose `file` has the sentence. These are its
 * `is_found`. */
enum { RIFFLE_FOUND_FIXED_SUM = 2, RIFFLE_FOUND_UNDECIDED_SUM };

typedef struct {
    riffle_found_word address;
    __UINT32_TYPE__ size, line, reads, writes;
} riffle_simd_access;

/* The second: the accesses are all that could make the number of lanes matter. */
enum { RIFFLE_SIMD_FIRST_TRIP = 1, RIFFLE_SIMD_WHOLE = 2 };

/* For a trip of an `omp simd` loop. The accesses are in the order of its body. `safe_length` is 0 with no
 * safelen. */
typedef struct {
    void (*check_trip)(const riffle_simd_access *accesses, __UINT32_TYPE__ count, riffle_found_word safe_length,
                       __UINT32_TYPE__ flags);
} riffle_simd_runtime;

#endif
