/* Runs one process to its end, and leaves none of its descendants behind. */
#ifndef RIFFLE_EXECUTE_PROCESS_H
#define RIFFLE_EXECUTE_PROCESS_H

#include "sweep/execute/descriptors.h"
#include "sweep/execute/input.h"

#include <stdatomic.h>

enum { PROCESS_ERROR_TAIL = 1 << 14 };

typedef struct {
    bool has_advanced;      /* which restarts the timeout */
    uint64_t bytes_written; /* elsewhere than to its streams */
} process_news;

typedef struct {
    char *const *command;
    char *const *environment;
    const char *view;
    sweep_store *store;
    input_source *input;
    const inherited_list *inherited;
    uint64_t most_output; /* a run that puts out more bytes is taken to be stuck, before it fills the disk */
    const atomic_bool *is_cancelled;
    double timeout;                        /* 0 for none */
    process_news (*follow)(void *context); /* called every few milliseconds */
    void *context;
} process_request;

typedef enum { PROCESS_ENDED, PROCESS_TIMED_OUT, PROCESS_FLOODED } process_ending;

typedef struct {
    process_ending ending;
    int status;              /* as from wait */
    bool has_cut_work_short; /* see keeper.h */
    double cpu_seconds;
    uint64_t peak_memory, printed;
    object_writer output;                /* for the caller to end */
    object_writer whole_errors;          /* the same, but begun only where `errors_size` is not 0 */
    char errors[PROCESS_ERROR_TAIL + 1]; /* the end of standard error, terminated */
    size_t errors_size;
} process_result;

/* From now on, a signal that would end riffle only makes the next function set the problem, with the status
 * that a shell gives to that signal. It returns whether there is no problem. */
void process_catch_signals(void);
bool process_check_interruption(problem *found);

/* Safe from several threads. Any problem stops the process: also one that `follow` sets, or the store has. */
bool process_run(process_result *result, const process_request *request, problem *found);

/* Appends the files of that folder, if there is one, to standard error, in the order of their numbers. Its own
 * last words stay last in `errors`. */
void process_add_errors(process_result *result, const char *folder);

/* Why a program did not start, in words for the user. Returns false. */
bool process_explain_start(const char *program, int32_t error, problem *found);

#endif
