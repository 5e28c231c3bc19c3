/* A program that is being swept: what every planner is given. */
#ifndef RIFFLE_SEARCH_SUBJECT_H
#define RIFFLE_SEARCH_SUBJECT_H

#include "sweep/execute/pool.h"
#include "sweep/model/description.h"
#include "sweep/model/verdict.h"
#include "sweep/store/runs.h"
#include "sweep/symbols/symbols.h"

/* For sweep/search/bulletin.h. Starts as all zeros. */
typedef struct {
    bool is_quiet;           /* the caller sets it, to have nothing said */
    uint32_t runs_to_follow; /* those that are being made, unless something moves */
    progress_line line;      /* between two stages */
    verdict shown[RIFFLE_CONFIG_COUNT];
    double next_look;
    bool has_advised;
} sweep_bulletin;

typedef struct {
    const sweep_options *options;
    const sweep_description *description;
    sweep_store *store;
    symbol_cache *symbols;
    run_pool *pool;
    tested_program program;
    bool is_for_blame; /* so the sweep ends at its first finding */

    /* From first_runs_make: */
    const run *plain, *baseline; /* the store's */
    uint32_t longest_batch;      /* trials in one process */
    bool has_shared_name;        /* such as a port, so that runs must go one at a time */

    repeat_list on_smaller_gpu; /* from blame_prepare: the launches of the first run of geometry, or none */
    sweep_bulletin bulletin;
} sweep_subject;

#endif
