/* The program may destroy a graph once it is instantiated, so the steps are nodes of a clone. Any order that
 * keeps to the edges is one that the driver could take. */
#include "interposer/preload/cuda/levers/graph_steps.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/kernels.h"
#include "interposer/preload/cuda/levers/call_stacks.h"
#include "interposer/preload/cuda/levers/driver_memory.h"
#include "interposer/preload/cuda/levers/regions.h"
#include "interposer/preload/gpu/gpu.h"

#include <search.h>
#include <stdlib.h>

typedef struct riffle_step {
    void *node;
    uint32_t type; /* for DRIVER_NODE_GRAPH, `node` is a clone to destroy, whose nodes are steps of their own */
    const riffle_call_stack *origin;
} step;

typedef struct {
    uint64_t node; /* first, so that they sort as ids do */
    const riffle_call_stack *origin;
} captured_node;

static void *captured_nodes;

void *riffle_entry_by_handle(void **tree, const void *handle, size_t size)
{
    uint64_t key = (uintptr_t)handle,
             **found = riffle_record_need(tsearch(&key, tree, riffle_compare_site_ids));
    if (*found == &key)
        *(*found = riffle_record_need(calloc(1, size))) = key;
    return *found;
}

void riffle_steps_note_captured(void *stream)
{
    void **last = NULL;
    size_t count = 0;
    if (riffle_driver.cuStreamGetCaptureInfo_v3(stream, &(uint32_t){0}, NULL, NULL, &last, &(void *){NULL},
                                                &count) != 0 ||
        count != 1)
        return;
    void *node = *last;
    const riffle_call_stack *origin = riffle_call_stack_find();
    riffle_gpu_lock();
    ((captured_node *)riffle_entry_by_handle(&captured_nodes, node, sizeof(captured_node)))->origin = origin;
    riffle_gpu_unlock();
}

static void add_step(riffle_steps *steps, step added)
{
    if ((steps->count & (steps->count - 1)) == 0)
        steps->items = riffle_record_need(reallocarray(steps->items, 2 * steps->count + 1, sizeof added));
    steps->items[steps->count++] = added;
}

typedef struct {
    uint64_t handle; /* first, as above */
    size_t number;
} numbered_node;

static size_t number_of(void **numbers, const void *node)
{
    return ((numbered_node *)riffle_entry_by_handle(numbers, node, sizeof(numbered_node)))->number;
}

/* The caller frees its edges. */
static riffle_outline read_outline(void *graph, void *const *nodes, size_t node_count)
{
    size_t count = 0;
    void *numbers = NULL;
    for (size_t i = 0; i < node_count; i++)
        ((numbered_node *)riffle_entry_by_handle(&numbers, nodes[i], sizeof(numbered_node)))->number = i;
    riffle_driver.cuGraphGetEdges_v2(graph, NULL, NULL, NULL, &count);
    void **ends = riffle_record_need(calloc(2 * count + 1, sizeof *ends));
    uint64_t *kinds = riffle_record_need(calloc(count + 1, sizeof *kinds));
    riffle_edge *edges = riffle_record_need(calloc(count + 1, sizeof *edges));
    if (count > 0)
        riffle_driver.cuGraphGetEdges_v2(graph, ends, ends + count, kinds, &count);
    for (size_t i = 0; i < count; i++)
        edges[i] = (riffle_edge){number_of(&numbers, ends[i]), number_of(&numbers, ends[count + i])};
    tdestroy(numbers, free);
    free(ends);
    free(kinds);
    return (riffle_outline){node_count, count, edges};
}

static const riffle_call_stack *take_origin(void *node)
{
    captured_node **found = tfind(&(uint64_t){(uintptr_t)node}, &captured_nodes, riffle_compare_site_ids);
    const riffle_call_stack *origin = found ? (*found)->origin : NULL;
    /* The driver may give the handle to a node that was never captured. */
    if (found)
        (*found)->origin = NULL;
    return origin;
}

static void add_node(riffle_steps *steps, void *node, void *clone)
{
    step added = {.origin = take_origin(node)};
    void *child;
    if (riffle_driver.cuGraphNodeGetType(node, &added.type) != 0 ||
        riffle_driver.cuGraphNodeFindInClone(&added.node, node, clone) != 0)
        steps->obstacle = RIFFLE_UNREADABLE_GRAPH;
    else if (added.type == DRIVER_NODE_GRAPH && riffle_driver.cuGraphChildGraphNodeGetGraph(node, &child) == 0)
        riffle_steps_add_graph(steps, child);
    else if (added.type == DRIVER_NODE_KERNEL || added.type == DRIVER_NODE_COPY ||
             added.type == DRIVER_NODE_MEMSET)
        add_step(steps, added);
    else if (added.type != DRIVER_NODE_EMPTY)
        steps->obstacle = "its graph has other nodes than kernels, copies and memsets";
}

