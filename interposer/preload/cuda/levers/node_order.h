/* The orders in which a graph's nodes may run, one at a time. Nodes are numbered as they were made. */
#ifndef RIFFLE_LEVERS_NODE_ORDER_H
#define RIFFLE_LEVERS_NODE_ORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t from, to;
} riffle_edge;

typedef struct {
    size_t node_count, edge_count;
    riffle_edge *edges;
} riffle_outline;

/* Where the graph forks, each branch runs as far as it can before the next starts. */
typedef enum {
    RIFFLE_EARLIEST_BRANCH_FIRST,
    RIFFLE_LATEST_BRANCH_FIRST,
    RIFFLE_ANY_BRANCH_FIRST
} riffle_branching;

/* Sorts the edges. Returns whether the graph has another order. */
bool riffle_node_order(size_t *order, riffle_outline graph, riffle_branching branching, uint64_t seed);

#endif
