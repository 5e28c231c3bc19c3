/* Stands between a program and the CUDA driver. The CUDA runtime is usually linked statically, so it cannot be
 * preloaded away; but it finds the driver's functions through dlsym and cuGetProcAddress, and gets riffle's. */
#include "interposer/preload/cuda/launches.h"

#include "interposer/preload/base/real.h"
#include "interposer/preload/clock/clock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Each function comes in a few forms, by version and by default stream, and one process may use several. */
enum { FORMS = 6 };

typedef struct {
    riffle_hooked real[FORMS];
    void *forms[FORMS];
} hook;

#define FORM(name, form, target, parameters, arguments)   \
    static uint32_t name##_##form parameters              \
    {                                                     \
        return target(name.real[form], SPREAD arguments); \
    }
#define HOOK(name, ...)        \
    static hook name;          \
    FORM(name, 0, __VA_ARGS__) \
    FORM(name, 1, __VA_ARGS__) \
    FORM(name, 2, __VA_ARGS__) \
    FORM(name, 3, __VA_ARGS__) \
    FORM(name, 4, __VA_ARGS__) \
    FORM(name, 5, __VA_ARGS__) \
    static hook name = {.forms = {name##_0, name##_1, name##_2, name##_3, name##_4, name##_5}};

#define SHAPE_PARAMETERS \
    uint32_t gx, uint32_t gy, uint32_t gz, uint32_t bx, uint32_t by, uint32_t bz, uint32_t shared
#define SHAPE ((driver_shape){{gx, gy, gz}, {bx, by, bz}, shared})

static void *wrap(const char *name, void *function, bool has_stream_per_thread);

static uint32_t find_procedure(riffle_hooked real, const char *name, void **found, int32_t version,
                               uint64_t flags, void *outcome)
{
    enum { FIRST_WITH_WHOLE_NODES = 12000 };
    uint32_t status = ((uint32_t(*)(const char *, void **, int32_t, uint64_t, void *))real.function)(
        name, found, version, flags, outcome);
    if (status == 0 && *found &&
        (version >= FIRST_WITH_WHOLE_NODES || strcmp(name, "cuGraphExecKernelNodeSetParams") != 0))
        *found = wrap(name, *found, flags & DRIVER_PER_THREAD_FLAG);
    return status;
}

static uint32_t read_events(riffle_hooked real, float *milliseconds, void *start, void *end)
{
    uint32_t status = ((uint32_t(*)(float *, void *, void *))real.function)(milliseconds, start, end);
    if (status == 0 && riffle_clock_is_held()) {
        int64_t began = riffle_clock_read(RIFFLE_CLOCK_MONOTONIC);
        *milliseconds = (float)(riffle_clock_read(RIFFLE_CLOCK_MONOTONIC) - began) / 1e6F;
    }
    return status;
}

static uint32_t ask_if_done(riffle_hooked real, void *work)
{
    riffle_clock_note_chance();
    return ((uint32_t(*)(void *))real.function)(work);
}

/* The handles of unloaded kernels may be used again. */
static uint32_t unload(riffle_hooked real, void *code)
{
    riffle_kernels_forget();
    return ((uint32_t(*)(void *))real.function)(code);
}

HOOK(finding, find_procedure, (const char *name, void **found, int32_t version, uint64_t flags, void *outcome),
     (name, found, version, flags, outcome))
HOOK(timing, read_events, (float *milliseconds, void *start, void *end), (milliseconds, start, end))
HOOK(asking, ask_if_done, (void *work), (work))
HOOK(unloading, unload, (void *code), (code))
HOOK(launching, riffle_hook_launch,
     (void *function, SHAPE_PARAMETERS, void *stream, void **arguments, void **extra),
     (function, SHAPE, stream, arguments, extra))
HOOK(cooperating, riffle_hook_launch, (void *function, SHAPE_PARAMETERS, void *stream, void **arguments),
     (function, SHAPE, stream, arguments, NULL))
HOOK(launching_ex, riffle_hook_launch_ex,
     (const driver_config *config, void *function, void **arguments, void **extra),
     (config, function, arguments, extra))
HOOK(taking_graph, riffle_hook_take_graph, (void *first, void *graph, void *third, void *fourth, void *fifth),
     (first, graph, third, fourth, fifth))
HOOK(setting_node, riffle_hook_set_node, (void *runnable, void *node, const driver_node *given),
     (runnable, node, given))

static const struct {
    const char *name;
    hook *hook;
} hooks[] = {
    {"cuGetProcAddress", &finding},
    {"cuEventElapsedTime", &timing},
    {"cuEventQuery", &asking},
    {"cuStreamQuery", &asking},
    {"cuModuleUnload", &unloading},
    {"cuLibraryUnload", &unloading},
    {"cuLaunchKernel", &launching},
    {"cuLaunchCooperativeKernel", &cooperating},
    {"cuLaunchKernelEx", &launching_ex},
    {"cuGraphInstantiate", &taking_graph},
    {"cuGraphInstantiateWithFlags", &taking_graph},
    {"cuGraphInstantiateWithParams", &taking_graph},
    {"cuGraphExecUpdate", &taking_graph},
    {"cuGraphExecKernelNodeSetParams", &setting_node},
};

/* A name may end in _v2 or _ptsz. */
static void *wrap(const char *name, void *function, bool has_stream_per_thread)
{
    static pthread_mutex_t wrapping = PTHREAD_MUTEX_INITIALIZER;
    void *wrapped = function;
    size_t length = strcspn(name, "_");
    pthread_mutex_lock(&wrapping);
    for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++) {
        bool is_named = strncmp(name, hooks[i].name, length) == 0 && !hooks[i].name[length];
        for (size_t form = 0; is_named && wrapped == function && form < FORMS; form++) {
            riffle_hooked *real = &hooks[i].hook->real[form];
            if (!real->function)
                *real = (riffle_hooked){function, has_stream_per_thread};
            if (real->function == function)
                wrapped = hooks[i].hook->forms[form];
        }
    }
    pthread_mutex_unlock(&wrapping);
    return wrapped;
}

void *riffle_hooks_find_in_driver(void *library, const char *name)
{
    void *function = riffle_real_dlsym()(library, name);
    bool is_old_form = strcmp(name, "cuGraphExecKernelNodeSetParams") == 0;
    return function && !is_old_form ? wrap(name, function, strstr(name, "_ptsz")) : function;
}

/* For programs that are linked to the driver itself. */
#define LINKED(name, parameters, arguments)                                                \
    RIFFLE_EXPORT uint32_t name parameters                                                 \
    {                                                                                      \
        static __typeof__(name) *_Atomic found;                                            \
        if (!found)                                                                        \
            found = riffle_hooks_find_in_driver(dlopen("libcuda.so.1", RTLD_LAZY), #name); \
        return found arguments;                                                            \
    }

LINKED(cuLaunchKernel, (void *function, SHAPE_PARAMETERS, void *stream, void **arguments, void **extra),
       (function, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra))
LINKED(cuLaunchKernelEx, (const driver_config *config, void *function, void **arguments, void **extra),
       (config, function, arguments, extra))
