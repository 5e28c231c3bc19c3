#include "interposer/preload/cuda/twins.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/usage.h"
#include "interposer/preload/gpu/gpu.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    REPORTED_AT_ALL = 1 << 8,
    REPORTED_OBSTACLE = 1 << 9,
    REPORTED_HELD_BLOCKS = 1 << 10,
    MOST_THREADS = 1024
};

/* RIFFLE_AMPLIFY narrows what a schedule changes, to find out which part matters or what it costs. */
static uint32_t allowed_parts(void)
{
    static const char *const names[] = RIFFLE_AMPLIFIED_NAMES;
    const char *chosen = getenv("RIFFLE_AMPLIFY");
    uint32_t parts = 0;
    for (uint32_t i = 0; i < sizeof names / sizeof *names; i++)
        parts |= (uint32_t)(!chosen || strstr(chosen, names[i])) << i;
    return riffle_run_varies(RIFFLE_SOURCE_SCHEDULE) ? parts : 0;
}

static bool is_held(const riffle_kernel *kernel, uint64_t earlier_launches)
{
    if (earlier_launches == 0 && riffle_selection_get()) {
        riffle_site site = {.id = kernel->site,
                            .kind = RIFFLE_SITE_KERNEL,
                            .traits = riffle_kernel_site_traits(kernel),
                            .place = riffle_place_of(NULL)};
        riffle_record_write(RIFFLE_CHUNK_SITE, 0, kernel->name, &site, sizeof site);
    }
    return riffle_selection_treatment(kernel->site) != RIFFLE_AMPLIFY;
}

/* True the first time in a run that any of these is said of the kernel. */
static bool is_news(riffle_kernel *kernel, uint32_t what)
{
    uint32_t before = kernel->epoch == riffle_run_epoch() ? kernel->reported : 0;
    kernel->epoch = riffle_run_epoch();
    kernel->reported = before | what;
    return what & ~before;
}

static bool has_several_threads(const driver_shape *shape)
{
    return (shape->grid[0] | shape->grid[1] | shape->grid[2] | shape->block[0] | shape->block[1] |
            shape->block[2]) > 1;
}

/* A framework launches hundreds of kernels that have no PTX, so one stands for them all. */
static void report_obstacle(const riffle_twin_launch *launch, const char *obstacle)
{
    static riffle_run_counter without_ptx;
    const char *name = launch->kernel->name;
    if (!launch->given->is_held_in_turn)
        riffle_record_say(RIFFLE_CHUNK_GAP, "the kernel %s: %s", name, obstacle);
    else if (launch->kernel->is_known || launch->kernel->cache_key)
        riffle_record_say(RIFFLE_CHUNK_NOTE, "the order inside the kernel %s: %s", name, obstacle);
    else if (riffle_run_count(&without_ptx) == 0)
        riffle_record_say(RIFFLE_CHUNK_NOTE, "the order inside kernels with no twin, such as %s: %s", name,
                          obstacle);
}

/* The kernel runs as it is. Only the macros can vary it then, and where they alone are not known to read its
 * indices, they may as well break it. */
static bool give_up(const riffle_twin_launch *launch, const char *obstacle)
{
    riffle_kernel *kernel = launch->kernel;
    riffle_config config = riffle_run_token()->config;
    if (config != RIFFLE_CONFIG_BASELINE && !riffle_run_varies(RIFFLE_SOURCE_SCHEDULE))
        return false;
    bool may_be_mapped =
        (!kernel->is_known || kernel->traits & RIFFLE_TRAIT_USES_MACROS) && riffle_gpu_has_schedule();
    if (may_be_mapped && kernel->traits & RIFFLE_TRAIT_LEFT_TO_MACROS)
        return false;
    if (may_be_mapped)
        riffle_record_saw(RIFFLE_SAW_UNCHECKED_MACROS);
    if (has_several_threads(&launch->given->shape) && is_news(kernel, REPORTED_OBSTACLE) &&
        !(may_be_mapped && (riffle_open_launch.trace || riffle_open_launch.is_later_visit)))
        report_obstacle(launch, obstacle);
    return false;
}

