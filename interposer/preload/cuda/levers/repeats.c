/* Launches are of one kind if they share their kernel, their shape and the calls that led to them. The first of
 * a kind is repeated often. Its input may be special, such as all zeros, so a few later ones are repeated too.
 *
 * An idle GPU takes much the same order each time, so half of the repeats run in a crowd. Where the kernel
 * stays steady and has a twin, that is repeated too, in other orders each time. A twin that varies is
 * repeated with exact float atomics, which tells their rounding from a race whatever other kernels do. */
#include "interposer/preload/cuda/levers/repeats.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/levers/call_stacks.h"
#include "interposer/preload/cuda/levers/last_bits.h"
#include "interposer/preload/cuda/levers/lasting_work.h"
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
    riffle_exactness exactness;
} permuting;

/* The first is not permuted. The others are compared with it, since a twin may round otherwise than its kernel.
 */
static uint32_t submit_permuted(const riffle_driver_launch *launch, void *function, void **arguments,
                                void **extra)
{
    (void)function, (void)arguments, (void)extra;
    const permuting *form = launch->form;
    uint64_t earlier = (*form->earlier)++;
    return !riffle_twin_submit_aside(form->given, earlier ? riffle_mix(form->seed, earlier) : 0,
                                     form->exactness);
}

/* Reads the tally, and clears it. */
static bool take_tally(riffle_twin_tally *met, const permuting *form)
{
    uint64_t tally = form->exactness.tally;
    void *stream = form->given->stream;
    return riffle_driver.cuMemcpyDtoHAsync_v2(met, tally, sizeof *met, stream) == 0 &&
           riffle_driver.cuMemsetD8Async(tally, 0, sizeof *met, stream) == 0 &&
           riffle_driver.cuStreamSynchronize(stream) == 0;
}

static bool tally_one_launch(riffle_twin_tally *met, riffle_snapshot *snapshot, const permuting *form)
{
    bool was_taken = riffle_twin_submit_aside(form->given, 0, form->exactness);
    return riffle_snapshot_restore(snapshot, &(riffle_changes){0}) && was_taken && take_tally(met, form);
}

/* Making a sum exact drops the ends of its terms, which could hide a race among small ones. */
static bool has_same_terms(const riffle_twin_tally *all, const riffle_twin_tally *one, uint64_t launches)
{
    return (uint32_t)all->terms_digest[0] == (uint32_t)(launches * one->terms_digest[0]) &&
           all->terms_digest[1] == launches * one->terms_digest[1];
}

static riffle_exact_finding repeat_exactly(riffle_snapshot *snapshot, permuting form, uint32_t most_repeats)
{
    riffle_twin_tally one, all;
    if (!take_tally(&one, &form) || !tally_one_launch(&one, snapshot, &form))
        return RIFFLE_EXACT_UNKNOWN;
    riffle_exactness_fit(&form.exactness, &one);
    if (!tally_one_launch(&one, snapshot, &form))
        return RIFFLE_EXACT_UNKNOWN;
    riffle_driver_launch permuted = {.submit = submit_permuted, .form = &form};
    riffle_repeat_finding finding =
        repeat(&(riffle_repeat){0}, (examination){snapshot, &permuted, .most_repeats = most_repeats});
    if (finding == RIFFLE_REPEAT_SKIPPED || !take_tally(&all, &form) ||
        !riffle_exactness_held(form.exactness.rounding_units, &all))
        return RIFFLE_EXACT_UNKNOWN;
    return finding != RIFFLE_REPEAT_STEADY             ? RIFFLE_EXACT_VARIES
           : has_same_terms(&all, &one, *form.earlier) ? RIFFLE_EXACT_STEADY
                                                       : RIFFLE_EXACT_UNKNOWN;
}

static void examine(riffle_repeat *found, riffle_snapshot *snapshot, const riffle_driver_launch *launch,
                    bool is_first)
{
    uint32_t most = is_first ? RIFFLE_MOST_REPEATS : RIFFLE_MOST_REPEATS / FEWER_LATER;
    found->finding = repeat(found, (examination){snapshot, launch, most, .is_crowded = true});
    permuting form = {launch, riffle_mix(riffle_run_token()->seed, found->id), .earlier = &(uint64_t){0}};
    if (found->finding == RIFFLE_REPEAT_STEADY && found->has_twin &&
        riffle_run_varies(RIFFLE_SOURCE_SCHEDULE)) {
        riffle_driver_launch permuted = {.submit = submit_permuted, .form = &form};
        riffle_repeat_finding finding =
            repeat(found, (examination){snapshot, &permuted, .most_repeats = most / FEWER_OF_TWIN});
        found->is_permuted = finding > RIFFLE_REPEAT_SKIPPED;
        found->finding = found->is_permuted ? finding : found->finding;
    }
    if (found->finding > RIFFLE_REPEAT_SKIPPED && found->traits & RIFFLE_SITE_FLOAT_ATOMICS &&
        riffle_driver.cuMemAlloc_v2(&form.exactness.tally, sizeof(riffle_twin_tally)) == 0) {
        *form.earlier = 0;
        found->when_exact = repeat_exactly(snapshot, form, most / FEWER_OF_TWIN);
        riffle_driver.cuMemFree_v2(form.exactness.tally);
    }
}

