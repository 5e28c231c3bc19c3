/* What a sweep was asked to do. */
#ifndef RIFFLE_MODEL_OPTIONS_H
#define RIFFLE_MODEL_OPTIONS_H

#include "common/base/text.h"
#include "scheduler/token.h"
#include "sweep/model/tolerances.h"

#define RANKS_PLACEHOLDER "{ranks}"
#define THREADS_PLACEHOLDER "{threads}"

enum { MOST_RUNS = 1000000 }; /* of one configuration */

enum { MOST_MULTIPROCESSORS = 4096 };

enum { WATCH_HEAP = 1, WATCH_GPU = 2 };

typedef struct {
    char *path;
    value_type type;
} output_file;

typedef LIST(uint32_t) count_list;

typedef struct {
    char **command;
    uint32_t runs;
    uint32_t jobs; /* 0 where not given */
    bool configs[RIFFLE_CONFIG_COUNT];
    bool is_planned; /* the results decide how many runs each configuration gets: see sweep/search/stages.h */
    riffle_policy policy;
    riffle_strategy_choice strategy;
    uint64_t seed;
    count_list teams;           /* empty for the default */
    count_list ranks;           /* the baseline's first; empty for a command with no placeholder */
    count_list multiprocessors; /* empty for the default */
    LIST(output_file) outputs;
    string_list ignore, match, sbatch;
    string_list exclude, decode; /* each GLOB, and each GLOB=COMMAND */
    uint32_t watch;              /* WATCH_ bits */
    double budget, timeout;      /* 0 where not given */
    uint64_t most_output;
    double tolerance, absolute_tolerance; /* negative where not given */
    const char *tolerances_file, *accept_file;
    bool is_suite;         /* the command lists tests, which are swept in its place */
    const char *test_name; /* in a suite; else NULL */
    const char *directory, *junit, *sarif;
    bool json, seeks_worst_order, resumes, uses_slurm, fails_fast;
    bool is_from_store; /* `riffle blame DIR` */
    bool allows_gaps, allows_races, is_self_checking;
} sweep_options;

#endif
