/* The program may destroy a graph once it is instantiated, so the steps are nodes of a clone. Any order that
 * keeps to the edges is one that the driver could take. */
#include "interposer/preload/cuda/levers/graph_steps.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/kernels.h"
#include "interposer/preload/cuda/levers/call_stacks.h"
#include "interposer/preload/cuda/levers/driver_memory.h"
#include "interposer/preload/cuda/levers/own_kernels.h"
#include "interposer/preload/cuda/levers/regions.h"
#include "interposer/preload/gpu/gpu.h"

#include <search.h>
#include <stdlib.h>

#define UNREADABLE "the driver would not copy its graph, as where that allocates memory or has conditions"

typedef struct {
    void *node;
    uint32_t type; /* for DRIVER_NODE_GRAPH, `node` is a clone to destroy, whose nodes are steps of their own */
    const riffle_call_stack *origin;
} step;

struct riffle_graph_steps {
    uint64_t runnable; /* first, so that they sort as ids do */
    uint64_t launches;
    const char *obstacle;
    bool has_branches;
    step *items;
    size_t count;
};

typedef struct {
    uint64_t node; /* likewise */
    const riffle_call_stack *origin;
} captured_node;

static void *runnables, *captured_nodes;

static bool is_wanted(void)
{
    return riffle_driver_is_usable() && riffle_selection_get() && riffle_selection_get()->most_repeats > 0;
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
    if (!is_wanted() ||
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

static void add_step(riffle_graph_steps *steps, step added)
{
    if ((steps->count & (steps->count - 1)) == 0)
        steps->items = riffle_record_need(reallocarray(steps->items, 2 * steps->count + 1, sizeof added));
    steps->items[steps->count++] = added;
}

static void give_up(riffle_graph_steps *steps, const char *obstacle)
{
    for (const step *each = steps->items; each < steps->items + steps->count; each++)
        if (each->type == DRIVER_NODE_GRAPH)
            riffle_driver.cuGraphDestroy(each->node);
    free(steps->items);
    *steps = (riffle_graph_steps){steps->runnable, steps->launches, .obstacle = obstacle};
}

typedef struct {
    riffle_graph_steps *steps;
    void *clone, *added, *last; /* the second is a tree of nodes */
} graph_walk;

static void add_graph(riffle_graph_steps *steps, void *graph);
static void add_node(graph_walk *walk, void *node);

static void add_dependencies(graph_walk *walk, void *node)
{
    size_t count = 0;
    bool follows_last = false;
    if (riffle_driver.cuGraphNodeGetDependencies_v2(node, NULL, NULL, &count) != 0)
        walk->steps->obstacle = UNREADABLE;
    void **before = riffle_record_need(calloc(count + 1, sizeof *before));
    uint64_t *edges = riffle_record_need(calloc(count + 1, sizeof *edges));
    if (count > 0 && riffle_driver.cuGraphNodeGetDependencies_v2(node, before, edges, &count) != 0)
        walk->steps->obstacle = UNREADABLE;
    for (size_t i = 0; i < count; i++)
        add_node(walk, before[i]);
    for (size_t i = 0; i < count; i++)
        follows_last |= before[i] == walk->last;
    walk->steps->has_branches |= walk->last && !follows_last;
    free(before);
    free(edges);
}

static void add_node(graph_walk *walk, void *node)
{
    if (walk->steps->obstacle || tfind(&(uint64_t){(uintptr_t)node}, &walk->added, riffle_compare_site_ids))
        return;
    entry_of(&walk->added, node, sizeof(uint64_t));
    add_dependencies(walk, node);
    walk->last = node;
    captured_node *captured = entry_of(&captured_nodes, node, sizeof *captured);
    step added = {.origin = captured->origin};
    /* The driver may give the handle to a node that was never captured. */
    captured->origin = NULL;
    void *child;
    if (riffle_driver.cuGraphNodeGetType(node, &added.type) != 0 ||
        riffle_driver.cuGraphNodeFindInClone(&added.node, node, walk->clone) != 0)
        walk->steps->obstacle = UNREADABLE;
    else if (added.type == DRIVER_NODE_GRAPH && riffle_driver.cuGraphChildGraphNodeGetGraph(node, &child) == 0)
        add_graph(walk->steps, child);
    else if (added.type == DRIVER_NODE_KERNEL || added.type == DRIVER_NODE_COPY ||
             added.type == DRIVER_NODE_MEMSET)
        add_step(walk->steps, added);
    else if (added.type != DRIVER_NODE_EMPTY)
        walk->steps->obstacle = "its graph has other nodes than kernels, copies and memsets";
}

static void add_graph(riffle_graph_steps *steps, void *graph)
{
    graph_walk walk = {.steps = steps};
    size_t count = 0;
    if (riffle_driver.cuGraphGetNodes(graph, NULL, &count) != 0 ||
        riffle_driver.cuGraphClone(&walk.clone, graph) != 0) {
        steps->obstacle = UNREADABLE;
        return;
    }
    add_step(steps, (step){walk.clone, .type = DRIVER_NODE_GRAPH});
    void **nodes = riffle_record_need(calloc(count + 1, sizeof *nodes));
    if (count > 0)
        riffle_driver.cuGraphGetNodes(graph, nodes, &count);
    for (size_t i = 0; i < count; i++)
        add_node(&walk, nodes[i]);
    tdestroy(walk.added, free);
    free(nodes);
}

static void note_instantiated(void *runnable, void *graph)
{
    if (!is_wanted())
        return;
    uint32_t mode = riffle_own_work_begin();
    riffle_graph_steps *steps = entry_of(&runnables, runnable, sizeof *steps);
    give_up(steps, NULL);
    steps->launches = 0;
    add_graph(steps, graph);
    if (steps->obstacle)
        give_up(steps, steps->obstacle);
    riffle_own_work_end(mode);
}

static void note_changed(void *runnable)
{
    if (!is_wanted())
        return;
    uint32_t mode = riffle_own_work_begin();
    give_up(entry_of(&runnables, runnable, sizeof(riffle_graph_steps)),
            "its graph was updated before its first launch");
    riffle_own_work_end(mode);
}

const struct riffle_graph_hooks riffle_graph_hooks = {note_captured, note_instantiated, note_changed};

static void *handle_of(const driver_node *node)
{
    return node->function ? node->function : node->kernel;
}

static const char *find_obstacle(const riffle_graph_steps *steps)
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
    }
    return riffle_regions_obstacle();
}

