/* The variables that the program's own runtimes read: OpenMP's, the other pools' and the sanitizers'. */
#ifndef RIFFLE_EXECUTE_RUNTIME_OPTIONS_H
#define RIFFLE_EXECUTE_RUNTIME_OPTIONS_H

#include "common/base/text.h"

/* For every process that has one of riffle's libraries preloaded. */
void runtime_options_allow_preload(string_list *variables);

/* For a run in which riffle stands in for the OpenMP runtime. */
void runtime_options_set_team(string_list *variables, uint32_t largest_team);

/* For a run that stands for a machine with that many cores. */
void runtime_options_set_cores(string_list *variables, uint32_t cores);

/* In its view, each run would compile the same kernels again. And a cache that was filled without riffle has no
 * PTX. */
void runtime_options_share_gpu_cache(string_list *variables, const char *folder);

/* JAX and TensorFlow would take most of the GPU at once, and leave no room for a copy. */
void runtime_options_spare_gpu_memory(string_list *variables);

#endif
