#include "plots/phrases.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

const char phrase_out_of_bound[] =
    "No order of additions explains that: an update was lost, or a term was not recorded.";

const char phrase_about_gaps[] = "close each gap, or pass with --allow-gaps";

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

bool field_lists(const json_t *object, const char *key, const char *text)
{
    const json_t *each;
    size_t i;
    json_array_foreach(json_object_get(object, key), i, each)
        if (json_is_string(each) && strcmp(json_string_value(each), text) == 0)
            return true;
    return false;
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
    if (field_is(summary, "decided_by", "gap"))
        return "the runs agree, but not everything was tested";
    if (field_is(summary, "decided_by", "bound"))
        return "a tracked sum lies outside its rounding bound";
    if (field_is(summary, "decided_by", "race"))
        return field_is(summary, "verdict", "drifts")
                   ? "values differ only within the tolerance, but the program has a data race"
                   : "the program has a data race, though no result was seen to move";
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

const char *phrase_example(const json_t *summary)
{
    return field_is(summary, "verdict", "untested") || field_is(summary, "detail", phrase_meaning(summary))
               ? ""
               : field_text(summary, "detail");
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
    if (json_is_string(json_object_get(summary, "needs_type")))
        return phrase_make(
            "none would do while a file's type is only guessed; state it with --output FILE:TYPE");
    if (!json_is_number(json_object_get(summary, "covering_tolerance")))
        return phrase_make("none would do, since %s",
                           json_array_size(json_object_get(summary, "races")) > 0 &&
                                   !field_flag(json_object_get(summary, "sweep"), "allow_races")
                               ? "a race was witnessed; see --allow-races"
                               : "a value turns infinite or NaN");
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

static phrase position_of(const json_t *place)
{
    if (field_number(place, "line") > 0)
        return phrase_make("%s:%.0f", field_text(place, "file"), field_number(place, "line"));
    return phrase_make("%s", *field_text(place, "function") ? field_text(place, "function")
                                                            : "a line too long ago to recall");
}

phrase phrase_site(const json_t *site)
{
    const char *kind = field_text(site, "kind"), *function = field_text(site, "function");
    phrase what = field_is(site, "kind", "kernel") ? phrase_make("the kernel %s", function)
                  : field_is(site, "kind", "reduction") || field_is(site, "kind", "receive")
                      ? phrase_make("the MPI %s in %s", kind, function)
                  : field_is(site, "kind", "launch") ? phrase_make("the launch of %s", function)
                                                     : phrase_make("the %s in %s", kind, function);
    return field_number(site, "line") > 0 ? phrase_make("%s, %s", position_of(site).text, what.text) : what;
}

static phrase describe_access(const json_t *race, size_t which)
{
    const json_t *access = json_array_get(json_object_get(race, "accesses"), which);
    return phrase_make("%s %s at %s", field_flag(access, "atomic") ? "an atomic" : "a",
                       field_text(access, "access"), position_of(access).text);
}

phrase phrase_race(const json_t *race)
{
    return phrase_make("%s, and %s", describe_access(race, 0).text, describe_access(race, 1).text);
}

phrase phrase_depends_on(const json_t *culprit)
{
    phrase made = phrase_make("depends on");
    const json_t *config;
    size_t i;
    json_array_foreach(json_object_get(culprit, "depends_on"), i, config) {
        const char *name = json_is_string(config) ? json_string_value(config) : "";
        made = phrase_make("%s%s %s", made.text, i ? " and on" : "",
                           strcmp(name, "loop") == 0             ? "the order of its iterations"
                           : strcmp(name, "schedule") == 0       ? "who runs when"
                           : field_is(culprit, "kind", "region") ? "the team size"
                                                                 : "the shape of the launch");
    }
    return made;
}

const char *phrase_partnership(const json_t *culprit)
{
    return field_flag(culprit, "tied") ? "must share its team size with, and so cannot be told from,"
                                       : "acts only together with";
}

phrase phrase_sureness(const json_t *culprit)
{
    return phrase_make("named with %.1f%% confidence, since runs of one schedule may differ",
                       floor(1000 * field_number(culprit, "confidence")) / 10);
}

phrase phrase_confirmation(const json_t *blame)
{
    if (json_array_size(json_object_get(blame, "culprits")) == 0)
        return phrase_make("%s", "");
    if (!field_flag(blame, "confirmed"))
        return phrase_make("no; see the note");
    return phrase_make("with these held still, nothing moved in %.0f runs",
                       field_number(blame, "confirming_runs"));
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
