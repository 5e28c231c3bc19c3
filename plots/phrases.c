#include "plots/phrases.h"

#include "plots/quantity_words.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_FUNCTION = 60 };

const char phrase_about_gaps[] = "close each gap, or pass with --allow-gaps";

static bool was_tested(const config_summary *config)
{
    return config->runs > 0 && config->ruling.verdict != VERDICT_UNTESTED;
}

config_cells phrase_config(const config_summary *config)
{
    phrase none = {"-"};
    config_cells cells = {none, none, none, none, none};
    if (!was_tested(config))
        return cells;
    cells.runs = phrase_count(config->runs);
    cells.distinct = phrase_count(config->distinct);
    if (config->ruling.verdict == VERDICT_FAILS) {
        cells.differing = phrase_make("(%" PRIu32 " failed)", config->failures);
        return cells;
    }
    cells.differing = phrase_make("%" PRIu64 " of %" PRIu64, config->values_differing, config->values);
    cells.error = phrase_number(config->max_rel_error);
    if (config->ruling.verdict == VERDICT_REPRODUCIBLE)
        cells.digits = phrase_make("all");
    else if (config->ruling.verdict == VERDICT_DRIFTS)
        cells.digits = phrase_make("%.1f", config->digits);
    return cells;
}

const char *phrase_meaning(const conclusion *reached)
{
    const char *meaning = ruling_meaning(reached->ruling);
    return meaning ? meaning : or_empty(reached->detail);
}

const char *phrase_example(const conclusion *reached)
{
    if (reached->ruling.verdict == VERDICT_UNTESTED || is_same_text(reached->detail, phrase_meaning(reached)))
        return "";
    return or_empty(reached->detail);
}

static const char *why_unfinished(const sweep_summary *summary)
{
    return summary->description->budget > 0 ? "the budget ran out; " : "the sweep is incomplete; ";
}

/* A planned sweep stops early once it cannot pass, so it says what may still be hidden. */
static phrase phrase_planned_confidence(const sweep_summary *summary)
{
    ruling made = summary->conclusion.ruling;
    if (summary->confidence_runs == 0 || made.verdict == VERDICT_FAILS || made.verdict == VERDICT_UNTESTED)
        return (phrase){""};
    bool is_short = summary->confidence_runs < summary->description->runs,
         has_joint = LIST_FIND(each, summary->configs, each->config == RIFFLE_CONFIG_JOINT);
    return phrase_make("%s%.0f%% of seeing what 5%% of %s show, from %" PRIu32 " run%s%s",
                       is_short && ruling_passes(made) ? why_unfinished(summary) : "",
                       floor(100 * summary->confidence), has_joint ? "joint runs" : "schedules",
                       summary->confidence_runs, summary->confidence_runs == 1 ? "" : "s",
                       is_short && !ruling_passes(made) ? "; to look for worse, pass a tolerance or --runs"
                                                        : "");
}

phrase phrase_confidence(const sweep_summary *summary)
{
    if (summary->description->is_planned)
        return phrase_planned_confidence(summary);
    verdict reached = summary->conclusion.ruling.verdict;
    const config_summary *weakest = NULL;
    FOR_EACH(config, summary->configs)
        if (was_tested(config) && (!weakest || config->runs < weakest->runs))
            weakest = config;
    bool is_cut_short = weakest && weakest->runs < summary->description->runs && reached != VERDICT_FAILS;
    if (!weakest || !(is_cut_short || reached == VERDICT_REPRODUCIBLE))
        return (phrase){""};
    return phrase_make("%s%.0f%% of seeing what 5%% of schedules show, from %" PRIu32 " run%s",
                       is_cut_short ? why_unfinished(summary) : "", fmin(99, floor(100 * weakest->confidence)),
                       weakest->runs, weakest->runs == 1 ? "" : "s");
}

/* Where the configurations show fewer digits than any quantity does. */
const char *phrase_two_measures(const sweep_summary *summary)
{
    double by_value = INFINITY, by_quantity = INFINITY;
    FOR_EACH(config, summary->configs)
        by_value = config->ruling.verdict == VERDICT_DRIFTS ? fmin(by_value, config->digits) : by_value;
    FOR_EACH(each, summary->quantities)
        by_quantity = quantity_has_moved(each) ? fmin(by_quantity, each->digits) : by_quantity;
    return isfinite(by_quantity) && floor(by_quantity) > by_value
               ? "the table judges each value alone, even one near zero; a quantity is judged by its own scale"
               : "";
}

