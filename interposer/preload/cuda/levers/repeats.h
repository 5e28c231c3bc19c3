/* For `riffle blame`: repeats a launch on restored memory. One that then leaves other memory varies by itself.
 */
#ifndef RIFFLE_LEVERS_REPEATS_H
#define RIFFLE_LEVERS_REPEATS_H

#include "interposer/preload/cuda/launches.h"

/* As riffle_twin_submit. Where the selection asks, it first repeats the launch, and leaves the memory as it
 * found it. */
uint32_t riffle_repeats_submit(riffle_driver_launch *launch);

/* A first launch may have a special input, such as all zeros, so those after 1, 8, 64 and so on are due too. */
bool riffle_repeats_are_due(uint64_t earlier_launches);

#endif
