#include "sweep/search/blame/blame.h"

#include "plots/phrases.h"
#include "sweep/execute/current.h"
#include "sweep/execute/progress.h"
#include "sweep/search/blame/cause.h"
#include "sweep/store/json_values.h"
#include "sweep/symbols/symbols.h"

static outcome outcome_of(const json_t *judged)
{
    return (outcome){.verdict = summary_verdict(judged), .error = field_number(judged, "max_rel_error")};
}

/* Where the sweep stopped early, a configuration that has not moved yet still may. */
static search_plan plan_search(const sweep_options *options, const probe_result *first, const json_t *summary,
                               double deadline)
{
    search_plan plan = {.runs = options->runs, .jobs = first->jobs, .deadline = deadline};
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

static json_t *describe_sites(const observations *observed)
{
    json_t *sites = json_array();
    FOR_EACH(site, observed->sites) {
        named_site named = symbols_find_site(&current_symbols, &site->facts, site->name);
        json_array_append_new(sites, form_write(&site_form, &named, STORE_FORMAT));
        source_place_free(&named.place);
    }
    return sites;
}

/* A template or an inlined function may put several sites on one line. */
static bool lists_line(const json_t *list, const json_t *site)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *other = json_array_get(list, i);
        const char *key = field_number(site, "line") > 0 ? "file" : "function";
        if (field_number(other, "line") == field_number(site, "line") &&
            field_is(other, key, field_text(site, key)) && field_is(other, "kind", field_text(site, "kind")) &&
            (field_number(site, "line") > 0 || other == site))
            return true;
    }
    return false;
}

static json_t *describe_partners(const json_t *sites, const search_result *found, size_t site)
{
    json_t *partners = json_array();
    for (const culprit_group *group = found->groups.items; group < found->groups.items + found->groups.count;
         group++)
        for (size_t i = 0; !group->is_suspect && bit_set_has(&group->sites, site) && i < json_array_size(sites);
             i++)
            if (i != site && bit_set_has(&group->sites, i) && !lists_line(partners, json_array_get(sites, i)))
                json_array_append(partners, json_array_get(sites, i));
    return partners;
}

static json_t *describe_culprits(const json_t *sites, const search_plan *plan, const observations *observed,
                                 const search_result *found)
{
    json_t *culprits = json_array();
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const culprit_group *group = found->groups.items;
        if (!bit_set_has(&found->culprits, i) || lists_line(culprits, json_array_get(sites, i)))
            continue;
        while (!bit_set_has(&group->sites, i))
            group++;
        json_t *culprit = json_deep_copy(json_array_get(sites, i));
        json_object_update_new(culprit, cause_find(plan, observed, found, group, i));
        json_object_set_new(culprit, "together_with", describe_partners(sites, found, i));
        json_object_set_new(culprit, "tied", json_boolean(group->is_tied));
        json_array_append_new(culprits, culprit);
    }
    return culprits;
}

static json_t *describe_cleared(const json_t *sites, const search_result *found, const json_t *culprits)
{
    json_t *cleared = json_array();
    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_t *site = json_array_get(sites, i);
        if (bit_set_has(&found->cleared, i) && !bit_set_has(&found->culprits, i) &&
            !lists_line(culprits, site) && !lists_line(cleared, site))
            json_array_append(cleared, site);
    }
    return cleared;
}

static json_t *describe_other_races(const observations *observed, const search_result *found)
{
    race_list others = {0};
    FOR_EACH(each, observed->races) {
        bool is_a_culprits = false;
        for (size_t site = 0; site < observed->sites.count; site++)
            is_a_culprits |=
                bit_set_has(&found->culprits, site) && race_is_in(each, observed->sites.items[site].facts.id);
        if (!is_a_culprits)
            LIST_ADD(others, *each);
    }
    json_t *described = form_write(&races_form, &others, STORE_FORMAT);
    free(others.items);
    return described;
}

