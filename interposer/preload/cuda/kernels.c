#include "interposer/preload/cuda/kernels.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/cuda/twin_helper.h"
#include "interposer/preload/cuda/twin_modules.h"
#include "scheduler/order.h"

#include <dlfcn.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 120 };

#define BY_MACROS "use RIFFLE_BLOCK_IDX and RIFFLE_THREAD_IDX"

typedef struct {
    void *handle;
    uint64_t context_id;
    riffle_kernel *kernel;
} known_kernel;

static void *known_kernels;

static char *joined(const char *name, const char *suffix)
{
    char *text;
    return riffle_record_need(asprintf(&text, "%s%s", name, suffix) < 0 ? NULL : text);
}

/* Drops the return type and the parameters, and the template's arguments too where they are long. */
static char *name_for_people(const char *mangled)
{
    /* A device link gives each static kernel a prefix. */
    if (strncmp(mangled, "__nv_static_", strlen("__nv_static_")) == 0 && strstr(mangled, "__Z"))
        mangled = strstr(mangled, "__Z") + 1;
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    char *(*demangle)(const char *, char *, size_t *, int *) =
        library ? dlsym(library, "__cxa_demangle") : NULL;
    char *name = demangle && strncmp(mangled, "_Z", 2) == 0 ? demangle(mangled, NULL, NULL, NULL) : NULL;
    name = name ? name : joined(mangled, "");
    if (strncmp(name, "void ", strlen("void ")) == 0)
        memmove(name, name + strlen("void "), strlen(name + strlen("void ")) + 1);
    size_t end = strlen(name);
    for (uint32_t depth = 0; end > 0 && (depth > 0 || !name[end]) && (depth > 0 || name[end - 1] == ')');) {
        end--;
        depth += (name[end] == ')') - (name[end] == '(');
    }
    /* Numba's tags hold its options, and the order in which it compiled. */
    const char *tag = memmem(name, end, "[abi:v", strlen("[abi:v"));
    end = tag ? (size_t)(tag - name) : end;
    if (end > LONGEST_NAME)
        end = strcspn(name, "<") < LONGEST_NAME ? strcspn(name, "<") : LONGEST_NAME;
    name[end] = '\0';
    return name;
}

static uint32_t *read_beside(const riffle_context *context, void *module, const char *name, const char *suffix)
{
    char *global = joined(name, suffix);
    uint32_t *words = riffle_module_read(&(size_t){0}, context, module, global);
    free(global);
    return words;
}

/* Adds the traits of a function, and of those in other files that it reaches. False where the PTX pass has not
 * seen it. */
static bool add_traits(riffle_kernel *kernel, const riffle_context *context, void *module, const char *name,
                       void **visited)
{
    if (tfind(name, visited, (__compar_fn_t)strcmp))
        return true;
    riffle_record_need(tsearch(joined(name, ""), visited, (__compar_fn_t)strcmp));
    uint32_t *about = read_beside(context, module, name, RIFFLE_ABOUT_SUFFIX);
    if (!about)
        return false;
    kernel->traits |= *about;
    for (const char *callee = (char *)(about + 1); *callee; callee += strlen(callee) + 1)
        if (!add_traits(kernel, context, module, callee, visited))
            kernel->traits |= RIFFLE_TRAIT_CALLS_UNKNOWN_CODE;
    free(about);
    return true;
}

static bool read_traits(riffle_kernel *kernel, const riffle_context *context, void *module, const char *name)
{
    void *visited = NULL;
    bool is_known = module && add_traits(kernel, context, module, name, &visited);
    tdestroy(visited, free);
    uint32_t *block = kernel->traits & RIFFLE_TRAIT_FIXED_BLOCK
                          ? read_beside(context, module, name, RIFFLE_BLOCK_SUFFIX)
                          : NULL;
    if (block)
        memcpy(kernel->fixed_block, block, sizeof kernel->fixed_block);
    free(block);
    uint32_t *timings = kernel->traits & RIFFLE_TRAIT_SEES_ORDER
                            ? read_beside(context, module, name, RIFFLE_TIMINGS_SUFFIX)
                            : NULL;
    if (timings)
        memcpy(&kernel->timing_parameters, timings, sizeof kernel->timing_parameters);
    free(timings);
    return is_known;
}