static int32_t attribute_of(void *function, uint32_t attribute)
{
    int32_t value = 0;
    riffle_driver.cuFuncGetAttribute(&value, attribute, function);
    return value;
}

/* The program may have changed these on its kernel at any time. */
static void copy_attributes(const riffle_kernel *kernel)
{
    static const uint32_t settable[] = {DRIVER_MOST_DYNAMIC_SHARED, DRIVER_SHARED_CARVEOUT,
                                        DRIVER_CLUSTER_WIDTH,       DRIVER_CLUSTER_HEIGHT,
                                        DRIVER_CLUSTER_DEPTH,       DRIVER_LARGE_CLUSTERS};
    for (size_t i = 0; i < sizeof settable / sizeof *settable; i++) {
        int32_t value = attribute_of(kernel->function, settable[i]);
        if (value != attribute_of(kernel->twin, settable[i]))
            riffle_driver.cuFuncSetAttribute(kernel->twin, settable[i], value);
    }
}

static uint32_t resident_blocks(void *function, const driver_shape *shape, const riffle_context *context)
{
    int32_t blocks = 0;
    riffle_driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function, (int32_t)(shape->block[0] * shape->block[1] * shape->block[2]), shape->shared);
    return (uint32_t)blocks * context->multiprocessors;
}

static bool is_plausible(const driver_shape *shape)
{
    for (uint32_t i = 0; i < 3; i++)
        if (shape->grid[i] == 0 || shape->grid[i] > (i ? UINT16_MAX : INT32_MAX) || shape->block[i] == 0 ||
            shape->block[i] > MOST_THREADS)
            return false;
    return shape->block[0] * shape->block[1] * shape->block[2] <= MOST_THREADS;
}

/* Arguments come as a list of pointers, or in `extra` as one buffer. */
static bool list_arguments(riffle_twin_launch *launch)
{
    const riffle_kernel *kernel = launch->kernel;
    char *buffer = NULL;
    for (void **entry = launch->given->extra; entry && entry[0]; entry += 2)
        buffer = (uintptr_t)entry[0] == DRIVER_EXTRA_BUFFER ? entry[1] : buffer;
    if (kernel->parameter_count > 0 && !launch->given->arguments && !buffer)
        return false;
    launch->twin_arguments = riffle_record_need(calloc(kernel->parameter_count + 1, sizeof(void *)));
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        launch->twin_arguments[i] =
            launch->given->arguments ? launch->given->arguments[i] : buffer + kernel->parameters[i].offset;
    launch->twin_arguments[kernel->parameter_count] = &launch->parameter;
    return true;
}

static driver_shape shape_as_run(const riffle_kernel *kernel, driver_shape shape)
{
    for (uint32_t axis = 0; kernel->traits & RIFFLE_TRAIT_FIXED_BLOCK && axis < 3; axis++) {
        shape.grid[axis] *= (uint32_t)attribute_of(kernel->function, DRIVER_CLUSTER_WIDTH + axis);
        shape.block[axis] = kernel->fixed_block[axis];
    }
    return shape;
}

/* With nothing allowed to vary. False where the shape is wrong, or with `obstacle` set, where the twin will not
 * do. */
