#include "plots/report.h"

#include "plots/assets.h"
#include "plots/causes.h"
#include "plots/evidence.h"
#include "plots/figures.h"
#include "plots/gate_view.h"
#include "plots/html.h"
#include "plots/order_words.h"
#include "plots/phrases.h"
#include "plots/quantity_section.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The tables list every sum and site; only the leading ones get figures, and the marked loop. */
enum { MOST_SUMS_DRAWN = 3, MOST_SITES_DRAWN = 2 };

static void write_items(const report *out, const string_list *items)
{
    fputs("<ul>", out->page);
    FOR_EACH(item, *items)
        html_print(out->page, "<li>%s</li>\n", *item);
    fputs(items->count ? "</ul>\n" : "<li>nothing that riffle detected</li></ul>\n", out->page);
}

static void write_gaps(const report *out)
{
    const conclusion *reached = summary_last_word(out->summary);
    if (reached->gaps.count == 0)
        return;
    fputs("<h2>Gaps</h2>\n<p class=\"note\">A gap is an order that riffle did not vary, or a result that it "
          "could not read.</p>\n",
          out->page);
    write_items(out, &reached->gaps);
    if (reached->ruling.ground == GROUND_GAP)
        html_remark(out->page, "Next", phrase_about_gaps);
}

static void write_verdict(const report *out)
{
    const conclusion *reached = summary_last_word(out->summary);
    const char *verdict = verdict_name(reached->ruling.verdict), *command = out->summary->description->command;
    html_print(out->page,
               "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">"
               "<title>%s: %s</title>\n",
               verdict, command);
    fprintf(out->page, "<style>\n%s</style></head><body>\n", asset_style);
    html_print(
        out->page,
        "<h1>riffle report on <code>%s</code></h1>\n<div class=\"verdict %s\"><strong>%s</strong><p>%s.</p>",
        command, reached->ruling.ground == GROUND_ACCEPTED ? verdict_name(VERDICT_REPRODUCIBLE) : verdict,
        verdict, phrase_meaning(reached));
    if (*phrase_example(reached))
        html_print(out->page, "<p><code>%s</code></p>", phrase_example(reached));
    fputs("</div>\n", out->page);
}

static void write_configuration_table(const report *out)
{
    static const char *const headings[] = {
        "configuration",          "verdict",           "runs", "distinct results", "values that differ",
        "largest relative error", "digits that agree", NULL};
    static const char *const varied[RIFFLE_CONFIG_COUNT] = {
        [RIFFLE_CONFIG_REPEAT] = "nothing: plain reruns",
        [RIFFLE_CONFIG_GEOMETRY] = "team, grid and block size",
        [RIFFLE_CONFIG_SCHEDULE] = "who runs when",
        [RIFFLE_CONFIG_LOOP] = "the order inside marked loops",
        [RIFFLE_CONFIG_ENVIRONMENT] = "addresses, fresh memory and random seeds",
        [RIFFLE_CONFIG_JOINT] = "all of these at once"};
    html_begin_table(out->page, headings, 2);
    FOR_EACH(config, out->summary->configs) {
        config_cells cells = phrase_config(config);
        const char *verdict = verdict_name(config->ruling.verdict);
        html_print(out->page,
                   "<tr><th><b>%s</b><small>varies %s</small></th><td class=\"left %s\"><b>%s</b></td>"
                   "<td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td></tr>\n",
                   riffle_config_name(config->config), varied[config->config], verdict, verdict,
                   cells.runs.text, cells.distinct.text, cells.differing.text, cells.error.text,
                   cells.digits.text);
    }
    html_end_table(out->page);
    fputs("<p class=\"note\">Plain reruns are compared with the first of them. The others are compared with "
          "one baseline: the identity order, at the program's own geometry on a GPU and with a team of 8 on "
          "the CPU. The loop configuration shows what another compiler or vector width could do, not what this "
          "binary can.</p>\n",
          out->page);
}

static void write_configurations(const report *out)
{
    const sweep_summary *summary = out->summary;
    fputs("<h2>Configurations</h2>\n", out->page);
    write_configuration_table(out);
    html_remark(out->page, "Digits", phrase_agreement_is_not_accuracy(summary).text);
    html_remark(out->page, "Digits", phrase_two_measures(summary));
    FOR_EACH(note, summary->conclusion.notes)
        html_remark(out->page, "Note", *note);
    FOR_EACH(config, summary->configs) {
        const char *line = or_empty(config->first_difference_line);
        if (config->first_difference)
            html_print(out->page,
                       "<p style=\"margin-bottom:0\">First difference in the farthest <b>%s</b> "
                       "run:</p><pre>%s\n%s%s</pre>\n",
                       riffle_config_name(config->config), config->first_difference, *line ? "> " : "", line);
    }
    html_remark(out->page, "Confidence", phrase_confidence(summary).text);
}

