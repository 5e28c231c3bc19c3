/* Entry points that riffle does not implement. Left to the real runtime, which knows nothing of riffle's teams,
 * each would give a silently wrong answer. A list of them would miss those of newer compilers, so riffle looks
 * at what each binary imports, and binds what it does not know to a stub. A call of the stub ends the run as
 * untested, by name. */
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/openmp/runtimes.h"

#include <fnmatch.h>

#define STUBS 1024
#define STUB_SIZE 16
#define TEXT_OF(number) #number
#define TEXT(macro) TEXT_OF(macro)

enum { LONGEST_NAME = 63 };

/* The last stub serves all the names that get none of their own. */
static char stub_names[STUBS][LONGEST_NAME + 1];
static _Atomic uint32_t stubs_used;

/* Each row is a feature, and then the parts of a name that point to it. */
static const char *feature_of(const char *name)
{
    static const char *const features[][8] = {{"devices", "target", "device", "offload", "interop"},
                                              {"this use of tasks", "task", "_event"},
                                              {"this use of allocators", "alloc"}};
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        for (const char *const *part = features[i] + 1; *part; part++)
            if (strstr(name, *part))
                return features[i][0];
    return "this entry point";
}

__attribute__((used)) static void stop_in_stub(uint32_t stub)
{
    const char *name = stub < STUBS - 1 ? stub_names[stub] : "one of very many";
    riffle_run_token();
    riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle does not support %s (%s)", feature_of(name), name);
}

__attribute__((visibility("hidden"))) extern char riffle_stubs[STUBS][STUB_SIZE];
/* clang-format off */
__asm__(".pushsection .text\n.balign " TEXT(STUB_SIZE) "\nriffle_stubs:\n.set stub, 0\n.rept " TEXT(STUBS) "\n"
        "endbr64\nmovl $stub, %edi\njmp stop_in_stub\n.balign " TEXT(STUB_SIZE) "\n.set stub, stub + 1\n"
        ".endr\n.popsection");
/* clang-format on */

static void *stub_for(const char *name)
{
    uint32_t used = stubs_used;
    for (uint32_t stub = 0; stub < used && stub < STUBS - 1; stub++)
        if (strncmp(stub_names[stub], name, LONGEST_NAME) == 0)
            return riffle_stubs[stub];
    uint32_t stub = stubs_used++;
    if (stub >= STUBS - 1)
        return riffle_stubs[STUBS - 1];
    strncpy(stub_names[stub], name, LONGEST_NAME);
    return riffle_stubs[stub];
}

/* These work the same whoever makes the teams. LLVM's other atomics take a lock that knows only its own
 * threads. */
static bool needs_no_team(const char *name)
{
    static const char *const patterns[] = {"__kmpc_atomic_fixed*", "__kmpc_atomic_float[48]_*",
                                           "__kmpc_atomic_*_cas*", "GOMP_PLUGIN_*",
                                           "kmp*alloc*",           "kmp*_free*",
                                           "kmp*_blocktime*",      "kmp*_warnings*",
                                           "kmp*_affinity*",       "kmp*_disp_num_buffers*",
                                           "kmp*_library",         "kmp*_library_",
                                           "kmp_set_library_t*",   "GOMP_error",
                                           "GOMP_warning",         "__kmpc_error",
                                           "omp_display_env*",     "GOMP_offload_*"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

void *riffle_runtimes_replacement_hook(const char *name)
{
    void *own = riffle_runtimes_stand_in(name);
    return own || needs_no_team(name) ? own : stub_for(name);
}

static void bind_to_stubs(const riffle_binary *binary)
{
    riffle_import import;
    for (size_t cursor = 0; riffle_binary_next_import(&import, &cursor, binary);) {
        /* The program's own libraries may have such names too. */
        if (!riffle_runtimes_is_openmp_name(import.name) || riffle_runtimes_stand_in(import.name) ||
            !riffle_runtimes_export(import.name) || needs_no_team(import.name))
            continue;
        if (!riffle_binary_rebind(binary, import, stub_for(import.name)))
            riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle does not support %s, and cannot watch for it",
                               import.name);
    }
}

typedef struct {
    uint64_t ever_loaded, loaded;
    uint64_t to_skip;
} census;

static int count_binary(struct dl_phdr_info *loaded, size_t size, void *argument)
{
    (void)size;
    census *taken = argument;
    bool is_unchanged = taken->loaded == 0 && loaded->dlpi_adds == taken->ever_loaded;
    taken->ever_loaded = loaded->dlpi_adds;
    taken->loaded++;
    return is_unchanged;
}

static int bind_if_new(struct dl_phdr_info *loaded, size_t size, void *argument)
{
    (void)size;
    census *taken = argument;
    if (taken->to_skip > 0) {
        taken->to_skip--;
    } else {
        riffle_binary binary = riffle_binary_read(loaded);
        bind_to_stubs(&binary);
    }
    return 0;
}

/* The start-up code of every binary calls __gmon_start__, gprof's hook, where that is defined: after the loader
 * has bound all that it has just loaded, before their constructors, and under its lock. A program built with
 * -pg has its own, so this is a constructor too. */
__attribute__((constructor)) static void bind_new_binaries(void)
{
    static uint64_t seen;
    census taken = {.ever_loaded = seen};
    if (dl_iterate_phdr(count_binary, &taken))
        return;
    /* New binaries come last. */
    uint64_t added = taken.ever_loaded - seen;
    taken.to_skip = taken.loaded > added ? taken.loaded - added : 0;
    seen = taken.ever_loaded;
    dl_iterate_phdr(bind_if_new, &taken);
}
RIFFLE_ALIAS(__gmon_start__, bind_new_binaries)
