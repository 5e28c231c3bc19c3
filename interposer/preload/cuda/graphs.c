/* Captured and hand-built graphs alike. A graph holds twins only while the driver instantiates it, so the
 * program always finds its own kernels and arguments there. */
#include "interposer/preload/cuda/launches.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/cuda/kernels.h"
#include "interposer/preload/gpu/gpu.h"

#include <stdlib.h>
#include <string.h>

typedef struct swapped_node swapped_node;

struct swapped_node {
    swapped_node *next;
    void *node;
    driver_node original;
    void *arguments[]; /* and behind them their values, since the node's own are gone once it changes */
};

/* A launch's `form`. */
typedef struct {
    void *node;
    const driver_node *given;
    swapped_node **swapped;           /* for a node of a graph that the driver is about to read */
    void *runnable;                   /* for one that is changed in an instantiated graph */
    const driver_any_node *enclosing; /* where `given` is part of one */
} node_form;

/* A kernel node runs in the context that it was made in, whichever is current now. */
static uint32_t pass_node(riffle_hooked real, riffle_submit *submit, const node_form *form)
{
    const driver_node *given = form->given;
    driver_node own = {0};
    riffle_driver.cuGraphKernelNodeGetParams_v2(form->node, &own);
    riffle_driver_launch launch = {.kind = RIFFLE_LAUNCH_IN_NODE,
                                   .real = real,
                                   .submit = submit,
                                   .form = form,
                                   .handle = given->function ? given->function : given->kernel,
                                   .shape = given->shape,
                                   .arguments = given->arguments,
                                   .extra = given->extra,
                                   .context = own.context};
    static const uint32_t ids[] = {DRIVER_LAUNCH_CLUSTER, DRIVER_LAUNCH_COOPERATIVE, DRIVER_LAUNCH_UPDATABLE};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        driver_attribute attribute = {.id = ids[i]};
        if (riffle_driver.cuGraphKernelNodeGetAttribute(form->node, ids[i], &attribute.value) == 0)
            riffle_launch_take_attribute(&launch, &attribute);
    }
    return riffle_launch_pass(&launch);
}

static uint32_t submit_by_swapping(const riffle_driver_launch *launch, void *function, void **arguments,
                                   void **extra)
{
    const node_form *form = launch->form;
    if (function == launch->handle)
        return 0;
    const riffle_parameter *parameters = launch->kernel->parameters;
    size_t count = launch->kernel->parameter_count,
           size = count ? parameters[count - 1].offset + parameters[count - 1].size : 0;
    swapped_node *kept = riffle_record_need(malloc(sizeof *kept + count * sizeof(void *) + size));
    *kept = (swapped_node){*form->swapped, form->node, *form->given};
    kept->original.arguments = kept->arguments;
    kept->original.extra = NULL;
    for (size_t i = 0; i < count; i++)
        arguments[i] = kept->arguments[i] =
            memcpy((char *)(kept->arguments + count) + parameters[i].offset, arguments[i], parameters[i].size);
    *form->swapped = kept;
    return riffle_driver.cuGraphKernelNodeSetParams_v2(
        form->node, &(driver_node){function, launch->shape, arguments, extra, NULL, NULL});
}

/* The driver gives out the graphs inside a conditional node only as it makes the node. */
typedef struct conditional {
    struct conditional *next;
    void *node;
    uint32_t count;
    void **bodies; /* the driver's array, which lasts as long as the node */
} conditional;

static conditional *conditionals;

static conditional *find_conditional(void *node)
{
    conditional *found = conditionals;
    while (found && found->node != node)
        found = found->next;
    return found;
}

