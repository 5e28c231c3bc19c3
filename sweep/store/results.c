#include "sweep/store/results.h"

#include "common/base/version.h"
#include "sweep/model/phrase.h"
#include "sweep/store/forms.h"
#include "sweep/store/gate_results.h"
#include "sweep/store/tolerance_file.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static const json_form config_form = {FORM_NAME, sizeof(riffle_config), RIFFLE_CONFIG_COUNT,
                                      .name_of = riffle_config_name};
static const json_form verdict_form = {FORM_NAME, sizeof(verdict), VERDICT_UNTESTED + 1,
                                       .name_of = verdict_name};

static const json_field config_fields[] = {
    FIELD_AS(config_summary, "name", config, &config_form),
    FIELD_AS(config_summary, "verdict", ruling.verdict, &verdict_form),
    FIELD(config_summary, "runs", runs, 0),
    FIELD(config_summary, "distinct", distinct, 0),
    FIELD(config_summary, "worst", worst, NULL_IF_ZERO),
    FIELD(config_summary, "values", values, 0),
    FIELD(config_summary, "values_differing", values_differing, 0),
    FIELD(config_summary, "max_rel_error", max_rel_error, 0),
    FIELD(config_summary, "max_abs_error", max_abs_error, 0),
    FIELD(config_summary, "digits", digits, 0),
    FIELD(config_summary, "failures", failures, 0),
    FIELD(config_summary, "confidence", confidence, 0),
    FIELD(config_summary, "detail", detail, NULL_IF_ZERO),
    FIELD(config_summary, "first_difference", first_difference, NULL_IF_ZERO),
    FIELD(config_summary, "first_difference_line", first_difference_line, NULL_IF_ZERO),
    FIELD(config_summary, "smallest_team", smallest_team, NULL_IF_ZERO),
    FIELD(config_summary, "within_tolerance", ruling.is_tolerated, 0),
};

static bool has_step(const void *part)
{
    return isfinite(((const quantity_part *)part)->step);
}

static const json_field part_fields[] = {
    FIELD(quantity_part, "first", first, 0),
    FIELD(quantity_part, "values", values, 0),
    FIELD(quantity_part, "values_differing", values_differing, 0),
    FIELD(quantity_part, "max_abs_error", max_abs_error, 0),
    FIELD(quantity_part, "max_scaled_error", max_scaled_error, 0),
    FIELD(quantity_part, "step", step, .applies = has_step),
};

static const json_field onset_fields[] = {
    FIELD(quantity, "axis", axis, 0),
    FIELD(quantity, "step", onset.step, 0),
    FIELD(quantity, "tenfold_steps", onset.tenfold_steps, NULL_IF_ZERO),
};

static bool has_onset(const void *series)
{
    return ((const quantity *)series)->axis && ((const quantity *)series)->parts.count > 0;
}

static bool is_plotted(const void *of)
{
    return ((const quantity *)of)->is_plotted;
}

static bool is_of_numbers(const void *change)
{
    return !isnan(((const value_change *)change)->abs_error);
}

static const json_field change_fields[] = {
    FIELD(value_change, "place", place, 0),
    FIELD(value_change, "first", expected, 0),
    FIELD(value_change, "second", found, 0),
    FIELD(value_change, "abs_error", abs_error, .applies = is_of_numbers),
    FIELD(value_change, "rel_error", rel_error, .applies = is_of_numbers),
};

