#include "plots/annotations.h"

#include "common/command/sarif.h"
#include "plots/gate_view.h"
#include "plots/phrases.h"

void annotations_add_rules(sarif_log *log)
{
    static const char *const rules[CAUSES][2] = {
        [CAUSE_UNKNOWN] = {"The order here changes the result", "Take the next step that the message gives"},
        [CAUSE_ROUNDING] = {"Rounding in another order changes the result",
                            "Fix the order of the sum, make it exact, or set a tolerance"},
        [CAUSE_RACE] = {"Two threads touch the same memory with nothing to order them",
                        "Guard the accesses, or make the variable private"},
        [CAUSE_LOGIC] = {"The result depends on which thread comes first, or on how many there are",
                         "Break ties, and seed random streams, by item"},
        [CAUSE_UNINITIALISED] = {"Memory is read before it is written", "Initialise it"},
        [CAUSE_ADDRESS] = {"The result depends on addresses", "Order and hash by an index or a name"},
        [CAUSE_SEED] = {"The result depends on the system's random source", "Seed from the input"}};
    for (cause each = 0; each < CAUSES; each++)
        sarif_add_rule(log, cause_name(each), rules[each][0], rules[each][1]);
    sarif_add_rule(log, "verdict", "The results are not reproducible", "Run `riffle blame` to find the lines");
}

static sarif_place place_of(const source_place *place)
{
    return (sarif_place){place->line ? place->file : NULL, place->line, 0};
}

/* A pull request holds only files below the working directory, and those alone have relative paths. */
const source_place *annotations_place(const culprit *found)
{
    enum { CHOICES = 3 };
    const source_place *choices[CHOICES] = {&found->statement, &found->site.place, &found->site.caller};
    for (uint32_t may_be_outside = 0; may_be_outside < 2; may_be_outside++)
        for (size_t i = 0; i < CHOICES; i++)
            if (choices[i]->file && (may_be_outside || choices[i]->file[0] != '/'))
                return choices[i];
    return &found->site.place;
}

static void add_accesses(sarif_log *log, const race *witnessed)
{
    for (const race_access *each = witnessed->accesses;
         each < witnessed->accesses + COUNT_OF(witnessed->accesses); each++)
        sarif_add_related(log, each->writes ? "a write that races" : "a read that races",
                          place_of(&each->place));
}

static void add_culprit(sarif_log *log, const culprit *found, bool passes)
{
    phrase first = phrase_first_difference(found);
    SCOPED char *message = format_text("%s %s%s: %s.%s%s%s Why: %s. Next: %s.", phrase_culprit(found).text,
                                       phrase_depends_on(found).text, phrase_tolerated(found),
                                       or_empty(found->example), *first.text ? " First: " : "", first.text,
                                       *first.text ? "." : "", found->evidence, found->remedy);
    sarif_add_result(log, found->cause, passes || found->is_tolerated || found->is_accepted ? "note" : "error",
                     message, place_of(annotations_place(found)));
    FOR_EACH(frame, found->stack)
        sarif_add_related(log, phrase_frame(frame).text, place_of(frame));
    FOR_EACH(each, found->races)
        add_accesses(log, each);
}

/* Blame has annotated its culprits itself. */
static void add_new_findings(sarif_log *log, const sweep_summary *summary)
{
    FOR_EACH(each, summary->gate->findings) {
        if (each->status != FINDING_NEW ||
            (summary->blame && LIST_FIND(found, summary->blame->culprits,
                                         source_places_share_line(&found->site.place, &each->site.place))))
            continue;
        SCOPED char *message =
            format_text("A new finding, %s: %s.", phrase_finding(each).text, phrase_finding_story(each).text);
        sarif_add_result(log, each->is_race ? CAUSE_RACE : RULE_FOR_VERDICT, "error", message,
                         place_of(&each->site.place));
    }
}

void annotations_write(FILE *out, const sweep_summary *summary)
{
    const conclusion *reached = summary_last_word(summary);
    bool passes = ruling_passes(reached->ruling), is_tested = reached->ruling.verdict != VERDICT_UNTESTED;
    sarif_log log = {0};
    annotations_add_rules(&log);
    if (summary->blame)
        FOR_EACH(each, summary->blame->culprits)
            add_culprit(&log, each, passes);
    FOR_EACH(each, reached->races) {
        sarif_add_result(&log, CAUSE_RACE,
                         summary->description->allows_races || summary->gate ? "note" : "error",
                         phrase_race(each).text, place_of(&each->accesses[1].place));
        add_accesses(&log, each);
    }
    SCOPED char *verdict =
        format_text("%s: %s", verdict_name(reached->ruling.verdict), or_empty(reached->detail));
    if (!is_tested)
        sarif_add_notification(&log, verdict, (sarif_place){0});
    else if (summary->gate)
        add_new_findings(&log, summary);
    else if (!passes && !(summary->blame && LIST_FIND(each, summary->blame->culprits, !each->is_tolerated)))
        sarif_add_result(&log, RULE_FOR_VERDICT, "error", verdict, (sarif_place){0});
    FOR_EACH(each, reached->notes)
        sarif_add_notification(&log, *each, (sarif_place){0});
    FOR_EACH(each, reached->not_tested) {
        SCOPED char *message = format_text("not tested: %s", *each);
        sarif_add_notification(&log, message, (sarif_place){0});
    }
    sarif_write(out, &log, is_tested);
}