static const char *save(riffle_snapshot *snapshot, const riffle_driver_launch *launch, bool is_first)
{
    static uint32_t kinds;
    if (!launch->kernel)
        return launch->obstacle ? launch->obstacle : "the driver would not name it";
    if (is_first && ++kinds > MOST_KINDS)
        return "the program has over 20,000 kinds of launch";
    return riffle_snapshot_take(snapshot, launch, false);
}

/* Nothing else runs after a snapshot, so a kernel that ends then has waited only for its own blocks. One that
 * does not end is left running, as the launch itself. */
static bool is_left_waiting(riffle_snapshot *snapshot, const riffle_driver_launch *launch)
{
    const riffle_context *context = riffle_context_prepare();
    if (!context || !(launch->kernel->traits & RIFFLE_TRAIT_WAITS))
        return false;
    riffle_kernels_find_loaded(context);
    if (!submit(launch))
        return false;
    if (!riffle_stream_drains_soon(launch->stream))
        return true;
    riffle_snapshot_restore(snapshot, &(riffle_changes){0});
    return false;
}

static void skip(riffle_repeat *found, const char *obstacle)
{
    found->finding = RIFFLE_REPEAT_SKIPPED;
    snprintf(found->obstacle, sizeof found->obstacle, "%s", obstacle);
}

/* These two return the status of the launch itself. */
static uint32_t submit_saved(riffle_repeat *found, riffle_snapshot *snapshot, riffle_driver_launch *launch,
                             bool is_first)
{
    if (is_left_waiting(snapshot, launch)) {
        skip(found, "it had not ended after a second, so it may wait for another kernel or for the host");
        return 0;
    }
    if (riffle_selection_get()->most_repeats == 1) {
        riffle_changes written;
        uint32_t status = riffle_twin_submit(launch);
        found->values = riffle_snapshot_digest(snapshot, &written) ? written.values : 0;
        return status;
    }
    examine(found, snapshot, launch, is_first);
    if (found->finding == RIFFLE_REPEAT_SKIPPED)
        skip(found, "the driver refused the launch");
    riffle_snapshot_free(snapshot);
    return riffle_twin_submit(launch);
}

static uint32_t submit_examined(riffle_repeat *found, riffle_driver_launch *launch, bool is_first)
{
    riffle_snapshot snapshot = {0};
    uint32_t mode = riffle_own_work_begin();
    const char *obstacle = save(&snapshot, launch, is_first);
    if (obstacle)
        skip(found, obstacle);
    uint32_t status = obstacle ? riffle_twin_submit(launch) : submit_saved(found, &snapshot, launch, is_first);
    riffle_snapshot_free(&snapshot);
    riffle_own_work_end(mode);
    return status;
}

bool riffle_repeats_are_due(uint64_t earlier_launches)
{
    while (earlier_launches >= GAP_BETWEEN_TRIES && earlier_launches % GAP_BETWEEN_TRIES == 0)
        earlier_launches /= GAP_BETWEEN_TRIES;
    return earlier_launches <= 1;
}

uint32_t riffle_repeats_submit(riffle_driver_launch *launch)
{
    const riffle_selection *selection = riffle_selection_get();
    if (!selection || selection->most_repeats == 0 || launch->kind == RIFFLE_LAUNCH_IN_NODE)
        return riffle_twin_submit(launch);
    const riffle_kernel *kernel = launch->kernel;
    const riffle_call_stack *stack = launch->origin ? launch->origin : riffle_call_stack_find();
    riffle_repeat found = {.site = kernel ? kernel->site : 0,
                           .traits = kernel ? riffle_kernel_site_traits(kernel) : 0,
                           .has_twin = kernel && kernel->twin};
    found.id = riffle_mix(found.site, stack->id);
    for (uint32_t axis = 0; axis < 3; axis++)
        found.id = riffle_mix(riffle_mix(found.id, launch->shape.grid[axis]), launch->shape.block[axis]);
    uint64_t earlier = riffle_sites_visit(found.id);
    if (selection->most_repeats == 1 ? earlier > 0 : !riffle_repeats_are_due(earlier))
        return riffle_twin_submit(launch);
    uint32_t status = submit_examined(&found, launch, earlier == 0);
    riffle_call_stack_record(stack, RIFFLE_CHUNK_REPEAT, kernel ? kernel->name : RIFFLE_GRAPH_NAME, &found,
                             sizeof found);
    return status;
}
