/* The environment that puts a program under a schedule. */
#ifndef RIFFLE_EXECUTE_ENVIRONMENT_H
#define RIFFLE_EXECUTE_ENVIRONMENT_H

#include "common/base/text.h"
#include "interposer/abi/clock_format.h"
#include "scheduler/token.h"

/* Below riffle's prefix: the libraries for plain runs and for all others. */
#define WATCH_LIBRARY "lib/riffle/libriffle-watch.so.1"
#define AMPLIFY_LIBRARY "lib/riffle/libriffle-amplify.so.1"

/* Under `riffle replay`, all but the library and the team is zeros. */
typedef struct {
    const char *library, *guard, *record, *view, *cuda_cache; /* paths */
    riffle_clock_setting clock;
    const char *selection, *kept_terms, *gpus;
    uint32_t team; /* for OMP_NUM_THREADS, which a plain run keeps as it is */
    uint64_t most_watched_bytes;
    bool watches_heap, watches_copies;
    bool copies_gpu_memory; /* to repeat launches */
} run_surroundings;

/* This process's environment, changed for these tokens and ended by a NULL. */
string_list environment_make(const riffle_token *tokens, size_t count, run_surroundings surroundings);

/* Adds one of riffle's libraries to LD_PRELOAD. */
void environment_preload(string_list *variables, const char *library);

/* The command that starts `command` under the guard. It takes LD_PRELOAD out of the environment, to put it back
 * later. */
string_list environment_guard(string_list *variables, const char *guard, char *const *command);

/* Programs started from now on get the same addresses each time, where the system allows, so that tokens
 * replay. Their libraries are put far below the stack: they would otherwise lie 128 MiB below it, and stop a
 * program that raises its stack limit. */
void environment_fix_addresses(void);

#endif