static void write_advice(const report *out)
{
    const sweep_summary *summary = out->summary;
    phrase one = phrase_tolerance(summary), each = phrase_proposal(summary, "the sweep's tolerances.json");
    html_remark(out->page, "Tolerance",
                phrase_make("%s%s%s", one.text, *one.text && *each.text ? "; or " : "", each.text).text);
    if (summary->advice.unused.count > 0) {
        html_print(out->page, "<p>These entries of <code>%s</code> apply to no quantity:</p>",
                   summary->description->tolerances_file);
        write_items(out, &summary->advice.unused);
    }
    if (phrase_replay(summary))
        html_print(out->page, "<p style=\"margin-bottom:0\">%s:</p><pre>%s</pre>\n", phrase_replay(summary),
                   summary->replay);
}

static void write_sum_table(const report *out)
{
    static const char *const headings[] = {"sum",
                                           "worst slot",
                                           "its terms",
                                           "its condition number",
                                           "its bound over all orders",
                                           "its error",
                                           "in ulps",
                                           "explained by rounding",
                                           NULL};
    fputs("<h2>Distance from the exact sums</h2>\n", out->page);
    html_begin_table(out->page, headings, 1);
    FOR_EACH(sum, out->summary->sums) {
        bool is_within = sum->overall.is_within_bound;
        html_print(out->page,
                   "<tbody><tr><th><b>%s</b> (%s)</th><td>%s of %s</td><td>%s</td><td>%s</td><td>%s</td>"
                   "<td>%s</td><td>%s</td><td class=\"%s\"><b>%s</b></td></tr>"
                   "<tr><td class=\"left note\" colspan=\"8\">exact: <code>%s</code></td></tr></tbody>\n",
                   sum->name, value_type_name(sum->type), phrase_count(sum->worst_slot).text,
                   phrase_count(sum->slots).text, phrase_count(sum->terms).text,
                   phrase_number(sum->condition).text, phrase_number(sum->bound).text,
                   phrase_number(sum->worst_error).text,
                   sum->is_zero ? "-" : phrase_number(sum->worst_ulps).text,
                   is_within ? "reproducible" : "fails", is_within ? "yes" : "no", sum->exact);
    }
    html_end_table(out->page);
    FOR_EACH(sum, out->summary->sums)
        if (sum->likely_reason)
            html_print(out->page, "<p class=\"fails\"><code>%s</code> lies outside its bound. %s</p>\n",
                       sum->name, sum->likely_reason);
}

static void mention_undrawn_runs(const report *out, bool keeps_extremes)
{
    if (out->summary->description->runs > MOST_RUNS_DRAWN)
        html_print(out->page, " The first %s runs of each configuration are drawn%s.",
                   phrase_count(MOST_RUNS_DRAWN).text,
                   keeps_extremes ? ", and later ones that go beyond them" : "");
}

static void draw_sum_errors(report *out, const sum_summary *sum)
{
    char *svg = figure_spread(&out->source, sum);
    if (!page_begin_figure(out, svg))
        return;
    html_print(out->page,
               "Error of <code>%s[%s]</code> in each run, against the exact sum of its terms from MPFR "
               "(dashed). One ulp is %s.",
               sum->name, phrase_count(sum->worst_slot).text, phrase_number(sum->ulp).text);
    mention_undrawn_runs(out, true);
    page_end_figure(out, svg);
}

static void draw_worst_order(report *out, const sum_summary *sum)
{
    char *svg = figure_worst_order(&out->source, sum);
    if (!page_begin_figure(out, svg))
        return;
    html_print(out->page,
               "How far <code>%s[%s]</code> can go. Added one at a time in the order of <code>%s</code>, its "
               "terms err by %s. Note that %s.",
               sum->name, phrase_count(sum->worst_slot).text, sum->worst_order.file,
               phrase_number(sum->worst_order.error).text, sum->worst_order.reach);
    page_end_figure(out, svg);
}