static const json_field quantity_fields[] = {
    FIELD(quantity, "output", output, 0),
    FIELD(quantity, "name", name, 0),
    FIELD_AS(quantity, "verdict", verdict, &verdict_form),
    FIELD(quantity, "values", values, 0),
    FIELD(quantity, "values_differing", values_differing, 0),
    FIELD(quantity, "max_rel_error", max_rel_error, 0),
    FIELD(quantity, "max_abs_error", max_abs_error, 0),
    FIELD(quantity, "digits", digits, 0),
    FIELD(quantity, "shown_digits", shown_digits, 0),
    FIELD(quantity, "max_scaled_error", max_scaled_error, 0),
    FIELD(quantity, "scale", scale, 0),
    FIELD_AS(quantity, "type", type, &value_type_form),
    FIELD(quantity, "type_guessed", is_type_guessed, 0),
    FIELD(quantity, "printed_copy", is_printed_copy, ABSENT_IF_ZERO),
    FIELD(quantity, "reordered", is_reordered, 0),
    FIELD(quantity, "exceeds_tolerance", exceeds_tolerance, 0),
    FIELD(quantity, "detail", detail, NULL_IF_ZERO),
    FIELD(quantity, "worst", worst, NULL_IF_ZERO),
    {"onset", .form = RECORD_OF(quantity, onset_fields), .applies = has_onset},
    FIELD_AS(quantity, "parts", parts, LIST_OF(RECORD_OF(quantity_part, part_fields)), .applies = is_plotted),
    FIELD_AS(quantity, "changes", changes, LIST_OF(RECORD_OF(value_change, change_fields)), ABSENT_IF_ZERO),
};

static const json_field error_fields[] = {
    FIELD(sum_errors, "max_abs_error", max_abs_error, 0),
    FIELD(sum_errors, "max_ulp_error", max_ulp_error, 0),
    FIELD(sum_errors, "within_bound", is_within_bound, 0),
};
static const json_field config_error_fields[] = {
    FIELD_AS(sum_errors, "name", config, &config_form),
    {.form = RECORD_OF(sum_errors, error_fields)},
};

static const json_field found_order_fields[] = {
    FIELD(worst_order, "worst_order_reachable", is_reachable, 0),
    FIELD(worst_order, "worst_order_reach", reach, 0),
    FIELD(worst_order, "worst_order_error", error, 0),
    FIELD(worst_order, "worst_order_sum", sum, 0),
    FIELD(worst_order, "worst_order_file", file, 0),
};

static bool has_no_obstacle(const void *searched)
{
    return !((const worst_order *)searched)->obstacle;
}

static const json_field worst_order_fields[] = {
    FIELD(worst_order, "obstacle", obstacle, ABSENT_IF_ZERO),
    {.form = RECORD_OF(worst_order, found_order_fields), .applies = has_no_obstacle},
};
static const json_form *const worst_orders_form = LIST_OF(RECORD_OF(worst_order, worst_order_fields));

static bool has_worst_order(const void *sum)
{
    return ((const sum_summary *)sum)->worst_order.file;
}

static const json_field sum_fields[] = {
    FIELD(sum_summary, "name", name, 0),
    FIELD_AS(sum_summary, NULL, overall, RECORD_OF(sum_errors, error_fields)),
    FIELD_AS(sum_summary, "type", type, &value_type_form),
    FIELD(sum_summary, "worst_index", worst_index, 0),
    FIELD(sum_summary, "slots", slots, 0),
    FIELD(sum_summary, "worst_slot", worst_slot, 0),
    FIELD(sum_summary, "worst_check", worst_check, 0),
    FIELD(sum_summary, "exact", exact, 0),
    FIELD(sum_summary, "terms", terms, 0),
    FIELD(sum_summary, "condition", condition, 0),
    FIELD(sum_summary, "bound", bound, 0),
    FIELD(sum_summary, "ulp", ulp, 0),
    FIELD(sum_summary, "worst_error", worst_error, 0),
    FIELD(sum_summary, "likely_reason", likely_reason, ABSENT_IF_ZERO),
    FIELD(sum_summary, "worst", worst, NULL_IF_ZERO),
    FIELD_AS(sum_summary, "configurations", configs, LIST_OF(RECORD_OF(sum_errors, config_error_fields))),
    FIELD_AS(sum_summary, NULL, worst_order, RECORD_OF(worst_order, found_order_fields),
             .applies = has_worst_order),
};

static const json_field measure_fields[] = {
    FIELD(order_measures, "orders", orders, 0),
    FIELD(order_measures, "fewest_items", fewest_items, 0),
    FIELD(order_measures, "most_items", most_items, 0),
    FIELD(order_measures, "distinct", distinct, 0),
    FIELD(order_measures, "distinct_first", distinct_first, 0),
    FIELD(order_measures, "entropy_bits", entropy_bits, 0),
    FIELD(order_measures, "displacement", displacement, 0),
};
const json_form measures_form = RECORD_FORM(order_measures, measure_fields);

