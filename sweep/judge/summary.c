#include "sweep/judge/summary.h"

#include "sweep/judge/accuracy.h"
#include "sweep/judge/advice.h"
#include "sweep/judge/findings.h"
#include "sweep/judge/orders.h"
#include "sweep/judge/quantities.h"
#include "sweep/model/phrase.h"
#include "sweep/model/plan.h"
#include "sweep/store/gate_results.h"
#include "sweep/store/starts.h"

#include <math.h>
#include <stdlib.h>

/* Confidence is quoted for an effect that one schedule in twenty shows. */
#define RARE_SHARE 0.05

#define CONFIDENCE_OF_REPAIR 0.99

enum { MOST_SERIES_PLOTTED = 6, MOST_ARRAYS_PLOTTED = 3 };

static riffle_token token_of(const run *of)
{
    return of ? of->token : (riffle_token){0};
}

static double trusted_digits(const config_finding *finding)
{
    if (finding->verdict == VERDICT_REPRODUCIBLE || finding->verdict == VERDICT_DRIFTS)
        return quantity_digits_kept(finding->max_rel_error);
    return 0;
}

static config_summary summarise_config(riffle_config config, const config_finding *finding)
{
    const difference *farthest = finding->farthest;
    return (config_summary){.config = config,
                            .ruling = ruling_by_comparison(finding->verdict, finding->exceeds_tolerance),
                            .detail = copy_text(finding->reason),
                            .runs = finding->runs,
                            .failures = finding->failures,
                            .distinct = finding->distinct,
                            .values = finding->values,
                            .values_differing = finding->values_differing,
                            .max_rel_error = finding->max_rel_error,
                            .max_abs_error = finding->max_abs_error,
                            .digits = trusted_digits(finding),
                            .confidence = 1 - pow(1 - RARE_SHARE, finding->runs),
                            .worst = token_of(finding->worst),
                            .first_difference = farthest ? copy_text(farthest->first) : NULL,
                            .first_difference_line = farthest ? copy_text(farthest->first_line) : NULL,
                            .smallest_team = finding->smallest_team};
}

/* Where only plain reruns moved, the best token on offer is the farthest amplified run. */
static const run *worst_run(const sweep_findings *findings)
{
    const config_finding *best = &findings->configs[findings->deciding];
    if (best->worst)
        return best->worst;
    for (riffle_config config = RIFFLE_CONFIG_GEOMETRY; config < RIFFLE_CONFIG_COUNT; config++) {
        const config_finding *finding = &findings->configs[config];
        if (finding->worst && (!best->worst || finding->verdict > best->verdict))
            best = finding;
    }
    return best->worst;
}

static void add_levers(sweep_summary *summary, const sweep_findings *findings)
{
    static const riffle_config configs[RIFFLE_LEVERS] = {
        [RIFFLE_LEVER_TWINS] = RIFFLE_CONFIG_SCHEDULE,
        [RIFFLE_LEVER_STREAMS] = RIFFLE_CONFIG_SCHEDULE,
        [RIFFLE_LEVER_MULTIPROCESSORS] = RIFFLE_CONFIG_GEOMETRY,
        [RIFFLE_LEVER_FRESH_MEMORY] = RIFFLE_CONFIG_ENVIRONMENT};
    riffle_reach reach = findings->baseline->gpu.reach;
    if (findings->baseline->is_trial)
        reach.reached[RIFFLE_LEVER_MULTIPROCESSORS] = 0;
    summary->launches = reach.launches;
    for (riffle_lever lever = 0; lever < RIFFLE_LEVERS && reach.launches > 0; lever++)
        if (findings->configs[configs[lever]].runs > 0)
            LIST_ADD(summary->levers, (lever_summary){lever, reach.reached[lever],
                                                      (double)reach.reached[lever] / (double)reach.launches});
}

