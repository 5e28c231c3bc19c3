/* Runs one process to its end, in a process group of its own that is gone afterwards. */
#ifndef RIFFLE_SWEEP_PROCESS_H
#define RIFFLE_SWEEP_PROCESS_H

#include "sweep/store.h"

enum { PROCESS_ERROR_TAIL = 1 << 14 };

typedef struct {
    char *const *command;
    char *const *environment;
    double timeout; /* 0 for none */
    /* Called every few milliseconds. True restarts the timeout. */
    bool (*has_advanced)(void *context);
    void *context;
} process_request;

typedef enum { PROCESS_ENDED, PROCESS_TIMED_OUT, PROCESS_FLOODED } process_ending;

typedef struct {
    process_ending ending;
    int status; /* as from wait */
    double cpu_seconds;
    object_name output;
    char errors[PROCESS_ERROR_TAIL + 1]; /* the end of standard error, terminated */
    size_t errors_size;
} process_result;

/* Call once. From then on a signal or an error ends every running process before riffle exits. */
void process_take_charge(void);

/* Safe from several threads. Fails where the program cannot start. */
void process_run(process_result *result, const process_request *request);

/* Why a program did not start, in words for the user. */
_Noreturn void process_fail_to_start(const char *program, int32_t error);

#endif
