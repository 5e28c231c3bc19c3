#include "plots/terminal.h"

#include "plots/phrases.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With these, the longest summary keeps to about 24 lines. The report has everything. */
enum { MOST_SUMS = 3, MOST_NOTES = 3 };

void terminal_print_verdict(const json_t *summary)
{
    const char *verdict = field_text(summary, "verdict"), *terminal = getenv("TERM");
    bool has_colour = isatty(STDOUT_FILENO) && !getenv("NO_COLOR") && terminal && strcmp(terminal, "dumb") != 0;
    const char *colour =
        field_is(summary, "verdict", "reproducible") || field_flag(summary, "within_tolerance") ? "32"
        : field_is(summary, "verdict", "drifts") || field_is(summary, "verdict", "untested")    ? "33"
                                                                                                : "31";
    if (has_colour)
        printf("\033[1;%sm%s\033[0m: ", colour, verdict);
    else
        printf("%s: ", verdict);
    printf("%s\n", phrase_meaning(summary));
    if (*phrase_example(summary))
        printf("  %s\n", phrase_example(summary));
}

static bool was_run(const json_t *config)
{
    return field_number(config, "runs") > 0 || !field_is(config, "verdict", "untested");
}

static void print_table(const json_t *configs)
{
    static const char row[] = "  %-9s %-12s %5s %8s %19s %13s %6s\n";
    size_t i;
    const json_t *config;
    printf("\n");
    printf(row, "", "verdict", "runs", "distinct", "values differing", "largest error", "digits");
    json_array_foreach(configs, i, config) {
        config_cells cells = phrase_config(config);
        printf(row, field_text(config, "name"), field_text(config, "verdict"), cells.runs.text,
               cells.distinct.text, cells.differing.text, cells.error.text, cells.digits.text);
    }
    printf("\n");
}

static void print_sums(const json_t *sums)
{
    size_t shown = 0, i;
    const json_t *sum;
    for (uint32_t within_bound = 0; within_bound < 2; within_bound++) {
        json_array_foreach(sums, i, sum) {
            if (field_flag(sum, "within_bound") != within_bound || shown++ >= MOST_SUMS)
                continue;
            printf("sum %s: up to %s ulps (%s) from exact; condition %s; %s\n", field_text(sum, "name"),
                   phrase_number(field_number(sum, "max_ulp_error")).text,
                   phrase_number(field_number(sum, "max_abs_error")).text,
                   phrase_number(field_number(sum, "condition")).text,
                   within_bound ? "within the rounding bound" : "OUTSIDE the rounding bound");
            if (json_object_get(sum, "worst_order_error"))
                printf("  the worst order found errs by %s, of a bound of %s (%s);\n  %s\n",
                       phrase_number(field_number(sum, "worst_order_error")).text,
                       phrase_number(field_number(sum, "bound")).text, field_text(sum, "worst_order_file"),
                       field_text(sum, "worst_order_reach"));
            if (!within_bound && shown == 1)
                printf("  %s\n", phrase_out_of_bound);
        }
    }
    if (shown > MOST_SUMS)
        printf("and %zu more sums, in the report\n", shown - MOST_SUMS);
}

static void print_kernels(const json_t *kernels)
{
    size_t count = json_array_size(kernels);
    if (count > 0)
        printf("kernels:    %.60s (%s)%s\n", field_text(json_array_get(kernels, 0), "name"),
               phrase_amplified(json_array_get(kernels, 0)).text,
               count > 1 ? phrase_make(" and %zu more, in the report", count - 1).text : "");
}

void terminal_print_notes(const char *label, const json_t *notes)
{
    size_t count = json_array_size(notes), shown = count > MOST_NOTES + 1 ? MOST_NOTES : count;
    for (size_t i = 0; i < shown; i++)
        printf("%-12s%s\n", i == 0 ? label : "", json_string_value(json_array_get(notes, i)));
    if (shown < count)
        printf("%-12sand %zu more, in the report\n", "", count - shown);
}

void terminal_print_races(const json_t *races)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < json_array_size(races); i++)
        json_array_append_new(lines, json_string(phrase_race(json_array_get(races, i)).text));
    terminal_print_notes("race:", lines);
    json_decref(lines);
}

/* Where no configuration ran, each one's own reason would only repeat the verdict. */
static bool repeats_verdict(const json_t *summary, const char *note)
{
    const json_t *configs = json_object_get(summary, "configurations"), *config;
    bool is_repeated =
        !configs && field_is(summary, "verdict", "untested") && field_is(summary, "decided_by", "comparison");
    size_t i;
    json_array_foreach(configs, i, config) {
        if (was_run(config))
            return false;
        is_repeated |= strstr(note, field_text(config, "detail")) != NULL;
    }
    return is_repeated;
}

void terminal_print_what_was_not_tested(const json_t *summary)
{
    json_t *others = json_array(), *note;
    size_t i;
    json_array_foreach(json_object_get(summary, "not_tested"), i, note)
        if (json_is_string(note) && !field_lists(summary, "gaps", json_string_value(note)) &&
            !repeats_verdict(summary, json_string_value(note)))
            json_array_append(others, note);
    terminal_print_notes("not tested:", others);
    json_decref(others);
    terminal_print_notes("gap:", json_object_get(summary, "gaps"));
    if (field_is(summary, "decided_by", "gap"))
        printf("next:       %s\n", phrase_about_gaps);
}

void terminal_print_summary(const json_t *summary, const char *report_path)
{
    const json_t *configs = json_object_get(summary, "configurations"), *config;
    bool any_was_run = false;
    size_t i;
    json_array_foreach(configs, i, config)
        any_was_run |= was_run(config);

    terminal_print_verdict(summary);
    if (any_was_run) {
        print_table(configs);
        print_sums(json_object_get(summary, "accumulators"));
        print_kernels(json_object_get(summary, "kernels"));
        terminal_print_races(json_object_get(summary, "races"));
        phrase confidence = phrase_confidence(summary), tolerance = phrase_tolerance(summary);
        if (*confidence.text)
            printf("confidence: %s\n", confidence.text);
        if (*tolerance.text)
            printf("tolerance:  %s\n", tolerance.text);
        terminal_print_notes("note:", json_object_get(summary, "notes"));
        terminal_print_notes("ignored:", json_object_get(summary, "ignored"));
    } else {
        terminal_print_races(json_object_get(summary, "races"));
    }
    terminal_print_what_was_not_tested(summary);
    if (report_path)
        printf("report:     %s\n", report_path);
    if (phrase_has_replay(summary))
        printf("%s:\n  %s\n", phrase_replay(summary), field_text(summary, "replay"));
}