static double relative_error_of(const sum_summary *sum)
{
    return sum->is_zero ? INFINITY : sum->worst_error / fabs(strtod(or_empty(sum->exact), NULL));
}

phrase phrase_agreement_is_not_accuracy(const sweep_summary *summary)
{
    enum { ULPS_THAT_COST_A_DIGIT = 10 };
    const sum_summary *worst = NULL;
    FOR_EACH(sum, summary->sums)
        if ((sum->is_zero ? sum->worst_error > 0 : sum->worst_ulps >= ULPS_THAT_COST_A_DIGIT) &&
            (!worst || relative_error_of(sum) > relative_error_of(worst)))
            worst = sum;
    if (!worst)
        return (phrase){""};
    return phrase_make(
        "these are the digits on which runs agree; against its exact value, sum %s keeps about %.1f",
        phrase_shortened(worst->name, LONGEST_NAME).text, quantity_digits_kept(relative_error_of(worst)));
}

phrase phrase_tolerance(const sweep_summary *summary)
{
    if (summary->conclusion.ruling.verdict != VERDICT_DRIFTS)
        return (phrase){""};
    if (!summary->advice.would_pass)
        return phrase_make("none would do, since %s",
                           summary->evidence.has_race && !summary->description->allows_races
                               ? "a race was witnessed; see --allow-races"
                               : "a value turns infinite or NaN");
    if (summary->needs_type)
        return (phrase){
            "--tolerance does not apply to a file whose type is only guessed; see --output FILE:TYPE"};
    if (summary->advice.covering < 0 || summary->description->tolerances_file)
        return (phrase){""};
    return phrase_make("--tolerance %g covers what was seen", summary->advice.covering);
}

phrase phrase_proposal(const sweep_summary *summary, const char *path)
{
    const sweep_description *description = summary->description;
    if (!summary->advice.would_pass || description->keeps_tolerances || !path)
        return (phrase){""};
    if (!description->tolerances_file)
        return phrase_make("%s proposes one for each quantity%s; copy it, and pass it to --tolerances", path,
                           summary->needs_type ? ", and states the type" : "");
    if (!summary->evidence.exceeds_tolerance)
        return (phrase){""};
    return phrase_make("to accept these results, %s has those of %s, widened", path,
                       description->tolerances_file);
}

phrase phrase_unused_tolerances(const sweep_summary *summary)
{
    const string_list *unused = &summary->advice.unused;
    if (unused->count == 0)
        return (phrase){""};
    const char *file = summary->description->tolerances_file;
    phrase first = phrase_shortened(unused->items[0], 120);
    if (unused->count == 1)
        return phrase_make("an entry of %s applies to no quantity: %s", file, first.text);
    return phrase_make("%zu entries of %s apply to no quantity, such as: %s", unused->count, file, first.text);
}

phrase phrase_confirmation(const blame_result *blame)
{
    if (blame->culprits.count == 0)
        return (phrase){""};
    if (!blame->is_confirmed)
        return (phrase){"no; see the note"};
    return phrase_make("with these held still, nothing moved in %" PRIu32 " run%s", blame->confirming_runs,
                       blame->confirming_runs == 1 ? "" : "s");
}

phrase phrase_levers(const sweep_summary *summary)
{
    phrase made = {""};
    FOR_EACH(each, summary->levers)
        made = phrase_make("%s%s%s %.4g%%", made.text, *made.text ? ", " : "", lever_name(each->lever),
                           floor(1000 * each->share) / 10);
    return *made.text ? phrase_make("%s, of %s launch%s", made.text, phrase_count(summary->launches).text,
                                    summary->launches == 1 ? "" : "es")
                      : made;
}

phrase phrase_amplified(const kernel_summary *kernel)
{
    static const char *const parts[] = RIFFLE_AMPLIFIED_NAMES;
    phrase made = {""};
    for (size_t bit = 0; bit < COUNT_OF(parts); bit++)
        if (kernel->amplified >> bit & 1)
            made = phrase_make("%s%s%s", made.text, *made.text ? ", " : "", parts[bit]);
    return *made.text ? made : (phrase){"nothing amplified"};
}

const char *phrase_items(const order_summary *site)
{
    return site->kind == RIFFLE_ORDER_LOOP ? "iterations" : order_kind_name(site->kind);
}

