#include "interposer/preload/cuda/launches.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/gpu/gpu.h"

#include <pthread.h>
#include <stdatomic.h>

enum { REPORTED_AT_ALL = 1 << 8, REPORTED_OBSTACLE = 1 << 9, MOST_THREADS = 1024 };

/* RIFFLE_AMPLIFY narrows what a schedule changes, to find out which part matters or what it costs. */
static uint32_t allowed_parts(void)
{
    static const char *const names[] = RIFFLE_AMPLIFIED_NAMES;
    const char *chosen = getenv("RIFFLE_AMPLIFY");
    uint32_t parts = 0;
    for (uint32_t i = 0; i < sizeof names / sizeof *names; i++)
        parts |= (uint32_t)(!chosen || strstr(chosen, names[i])) << i;
    return riffle_run_token()->config == RIFFLE_CONFIG_SCHEDULE ? parts : 0;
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

/* The kernel runs as it is. Only the macros can vary it then, and where they alone are not known to read its
 * indices, they may as well break it. */
static bool give_up(const riffle_twin_launch *launch, const char *obstacle)
{
    riffle_kernel *kernel = launch->kernel;
    riffle_config config = riffle_run_token()->config;
    if (config != RIFFLE_CONFIG_BASELINE && config != RIFFLE_CONFIG_SCHEDULE)
        return false;
    bool may_be_mapped =
        (!kernel->is_known || kernel->traits & RIFFLE_TRAIT_USES_MACROS) && riffle_gpu_has_schedule();
    if (may_be_mapped && kernel->traits & RIFFLE_TRAIT_LEFT_TO_MACROS)
        return false;
    if (may_be_mapped)
        riffle_record_saw(RIFFLE_SAW_UNCHECKED_MACROS);
    if (has_several_threads(&launch->shape) && is_news(kernel, REPORTED_OBSTACLE) &&
        !(may_be_mapped && (riffle_open_launch.trace || riffle_open_launch.is_later_visit)))
        riffle_record_say(RIFFLE_CHUNK_GAP, "the kernel %s: %s", kernel->name, obstacle);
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
    for (void **entry = launch->extra; entry && entry[0]; entry += 2)
        buffer = (uintptr_t)entry[0] == DRIVER_EXTRA_BUFFER ? entry[1] : buffer;
    if (kernel->parameter_count > 0 && !launch->arguments && !buffer)
        return false;
    launch->twin_arguments = riffle_record_need(calloc(kernel->parameter_count + 1, sizeof(void *)));
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        launch->twin_arguments[i] =
            launch->arguments ? launch->arguments[i] : buffer + kernel->parameters[i].offset;
    launch->twin_arguments[kernel->parameter_count] = &launch->mapping;
    return true;
}

static bool prepare(riffle_twin_launch *launch)
{
    riffle_context *context = riffle_context_prepare();
    riffle_kernel *kernel = launch->kernel = context ? riffle_kernels_find(context, launch->handle) : NULL;
    static atomic_flag has_met_nameless = ATOMIC_FLAG_INIT;
    if (!kernel && !atomic_flag_test_and_set(&has_met_nameless))
        riffle_record_say(RIFFLE_CHUNK_LASTING_GAP,
                          "a kernel that the driver would not name; launch it in a current context");
    if (!kernel || (!kernel->twin && strncmp(kernel->name, "riffle_", strlen("riffle_")) == 0))
        return false;
    riffle_open_launch.site.traits = riffle_kernel_site_traits(kernel);
    if (!kernel->is_known || kernel->traits & RIFFLE_TRAIT_ROUNDS_DIRECTED)
        riffle_directions_note();
    if (!kernel->twin)
        return give_up(launch, riffle_kernel_obstacle(kernel));
    const riffle_token *token = riffle_run_token();
    uint64_t earlier = riffle_sites_visit(kernel->site);
    /* A plain rerun needs the twin only to log one order. */
    if (token->config == RIFFLE_CONFIG_REPEAT && earlier > 0)
        return false;

    copy_attributes(kernel);
    const uint32_t *grid = launch->shape.grid;
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    uint32_t resident = resident_blocks(kernel->twin, &launch->shape, context),
             resident_before = resident_blocks(kernel->function, &launch->shape, context);
    /* Blocks that all fitted at once may be waiting for each other. */
    if (resident_before > 0 && (resident == 0 || (resident < blocks && blocks <= resident_before)))
        return give_up(
            launch,
            "with riffle's registers added, its blocks would no longer fit; launch fewer or smaller ones");
    riffle_twin_plan plan = {launch->shape,
                             kernel->traits,
                             launch->is_clustered || attribute_of(kernel->function, DRIVER_CLUSTER_WIDTH) > 0,
                             resident,
                             is_held(kernel, earlier) ? 0 : allowed_parts(),
                             token->policy,
                             riffle_mix(riffle_mix(token->seed, kernel->site), earlier),
                             earlier,
                             context->tables,
                             riffle_selection_get() && riffle_selection_get()->keeps_stores_in_place};
    launch->amplified =
        riffle_mapping_fill(&launch->mapping, &plan) & (plan.allowed ? plan.allowed : UINT32_MAX);
    riffle_exact_atomics_prepare(&launch->mapping, context, kernel, earlier);
    riffle_context_name_launch(context, &launch->mapping, kernel->name);
    if (earlier == 0)
        riffle_context_add_log(context, &launch->mapping, kernel->name);
    return list_arguments(launch);
}

/* In relaxed mode, riffle's own calls are legal even while the program captures a graph. */
bool riffle_twin_prepare(riffle_twin_launch *launch)
{
    uint32_t mode = DRIVER_CAPTURE_RELAXED;
    if (!launch->handle || !is_plausible(&launch->shape))
        return false;
    riffle_gpu_lock();
    riffle_driver.cuThreadExchangeStreamCaptureMode(&mode);
    bool is_prepared = prepare(launch);
    riffle_driver.cuThreadExchangeStreamCaptureMode(&mode);
    riffle_gpu_unlock();
    return is_prepared;
}

static void report(riffle_kernel *kernel, uint32_t amplified, bool has_many_blocks)
{
    /* In a twin the macros are plain, and log nothing. */
    riffle_open_launch.site.traits |= RIFFLE_SITE_HAS_TWIN;
    if (riffle_open_launch.trace)
        riffle_open_launch.trace->blocks.start = riffle_open_launch.trace->warps.start = 0;
    riffle_record_saw(RIFFLE_SAW_LAUNCH);
    if (amplified)
        riffle_record_saw(RIFFLE_SAW_MOVABLE_INDICES);
    if (!is_news(kernel, amplified | REPORTED_AT_ALL))
        return;
    riffle_record_write(RIFFLE_CHUNK_KERNEL, amplified, kernel->name, NULL, 0);
    if (kernel->traits & RIFFLE_TRAIT_TOOLKIT)
        riffle_record_say(
            RIFFLE_CHUNK_NOTE,
            "the indices of CUB's and Thrust's own kernels, whose blocks only start in other orders");
    else if (has_many_blocks && !(amplified & RIFFLE_AMPLIFIED_BLOCKS) && !getenv("RIFFLE_AMPLIFY"))
        riffle_record_say(
            RIFFLE_CHUNK_NOTE,
            "the block indices of %s: it runs in clusters, so its blocks only start in other orders",
            kernel->name);
    if (kernel->traits & RIFFLE_TRAIT_BLOCK_SCOPE)
        riffle_record_say(
            RIFFLE_CHUNK_NOTE,
            "whether block scope is enough for the atomics of %s: today's GPUs make them atomic for all blocks",
            kernel->name);
    if (kernel->traits & RIFFLE_TRAIT_LAUNCHES)
        riffle_record_say(RIFFLE_CHUNK_GAP,
                          "the kernels that %s launches from the GPU; launch them from the host", kernel->name);
}

void riffle_twin_finish(riffle_twin_launch *launch, bool was_taken)
{
    free(launch->twin_arguments);
    riffle_gpu_lock();
    if (was_taken)
        report(launch->kernel, launch->amplified, launch->mapping.blocks > 1);
    else
        give_up(launch, "the driver took it only without riffle's changes; launch smaller blocks");
    riffle_gpu_unlock();
}

/* For `riffle blame`: digests of what a launch is given and of what it leaves. Where the first is the same in
 * two runs and the second is not, the kernel itself made the difference. */

enum { MOST_LAUNCHES = 4096, PIECE_SIZE = 1 << 20 };
/* A second or two of copying. */
#define MOST_BYTES (UINT64_C(1) << 31)

static _Atomic uint64_t digested_launches, bytes_read;

/* Another thread of the host could change the memory between the two digests. */
static bool has_one_launching_thread(void)
{
    static _Atomic pthread_t first;
    static _Atomic bool has_several;
    pthread_t known = 0;
    if (!atomic_compare_exchange_strong(&first, &known, pthread_self()) && known != pthread_self())
        has_several = true;
    return !has_several;
}

static bool follows_from_arguments(const riffle_twin_launch *launch)
{
    const riffle_kernel *kernel = launch->kernel;
    uint32_t traits = riffle_kernel_site_traits(kernel);
    return !(kernel->traits & (RIFFLE_TRAIT_REACHES_FARTHER | RIFFLE_TRAIT_USES_MACROS)) &&
           !(traits & RIFFLE_SITE_MAY_DECIDE) &&
           (!(traits & RIFFLE_SITE_FLOAT_ATOMICS) || launch->mapping.tally);
}

static uint64_t word_at(const char *bytes, size_t size, size_t offset)
{
    uint64_t word = 0;
    memcpy(&word, bytes + offset, size - offset < sizeof word ? size - offset : sizeof word);
    return word;
}

/* Adds the allocation that the word points into, if it is such a pointer. False where that cannot be read. */
static bool add_allocation(uint64_t *digest, uint64_t word, char *piece)
{
    uint64_t base;
    size_t size;
    if (riffle_driver.cuMemGetAddressRange_v2(&base, &size, word) != 0)
        return true;
    if (bytes_read + size > MOST_BYTES)
        return false;
    bytes_read += size;
    for (size_t done = 0; done < size; done += PIECE_SIZE) {
        size_t length = size - done < PIECE_SIZE ? size - done : PIECE_SIZE;
        if (riffle_driver.cuMemcpyDtoH_v2(piece, base + done, length) != 0)
            return false;
        for (size_t offset = 0; offset < length; offset += sizeof word)
            *digest = riffle_mix(*digest, word_at(piece, length, offset));
    }
    return true;
}

static bool take_digest(uint64_t *digest, const riffle_twin_launch *launch)
{
    char *piece = riffle_record_need(malloc(PIECE_SIZE));
    bool is_whole = riffle_driver.cuCtxSynchronize() == 0;
    *digest = riffle_mix(0, launch->shape.shared);
    for (uint32_t axis = 0; axis < 3; axis++)
        *digest = riffle_mix(riffle_mix(*digest, launch->shape.grid[axis]), launch->shape.block[axis]);
    for (uint32_t i = 0; i < launch->kernel->parameter_count; i++) {
        size_t size = launch->kernel->parameters[i].size;
        for (size_t offset = 0; is_whole && offset < size; offset += sizeof(uint64_t)) {
            uint64_t word = word_at(launch->twin_arguments[i], size, offset);
            *digest = riffle_mix(*digest, word);
            is_whole = add_allocation(digest, word, piece);
        }
    }
    free(piece);
    return is_whole;
}

/* Both wait for all work in the context. The first is false unless the selection asks for them, and the
 * kernel's instructions let it depend on nothing but its arguments and the allocations that they point into. */
static bool begin_digest(riffle_memory_digest *digest, const riffle_twin_launch *launch)
{
    *digest = (riffle_memory_digest){.site = launch->kernel->site};
    return riffle_selection_get() && riffle_selection_get()->takes_memory_digests &&
           has_one_launching_thread() && follows_from_arguments(launch) &&
           digested_launches++ < MOST_LAUNCHES && take_digest(&digest->given, launch);
}

static void end_digest(riffle_memory_digest *digest, const riffle_twin_launch *launch)
{
    if (take_digest(&digest->left, launch) && has_one_launching_thread())
        riffle_record_write(RIFFLE_CHUNK_MEMORY_DIGEST, 0, "", digest, sizeof *digest);
}

/* A captured launch gets its twin when its graph is instantiated. */
static bool runs_now(void *stream)
{
    uint32_t capture = 0;
    return riffle_driver_is_usable() && riffle_driver.cuStreamIsCapturing(stream, &capture) == 0 &&
           capture == 0;
}

/* `config` holds the shape and the stream for the older forms too. The cooperative one has no last parameter,
 * and takes no harm from one. */
static uint32_t call(riffle_hooked real, const driver_config *config, bool takes_config, void *function,
                     void **arguments, void **extra)
{
    if (takes_config)
        return ((uint32_t(*)(const driver_config *, void *, void **, void **))real.function)(config, function,
                                                                                             arguments, extra);
    const uint32_t *grid = config->shape.grid, *block = config->shape.block;
    uint32_t (*launch)(void *, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, void *,
                       void **, void **) = real.function;
    return launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2], config->shape.shared,
                  config->stream, arguments, extra);
}

