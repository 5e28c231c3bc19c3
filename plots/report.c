#include "plots/report.h"

#include "plots/assets.h"
#include "plots/causes.h"
#include "plots/figures.h"
#include "plots/html.h"
#include "plots/phrases.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The tables list every sum and site; only the leading ones get figures. */
enum { MOST_SUMS_DRAWN = 3, MOST_SITES_DRAWN = 2 };

typedef struct {
    FILE *page;
    const json_t *summary;
    figure_source source;
    uint32_t figures;
} report;

static phrase whole(const json_t *object, const char *key)
{
    return phrase_make("%.0f", field_number(object, key));
}

static phrase rounded(const json_t *object, const char *key)
{
    return phrase_number(field_number(object, key));
}

/* Where there is a drawing, the caller writes its caption and then calls end_figure, which frees it. */
static bool begin_figure(report *out, const char *svg)
{
    if (svg)
        fprintf(out->page, "<figure>\n%s<figcaption><b>Figure %" PRIu32 ".</b> ", svg, ++out->figures);
    return svg;
}

static void end_figure(report *out, char *svg)
{
    html_download_link(out->page, svg, out->figures);
    fputs("</figcaption></figure>\n", out->page);
    free(svg);
}

/* Blame may have seen more than the sweep. */
static const json_t *judged_by(const report *out)
{
    const json_t *blame = json_object_get(out->summary, "blame");
    return blame ? blame : out->summary;
}

static void write_gaps(const report *out)
{
    const json_t *gaps = json_object_get(judged_by(out), "gaps"), *gap;
    size_t i;
    if (json_array_size(gaps) == 0)
        return;
    fputs("<h2>Gaps</h2>\n<p class=\"note\">A gap is an order that riffle did not vary, or a result that it "
          "could "
          "not read.</p>\n<ul>",
          out->page);
    json_array_foreach(gaps, i, gap)
        html_print(out->page, "<li>%s</li>\n", json_string_value(gap));
    fputs("</ul>\n", out->page);
    if (field_is(judged_by(out), "decided_by", "gap"))
        html_print(out->page, "<p>Next: %s.</p>\n", phrase_about_gaps);
}

static void write_verdict(const report *out)
{
    const json_t *summary = judged_by(out);
    const char *verdict = field_text(summary, "verdict"),
               *command = field_text(json_object_get(out->summary, "sweep"), "command");
    html_print(out->page,
               "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">"
               "<title>%s: %s</title>\n",
               verdict, command);
    fprintf(out->page, "<style>\n%s</style></head><body>\n", asset_style);
    html_print(
        out->page,
        "<h1>riffle report on <code>%s</code></h1>\n<div class=\"verdict %s\"><strong>%s</strong><p>%s.</p>",
        command, verdict, verdict, phrase_meaning(summary));
    if (*phrase_example(summary))
        html_print(out->page, "<p><code>%s</code></p>", phrase_example(summary));
    fputs("</div>\n", out->page);
}

static const char *what_varies(const json_t *config)
{
    return field_is(config, "name", "repeat")     ? "nothing: plain reruns"
           : field_is(config, "name", "geometry") ? "team, grid and block size"
           : field_is(config, "name", "schedule") ? "who runs when"
                                                  : "the order inside marked loops";
}

static void write_first_differences(const report *out)
{
    const json_t *config;
    size_t i;
    json_array_foreach(json_object_get(out->summary, "configurations"), i, config) {
        const char *line = field_text(config, "first_difference_line");
        if (*field_text(config, "first_difference"))
            html_print(out->page,
                       "<p style=\"margin-bottom:0\">First difference in the farthest <b>%s</b> "
                       "run:</p><pre>%s%s%s</pre>\n",
                       field_text(config, "name"), field_text(config, "first_difference"), *line ? "\n> " : "",
                       line);
    }
}

