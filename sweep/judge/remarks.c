#include "sweep/judge/remarks.h"

#include "sweep/formats/incidentals.h"
#include "sweep/judge/watch_remarks.h"

#include <float.h>
#include <inttypes.h>

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* One remark stands for all the members of a file. */
static char *describe_guess(const reference_output *compared)
{
    const run_output *output = compared->output;
    if (output->member || compared->type == TYPE_BYTES)
        return format_text("the types in %s, which are inferred around each difference; state them in "
                           "--tolerances, or convert the file with --decode",
                           output->name);
    return format_text(
        "the type of %s, which was guessed to be %s, and is inferred around each difference; state it in "
        "--tolerances, or with --output FILE:TYPE",
        output->name, value_type_name(compared->type));
}

static void list_left_out(sweep_findings *findings, const reference_output *compared)
{
    string_list *ignored = &findings->ignored;
    const char *name = run_output_label(compared->output);
    uint64_t echoes = echo_evidence_count(&compared->echoes, true);
    if (compared->timer_count > 0)
        string_list_add_once(
            ignored, format_text("%" PRIu64 " value%s of %s that follow%s the clock%s%s", compared->timer_count,
                                 plural(compared->timer_count), name, compared->timer_count == 1 ? "s" : "",
                                 compared->first_timer_line ? ", as in: " : "",
                                 compared->first_timer_line ? compared->first_timer_line : ""));
    if (compared->progress_lines > 0)
        string_list_add_once(
            ignored,
            format_text("%" PRIu64
                        " line%s of %s that may come and go with the clock; their results are compared",
                        compared->progress_lines, plural(compared->progress_lines), name));
    if (echoes > 0)
        string_list_add_once(
            ignored,
            format_text("%" PRIu64 " value%s of %s equal to each run's own thread count%s%s or process id",
                        echoes, plural(echoes), name,
                        findings->baseline->token.ranks ? ", number of ranks" : "",
                        findings->baseline->gpu.multiprocessors ? ", multiple of its multiprocessors" : ""));
    if (compared->lines_left_out > 0)
        string_list_add_once(ignored,
                             format_text("%" PRIu64 " line%s of %s, by --ignore or --match",
                                         compared->lines_left_out, plural(compared->lines_left_out), name));
    /* Bytes that never change are the same under any type. */
    if (reference_type_is_guessed(compared) && (compared->varies || compared->timer_count > 0))
        string_list_add_once(&findings->not_tested, describe_guess(compared));
}

static void list_unwritten(sweep_findings *findings, const string_list *named, const run *run)
{
    for (size_t i = 0; i < named->count && !run->is_trial; i++) {
        bool is_written = false;
        for (size_t k = 0; k < run->outputs.count; k++)
            is_written |= run->outputs.items[k].kind == OUTPUT_FILE &&
                          strcmp(run->outputs.items[k].name, named->items[i]) == 0;
        if (!is_written)
            string_list_add_once(
                &findings->not_tested,
                format_text("the file '%s', which the program did not write", named->items[i]));
    }
}