/* Where the twin is refused the kernel is tried as it is, so the program meets only its own errors. */
static uint32_t launch_twin_or_kernel(riffle_twin_launch *launch, riffle_hooked real,
                                      const driver_config *config, bool takes_config)
{
    void *stream = !config->stream && real.has_stream_per_thread ? riffle_as_pointer(DRIVER_PER_THREAD_STREAM)
                                                                 : config->stream;
    if (runs_now(stream) && riffle_twin_prepare(launch)) {
        riffle_memory_digest digest;
        bool has_digest = begin_digest(&digest, launch);
        bool was_taken =
            call(real, config, takes_config, launch->kernel->twin, launch->twin_arguments, NULL) == 0;
        if (has_digest && was_taken)
            end_digest(&digest, launch);
        uint32_t status =
            was_taken ? 0 : call(real, config, takes_config, launch->handle, launch->arguments, launch->extra);
        if (status == 0)
            riffle_twin_finish(launch, was_taken);
        else
            free(launch->twin_arguments);
        if (was_taken)
            riffle_exact_atomics_follow(&launch->mapping, stream);
        return status;
    }
    return call(real, config, takes_config, launch->handle, launch->arguments, launch->extra);
}

uint32_t riffle_hook_launch(riffle_hooked real, void *function, driver_shape shape, void *stream,
                            void **arguments, void **extra)
{
    riffle_twin_launch launch = {.handle = function, .shape = shape, .arguments = arguments, .extra = extra};
    return launch_twin_or_kernel(&launch, real, &(driver_config){.shape = shape, .stream = stream}, false);
}

uint32_t riffle_hook_launch_ex(riffle_hooked real, const driver_config *config, void *function,
                               void **arguments, void **extra)
{
    if (!config)
        return call(real, config, true, function, arguments, extra);
    riffle_twin_launch launch = {
        .handle = function, .shape = config->shape, .arguments = arguments, .extra = extra};
    for (uint32_t i = 0; config->attributes && i < config->attribute_count; i++)
        launch.is_clustered |=
            config->attributes[i].id == DRIVER_LAUNCH_CLUSTER && riffle_is_cluster(config->attributes[i].value);
    return launch_twin_or_kernel(&launch, real, config, true);
}
