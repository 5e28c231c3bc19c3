/* Launches are of one kind if they share their kernel, their shape and the calls that led to them. The first of
 * a kind is repeated often. Its input may be special, such as all zeros, so a few later ones are repeated too.
 *
 * An idle GPU takes much the same order each time, so half of the repeats run in a crowd. Where the kernel
 * stays steady and has a twin, that is repeated too, in other orders each time. */
#include "interposer/preload/cuda/levers/repeats.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/levers/call_stacks.h"
#include "interposer/preload/cuda/levers/graph_steps.h"
#include "interposer/preload/cuda/levers/last_bits.h"
#include "interposer/preload/cuda/levers/snapshots.h"
#include "interposer/preload/cuda/twins.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GAP_BETWEEN_TRIES = 8, MOST_KINDS = 20000, MOST_SAMPLES = 8 };

/* A long launch has many blocks, and so shows its variation in few repeats. */
enum { NANOSECONDS_FOR_REPEATS = 50000000, FEWEST_REPEATS = 3, FEWER_LATER = 4, FEWER_OF_TWIN = 4 };

/* What a repeat takes besides its launch: the host's calls, and the restoring. */
enum { NANOSECONDS_BETWEEN = 10000 };

typedef struct {
    riffle_snapshot *snapshot;
    const riffle_driver_launch *launch;
    uint32_t most_repeats;
    bool is_crowded;
    int64_t nanoseconds;           /* of one launch */
    riffle_changes *first, *other; /* what two launches did to each piece */
} examination;

static bool submit(const riffle_driver_launch *launch)
{
    return launch->submit(launch, launch->handle, launch->arguments, launch->extra) == 0;
}

static int64_t time_in_crowd(const examination *state, uint32_t launches)
{
    return state->is_crowded ? launches * (state->nanoseconds + NANOSECONDS_BETWEEN) : 0;
}

static bool fetch(uint8_t *bytes, uint64_t address, const riffle_snapshot *snapshot, const riffle_piece *piece)
{
    return riffle_driver.cuMemcpyAsync((uintptr_t)bytes, address, piece->size, snapshot->stream) == 0 &&
           riffle_driver.cuStreamSynchronize(snapshot->stream) == 0;
}

typedef struct {
    const riffle_piece *piece;
    bool has_two;
    uint8_t before[RIFFLE_PIECE_SIZE], first[RIFFLE_PIECE_SIZE], second[RIFFLE_PIECE_SIZE];
} sample;

/* Spread over the pieces whose digests differ from those of the first launch. Returns how many. */
static size_t choose_samples(sample *samples, const examination *state)
{
    const riffle_snapshot *snapshot = state->snapshot;
    size_t differing = 0, count = 0;
    for (size_t i = 0; i < snapshot->result_count; i++)
        differing += state->first[i].placed != state->other[i].placed;
    for (size_t i = 0, passed = 0; i < snapshot->result_count; i++)
        if (state->first[i].placed != state->other[i].placed && passed++ * MOST_SAMPLES >= count * differing)
            samples[count++].piece = &snapshot->pieces[i];
    return count;
}

/* Digests do not say how two results differ, so it launches on until it has seen two versions of the samples.
 */
static riffle_repeat_finding look_closer(const examination *state, uint32_t repeats)
{
    riffle_snapshot *snapshot = state->snapshot;
    sample *samples = riffle_record_need(calloc(MOST_SAMPLES, sizeof *samples));
    size_t count = choose_samples(samples, state), seen = 0, rounded = 0;
    bool is_well = true;
    for (uint32_t done = 0; is_well && 2 * seen < count && done <= 2 * repeats; done++) {
        if (state->is_crowded && done % 2)
            riffle_own_kernels_crowd(snapshot->kernels, time_in_crowd(state, 4));
        is_well = submit(state->launch);
        for (sample *each = samples; is_well && each < samples + count; each++) {
            const riffle_piece *piece = each->piece;
            if (each->has_two || !fetch(done ? each->second : each->first, piece->memory, snapshot, piece) ||
                done == 0 || memcmp(each->first, each->second, piece->size) == 0)
                continue;
            each->has_two = true;
            seen++;
            rounded += fetch(each->before, piece->copy, snapshot, piece) &&
                       riffle_differ_in_last_bits(each->before, each->first, each->second, piece->size);
        }
        is_well &= riffle_snapshot_restore(snapshot, &(riffle_changes){0});
    }
    free(samples);
    return seen == 0             ? RIFFLE_REPEAT_RARE
           : 2 * rounded >= seen ? RIFFLE_REPEAT_LAST_BITS
                                 : RIFFLE_REPEAT_OTHER_VALUES;
}

