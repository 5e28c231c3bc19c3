#include "interposer/preload/cuda/levers/graph_launches.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/levers/graph_steps.h"
#include "interposer/preload/cuda/levers/own_kernels.h"
#include "interposer/preload/cuda/levers/repeats.h"
#include "interposer/preload/cuda/twins.h"

/* Launches take them in turn. */
enum { ORDERS = 2 };

typedef struct {
    uint64_t runnable; /* first, so that they sort as ids do */
    uint64_t launches, launches_in_steps;
    const char *obstacle;
    riffle_steps orders[ORDERS];
    void *last_end; /* an event; NULL for a graph that has never had steps */
} known_graph;

static void *runnables;

static bool repeats_launches(void)
{
    return riffle_selection_get() && riffle_selection_get()->most_repeats > 0;
}

/* Steps that one trial has made must follow their graph through the next, whatever its token. */
static bool is_wanted(void)
{
    return riffle_driver_is_usable() &&
           (runnables || repeats_launches() || riffle_run_token()->stream_turns > 0);
}

static known_graph *find_graph(const void *runnable)
{
    return riffle_entry_by_handle(&runnables, runnable, sizeof(known_graph));
}

static void give_up(known_graph *known, const char *obstacle)
{
    for (uint32_t i = 0; i < ORDERS; i++)
        riffle_steps_free(&known->orders[i]);
    known->obstacle = obstacle;
}

static void note_captured(void *stream)
{
    if (repeats_launches())
        riffle_steps_note_captured(stream);
}

/* A program is written to be right in the order in which it made the nodes, so the opposite one tells most. */
static void note_instantiated(void *runnable, void *graph)
{
    if (!is_wanted())
        return;
    uint32_t mode = riffle_own_work_begin();
    known_graph *known = find_graph(runnable);
    /* A reset of the device takes graphs away with no word. */
    *known = (known_graph){.runnable = known->runnable,
                           .orders = {{.branching = repeats_launches() ? RIFFLE_EARLIEST_BRANCH_FIRST
                                                                       : RIFFLE_LATEST_BRANCH_FIRST},
                                      {.branching = RIFFLE_ANY_BRANCH_FIRST}}};
    riffle_steps *first = &known->orders[0], *second = &known->orders[1];
    riffle_steps_add_graph(first, graph);
    if (!repeats_launches() && first->has_branches)
        riffle_steps_add_graph(second, graph);
    if (first->obstacle || second->obstacle)
        give_up(known, first->obstacle ? first->obstacle : second->obstacle);
    else if (!repeats_launches() && !first->has_branches)
        give_up(known, "it has only one order");
    else
        riffle_driver.cuEventCreate(&known->last_end, DRIVER_EVENT_UNTIMED);
    riffle_own_work_end(mode);
}

static void note_changed(void *runnable)
{
    if (!is_wanted())
        return;
    uint32_t mode = riffle_own_work_begin();
    give_up(find_graph(runnable), "its graph was updated");
    riffle_own_work_end(mode);
}

const struct riffle_graph_hooks riffle_graph_hooks = {note_captured, note_instantiated, note_changed};

/* Counts the launch. NULL where it is to run whole. */
static const riffle_steps *choose_steps(known_graph *known, bool is_held_back)
{
    uint64_t earlier = known->launches++;
    if (!known->obstacle && earlier == 0)
        known->obstacle = known->last_end ? riffle_steps_find_obstacle(known->orders) : RIFFLE_UNREADABLE_GRAPH;
    if (repeats_launches())
        return !known->obstacle && riffle_repeats_are_due(earlier) ? known->orders : NULL;
    if (is_held_back && known->obstacle && known->orders[0].has_branches)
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
    known_graph *known = find_graph(launch->handle);
    const riffle_steps *steps = choose_steps(known, is_held_back);
    launch->obstacle = known->obstacle;
    bool is_first = known->launches == 1;
    void *last_end = known->last_end;
    riffle_own_work_end(mode);
    if (last_end)
        riffle_driver.cuStreamWaitEvent(launch->stream, last_end, 0);
    uint32_t status = steps      ? riffle_steps_submit(steps, launch)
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
        known_graph *known = find_graph(runnable);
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
