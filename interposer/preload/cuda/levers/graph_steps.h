/* For the run that repeats launches: runs a graph a node at a time, so that each kernel is a launch of its own.
 */
#ifndef RIFFLE_LEVERS_GRAPH_STEPS_H
#define RIFFLE_LEVERS_GRAPH_STEPS_H

#include "interposer/preload/cuda/launches.h"

typedef struct riffle_graph_steps riffle_graph_steps;

/* Counts a launch of a graph. NULL, with the launch's obstacle set, where the graph can only run whole. */
const riffle_graph_steps *riffle_graph_steps_find(uint64_t *earlier_launches, riffle_driver_launch *launch);

/* In the graph's place. Returns the driver's status. Do not hold riffle_gpu_lock. */
uint32_t riffle_graph_steps_submit(const riffle_graph_steps *steps, const riffle_driver_launch *launch);

#endif
