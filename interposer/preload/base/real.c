#include "interposer/preload/base/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { CACHED_PAGES = 16, PAGE_BITS = 12 };

void *riffle_real_find(void *_Atomic *cache, const char *name)
{
    void *real = atomic_load_explicit(cache, memory_order_relaxed);
    if (real)
        return real;
    /* Without a version, old releases of glibc give the condition variables of 2002. */
    if (strcmp(name, "pthread_cond_timedwait") == 0 || strcmp(name, "pthread_cond_wait") == 0)
        real = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    if (!real)
        real = dlsym(RTLD_NEXT, name);
    atomic_store_explicit(cache, real, memory_order_relaxed);
    return real;
}

static bool is_infrastructure_name(const char *path)
{
    static const char *const prefixes[] = {
        "libriffle-",  "libcuda.",    "libnvidia",   "libnv",       "libgomp",  "libomp",
        "libiomp",     "libmpi",      "libopen-pal", "libopen-rte", "libprrte", "libevent",
        "libuc",       "libfabric",   "mca_",        "libasan",     "libtsan",  "libclang_rt.",
        "libjemalloc", "libtcmalloc", "libmca_",     "libhwloc",    "libpsm",   "libinfinipath",
        "libibverbs",  "librdmacm",   "libpmi",      "libslurm",    "libmunge"};
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(slash ? slash + 1 : path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Returns 1 for the program's code and 2 for infrastructure, or 0 to go on looking. */
static int classify(struct dl_phdr_info *binary, size_t size, void *code)
{
    (void)size;
    for (const ElfW(Phdr) *part = binary->dlpi_phdr; part < binary->dlpi_phdr + binary->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && (uintptr_t)code - binary->dlpi_addr - part->p_vaddr < part->p_memsz)
            return 1 + is_infrastructure_name(binary->dlpi_name);
    return 0;
}

/* Debuggers, profilers and launchers stand between riffle and the program, and have timeouts of their own. */
static bool is_tool_process(void)
{
    static const char *const tools[] = {"gdb",
                                        "cuda-gdb",
                                        "lldb",
                                        "lldb-server",
                                        "compute-sanitizer",
                                        "TreeLauncherSubreaper",
                                        "ncu",
                                        "nsys",
                                        "perf",
                                        "strace",
                                        "mpirun",
                                        "mpiexec",
                                        "orterun",
                                        "prterun",
                                        "orted",
                                        "prted",
                                        "mpiexec.hydra",
                                        "hydra_pmi_proxy",
                                        "srun"};
    for (size_t i = 0; i < sizeof tools / sizeof *tools; i++)
        if (strcmp(program_invocation_short_name, tools[i]) == 0)
            return true;
    return false;
}

bool riffle_is_infrastructure(const void *code)
{
    static _Thread_local struct {
        uintptr_t page;
        bool is_infrastructure;
    } cache[CACHED_PAGES];
    uintptr_t page = (uintptr_t)code >> PAGE_BITS, line = page % CACHED_PAGES;
    if (cache[line].page != page) {
        cache[line].is_infrastructure = is_tool_process() || dl_iterate_phdr(classify, (void *)code) == 2;
        cache[line].page = page;
    }
    return cache[line].is_infrastructure;
}
