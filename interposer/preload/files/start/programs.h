/* Tells from a program's file whether the preload can reach it. */
#ifndef RIFFLE_START_PROGRAMS_H
#define RIFFLE_START_PROGRAMS_H

#include <stdbool.h>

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

/* `path` is for the kernel. */
riffle_program riffle_program_inspect(const char *path);

#endif
