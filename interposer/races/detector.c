/* Hands ThreadSanitizer's reports to riffle where that is present. */
#include "interposer/abi/race_hooks.h"

#include <dlfcn.h>
#include <stddef.h>

riffle_race_hooks *riffle_races_found;

/* __tsan::OnReport. True keeps the report from being printed. */
__attribute__((visibility("default"), used)) bool
take_report(void *report, bool is_suppressed) __asm__("_ZN6__tsan8OnReportEPKNS_10ReportDescEb");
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