static riffle_changes total_of(const riffle_changes *changes, const riffle_snapshot *snapshot)
{
    riffle_changes total = {0};
    for (size_t i = 0; i < snapshot->result_count; i++) {
        total.placed += changes[i].placed;
        total.values += changes[i].values;
    }
    return total;
}

/* The host's clock would also count the snapshot, and the other processes on the GPU. */
static bool launch_timed(examination *state, riffle_changes *changes)
{
    void *const *events = state->snapshot->kernels->events;
    float milliseconds = 0;
    riffle_driver.cuEventRecord(events[0], state->snapshot->stream);
    bool is_well = submit(state->launch);
    riffle_driver.cuEventRecord(events[1], state->snapshot->stream);
    is_well &= riffle_snapshot_restore(state->snapshot, changes);
    riffle_driver.cuEventElapsedTime(&milliseconds, events[0], events[1]);
    state->nanoseconds = (int64_t)(1e6F * milliseconds);
    return is_well;
}

static uint32_t count_repeats(const examination *state)
{
    int64_t fitting =
        NANOSECONDS_FOR_REPEATS / (state->nanoseconds + 1) * state->most_repeats / RIFFLE_MOST_REPEATS;
    return fitting > state->most_repeats ? state->most_repeats
           : fitting < FEWEST_REPEATS    ? FEWEST_REPEATS
                                         : (uint32_t)fitting;
}

static riffle_repeat_finding repeat(riffle_repeat *found, examination state)
{
    riffle_snapshot *snapshot = state.snapshot;
    riffle_changes first, stray;
    if (!launch_timed(&state, &first))
        return RIFFLE_REPEAT_SKIPPED;
    size_t size = snapshot->count * sizeof(riffle_changes);
    state.first = memcpy(riffle_record_need(malloc(size)), snapshot->changes, size);
    state.other = memcpy(riffle_record_need(malloc(size)), snapshot->changes, size);
    uint32_t repeats = count_repeats(&state);
    bool is_well = riffle_snapshot_repeat(state.other, snapshot, state.launch, repeats,
                                          time_in_crowd(&state, repeats) * 3 / 4);
    is_well &= riffle_snapshot_restore(snapshot, &stray);
    riffle_changes other = total_of(state.other, snapshot);
    found->values = found->launches ? found->values : first.values;
    found->launches += repeats;
    riffle_repeat_finding finding = !is_well ? RIFFLE_REPEAT_SKIPPED
                                    : other.placed == first.placed
                                        ? (stray.placed ? RIFFLE_REPEAT_RARE : RIFFLE_REPEAT_STEADY)
                                    : other.values == first.values ? RIFFLE_REPEAT_REORDERED
                                                                   : look_closer(&state, repeats);
    free(state.first);
    free(state.other);
    return finding;
}

/* A launch's `form`. */
typedef struct {
    const riffle_driver_launch *given;
    uint64_t seed, *earlier;
} permuting;

/* The first is not permuted. The others are compared with it, since a twin may round otherwise than its kernel.
 */
static uint32_t submit_permuted(const riffle_driver_launch *launch, void *function, void **arguments,
                                void **extra)
{
    (void)function, (void)arguments, (void)extra;
    const permuting *form = launch->form;
    uint64_t earlier = (*form->earlier)++;
    return !riffle_twin_submit_aside(form->given, earlier ? riffle_mix(form->seed, earlier) : 0);
}

