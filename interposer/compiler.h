/* What `riffle cc` adds to a compiler's command line. */
#ifndef RIFFLE_INTERPOSER_COMPILER_H
#define RIFFLE_INTERPOSER_COMPILER_H

#include <stddef.h>

/* Holds the path of the riffle command, during a build whose kernels get twins. */
#define RIFFLE_BUILD_VARIABLE "RIFFLE_CC"

enum { RIFFLE_COMPILER_MOST_ADDED = 3 };

/* Copies `given`, a compiler and its arguments, to `extended` with riffle's additions. Both end with NULL. */
void riffle_compiler_extend(const char **extended, char *const *given, const char *include_directory);

#endif
