/* The runtime behind RIFFLE_LAUNCH. The GPU's lock is held from one call to the other, so that no other launch
 * comes between a kernel and the words that announce it. */
#include "interposer/preload/marks/marks.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/usage.h"
#include "interposer/preload/gpu/gpu.h"

#include <inttypes.h>
#include <stdio.h>

/* Most launches spread their blocks over longer than a short block runs, so that a later block really sees an
 * earlier one's work. One in four keeps them close, since a lost update needs overlap. */
static const uint32_t windows_ns[] = {120000, 120000, 120000, 4000};

/* An error that the program has yet to collect would hide, or pass for, this launch's own. */
static _Thread_local bool can_see_launch_error;

static uint64_t site_of(const riffle_launch *launch)
{
    return riffle_mix_text(riffle_mix(riffle_shape_key(&launch->shape), launch->line), basename(launch->file));
}

static riffle_gpu_log reserve_log(uint32_t *count, riffle_gpu *gpu, uint64_t items)
{
    uint64_t stride = (items - 1) / RIFFLE_LONGEST_ORDER + 1;
    *count = (uint32_t)((items - 1) / stride + 1);
    if (items < 2 || stride > UINT32_MAX || gpu->arrival_words_used + 1 + *count > RIFFLE_GPU_ARRIVAL_WORDS)
        return (riffle_gpu_log){0, 0};
    riffle_gpu_log log = {gpu->arrival_words_used, (uint32_t)stride};
    gpu->arrival_words_used += 1 + *count;
    return log;
}

static void trace(riffle_gpu_launch *words, riffle_gpu *gpu, const riffle_launch *launch, uint64_t given_blocks)
{
    riffle_traced_launch *traced = riffle_open_launch.trace = &gpu->traced[gpu->traced_count++];
    snprintf(traced->site, sizeof traced->site, "%.128s (%.64s:%" PRIu32 ", %" PRIu64 " block%s)", launch->name,
             basename(launch->file), launch->line, given_blocks, given_blocks == 1 ? "" : "s");
    traced->moves_lanes = words->moves_lanes;
    uint64_t unit = words->moves_lanes ? 1 : RIFFLE_WARP;
    uint64_t warps = (riffle_geometry_volume(launch->shape.block) + unit - 1) / unit;
    words->blocks = traced->blocks =
        reserve_log(&traced->block_count, gpu, riffle_geometry_volume(launch->shape.grid));
    words->warps = traced->warps = reserve_log(&traced->warp_count, gpu, warps);
}

/* A stream's launches follow one another, so each stream can rewrite one slot. Returns NULL, having added the
 * slot to the launch's shape, or why it can have none. */
static const char *assign_slot(riffle_launch *launch, riffle_gpu *gpu, const riffle_gpu_backend *backend,
                               const riffle_launch_limits *limits)
{
    if (limits->is_captured)
        return "it is launched from a graph";
    uint32_t slot = 0;
    while (slot < gpu->slots_used && gpu->slot_streams[slot] != limits->stream_id)
        slot++;
    if (slot == RIFFLE_GPU_LAUNCH_SLOTS)
        return "the run uses too many streams";

    uint64_t shared = riffle_shared_with_slot(launch->shape.shared, slot);
    uint32_t threads = (uint32_t)riffle_geometry_volume(launch->shape.block);
    /* A kernel whose blocks wait for each other must keep as many of them resident. */
    if (limits->most_threads && (shared > limits->most_shared ||
                                 backend->resident_blocks(launch->kernel, threads, shared) <
                                     backend->resident_blocks(launch->kernel, threads, launch->shape.shared)))
        return "it has no shared memory to spare";

    gpu->slot_streams[slot] = limits->stream_id;
    gpu->slots_used += slot == gpu->slots_used;
    launch->shape.shared = shared;
    return NULL;
}