static void write_configurations(const report *out)
{
    static const char *const headings[] = {
        "configuration",          "verdict",         "runs", "distinct results", "values that differ",
        "largest relative error", "digits to trust", NULL};
    const json_t *config;
    size_t i;
    html_begin_table(out->page, headings, 2);
    json_array_foreach(json_object_get(out->summary, "configurations"), i, config) {
        config_cells cells = phrase_config(config);
        const char *verdict = field_text(config, "verdict");
        html_print(out->page,
                   "<tr><th><b>%s</b><small>varies %s</small></th><td class=\"left %s\"><b>%s</b></td>"
                   "<td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td></tr>\n",
                   field_text(config, "name"), what_varies(config), verdict, verdict, cells.runs.text,
                   cells.distinct.text, cells.differing.text, cells.error.text, cells.digits.text);
    }
    html_end_table(out->page);
    fputs(
        "<p class=\"note\">Plain reruns are compared with the first of them. The others are compared with one "
        "baseline: "
        "the identity order, at the program's own geometry on a GPU and with a team of 8 on the CPU. The loop "
        "configuration shows what another compiler or vector width could do, not what this binary can.</p>\n",
        out->page);

    const json_t *note;
    json_array_foreach(json_object_get(out->summary, "notes"), i, note)
        html_print(out->page, "<p>Note: %s.</p>\n", json_string_value(note));
    write_first_differences(out);
    phrase confidence = phrase_confidence(out->summary), tolerance = phrase_tolerance(out->summary);
    if (*confidence.text)
        html_print(out->page, "<p>Confidence: %s.</p>\n", confidence.text);
    if (*tolerance.text)
        html_print(out->page, "<p>Tolerance: %s.</p>\n", tolerance.text);
    if (phrase_has_replay(out->summary))
        html_print(out->page, "<p style=\"margin-bottom:0\">%s:</p><pre>%s</pre>\n",
                   phrase_replay(out->summary), field_text(out->summary, "replay"));
}

static void write_worst_order(report *out, const json_t *sum, size_t index)
{
    char *svg = figure_worst_order(&out->source, index);
    if (!begin_figure(out, svg))
        return;
    html_print(out->page,
               "How far <code>%s[%s]</code> can go. Added one at a time in the order of <code>%s</code>, its "
               "terms err by %s. Note that %s.",
               field_text(sum, "name"), whole(sum, "worst_slot").text, field_text(sum, "worst_order_file"),
               rounded(sum, "worst_order_error").text, field_text(sum, "worst_order_reach"));
    end_figure(out, svg);
}

static void write_sums(report *out, const json_t *sums)
{
    static const char *const headings[] = {"sum",
                                           "worst slot",
                                           "its terms",
                                           "its condition number",
                                           "its bound over all orders",
                                           "largest error",
                                           "largest error in ulps",
                                           "explained by rounding",
                                           NULL};
    const json_t *sum;
    size_t i;
    bool all_within_bound = true;
    fputs("<h2>Distance from the exact sums</h2>\n", out->page);
    html_begin_table(out->page, headings, 1);
    json_array_foreach(sums, i, sum) {
        bool is_within = field_flag(sum, "within_bound");
        all_within_bound &= is_within;
        html_print(out->page,
                   "<tbody><tr><th><b>%s</b> (%s)</th><td>%s of "
                   "%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td>"
                   "<td class=\"%s\"><b>%s</b></td></tr>"
                   "<tr><td class=\"left note\" colspan=\"8\">exact: <code>%s</code></td></tr></tbody>\n",
                   field_text(sum, "name"), field_text(sum, "type"), whole(sum, "worst_slot").text,
                   whole(sum, "slots").text, whole(sum, "terms").text, rounded(sum, "condition").text,
                   rounded(sum, "bound").text, rounded(sum, "max_abs_error").text,
                   rounded(sum, "max_ulp_error").text, is_within ? "reproducible" : "fails",
                   is_within ? "yes" : "no", field_text(sum, "exact"));
    }
    html_end_table(out->page);
    if (!all_within_bound)
        html_print(out->page, "<p class=\"fails\">A sum lies outside its bound. %s</p>\n", phrase_out_of_bound);

    for (i = 0; i < json_array_size(sums) && i < MOST_SUMS_DRAWN; i++) {
        sum = json_array_get(sums, i);
        char *svg = figure_spread(&out->source, i);
        if (!begin_figure(out, svg))
            continue;
        html_print(
            out->page,
            "Error of <code>%s[%s]</code> in each run, against the exact sum of its terms from MPFR (dashed). "
            "One ulp is %s.",
            field_text(sum, "name"), whole(sum, "worst_slot").text, rounded(sum, "ulp").text);
        end_figure(out, svg);
        write_worst_order(out, sum, i);
    }
}

