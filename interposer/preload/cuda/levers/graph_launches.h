/* Runs a graph a node at a time, so that each kernel is a launch of its own, and its branches take an order
 * that riffle chooses. */
#ifndef RIFFLE_LEVERS_GRAPH_LAUNCHES_H
#define RIFFLE_LEVERS_GRAPH_LAUNCHES_H

#include "interposer/preload/cuda/launches.h"

/* Submits a graph, in steps or whole. The run that repeats launches takes steps where they are due, and tells
 * of a graph that has none. Other runs take them in a launch that is held back. Do not hold riffle_gpu_lock. */
uint32_t riffle_graph_submit(riffle_driver_launch *launch, bool is_held_back);

#endif