void remarks_add_for_reference(sweep_findings *findings, const sweep_description *description,
                               const reference *against, verdict same_schedule)
{
    const run *run = against->run;
    if (run->is_trial)
        string_list_add_once(&findings->ignored,
                             format_text("all but what RIFFLE_TRIALS records, printed output included"));
    else if (run->errors.text[0] && description->format == 1)
        string_list_add_once(&findings->ignored, format_text("standard error"));
    FOR_EACH(each, run->ignored)
        string_list_add_once(&findings->ignored, copy_text(*each));
    for (size_t i = 0; i < run->scratch_files.count; i++)
        string_list_add_once(&findings->ignored,
                             format_text("scratch files such as '%s'", run->scratch_files.items[i]));
    findings->printed_digits = 0;
    for (const reference_output *each = against->outputs; each < against->outputs + run->outputs.count;
         each++) {
        list_left_out(findings, each);
        FOR_EACH(tally, each->quantities) {
            uint32_t digits =
                each->type != TYPE_TEXT && each->values > 0 ? DBL_DECIMAL_DIG : tally->shown.shown_digits;
            findings->printed_digits = digits > findings->printed_digits ? digits : findings->printed_digits;
        }
    }
    if (against->timers.doubts.has_seeded)
        LIST_ADD(findings->notes, format_text("some results are seeded from the clock; they are compared, "
                                              "under a clock that starts the same in every run"));
    list_unwritten(findings, &description->outputs, run);
    findings->has_own_chance = same_schedule != VERDICT_REPRODUCIBLE;
    if (same_schedule == VERDICT_DIVERGES && run->saw & RIFFLE_SAW_CUDA)
        LIST_ADD(findings->notes,
                 format_text("two runs in the hardware's own order differ already: a race, a random seed, or a "
                             "count of how often the GPU was polled; see --ignore"));
    else if (findings->has_own_chance && !(run->saw & RIFFLE_SAW_CUDA))
        LIST_ADD(
            findings->notes,
            format_text("two runs of one schedule differ, so something that riffle does not hold varies too, "
                        "such as a process id, a file of /proc or another process; see --ignore"));
}

static void tell_count_from_order(sweep_findings *findings)
{
    const config_finding *geometry = &findings->configs[RIFFLE_CONFIG_GEOMETRY],
                         *schedule = &findings->configs[RIFFLE_CONFIG_SCHEDULE];
    bool order_was_tested = schedule->runs > 0 && schedule->verdict != VERDICT_UNTESTED;
    if (findings_move(geometry) && geometry->telling_ranks > 0)
        LIST_ADD(findings->notes,
                 format_text("%s with the number of ranks, as from %" PRIu32 " to %" PRIu32 "; see --ranks",
                             geometry->verdict == VERDICT_FAILS ? "the failure comes" : "results change",
                             findings->baseline->token.ranks, geometry->telling_ranks));
    if (findings_move(geometry) && geometry->smallest_team > 0)
        LIST_ADD(findings->notes,
                 format_text("%s with the thread count%s; the smallest team that shows it is %" PRIu32,
                             geometry->verdict == VERDICT_FAILS ? "the failure comes" : "results change",
                             !order_was_tested         ? ""
                             : findings_move(schedule) ? " and with the order"
                                                       : ", not with the order",
                             geometry->smallest_team));
    else if (findings_move(schedule) && geometry->runs > 0 && geometry->verdict == VERDICT_REPRODUCIBLE &&
             findings->baseline->team > 0)
        LIST_ADD(findings->notes, format_text("results change with the order, not with the thread count"));
}

static void mention_environment(sweep_findings *findings)
{
    const config_finding *environment = &findings->configs[RIFFLE_CONFIG_ENVIRONMENT];
    if (findings_move(environment) && environment->runs > 0 && !(findings->baseline->saw & RIFFLE_SAW_CUDA))
        LIST_ADD(
            findings->notes,
            format_text("%s with addresses, fresh memory or random seeds, under one schedule; `riffle blame` "
                        "tells which",
                        environment->verdict == VERDICT_FAILS ? "the failure comes" : "results change"));
}

static void mention_joint_runs(sweep_findings *findings)
{
    if (findings_need_joint_runs(findings))
        LIST_ADD(
            findings->notes,
            format_text("%s only in joint runs, which vary several things at once; it may need two of them, "
                        "or be too rare for the runs of one",
                        findings->configs[RIFFLE_CONFIG_JOINT].verdict == VERDICT_FAILS
                            ? "the failure came"
                            : "the worst difference came"));
}

static void mention_time_limit(sweep_findings *findings, const run_list *runs)
{
    FOR_EACH_RUN(each, *runs)
        if (each->clock.step == RIFFLE_CLOCK_FAST_STEP && each->clock.nudge == 0 && each->outcome != RUN_OK &&
            (findings->verdict == VERDICT_DRIFTS || findings->verdict == VERDICT_DIVERGES))
            LIST_ADD(findings->notes,
                     format_text("the program stops early under a fast clock, so a timer with few digits "
                                 "may have been taken for a result; see --ignore"));
}

