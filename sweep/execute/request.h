/* What a planner asks of the pool of runs, and what it gets back. */
#ifndef RIFFLE_EXECUTE_REQUEST_H
#define RIFFLE_EXECUTE_REQUEST_H

#include "common/base/problem.h"
#include "sweep/model/run.h"

#include <stdatomic.h>

/* A program under test, and what its runs have shown of how to run it. */
typedef struct {
    void *launcher;                         /* what the pool's executor needs to start it */
    double timeout;                         /* for each run; 0 to derive it from the two costs */
    process_cost plain, baseline;           /* zeros until they are known */
    uint32_t baseline_ranks, baseline_team; /* the same */
    bool takes_any_team;                    /* it leaves the size to the runtime, or to a placeholder */
    bool asks_for_cores;
    bool needs_overlap;       /* a run has ended only once a thread that stalls could be overtaken */
    string_list team_buffers; /* the baseline's, which are left out of every run */
} tested_program;

/* One process of the program, for one token or for a batch of trials. */
typedef struct {
    tested_program *program;
    const riffle_token *tokens;
    uint32_t count, first_index;
    riffle_clock_setting clock;
    const riffle_selection *selection; /* these two may be NULL: see interposer/abi/record_format.h */
    const char *kept_terms;
    bool goes_alone; /* with nothing else running */
    bool may_fail;   /* a failure is no finding, so it is not tried again, and its tokens stay as they are */
    size_t tag;      /* for the planner to know it by */
} run_request;

typedef struct {
    run run;
    bool is_last;     /* of its request. The tokens after it were not reached */
    bool has_flooded; /* it was stopped for putting out too much */
    bool has_exited;  /* by itself, and so with this status, and with no fault that riffle saw */
    int32_t exit_status;
    object_name printed; /* on standard output, by the whole process */
    double seconds;      /* of the last: what the whole process took, at the first try */
} run_result;

/* One try of a request. */
typedef struct {
    run_request request;
    double timeout;                  /* for each run; 0 for none */
    const char *gpus;                /* CUDA_VISIBLE_DEVICES, or NULL for the user's own */
    const atomic_bool *is_cancelled; /* once set, the executor gives up with a problem */
    /* Takes each trial as soon as the next begins. */
    void (*on_trial)(void *listener, run trial);
    void *listener;
    void *context; /* the pool's */
} run_try;

/* Fills in all but `is_last` and `seconds`, from zeros, for what was running when the process ended. Must be
 * safe from several threads. */
typedef bool run_executor(run_result *last, const run_try *try, problem *found);

#endif