static const json_field config_measure_fields[] = {
    FIELD_AS(order_measures, "name", config, &config_form),
    {.form = &measures_form},
};

static const json_field config_order_fields[] = {
    FIELD_AS(config_orders, NULL, measures, RECORD_OF(order_measures, config_measure_fields)),
    FIELD(config_orders, "team", team, NULL_IF_ZERO),
    FIELD_AS(config_orders, "values", codes, LIST_OF(&real_form)),
    FIELD_AS(config_orders, "runs", runs, &counts_form),
    FIELD_AS(config_orders, "teams", teams, &counts_form),
};

static const json_field order_fields[] = {
    FIELD_AS(order_summary, "kind", kind, NAME_BY(order_kind_name, RIFFLE_ORDER_KINDS)),
    FIELD(order_summary, "site", site, 0),
    FIELD(order_summary, "items", items, 0),
    FIELD(order_summary, "code_bits", code_bits, 0),
    FIELD_AS(order_summary, "configurations", configs, LIST_OF(RECORD_OF(config_orders, config_order_fields))),
};

static const char *const amplified_names[] = RIFFLE_AMPLIFIED_NAMES;

static const json_field kernel_fields[] = {
    FIELD(kernel_summary, "name", name, 0),
    FIELD_AS(kernel_summary, "amplified", amplified, BITS_IN(amplified_names)),
    FIELD_AS(kernel_summary, "block_orders", block_orders,
             LIST_OF(RECORD_OF(order_measures, config_measure_fields))),
};

static const json_field lever_fields[] = {
    FIELD_AS(lever_summary, "name", lever, NAME_BY(lever_name, RIFFLE_LEVERS)),
    FIELD(lever_summary, "launches", launches, 0),
    FIELD(lever_summary, "share", share, 0),
};

static const json_field summary_fields[] = {
    FIELD_AS(sweep_summary, "verdict", conclusion.ruling.verdict, &verdict_form),
    FIELD(sweep_summary, "detail", conclusion.detail, NULL_IF_ZERO),
    FIELD_AS(sweep_summary, "decided_by", conclusion.ruling.ground, NAME_BY(ruling_ground_name, GROUNDS)),
    FIELD(sweep_summary, "within_tolerance", conclusion.ruling.is_tolerated, 0),
    FIELD(sweep_summary, "worst", worst, NULL_IF_ZERO),
    FIELD(sweep_summary, "replay", replay, NULL_IF_ZERO),
    FIELD(sweep_summary, "total_runs", total_runs, NULL_IF_ZERO),
    FIELD(sweep_summary, "confidence", confidence, 0),
    FIELD(sweep_summary, "uses_gpu", uses_gpu, 0),
    FIELD_AS(sweep_summary, "covering_tolerance", advice.covering, &limit_form),
    FIELD(sweep_summary, "unused_tolerances", advice.unused, 0),
    FIELD_AS(sweep_summary, "quantities", quantities, LIST_OF(RECORD_OF(quantity, quantity_fields))),
    FIELD_AS(sweep_summary, "configurations", configs, LIST_OF(RECORD_OF(config_summary, config_fields))),
    FIELD_AS(sweep_summary, "accumulators", sums, LIST_OF(RECORD_OF(sum_summary, sum_fields))),
    FIELD_AS(sweep_summary, "orders", orders, LIST_OF(RECORD_OF(order_summary, order_fields))),
    FIELD_AS(sweep_summary, "kernels", kernels, LIST_OF(RECORD_OF(kernel_summary, kernel_fields))),
    FIELD(sweep_summary, "launches", launches, 0),
    FIELD_AS(sweep_summary, "levers", levers, LIST_OF(RECORD_OF(lever_summary, lever_fields))),
    FIELD_AS(sweep_summary, "races", conclusion.races, &races_form),
    FIELD(sweep_summary, "needs_type", needs_type, NULL_IF_ZERO),
    FIELD(sweep_summary, "complete", conclusion.is_complete, 0),
    FIELD(sweep_summary, "gaps", conclusion.gaps, 0),
    FIELD(sweep_summary, "ignored", ignored, 0),
    FIELD(sweep_summary, "not_tested", conclusion.not_tested, 0),
    FIELD(sweep_summary, "notes", conclusion.notes, 0),
};

