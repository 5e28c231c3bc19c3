/* The runtime behind RIFFLE_LAUNCH. The GPU's lock is held from one call to the other, so that no other launch
 * comes between a kernel and the words that announce it. */
#ifndef RIFFLE_MARKS_LAUNCH_H
#define RIFFLE_MARKS_LAUNCH_H

#include "interposer/abi/runtime.h"

/* May change the launch's shape. */
void riffle_launch_begin(riffle_launch *launch, const riffle_gpu_backend *backend);
void riffle_launch_end(const riffle_launch *launch, const riffle_gpu_backend *backend);

#endif
