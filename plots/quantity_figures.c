#include "plots/quantity_figures.h"

#include "plots/assets.h"
#include "plots/quantity_words.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BARS_WITH_STEADY = 12, MOST_BARS = 40, MOST_POINTS = 600, LONGEST_LABEL = 34 };

/* As in report.css. */
static uint32_t colour_of(const quantity *of)
{
    return of->verdict == VERDICT_REPRODUCIBLE ? 0x007A59 : of->verdict == VERDICT_DRIFTS ? 0xE69F00 : 0xB3261E;
}

/* Adds a name as wide as it will be drawn, and keeps the widest in `widest`. */
static phrase add_label(script *drawn, const quantity_list *all, const quantity *of)
{
    phrase label = phrase_shortened(phrase_quantity(of, !quantities_share_output(all)).text, LONGEST_LABEL);
    fprintf(drawn->out, "widest = widest > %1$zu ? widest : %1$zu\n", count_characters(label.text));
    return script_name(drawn, label.text);
}

typedef LIST(const quantity *) row_list;

static void write_rows(script *drawn, const row_list *rows, size_t first_number)
{
    uint32_t most_digits = 1;
    fputs("$rows << EOD\n", drawn->out);
    for (size_t i = 0; i < rows->count; i += 1 + rows->count / MOST_POINTS) {
        const quantity *each = rows->items[i];
        most_digits = each->shown_digits > most_digits ? each->shown_digits : most_digits;
        fprintf(drawn->out, "%zu %.3g %u %u\n", first_number + i,
                quantity_has_moved(each) ? each->digits : each->shown_digits, each->shown_digits,
                colour_of(each));
    }
    fprintf(drawn->out, "EOD\nrows = %zu\nmost_digits = %u\n", rows->count, most_digits);
}

char *figure_digits(figure_source *source, bool *has_names)
{
    const quantity_list *all = &source->summary->quantities;
    row_list rows = {0};
    script drawn;
    script_begin(&drawn);
    FOR_EACH(each, *all) {
        drawn.points += quantity_has_moved(each);
        if (quantity_has_moved(each) ||
            (each->verdict == VERDICT_REPRODUCIBLE && all->count <= MOST_BARS_WITH_STEADY))
            LIST_ADD(rows, each);
    }
    *has_names = rows.count <= MOST_BARS;
    write_rows(&drawn, &rows, *has_names ? 0 : 1);
    fputs(*has_names ? "widest = 0\nset ytics scale 0 (\"\" -1)\n" : "", drawn.out);
    for (size_t i = 0; *has_names && i < rows.count; i++) {
        const quantity *each = rows.items[i];
        phrase label = add_label(&drawn, all, each);
        fprintf(drawn.out, "set ytics add (%s %zu)\nset label \"%s\" at graph 1.01, first %zu\n", label.text, i,
                each->verdict == VERDICT_DIVERGES ? "diverges" : phrase_digits(each).text, i);
    }
    free(rows.items);
    return script_finish(&drawn, source, *has_names ? asset_digits : asset_ranked_digits);
}

static bool has_errors(const quantity *series)
{
    script trial = {0};
    FOR_EACH(part, series->parts)
        if (isfinite(part->step) && script_add_magnitude(&trial, part->max_scaled_error))
            return true;
    return false;
}

char *figure_series(figure_source *source, const quantity *first)
{
    const quantity_list *all = &source->summary->quantities;
    row_list lines = {0};
    FOR_EACH(each, *all)
        if (each->is_plotted && is_same_text(each->axis, first->axis) && has_errors(each))
            LIST_ADD(lines, each);
    script drawn;
    script_begin(&drawn);
    fprintf(drawn.out, "widest = 0\ncount = %1$zu\narray titles[%1$zu]\nset xlabel %2$s\n", lines.count,
            script_name(&drawn, phrase_shortened(first->axis, LONGEST_LABEL).text).text);
    for (size_t i = 0; i < lines.count; i++)
        fprintf(drawn.out, "titles[%zu] = %s\n", i + 1, add_label(&drawn, all, lines.items[i]).text);
    double start = INFINITY, end = -INFINITY;
    fputs("$errors << EOD\n", drawn.out);
    FOR_EACH(line, lines) {
        FOR_EACH(part, (*line)->parts) {
            if (!isfinite(part->step) || !script_add_magnitude(&drawn, part->max_scaled_error))
                continue;
            fprintf(drawn.out, "%.17g %.6g\n", part->step, part->max_scaled_error);
            start = fmin(start, part->step);
            end = fmax(end, part->step);
        }
        fputs("\n\n", drawn.out);
    }
    /* Where the steps are counted from near 0, show the stretch before the onset too. */
    start = start >= 0 && start <= 20 * (end - start) ? 0 : start;
    double margin = end > start ? 0.02 * (end - start) : 1 + 0.01 * fabs(end);
    fprintf(drawn.out, "EOD\nset xrange [%.17e:%.17e]\n", start - margin, end + margin);
    script_set_decades(&drawn);
    free(lines.items);
    return script_finish(&drawn, source, asset_series);
}

char *figure_array(figure_source *source, const quantity *array)
{
    const quantity_part *last = &array->parts.items[array->parts.count - 1];
    double size = (double)(last->first + last->values);
    double extent = array->shape.rank > 1 ? (double)array->shape.extents[0] : size;
    script drawn;
    script_begin(&drawn);
    fputs("$parts << EOD\n", drawn.out);
    FOR_EACH(part, array->parts) {
        if (part->values_differing == 0)
            continue;
        /* An infinite error, or that of a word, is drawn as one that leaves no digit. */
        double error = part->max_scaled_error < 1e300 ? fmax(part->max_scaled_error, 1e-299) : 1;
        error = part->max_scaled_error > 0 ? error : 1;
        script_add_magnitude(&drawn, error);
        /* Even one value in a million must show. */
        fprintf(drawn.out, "%.9g %.9g %.4g %.6g\n", (double)part->first * extent / size,
                (double)(part->first + part->values) * extent / size,
                fmax(2, 100.0 * (double)part->values_differing / (double)part->values), error);
    }
    fprintf(drawn.out, "EOD\nextent = %.9e\nplace = \"%s\"\n", extent,
            array->shape.rank > 1 ? "first index" : "index");
    script_set_decades(&drawn);
    return script_finish(&drawn, source, asset_array);
}
