#include "bench/racy/graph.h"

#include "bench/common/lines.h"
#include "bench/common/support.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GENERATED_NODES = 1 << 16, GENERATED_EDGES = 4 * GENERATED_NODES, NO_NODE = -1 };

typedef struct {
    int32_t nodes, count;
    int32_t *tails, *heads; /* room for each edge twice */
} edge_list;

static edge_list make_list(int32_t nodes, int32_t count)
{
    return (edge_list){nodes, count, allocate(2 * (size_t)count + 1, sizeof(int32_t)),
                       allocate(2 * (size_t)count + 1, sizeof(int32_t))};
}

static void next_line(line_reader *in, const char *what)
{
    if (!lines_next(in, 'c'))
        lines_refuse(in, "the file ends before the %s", what);
}

/* The lists may have any number of values a line. */
static int32_t next_integer(line_reader *in, const char *what, int64_t lowest, int64_t highest)
{
    if (!lines_has_word(in))
        next_line(in, what);
    return (int32_t)lines_integer(in, what, lowest, highest);
}

/* Each takes a few bytes of the file, so no header can ask for memory out of proportion to it. */
static int32_t next_count(line_reader *in, const char *what)
{
    uint64_t most = lines_file_size(in) / 2;
    return next_integer(in, what, 0, (int64_t)(most < INT32_MAX / 2 ? most : INT32_MAX / 2));
}

static edge_list read_dimacs(line_reader *in)
{
    lines_word(in, "kind of problem");
    int32_t nodes = next_integer(in, "number of nodes", 0, 1 << 28);
    edge_list list = make_list(nodes, next_count(in, "number of arcs"));
    for (int32_t i = 0; i < list.count; i++) {
        next_line(in, "last arc");
        if (strcmp(lines_word(in, "arc"), "a") != 0)
            lines_refuse(in, "an arc's line starts with 'a'");
        list.tails[i] = (int32_t)lines_integer(in, "tail of an arc", 1, nodes) - 1;
        list.heads[i] = (int32_t)lines_integer(in, "head of an arc", 1, nodes) - 1;
        lines_word(in, "weight of an arc");
    }
    return list;
}

/* Panda's first line has the edges and the source too; Parboil gives those after the nodes. */
static edge_list read_adjacency(line_reader *in)
{
    int32_t nodes = next_count(in, "number of nodes"), edges = -1;
    if (lines_has_word(in)) {
        edges = next_count(in, "number of edges");
        next_integer(in, "source", 0, nodes);
    }
    int32_t(*spans)[2] = allocate((size_t)nodes + 1, sizeof *spans);
    for (int32_t v = 0; v < nodes; v++) {
        spans[v][0] = next_count(in, "first edge of a node");
        spans[v][1] = next_count(in, "degree of a node");
    }
    if (edges < 0) {
        next_integer(in, "source", 0, nodes);
        edges = next_count(in, "number of edges");
    }
    edge_list list = make_list(nodes, edges);
    for (int32_t i = 0; i < edges; i++) {
        list.tails[i] = NO_NODE;
        list.heads[i] = next_integer(in, "head of an edge", 0, nodes - 1);
        next_integer(in, "cost of an edge", INT32_MIN, INT32_MAX);
    }
    for (int32_t v = 0; v < nodes; v++) {
        if (spans[v][1] > edges - spans[v][0])
            lines_refuse(in, "node %" PRId32 " has edges past the last, which is %" PRId32, v, edges - 1);
        for (int32_t i = spans[v][0]; i < spans[v][0] + spans[v][1]; i++) {
            if (list.tails[i] != NO_NODE)
                lines_refuse(in, "edge %" PRId32 " belongs to two nodes", i);
            list.tails[i] = v;
        }
    }
    for (int32_t i = 0; i < edges; i++)
        if (list.tails[i] == NO_NODE)
            lines_refuse(in, "edge %" PRId32 " belongs to no node", i);
    free(spans);
    return list;
}

static edge_list read_edges(const char *path)
{
    line_reader in = lines_open(path);
    next_line(&in, "header");
    bool is_dimacs = in.rest[strspn(in.rest, " \t")] == 'p' && lines_word(&in, "header");
    edge_list list = is_dimacs ? read_dimacs(&in) : read_adjacency(&in);
    if (list.nodes == 0)
        lines_refuse(&in, "the graph has no node");
    if (lines_has_word(&in) || lines_next(&in, 'c'))
        lines_refuse(&in, "there are more edges than the header says");
    lines_close(&in);
    return list;
}

/* Low nodes get most edges, so the first blocks' queues are the slow ones. */
static edge_list generate_edges(void)
{
    edge_list list = make_list(GENERATED_NODES, GENERATED_EDGES);
    uint64_t state = 1;
    for (int32_t i = 0; i < list.count; i++) {
        double place = random_unit(&state);
        list.tails[i] = (int32_t)(place * place * GENERATED_NODES);
        list.heads[i] = (int32_t)(random_unit(&state) * GENERATED_NODES);
    }
    return list;
}

graph graph_load(const char *path)
{
    edge_list list = path ? read_edges(path) : generate_edges();
    int32_t *tails = list.tails, *heads = list.heads;
    for (int32_t i = 0; i < list.count; i++) {
        tails[list.count + i] = heads[i];
        heads[list.count + i] = tails[i];
        if (tails[i] == heads[i])
            tails[i] = tails[list.count + i] = NO_NODE;
    }
    graph loaded = {.nodes = list.nodes};
    loaded.heads = sort_into_bins(&loaded.first, list.nodes, heads, sizeof *heads, tails, 2 * list.count);
    loaded.arcs = loaded.first[list.nodes];
    free(tails);
    free(heads);
    return loaded;
}
