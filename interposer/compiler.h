/* What `riffle cc` reads from a compiler's command line. */
#ifndef RIFFLE_INTERPOSER_COMPILER_H
#define RIFFLE_INTERPOSER_COMPILER_H

#include <stdbool.h>

/* Holds the path of the riffle command, during a build whose kernels get twins. */
#define RIFFLE_BUILD_VARIABLE "RIFFLE_CC"

typedef struct {
    bool has_input, links, makes_library;
} riffle_compiler_job;

/* `command` is a compiler and its arguments, ended by NULL. */
riffle_compiler_job riffle_compiler_read(char *const *command);

#endif
