#include "sweep/search/blame/blame.h"

#include "plots/phrases.h"
#include "sweep/search/blame/culprits.h"
#include "sweep/store/json_values.h"

static outcome outcome_of(const json_t *judged)
{
    return (outcome){.verdict = summary_verdict(judged), .error = field_number(judged, "max_rel_error")};
}

/* Where the sweep stopped early, a configuration that has not moved yet still may. */
static searching plan_search(experiment_series *series, const json_t *summary)
{
    searching plan = {series, .runs = series->subject->options->runs};
    const json_t *judged;
    size_t i;
    json_array_foreach(json_object_get(summary, "configurations"), i, judged) {
        for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
            if (!field_is(judged, "name", riffle_config_name(config)) ||
                summary_verdict(judged) == VERDICT_UNTESTED)
                continue;
            plan.swept[config] = outcome_of(judged);
            plan.configs[config] = config != RIFFLE_CONFIG_REPEAT;
        }
    }
    return plan;
}

static json_t *describe_sites(const named_site_list *sites)
{
    json_t *described = json_array();
    FOR_EACH(site, *sites)
        json_array_append_new(described, form_write(&site_form, site, STORE_FORMAT));
    return described;
}

static json_t *describe_culprit(const culprit *each)
{
    static const char *const causes[CAUSES] = {"unknown", "rounding", "race", "logic"};
    json_t *described = form_write(&site_form, &each->site, STORE_FORMAT), *depends_on = json_array();
    for (riffle_config config = RIFFLE_CONFIG_GEOMETRY; config < RIFFLE_CONFIG_COUNT; config++)
        if (each->depends_on[config])
            json_array_append_new(depends_on, json_string(riffle_config_name(config)));
    char token[RIFFLE_TOKEN_SIZE];
    riffle_token_format(token, &each->token);
    json_object_update_new(described,
                           json_pack("{ss ss ss so ss so ss? ss so sf so sb}", "cause", causes[each->cause],
                                     "evidence", each->evidence, "remedy", each->remedy, "depends_on",
                                     depends_on, "verdict", verdict_name(each->verdict), "max_rel_error",
                                     json_magnitude(each->max_rel_error), "example", each->example, "token",
                                     token, "races", form_write(&races_form, &each->races, STORE_FORMAT),
                                     "confidence", each->confidence, "together_with",
                                     describe_sites(&each->partners), "tied", each->is_tied));
    return described;
}

static void add_findings(json_t *blame, const blame_result *found)
{
    FOR_EACH(each, found->culprits)
        json_array_append_new(json_object_get(blame, "culprits"), describe_culprit(each));
    FOR_EACH(note, found->notes)
        json_array_append_new(json_object_get(blame, "notes"), json_string(*note));
    json_object_update_new(blame, json_pack("{so so sb si sI}", "cleared", describe_sites(&found->cleared),
                                            "races", form_write(&races_form, &found->races, STORE_FORMAT),
                                            "confirmed", found->is_confirmed, "confirming_runs",
                                            (int)found->confirming_runs, "runs", (json_int_t)found->runs));
}

/* The search may have seen more than the sweep before it. */
static void rule(json_t *blame, const sweep_summary *swept, const experiment_series *observed, outcome farthest)
{
    sweep_evidence seen = swept->evidence;
    if (farthest.verdict > seen.compared) {
        seen.compared = farthest.verdict;
        json_object_set_new(blame, "detail", json_string(farthest.example));
    }
    seen.exceeds_tolerance |= farthest.exceeds_tolerance;
    seen.leaves_bound |= farthest.leaves_bound;
    seen.has_race |= observed->races.count > 0;
    seen.has_gap |= observed->gaps.count > 0;
    FOR_EACH(gap, observed->gaps) {
        if (field_lists(blame, "gaps", *gap))
            continue;
        json_array_append_new(json_object_get(blame, "gaps"), json_string(*gap));
        json_array_append_new(json_object_get(blame, "not_tested"), json_string(*gap));
    }
    json_object_set_new(blame, "complete", json_boolean(!seen.has_gap));
    summary_state_ruling(blame, ruling_make(seen, swept->allowed));
}

static void name_sums_outside_bounds(json_t *blame, const json_t *summary)
{
    const json_t *sum;
    size_t i;
    json_array_foreach(json_object_get(summary, "accumulators"), i, sum)
        if (!field_flag(sum, "within_bound"))
            json_array_append_new(
                json_object_get(blame, "notes"),
                json_text(format_text("the sum %s errs by up to %s, outside its bound: an update was lost, or "
                                      "a term was not recorded",
                                      field_text(sum, "name"),
                                      phrase_number(field_number(sum, "max_abs_error")).text)));
}

static size_t count_stored(sweep_store *store)
{
    run_list runs = store_list_runs(store);
    free(runs.items);
    return runs.count;
}

json_t *blame_make(sweep_subject *subject, const sweep_summary *swept, problem *found)
{
    static const char *const inherited[] = {"format",     "verdict",          "detail",
                                            "decided_by", "within_tolerance", "complete",
                                            "gaps",       "not_tested",       "races"};
    json_t *blame = json_object();
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        json_object_set_new(blame, inherited[i], json_deep_copy(json_object_get(swept->summary, inherited[i])));
    json_object_update_new(blame, json_pack("{s[] s[] sb si sI s[]}", "culprits", "cleared", "confirmed", false,
                                            "confirming_runs", 0, "runs",
                                            (json_int_t)count_stored(subject->store), "notes"));
    name_sums_outside_bounds(blame, swept->summary);
    if (swept->evidence.compared == VERDICT_UNTESTED)
        return blame;
    if (subject->baseline->outcome != RUN_OK) {
        json_array_append_new(
            json_object_get(blame, "notes"),
            json_string("the program fails with every site held, so no site can be told from another"));
        return blame;
    }
    experiment_series series;
    experiments_open(&series, subject, found);
    searching state = plan_search(&series, swept->summary);
    if (swept->evidence.compared == VERDICT_REPRODUCIBLE)
        state.runs = 1;
    blame_result result = {.runs = count_stored(subject->store)};
    rule(blame, swept, &series, culprits_find(&result, &state));
    add_findings(blame, &result);
    blame_free(&result);
    experiments_close(&series);
    return blame;
}
