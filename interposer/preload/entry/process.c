/* The start and the end of a process. Another library's constructor may call a stand-in before this one has
 * run. */
#include "interposer/preload/entry/process.h"

#include "interposer/preload/base/kept_terms.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/clock/clock.h"
#include "interposer/preload/cuda/launches.h"
#include "interposer/preload/files/stand_ins.h"
#include "interposer/preload/gpu/gpu.h"
#include "interposer/preload/marks/marks.h"
#include "interposer/preload/threads/unscheduled.h"

int64_t (*const riffle_files_date_hook)(void) = riffle_clock_date_for_files;

void riffle_record_orders(void)
{
    riffle_gpu_lock();
    riffle_loops_note(riffle_gpu_collect());
    riffle_context_collect();
    riffle_exact_atomics_collect();
    riffle_gpu_unlock();
    riffle_loops_record();
}

__attribute__((constructor)) static void start_process(void)
{
    riffle_real_find_all();
    if (getenv(RIFFLE_SCHEDULE_VARIABLE))
        riffle_run_token();
    riffle_traps_start();
    riffle_counter_start();
    riffle_kept_terms_start();
}

__attribute__((destructor)) static void end_process(void)
{
    riffle_record_libraries();
    riffle_unscheduled_expect_end();
    if (!riffle_run_began_here())
        return;
    riffle_record_orders();
    riffle_sums_report_unchecked(0);
    riffle_clock_record();
    if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        riffle_record_saw(RIFFLE_SAW_CUDA);
}