/* Leaves out what lies between those brackets, unless they are an operator's name. */
static phrase without_insides(const char *name, char open, char close)
{
    phrase made = {""};
    size_t length = 0;
    uint32_t depth = 0;
    for (const char *at = name; *at && length + sizeof "<...>" < sizeof made.text; at++) {
        size_t sign =
            starts_with(at, "operator") ? strlen("operator") + strspn(at + strlen("operator"), "<>=-") : 0;
        if (sign && length + sign < sizeof made.text) {
            length += (size_t)sprintf(made.text + length, "%.*s", depth ? 0 : (int32_t)sign, at);
            at += sign - 1;
        } else if (*at == open && at[1] != close && !starts_with(at, "(anonymous") && depth++ == 0) {
            length += (size_t)sprintf(made.text + length, "%c...%c", open, close);
        } else if (depth == 0) {
            made.text[length++] = *at;
        } else {
            depth += *at == open && (at[1] == close || starts_with(at, "(anonymous"));
            depth -= *at == close;
        }
    }
    return made;
}

/* A template's name starts with its return type. */
static const char *after_return_type(const char *name)
{
    const char *start = name;
    for (const char *at = name; *at && *at != '(' && !starts_with(at, "operator"); at++)
        start = *at == ' ' ? at + 1 : start;
    return start;
}

/* Any text that has names of C++ in it. */
static phrase with_short_names(const char *name)
{
    if (strlen(or_empty(name)) <= LONGEST_FUNCTION)
        return phrase_make("%s", or_empty(name));
    phrase shorter = without_insides(name, '<', '>');
    return strlen(shorter.text) <= LONGEST_FUNCTION ? shorter : without_insides(shorter.text, '(', ')');
}

phrase phrase_function(const char *name)
{
    phrase plain = without_insides(or_empty(name), '<', '>');
    bool is_long_template = strlen(plain.text) > LONGEST_FUNCTION && strstr(plain.text, "<...>(");
    return with_short_names(is_long_template ? after_return_type(plain.text) : name);
}

static phrase position_of(const source_place *place)
{
    if (place->file)
        return phrase_make("%s:%" PRIu32, place->file, place->line);
    return phrase_make("%s", place->function ? phrase_function(place->function).text
                                             : "a line too long ago to recall");
}

phrase phrase_site(const named_site *site)
{
    static const char *const introductions[RIFFLE_SITE_KINDS] = {
        [RIFFLE_SITE_REGION] = "the region in",       [RIFFLE_SITE_LOOP] = "the loop in",
        [RIFFLE_SITE_KERNEL] = "the kernel",          [RIFFLE_SITE_LAUNCH] = "the launch of",
        [RIFFLE_SITE_GPU_LOOP] = "the loop in",       [RIFFLE_SITE_REDUCTION] = "the MPI reduction in",
        [RIFFLE_SITE_RECEIVE] = "the MPI receive in", [RIFFLE_SITE_ALLOCATION] = "the allocation in",
        [RIFFLE_SITE_QUERY] = "the call in",          [RIFFLE_SITE_CORES] = "the call in",
        [RIFFLE_SITE_LOCK] = "the lock in",           [RIFFLE_SITE_THREADS] = "the threads started in",
        [RIFFLE_SITE_STREAM] = "the stream of",       [RIFFLE_SITE_TEAM] = "the call in",
        [RIFFLE_SITE_ARRIVAL] = "the MPI call in",    [RIFFLE_SITE_BUFFER] = "the MPI operation started in",
        [RIFFLE_SITE_BUFFERING] = "the MPI call in"};
    /* A kernel is known by its whole name, as in a profiler. */
    bool is_kernel = site->kind == RIFFLE_SITE_KERNEL || site->kind == RIFFLE_SITE_LAUNCH ||
                     site->kind == RIFFLE_SITE_STREAM;
    phrase what =
        phrase_make("%s %s", introductions[site->kind],
                    is_kernel ? or_empty(site->place.function) : phrase_function(site->place.function).text);
    if (site->caller.function)
        what = phrase_make("%s, called from %s", what.text, position_of(&site->caller).text);
    if (site->address && source_place_is_named(&site->place))
        return phrase_make("%s, %s", site->address, what.text);
    return site->place.file ? phrase_make("%s, %s", position_of(&site->place).text, what.text) : what;
}

phrase phrase_culprit(const culprit *found)
{
    named_site site = found->site;
    if (!found->operation)
        return phrase_site(&site);
    site.place.file = NULL;
    phrase what = phrase_make("%s (%s)", found->operation, phrase_shortened(phrase_site(&site).text, 80).text);
    return found->site.place.file ? phrase_make("%s, %s", position_of(&found->site.place).text, what.text)
                                  : what;
}

