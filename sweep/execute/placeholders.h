/* The words through which a command lets riffle choose its number of MPI ranks, or of threads. */
#ifndef RIFFLE_EXECUTE_PLACEHOLDERS_H

#include "sweep/model/options.h"

bool placeholders_include(char *const *command, const char *placeholder);

/* A copy that ends with NULL. A count of 0 leaves its placeholder as it is. */
string_list placeholders_fill_in(char *const *command, uint32_t ranks, uint32_t threads);

#endif