static bool make_plan(riffle_twin_plan *plan, const char **obstacle, const riffle_driver_launch *given,
                      const riffle_context *context)
{
    const riffle_kernel *kernel = given->kernel;
    copy_attributes(kernel);
    driver_shape shape = shape_as_run(kernel, given->shape);
    if (!is_plausible(&shape))
        return false;
    uint64_t blocks = (uint64_t)shape.grid[0] * shape.grid[1] * shape.grid[2];
    uint32_t resident = resident_blocks(kernel->twin, &shape, context),
             resident_before = resident_blocks(kernel->function, &shape, context);
    /* Blocks that all fitted at once may be waiting for each other. */
    if (resident_before > 0 && (resident == 0 || (resident < blocks && blocks <= resident_before))) {
        *obstacle =
            "with riffle's registers added, its blocks would no longer fit; launch fewer or smaller ones";
        return false;
    }
    *plan = (riffle_twin_plan){shape,
                               kernel->traits,
                               given->is_clustered || attribute_of(kernel->function, DRIVER_CLUSTER_WIDTH) > 0,
                               resident,
                               .policy = riffle_run_token()->policy,
                               .tables = context->tables,
                               .keeps_stores_in_place =
                                   riffle_selection_get() && riffle_selection_get()->keeps_stores_in_place,
                               .runs_later = given->kind != RIFFLE_LAUNCH_IN_STREAM};
    return true;
}

/* In a twin the macros are plain, and log nothing. So their silence is no gap in a kernel that has one. */
static void drop_macros_log(void)
{
    if (riffle_open_launch.trace)
        riffle_open_launch.trace->blocks.start = riffle_open_launch.trace->warps.start = 0;
}

static bool prepare(riffle_twin_launch *launch)
{
    riffle_context *context = riffle_context_prepare();
    riffle_kernel *kernel = launch->kernel;
    if (!context || (!kernel->twin && strncmp(kernel->name, "riffle_", strlen("riffle_")) == 0))
        return false;
    if (kernel->traits & RIFFLE_TRAIT_WAITS)
        riffle_kernels_find_loaded(context);
    riffle_open_launch.site.traits = riffle_kernel_site_traits(kernel);
    if (!kernel->is_known || kernel->traits & RIFFLE_TRAIT_ROUNDS_DIRECTED)
        riffle_directions_note();
    if (!kernel->twin)
        return give_up(launch, riffle_kernel_obstacle(kernel));
    if (launch->given->obstacle)
        return give_up(launch, launch->given->obstacle);
    const riffle_token *token = riffle_run_token();
    uint64_t earlier = riffle_sites_visit(kernel->site);
    const driver_shape *shape = &launch->given->shape;
    riffle_usage_note_kernel(kernel->site, kernel->name,
                             (shape->grid[0] | shape->grid[1] | shape->grid[2]) == 1);
    /* A plain rerun needs the twin only to log one order. */
    if (token->config == RIFFLE_CONFIG_REPEAT && (earlier > 0 || kernel->is_unchecked)) {
        drop_macros_log();
        return false;
    }

    riffle_twin_plan plan;
    const char *obstacle = NULL;
    if (!make_plan(&plan, &obstacle, launch->given, context))
        return obstacle && give_up(launch, obstacle);
    plan.allowed = is_held(kernel, earlier) ? 0 : allowed_parts();
    plan.key = riffle_mix(riffle_mix(token->seed, kernel->site), earlier);
    plan.earlier_launches = earlier;
    riffle_twin_mapping *mapping = &launch->parameter.mapping;
    launch->amplified = riffle_mapping_fill(mapping, &plan) & (plan.allowed ? plan.allowed : UINT32_MAX);
    riffle_exact_atomics_prepare(mapping, context, kernel, earlier);
    riffle_context_name_launch(context, mapping, kernel->name);
    if (earlier == 0)
        riffle_context_add_log(context, mapping, kernel->name);
    riffle_shortcut_fill(&launch->parameter, &plan);
    return list_arguments(launch);
}

/* In relaxed mode, riffle's own calls are legal even while the program captures a graph. */
static bool prepare_relaxed(riffle_twin_launch *launch)
{
    uint32_t mode = DRIVER_CAPTURE_RELAXED;
    if (!launch->kernel)
        return false;
    riffle_gpu_lock();
    riffle_driver.cuThreadExchangeStreamCaptureMode(&mode);
    bool is_prepared = prepare(launch);
    riffle_driver.cuThreadExchangeStreamCaptureMode(&mode);
    riffle_gpu_unlock();
    return is_prepared;
}