/* The older form takes no harm from a last word. */
static uint32_t add_node(riffle_hooked real, const driver_any_node *given, void **made, void *graph,
                         void *after, void *fourth, void *fifth)
{
    uint32_t status = RIFFLE_CALL_DRIVER(real, (void **, void *, void *, void *, void *, const void *), made,
                                         graph, after, fourth, fifth, given);
    if (status != 0 || given->type != DRIVER_NODE_CONDITIONAL || !riffle_driver_is_usable())
        return status;
    riffle_gpu_lock();
    conditional *entry = find_conditional(*made);
    if (!entry) {
        entry = riffle_record_need(malloc(sizeof *entry));
        *entry = (conditional){.next = conditionals, .node = *made};
        conditionals = entry;
    }
    entry->count = given->conditional.count;
    entry->bodies = given->conditional.bodies;
    riffle_gpu_unlock();
    return status;
}

RIFFLE_HOOK(cuGraphAddNode, 12020, add_node, (void **made, void *graph, void *after, void *count, void *given),
            (given, made, graph, after, count, given))
RIFFLE_HOOK(cuGraphAddNode_v2, 12030, add_node,
            (void **made, void *graph, void *after, void *edges, void *count, void *given),
            (given, made, graph, after, edges, count))

static void swap_graph(swapped_node **swapped, riffle_hooked real, void *graph);

static void swap_bodies(swapped_node **swapped, riffle_hooked real, void *node)
{
    riffle_gpu_lock();
    const conditional *found = find_conditional(node);
    riffle_gpu_unlock();
    for (uint32_t i = 0; found && i < found->count; i++)
        swap_graph(swapped, real, found->bodies[i]);
    if (!found)
        riffle_record_say(RIFFLE_CHUNK_GAP, "the kernels inside a conditional node that riffle did not see "
                                            "made; make it with cudaGraphAddNode");
}

static void swap_graph(swapped_node **swapped, riffle_hooked real, void *graph)
{
    size_t count = 0;
    if (!graph || !riffle_driver_is_usable() || riffle_driver.cuGraphGetNodes(graph, NULL, &count) != 0 ||
        count == 0)
        return;
    void **nodes = riffle_record_need(calloc(count, sizeof *nodes)), *child;
    riffle_driver.cuGraphGetNodes(graph, nodes, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t type = UINT32_MAX;
        driver_node original = {0};
        riffle_driver.cuGraphNodeGetType(nodes[i], &type);
        if (type == DRIVER_NODE_KERNEL && riffle_driver.cuGraphKernelNodeGetParams_v2(nodes[i], &original) == 0)
            pass_node(real, submit_by_swapping,
                      &(node_form){.node = nodes[i], .given = &original, .swapped = swapped});
        else if (type == DRIVER_NODE_GRAPH &&
                 riffle_driver.cuGraphChildGraphNodeGetGraph(nodes[i], &child) == 0)
            swap_graph(swapped, real, child);
        else if (type == DRIVER_NODE_CONDITIONAL)
            swap_bodies(swapped, real, nodes[i]);
    }
    free(nodes);
}

/* Every call that reads a whole graph takes at most five words. */
static uint32_t take_graph(riffle_hooked real, void *graph, void *first, void *second, const void *third,
                           void *fourth, size_t fifth)
{
    swapped_node *swapped = NULL;
    swap_graph(&swapped, real, graph);
    if (swapped)
        riffle_record_say(
            RIFFLE_CHUNK_NOTE,
            "a new order for each launch of one graph: its kernels get theirs when it is instantiated");
    uint32_t status = RIFFLE_CALL_DRIVER(real, (void *, void *, const void *, void *, size_t), first, second,
                                         third, fourth, fifth);
    for (swapped_node *next; swapped; swapped = next) {
        next = swapped->next;
        riffle_driver.cuGraphKernelNodeSetParams_v2(swapped->node, &swapped->original);
        free(swapped);
    }
    return status;
}

static uint32_t instantiate(riffle_hooked real, void **made, void *graph, void *third, void *fourth,
                            size_t fifth)
{
    uint32_t status = take_graph(real, graph, made, graph, third, fourth, fifth);
    if (status == 0)
        riffle_graph_hooks.note_instantiated(*made, graph);
    return status;
}

