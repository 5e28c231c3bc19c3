#include "plots/figures.h"

#include "plots/assets.h"
#include "plots/gnuplot.h"
#include "plots/phrases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BASELINE, REPEAT, GEOMETRY, SCHEDULE, LOOP, CONFIGS };

static const char *const config_names[CONFIGS] = {"baseline", "repeat", "geometry", "schedule", "loop"};

typedef struct {
    FILE *out;
    char *text;
    size_t size, points;
    double lowest, highest; /* of the errors */
} script;

static bool begin(script *drawn)
{
    *drawn = (script){0};
    drawn->out = open_memstream(&drawn->text, &drawn->size);
    return drawn->out && fputs(asset_theme, drawn->out) >= 0;
}

static char *finish(script *drawn, figure_source *source, const char *plot)
{
    fputs(plot, drawn->out);
    fclose(drawn->out);
    char *figure = drawn->points > 0 ? gnuplot_draw(&source->problem, drawn->text, drawn->size) : NULL;
    free(drawn->text);
    return figure;
}

static const json_t *entry_of(const json_t *object, const char *list, size_t index)
{
    return json_array_get(json_object_get(object, list), index);
}

static int32_t config_of(const json_t *run)
{
    int32_t config = BASELINE;
    while (config < LOOP && !field_is(run, "configuration", config_names[config]))
        config++;
    return config;
}

static const json_t *error_of(const figure_source *source, size_t sum, size_t run)
{
    if (sum == FIGURE_NO_SUM)
        return json_object_get(entry_of(source->series, "runs", run), "rel_error");
    return json_array_get(entry_of(source->series, "accumulators", sum), run);
}

static const json_t *code_of(const figure_source *source, size_t site, size_t run)
{
    return json_array_get(json_object_get(entry_of(source->series, "orders", site), "codes"), run);
}

/* The code of the order that this run's configuration varies: its loop's, or else its first site's. */
static const json_t *leading_code_of(const figure_source *source, size_t run, bool is_loop)
{
    const json_t *site;
    size_t index;
    json_array_foreach(json_object_get(source->summary, "orders"), index, site)
        if (field_is(site, "kind", "loop") == is_loop && json_is_number(code_of(source, index, run)))
            return code_of(source, index, run);
    return NULL;
}

static void add_error(script *drawn, int32_t config, double x, double error)
{
    fprintf(drawn->out, "%d %.6g %.9g\n", config, x, error);
    drawn->lowest = fmin(drawn->lowest, error);
    drawn->highest = fmax(drawn->highest, error);
    drawn->points++;
}

static void end_errors(script *drawn, size_t sum)
{
    double margin = drawn->highest > drawn->lowest ? 0.08 * (drawn->highest - drawn->lowest) : 1;
    fprintf(drawn->out, "EOD\nlow = %.9g\nhigh = %.9g\nhas_reference = %d\n", drawn->lowest - margin,
            drawn->highest + margin, sum != FIGURE_NO_SUM);
}

char *figure_spread(figure_source *source, size_t sum)
{
    script drawn;
    if (!begin(&drawn))
        return NULL;
    const json_t *run;
    size_t index;
    fputs("$runs << EOD\n", drawn.out);
    json_array_foreach(json_object_get(source->series, "runs"), index, run) {
        /* Multiples of the golden ratio spread the points evenly, and alike each time. */
        double offset = fmod(0.5 + field_number(run, "index") * 0.6180339887, 1) - 0.5;
        if (json_is_number(error_of(source, sum, index)))
            add_error(&drawn, config_of(run), offset, json_number_value(error_of(source, sum, index)));
    }
    end_errors(&drawn, sum);
    return finish(&drawn, source, asset_spread);
}

char *figure_error_by_code(figure_source *source, size_t sum)
{
    script drawn;
    if (!begin(&drawn))
        return NULL;
    const json_t *run;
    size_t index;
    uint32_t present = 0;
    fputs("$runs << EOD\n", drawn.out);
    json_array_foreach(json_object_get(source->series, "runs"), index, run) {
        int32_t config = config_of(run);
        const json_t *code = leading_code_of(source, index, config == LOOP),
                     *error = error_of(source, sum, index);
        if (config != BASELINE && code && json_is_number(error)) {
            add_error(&drawn, config, json_number_value(code), json_number_value(error));
            present |= 1U << config;
        }
    }
    end_errors(&drawn, sum);
    fputs("present = \"", drawn.out);
    for (int32_t config = LOOP; config > BASELINE; config--)
        if (present >> config & 1)
            fprintf(drawn.out, "%d ", config);
    fputs("\"\n", drawn.out);
    return finish(&drawn, source, asset_error_by_code);
}

