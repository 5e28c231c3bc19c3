/* The program may destroy a graph once it is instantiated, so the steps are nodes of a clone. Any order that
 * keeps to the edges is one that the driver could take. */
#include "interposer/preload/cuda/levers/graph_steps.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/kernels.h"
#include "interposer/preload/cuda/levers/call_stacks.h"
#include "interposer/preload/cuda/levers/driver_memory.h"
#include "interposer/preload/cuda/levers/node_order.h"
#include "interposer/preload/cuda/levers/own_kernels.h"
#include "interposer/preload/cuda/levers/regions.h"
#include "interposer/preload/cuda/levers/repeats.h"
#include "interposer/preload/cuda/twins.h"
#include "interposer/preload/gpu/gpu.h"

#include <search.h>
#include <stdlib.h>

#define UNREADABLE "the driver would not copy its graph, as where that allocates memory or has conditions"

typedef struct {
    void *node;
    uint32_t type; /* for DRIVER_NODE_GRAPH, `node` is a clone to destroy, whose nodes are steps of their own */
    const riffle_call_stack *origin;
} step;

typedef struct {
    step *items;
    size_t count;
} step_list;

/* Launches take them in turn. */
enum { ORDERS = 2 };

typedef struct {
    uint64_t runnable; /* first, so that they sort as ids do */
    uint64_t launches, launches_in_steps;
    const char *obstacle;
    bool has_branches;
    step_list orders[ORDERS];
    void *last_end; /* an event; NULL for a graph that has never had steps */
} known_graph;

typedef struct {
    uint64_t node; /* likewise */
    const riffle_call_stack *origin;
} captured_node;

static void *runnables, *captured_nodes;

static bool repeats_launches(void)
{
    return riffle_selection_get() && riffle_selection_get()->most_repeats > 0;
}

static bool is_wanted(void)
{
    return riffle_driver_is_usable() && (repeats_launches() || riffle_run_token()->stream_turns > 0);
}

/* A new one is all zeros but for its key. */
static void *entry_of(void **tree, const void *handle, size_t size)
{
    uint64_t key = (uintptr_t)handle,
             **found = riffle_record_need(tsearch(&key, tree, riffle_compare_site_ids));
    if (*found == &key)
        *(*found = riffle_record_need(calloc(1, size))) = key;
    return *found;
}

static void note_captured(void *stream)
{
    void **last = NULL;
    size_t count = 0;
    if (!repeats_launches() ||
        riffle_driver.cuStreamGetCaptureInfo_v3(stream, &(uint32_t){0}, NULL, NULL, &last, &(void *){NULL},
                                                &count) != 0 ||
        count != 1)
        return;
    void *node = *last;
    const riffle_call_stack *origin = riffle_call_stack_find();
    riffle_gpu_lock();
    ((captured_node *)entry_of(&captured_nodes, node, sizeof(captured_node)))->origin = origin;
    riffle_gpu_unlock();
}

static void add_step(step_list *steps, step added)
{
    if ((steps->count & (steps->count - 1)) == 0)
        steps->items = riffle_record_need(reallocarray(steps->items, 2 * steps->count + 1, sizeof added));
    steps->items[steps->count++] = added;
}

static void give_up(known_graph *known, const char *obstacle)
{
    for (step_list *steps = known->orders; steps < known->orders + ORDERS; steps++) {
        for (size_t i = 0; i < steps->count; i++)
            if (steps->items[i].type == DRIVER_NODE_GRAPH)
                riffle_driver.cuGraphDestroy(steps->items[i].node);
        free(steps->items);
        *steps = (step_list){0};
    }
    known->obstacle = obstacle;
}

typedef struct {
    uint64_t handle; /* first, as above */
    size_t number;
} numbered_node;

static size_t number_of(void **numbers, const void *node)
{
    return ((numbered_node *)entry_of(numbers, node, sizeof(numbered_node)))->number;
}

