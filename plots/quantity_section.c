#include "plots/quantity_section.h"

#include "plots/html.h"
#include "plots/overview.h"
#include "plots/phrases.h"
#include "plots/quantity_figures.h"
#include "plots/quantity_words.h"

#include <inttypes.h>
#include <stdlib.h>

/* Browsers grow slow on a table much longer than MOST_ROWS. */
enum { ROWS_IN_VIEW = 12, MOST_ROWS = 10000, LONGEST_TEXT = 140 };

void quantity_section_write_overview(const report *out)
{
    overview lines =
        overview_make(&out->summary->quantities, description_has_tolerances(out->summary->description));
    fputs("<dl class=\"overview\">\n", out->page);
    FOR_EACH(line, lines) {
        if (*line->label)
            html_print(out->page, "<dt class=\"%s\">%s</dt>", verdict_name(line->coloured), line->label);
        html_print(out->page, "<dd>%s</dd>\n", line->text.text);
    }
    fputs("</dl>\n", out->page);
    free(lines.items);
}

static void write_row(const report *out, const quantity *of)
{
    FILE *page = out->page;
    bool has_errors = of->values_differing > 0 && (of->verdict == VERDICT_DRIFTS || of->max_abs_error > 0);
    bool has_tolerances = description_has_tolerances(out->summary->description);
    html_print(page, "<tbody><tr><th><b>%s</b><small>%s: %s</small></th><td class=\"left %s\"><b>%s</b></td>",
               phrase_shortened(quantity_title(of), LONGEST_TEXT).text,
               phrase_shortened(of->output, LONGEST_TEXT).text, phrase_contents(of).text,
               verdict_name(of->verdict), of->is_reordered ? "reordered" : verdict_name(of->verdict));
    html_print(page, "<td><b>%s</b></td>", phrase_digits(of).text);
    html_cell(page, phrase_count(of->values_differing).text);
    html_cell(page, has_errors ? phrase_number(of->max_scaled_error).text : "-");
    html_cell(page, has_errors ? phrase_number(of->max_abs_error).text : "-");
    if (has_tolerances)
        html_print(page,
                   of->verdict == VERDICT_DRIFTS && of->exceeds_tolerance
                       ? "<td class=\"left fails\"><b>exceeds</b> %s</td>"
                       : "<td class=\"left\">%s</td>",
                   phrase_allowed(of).text);
    fputs("</tr>", page);
    if (of->detail)
        html_print(page,
                   "<tr><td class=\"left note\" colspan=\"%s\"><span><code>%s</code>%s%s</span></td></tr>",
                   has_tolerances ? "7" : "6", of->detail, *phrase_onset(of).text ? "; it " : "",
                   phrase_onset(of).text);
    fputs("</tbody>\n", page);
}

static void write_table(const report *out, size_t start, size_t end)
{
    const char *const headings[] = {"quantity",
                                    "verdict",
                                    "digits kept",
                                    "values that differ",
                                    "scaled error",
                                    "absolute error",
                                    description_has_tolerances(out->summary->description) ? "tolerance" : NULL,
                                    NULL};
    html_begin_table(out->page, headings, 2);
    for (size_t i = start; i < end && i < start + MOST_ROWS; i++)
        write_row(out, &out->summary->quantities.items[i]);
    html_end_table(out->page);
    if (end > start + MOST_ROWS)
        fprintf(out->page, "<p class=\"note\">summary.json has the other %zu.</p>\n", end - start - MOST_ROWS);
}

static void write_folded_table(const report *out, size_t start, size_t end, const char *which)
{
    if (start >= end)
        return;
    fprintf(out->page, "<details><summary>%zu %s</summary>\n", end - start, which);
    write_table(out, start, end);
    fputs("</details>\n", out->page);
}

static void write_tables(const report *out)
{
    const quantity_list *all = &out->summary->quantities;
    size_t steady = all->count, shown = all->count < ROWS_IN_VIEW ? all->count : ROWS_IN_VIEW;
    while (steady > shown && all->items[steady - 1].verdict == VERDICT_REPRODUCIBLE)
        steady--;
    fputs("<div class=\"quantities\">\n", out->page);
    write_table(out, 0, shown);
    write_folded_table(out, shown, steady, "more, worst first");
    write_folded_table(out, steady, all->count, "more that never move");
    fputs(
        "</div><p class=\"note\">Errors are the largest in any run. A scaled error is relative to the value or "
        "to "
        "the "
        "quantity's mean magnitude, whichever is larger, so that a value near zero does not decide alone. The "
        "digits kept are −log<sub>10</sub> of it.</p>\n",
        out->page);
}

static void draw_digits(report *out)
{
    bool has_names;
    char *svg = figure_digits(&out->source, &has_names);
    if (!page_begin_figure(out, svg))
        return;
    fputs(has_names ? "The digits on which all runs agree, out of those that are printed or stored (grey)."
                    : "The digits on which all runs agree, for each quantity that moves, in the order of the "
                      "table below.",
          out->page);
    page_end_figure(out, svg);
}

static bool is_first_on_its_axis(const quantity_list *all, const quantity *series)
{
    const quantity *first = all->items;
    while (!first->is_plotted || !is_same_text(first->axis, series->axis))
        first++;
    return first == series;
}

static void draw_series(report *out, const quantity *first)
{
    char *svg = figure_series(&out->source, first);
    if (!page_begin_figure(out, svg))
        return;
    html_print(
        out->page,
        "The error along the worst series, where they differ. A level line is rounding that does not add up; a "
        "straight rise is growth by a steady factor, as in a chaotic system. <code>%s</code> %s.",
        phrase_quantity(first, true).text, phrase_onset(first).text);
    page_end_figure(out, svg);
}

static void draw_array(report *out, const quantity *array)
{
    char *svg = figure_array(&out->source, array);
    if (!page_begin_figure(out, svg))
        return;
    html_print(
        out->page,
        "Where <code>%s</code> (%s) differs, in %s parts: how many values of each part differ in any run, and "
        "their largest error.",
        phrase_quantity(array, true).text, phrase_contents(array).text, phrase_count(array->parts.count).text);
    page_end_figure(out, svg);
}

void quantity_section_write(report *out)
{
    const quantity_list *all = &out->summary->quantities;
    if (all->count == 0)
        return;
    fputs("<h2>Quantities</h2>\n", out->page);
    draw_digits(out);
    write_tables(out);
    FOR_EACH(each, *all)
        if (each->is_plotted && each->axis && is_first_on_its_axis(all, each))
            draw_series(out, each);
    FOR_EACH(each, *all)
        if (each->is_plotted && !each->axis)
            draw_array(out, each);
}
