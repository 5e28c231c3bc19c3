/* What `riffle cc` reads from a compiler's command line, and adds to it. */
#ifndef RIFFLE_CC_COMPILER_H
#define RIFFLE_CC_COMPILER_H

#include "common/base/text.h"

#include <inttypes.h>

/* Holds the path of the riffle command, during a build whose kernels get twins. */
#define RIFFLE_BUILD_VARIABLE "RIFFLE_CC"

/* Holds an entry for each source of a build under --loops, and after it one for each of its rewritten headers:
 * whether it is a source, its device and inode, and the process and descriptor that have its new text, or -1.
 */
#define RIFFLE_SUBSTITUTES_VARIABLE "RIFFLE_SUBSTITUTES"
#define RIFFLE_SUBSTITUTE_FORMAT "%" PRId32 " %" PRIu64 " %" PRIu64 " %" PRId32 " %" PRId32 ";"

typedef struct {
    size_t compiler; /* its place in the command */
    bool has_input, links, makes_library, links_device_code;
} riffle_compiler_job;

/* `command` is any launchers, such as ccache, then a compiler and its arguments, ended by NULL. */
size_t riffle_compiler_find(char *const *command);
riffle_compiler_job riffle_compiler_read(char *const *command);

/* For --races. `given` is the user's command. Fails for a compiler that has no ThreadSanitizer. */
void race_build_add_flags(string_list *command, char *const *given, riffle_compiler_job job);

/* Whether a file on that command line may have an `omp simd` loop, whose lanes --races checks. */
bool race_build_has_simd(char *const *given);

/* Where the compiler is Fortran's and a file on its command line mentions riffle, adds riffle's module. */
void fortran_build_add_module(string_list *command, char *const *given, riffle_compiler_job job);

#endif