static uint32_t update(riffle_hooked real, void *graph, void *runnable, void *second, const void *third,
                       void *fourth)
{
    riffle_graph_hooks.note_changed(runnable);
    return take_graph(real, graph, runnable, second, third, fourth, 0);
}

RIFFLE_HOOK(cuGraphInstantiate, 10000, instantiate,
            (void *made, void *graph, void *culprit, void *log, size_t room), (made, graph, culprit, log, room))
RIFFLE_HOOK(cuGraphInstantiate_v2, 11000, instantiate,
            (void *made, void *graph, void *culprit, void *log, size_t room), (made, graph, culprit, log, room))
RIFFLE_HOOK(cuGraphInstantiateWithFlags, 11040, instantiate, (void *made, void *graph, void *flags),
            (made, graph, flags, NULL, 0))
RIFFLE_STREAM_HOOK(cuGraphInstantiateWithParams, _ptsz, 12000, instantiate,
                   (void *made, void *graph, void *settings), (made, graph, settings, NULL, 0))
RIFFLE_HOOK(cuGraphExecUpdate, 10020, update, (void *runnable, void *graph, void *culprit, void *outcome),
            (graph, runnable, graph, culprit, outcome))
RIFFLE_HOOK(cuGraphExecUpdate_v2, 12000, update, (void *runnable, void *graph, void *outcome),
            (graph, runnable, graph, outcome, NULL))
RIFFLE_HOOK(cuGraphExecChildGraphNodeSetParams, 11010, update, (void *runnable, void *node, void *graph),
            (graph, runnable, node, graph, NULL))

static uint32_t submit_by_setting(const riffle_driver_launch *launch, void *function, void **arguments,
                                  void **extra)
{
    const node_form *form = launch->form;
    driver_any_node changed = form->enclosing ? *form->enclosing : (driver_any_node){.kernel = *form->given};
    if (function != launch->handle)
        changed.kernel = (driver_node){function, launch->shape, arguments, extra, NULL, NULL};
    return RIFFLE_CALL_DRIVER(launch->real, (void *, void *, void *), form->runnable, form->node,
                              form->enclosing ? (void *)&changed : &changed.kernel);
}

/* The older form of a node's parameters is the start of the newer. */
static uint32_t set_kernel_node(riffle_hooked real, void *runnable, void *node, const void *given, size_t size)
{
    driver_node whole = {0};
    riffle_graph_hooks.note_changed(runnable);
    if (!given || !node || !riffle_driver_is_usable())
        return RIFFLE_CALL_DRIVER(real, (void *, void *, const void *), runnable, node, given);
    return pass_node(real, submit_by_setting,
                     &(node_form){.node = node, .given = memcpy(&whole, given, size), .runnable = runnable});
}

static uint32_t set_any_node(riffle_hooked real, void *runnable, void *node, const driver_any_node *given)
{
    riffle_graph_hooks.note_changed(runnable);
    if (given && node && given->type == DRIVER_NODE_KERNEL && riffle_driver_is_usable())
        return pass_node(
            real, submit_by_setting,
            &(node_form){.node = node, .given = &given->kernel, .runnable = runnable, .enclosing = given});
    return take_graph(real, given && given->type == DRIVER_NODE_GRAPH ? given->graph : NULL, runnable, node,
                      given, NULL, 0);
}

RIFFLE_HOOK(cuGraphExecKernelNodeSetParams, 10010, set_kernel_node,
            (void *runnable, void *node, const void *given),
            (runnable, node, given, offsetof(driver_node, kernel)))
RIFFLE_HOOK(cuGraphExecKernelNodeSetParams_v2, 12000, set_kernel_node,
            (void *runnable, void *node, const void *given), (runnable, node, given, sizeof(driver_node)))
RIFFLE_HOOK(cuGraphExecNodeSetParams, 12020, set_any_node,
            (void *runnable, void *node, const driver_any_node *given), (runnable, node, given))