static const json_field first_difference_fields[] = {
    FIELD(first_difference, "visit", visit, 0),       FIELD(first_difference, "variable", variable, 0),
    FIELD(first_difference, "baseline", baseline, 0), FIELD(first_difference, "value", value, 0),
    FIELD(first_difference, "token", token, 0),
};

static const json_field quoted_line_fields[] = {
    FIELD(quoted_line, "file", file, 0),
    FIELD(quoted_line, "line", line, 0),
    FIELD(quoted_line, "text", text, 0),
};

static const json_field culprit_fields[] = {
    FIELD_AS(culprit, NULL, site, &site_form),
    FIELD_AS(culprit, "cause", cause, NAME_BY(cause_name, CAUSES)),
    FIELD_AS(culprit, "stack", stack, &places_form, NEW_IN_FORMAT_2),
    FIELD(culprit, "operation", operation, ABSENT_IF_ZERO),
    FIELD(culprit, "evidence", evidence, 0),
    FIELD(culprit, "remedy", remedy, 0),
    FIELD_AS(culprit, "depends_on", depends_on, &configs_form),
    FIELD_AS(culprit, "verdict", verdict, &verdict_form),
    FIELD(culprit, "max_rel_error", max_rel_error, 0),
    FIELD(culprit, "within_tolerance", is_tolerated, NEW_IN_FORMAT_2),
    FIELD(culprit, "accepted", is_accepted, ABSENT_IF_ZERO),
    FIELD(culprit, "example", example, NULL_IF_ZERO),
    FIELD(culprit, "token", token, 0),
    FIELD_AS(culprit, "races", races, &races_form),
    FIELD(culprit, "races_checked", was_checked_for_races, NEW_IN_FORMAT_2),
    FIELD_AS(culprit, "first_difference", first_difference,
             RECORD_OF(first_difference, first_difference_fields), NULL_IF_ZERO | NEW_IN_FORMAT_2),
    FIELD_AS(culprit, "statement", statement, &place_form, NULL_IF_ZERO | NEW_IN_FORMAT_2),
    FIELD_AS(culprit, "source", source, LIST_OF(RECORD_OF(quoted_line, quoted_line_fields)), NEW_IN_FORMAT_2),
    FIELD(culprit, "share", share, NEW_IN_FORMAT_2),
    FIELD(culprit, "confidence", confidence, 0),
    FIELD_AS(culprit, "together_with", partners, LIST_OF(&site_form)),
    FIELD(culprit, "tied", is_tied, 0),
};

static const json_field blame_fields[] = {
    FIELD_AS(blame_result, "verdict", conclusion.ruling.verdict, &verdict_form),
    FIELD(blame_result, "detail", conclusion.detail, NULL_IF_ZERO),
    FIELD_AS(blame_result, "decided_by", conclusion.ruling.ground, NAME_BY(ruling_ground_name, GROUNDS),
             NEW_IN_FORMAT_2),
    FIELD(blame_result, "within_tolerance", conclusion.ruling.is_tolerated, 0),
    FIELD(blame_result, "complete", conclusion.is_complete, NEW_IN_FORMAT_2),
    FIELD(blame_result, "gaps", conclusion.gaps, NEW_IN_FORMAT_2),
    FIELD(blame_result, "not_tested", conclusion.not_tested, 0),
    FIELD_AS(blame_result, "races", conclusion.races, &races_form),
    FIELD_AS(blame_result, "culprits", culprits, LIST_OF(RECORD_OF(culprit, culprit_fields))),
    FIELD_AS(blame_result, "cleared", cleared, LIST_OF(&site_form)),
    FIELD(blame_result, "confirmed", is_confirmed, 0),
    FIELD(blame_result, "confirming_runs", confirming_runs, 0),
    FIELD(blame_result, "runs", runs, 0),
    FIELD(blame_result, "total_runs", total_runs, ABSENT_IF_ZERO),
    FIELD(blame_result, "notes", conclusion.notes, 0),
};
static const json_form blame_form = RECORD_FORM(blame_result, blame_fields);

