/* The schedule that this process is under. It changes only between passes of RIFFLE_TRIALS. */
#ifndef RIFFLE_BASE_RUN_H
#define RIFFLE_BASE_RUN_H

#include "scheduler/token.h"

const riffle_token *riffle_run_token(void);

/* The token's policy where it names this configuration, and the identity otherwise. */
riffle_policy riffle_run_policy(riffle_config config);

/* Counts changes of schedule, from 1. State that belongs to one run is stale once this has moved. */
uint64_t riffle_run_epoch(void);

/* Counts from 0 in each run. All zeros at first. */
typedef struct {
    _Atomic uint64_t epoch, count;
} riffle_run_counter;

uint64_t riffle_run_count(riffle_run_counter *counter);

/* The process has a token for each pass of RIFFLE_TRIALS, and outside them is under the first. */
uint32_t riffle_run_token_count(void);
void riffle_run_take_schedule(uint32_t index, bool is_pass);

/* False outside riffle, and in a child that has forked and not called exec. */
bool riffle_run_began_here(void);

#endif
