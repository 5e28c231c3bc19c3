#include "interposer/preload/cuda/levers/arithmetic.h"

#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/levers/driver_memory.h"
#include "interposer/preload/cuda/levers/lasting_work.h"
#include "interposer/preload/cuda/levers/repeats.h"
#include "interposer/preload/cuda/levers/snapshots.h"
#include "interposer/preload/cuda/twin_modules.h"
#include "interposer/preload/cuda/twins.h"

#include <string.h>

/* A check waits for all work, so none may be waiting for what the program has yet to do. */
static bool can_wait_for_all(const riffle_driver_launch *launch)
{
    static void *waiting_stream;
    static uint32_t waiting_streams;
    if (launch->kernel->traits & RIFFLE_TRAIT_WAITS) {
        waiting_streams += waiting_streams == 0 || launch->stream != waiting_stream;
        waiting_stream = launch->stream;
        return false;
    }
    return waiting_streams == 0 || (waiting_streams == 1 && launch->stream == waiting_stream);
}

/* Another thread, such as a data loader's, may be filling pinned memory meanwhile, and restoring would undo
 * that. So it is saved only for a kernel that is given some. */
static bool may_reach_pinned(const riffle_driver_launch *launch)
{
    const riffle_kernel *kernel = launch->kernel;
    for (uint32_t i = 0; launch->arguments && i < kernel->parameter_count; i++)
        for (size_t at = 0; at + sizeof(uint64_t) <= kernel->parameters[i].size; at += sizeof(uint64_t)) {
            uint64_t word;
            uint32_t memory = 0;
            memcpy(&word, (const char *)launch->arguments[i] + at, sizeof word);
            riffle_driver.cuPointerGetAttributes(1, (uint32_t[]){DRIVER_POINTER_MEMORY}, (void *[]){&memory},
                                                 word);
            if (memory == DRIVER_ON_HOST)
                return true;
        }
    return !launch->arguments;
}

/* Of what the launch writes; 0 where it fails. */
static uint64_t digest_of(riffle_snapshot *snapshot, const riffle_driver_launch *launch, bool as_twin)
{
    riffle_changes changes;
    bool is_launched = as_twin ? riffle_twin_submit_aside(launch, 0, (riffle_exactness){0})
                               : launch->submit(launch, launch->handle, launch->arguments, launch->extra) == 0;
    return riffle_snapshot_restore(snapshot, &changes) && is_launched ? changes.placed | 1 : 0;
}

/* Where either varies by itself, the kernel has a race, which its twin must stay to find. */
static bool rounds_otherwise(const riffle_driver_launch *launch)
{
    riffle_snapshot snapshot;
    if (!riffle_stream_drains_soon(launch->stream) ||
        riffle_snapshot_take(&snapshot, launch, !may_reach_pinned(launch)))
        return false;
    uint64_t own = digest_of(&snapshot, launch, false), twins = digest_of(&snapshot, launch, true);
    bool differs = own && twins && own != twins && digest_of(&snapshot, launch, false) == own &&
                   digest_of(&snapshot, launch, true) == twins;
    riffle_snapshot_free(&snapshot);
    return differs;
}

/* In a plain rerun other threads may be writing to the memory that a check restores. A step of a graph must
 * run as it does in the whole graph, which is never checked. */
void riffle_arithmetic_check(const riffle_driver_launch *launch)
{
    riffle_kernel *kernel = launch->kernel;
    if (!kernel || launch->kind != RIFFLE_LAUNCH_IN_STREAM || launch->is_step ||
        riffle_run_token()->config == RIFFLE_CONFIG_REPEAT ||
        !(kernel->is_unchecked || kernel->traits & RIFFLE_TRAIT_WAITS))
        return;
    uint32_t mode = riffle_own_work_begin();
    if (can_wait_for_all(launch) && kernel->twin && riffle_repeats_are_due(kernel->checked_launches++))
        riffle_twin_module_judge(kernel, rounds_otherwise(launch));
    riffle_own_work_end(mode);
}
