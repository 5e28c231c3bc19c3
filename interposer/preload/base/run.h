/* The schedule that this process is under. It changes only between passes of RIFFLE_TRIALS. */
#ifndef RIFFLE_BASE_RUN_H
#define RIFFLE_BASE_RUN_H

#include "scheduler/token.h"

/* Marks what a preloaded library offers to the program. Everything else is hidden. */
#define RIFFLE_EXPORT __attribute__((visibility("default")))

#define RIFFLE_ALIAS(name, original) RIFFLE_EXPORT __typeof__(original) name __attribute__((alias(#original)));
/* The same function under the name that large-file or fortified programs call, whose declaration differs. */
#define RIFFLE_OTHER_NAME(name, original) __asm__(".globl " #name "\n.set " #name ", " #original);

const riffle_token *riffle_run_token(void);

/* The token's policy where it names this configuration, and the identity otherwise. */
riffle_policy riffle_run_policy(riffle_config config);

/* Counts changes of schedule, from 1. State that belongs to one run is stale once this has moved. */
uint64_t riffle_run_epoch(void);

#endif