phrase phrase_frame(const source_place *frame)
{
    return frame->file ? phrase_make("%s in %s", position_of(frame).text, phrase_function(frame->function).text)
                       : position_of(frame);
}

static phrase describe_access(const race_access *access)
{
    return phrase_make("%s %s at %s", access->is_atomic ? "an atomic" : "a", access->writes ? "write" : "read",
                       position_of(&access->place).text);
}

phrase phrase_race(const race *witnessed)
{
    return phrase_make("%s, and %s", describe_access(&witnessed->accesses[0]).text,
                       describe_access(&witnessed->accesses[1]).text);
}

phrase phrase_depends_on(const culprit *found)
{
    const char *const varied[RIFFLE_CONFIG_COUNT] = {
        [RIFFLE_CONFIG_GEOMETRY] = found->site.kind == RIFFLE_SITE_REGION   ? "the team size"
                                   : found->site.kind == RIFFLE_SITE_KERNEL ? "the number of multiprocessors"
                                   : found->site.kind >= RIFFLE_SITE_QUERY  ? "the number that it is told"
                                                                            : "the shape of the launch",
        [RIFFLE_CONFIG_SCHEDULE] = "who runs when",
        [RIFFLE_CONFIG_LOOP] = "the order of its iterations",
        [RIFFLE_CONFIG_ENVIRONMENT] = found->cause == CAUSE_SEED      ? "the random source"
                                      : found->cause == CAUSE_ADDRESS ? "addresses"
                                                                      : "what fresh memory holds"};
    phrase made = {"depends on"};
    for (riffle_config config = RIFFLE_CONFIG_GEOMETRY, listed = 0; config < RIFFLE_CONFIG_COUNT; config++)
        if (found->depends_on[config])
            made = phrase_make("%s%s %s", made.text, listed++ ? " and on" : "", varied[config]);
    return made;
}

phrase phrase_first_difference(const culprit *found)
{
    const first_difference *first = &found->first_difference;
    if (first->visit == 0)
        return (phrase){""};
    return phrase_make("at visit %" PRIu64 "%s%s, %s is %s and not %s", first->visit,
                       found->statement.file ? " and " : "",
                       found->statement.file ? position_of(&found->statement).text : "",
                       with_short_names(first->variable).text, first->value, first->baseline);
}

phrase phrase_share(const blame_result *blame, const culprit *found)
{
    if (blame->culprits.count < 2 || found->share == 0)
        return (phrase){""};
    return found->share < 0.01   ? phrase_make("under 1%% of the movement")
           : found->share > 0.99 ? phrase_make("over 99%% of the movement")
                                 : phrase_make("%.0f%% of the movement", 100 * found->share);
}

const char *phrase_unchecked_races(const blame_result *blame)
{
    /* Only a stored sweep of format 1 has a culprit with no share, and it does not say what was checked. */
    bool has_unchecked =
        LIST_FIND(each, blame->culprits,
                  !each->was_checked_for_races && each->share > 0 &&
                      (each->site.kind == RIFFLE_SITE_REGION || each->site.kind >= RIFFLE_SITE_LOCK) &&
                      (each->cause == CAUSE_ROUNDING || each->cause == CAUSE_LOGIC));
    return has_unchecked
               ? "not checked; a build with `riffle cc --races` would show whether a race adds to this"
               : "";
}

phrase phrase_quoted_place(const culprit *found, const quoted_line *quoted)
{
    return is_same_text(quoted->file, found->site.place.file)
               ? phrase_count(quoted->line)
               : phrase_make("%s:%" PRIu32, quoted->file, quoted->line);
}

const char *phrase_tolerated(const culprit *found)
{
    return found->is_tolerated ? ", but stayed within the tolerance" : "";
}

const char *phrase_partnership(const culprit *found)
{
    return found->is_tied ? "must share its team size with, and so cannot be told from,"
                          : "acts only together with";
}

phrase phrase_sureness(const culprit *found)
{
    return phrase_make("named with %.1f%% confidence, since %s", floor(1000 * found->confidence) / 10,
                       found->token.multiprocessors ? "an earlier launch may have changed its input"
                                                    : "runs of one schedule may differ");
}

const char *phrase_replay(const sweep_summary *summary)
{
    FOR_EACH(config, summary->configs)
        if (config->worst.team > 0 && config->ruling.verdict != VERDICT_REPRODUCIBLE)
            return summary->uses_gpu ? "Replay the worst run (the GPU still orders concurrent atomics itself)"
                                     : "Replay the worst run";
    return NULL;
}