/* What users' scripts read starts with the number of its own format. */
static json_t *publish(const json_form *form, const void *value, uint32_t sweep_format)
{
    json_t *json = need(json_pack("{si}", "format", RIFFLE_JSON_FORMAT));
    json_object_update_new(json, form_write(form, value, sweep_format));
    return json;
}

/* Scripts know the configurations that they can ask for, so the joint runs stand apart. */
static void move_joint_runs(json_t *json, const sweep_summary *summary)
{
    const config_summary *joint = LIST_FIND(each, summary->configs, each->config == RIFFLE_CONFIG_JOINT);
    json_t *configs = json_object_get(json, "configurations");
    json_object_set(json, "joint",
                    joint ? json_array_get(configs, (size_t)(joint - summary->configs.items)) : json_null());
    if (joint)
        json_array_remove(configs, (size_t)(joint - summary->configs.items));
}

static const json_field evidence_fields[] = {
    FIELD_AS(sweep_summary, NULL, origin, &provenance_form),
    FIELD(sweep_summary, "baseline", baseline, NULL_IF_ZERO),
    FIELD(sweep_summary, "worst", worst, NULL_IF_ZERO),
    FIELD(sweep_summary, "replay", replay, NULL_IF_ZERO),
    FIELD(sweep_summary, "showed", seen.shown, 0),
    FIELD(sweep_summary, "runs", seen.runs, 0),
    FIELD(sweep_summary, "runs_to_prove_repair", repair_runs, NULL_IF_ZERO),
};

static const json_field shared_fields[] = {
    FIELD_AS(sweep_summary, "unexercised", coverage.unexercised, &unexercised_form, NEW_IN_FORMAT_2),
    {"evidence", .form = RECORD_OF(sweep_summary, evidence_fields), NEW_IN_FORMAT_2},
};

/* What a blame and a summary both have from the sweep. Returns the JSON. */
static json_t *add_shared(json_t *json, const sweep_summary *summary)
{
    uint32_t format = summary->description->format;
    json_object_update_new(json, form_write(RECORD_OF(sweep_summary, shared_fields), summary, format));
    if (summary->gate)
        json_object_set_new(json, "findings", form_write(&findings_form, &summary->gate->findings, format));
    return json;
}

static json_t *publish_summary(const sweep_summary *summary)
{
    uint32_t format = summary->description->format;
    json_t *json = add_shared(publish(RECORD_OF(sweep_summary, summary_fields), summary, format), summary);
    move_joint_runs(json, summary);
    json_object_set_new(json, "sweep", form_write(&description_form, summary->description, format));
    /* The date is for the report alone, so that equal sweeps have equal summaries. */
    json_object_del(json_object_get(json, "sweep"), "started");
    if (format == 1)
        json_object_set_new(json, "complete", json_null());
    if (summary->blame)
        json_object_set_new(json, "blame", add_shared(publish(&blame_form, summary->blame, format), summary));
    return json;
}

void store_save_summary(sweep_store *store, const sweep_summary *summary)
{
    json_t *json = publish_summary(summary);
    if (summary->blame && summary->description->format > 1)
        store_save_json(store, json_incref(json_object_get(json, "blame")), store_path(store, "blame.json"));
    store_save_json(store, json, store_path(store, "summary.json"));
}

void store_save_proposal(sweep_store *store, const sweep_summary *summary, bool replaces)
{
    phrase note =
        phrase_make("riffle proposes a margin of %d over the largest error seen, rounded up. A value passes "
                    "within either limit. A quantity that is not listed must be exact.",
                    PROPOSAL_MARGIN);
    char *path = store_path(store, STORE_PROPOSAL);
    if (!summary->description->keeps_tolerances && (replaces || access(path, F_OK) != 0))
        store_save_tolerances(store, &summary->advice.proposal, note.text, STORE_PROPOSAL);
    free(path);
}

void store_save_blame(sweep_store *store, const blame_result *blame)
{
    store_save_json(store, publish(&blame_form, blame, store->format), store_path(store, "blame.json"));
}

void store_save_worst_orders(sweep_store *store, const worst_order_list *found)
{
    form_save(store, worst_orders_form, found, store_path(store, "worst-orders/index.json"));
}