static void draw_spread(report *out)
{
    char *svg = figure_spread(&out->source, NULL);
    if (!svg)
        return;
    fputs("<h2>Spread of the results</h2>\n", out->page);
    page_begin_figure(out, svg);
    fputs("The largest relative difference of each run from its reference run. To compare with the exact "
          "answer instead, track a sum with <code>RIFFLE_ACC</code>.",
          out->page);
    mention_undrawn_runs(out, true);
    page_end_figure(out, svg);
}

/* Completes the caption of the errors by code. */
static void name_coded_sites(const report *out)
{
    const order_summary *loop = figure_leading_site(out->summary, RIFFLE_CONFIG_LOOP), *first = NULL;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; !first && config < RIFFLE_CONFIG_LOOP; config++)
        first = figure_leading_site(out->summary, config);
    fputs(" against the code of the run's order. That is the order", out->page);
    if (first)
        html_print(out->page, " of the %s of %s%s", phrase_items(first), first->site,
                   loop ? ", or under loop," : "");
    if (loop)
        html_print(out->page, " of the iterations of %s", loop->site);
    fputs(". A trend within one configuration would mean that the result depends on who goes first.",
          out->page);
}

static void write_errors(report *out)
{
    const sum_summary *first = out->summary->sums.items;
    if (first)
        write_sum_table(out);
    else
        draw_spread(out);
    for (size_t i = 0; i < out->summary->sums.count && i < MOST_SUMS_DRAWN; i++) {
        draw_sum_errors(out, &out->summary->sums.items[i]);
        draw_worst_order(out, &out->summary->sums.items[i]);
    }

    char *svg = figure_error_by_code(&out->source, first);
    if (!page_begin_figure(out, svg))
        return;
    if (first)
        html_print(out->page, "Error of <code>%s[%s]</code>", first->name,
                   phrase_count(first->worst_slot).text);
    else
        fputs("Each run's largest difference", out->page);
    name_coded_sites(out);
    mention_undrawn_runs(out, true);
    page_end_figure(out, svg);
}

static void write_measures(const report *out, const config_orders *orders)
{
    const order_measures *measures = &orders->measures;
    html_print(out->page, "<td class=\"left\">%s</td>", riffle_config_name(measures->config));
    html_cell(out->page, phrase_range(orders->smallest_team, orders->largest_team).text);
    html_cell(out->page, phrase_range(measures->fewest_items, measures->most_items).text);
    html_cell(out->page, phrase_count(measures->orders).text);
    html_cell(out->page, phrase_count(measures->distinct).text);
    html_cell(out->page, phrase_count(measures->distinct_first).text);
    html_cell(out->page, phrase_make("%.1f", measures->entropy_bits).text);
    html_cell(out->page, phrase_make("%.2f", measures->displacement).text);
}

static void write_order_table(const report *out)
{
    static const char *const headings[] = {"site",
                                           "configuration",
                                           "team",
                                           "items",
                                           "runs",
                                           "distinct orders",
                                           "distinct first items",
                                           "entropy (bits)",
                                           "mean displacement",
                                           NULL};
    html_begin_table(out->page, headings, 2);
    FOR_EACH(site, out->summary->orders) {
        fputs("<tbody>", out->page);
        FOR_EACH(orders, site->configs) {
            fputs("<tr>", out->page);
            if (orders == site->configs.items)
                html_print(out->page, "<th rowspan=\"%s\"><b>%s</b><small>%s</small></th>",
                           phrase_count(site->configs.count).text, phrase_items(site), site->site);
            write_measures(out, orders);
            fputs("</tr>\n", out->page);
        }
        fputs("</tbody>", out->page);
    }
    html_end_table(out->page);
    fputs("<p class=\"note\">Displacement is the mean distance between an item's place in launch order and in "
          "run order, as a share of the items: 0 in order, and near 0.33 when all orders are equally likely. N "
          "runs cannot show more than log<sub>2</sub> N bits. Orders of different lengths, as under geometry, "
          "always count as distinct.</p>\n",
          out->page);
}

static phrase entropy_under(const kernel_summary *kernel, riffle_config config)
{
    FOR_EACH(measures, kernel->block_orders)
        if (measures->config == config)
            return phrase_make("%.1f bits, %" PRIu64 " first blocks", measures->entropy_bits,
                               measures->distinct_first);
    return (phrase){"-"};
}

