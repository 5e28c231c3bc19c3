#include "sweep/judge/summary.h"

#include "common/base/version.h"
#include "plots/phrases.h"
#include "sweep/judge/accuracy.h"
#include "sweep/judge/findings.h"
#include "sweep/judge/kernels.h"
#include "sweep/judge/orders.h"
#include "sweep/store/json_values.h"

/* Confidence is quoted for an effect that one schedule in twenty shows. */
#define RARE_SHARE 0.05

static json_t *token_of(const run *run)
{
    char token[RIFFLE_TOKEN_SIZE];
    if (!run)
        return json_null();
    riffle_token_format(token, &run->token);
    return json_string(token);
}

static double trusted_digits(const config_finding *finding)
{
    if (finding->verdict == VERDICT_REPRODUCIBLE || finding->verdict == VERDICT_DRIFTS)
        return fmax(0, fmin(DBL_DECIMAL_DIG, round(-10 * log10(finding->max_rel_error)) / 10));
    return 0;
}

static json_t *describe_config(riffle_config config, const config_finding *finding)
{
    return need(
        json_pack("{ss ss sI sI so sI sI so so sf sI sf ss? ss? ss? so sb}", "name", riffle_config_name(config),
                  "verdict", verdict_name(finding->verdict), "runs", (json_int_t)finding->runs, "distinct",
                  (json_int_t)finding->distinct, "worst", token_of(finding->worst), "values",
                  (json_int_t)finding->values, "values_differing", (json_int_t)finding->values_differing,
                  "max_rel_error", json_magnitude(finding->max_rel_error), "max_abs_error",
                  json_magnitude(finding->max_abs_error), "digits", trusted_digits(finding), "failures",
                  (json_int_t)finding->failures, "confidence", 1 - pow(1 - RARE_SHARE, finding->runs), "detail",
                  finding->reason, "first_difference", finding->farthest ? finding->farthest->first : NULL,
                  "first_difference_line", finding->farthest ? finding->farthest->first_line : NULL,
                  "smallest_team", finding->smallest_team ? json_integer(finding->smallest_team) : json_null(),
                  "within_tolerance", finding->verdict == VERDICT_DRIFTS && !finding->exceeds_tolerance));
}