/* The joint runs stand for the configurations that they join. Plain reruns prove nothing. */
static void add_confidence(sweep_summary *summary, const sweep_findings *findings)
{
    const config_summary *weakest = NULL;
    FOR_EACH(each, summary->configs) {
        bool is_spoken_for = findings->configs[RIFFLE_CONFIG_JOINT].runs > 0 &&
                             each->config != RIFFLE_CONFIG_JOINT &&
                             plan_is_joined(each->config, findings->baseline);
        if (each->config != RIFFLE_CONFIG_REPEAT && each->ruling.verdict != VERDICT_UNTESTED &&
            !is_spoken_for && (!weakest || each->runs < weakest->runs))
            weakest = each;
    }
    summary->confidence = weakest ? weakest->confidence : 0;
    summary->confidence_runs = weakest ? weakest->runs : 0;
}

static void add_findings(sweep_summary *summary, const sweep_findings *findings)
{
    summary->evidence.compared = findings->verdict;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        if (summary->description->configs[config] || findings->configs[config].runs > 0)
            LIST_ADD(summary->configs, summarise_config(config, &findings->configs[config]));
        summary->evidence.exceeds_tolerance |= findings->configs[config].exceeds_tolerance;
    }
    summary->example =
        copy_text(findings->reason ? findings->reason : findings->configs[findings->deciding].reason);
    summary->worst = token_of(worst_run(findings));
    if (worst_run(findings))
        summary->replay = summary_replay_line(summary, summary->worst);
    summary->uses_gpu = findings->baseline->saw & RIFFLE_SAW_CUDA;
    summary->needs_type = findings->guessed ? copy_text(findings->guessed->name) : NULL;
    string_list_add_copies(&summary->ignored, &findings->ignored);
    string_list_add_copies(&summary->conclusion.notes, &findings->notes);
    string_list_add_copies(&summary->conclusion.not_tested, &findings->not_tested);
}

static void add_measures(sweep_summary *summary, sweep_store *store, const run_list *runs,
                         const difference *differences)
{
    run_list measured = {0};
    for (size_t i = 0; i < runs->count; i++) {
        const run *each = runs->items[i];
        if (!description_measures(summary->description, each))
            continue;
        double error = differences[i].max_rel_error;
        LIST_ADD(measured, each);
        LIST_ADD(summary->runs, (run_label){each->token.config, each->index});
        LIST_ADD(summary->rel_errors, each->outcome == RUN_OK && isfinite(error) ? error : NAN);
        race_list_merge(&summary->conclusion.races, &each->races, each->token);
    }
    accuracy_summarise(summary, store, &measured);
    orders_summarise(summary, store, &measured);
    free(measured.items);
    FOR_EACH(sum, summary->sums)
        summary->evidence.leaves_bound |= !sum->overall.is_within_bound;
    summary->evidence.has_race = summary->conclusion.races.count > 0;
}

static void count_sightings(sweep_summary *summary, const sweep_findings *findings, const run_list *runs)
{
    const run *worst = worst_run(findings);
    summary->baseline = findings->baseline->token;
    if (!worst || worst == findings->baseline)
        return;
    verdict farthest = findings->configs[worst->token.config].verdict;
    for (size_t i = 0; i < runs->count; i++) {
        verdict shown = findings->differences[i].verdict;
        if (runs->items[i]->token.config != worst->token.config || shown == VERDICT_UNTESTED)
            continue;
        summary->seen.runs++;
        summary->seen.shown += shown == farthest && shown != VERDICT_REPRODUCIBLE;
    }
    summary->repair_runs = sightings_runs_for(summary->seen, CONFIDENCE_OF_REPAIR);
}

static void choose_plotted(quantity_list *quantities)
{
    uint32_t series = 0, arrays = 0;
    FOR_EACH(each, *quantities)
        each->is_plotted = each->parts.count > 0 &&
                           (each->axis ? series++ < MOST_SERIES_PLOTTED : arrays++ < MOST_ARRAYS_PLOTTED);
}

/* Format 1 knew no gaps, and only a difference between runs counted. Its sweeps keep those verdicts. */
static allowances allowances_of(const sweep_description *description)
{
    if (description->format == 1)
        return (allowances){true, true, true};
    return (allowances){.gaps = description->allows_gaps, .races = description->allows_races};
}

