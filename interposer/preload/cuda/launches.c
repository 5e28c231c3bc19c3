#include "interposer/preload/cuda/launches.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/cuda/twins.h"
#include "interposer/preload/gpu/gpu.h"

#include <stdatomic.h>

void riffle_launch_take_attribute(riffle_driver_launch *launch, const driver_attribute *attribute)
{
    const uint32_t *words = attribute->value.words;
    if (attribute->id == DRIVER_LAUNCH_CLUSTER)
        launch->is_clustered |= words[0] > 1 || words[1] > 1 || words[2] > 1;
    if (attribute->id == DRIVER_LAUNCH_COOPERATIVE)
        launch->is_cooperative |= words[0] != 0;
    /* A twin's mapping is made for one grid, and lies where the kernel has no parameter. */
    if (attribute->id == DRIVER_LAUNCH_UPDATABLE && words[0])
        launch->obstacle = "another kernel may change its node's grid; update the node from the host";
}

void *riffle_stream_context(void *stream)
{
    void *context = NULL;
    return riffle_driver_is_usable() && riffle_driver.cuStreamGetCtx(stream, &context) == 0 ? context : NULL;
}

/* A captured launch passes again, in a node, when its graph is instantiated. */
static bool is_captured(const riffle_driver_launch *launch)
{
    uint32_t capture = 0;
    return launch->kind != RIFFLE_LAUNCH_IN_NODE &&
           (riffle_driver.cuStreamIsCapturing(launch->stream, &capture) != 0 || capture != 0);
}

static uint32_t pass_captured(const riffle_driver_launch *launch)
{
    uint32_t status = launch->submit(launch, launch->handle, launch->arguments, launch->extra);
    if (status == 0)
        riffle_graph_hooks.note_captured(launch->stream);
    return status;
}

/* In relaxed mode, riffle's own calls are legal even while the program captures a graph. */
static riffle_kernel *find_kernel(void *handle)
{
    uint32_t mode = DRIVER_CAPTURE_RELAXED;
    riffle_gpu_lock();
    riffle_driver.cuThreadExchangeStreamCaptureMode(&mode);
    riffle_context *context = riffle_context_prepare();
    riffle_kernel *kernel = context ? riffle_kernels_find(context, handle) : NULL;
    riffle_driver.cuThreadExchangeStreamCaptureMode(&mode);
    riffle_gpu_unlock();
    static atomic_flag has_met_nameless = ATOMIC_FLAG_INIT;
    if (!kernel && !atomic_flag_test_and_set(&has_met_nameless))
        riffle_record_say(RIFFLE_CHUNK_LASTING_GAP,
                          "a kernel that the driver would not name; launch it in a current context");
    return kernel;
}

static uint32_t pass_in_its_context(riffle_driver_launch *launch)
{
    if (launch->kind != RIFFLE_LAUNCH_OF_GRAPH)
        launch->kernel = find_kernel(launch->handle);
    return riffle_launch_hook(launch);
}

uint32_t riffle_launch_pass(riffle_driver_launch *launch)
{
    if (!launch->handle || !riffle_driver_is_usable())
        return launch->submit(launch, launch->handle, launch->arguments, launch->extra);
    if (is_captured(launch))
        return pass_captured(launch);
    bool is_elsewhere = launch->context && riffle_driver.cuCtxPushCurrent_v2(launch->context) == 0;
    uint32_t status = pass_in_its_context(launch);
    if (is_elsewhere)
        riffle_driver.cuCtxPopCurrent_v2(&launch->context);
    return status;
}
