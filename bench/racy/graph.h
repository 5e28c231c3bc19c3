/* Undirected graphs for the racy suite, from the formats of Parboil's BFS, of Panda et al., and of the 9th
 * DIMACS challenge. Each edge of a file is taken in both directions. */
#ifndef BENCH_RACY_GRAPH_H
#define BENCH_RACY_GRAPH_H

#include <stdint.h>

typedef struct {
    int32_t nodes, arcs;
    int32_t *first, *heads; /* the arcs of node v are first[v] … first[v + 1] - 1 */
} graph;

#ifdef __cplusplus
extern "C" {
#endif

/* Generates one, with a few large hubs, where `path` is NULL. */
graph graph_load(const char *path);

#ifdef __cplusplus
}
#endif

#endif