static void add_gaps(conclusion *reached, const string_list *gaps)
{
    FOR_EACH(gap, *gaps) {
        if (string_list_has(&reached->gaps, *gap))
            continue;
        string_list_add_copy(&reached->gaps, *gap);
        string_list_add_copy(&reached->not_tested, *gap);
    }
}

/* Once it has its gaps. */
static void conclude(conclusion *reached, sweep_evidence seen, const char *example,
                     const sweep_description *description)
{
    seen.has_gap = reached->gaps.count > 0;
    reached->is_complete = !seen.has_gap;
    ruling made = reached->ruling = ruling_make(seen, allowances_of(description));
    if (made.ground == GROUND_GAP && seen.has_gap)
        reached->detail = format_text("a gap is left: %s", reached->gaps.items[0]);
    else if (made.ground != GROUND_COMPARISON && made.verdict == VERDICT_FAILS)
        reached->detail = copy_text(ruling_meaning(made));
    else
        reached->detail = copy_text(example);
}

bool summary_make(sweep_summary *summary, sweep_store *store, const sweep_description *description,
                  problem *found)
{
    *summary = (sweep_summary){.description = description, .total_runs = store_count_starts(store)};
    if (!store_check(store, found))
        return false;
    run_list runs = store_list_runs(store);
    sweep_findings findings = findings_make(store, description, &runs);
    store_load_provenance(store, &summary->origin);
    store_load_coverage(store, &summary->coverage);
    if (store_check(store, NULL)) {
        add_findings(summary, &findings);
        count_sightings(summary, &findings, &runs);
        add_confidence(summary, &findings);
        add_levers(summary, &findings);
        add_measures(summary, store, &runs, findings.differences);
        add_gaps(&summary->conclusion, &findings.gaps);
        summary->evidence.has_gap = findings.gaps.count > 0;
        conclude(&summary->conclusion, summary->evidence, summary->example, description);
        summary->quantities = findings.quantities;
        findings.quantities = (quantity_list){0};
        if (summary->conclusion.ruling.verdict == VERDICT_UNTESTED)
            quantities_mark_untested(&summary->quantities, summary->evidence.has_gap ? "the sweep has a gap"
                                                                                     : "the sweep is untested");
        choose_plotted(&summary->quantities);
        summary->advice = advice_make(summary, allowances_of(description));
    }
    findings_free(&findings, &runs);
    free(runs.items);
    return store_check(store, found);
}

/* Culprits say better what the results depend on. */
void summary_add_caveats(string_list *notes, const sweep_summary *swept)
{
    FOR_EACH(note, swept->conclusion.notes)
        if (!starts_with(*note, "results change with") && !starts_with(*note, "the failure comes with"))
            string_list_add_once(notes, copy_text(*note));
}

conclusion summary_conclude_search(const sweep_summary *swept, sweep_evidence searched, const char *example,
                                   const string_list *gaps)
{
    conclusion reached = {0};
    string_list_add_copies(&reached.gaps, &swept->conclusion.gaps);
    string_list_add_copies(&reached.not_tested, &swept->conclusion.not_tested);
    add_gaps(&reached, gaps);
    FOR_EACH(sum, swept->sums)
        if (!sum->overall.is_within_bound)
            LIST_ADD(reached.notes, format_text("the sum %s errs by up to %s, outside its bound. %s", sum->name,
                                                phrase_number(sum->overall.max_abs_error).text,
                                                sum->likely_reason ? sum->likely_reason : ""));
    sweep_evidence seen = swept->evidence;
    bool goes_farther = searched.compared > seen.compared;
    seen.compared = goes_farther ? searched.compared : seen.compared;
    seen.exceeds_tolerance |= searched.exceeds_tolerance;
    seen.leaves_bound |= searched.leaves_bound;
    seen.has_race |= searched.has_race;
    conclude(&reached, seen, goes_farther ? example : swept->example, swept->description);
    return reached;
}