bool riffle_twin_submit_aside(const riffle_driver_launch *given, uint64_t key, riffle_exactness exactness)
{
    riffle_twin_launch launch = {.given = given, .kernel = given->kernel};
    const riffle_context *context = riffle_context_prepare();
    riffle_twin_plan plan;
    if (!context || !make_plan(&plan, &(const char *){NULL}, given, context) || !list_arguments(&launch))
        return false;
    plan.allowed = key ? allowed_parts() : 0;
    plan.key = key;
    riffle_mapping_fill(&launch.parameter.mapping, &plan);
    launch.parameter.mapping.tally = exactness.tally;
    memcpy(launch.parameter.mapping.rounding_units, exactness.rounding_units, sizeof exactness.rounding_units);
    riffle_context_name_launch(context, &launch.parameter.mapping, launch.kernel->name);
    riffle_shortcut_fill(&launch.parameter, &plan);
    bool was_taken = given->submit(given, launch.kernel->twin, launch.twin_arguments, NULL) == 0;
    free(launch.twin_arguments);
    return was_taken;
}

static void report(riffle_kernel *kernel, uint32_t amplified, bool has_many_blocks)
{
    riffle_open_launch.site.traits |= RIFFLE_SITE_HAS_TWIN;
    drop_macros_log();
    riffle_record_saw(RIFFLE_SAW_LAUNCH);
    if (amplified)
        riffle_record_saw(RIFFLE_SAW_MOVABLE_INDICES);
    bool holds_blocks = has_many_blocks && !(amplified & RIFFLE_AMPLIFIED_BLOCKS) && !getenv("RIFFLE_AMPLIFY");
    if (!is_news(kernel, amplified | REPORTED_AT_ALL | (holds_blocks ? REPORTED_HELD_BLOCKS : 0)))
        return;
    riffle_record_write(RIFFLE_CHUNK_KERNEL, amplified, kernel->name, NULL, 0);
    if (holds_blocks)
        riffle_record_say(RIFFLE_CHUNK_NOTE,
                          "the block indices of %s: %s, so its blocks only start in other orders", kernel->name,
                          kernel->traits & (RIFFLE_TRAIT_WAITS | RIFFLE_TRAIT_KEEPS_INDICES)
                              ? "it may wait for lower-numbered blocks"
                              : "it runs in clusters");
    if (kernel->traits & RIFFLE_TRAIT_LAUNCHES)
        riffle_record_say(RIFFLE_CHUNK_GAP,
                          "the kernels that %s launches from the GPU; launch them from the host", kernel->name);
}

static void finish(riffle_twin_launch *launch, bool was_taken)
{
    riffle_gpu_lock();
    if (was_taken)
        report(launch->kernel, launch->amplified, launch->parameter.mapping.blocks > 1);
    else
        give_up(launch, "the driver took it only without riffle's changes; launch smaller blocks");
    riffle_gpu_unlock();
}

uint32_t riffle_twin_submit(riffle_driver_launch *given)
{
    riffle_twin_launch launch = {.given = given, .kernel = given->kernel};
    if (!prepare_relaxed(&launch))
        return given->submit(given, given->handle, given->arguments, given->extra);
    bool runs_now = given->kind == RIFFLE_LAUNCH_IN_STREAM;
    bool was_taken = given->submit(given, launch.kernel->twin, launch.twin_arguments, NULL) == 0;
    given->has_twin = was_taken;
    uint32_t status = was_taken ? 0 : given->submit(given, given->handle, given->arguments, given->extra);
    if (status == 0)
        finish(&launch, was_taken);
    if (was_taken && runs_now)
        riffle_exact_atomics_follow(&launch.parameter.mapping, given->stream);
    free(launch.twin_arguments);
    return status;
}
