#include "interposer/preload/cuda/levers/node_order.h"

#include "interposer/preload/base/record.h"
#include "scheduler/philox.h"

#include <stdlib.h>

typedef struct {
    size_t first_edge, awaited;
} node;

static int compare_edges(const void *first, const void *second)
{
    const riffle_edge *a = first, *b = second;
    return a->from != b->from ? (a->from > b->from) - (a->from < b->from) : (a->to > b->to) - (a->to < b->to);
}

static void swap(size_t *a, size_t *b)
{
    size_t kept = *a;
    *a = *b;
    *b = kept;
}

/* They come earliest first, and the last will run next. */
static void arrange(size_t *ready, size_t count, riffle_branching branching, uint64_t seed)
{
    for (size_t i = 0; branching == RIFFLE_EARLIEST_BRANCH_FIRST && i < count / 2; i++)
        swap(ready + i, ready + count - 1 - i);
    for (size_t i = 1; branching == RIFFLE_ANY_BRANCH_FIRST && i < count; i++)
        swap(ready + i, ready + riffle_mix(seed, i) % (i + 1));
}

bool riffle_node_order(size_t *order, riffle_outline graph, riffle_branching branching, uint64_t seed)
{
    node *nodes = riffle_record_need(calloc(graph.node_count + 1, sizeof *nodes));
    size_t *ready = riffle_record_need(calloc(graph.node_count + 1, sizeof *ready)), count = 0;
    qsort(graph.edges, graph.edge_count, sizeof *graph.edges, compare_edges);
    for (size_t i = graph.edge_count; i-- > 0;) {
        nodes[graph.edges[i].from].first_edge = i;
        nodes[graph.edges[i].to].awaited++;
    }
    for (size_t i = 0; i < graph.node_count; i++)
        if (nodes[i].awaited == 0)
            ready[count++] = i;
    bool has_choice = false;
    for (size_t done = 0, arranged = 0; count > 0; done++) {
        arrange(ready + arranged, count - arranged, branching, riffle_mix(seed, done));
        has_choice |= count > 1;
        size_t next = order[done] = ready[--count];
        arranged = count;
        for (size_t i = nodes[next].first_edge; i < graph.edge_count && graph.edges[i].from == next; i++)
            if (--nodes[graph.edges[i].to].awaited == 0)
                ready[count++] = graph.edges[i].to;
    }
    free(nodes);
    free(ready);
    return has_choice;
}
