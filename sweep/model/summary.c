#include "sweep/model/summary.h"

#include "sweep/model/phrase.h"

#include <stdlib.h>
#include <string.h>

const conclusion *summary_last_word(const sweep_summary *summary)
{
    return summary->blame ? &summary->blame->conclusion : &summary->conclusion;
}

char *summary_replay_line(const sweep_summary *summary, riffle_token token)
{
    const char *options = summary->origin.replay_options;
    return format_text("riffle replay %s %s%s-- %s", phrase_token(token).text, options ? options : "",
                       options ? " " : "", summary->description->command);
}

static void overrule(conclusion *reached, const gate_result *gate)
{
    reached->ruling = gate->ruling;
    free(reached->detail);
    reached->detail = copy_text(gate->detail);
    FOR_EACH(note, gate->notes)
        string_list_add_once(&reached->notes, copy_text(*note));
}

void summary_take_gate(sweep_summary *summary, gate_result gate)
{
    summary->gate = memcpy(need(malloc(sizeof gate)), &gate, sizeof gate);
    overrule(&summary->conclusion, &gate);
    if (summary->blame)
        overrule(&summary->blame->conclusion, &gate);
    FOR_EACH(each, summary->configs)
        if (each->ruling.verdict != VERDICT_UNTESTED && !ruling_passes(each->ruling))
            each->ruling.ground = gate.has_new[each->config] ? GROUND_NEW : GROUND_ACCEPTED;
    const gate_finding *worst = gate_worst_new(&gate);
    if (!worst || worst->token.team == 0)
        return;
    summary->worst = worst->token;
    free(summary->replay);
    summary->replay = summary_replay_line(summary, worst->token);
    /* Those runs were counted with the accepted findings in them. */
    summary->seen = (sightings){0};
    summary->repair_runs = 0;
}

const config_orders *summary_find_orders(const order_summary *site, riffle_config config)
{
    return LIST_FIND(each, site->configs, each->measures.config == config);
}

bool summary_have_like_teams(const config_orders *a, const config_orders *b)
{
    return a->smallest_team == b->smallest_team && a->largest_team == b->largest_team;
}

void config_orders_free(config_orders *orders)
{
    free(orders->runs.items);
    free(orders->teams.items);
    free(orders->codes.items);
    free(orders->example.points.items);
}

void summary_take_worst_orders(sweep_summary *summary, worst_order_list *found)
{
    string_list *not_tested = &summary->conclusion.not_tested;
    if (found->count == 0)
        string_list_add_copy(not_tested, "the worst order: no sum is tracked; see RIFFLE_ACC");
    for (size_t i = 0; i < found->count && i < summary->sums.count; i++) {
        sum_summary *sum = &summary->sums.items[i];
        sum->worst_order = found->items[i];
        found->items[i] = (worst_order){0};
        if (sum->worst_order.obstacle)
            LIST_ADD(*not_tested,
                     format_text("the worst order of %s: %s", sum->name, sum->worst_order.obstacle));
    }
}

static void worst_order_free(worst_order *found)
{
    free(found->obstacle);
    free(found->file);
    free(found->reach);
}

void worst_order_list_free(worst_order_list *all)
{
    FOR_EACH(found, *all)
        worst_order_free(found);
    free(all->items);
}

void culprit_free(culprit *found)
{
    named_site_free(&found->site);
    free(found->first_difference.variable);
    free(found->first_difference.baseline);
    free(found->first_difference.value);
    source_place_free(&found->statement);
    FOR_EACH(line, found->source) {
        free(line->file);
        free(line->text);
    }
    free(found->source.items);
    free(found->evidence);
    free(found->remedy);
    source_place_list_free(&found->stack);
    free(found->operation);
    free(found->example);
    race_list_free(&found->races);
    named_site_list_free(&found->partners);
}

void blame_free(blame_result *blame)
{
    FOR_EACH(each, blame->culprits)
        culprit_free(each);
    free(blame->culprits.items);
    named_site_list_free(&blame->cleared);
    conclusion_free(&blame->conclusion);
}

void summary_free(sweep_summary *summary)
{
    FOR_EACH(config, summary->configs) {
        free(config->detail);
        free(config->first_difference);
        free(config->first_difference_line);
    }
    FOR_EACH(sum, summary->sums) {
        free(sum->name);
        free(sum->configs.items);
        free(sum->exact);
        free(sum->likely_reason);
        free(sum->signed_ulps.items);
        worst_order_free(&sum->worst_order);
    }
    FOR_EACH(site, summary->orders) {
        free(site->site);
        FOR_EACH(orders, site->configs)
            config_orders_free(orders);
        free(site->configs.items);
    }
    FOR_EACH(kernel, summary->kernels) {
        free(kernel->name);
        free(kernel->block_orders.items);
    }
    if (summary->blame)
        blame_free(summary->blame);
    free(summary->blame);
    if (summary->gate)
        gate_free(summary->gate);
    free(summary->gate);
    provenance_free(&summary->origin);
    coverage_free(&summary->coverage);
    free(summary->configs.items);
    free(summary->sums.items);
    free(summary->orders.items);
    free(summary->kernels.items);
    free(summary->levers.items);
    free(summary->runs.items);
    free(summary->rel_errors.items);
    free(summary->example);
    free(summary->replay);
    free(summary->needs_type);
    string_list_free(&summary->ignored);
    quantity_list_free(&summary->quantities);
    tolerance_list_free(&summary->advice.proposal);
    string_list_free(&summary->advice.unused);
    conclusion_free(&summary->conclusion);
    *summary = (sweep_summary){0};
}
