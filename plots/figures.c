#include "plots/figures.h"

#include "plots/assets.h"
#include "plots/phrases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double error_of(const sweep_summary *summary, const sum_summary *sum, size_t run)
{
    return sum ? sum->signed_ulps.items[run] : summary->rel_errors.items[run];
}

/* The code of the order that this run's configuration varies: its loop's, or else its first site's. */
static double leading_code_of(const sweep_summary *summary, size_t run)
{
    bool is_loop = summary->runs.items[run].config == RIFFLE_CONFIG_LOOP;
    FOR_EACH(site, summary->orders)
        if ((site->kind == RIFFLE_ORDER_LOOP) == is_loop && !isnan(site->codes.items[run]))
            return site->codes.items[run];
    return NAN;
}

/* False where the run has no such point. The scripts know a configuration by its number. */
static bool add_error(script *drawn, riffle_config config, double x, double error)
{
    if (isnan(x) || isnan(error))
        return false;
    fprintf(drawn->out, "%u %.6g %.9g\n", config, x, error);
    drawn->lowest = fmin(drawn->lowest, error);
    drawn->highest = fmax(drawn->highest, error);
    drawn->points++;
    return true;
}

static void end_errors(script *drawn, const sum_summary *sum)
{
    double margin = drawn->highest > drawn->lowest ? 0.08 * (drawn->highest - drawn->lowest) : 1;
    fprintf(drawn->out, "EOD\nlow = %.9g\nhigh = %.9g\nhas_reference = %d\n", drawn->lowest - margin,
            drawn->highest + margin, sum != NULL);
}

char *figure_spread(figure_source *source, const sum_summary *sum)
{
    const sweep_summary *summary = source->summary;
    script drawn;
    script_begin(&drawn);
    fputs("$runs << EOD\n", drawn.out);
    for (size_t i = 0; i < summary->runs.count; i++) {
        /* Multiples of the golden ratio spread the points evenly, and alike each time. */
        double offset = fmod(0.5 + summary->runs.items[i].index * 0.6180339887, 1) - 0.5;
        add_error(&drawn, summary->runs.items[i].config, offset, error_of(summary, sum, i));
    }
    end_errors(&drawn, sum);
    return script_finish(&drawn, source, asset_spread);
}

char *figure_error_by_code(figure_source *source, const sum_summary *sum)
{
    const sweep_summary *summary = source->summary;
    script drawn;
    script_begin(&drawn);
    bool is_present[RIFFLE_CONFIG_COUNT] = {0};
    fputs("$runs << EOD\n", drawn.out);
    for (size_t i = 0; i < summary->runs.count; i++) {
        riffle_config config = summary->runs.items[i].config;
        if (config != RIFFLE_CONFIG_BASELINE)
            is_present[config] |=
                add_error(&drawn, config, leading_code_of(summary, i), error_of(summary, sum, i));
    }
    end_errors(&drawn, sum);
    fputs("present = \"", drawn.out);
    for (riffle_config config = RIFFLE_CONFIG_LOOP; config > RIFFLE_CONFIG_BASELINE; config--)
        if (is_present[config])
            fprintf(drawn.out, "%u ", config);
    fputs("\"\n", drawn.out);
    return script_finish(&drawn, source, asset_error_by_code);
}

static void add_distance(script *drawn, int32_t row, double distance)
{
    if (script_add_magnitude(drawn, distance))
        fprintf(drawn->out, "%d %.9g\n", row, distance);
}

char *figure_worst_order(figure_source *source, const sum_summary *sum)
{
    if (!sum->worst_order.file)
        return NULL;
    script drawn;
    script_begin(&drawn);
    fputs("$errors << EOD\n", drawn.out);
    FOR_EACH(ulps, sum->signed_ulps)
        add_distance(&drawn, 2, fabs(*ulps) * sum->ulp);
    add_distance(&drawn, 1, sum->worst_order.error);
    add_distance(&drawn, 0, sum->bound);
    fputs("EOD\n", drawn.out);
    script_set_decades(&drawn);
    return script_finish(&drawn, source, asset_worst_order);
}

/* Hardware beside amplified, as far as the site has either. */
static bool has_panel(const order_summary *site, riffle_config config)
{
    if (site->examples[config].n == 0)
        return false;
    if (site->kind == RIFFLE_ORDER_LOOP)
        return config == RIFFLE_CONFIG_LOOP;
    return config == RIFFLE_CONFIG_REPEAT || config == RIFFLE_CONFIG_SCHEDULE;
}

static void begin_panels(script *drawn, const order_summary *site)
{
    script_begin(drawn);
    fputs("panels = \"", drawn->out);
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        if (has_panel(site, config))
            fprintf(drawn->out, "%u ", config);
    fprintf(drawn->out, "\"\nitems = \"%s\"\n", phrase_items(site));
}

char *figure_codes(figure_source *source, const order_summary *site)
{
    script drawn;
    begin_panels(&drawn, site);
    uint32_t last_run = 1;
    fputs("$runs << EOD\n", drawn.out);
    for (size_t i = 0; i < source->summary->runs.count; i++) {
        run_label run = source->summary->runs.items[i];
        if (!has_panel(site, run.config) || isnan(site->codes.items[i]))
            continue;
        last_run = run.index < last_run ? last_run : run.index + 1;
        fprintf(drawn.out, "%u %u %.6f\n", run.config, run.index + 1, site->codes.items[i]);
        drawn.points++;
    }
    fprintf(drawn.out, "EOD\nlast_run = %u\n", last_run);
    return script_finish(&drawn, source, asset_codes);
}

char *figure_run_order(figure_source *source, const order_summary *site)
{
    script drawn;
    begin_panels(&drawn, site);
    fputs("array sizes[4]\n", drawn.out);
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        fprintf(drawn.out, "sizes[%u] = %u\n", config, site->examples[config].n);
    fputs("$places << EOD\n", drawn.out);
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        if (!has_panel(site, config))
            continue;
        FOR_EACH(point, site->examples[config].points)
            fprintf(drawn.out, "%u %u %u\n", config, point->item, point->place);
        drawn.points += site->examples[config].points.count;
    }
    fputs("EOD\n", drawn.out);
    return script_finish(&drawn, source, asset_run_order);
}