static void examine(riffle_repeat *found, riffle_snapshot *snapshot, const riffle_driver_launch *launch,
                    bool is_first)
{
    uint32_t most = is_first ? RIFFLE_MOST_REPEATS : RIFFLE_MOST_REPEATS / FEWER_LATER;
    found->finding = repeat(found, (examination){snapshot, launch, most, .is_crowded = true});
    if (found->finding != RIFFLE_REPEAT_STEADY || !found->has_twin ||
        !riffle_run_varies(RIFFLE_SOURCE_SCHEDULE))
        return;
    permuting form = {launch, riffle_mix(riffle_run_token()->seed, found->id), &(uint64_t){0}};
    riffle_driver_launch permuted = {.submit = submit_permuted, .form = &form};
    riffle_repeat_finding finding =
        repeat(found, (examination){snapshot, &permuted, .most_repeats = most / FEWER_OF_TWIN});
    found->is_permuted = finding > RIFFLE_REPEAT_SKIPPED;
    found->finding = found->is_permuted ? finding : found->finding;
}

static const char *save(riffle_snapshot *snapshot, const riffle_driver_launch *launch, bool is_first)
{
    static uint32_t kinds;
    if (!launch->kernel)
        return launch->obstacle ? launch->obstacle : "the driver would not name it";
    if (launch->kernel->traits & RIFFLE_TRAIT_WAITS && launch->stream)
        return "it may wait for a kernel of another stream";
    if (is_first && ++kinds > MOST_KINDS)
        return "the program has over 20,000 kinds of launch";
    return riffle_snapshot_take(snapshot, launch, false);
}

/* Returns the status of the launch itself. */
static uint32_t submit_examined(riffle_repeat *found, riffle_driver_launch *launch, bool is_first)
{
    riffle_snapshot snapshot = {0};
    riffle_changes written = {0};
    uint32_t mode = riffle_own_work_begin();
    const char *obstacle = save(&snapshot, launch, is_first);
    bool only_digests = !obstacle && riffle_selection_get()->most_repeats == 1;
    if (!obstacle && !only_digests) {
        examine(found, &snapshot, launch, is_first);
        obstacle = found->finding == RIFFLE_REPEAT_SKIPPED ? "the driver refused the launch" : NULL;
        riffle_snapshot_free(&snapshot);
    }
    uint32_t status = riffle_twin_submit(launch);
    if (only_digests && riffle_snapshot_digest(&snapshot, &written))
        found->values = written.values;
    riffle_snapshot_free(&snapshot);
    riffle_own_work_end(mode);
    found->finding = obstacle ? RIFFLE_REPEAT_SKIPPED : found->finding;
    snprintf(found->obstacle, sizeof found->obstacle, "%s", obstacle ? obstacle : "");
    return status;
}

static bool is_tried(uint64_t earlier)
{
    while (earlier >= GAP_BETWEEN_TRIES && earlier % GAP_BETWEEN_TRIES == 0)
        earlier /= GAP_BETWEEN_TRIES;
    return earlier <= 1;
}

uint32_t riffle_repeats_submit(riffle_driver_launch *launch)
{
    const riffle_selection *selection = riffle_selection_get();
    if (!selection || selection->most_repeats == 0 || launch->kind == RIFFLE_LAUNCH_IN_NODE)
        return riffle_twin_submit(launch);
    if (launch->kind == RIFFLE_LAUNCH_OF_GRAPH) {
        uint64_t earlier;
        const riffle_graph_steps *steps = riffle_graph_steps_find(&earlier, launch);
        if (!is_tried(earlier) || (!steps && earlier > 0))
            return riffle_twin_submit(launch);
        if (steps)
            return riffle_graph_steps_submit(steps, launch);
    }
    const riffle_kernel *kernel = launch->kernel;
    const riffle_call_stack *stack = launch->origin ? launch->origin : riffle_call_stack_find();
    riffle_repeat found = {.site = kernel ? kernel->site : 0,
                           .traits = kernel ? riffle_kernel_site_traits(kernel) : 0,
                           .has_twin = kernel && kernel->twin};
    found.id = riffle_mix(found.site, stack->id);
    for (uint32_t axis = 0; axis < 3; axis++)
        found.id = riffle_mix(riffle_mix(found.id, launch->shape.grid[axis]), launch->shape.block[axis]);
    uint64_t earlier = riffle_sites_visit(found.id);
    if (selection->most_repeats == 1 ? earlier > 0 : !is_tried(earlier))
        return riffle_twin_submit(launch);
    uint32_t status = submit_examined(&found, launch, earlier == 0);
    riffle_call_stack_record(stack, RIFFLE_CHUNK_REPEAT, kernel ? kernel->name : "a graph", &found,
                             sizeof found);
    return status;
}
