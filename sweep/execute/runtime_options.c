#include "sweep/execute/runtime_options.h"

#include "interposer/abi/record_format.h"
#include "interposer/abi/twin_format.h"
#include "sweep/execute/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_REMEMBERING_TEAM = 16, EVERY_LEVEL = 255 };

/* From its first comma on. */
static const char *rest_of_list(const char *name)
{
    const char *value = getenv(name);
    return value ? strchrnul(value, ',') : "";
}

void runtime_options_allow_preload(string_list *variables)
{
    /* AddressSanitizer otherwise refuses to start behind a preloaded library. */
    variables_prepend(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
    /* A sanitizer's allocator would read the clock, which cannot be told from a reading by the program where it
     * is linked in. */
    static const char *const sanitizers[] = {"ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS"};
    for (size_t i = 0; i < COUNT_OF(sanitizers); i++)
        variables_prepend(variables, sanitizers[i], "allocator_release_to_os_interval_ms=-1");
}

void runtime_options_set_team(string_list *variables, uint32_t largest_team)
{
    /* The rest of a list says which levels are nested. */
    char *sizes = format_text("%" PRIu32 "%s", largest_team, rest_of_list("OMP_NUM_THREADS"));
    variables_set(variables, RIFFLE_TEAM_VARIABLE, copy_text(sizes));
    variables_set(variables, "OMP_NUM_THREADS", sizes);
    /* A list here turns nesting on, which must outlast the change below. */
    if (*rest_of_list("OMP_PROC_BIND") && !getenv("OMP_NESTED") && !getenv("OMP_MAX_ACTIVE_LEVELS"))
        variables_set(variables, "OMP_MAX_ACTIVE_LEVELS", format_text("%d", EVERY_LEVEL));
    /* The real runtime is still loaded, and would pin every run to the first core. */
    variables_set(variables, "OMP_PROC_BIND", format_text("false"));
    /* OpenBLAS's idle threads poll until the cycle counter says to sleep, which would not replay. */
    variables_set(variables, "OPENBLAS_THREAD_TIMEOUT", format_text("4"));
    /* A --races build keeps up to 64 MB of history for each thread, which a large team cannot afford. */
    variables_prepend(variables, "TSAN_OPTIONS",
                      largest_team > LARGEST_REMEMBERING_TEAM ? "report_bugs=1:history_size=2"
                                                              : "report_bugs=1");
}

/* A pool with no variable of its own follows the cores or OMP_NUM_THREADS. Giving it one would overrule a
 * program that sets OMP_NUM_THREADS, or that sets the pool's variable only where it is missing. A value of 1
 * turns a pool off on purpose, and stays. */
void runtime_options_set_cores(string_list *variables, uint32_t cores)
{
    /* clang-format off */
    static const char *const sizes[] = {
        "OPENBLAS_NUM_THREADS", "OPENBLAS_DEFAULT_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS", "NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMEXPR_MAX_THREADS",
        "RAYON_NUM_THREADS", "RAYON_RS_NUM_CPUS", "TOKIO_WORKER_THREADS", "POLARS_MAX_THREADS",
        "JULIA_NUM_THREADS", "JULIA_CPU_THREADS", "PYTHON_CPU_COUNT", "LOKY_MAX_CPU_COUNT", "MC_CORES",
        "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "OPENCV_FOR_THREADS_NUM", "DOTNET_PROCESSOR_COUNT", "GOMAXPROCS"};
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *given = getenv(sizes[i]);
        /* Go asks the kernel itself, and so sees only the real cores. */
        if (given ? strcmp(given, "1") != 0 : starts_with(sizes[i], "GOMAXPROCS"))
            variables_set(variables, sizes[i], format_text("%" PRIu32, cores));
    }
    /* MKL counts cores with the cpuid instruction, and would use no more threads than that. */
    if (!getenv("MKL_DYNAMIC"))
        variables_set(variables, "MKL_DYNAMIC", format_text("FALSE"));
    char all[RIFFLE_AFFINITY_LENGTH + 1] = {0};
    variables_set(variables, RIFFLE_AFFINITY_VARIABLE, copy_text(memset(all, 'f', RIFFLE_AFFINITY_LENGTH)));
}

void runtime_options_share_gpu_cache(string_list *variables, const char *folder)
{
    variables_set(variables, RIFFLE_GPU_CACHE_VARIABLE, copy_text(folder));
    variables_set(variables, "CUDA_CACHE_PATH", copy_text(folder));
    variables_set(variables, "CUPY_CACHE_DIR", format_text("%s/cupy", folder));
    /* Triton's cubins keep their PTX, so a cache that the user has chosen will do. */
    if (!getenv("TRITON_CACHE_DIR"))
        variables_set(variables, "TRITON_CACHE_DIR", format_text("%s/triton", folder));
}

void runtime_options_spare_gpu_memory(string_list *variables)
{
    variables_set(variables, "XLA_PYTHON_CLIENT_PREALLOCATE", format_text("false"));
    variables_set(variables, "TF_FORCE_GPU_ALLOW_GROWTH", format_text("true"));
}
