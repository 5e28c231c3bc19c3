/* The runtime behind RIFFLE_LAUNCH. The GPU's lock is held from one call to the other, so that no other launch
 * comes between a kernel and the words that announce it. */
#ifndef RIFFLE_MARKS_LAUNCH_H
#define RIFFLE_MARKS_LAUNCH_H

#include "interposer/abi/runtime.h"

#include <stdbool.h>

/* May change the launch's shape. */
void riffle_launch_begin(riffle_launch *launch, const riffle_gpu_backend *backend);
void riffle_launch_end(const riffle_launch *launch, const riffle_gpu_backend *backend);

/* Whether this thread is between those two, in a launch whose log will show if the kernel read the macros, or
 * whose site's first launch has settled that. */
bool riffle_launch_is_traced(void);

/* Gives the riffle_site_trait bits of the kernel that is being launched. */
void riffle_launch_describe(uint32_t traits);

/* The kernel's twin was launched, so the macros are plain and log nothing. */
void riffle_launch_supersede(void);

#endif
