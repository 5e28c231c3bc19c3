#include "sweep/judge/watch_remarks.h"

#include <float.h>
#include <inttypes.h>

/* Fewer are a checksum, a flag or an echo of the settings, more often than a whole result. */
enum { HANDFUL = 32 };

static void list_unwatched(sweep_findings *findings, const string_list *watched, const run_list *runs)
{
    const run *baseline = findings->baseline;
    FOR_EACH(name, baseline->team_buffers)
        LIST_ADD(findings->ignored,
                 format_text("heap blocks from %s, which follow the size of the team", *name));
    if (LIST_FIND(each, baseline->outputs, run_output_is_watched(each))) {
        if (LIST_FIND(each, *runs, (*each)->token.ranks != baseline->token.ranks))
            LIST_ADD(findings->not_tested,
                     copy_text("the watched memory of runs with another number of ranks"));
        return;
    }
    if (string_list_has(watched, "heap"))
        LIST_ADD(
            findings->not_tested,
            copy_text("the heap: --watch found no result in a block from malloc that an OpenMP region or a "
                      "marked loop changed; it does not see static arrays, the stack or another allocator"));
    if (string_list_has(watched, "gpu"))
        LIST_ADD(
            findings->not_tested,
            copy_text("the GPU's memory: --watch found no result in a copy from the device; it does not see "
                      "managed or mapped memory that the host reads in place"));
}

static const char *option_for(const run *baseline, const sweep_description *description)
{
    if (baseline->saw & RIFFLE_SAW_CUDA)
        return string_list_has(&description->watch, "gpu")
                   ? ""
                   : "; --watch gpu also compares the arrays that are copied from the device";
    return string_list_has(&description->watch, "heap") ? ""
                                                        : "; --watch heap also compares the arrays in memory";
}

static void qualify_pass(sweep_findings *findings, const sweep_description *description)
{
    uint64_t values = 0;
    FOR_EACH(each, findings->quantities)
        values += each->values;
    uint32_t digits = findings->printed_digits;
    const char *remedy = option_for(findings->baseline, description);
    if (digits > 0 && digits < DBL_DECIMAL_DIG)
        LIST_ADD(
            findings->notes,
            format_text("at most %" PRIu32 " digit%s printed, too few to show a last-bit change in %s%s",
                        digits, digits == 1 ? " is" : "s are",
                        digits < FLT_DECIMAL_DIG ? "a float (%.9g) or a double (%.17g)" : "a double (%.17g)",
                        remedy));
    else if (values < HANDFUL && *remedy && !findings->baseline->is_trial)
        LIST_ADD(findings->notes, values == 0 ? format_text("this pass rests on no number%s", remedy)
                                              : format_text("this pass rests on only %" PRIu64 " value%s%s",
                                                            values, values == 1 ? "" : "s", remedy));
}

void watch_remarks_add(sweep_findings *findings, const sweep_description *description, const run_list *runs)
{
    if (description->watch.count > 0 && findings->baseline->outcome == RUN_OK && !findings->baseline->is_trial)
        list_unwatched(findings, &description->watch, runs);
    bool fails_by_race = !description->allows_races && LIST_FIND(each, *runs, (*each)->races.count > 0);
    if (findings->verdict == VERDICT_REPRODUCIBLE && !fails_by_race)
        qualify_pass(findings, description);
}