/* The smallest number of two significant digits that is at least `error`. */
static double covering_tolerance(double error)
{
    char text[32];
    snprintf(text, sizeof text, "%.1e", error);
    if (strtod(text, NULL) < error)
        snprintf(text, sizeof text, "%.1e", strtod(text, NULL) + pow(10, floor(log10(error)) - 1));
    return strtod(text, NULL);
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

static json_t *describe_runs(const run_list *runs, const sweep_findings *findings)
{
    json_t *described = json_array();
    for (size_t i = 0; i < runs->count; i++) {
        const run *run = &runs->items[i];
        double error = findings->differences[i].max_rel_error;
        json_array_append_new(
            described, json_pack("{ss si so}", "configuration", riffle_config_name(run->token.config), "index",
                                 (int)run->index, "rel_error",
                                 run->outcome == RUN_OK && isfinite(error) ? json_real(error) : json_null()));
    }
    return described;
}

static bool has_sum_outside_bound(const json_t *accumulators)
{
    for (size_t i = 0; i < json_array_size(accumulators); i++)
        if (!field_flag(json_array_get(accumulators, i), "within_bound"))
            return true;
    return false;
}

void summary_state_ruling(json_t *judged, ruling made)
{
    const json_t *gaps = json_object_get(judged, "gaps");
    json_object_update_new(judged,
                           json_pack("{ss ss sb}", "verdict", verdict_name(made.verdict), "decided_by",
                                     ruling_ground_name(made.ground), "within_tolerance", made.is_tolerated));
    if (made.ground == GROUND_GAP)
        json_object_set_new(
            judged, "detail",
            json_text(format_text("a gap is left: %s", json_string_value(json_array_get(gaps, 0)))));
    else if (made.ground != GROUND_COMPARISON && made.verdict == VERDICT_FAILS)
        json_object_set_new(judged, "detail", json_string(phrase_meaning(judged)));
}

/* Format 1 knew no gaps, and only a difference between runs counted. Its sweeps keep those verdicts. */
static allowances allowances_of(const sweep_description *description)
{
    return description->format == 1
               ? (allowances){true, true, true}
               : (allowances){.gaps = description->allows_gaps, .races = description->allows_races};
}

static void add_remarks(json_t *summary, const sweep_description *description, const sweep_findings *findings)
{
    json_t *gaps = json_strings(&findings->gaps), *not_tested = json_strings(&findings->not_tested);
    json_array_extend(not_tested, gaps);
    json_object_set_new(summary, "needs_type",
                        findings->guessed ? json_string(findings->guessed->name) : json_null());
    json_object_update_new(
        summary, json_pack("{so so so so so}", "complete",
                           description->format == 1 ? json_null() : json_boolean(findings->gaps.count == 0),
                           "gaps", gaps, "ignored", json_strings(&findings->ignored), "not_tested", not_tested,
                           "notes", json_strings(&findings->notes)));
}

static sweep_summary assemble(sweep_store *store, const sweep_description *description, const run_list *runs,
                              const sweep_findings *findings)
{
    json_t *configs = json_array();
    double largest_error = 0;
    sweep_evidence seen = {.compared = findings->verdict, .has_gap = findings->gaps.count > 0};
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        if (description->configs[config])
            json_array_append_new(configs, describe_config(config, &findings->configs[config]));
        seen.exceeds_tolerance |= findings->configs[config].exceeds_tolerance;
        largest_error = fmax(largest_error, findings->configs[config].max_rel_error);
    }
    json_t *accumulators = json_array(), *orders = json_array(), *sum_series = json_array(),
           *order_series = json_array();
    race_list witnessed = {0};
    FOR_EACH(each, *runs)
        race_list_merge(&witnessed, &each->races, each->token);
    json_t *races = form_write(&races_form, &witnessed, description->format);
    json_t *stored = form_write(&description_form, description, description->format);
    race_list_free(&witnessed);
    accuracy_summarise(store, accumulators, sum_series, runs);
    orders_summarise(store, orders, order_series, runs);
    seen.leaves_bound = has_sum_outside_bound(accumulators);
    seen.has_race = json_array_size(races) > 0;
    allowances allowed = allowances_of(description);
    ruling made = ruling_make(seen, allowed);

    sweep_evidence if_tolerated = seen;
    if_tolerated.exceeds_tolerance = false;
    bool can_be_tolerated = made.verdict == VERDICT_DRIFTS && isfinite(largest_error) && !findings->guessed &&
                            ruling_make(if_tolerated, allowed).ground != GROUND_RACE;
    const run *worst = worst_run(findings);
    json_t *token = token_of(worst);
    const char *detail = findings->reason ? findings->reason : findings->configs[findings->deciding].reason;
    /* The nulls keep the ruling's fields at the top. */
    json_t *summary = need(json_pack(
        "{si sn ss? sn sn so so sb so so so so so so so}", "format", RIFFLE_JSON_FORMAT, "verdict", "detail",
        detail, "decided_by", "within_tolerance", "worst", token, "replay",
        json_text(worst ? format_text("riffle replay %s -- %s", json_string_value(token), description->command)
                        : NULL),
        "uses_gpu", (findings->baseline->saw & RIFFLE_SAW_CUDA) != 0, "covering_tolerance",
        can_be_tolerated ? json_magnitude(covering_tolerance(largest_error)) : json_null(), "configurations",
        configs, "accumulators", accumulators, "orders", orders, "kernels", kernels_summarise(runs, orders),
        "races", races, "sweep", stored));
    add_remarks(summary, description, findings);
    summary_state_ruling(summary, made);
    json_t *series = json_pack("{so so so}", "runs", describe_runs(runs, findings), "accumulators", sum_series,
                               "orders", order_series);
    /* The date is for the report alone, so that equal sweeps have equal summaries. */
    json_object_set(series, "started", json_object_get(stored, "started"));
    json_object_del(stored, "started");
    return (sweep_summary){summary, series, seen, allowed};
}

/* The baseline's controls stay out of the figures. So does the one plain run that every sweep has, where none
 * was asked for: with its chance values, two sweeps of one seed would disagree. Moves those to the end, and
 * returns the rest. */
static run_list keep_measured(run_list *runs, bool keeps_plain)
{
    size_t kept = runs->count;
    for (size_t i = runs->count; i-- > 0;) {
        run each = runs->items[i];
        if (each.token.config == RIFFLE_CONFIG_BASELINE
                ? each.index == BASELINE_ITSELF
                : keeps_plain || each.token.config != RIFFLE_CONFIG_REPEAT)
            continue;
        memmove(runs->items + i, runs->items + i + 1, (--kept - i) * sizeof each);
        runs->items[kept] = each;
    }
    return (run_list){runs->items, kept};
}

sweep_summary summary_make(sweep_store *store, const sweep_description *description)
{
    run_list runs = store_list_runs(store);
    run_list measured = keep_measured(&runs, description->configs[RIFFLE_CONFIG_REPEAT]);
    sweep_findings findings = findings_make(store, description, &runs);
    sweep_summary made = assemble(store, description, &measured, &findings);
    findings_free(&findings, &runs);
    free(runs.items);
    return made;
}

verdict summary_verdict(const json_t *judged)
{
    verdict found = VERDICT_REPRODUCIBLE;
    while (found < VERDICT_UNTESTED && !field_is(judged, "verdict", verdict_name(found)))
        found++;
    return found;
}

int32_t summary_exit_status(const json_t *judged)
{
    return ruling_exit_status(
        (ruling){.verdict = summary_verdict(judged), .is_tolerated = field_flag(judged, "within_tolerance")});
}

void summary_free(sweep_summary *summary)
{
    json_decref(summary->summary);
    json_decref(summary->series);
}