static void *function_beside(void *module, const char *name, const char *suffix)
{
    char *whole = joined(name, suffix);
    void *function;
    bool is_found = riffle_driver.cuModuleGetFunction(&function, module, whole) == 0;
    free(whole);
    return is_found ? function : NULL;
}

static void find_twin(riffle_kernel *kernel, const riffle_context *context, void *module, const char *name)
{
    kernel->is_known = read_traits(kernel, context, module, name);
    if (!kernel->is_known && module && strncmp(kernel->name, "riffle_", strlen("riffle_")) != 0) {
        module = riffle_twin_module_make(kernel, context, module, name);
        kernel->is_known = read_traits(kernel, context, module, name);
    }
    if (kernel->is_known && !(kernel->traits & RIFFLE_TRAITS_WITHOUT_TWIN)) {
        void *quick = function_beside(module, name, RIFFLE_QUICK_TWIN_SUFFIX);
        kernel->twin = quick ? quick : function_beside(module, name, RIFFLE_TWIN_SUFFIX);
    }
    if (kernel->twin && kernel->cache_key)
        riffle_twin_module_recall(kernel);
    for (riffle_parameter next;
         kernel->twin && riffle_driver.cuFuncGetParamInfo(kernel->function, kernel->parameter_count,
                                                          &next.offset, &next.size) == 0;) {
        kernel->parameters =
            riffle_record_need(reallocarray(kernel->parameters, kernel->parameter_count + 1, sizeof next));
        kernel->parameters[kernel->parameter_count++] = next;
    }
}

static int compare_kernels(const void *first, const void *second)
{
    return memcmp(first, second, offsetof(known_kernel, kernel));
}

/* Its kernel is NULL where the handle is new, or has been given out again. */
static known_kernel *entry_of(const riffle_context *context, void *handle)
{
    known_kernel key = {handle, context->id, NULL}, **found = tfind(&key, &known_kernels, compare_kernels);
    if (!found)
        found = riffle_record_need(tsearch(memcpy(riffle_record_need(malloc(sizeof key)), &key, sizeof key),
                                           &known_kernels, compare_kernels));
    const riffle_kernel *kernel = (*found)->kernel;
    if (kernel && (kernel->module ? riffle_module_is_unloaded(kernel->module)
                                  : kernel->unloads != riffle_modules_unloads()))
        (*found)->kernel = NULL;
    return *found;
}

static riffle_kernel *describe(const riffle_context *context, void *handle, void *function)
{
    const char *name;
    void *module = NULL;
    if (riffle_driver.cuFuncGetName(&name, function) != 0)
        return NULL;
    riffle_driver.cuFuncGetModule(&module, function);
    riffle_kernel *kernel = riffle_record_need(malloc(sizeof *kernel));
    *kernel = (riffle_kernel){.function = function,
                              .module = riffle_module_of(riffle_module_of(handle) ? handle : module),
                              .context_id = context->id,
                              .unloads = riffle_modules_unloads(),
                              .name = name_for_people(name)};
    if (!kernel->module)
        kernel->module = riffle_module_search(function, name);
    kernel->site = riffle_mix_text(0, kernel->name);
    find_twin(kernel, context, module, name);
    return kernel;
}

riffle_kernel *riffle_kernels_find(const riffle_context *context, void *handle)
{
    known_kernel *given = entry_of(context, handle);
    void *function;
    if (given->kernel)
        return given->kernel;
    if (riffle_driver.cuKernelGetFunction(&function, handle) != 0)
        function = handle;
    known_kernel *own = entry_of(context, function);
    if (!own->kernel)
        own->kernel = describe(context, handle, function);
    return given->kernel = own->kernel;
}

void riffle_kernels_find_loaded(const riffle_context *context)
{
    for (void *handle; (handle = riffle_modules_take_loaded(context->id));)
        riffle_kernels_find(context, handle);
}

typedef struct variables {
    struct variables *next;
    const riffle_module *module;
    uint64_t context_id;
    bool is_whole;
    riffle_variable *items;
    size_t count;
} variables;

