#include "interposer/preload/base/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { CACHED_PAGES = 16, PAGE_BITS = 12 };

riffle_lookup *riffle_real_dlsym(void)
{
    static riffle_lookup *_Atomic real;
    if (!real)
        real = (riffle_lookup *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return real;
}

void *riffle_real_find(void *_Atomic *cache, const char *name)
{
    void *real = atomic_load_explicit(cache, memory_order_relaxed);
    if (real)
        return real;
    /* Without a version, old releases of glibc give the condition variables and timers of 2002. */
    if (strcmp(name, "pthread_cond_timedwait") == 0 || strcmp(name, "pthread_cond_wait") == 0)
        real = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    else if (strcmp(name, "timer_settime") == 0 || strcmp(name, "timer_delete") == 0)
        real = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.3");
    if (!real)
        real = dlsym(RTLD_NEXT, name);
    atomic_store_explicit(cache, real, memory_order_relaxed);
    return real;
}

/* Later on, dlsym could wipe an error that the program has yet to read, or wait for a lock that the caller
 * holds, as LeakSanitizer does malloc's. */
__attribute__((constructor)) static void find_all(void)
{
    /* NOLINTNEXTLINE(bugprone-reserved-identifier) */
    __attribute__((visibility("hidden"))) extern riffle_real __start_riffle_reals[], __stop_riffle_reals[];
    for (riffle_real *each = __start_riffle_reals; each < __stop_riffle_reals; each++)
        riffle_real_find(&each->function, each->name);
    dlerror();
}

static bool is_hex_digit(char letter)
{
    return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'f');
}

/* After a library's own name may come a version, or the hash that a Python wheel adds, and then ".so". */
static bool is_library(const char *file, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(file, name, length) != 0)
        return false;
    const char *rest = file + length;
    if (rest[0] == '-' && is_hex_digit(rest[1]))
        for (rest++; strncmp(rest, ".so", 3) != 0 && (is_hex_digit(*rest) || *rest == '.' || *rest == '-');)
            rest++;
    return strncmp(rest, ".so", 3) == 0 && (rest[3] == '\0' || rest[3] == '.');
}

static bool is_infrastructure_name(const char *path)
{
    /* clang-format off */
    static const char *const names[] = {
        "libriffle-amplify", "libriffle-watch", "libriffle-mpi", "libriffle-build",
        "libcuda", "libcudadebugger", "libnvrtc", "libnvrtc.alt", "libnvJitLink", "libnvvm", "libnvfatbin",
        "libnvToolsExt", "libnvtx3interop", "libnvperf_host", "libnvperf_target", "libnvshmem_host",
        "libgomp", "libomp", "libomp5", "libomptarget", "libiomp5", "libnvomp",
        "libmpi", "libmpi_cxx", "libmpi_mpifh", "libmpi_usempi", "libmpi_usempif08", "libmpi_usempi_ignore_tkr",
        "libmpi_abi", "libmpi_cray", "libmpi_gnu", "libmpi_intel", "libmpi_nvidia", "libmpi_ibm", "libmpi_gtl_cuda",
        "libmpich", "libmpichcxx", "libmpichfort", "libmpicxx", "libmpifort", "libmpifort_cray",
        "libmpifort_gnu", "libmpifort_intel", "libmpifort_nvidia",
        "libopen-pal", "libopen-rte", "libprrte", "libpmi", "libpmi2", "libpmix", "libslurm", "libslurmfull",
        "libslurm_pmi", "libmunge", "libhwloc", "libevent", "libevent_core", "libevent_pthreads",
        "libucp", "libucs", "libuct", "libucm", "libucc", "libfabric", "libpsm2", "libpsm_infinipath",
        "libinfinipath", "libibverbs", "librdmacm",
        "libasan", "liblsan", "libtsan", "libubsan",
        "libjemalloc", "libtcmalloc", "libtcmalloc_minimal", "libtcmalloc_and_profiler"};
    /* clang-format on */
    /* Families that one maker names: how each file starts, and for plug-ins, a part of their folder's path. */
    static const char *const families[][2] = {
        {"libnvidia-", ""},       {"libclang_rt.", ""}, {"libmca_common_", ""}, {"libmpi_gnu_", ""},
        {"libmpifort_gnu_", ""},  {"mca_", "openmpi"},  {"mca_", "pmix"},       {"mca_", "prte"},
        {"mca_", "spectrum_mpi"}, {"libuc", "/ucx/"},   {"libucc_", "/ucc/"},   {"hwloc_", "/hwloc/"}};
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (is_library(file, names[i]))
            return true;
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (strncmp(file, families[i][0], strlen(families[i][0])) == 0 && strstr(path, families[i][1]))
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
