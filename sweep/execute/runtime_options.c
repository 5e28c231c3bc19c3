#include "sweep/execute/runtime_options.h"

#include "sweep/execute/variables.h"

#include <inttypes.h>

enum { LARGEST_REMEMBERING_TEAM = 16 };

void runtime_options_allow_preload(string_list *variables)
{
    /* AddressSanitizer otherwise refuses to start behind a preloaded library. */
    variables_prepend(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

void runtime_options_set_team(string_list *variables, uint32_t largest_team)
{
    variables_set(variables, "OMP_NUM_THREADS", format_text("%" PRIu32, largest_team));
    /* The real runtime is still loaded, and would pin every run to the first core. */
    variables_set(variables, "OMP_PROC_BIND", format_text("false"));
    /* Each run waits for the threads of OpenBLAS to fall asleep, which they would put off for 30 ms. */
    variables_set(variables, "OPENBLAS_THREAD_TIMEOUT", format_text("4"));
    /* A --races build keeps up to 64 MB of history for each thread, which a large team cannot afford. */
    variables_prepend(variables, "TSAN_OPTIONS",
                      largest_team > LARGEST_REMEMBERING_TEAM ? "report_bugs=1:history_size=2"
                                                              : "report_bugs=1");
}
