/* Starts a program as the run sees it, with riffle's variables, and under a tracer where the preload is not
 * enough. All of it is safe between vfork and exec. */
#ifndef RIFFLE_START_START_H
#define RIFFLE_START_START_H

#include <stdbool.h>
#include <stdint.h>

/* These two return only for a failure, as a negated errno. */
int64_t riffle_exec(const char *path, char *const *words, char *const *variables);
/* Looks a bare name up in PATH. `tries_shell` takes a file of no known format for a shell script. */
int64_t riffle_exec_searching(const char *name, char *const *words, char *const *variables, bool tries_shell);

typedef enum {
    RIFFLE_PROGRAM_ORDINARY, /* or one that cannot be read, or that the kernel will refuse */
    RIFFLE_PROGRAM_SCRIPT,
    RIFFLE_PROGRAM_STATIC,
    RIFFLE_PROGRAM_OTHER_LIBC, /* whose loader would fail on the preload */
    RIFFLE_PROGRAM_GO,         /* which makes its own system calls even where it loads libc */
    RIFFLE_PROGRAM_32_BIT
} riffle_program_kind;

typedef struct {
    riffle_program_kind kind;
    bool needs_privilege; /* it is set-user-ID or set-group-ID, to someone else */
    char first_line[256]; /* of a script, after "#!", and as long as Linux reads */
} riffle_program;

/* Tells from a program's file whether the preload can reach it. `path` is for the kernel. */
riffle_program riffle_program_inspect(const char *path);

/* Puts the calling thread under a tracer, and takes it out again: see guard/tracer.c. False where the system
 * forbids tracing, or a debugger is tracing already. */
bool riffle_tracing_begin(bool follows);
void riffle_tracing_end(void);

/* Starts a child that shares its parent's memory until it calls exec or ends, as under vfork, but on a stack of
 * its own. Returns its id, or a negated errno. `more_flags` has its exit signal, and CLONE_PIDFD where
 * `process_file` is wanted. Block all signals first: a handler must not run in it. */
int64_t riffle_child_start(int (*body)(void *), void *context, char *stack_top, int32_t more_flags,
                           int *process_file);

#endif