static void find_variables(variables *found, void *function, void *loaded)
{
    riffle_pieces pieces = riffle_module_code(found->module, function);
    char *names = NULL;
    found->is_whole = pieces.count > 0 && riffle_helper_run(&names, pieces, NULL, 0);
    for (char *rest = names, *name; found->is_whole && *(name = strsep(&rest, "\n")) && rest;) {
        riffle_variable next;
        found->is_whole = riffle_driver.cuModuleGetGlobal_v2(&next.address, &next.size, loaded, name) == 0;
        found->items = riffle_record_need(reallocarray(found->items, found->count + 1, sizeof next));
        found->items[found->count++] = next;
    }
    free(names);
    free(pieces.items);
}

bool riffle_kernel_variables(riffle_kernel *kernel, const riffle_variable **list, size_t *count)
{
    static variables *all;
    void *loaded;
    if (!kernel->module || riffle_driver.cuFuncGetModule(&loaded, kernel->function) != 0)
        return false;
    variables *found = all;
    while (found && (found->module != kernel->module || found->context_id != kernel->context_id))
        found = found->next;
    if (!found) {
        found = riffle_record_need(malloc(sizeof *found));
        *found = (variables){.next = all, .module = kernel->module, .context_id = kernel->context_id};
        all = found;
        find_variables(found, kernel->function, loaded);
    }
    *list = found->items;
    *count = found->count;
    return found->is_whole;
}

const char *riffle_kernel_obstacle(const riffle_kernel *kernel)
{
    if (kernel->obstacle)
        return kernel->obstacle;
    if (!kernel->is_known)
        return "it has no PTX for this GPU; build your own with -arch, or with `riffle cc nvcc`";
    if (kernel->cache_key && kernel->traits & RIFFLE_TRAIT_CALLS_BY_POINTER)
        return "it uses the address of a function or a kernel; build it with `riffle cc nvcc`";
    if (kernel->traits & RIFFLE_TRAIT_LEFT_TO_MACROS)
        return "it reads the macros, but nothing had given them the schedule; launch it with RIFFLE_LAUNCH";
    if (kernel->traits & RIFFLE_TRAIT_CALLS_UNKNOWN_CODE)
        return "it calls device code that was not built with `riffle cc`; build all of it so";
    if (kernel->traits & RIFFLE_TRAIT_CALLS_BY_POINTER)
        return "it calls through a pointer, perhaps to code that reads its index; call directly, or " BY_MACROS;
    if (kernel->traits & RIFFLE_TRAIT_NO_ROOM)
        return "it has no room for one more parameter; pass fewer bytes, or " BY_MACROS;
    if (kernel->traits & RIFFLE_TRAIT_NOT_UNDERSTOOD)
        return "it has an instruction that riffle does not know; " BY_MACROS;
    return "the device link dropped its twin; try -Xnvlink --ignore-host-info";
}

uint32_t riffle_kernel_site_traits(const riffle_kernel *kernel)
{
    uint32_t traits = kernel->traits, folds = traits & RIFFLE_TRAITS_OF_FOLDS;
    bool has_floats = traits & RIFFLE_TRAIT_FLOAT_ATOMICS;
    bool is_opaque =
        !kernel->is_known || traits & (RIFFLE_TRAIT_KEEPS_INDICES | RIFFLE_TRAIT_LAUNCHES |
                                       (RIFFLE_TRAITS_WITHOUT_TWIN & ~RIFFLE_TRAIT_LEFT_TO_MACROS));
    /* Two kinds of fold might meet at one address, where they do not commute. */
    bool may_decide =
        is_opaque || traits & RIFFLE_TRAIT_SEES_ORDER || (folds & (folds - 1)) || (has_floats && !kernel->twin);
    return (has_floats && kernel->twin ? RIFFLE_SITE_FLOAT_ATOMICS : 0) |
           (may_decide ? RIFFLE_SITE_MAY_DECIDE : 0) |
           (kernel->twin && traits & RIFFLE_TRAIT_LATE_STORES ? RIFFLE_SITE_LATE_STORES : 0) |
           (kernel->twin && traits & RIFFLE_TRAIT_BLOCK_SCOPE ? RIFFLE_SITE_BLOCK_SCOPE : 0) |
           (traits & RIFFLE_TRAIT_TICKETS ? RIFFLE_SITE_TICKETS : 0) |
           (traits & RIFFLE_TRAIT_SLOTS ? RIFFLE_SITE_SLOTS : 0);
}