/* Returns the farthest that a culprit goes alone. */
static outcome add_findings(json_t *blame, const sweep_options *options, const probe_result *first,
                            const search_plan *plan, const observations *observed)
{
    progress_begin(0);
    search_result found = search(plan, observed);
    json_t *sites = describe_sites(observed), *culprits = describe_culprits(sites, plan, observed, &found);
    progress_end();
    if (options->ranks.count > 1 && plan->swept[RIFFLE_CONFIG_GEOMETRY].verdict != VERDICT_REPRODUCIBLE)
        LIST_ADD(
            found.notes,
            format_text("the search keeps to %u ranks, so it cannot name what changes only with their number",
                        options->ranks.items[0]));
    if (found.groups.count == 0 && found.is_confirmed &&
        plan->swept[RIFFLE_CONFIG_REPEAT].verdict != VERDICT_REPRODUCIBLE) {
        found.is_confirmed = false;
        LIST_ADD(found.notes,
                 format_text("plain reruns differ, but no amplified site does. %s",
                             first->baseline.saw & RIFFLE_SAW_RACE_HOOKS
                                 ? "Suspect code that was built without --races, or the OpenMP runtime itself"
                                 : "That is the mark of a lost update: rebuild with `riffle cc --races`"));
    }
    json_object_update_new(blame,
                           json_pack("{so so so sb si sI}", "culprits", culprits, "cleared",
                                     describe_cleared(sites, &found, culprits), "races",
                                     describe_other_races(observed, &found), "confirmed",
                                     found.is_confirmed && found.confirmations > 0, "confirming_runs",
                                     (int)found.confirmations, "runs",
                                     json_integer_value(json_object_get(blame, "runs")) + observed->runs));
    FOR_EACH(note, found.notes)
        json_array_append_new(json_object_get(blame, "notes"), json_string(*note));
    json_decref(sites);
    outcome farthest = {0};
    FOR_EACH(group, found.groups)
        farthest = outcome_farthest(farthest, group->shown);
    return farthest;
}

/* The search may have seen more than the sweep before it. */
static void rule(json_t *blame, const sweep_summary *swept, const observations *observed, outcome farthest)
{
    sweep_evidence seen = swept->evidence;
    if (farthest.verdict > seen.compared) {
        seen.compared = farthest.verdict;
        json_object_set_new(blame, "detail", json_string(farthest.example));
    }
    seen.exceeds_tolerance |= farthest.exceeds_tolerance;
    seen.leaves_bound |= observed->has_left_bound;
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

static size_t count_stored(void)
{
    run_list runs = store_list_runs(&current_store);
    free(runs.items);
    return runs.count;
}

json_t *blame_make(const sweep_options *options, const probe_result *first, const sweep_summary *swept,
                   double deadline)
{
    static const char *const inherited[] = {"format",     "verdict",          "detail",
                                            "decided_by", "within_tolerance", "complete",
                                            "gaps",       "not_tested",       "races"};
    json_t *blame = json_object();
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        json_object_set_new(blame, inherited[i], json_deep_copy(json_object_get(swept->summary, inherited[i])));
    json_object_update_new(blame, json_pack("{s[] s[] sb si sI s[]}", "culprits", "cleared", "confirmed", false,
                                            "confirming_runs", 0, "runs", (json_int_t)count_stored(), "notes"));
    name_sums_outside_bounds(blame, swept->summary);
    if (swept->evidence.compared == VERDICT_UNTESTED)
        return blame;
    if (first->baseline.outcome != RUN_OK) {
        json_array_append_new(
            json_object_get(blame, "notes"),
            json_string("the program fails with every site held, so no site can be told from another"));
        return blame;
    }
    search_plan plan = plan_search(options, first, swept->summary, deadline);
    if (swept->evidence.compared == VERDICT_REPRODUCIBLE)
        plan.runs = 1;
    const observations *observed = experiments_begin(options, first);
    outcome of_culprits = add_findings(blame, options, first, &plan, observed);
    rule(blame, swept, observed, outcome_farthest(of_culprits, observed->farthest));
    return blame;
}
