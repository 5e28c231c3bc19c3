#include "interposer/preload/cuda/levers/reach.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/levers/arithmetic.h"
#include "interposer/preload/cuda/levers/graph_launches.h"
#include "interposer/preload/cuda/levers/own_kernels.h"
#include "interposer/preload/cuda/levers/repeats.h"
#include "interposer/preload/cuda/levers/streams.h"
#include "interposer/preload/cuda/levers/watched_copies.h"
#include "interposer/preload/cuda/twins.h"

#include <stdatomic.h>

static _Atomic uint32_t lasting_levers;
static _Atomic uint64_t launches, reached[RIFFLE_LEVERS];

void riffle_reach_note_lever(riffle_lever lever)
{
    lasting_levers |= 1U << lever;
}

void riffle_reach_collect(void)
{
    riffle_reach counts = {.launches = atomic_exchange(&launches, 0)};
    for (riffle_lever lever = 0; lever < RIFFLE_LEVERS; lever++)
        counts.reached[lever] = atomic_exchange(&reached[lever], 0);
    if (counts.launches > 0)
        riffle_record_write(RIFFLE_CHUNK_REACH, 0, "", &counts, sizeof counts);
}

/* A node is held back with its whole graph. */
static riffle_holding holding_of_nodes(void)
{
    uint32_t mode = riffle_own_work_begin();
    const riffle_own_kernels *own = riffle_own_kernels_find();
    riffle_own_work_end(mode);
    return own && own->gate && !riffle_run_token()->is_r1 ? RIFFLE_HELD_IN_ITS_TURN : RIFFLE_NEVER_HELD;
}

static uint32_t apply_levers(riffle_driver_launch *launch)
{
    const riffle_kernel *kernel = launch->kernel;
    if (kernel && !kernel->twin && riffle_starts_with(kernel->name, "riffle_"))
        return riffle_twin_submit(launch);
    riffle_copies_note_launch(launch);
    riffle_arithmetic_check(launch);
    riffle_holding holding =
        launch->kind == RIFFLE_LAUNCH_IN_NODE
            ? holding_of_nodes()
            : riffle_streams_note_work(launch->stream, kernel ? kernel->name : RIFFLE_GRAPH_NAME);
    launch->is_held_in_turn = holding != RIFFLE_NEVER_HELD;
    uint32_t status = launch->kind == RIFFLE_LAUNCH_OF_GRAPH
                          ? riffle_graph_submit(launch, holding == RIFFLE_HELD_NOW)
                          : riffle_repeats_submit(launch);
    const riffle_selection *selection = riffle_selection_get();
    if (selection && selection->awaits_launches && launch->kind != RIFFLE_LAUNCH_IN_NODE)
        riffle_driver.cuStreamSynchronize(launch->stream);
    if (status != 0 || launch->kind == RIFFLE_LAUNCH_OF_GRAPH)
        return status;
    uint32_t levers = lasting_levers | launch->is_held_in_turn << RIFFLE_LEVER_STREAMS |
                      launch->has_twin << RIFFLE_LEVER_TWINS;
    launches++;
    for (riffle_lever lever = 0; lever < RIFFLE_LEVERS; lever++)
        reached[lever] += levers >> lever & 1;
    return status;
}

uint32_t (*const riffle_launch_hook)(riffle_driver_launch *launch) = apply_levers;
