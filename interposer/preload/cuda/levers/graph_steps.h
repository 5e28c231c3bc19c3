/* A graph's kernels, copies and memsets, in an order in which to give them to one stream. */
#ifndef RIFFLE_LEVERS_GRAPH_STEPS_H
#define RIFFLE_LEVERS_GRAPH_STEPS_H

#include "interposer/preload/cuda/launches.h"
#include "interposer/preload/cuda/levers/node_order.h"

#define RIFFLE_UNREADABLE_GRAPH \
    "the driver would not copy its graph, as where that allocates memory or has conditions"

/* Set the first, and leave the rest zero. */
typedef struct {
    riffle_branching branching;
    bool has_branches;
    const char *obstacle; /* why the steps are not the whole graph; or NULL */
    struct riffle_step *items;
    size_t count;
} riffle_steps;

/* Gives the stream's last node the calls that led here. */
void riffle_steps_note_captured(void *stream);

/* Use these three between riffle_own_work_begin and _end. */
void riffle_steps_add_graph(riffle_steps *steps, void *graph);
const char *riffle_steps_find_obstacle(const riffle_steps *steps);
void riffle_steps_free(riffle_steps *steps);

/* In the graph's place. Returns the driver's status. Do not hold riffle_gpu_lock. */
uint32_t riffle_steps_submit(const riffle_steps *steps, const riffle_driver_launch *launch);

/* In a tree of structures that start with a handle. A new one is all zeros but for that. */
void *riffle_entry_by_handle(void **tree, const void *handle, size_t size);

#endif
