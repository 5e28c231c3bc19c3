#include "sweep/search/bulletin.h"

#include "sweep/execute/capacity.h"
#include "sweep/judge/findings.h"

#include <inttypes.h>
#include <math.h>

/* Besides one of each configuration: the baseline, its controls, and a slower run that repeats launches. */
enum { MORE_RUNS_OF_QUICK_BLAME = 5 };

/* Besides the joint ones: the baseline, its controls, and those of each configuration alone. */
enum { MORE_RUNS_OF_PLANNED_SWEEP = 8, RUNS_OF_USUAL_DRIFT = 20 };

#define SECONDS_WORTH_A_FORECAST 3.0
#define SECONDS_WORTH_ADVICE 60.0

/* A shorter sweep has its summary to speak for it. */
#define SECONDS_BEFORE_FINDINGS 1.0

/* Judging takes at most about this share of a sweep's time. */
#define SHARE_FOR_FINDINGS 0.03

static void advise(sweep_subject *subject, double seconds)
{
    const sweep_options *options = subject->options;
    if (seconds < SECONDS_WORTH_ADVICE || options->budget > 0 || subject->bulletin.has_advised)
        return;
    subject->bulletin.has_advised = true;
    fprintf(
        stderr,
        "riffle: to shorten it, use a smaller input, --budget SECONDS%s or --slurm. Ctrl-C gives the verdict "
        "so far, and --resume goes on from there\n",
        options->fails_fast || subject->is_for_blame ? "" : ", --fail-fast");
}

/* The plan is not known yet, but a long program's user should not have to sit through the baseline to hear
 * this. */
void bulletin_forecast(sweep_subject *subject)
{
    const sweep_options *options = subject->options;
    const run *plain = subject->plain;
    if (subject->bulletin.is_quiet || options->uses_slurm || plain->outcome != RUN_OK ||
        plain->cost.seconds <= SECONDS_WORTH_A_FORECAST)
        return;
    /* A GPU's program spends processor time on waiting for it. */
    bool uses_gpu = plain->saw & RIFFLE_SAW_CUDA;
    double each = uses_gpu ? plain->cost.seconds
                           : fmax(plain->cost.seconds, plain->cost.cpu_seconds) /
                                 (options->jobs ? options->jobs : capacity_cores());
    uint32_t configs = 0;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        configs += options->configs[config];
    double total = each *
                   (options->is_planned ? options->runs + MORE_RUNS_OF_PLANNED_SWEEP : configs * options->runs),
           quickest = options->is_planned && !(subject->is_for_blame && uses_gpu)
                          ? RUNS_OF_USUAL_DRIFT * each
                          : (configs + MORE_RUNS_OF_QUICK_BLAME) * plain->cost.seconds;
    char first[32], least[32], all[32];
    format_duration(least, quickest);
    format_duration(first, plain->cost.seconds);
    format_duration(all, total);
    progress_clear(&subject->pool->progress);
    if (options->is_planned || (subject->is_for_blame && uses_gpu))
        fprintf(stderr, "riffle: the first run took %s, so %s will take about %s%s%s; see --budget\n", first,
                subject->is_for_blame ? "blame" : "the sweep", least,
                total > quickest ? " if the result varies from the start, and else up to " : "",
                total > quickest ? all : "");
    else
        fprintf(stderr,
                "riffle: the first run took %s, so all the configurations will take about %s; see --budget\n",
                first, all);
    advise(subject, total);
}

static void announce(sweep_subject *subject, uint32_t runs, double seconds)
{
    char estimate[32], budget[32];
    format_duration(estimate, seconds);
    format_duration(budget, subject->options->budget);
    fprintf(stderr, "riffle: %" PRIu32 " more run%s, %" PRIu32 " at a time, will take about %s%s", runs,
            runs == 1 ? "" : "s", subject->pool->jobs, estimate,
            subject->bulletin.runs_to_follow > 0 ? ", or less if results move" : "");
    if (seconds > pool_seconds_left(subject->pool))
        fprintf(stderr, "; the budget is %s", budget);
    fputc('\n', stderr);
    advise(subject, seconds);
}

void bulletin_begin_runs(sweep_subject *subject, uint32_t runs, double core_seconds)
{
    sweep_bulletin *news = &subject->bulletin;
    progress_line *line = &subject->pool->progress;
    if (news->is_quiet || subject->options->uses_slurm)
        return;
    /* Blame searches between its sweeps, so each stands alone. */
    if (news->line.began == 0 || subject->is_for_blame) {
        double seconds = core_seconds / subject->pool->jobs * (runs + news->runs_to_follow) / runs;
        if (!subject->options->fails_fast || seconds >= SECONDS_WORTH_ADVICE)
            announce(subject, runs + news->runs_to_follow, seconds);
        progress_begin(&news->line, "the sweep", 0);
        news->next_look = monotonic_seconds() + SECONDS_BEFORE_FINDINGS;
    }
    *line = news->line;
    line->planned = line->done + runs + news->runs_to_follow;
}

void bulletin_end_runs(sweep_subject *subject)
{
    progress_clear(&subject->pool->progress);
    subject->bulletin.line = subject->pool->progress;
    progress_end(&subject->pool->progress);
}

/* The others wait for sweep/search/confirm.h. */
static run_list list_runs_beyond_doubt(sweep_store *store)
{
    run_list runs = store_list_runs(store);
    size_t kept = 0;
    FOR_EACH_RUN(each, runs)
        if (each->token.config <= RIFFLE_CONFIG_REPEAT
                ? !each->follows_trials
                : !each->follows_trials && !(each->saw & RIFFLE_SAW_UNCHECKED_MACROS))
            runs.items[kept++] = each;
    runs.count = kept;
    return runs;
}

void bulletin_show_findings(sweep_subject *subject)
{
    sweep_bulletin *news = &subject->bulletin;
    double began = monotonic_seconds();
    bool is_task = subject->options->uses_slurm && !subject->store->claim;
    if (news->is_quiet || is_task || began < news->next_look)
        return;
    SCOPED run_list runs = list_runs_beyond_doubt(subject->store);
    sweep_findings findings = findings_make(subject->store, subject->description, &runs);
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        const config_finding *finding = &findings.configs[config];
        if (finding->verdict == VERDICT_UNTESTED || finding->verdict <= news->shown[config] ||
            !store_check(subject->store, NULL))
            continue;
        news->shown[config] = finding->verdict;
        /* The joint runs then only repeat it. */
        if (config != RIFFLE_CONFIG_REPEAT && finding->verdict > news->shown[RIFFLE_CONFIG_JOINT])
            news->shown[RIFFLE_CONFIG_JOINT] = finding->verdict;
        progress_clear(&subject->pool->progress);
        fprintf(
            stderr, "riffle: so far, %s %s%s: %s\n", riffle_config_name(config), verdict_name(finding->verdict),
            finding->verdict == VERDICT_DRIFTS && !finding->exceeds_tolerance ? " within the tolerance" : "",
            finding->reason ? finding->reason : "");
    }
    findings_free(&findings, &runs);
    news->next_look = began + (monotonic_seconds() - began) / SHARE_FOR_FINDINGS;
}