/* The caller frees its edges. */
static riffle_outline read_outline(void *graph, void *const *nodes, size_t node_count)
{
    size_t count = 0;
    void *numbers = NULL;
    for (size_t i = 0; i < node_count; i++)
        ((numbered_node *)entry_of(&numbers, nodes[i], sizeof(numbered_node)))->number = i;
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

typedef struct {
    known_graph *known;
    step_list *steps;
    riffle_branching branching;
} graph_walk;

static void add_graph(const graph_walk *walk, void *graph);

static const riffle_call_stack *take_origin(void *node)
{
    captured_node **found = tfind(&(uint64_t){(uintptr_t)node}, &captured_nodes, riffle_compare_site_ids);
    const riffle_call_stack *origin = found ? (*found)->origin : NULL;
    /* The driver may give the handle to a node that was never captured. */
    if (found)
        (*found)->origin = NULL;
    return origin;
}

static void add_node(const graph_walk *walk, void *node, void *clone)
{
    step added = {.origin = take_origin(node)};
    void *child;
    if (riffle_driver.cuGraphNodeGetType(node, &added.type) != 0 ||
        riffle_driver.cuGraphNodeFindInClone(&added.node, node, clone) != 0)
        walk->known->obstacle = UNREADABLE;
    else if (added.type == DRIVER_NODE_GRAPH && riffle_driver.cuGraphChildGraphNodeGetGraph(node, &child) == 0)
        add_graph(walk, child);
    else if (added.type == DRIVER_NODE_KERNEL || added.type == DRIVER_NODE_COPY ||
             added.type == DRIVER_NODE_MEMSET)
        add_step(walk->steps, added);
    else if (added.type != DRIVER_NODE_EMPTY)
        walk->known->obstacle = "its graph has other nodes than kernels, copies and memsets";
}

static void add_graph(const graph_walk *walk, void *graph)
{
    size_t count = 0;
    riffle_driver.cuGraphGetNodes(graph, NULL, &count);
    void **nodes = riffle_record_need(calloc(count + 1, sizeof *nodes)), *clone = NULL;
    size_t *order = riffle_record_need(calloc(count + 1, sizeof *order));
    if (count > 0)
        riffle_driver.cuGraphGetNodes(graph, nodes, &count);
    riffle_outline outline = read_outline(graph, nodes, count);
    walk->known->has_branches |= riffle_node_order(order, outline, walk->branching,
                                                   riffle_mix(riffle_run_token()->seed, walk->steps->count));
    if (riffle_driver.cuGraphClone(&clone, graph) == 0)
        add_step(walk->steps, (step){clone, .type = DRIVER_NODE_GRAPH});
    else
        walk->known->obstacle = UNREADABLE;
    for (size_t i = 0; i < count && !walk->known->obstacle; i++)
        add_node(walk, nodes[order[i]], clone);
    free(outline.edges);
    free(order);
    free(nodes);
}

/* A program is written to be right in the order in which it made the nodes, so the opposite one tells most. */
static void note_instantiated(void *runnable, void *graph)
{
    if (!is_wanted())
        return;
    uint32_t mode = riffle_own_work_begin();
    known_graph *known = entry_of(&runnables, runnable, sizeof *known);
    /* A reset of the device takes graphs away with no word. */
    *known = (known_graph){.runnable = known->runnable};
    if (repeats_launches()) {
        add_graph(&(graph_walk){known, known->orders, RIFFLE_EARLIEST_BRANCH_FIRST}, graph);
    } else {
        add_graph(&(graph_walk){known, known->orders, RIFFLE_LATEST_BRANCH_FIRST}, graph);
        if (known->has_branches)
            add_graph(&(graph_walk){known, known->orders + 1, RIFFLE_ANY_BRANCH_FIRST}, graph);
        else
            known->obstacle = "it has only one order";
    }
    if (known->obstacle || riffle_driver.cuEventCreate(&known->last_end, DRIVER_EVENT_UNTIMED) != 0)
        give_up(known, known->obstacle ? known->obstacle : UNREADABLE);
    riffle_own_work_end(mode);
}

static void note_changed(void *runnable)
{
    if (!is_wanted())
        return;
    uint32_t mode = riffle_own_work_begin();
    give_up(entry_of(&runnables, runnable, sizeof(known_graph)), "its graph was updated");
    riffle_own_work_end(mode);
}

const struct riffle_graph_hooks riffle_graph_hooks = {note_captured, note_instantiated, note_changed};

static void *handle_of(const driver_node *node)
{
    return node->function ? node->function : node->kernel;
}

static const char *find_obstacle(const known_graph *known)
{
    const step_list *steps = known->orders;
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
        if (known->has_branches && kernel && kernel->traits & RIFFLE_TRAIT_WAITS)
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

static uint32_t submit_steps(const step_list *steps, const riffle_driver_launch *launch)
{
    uint32_t status = 0;
    for (const step *each = steps->items; status == 0 && each < steps->items + steps->count; each++)
        status = each->type == DRIVER_NODE_KERNEL   ? submit_kernel(each, launch)
                 : each->type == DRIVER_NODE_COPY   ? submit_copy(each->node, launch->stream)
                 : each->type == DRIVER_NODE_MEMSET ? submit_memset(each->node, launch->stream)
                                                    : 0;
    return status;
}

/* Counts the launch. NULL where it is to run whole. */
static const step_list *choose_steps(known_graph *known, bool is_held_back)
{
    uint64_t earlier = known->launches++;
    if (!known->obstacle && earlier == 0)
        known->obstacle = known->last_end ? find_obstacle(known) : UNREADABLE;
    if (repeats_launches())
        return !known->obstacle && riffle_repeats_are_due(earlier) ? known->orders : NULL;
    if (is_held_back && known->obstacle && known->has_branches)
        riffle_record_say(RIFFLE_CHUNK_NOTE, "other orders of the branches in a launch, since %s",
                          known->obstacle);
    return is_held_back && !known->obstacle ? &known->orders[known->launches_in_steps++ % ORDERS] : NULL;
}

/* The launches of one graph follow each other, even in different streams. */
uint32_t riffle_graph_submit(riffle_driver_launch *launch, bool is_held_back)
{
    if (!is_wanted())
        return riffle_twin_submit(launch);
    uint32_t mode = riffle_own_work_begin();
    known_graph *known = entry_of(&runnables, launch->handle, sizeof *known);
    const step_list *steps = choose_steps(known, is_held_back);
    launch->obstacle = known->obstacle;
    bool is_first = known->launches == 1;
    void *last_end = known->last_end;
    riffle_own_work_end(mode);
    if (last_end)
        riffle_driver.cuStreamWaitEvent(launch->stream, last_end, 0);
    uint32_t status = steps      ? submit_steps(steps, launch)
                      : is_first ? riffle_repeats_submit(launch)
                                 : riffle_twin_submit(launch);
    if (last_end)
        riffle_driver.cuEventRecord(last_end, launch->stream);
    return status;
}

static uint32_t destroy(riffle_hooked real, void *runnable)
{
    if (is_wanted()) {
        uint32_t mode = riffle_own_work_begin();
        known_graph *known = entry_of(&runnables, runnable, sizeof *known);
        give_up(known, NULL);
        if (known->last_end)
            riffle_driver.cuEventDestroy_v2(known->last_end);
        *known = (known_graph){.runnable = known->runnable};
        riffle_own_work_end(mode);
    }
    return RIFFLE_CALL_DRIVER(real, (void *), runnable);
}

/* The changes that graphs.c has no need to see. A function with fewer parameters takes no harm from more. */
static uint32_t change(riffle_hooked real, void *runnable, void *node, uint64_t third, void *fourth)
{
    note_changed(runnable);
    return RIFFLE_CALL_DRIVER(real, (void *, void *, uint64_t, void *), runnable, node, third, fourth);
}

RIFFLE_HOOK(cuGraphExecMemcpyNodeSetParams, 10020, change,
            (void *runnable, void *node, uint64_t copy, void *context), (runnable, node, copy, context))
RIFFLE_HOOK(cuGraphExecMemsetNodeSetParams, 10020, change,
            (void *runnable, void *node, uint64_t set, void *context), (runnable, node, set, context))
RIFFLE_HOOK(cuGraphNodeSetEnabled, 11060, change, (void *runnable, void *node, uint32_t is_enabled),
            (runnable, node, is_enabled, NULL))
RIFFLE_HOOK(cuGraphExecDestroy, 10000, destroy, (void *runnable), (runnable))
