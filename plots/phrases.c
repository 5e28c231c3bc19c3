#include "plots/phrases.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

const char phrase_out_of_bound[] =
    "No order of additions explains that: an update was lost, or a term was not recorded.";

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double field_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool field_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool field_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(field_text(object, key), text) == 0;
}

phrase phrase_make(const char *format, ...)
{
    phrase made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

phrase phrase_number(double value)
{
    if (value >= DBL_MAX)
        return phrase_make("infinite");
    if (value >= 100 && value < 1e5)
        return phrase_make("%.0f", value);
    return phrase_make(value == 0 || (value >= 0.01 && value < 100) ? "%.3g" : "%.1e", value);
}

config_cells phrase_config(const json_t *config)
{
    phrase none = phrase_make("-");
    config_cells cells = {none, none, none, none, none};
    if (field_number(config, "runs") == 0 || field_is(config, "verdict", "untested"))
        return cells;
    cells.runs = phrase_make("%.0f", field_number(config, "runs"));
    cells.distinct = phrase_make("%.0f", field_number(config, "distinct"));
    if (field_is(config, "verdict", "fails")) {
        cells.differing = phrase_make("(%.0f failed)", field_number(config, "failures"));
        return cells;
    }
    cells.differing =
        phrase_make("%.0f of %.0f", field_number(config, "values_differing"), field_number(config, "values"));
    cells.error = phrase_number(field_number(config, "max_rel_error"));
    if (field_is(config, "verdict", "reproducible"))
        cells.digits = phrase_make("all");
    else if (field_is(config, "verdict", "drifts"))
        cells.digits = phrase_make("%.1f", field_number(config, "digits"));
    return cells;
}

const char *phrase_meaning(const json_t *summary)
{
    if (field_is(summary, "verdict", "reproducible"))
        return "every run gave the same results";
    if (field_is(summary, "verdict", "drifts"))
        return field_flag(summary, "within_tolerance")
                   ? "only floating-point values differ, and within the tolerance"
                   : "only floating-point values differ between runs";
    if (field_is(summary, "verdict", "diverges"))
        return "more than floating-point values differ between runs";
    if (field_is(summary, "verdict", "fails"))
        return "some runs crash, hang or change the exit status";
    return field_text(summary, "detail");
}

phrase phrase_confidence(const json_t *summary)
{
    const json_t *config, *weakest = NULL, *sweep = json_object_get(summary, "sweep");
    size_t i;
    json_array_foreach(json_object_get(summary, "configurations"), i, config)
        if (!field_is(config, "verdict", "untested") && field_number(config, "runs") > 0 &&
            (!weakest || field_number(config, "runs") < field_number(weakest, "runs")))
            weakest = config;
    bool is_cut_short = weakest && field_number(weakest, "runs") < field_number(sweep, "runs") &&
                        !field_is(summary, "verdict", "fails");
    if (!weakest || !(is_cut_short || field_is(summary, "verdict", "reproducible")))
        return phrase_make("%s", "");
    const char *cause =
        field_number(sweep, "budget") > 0 ? "the budget ran out; " : "the sweep is incomplete; ";
    return phrase_make("%s%.0f%% of seeing what 5%% of schedules show, from %.0f runs",
                       is_cut_short ? cause : "", fmin(99, floor(100 * field_number(weakest, "confidence"))),
                       field_number(weakest, "runs"));
}

phrase phrase_tolerance(const json_t *summary)
{
    if (!field_is(summary, "verdict", "drifts"))
        return phrase_make("%s", "");
    if (!json_is_number(json_object_get(summary, "covering_tolerance")))
        return phrase_make("none would do, since a value turns infinite or NaN");
    return phrase_make("--tolerance %g covers what was seen", field_number(summary, "covering_tolerance"));
}

phrase phrase_amplified(const json_t *kernel)
{
    phrase made = phrase_make("nothing amplified");
    const json_t *part;
    size_t i;
    json_array_foreach(json_object_get(kernel, "amplified"), i, part)
        made = phrase_make("%s%s%s", i ? made.text : "", i ? ", " : "", json_string_value(part));
    return made;
}

bool phrase_has_replay(const json_t *summary)
{
    const json_t *config;
    size_t i;
    json_array_foreach(json_object_get(summary, "configurations"), i, config)
        if (*field_text(config, "worst") && !field_is(config, "verdict", "reproducible"))
            return true;
    return false;
}

const char *phrase_replay(const json_t *summary)
{
    return field_flag(summary, "uses_gpu")
               ? "Replay the worst run (the GPU still orders concurrent atomics itself)"
               : "Replay the worst run";
}
