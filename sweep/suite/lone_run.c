#include "sweep/suite/lone_run.h"

#include "sweep/model/plan.h"

#include <math.h>
#include <stdlib.h>

bool lone_program_open(lone_program *lone, const sweep_options *options, char **command, sweep_store *host,
                       problem *found)
{
    *lone = (lone_program){*options, .pool = {execute, .jobs = 1, .deadline = INFINITY},
                           .program = {.launcher = &lone->launcher}};
    lone->options.command = command;
    SCOPED char *folder = store_scratch_path(host);
    if (store_check(host, found) && store_claim(&lone->store, folder))
        store_begin(&lone->store);
    return !found->status && store_check(&lone->store, found) &&
           launcher_open(&lone->launcher, &lone->options, &lone->store, found);
}

void lone_program_close(lone_program *lone)
{
    if (lone->launcher.store)
        launcher_close(&lone->launcher);
    store_close(&lone->store);
}

bool lone_program_run(lone_program *lone, run *ended, riffle_config config, problem *found)
{
    riffle_token token = plan_token(&lone->options, config, 0, NULL);
    riffle_selection every_site = {.baseline_team = token.team};
    return pool_run_alone(&lone->pool, ended,
                          (run_request){&lone->program, &token, .count = 1,
                                        .selection = config == RIFFLE_CONFIG_BASELINE ? &every_site : NULL,
                                        .may_fail = true},
                          found);
}