void store_load_searches(sweep_store *store, sweep_summary *summary, bool wants_blame)
{
    worst_order_list found = {0};
    if (form_load(store, worst_orders_form, &found, store_path(store, "worst-orders/index.json")))
        summary_take_worst_orders(summary, &found);
    worst_order_list_free(&found);

    blame_result blame = {0};
    if (wants_blame && form_load(store, &blame_form, &blame, store_path(store, "blame.json")))
        summary->blame = memcpy(need(malloc(sizeof blame)), &blame, sizeof blame);
    else
        blame_free(&blame);

    gate_result gate = {0};
    if (store_load_gate(store, &gate))
        summary_take_gate(summary, gate);
    else
        gate_free(&gate);
}

void results_print_json(FILE *out, const sweep_summary *summary)
{
    json_t *json = publish_summary(summary);
    json_dumpf(summary->blame ? json_object_get(json, "blame") : json, out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(json);
}

static const json_form run_names_form = {FORM_PAIR, sizeof(char *[2]), .item = &text_form};
static const json_form tokens_form = {FORM_PAIR, sizeof(riffle_token[2]), .item = &token_form};

static const json_field comparison_fields[] = {
    FIELD_AS(shown_comparison, "runs", runs, &run_names_form),
    FIELD_AS(shown_comparison, "tokens", tokens, &tokens_form),
    FIELD_AS(shown_comparison, "verdict", verdict, &verdict_form),
    FIELD(shown_comparison, "detail", detail, NULL_IF_ZERO),
    FIELD(shown_comparison, "gap", gap, NULL_IF_ZERO),
    FIELD_AS(shown_comparison, "quantities", quantities, LIST_OF(RECORD_OF(quantity, quantity_fields))),
};

static void print_published(FILE *out, const json_form *form, const void *value)
{
    json_t *json = publish(form, value, STORE_FORMAT);
    json_dumpf(json, out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(json);
}

void results_print_comparison(FILE *out, const shown_comparison *compared)
{
    print_published(out, RECORD_OF(shown_comparison, comparison_fields), compared);
}

static const json_field orders_alone_fields[] = {
    FIELD_AS(sweep_summary, "orders", orders, LIST_OF(RECORD_OF(order_summary, order_fields))),
};

void results_print_orders(FILE *out, const sweep_summary *summary)
{
    print_published(out, RECORD_OF(sweep_summary, orders_alone_fields), summary);
}

static const json_field fit_fields[] = {
    FIELD(quantity_fit, "output", second.output, 0),
    FIELD(quantity_fit, "name", second.name, 0),
    FIELD_AS(quantity_fit, "verdict", fit, NAME_BY(fit_name, FITS)),
    FIELD(quantity_fit, "spread", spread, 0),
    FIELD(quantity_fit, "distance", distance, 0),
    FIELD(quantity_fit, "absolute", is_absolute, 0),
    FIELD(quantity_fit, "max_abs_error", second.max_abs_error, 0),
    FIELD(quantity_fit, "detail", second.detail, NULL_IF_ZERO),
    FIELD(quantity_fit, "worst", second.worst, NULL_IF_ZERO),
    FIELD_AS(quantity_fit, "obstacle", obstacle, &text_form, NULL_IF_ZERO),
};

static const json_field agreement_fields[] = {
    FIELD(sweep_agreement, "agrees", agrees, 0),
    FIELD(sweep_agreement, "margin", margin, 0),
    FIELD_AS(sweep_agreement, "false_alarm_rate", false_alarm_rate, &limit_form),
    FIELD(sweep_agreement, "first_runs", first_runs, 0),
    FIELD(sweep_agreement, "second_runs", second_runs, 0),
    FIELD(sweep_agreement, "objections", objections, 0),
    FIELD(sweep_agreement, "notes", notes, 0),
    FIELD_AS(sweep_agreement, "quantities", quantities, LIST_OF(RECORD_OF(quantity_fit, fit_fields))),
};

void results_print_agreement(FILE *out, const sweep_agreement *made)
{
    print_published(out, RECORD_OF(sweep_agreement, agreement_fields), made);
}