static void add_distance(script *drawn, int32_t row, double distance)
{
    /* The axis is logarithmic, and JSON's largest number stands for infinity. */
    if (!(distance > 0 && distance < 1e300))
        return;
    fprintf(drawn->out, "%d %.9g\n", row, distance);
    drawn->lowest = drawn->points++ ? fmin(drawn->lowest, distance) : distance;
    drawn->highest = fmax(drawn->highest, distance);
}

char *figure_worst_order(figure_source *source, size_t sum)
{
    script drawn;
    const json_t *described = entry_of(source->summary, "accumulators", sum), *ulps;
    if (!json_object_get(described, "worst_order_error") || !begin(&drawn))
        return NULL;
    size_t index;
    fputs("$errors << EOD\n", drawn.out);
    json_array_foreach(entry_of(source->series, "accumulators", sum), index, ulps)
        add_distance(&drawn, 2, fabs(json_number_value(ulps)) * field_number(described, "ulp"));
    add_distance(&drawn, 1, field_number(described, "worst_order_error"));
    add_distance(&drawn, 0, field_number(described, "bound"));
    fprintf(drawn.out, "EOD\nlow = %.9g\nhigh = %.9g\n", pow(10, floor(log10(drawn.lowest / 1.5))),
            pow(10, ceil(log10(drawn.highest * 1.5))));
    return finish(&drawn, source, asset_worst_order);
}

/* Hardware beside amplified, as far as the site has either. Returns the panels' configurations as bits. */
static uint32_t describe_panels(script *drawn, const figure_source *source, size_t site)
{
    static const int32_t shown[] = {REPEAT, SCHEDULE, LOOP};
    const json_t *described = entry_of(source->summary, "orders", site);
    const json_t *examples = json_object_get(entry_of(source->series, "orders", site), "examples");
    uint32_t panels = 0;
    fputs("panels = \"", drawn->out);
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++) {
        if (json_object_get(examples, config_names[shown[i]]) &&
            (shown[i] == LOOP) == field_is(described, "kind", "loop")) {
            fprintf(drawn->out, "%d ", shown[i]);
            panels |= 1U << shown[i];
        }
    }
    fprintf(drawn->out, "\"\nitems = \"%s\"\n",
            field_is(described, "kind", "loop") ? "iterations" : field_text(described, "kind"));
    return panels;
}

char *figure_codes(figure_source *source, size_t site)
{
    script drawn;
    if (!begin(&drawn))
        return NULL;
    uint32_t panels = describe_panels(&drawn, source, site);
    const json_t *run;
    size_t index;
    double last_run = 1;
    fputs("$runs << EOD\n", drawn.out);
    json_array_foreach(json_object_get(source->series, "runs"), index, run) {
        if (!(panels >> config_of(run) & 1) || !json_is_number(code_of(source, site, index)))
            continue;
        last_run = fmax(last_run, field_number(run, "index") + 1);
        fprintf(drawn.out, "%d %.0f %.6f\n", config_of(run), field_number(run, "index") + 1,
                json_number_value(code_of(source, site, index)));
        drawn.points++;
    }
    fprintf(drawn.out, "EOD\nlast_run = %.0f\n", last_run);
    return finish(&drawn, source, asset_codes);
}

char *figure_run_order(figure_source *source, size_t site)
{
    script drawn;
    if (!begin(&drawn))
        return NULL;
    uint32_t panels = describe_panels(&drawn, source, site);
    const json_t *examples = json_object_get(entry_of(source->series, "orders", site), "examples"), *point;
    fputs("array sizes[4]\n", drawn.out);
    for (int32_t config = REPEAT; config < CONFIGS; config++)
        fprintf(drawn.out, "sizes[%d] = %.0f\n", config,
                field_number(json_object_get(examples, config_names[config]), "n"));
    fputs("$places << EOD\n", drawn.out);
    for (int32_t config = REPEAT; config < CONFIGS; config++) {
        size_t index;
        const json_t *example = panels >> config & 1 ? json_object_get(examples, config_names[config]) : NULL;
        json_array_foreach(json_object_get(example, "points"), index, point) {
            fprintf(drawn.out, "%d %lld %lld\n", config, json_integer_value(json_array_get(point, 0)),
                    json_integer_value(json_array_get(point, 1)));
            drawn.points++;
        }
    }
    fputs("EOD\n", drawn.out);
    return finish(&drawn, source, asset_run_order);
}