static void write_spread(report *out)
{
    const json_t *sums = json_object_get(out->summary, "accumulators");
    bool has_sums = json_array_size(sums) > 0;
    char *svg = has_sums ? NULL : figure_spread(&out->source, FIGURE_NO_SUM);
    if (has_sums)
        write_sums(out, sums);
    else if (svg)
        fputs("<h2>Spread of the results</h2>\n", out->page);
    if (begin_figure(out, svg)) {
        fputs("The largest relative difference of each run from its reference run. To compare with the exact "
              "answer "
              "instead, track a sum with <code>RIFFLE_ACC</code>.",
              out->page);
        end_figure(out, svg);
    }

    svg = figure_error_by_code(&out->source, has_sums ? 0 : FIGURE_NO_SUM);
    if (begin_figure(out, svg)) {
        if (has_sums)
            html_print(out->page, "Error of <code>%s[%s]</code>", field_text(json_array_get(sums, 0), "name"),
                       whole(json_array_get(sums, 0), "worst_slot").text);
        else
            fputs("Each run's largest difference", out->page);
        fputs(" against the code of the run's order: that of its longest marked loop in the loop "
              "configuration, and "
              "otherwise that of the first site below. A trend would mean that the result depends on who goes "
              "first.",
              out->page);
        end_figure(out, svg);
    }
}

static const char *items_of(const json_t *site)
{
    return field_is(site, "kind", "loop") ? "iterations" : field_text(site, "kind");
}

static void write_order_table(const report *out, const json_t *sites)
{
    static const char *const headings[] = {"site",           "configuration",     "items",
                                           "runs",           "distinct orders",   "distinct first items",
                                           "entropy (bits)", "mean displacement", NULL};
    const json_t *site, *config;
    size_t i, k;
    html_begin_table(out->page, headings, 2);
    json_array_foreach(sites, i, site) {
        const json_t *configs = json_object_get(site, "configurations");
        fputs("<tbody>", out->page);
        json_array_foreach(configs, k, config) {
            fputs("<tr>", out->page);
            if (k == 0)
                html_print(out->page, "<th rowspan=\"%s\"><b>%s</b><small>%s</small></th>",
                           phrase_make("%zu", json_array_size(configs)).text, items_of(site),
                           field_text(site, "site"));
            double fewest = field_number(config, "fewest_items"), most = field_number(config, "most_items");
            html_print(out->page, "<td class=\"left\">%s</td>", field_text(config, "name"));
            html_cell(
                out->page,
                (fewest == most ? phrase_make("%.0f", most) : phrase_make("%.0f–%.0f", fewest, most)).text);
            html_cell(out->page, whole(config, "orders").text);
            html_cell(out->page, whole(config, "distinct").text);
            html_cell(out->page, whole(config, "distinct_first").text);
            html_cell(out->page, phrase_make("%.1f", field_number(config, "entropy_bits")).text);
            html_cell(out->page, phrase_make("%.2f", field_number(config, "displacement")).text);
            fputs("</tr>\n", out->page);
        }
        fputs("</tbody>", out->page);
    }
    html_end_table(out->page);
    fputs("<p class=\"note\">Displacement is the mean distance between an item's place in launch order and in "
          "run order, "
          "as a share of the items: 0 in order, and near 0.33 when all orders are equally likely. N runs "
          "cannot show "
          "more than log<sub>2</sub> N bits.</p>\n",
          out->page);
}