static void write_kernels(const report *out)
{
    static const char *const headings[] = {"kernel", "amplified", "block order on the hardware",
                                           "block order amplified", NULL};
    if (out->summary->kernels.count + out->summary->levers.count > 0)
        fputs("<h2>Kernels</h2>\n", out->page);
    html_remark(out->page, "Reached", phrase_levers(out->summary).text);
    if (out->summary->kernels.count == 0)
        return;
    html_begin_table(out->page, headings, 2);
    FOR_EACH(kernel, out->summary->kernels)
        html_print(
            out->page, "<tr><th><code>%s</code></th><td class=\"left\">%s</td><td>%s</td><td>%s</td></tr>\n",
            kernel->name, phrase_amplified(kernel).text, entropy_under(kernel, RIFFLE_CONFIG_REPEAT).text,
            entropy_under(kernel, RIFFLE_CONFIG_SCHEDULE).text);
    html_end_table(out->page);
}

static void draw_codes(report *out, const order_summary *site)
{
    char *svg = figure_codes(&out->source, site);
    if (!page_begin_figure(out, svg))
        return;
    html_print(
        out->page,
        "The order of the %s of %s, in each run. Its code is its rank among all n! orders of n items, "
        "divided by n!: launch order is 0, and its reverse 1 − 1/n!. Equally likely orders spread evenly "
        "over those n! values. ",
        phrase_items(site), site->site);
    if (site->kind == RIFFLE_ORDER_LOOP)
        fputs("riffle permutes and records this order under loop alone.", out->page);
    else
        html_print(out->page, "riffle permutes this order under schedule alone. %s",
                   phrase_unlike_teams(site).text);
    mention_undrawn_runs(out, false);
    page_end_figure(out, svg);
}

static void draw_run_order(report *out, const order_summary *site)
{
    char *svg = figure_run_order(&out->source, site);
    if (!page_begin_figure(out, svg))
        return;
    html_print(
        out->page,
        "Run order against launch order for the %s of %s, in each configuration's first recorded run. The "
        "dashed line is launch order.%s",
        phrase_items(site), site->site,
        LIST_FIND(each, site->configs, each->example.points.count < each->example.n)
            ? " A long order is sampled evenly."
            : "");
    page_end_figure(out, svg);
}

/* Under geometry threads run in launch order, which is only something to set other orders beside. */
static bool is_worth_drawing(const order_summary *site)
{
    return LIST_FIND(each, site->configs,
                     each->measures.config != RIFFLE_CONFIG_GEOMETRY || each->measures.displacement > 0);
}

static void write_orders(report *out)
{
    if (out->summary->orders.count == 0)
        return;
    fputs("<h2>The orders that really ran</h2>\n", out->page);
    size_t drawn = 0;
    FOR_EACH(site, out->summary->orders) {
        if (is_worth_drawing(site) &&
            (drawn++ < MOST_SITES_DRAWN || site == figure_leading_site(out->summary, RIFFLE_CONFIG_LOOP))) {
            draw_codes(out, site);
            draw_run_order(out, site);
        }
    }
    write_order_table(out);
}

static void write_footer(const report *out)
{
    const sweep_description *sweep = out->summary->description;
    if (out->source.gnuplot.problem)
        html_print(out->page, "<p class=\"note\">Figures are missing: %s.</p>\n", out->source.gnuplot.problem);
    html_print(out->page, "<footer>riffle %s · %s · %s · policy %s · seed %s</footer>\n</body></html>\n",
               sweep->version, sweep->started, or_empty(sweep->processor), riffle_policy_name(sweep->policy),
               phrase_count(sweep->seed).text);
}

const char *report_write(FILE *page, const sweep_summary *summary)
{
    report out = {page, summary, {summary, {.seconds = GNUPLOT_SECONDS}}, 0};
    write_verdict(&out);
    quantity_section_write_overview(&out);
    write_advice(&out);
    gate_write_html(page, summary->gate);
    write_gaps(&out);
    causes_write(page, summary);
    quantity_section_write(&out);
    write_configurations(&out);
    ruling made = summary->conclusion.ruling;
    if (made.verdict != VERDICT_UNTESTED || made.ground == GROUND_GAP || summary->sums.count > 0) {
        write_errors(&out);
        write_kernels(&out);
        write_orders(&out);
    }
    coverage_write_html(page, &summary->coverage);
    evidence_write(page, summary);
    fputs("<h2>Ignored</h2>\n", page);
    write_items(&out, &summary->ignored);
    fputs("<h2>Not tested</h2>\n", page);
    write_items(&out, &summary->conclusion.not_tested);
    write_footer(&out);
    return out.source.gnuplot.problem;
}
