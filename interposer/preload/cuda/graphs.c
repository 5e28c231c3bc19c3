/* Captured and hand-built graphs alike. A graph holds twins only while the driver instantiates it, so the
 * program always finds its own kernels and arguments there. */
#include "interposer/preload/base/record.h"
#include "interposer/preload/cuda/launches.h"

#include <stdlib.h>
#include <string.h>

typedef struct swapped_node swapped_node;

struct swapped_node {
    swapped_node *next;
    void *node;
    driver_node original;
    void *arguments[]; /* and behind them their values, since the node's own are gone once it changes */
};

static bool prepare_node(riffle_twin_launch *launch, driver_node *twin, void *node, const driver_node *given)
{
    driver_value cluster = {0};
    riffle_driver.cuGraphKernelNodeGetAttribute(node, DRIVER_LAUNCH_CLUSTER, &cluster);
    *launch = (riffle_twin_launch){.handle = given->function ? given->function : given->kernel,
                                   .shape = given->shape,
                                   .arguments = given->arguments,
                                   .extra = given->extra,
                                   .is_clustered = riffle_is_cluster(cluster)};
    if (!riffle_twin_prepare(launch))
        return false;
    *twin = (driver_node){
        .function = launch->kernel->twin, .shape = given->shape, .arguments = launch->twin_arguments};
    return true;
}

static swapped_node *keep_original(void *node, const driver_node *original, const riffle_twin_launch *launch)
{
    const riffle_parameter *parameters = launch->kernel->parameters;
    size_t count = launch->kernel->parameter_count,
           size = count ? parameters[count - 1].offset + parameters[count - 1].size : 0;
    swapped_node *kept = riffle_record_need(malloc(sizeof *kept + count * sizeof(void *) + size));
    *kept = (swapped_node){NULL, node, *original};
    kept->original.arguments = kept->arguments;
    kept->original.extra = NULL;
    for (size_t i = 0; i < count; i++)
        kept->arguments[i] = memcpy((char *)(kept->arguments + count) + parameters[i].offset,
                                    launch->twin_arguments[i], parameters[i].size);
    return kept;
}

static void swap_node(swapped_node **swapped, void *node)
{
    driver_node original = {0}, twin;
    riffle_twin_launch launch;
    if (riffle_driver.cuGraphKernelNodeGetParams_v2(node, &original) != 0 ||
        !prepare_node(&launch, &twin, node, &original))
        return;
    swapped_node *kept = keep_original(node, &original, &launch);
    memcpy(launch.twin_arguments, kept->arguments, launch.kernel->parameter_count * sizeof(void *));
    riffle_twin_finish(&launch, riffle_driver.cuGraphKernelNodeSetParams_v2(node, &twin) == 0);
    kept->next = *swapped;
    *swapped = kept;
}

static void swap_graph(swapped_node **swapped, void *graph)
{
    size_t count = 0;
    if (riffle_driver.cuGraphGetNodes(graph, NULL, &count) != 0 || count == 0)
        return;
    void **nodes = riffle_record_need(calloc(count, sizeof *nodes)), *child;
    riffle_driver.cuGraphGetNodes(graph, nodes, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t type = UINT32_MAX;
        riffle_driver.cuGraphNodeGetType(nodes[i], &type);
        if (type == DRIVER_NODE_KERNEL)
            swap_node(swapped, nodes[i]);
        else if (type == DRIVER_NODE_GRAPH &&
                 riffle_driver.cuGraphChildGraphNodeGetGraph(nodes[i], &child) == 0)
            swap_graph(swapped, child);
        else if (type == DRIVER_NODE_CONDITIONAL)
            riffle_record_say(RIFFLE_CHUNK_GAP,
                              "the kernels inside a graph's conditional nodes; launch them from the host");
    }
    free(nodes);
}

uint32_t riffle_hook_take_graph(riffle_hooked real, void *first, void *graph, void *third, void *fourth,
                                void *fifth)
{
    swapped_node *swapped = NULL;
    if (graph && riffle_driver_is_usable())
        swap_graph(&swapped, graph);
    if (swapped)
        riffle_record_say(
            RIFFLE_CHUNK_NOTE,
            "a new order for each launch of one graph: its kernels get theirs when it is instantiated");
    uint32_t status = ((uint32_t(*)(void *, void *, void *, void *, void *))real.function)(first, graph, third,
                                                                                           fourth, fifth);
    for (swapped_node *next; swapped; swapped = next) {
        next = swapped->next;
        riffle_driver.cuGraphKernelNodeSetParams_v2(swapped->node, &swapped->original);
        free(swapped);
    }
    return status;
}

uint32_t riffle_hook_set_node(riffle_hooked real, void *runnable, void *node, const driver_node *given)
{
    uint32_t (*set)(void *, void *, const driver_node *) = real.function;
    driver_node twin;
    riffle_twin_launch launch;
    if (!given || !node || !riffle_driver_is_usable() || !prepare_node(&launch, &twin, node, given))
        return set(runnable, node, given);
    bool was_taken = set(runnable, node, &twin) == 0;
    riffle_twin_finish(&launch, was_taken);
    return was_taken ? 0 : set(runnable, node, given);
}