void riffle_launch_begin(riffle_launch *launch, const riffle_gpu_backend *backend)
{
    const riffle_token *token = riffle_run_token();
    riffle_gpu_lock();
    can_see_launch_error = false;
    riffle_site *blamed = &riffle_open_launch.site;
    *blamed = (riffle_site){.kind = RIFFLE_SITE_LAUNCH, .line = launch->line};
    uint64_t given_blocks = riffle_geometry_volume(launch->shape.grid);
    if (given_blocks == 0 || riffle_geometry_volume(launch->shape.block) == 0)
        return;

    riffle_launch_limits limits = backend->inspect(launch);
    riffle_gpu *gpu = riffle_gpu_prepare(backend, !limits.is_captured);
    uint64_t site = site_of(launch), visit = riffle_sites_visit(site);
    riffle_open_launch.is_later_visit = visit > 0;
    riffle_record_saw(RIFFLE_SAW_LAUNCH);
    riffle_usage_note_line(RIFFLE_SITE_LAUNCH, launch->file, launch->line, launch->name, given_blocks == 1);
    if (launch->accepts & RIFFLE_ACCEPTS_OTHER_SHAPES)
        riffle_record_saw(RIFFLE_SAW_FREE_SHAPE);
    if (riffle_selection_get())
        blamed->id = riffle_selection_name(RIFFLE_SITE_LAUNCH, launch->file, launch->line, launch->name);
    bool is_amplified = riffle_selection_treatment(blamed->id) == RIFFLE_AMPLIFY;
    /* A site keeps one shape for the whole run, as it would on another machine. */
    if (riffle_run_varies(RIFFLE_SOURCE_GEOMETRY) && is_amplified)
        launch->shape =
            riffle_geometry_vary(&launch->shape, launch->accepts, &limits, riffle_mix(token->seed, site));

    const char *obstacle = assign_slot(launch, gpu, backend, &limits);
    if (obstacle && visit == 0)
        riffle_record_say(RIFFLE_CHUNK_NOTE, "staggered starts and lanes of %s (%s:%" PRIu32 "): %s",
                          launch->name, basename(launch->file), launch->line, obstacle);
    if (!obstacle) {
        riffle_gpu_launch words = {.key = riffle_mix(riffle_mix(token->seed, site), visit),
                                   .shape = riffle_shape_key(&launch->shape),
                                   .moves_lanes = (launch->accepts & RIFFLE_ANY_LANE) != 0,
                                   .is_held =
                                       riffle_gpu_keeps_indices() ? RIFFLE_HELD_AND_SCATTERED : !is_amplified};
        if (riffle_run_varies(RIFFLE_SOURCE_SCHEDULE) && is_amplified &&
            riffle_launch_is_delayed(visit, words.key >> 8))
            words.window_ns = windows_ns[words.key % (sizeof windows_ns / sizeof *windows_ns)];
        if (visit == 0 && gpu->traced_count < RIFFLE_TRACED_SITES)
            trace(&words, gpu, launch, given_blocks);
        riffle_gpu_launch *slot = &gpu->schedule.state->launches[riffle_slot_of_shared(launch->shape.shared)];
        riffle_gpu_require(backend, backend->announce(slot, &words, launch->stream), "prepare a launch");
    }
    blamed->traits = RIFFLE_SITE_MAY_DECIDE;
    can_see_launch_error = !backend->pending_error();
}

void riffle_launch_end(const riffle_launch *launch, const riffle_gpu_backend *backend)
{
    const char *error = can_see_launch_error ? backend->pending_error() : NULL;
    if (error) {
        char action[512];
        snprintf(action, sizeof action, "launch %.128s (%.128s:%" PRIu32 ")%s", launch->name,
                 basename(launch->file), launch->line,
                 launch->kernel ? "" : ", whose limits stay unknown until its template arguments are given");
        riffle_gpu_require(backend, error, action);
    }
    if (riffle_open_launch.site.id)
        riffle_selection_record(riffle_open_launch.site, launch->file, launch->name);
    riffle_open_launch.trace = NULL;
    riffle_open_launch.is_later_visit = false;
    riffle_gpu_unlock();
}
