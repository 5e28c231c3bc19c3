/* Finds riffle's other files from its executable, so that an installed tree can be moved. */
#ifndef RIFFLE_COMMAND_INSTALLED_H
#define RIFFLE_COMMAND_INSTALLED_H

#include "common/base/problem.h"

/* From a path below the prefix. The caller frees the result. For a missing file the first sets the problem, the
 * second fails, and the third only gives NULL. */
char *installed_find(const char *relative, problem *found);
char *installed_path(const char *relative);
char *installed_optional(const char *relative);

#endif
