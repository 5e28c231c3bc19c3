/* Runs a command once or twice under the guard, and stores nothing. */
#ifndef RIFFLE_SUITE_LONE_RUN_H
#define RIFFLE_SUITE_LONE_RUN_H

#include "sweep/execute/execute.h"
#include "sweep/execute/pool.h"

/* It must not move. Once it is open, the caller may set the pool's executor and the program's timeout. */
typedef struct {
    sweep_options options;
    sweep_store store; /* holds the outputs of its runs, until it is closed */
    program_launcher launcher;
    run_pool pool;
    tested_program program;
} lone_program;

/* It works among the scratch files of `host`. Close it either way. */
bool lone_program_open(lone_program *lone, const sweep_options *options, char **command, sweep_store *host,
                       problem *found);
void lone_program_close(lone_program *lone);

/* A plain run, or the baseline, which then lists the sites that it reaches. A failure is not tried again. */
bool lone_program_run(lone_program *lone, run *ended, riffle_config config, problem *found);

#endif
