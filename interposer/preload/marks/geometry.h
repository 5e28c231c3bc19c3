/* Chooses another shape for a launch, within what it declares and what the hardware allows. */
#ifndef RIFFLE_MARKS_GEOMETRY_H
#define RIFFLE_MARKS_GEOMETRY_H

#include "interposer/abi/launch_flags.h"
#include "interposer/abi/runtime.h"

enum { RIFFLE_ACCEPTS_OTHER_SHAPES = RIFFLE_ANY_GRID | RIFFLE_ANY_BLOCK | RIFFLE_POW2_BLOCK };

uint64_t riffle_geometry_volume(const uint32_t size[3]);

/* Only dimensions that the launch uses change. Returns `given` where nothing else fits. */
riffle_shape riffle_geometry_vary(const riffle_shape *given, uint32_t accepts,
                                  const riffle_launch_limits *limits, uint64_t key);

#endif
