#include "interposer/preload/base/infrastructure.h"

#include "interposer/preload/base/binaries.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum { CACHED_PAGES = 1021, PAGE_BITS = 12 };

/* clang-format off */
/* By whole names, since no maker owns a prefix: libnvf, for one, is a Fortran runtime. */
static const char *const libraries[] = {
    "libriffle-amplify", "libriffle-watch", "libriffle-openmpi", "libriffle-mpich", "libriffle-build",
    /* CUDA */
    "libcuda", "libcudadebugger", "libnvrtc", "libnvrtc.alt", "libnvJitLink", "libnvvm", "libnvfatbin",
    "libnvToolsExt", "libnvtx3interop", "libnvperf_host", "libnvperf_target", "libnvshmem_host",
    /* OpenMP */
    "libgomp", "libomp", "libomp5", "libomptarget", "libiomp5", "libnvomp",
    /* MPI, its launchers and its networks */
    "libmpi", "libmpi_cxx", "libmpi_mpifh", "libmpi_usempi", "libmpi_usempif08", "libmpi_usempi_ignore_tkr",
    "libmpi_abi", "libmpi_cray", "libmpi_gnu", "libmpi_intel", "libmpi_nvidia", "libmpi_ibm", "libmpi_gtl_cuda",
    "libmpich", "libmpichcxx", "libmpichfort", "libmpicxx", "libmpifort", "libmpifort_cray",
    "libmpifort_gnu", "libmpifort_intel", "libmpifort_nvidia",
    "libopen-pal", "libopen-rte", "libprrte", "libpmi", "libpmi2", "libpmix", "libslurm", "libslurmfull",
    "libslurm_pmi", "libmunge", "libhwloc", "libevent", "libevent_core", "libevent_pthreads",
    "libucp", "libucs", "libuct", "libucm", "libucc", "libfabric", "libpsm2", "libpsm_infinipath",
    "libinfinipath", "libibverbs", "librdmacm",
    /* Sanitizers and allocators */
    "libasan", "liblsan", "libtsan", "libubsan",
    "libjemalloc", "libtcmalloc", "libtcmalloc_minimal", "libtcmalloc_and_profiler", NULL};

/* Files that one maker names in a pattern. A plug-in's prefix counts only in its maker's folder. */
static const struct { const char *prefix, *part_of_path; } families[] = {
    {"libnvidia-", ""}, {"libclang_rt.", ""}, {"libmca_common_", ""}, {"libmpi_gnu_", ""}, {"libmpifort_gnu_", ""},
    {"mca_", "openmpi"}, {"mca_", "pmix"}, {"mca_", "prte"}, {"mca_", "spectrum_mpi"},
    {"libuc", "/ucx/"}, {"libucc_", "/ucc/"}, {"hwloc_", "/hwloc/"}};

/* Debuggers, profilers and launchers stand between riffle and the program, and have timeouts of their own. */
static const char *const tools[] = {
    "gdb", "cuda-gdb", "lldb", "lldb-server", "compute-sanitizer", "TreeLauncherSubreaper", "ncu", "nsys",
    "perf", "strace", "mpirun", "mpiexec", "orterun", "prterun", "orted", "prted", "hydra_pmi_proxy", "srun", NULL};
/* clang-format on */

/* After a library's own name may come a version, or the hash that a Python wheel adds, and then ".so". */
static bool is_library(const char *file, const char *name)
{
    if (!riffle_starts_with(file, name))
        return false;
    const char *rest = file + strlen(name);
    if (rest[0] == '-' && strspn(rest + 1, "0123456789abcdef") > 0)
        while (*rest && strchr("0123456789abcdef.-", *rest) && !riffle_starts_with(rest, ".so"))
            rest++;
    return strcmp(rest, ".so") == 0 || riffle_starts_with(rest, ".so.");
}

static bool is_infrastructure_path(const char *path)
{
    const char *file = basename(path);
    for (const char *const *name = libraries; *name; name++)
        if (is_library(file, *name))
            return true;
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (riffle_starts_with(file, families[i].prefix) && strstr(path, families[i].part_of_path))
            return true;
    return false;
}

bool riffle_is_tool_process(void)
{
    const char *own = program_invocation_short_name;
    for (const char *const *name = tools; *name; name++)
        if (strcmp(own, *name) == 0)
            return true;
    /* Where several MPIs are installed, a launcher has its maker's name too, as in mpirun.mpich. */
    return riffle_starts_with(own, "mpirun.") || riffle_starts_with(own, "mpiexec.");
}

/* The newer way takes no lock, which a parked thread or the interrupted code may hold. */
#if __GLIBC_PREREQ(2, 35)
static bool look_up(const void *code)
{
    struct dl_find_object found;
    return _dl_find_object((void *)code, &found) == 0 && is_infrastructure_path(found.dlfo_link_map->l_name);
}
#else
static int holds_as_infrastructure(struct dl_phdr_info *loaded, size_t size, void *code)
{
    (void)size;
    riffle_binary binary = {
        .base = loaded->dlpi_addr, .segments = loaded->dlpi_phdr, .segment_count = loaded->dlpi_phnum};
    return riffle_binary_holds(&binary, code) && is_infrastructure_path(loaded->dlpi_name);
}

static bool look_up(const void *code)
{
    return dl_iterate_phdr(holds_as_infrastructure, (void *)code);
}
#endif

bool riffle_is_infrastructure(const void *code)
{
    /* A page's number, and then the answer as one more bit. */
    static _Atomic uintptr_t cache[CACHED_PAGES];
    uintptr_t page = (uintptr_t)code >> PAGE_BITS;
    _Atomic uintptr_t *line = &cache[page % CACHED_PAGES];
    uintptr_t known = atomic_load_explicit(line, memory_order_relaxed);
    if (known >> 1 != page) {
        known = page << 1 | (riffle_is_tool_process() || look_up(code));
        atomic_store_explicit(line, known, memory_order_relaxed);
    }
    return known & 1;
}
