/* Starts the program once, for one token or for a batch of trials, and makes runs of what it leaves. */
#ifndef RIFFLE_EXECUTE_EXECUTE_H
#define RIFFLE_EXECUTE_EXECUTE_H

#include "sweep/model/run.h"

typedef struct {
    char *const *command;
    const riffle_token *tokens;
    uint32_t count, first_index;
    riffle_clock_setting clock;
    double timeout; /* for each run; 0 for none */
    /* Gets each trial as soon as the next begins. May be NULL. */
    void (*on_trial)(const run *trial);
    const char *selection, *kept_terms; /* see interposer/abi/record_format.h; may be NULL */
    const char *gpus;                   /* CUDA_VISIBLE_DEVICES, or NULL for the user's own */
} execution_request;

typedef struct {
    run last; /* what was running when the process ended; the tokens after it were not reached */
    bool has_flooded;
} execution;

/* Fails where the program misuses a macro or the disk is full. */
execution execute(const execution_request *request);

#endif