static phrase entropy_under(const json_t *kernel, const char *name)
{
    const json_t *config;
    size_t i;
    json_array_foreach(json_object_get(kernel, "block_orders"), i, config)
        if (field_is(config, "name", name))
            return phrase_make("%.1f bits, %.0f first blocks", field_number(config, "entropy_bits"),
                               field_number(config, "distinct_first"));
    return phrase_make("-");
}

static void write_kernels(const report *out)
{
    static const char *const headings[] = {"kernel", "amplified", "block order on the hardware",
                                           "block order amplified", NULL};
    const json_t *kernels = json_object_get(out->summary, "kernels"), *kernel;
    size_t i;
    if (json_array_size(kernels) == 0)
        return;
    fputs("<h2>Kernels</h2>\n", out->page);
    html_begin_table(out->page, headings, 2);
    json_array_foreach(kernels, i, kernel)
        html_print(out->page,
                   "<tr><th><code>%s</code></th><td class=\"left\">%s</td><td>%s</td><td>%s</td></tr>\n",
                   field_text(kernel, "name"), phrase_amplified(kernel).text,
                   entropy_under(kernel, "repeat").text, entropy_under(kernel, "schedule").text);
    html_end_table(out->page);
}

static void write_orders(report *out)
{
    const json_t *sites = json_object_get(out->summary, "orders");
    if (json_array_size(sites) == 0)
        return;
    fputs("<h2>The orders that really ran</h2>\n", out->page);
    for (size_t i = 0, drawn = 0; i < json_array_size(sites) && drawn < MOST_SITES_DRAWN; i++) {
        const json_t *site = json_array_get(sites, i);
        char *svg = figure_codes(&out->source, i);
        if (!begin_figure(out, svg))
            continue;
        drawn++;
        html_print(out->page,
                   "The order of the %s of %s, coded in each run as its rank among all orders: 0 is launch "
                   "order and 1 "
                   "its reverse. Equally likely orders fill the panel evenly.",
                   items_of(site), field_text(site, "site"));
        end_figure(out, svg);
        svg = figure_run_order(&out->source, i);
        if (begin_figure(out, svg)) {
            html_print(out->page,
                       "Launch order against run order for the same %s, in the first run of each panel. "
                       "The dashed line is launch order.",
                       items_of(site));
            end_figure(out, svg);
        }
    }
    write_order_table(out, sites);
}

static void write_list(const report *out, const char *heading, const char *key)
{
    const json_t *notes = json_object_get(out->summary, key), *note;
    size_t i;
    html_print(out->page, "<h2>%s</h2>\n<ul>", heading);
    json_array_foreach(notes, i, note)
        html_print(out->page, "<li>%s</li>\n", json_string_value(note));
    fputs(json_array_size(notes) ? "</ul>\n" : "<li>nothing that riffle detected</li></ul>\n", out->page);
}

static void write_footer(const report *out)
{
    const json_t *sweep = json_object_get(out->summary, "sweep");
    if (out->source.problem)
        html_print(out->page, "<p class=\"note\">Figures are missing: %s.</p>\n", out->source.problem);
    html_print(out->page, "<footer>riffle %s · %s · %s · policy %s · seed %s</footer>\n</body></html>\n",
               field_text(sweep, "version"), field_text(out->source.series, "started"),
               field_text(sweep, "processor"), field_text(sweep, "policy"), field_text(sweep, "seed"));
}

const char *report_write(FILE *page, const json_t *summary, const json_t *series)
{
    report out = {page, summary, {summary, series, NULL}, 0};
    write_verdict(&out);
    write_gaps(&out);
    causes_write(page, summary);
    write_configurations(&out);
    if (!field_is(summary, "verdict", "untested") || field_is(summary, "decided_by", "gap") ||
        json_array_size(json_object_get(summary, "accumulators")) > 0) {
        write_spread(&out);
        write_kernels(&out);
        write_orders(&out);
    }
    write_list(&out, "Ignored", "ignored");
    write_list(&out, "Not tested", "not_tested");
    write_footer(&out);
    return out.source.problem;
}
