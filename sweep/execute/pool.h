/* Every run of a program starts here. A planner says which runs it wants next, and gets their results; the pool
 * decides when each starts and on which GPU, and tries it again by the rule in retry.h.
 *
 * Only the executor runs on other threads. A planner is called on the caller's, so it needs no lock. */
#ifndef RIFFLE_EXECUTE_POOL_H
#define RIFFLE_EXECUTE_POOL_H

#include "common/command/progress.h"
#include "sweep/execute/request.h"

typedef struct {
    run_executor *execute;
    uint32_t jobs;    /* how many runs go side by side */
    string_list gpus; /* a CUDA_VISIBLE_DEVICES for each job; with fewer than two, all have the user's own */
    double deadline;  /* of the budget, on monotonic_seconds; INFINITY for none */
    progress_line progress;
    void *context; /* for an executor that needs one */
} run_pool;

typedef struct {
    void *state;
    /* False where it wants none now; it is asked again after each result. The pool copies the tokens, and all
     * else that the request points to must last until its last result. */
    bool (*next)(void *state, run_request *request);
    /* Takes the run. Setting the problem stops the pool. */
    void (*take)(void *state, const run_request *request, run_result result, problem *found);
    /* Asked of a request that has had to wait for the machine. False drops it. May be NULL. */
    bool (*still_wants)(void *state, const run_request *request);
} run_planner;

/* Until the planner wants no more or the budget is spent, and all that has begun has ended. A problem stops
 * every run first, and the planner still gets those that had ended. */
bool pool_run(run_pool *pool, const run_planner *planner, problem *found);

/* These two ignore the budget. They give the last run of each request, or after a problem, zeros. */
bool pool_run_all(run_pool *pool, run *ended, const run_request *requests, size_t count, problem *found);
bool pool_run_alone(run_pool *pool, run *ended, run_request request, problem *found);

/* Of the budget; negative once it is spent. */
double pool_seconds_left(const run_pool *pool);

#endif