const riffle_graph_steps *riffle_graph_steps_find(uint64_t *earlier_launches, riffle_driver_launch *launch)
{
    uint32_t mode = riffle_own_work_begin();
    riffle_graph_steps *steps = entry_of(&runnables, launch->handle, sizeof *steps);
    const char *obstacle = steps->count == 0 && !steps->obstacle ? UNREADABLE : steps->obstacle;
    if (!obstacle && steps->launches == 0)
        obstacle = steps->obstacle = find_obstacle(steps);
    *earlier_launches = steps->launches++;
    riffle_own_work_end(mode);
    launch->obstacle = obstacle;
    return obstacle ? NULL : steps;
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
                                   .origin = given->origin};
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

uint32_t riffle_graph_steps_submit(const riffle_graph_steps *steps, const riffle_driver_launch *launch)
{
    uint32_t status = 0;
    for (const step *each = steps->items; status == 0 && each < steps->items + steps->count; each++)
        status = each->type == DRIVER_NODE_KERNEL   ? submit_kernel(each, launch)
                 : each->type == DRIVER_NODE_COPY   ? submit_copy(each->node, launch->stream)
                 : each->type == DRIVER_NODE_MEMSET ? submit_memset(each->node, launch->stream)
                                                    : 0;
    return status;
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
RIFFLE_HOOK(cuGraphExecDestroy, 10000, change, (void *runnable), (runnable, NULL, 0, NULL))