/* One example of each kind is enough, and those of plain runs change from sweep to sweep. */
static void list_uncompared(sweep_findings *findings, const run_list *runs)
{
    const char *aside = NULL, *gap = NULL;
    const run_output *reshaped = NULL;
    uint32_t incidentals = 0;
    for (size_t i = 0; i < runs->count; i++) {
        const difference *found = &findings->differences[i];
        bool is_plain = runs->items[i]->token.config == RIFFLE_CONFIG_REPEAT;
        aside = aside || is_plain ? aside : found->aside;
        gap = gap ? gap : found->gap;
        incidentals |= found->incidentals;
        reshaped = reshaped ? reshaped : found->reshaped;
        findings->guessed = findings->guessed ? findings->guessed : found->guessed;
    }
    for (size_t i = 0; i < runs->count && !aside; i++)
        aside = findings->differences[i].aside;
    if (aside)
        LIST_ADD(findings->ignored,
                 format_text("changes in the words, integers and lines of standard error, as in: %s", aside));
    if (reshaped)
        LIST_ADD(findings->not_tested,
                 format_text("under geometry, copies from the GPU whose length follows it, such as those at %s",
                             reshaped->member));
    for (incidental_kind kind = 0; kind < INCIDENTAL_KINDS; kind++)
        if (incidentals >> kind & 1)
            string_list_add_copy(&findings->ignored, incidental_description(kind));
    if (gap)
        string_list_add_copy(&findings->gaps, gap);
}

/* Where no other team ran, `geometry` as a whole is listed. */
static void list_refused_teams(sweep_findings *findings, const run_list *runs)
{
    const run *smallest = NULL;
    uint32_t count = 0;
    FOR_EACH_RUN(each, *runs) {
        count += each->outcome == RUN_REFUSED;
        if (each->outcome == RUN_REFUSED && (!smallest || each->token.team < smallest->token.team))
            smallest = each;
    }
    if (smallest && findings->configs[RIFFLE_CONFIG_GEOMETRY].verdict != VERDICT_UNTESTED)
        LIST_ADD(findings->not_tested,
                 format_text("geometry in %" PRIu32 " run%s whose team the program refuses; with %" PRIu32
                             " it %s",
                             count, plural(count), smallest->token.team, smallest->message));
}

void remarks_add_for_runs(sweep_findings *findings, const sweep_description *description, const run_list *runs)
{
    list_uncompared(findings, runs);
    list_refused_teams(findings, runs);
    uint32_t overlapped = 0;
    FOR_EACH_RUN(each, *runs) {
        overlapped += (each->saw & RIFFLE_SAW_OVERLAP) != 0;
        FOR_EACH(note, each->notes)
            string_list_add_once(&findings->not_tested, copy_text(*note));
    }
    if (overlapped > 0)
        LIST_ADD(findings->not_tested,
                 format_text("exact replay of %" PRIu32
                             " run%s: threads took turns by real time, as when one counts "
                             "while it spins or several wait for other processes",
                             overlapped, overlapped == 1 ? "" : "s"));
    if (findings->baseline->saw & RIFFLE_SAW_COUNTER)
        LIST_ADD(findings->not_tested, format_text("any choice that the program makes by the cycle counter, as "
                                                   "FFTW's planner does; riffle holds it"));
    if (findings->baseline->saw & RIFFLE_SAW_FIXED_TEAM && findings->baseline->saw & RIFFLE_SAW_FREE_TEAM &&
        description->configs[RIFFLE_CONFIG_GEOMETRY])
        LIST_ADD(findings->not_tested, format_text("geometry of the regions that fix their own team size"));
    if (description->configs[RIFFLE_CONFIG_LOOP]) {
        string_list_add_copies(&findings->not_tested, &findings->baseline->fixed_sums);
        string_list_add_copies(&findings->gaps, &findings->baseline->undecided_sums);
    }
    mention_joint_runs(findings);
    if (!findings->has_own_chance && !findings_need_joint_runs(findings)) {
        tell_count_from_order(findings);
        mention_environment(findings);
    }
    watch_remarks_add(findings, description, runs);
    mention_time_limit(findings, runs);
}
