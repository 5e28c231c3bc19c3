/* The first runs of a sweep, one plain and one baseline, and what they teach about running the rest. */
#ifndef RIFFLE_SEARCH_PROBE_H
#define RIFFLE_SEARCH_PROBE_H

#include "sweep/model/options.h"
#include "sweep/model/run.h"

typedef struct {
    run plain, baseline;
    uint32_t jobs;
    uint32_t longest_batch; /* trials in one process */
    bool plain_fills_cores, spreads_gpus;
    bool has_shared_name;          /* such as a port, so that runs must go one at a time */
    bool team_used_outside_trials; /* so one process must keep to one team size */
} probe_result;

/* The limit for a baseline, from what another run of the program has cost. */
double probe_first_timeout(const sweep_options *options, const process_cost *usual);

/* The limit for each run of these tokens. */
double probe_timeout(const sweep_options *options, const probe_result *first, const riffle_token *tokens,
                     uint32_t count);

/* Stores both runs and what they teach, or takes those from the store. */
probe_result probe(const sweep_options *options);

#endif
