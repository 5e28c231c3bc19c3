/* Sets ThreadSanitizer up to be silent, and hands its reports to riffle where that is present. */
#include "interposer/abi/race_hooks.h"

#include <dlfcn.h>
#include <stddef.h>

#define FOR_DETECTOR __attribute__((visibility("default"), used))

/* riffle turns report_bugs on. The runtime drops repeated reports itself, so that it can count them. */
#define OPTIONS                                                                                   \
    "report_bugs=0:exitcode=0:atexit_sleep_ms=0:symbolize=0:suppress_equal_stacks=0:"             \
    "suppress_equal_addresses=0:detect_deadlocks=0:report_thread_leaks=0:report_signal_unsafe=0:" \
    "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1:die_after_fork=0:"

riffle_race_hooks *riffle_races_found;

extern const char riffle_races_long_history __attribute__((weak, visibility("hidden")));

/* A thread's last 8 million accesses or, in the older detector, the 4 million that are its limit. */
FOR_DETECTOR const char *__tsan_default_options(void)
{
    return &riffle_races_long_history ? OPTIONS "history_size=256" : OPTIONS "history_size=7";
}

/* __tsan::OnReport. True keeps the report from being printed. */
FOR_DETECTOR bool take_report(void *report,
                              bool is_suppressed) __asm__("_ZN6__tsan8OnReportEPKNS_10ReportDescEb");
bool take_report(void *report, bool is_suppressed)
{
    if (riffle_races_found && !is_suppressed)
        riffle_races_found->report(report);
    return true;
}

__attribute__((constructor(101))) static void find_hooks(void)
{
    riffle_races_found = dlsym(NULL, RIFFLE_RACES_SYMBOL);
    dlerror();
}