void riffle_steps_add_graph(riffle_steps *steps, void *graph)
{
    size_t count = 0;
    riffle_driver.cuGraphGetNodes(graph, NULL, &count);
    void **nodes = riffle_record_need(calloc(count + 1, sizeof *nodes)), *clone = NULL;
    size_t *order = riffle_record_need(calloc(count + 1, sizeof *order));
    if (count > 0)
        riffle_driver.cuGraphGetNodes(graph, nodes, &count);
    riffle_outline outline = read_outline(graph, nodes, count);
    steps->has_branches |=
        riffle_node_order(order, outline, steps->branching, riffle_mix(riffle_run_token()->seed, steps->count));
    if (riffle_driver.cuGraphClone(&clone, graph) == 0)
        add_step(steps, (step){clone, .type = DRIVER_NODE_GRAPH});
    else
        steps->obstacle = RIFFLE_UNREADABLE_GRAPH;
    for (size_t i = 0; i < count && !steps->obstacle; i++)
        add_node(steps, nodes[order[i]], clone);
    free(outline.edges);
    free(order);
    free(nodes);
}

void riffle_steps_free(riffle_steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i].type == DRIVER_NODE_GRAPH)
            riffle_driver.cuGraphDestroy(steps->items[i].node);
    free(steps->items);
    steps->items = NULL;
    steps->count = 0;
}

static void *handle_of(const driver_node *node)
{
    return node->function ? node->function : node->kernel;
}

const char *riffle_steps_find_obstacle(const riffle_steps *steps)
{
    const riffle_context *context = riffle_context_prepare();
    void *current = NULL;
    riffle_driver.cuCtxGetCurrent(&current);
    for (const step *each = steps->items; each < steps->items + steps->count; each++) {
        driver_node node = {0};
        if (each->type != DRIVER_NODE_KERNEL)
            continue;
        if (!context || riffle_driver.cuGraphKernelNodeGetParams_v2(each->node, &node) != 0 ||
            (node.context && node.context != current))
            return "its graph has kernels of another context";
        const riffle_kernel *kernel = riffle_kernels_find(context, handle_of(&node));
        if (steps->has_branches && kernel && kernel->traits & RIFFLE_TRAIT_WAITS)
            return "one of its kernels may wait for another branch of its graph";
        if (kernel && kernel->traits & RIFFLE_TRAIT_LAUNCHES)
            return "a kernel of its graph launches work itself";
    }
    return riffle_regions_obstacle();
}

static uint32_t submit_with_config(const riffle_driver_launch *launch, void *function, void **arguments,
                                   void **extra)
{
    return riffle_driver.cuLaunchKernelEx(launch->form, function, arguments, extra);
}

static uint32_t submit_kernel(const step *given, const riffle_driver_launch *graph)
{
    driver_node node = {0};
    driver_attribute cluster = {.id = DRIVER_LAUNCH_CLUSTER}, cooperative = {.id = DRIVER_LAUNCH_COOPERATIVE},
                     attributes[2];
    riffle_driver.cuGraphKernelNodeGetParams_v2(given->node, &node);
    riffle_driver.cuGraphKernelNodeGetAttribute(given->node, cluster.id, &cluster.value);
    riffle_driver.cuGraphKernelNodeGetAttribute(given->node, cooperative.id, &cooperative.value);
    driver_config config = {node.shape, graph->stream, attributes, 0};
    riffle_driver_launch launch = {.real = graph->real,
                                   .submit = submit_with_config,
                                   .form = &config,
                                   .handle = handle_of(&node),
                                   .shape = node.shape,
                                   .stream = graph->stream,
                                   .arguments = node.arguments,
                                   .extra = node.arguments ? NULL : node.extra,
                                   .origin = given->origin,
                                   .is_step = true};
    if (cluster.value.words[0])
        riffle_launch_take_attribute(&launch,
                                     memcpy(&attributes[config.attribute_count++], &cluster, sizeof cluster));
    if (cooperative.value.words[0])
        riffle_launch_take_attribute(
            &launch, memcpy(&attributes[config.attribute_count++], &cooperative, sizeof cooperative));
    return riffle_launch_pass(&launch);
}

static uint32_t submit_copy(void *node, void *stream)
{
    driver_copy_3d copy = {0};
    uint32_t status = riffle_driver.cuGraphMemcpyNodeGetParams(node, &copy);
    return status ? status : riffle_driver.cuMemcpy3DAsync_v2(&copy, stream);
}

static uint32_t submit_memset(void *node, void *stream)
{
    driver_memset set = {0};
    uint32_t status = riffle_driver.cuGraphMemsetNodeGetParams(node, &set);
    size_t pitch = set.height > 1 ? set.pitch : set.width * set.element_size;
    if (status != 0)
        return status;
    if (set.element_size == 1)
        return riffle_driver.cuMemsetD2D8Async(set.address, pitch, (uint8_t)set.value, set.width, set.height,
                                               stream);
    if (set.element_size == 2)
        return riffle_driver.cuMemsetD2D16Async(set.address, pitch, (uint16_t)set.value, set.width, set.height,
                                                stream);
    return riffle_driver.cuMemsetD2D32Async(set.address, pitch, set.value, set.width, set.height, stream);
}

uint32_t riffle_steps_submit(const riffle_steps *steps, const riffle_driver_launch *launch)
{
    uint32_t status = 0;
    for (const step *each = steps->items; status == 0 && each < steps->items + steps->count; each++)
        status = each->type == DRIVER_NODE_KERNEL   ? submit_kernel(each, launch)
                 : each->type == DRIVER_NODE_COPY   ? submit_copy(each->node, launch->stream)
                 : each->type == DRIVER_NODE_MEMSET ? submit_memset(each->node, launch->stream)
                                                    : 0;
    return status;
}
