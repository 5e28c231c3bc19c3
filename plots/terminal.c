#include "plots/terminal.h"

#include "interposer/abi/stack_format.h"
#include "plots/gate_view.h"
#include "plots/overview.h"
#include "plots/phrases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With these, the longest summary keeps to one screen. The report has everything. */
enum { NARROWEST_NAME = 9, MOST_SUMS = 3, MOST_NOTES = 3, MOST_RACES = 3, MOST_CALLERS = 3, MOST_CLEARED = 8 };

enum { RED = 31, GREEN = 32, YELLOW = 33 };

static int32_t colour_of(ruling made)
{
    if (ruling_passes(made))
        return GREEN;
    return made.verdict == VERDICT_DRIFTS || made.verdict == VERDICT_UNTESTED ? YELLOW : RED;
}

void terminal_print_ruling(ruling made)
{
    const char *verdict = verdict_name(made.verdict), *terminal = getenv("TERM");
    if (isatty(STDOUT_FILENO) && !getenv("NO_COLOR") && terminal && strcmp(terminal, "dumb") != 0)
        printf("\033[1;%dm%s\033[0m: ", colour_of(made), verdict);
    else
        printf("%s: ", verdict);
}

static void print_verdict(const conclusion *reached)
{
    terminal_print_ruling(reached->ruling);
    printf("%s\n", phrase_meaning(reached));
    if (*phrase_example(reached))
        printf("  %s\n", phrase_example(reached));
}

static void print_line(const char *label, const char *text)
{
    if (text && *text)
        printf("%-12s%s\n", label, text);
}

static void print_how_many_more(size_t count)
{
    if (count > 0)
        printf("%-12sand %zu more, in the report\n", "", count);
}

static void print_notes(const char *label, const string_list *notes)
{
    size_t shown = notes->count > MOST_NOTES + 1 ? MOST_NOTES : notes->count;
    for (size_t i = 0; i < shown; i++)
        print_line(i == 0 ? label : "", notes->items[i]);
    print_how_many_more(notes->count - shown);
}

static void print_races(const race_list *races)
{
    string_list lines = {0};
    FOR_EACH(each, *races)
        string_list_add_copy(&lines, phrase_race(each).text);
    print_notes("race:", &lines);
    string_list_free(&lines);
}

static void print_table(const sweep_summary *summary)
{
    static const char row[] = "  %-*s %-12s %5s %8s %19s %13s %6s\n";
    int32_t width = NARROWEST_NAME;
    FOR_EACH(config, summary->configs)
        width = (int32_t)fmax(width, (double)strlen(riffle_config_name(config->config)));
    printf("\n");
    printf(row, width, "", "verdict", "runs", "distinct", "values differing", "largest error", "digits");
    FOR_EACH(config, summary->configs) {
        config_cells cells = phrase_config(config);
        printf(row, width, riffle_config_name(config->config), verdict_name(config->ruling.verdict),
               cells.runs.text, cells.distinct.text, cells.differing.text, cells.error.text, cells.digits.text);
    }
    printf("\n");
}

static void print_sum(const sum_summary *sum)
{
    phrase error = phrase_number(sum->worst_error);
    if (sum->is_zero)
        printf("sum %s: up to %s from its exact value of 0", sum->name, error.text);
    else
        printf("sum %s: up to %s ulps (%s) from exact; condition %s", sum->name,
               phrase_number(sum->worst_ulps).text, error.text, phrase_number(sum->condition).text);
    printf("; %s the rounding bound\n", sum->overall.is_within_bound ? "within" : "OUTSIDE");
    if (sum->likely_reason)
        printf("  %s\n", sum->likely_reason);
    if (sum->worst_order.file)
        printf("  the worst order found errs by %s, of a bound of %s (%s);\n  %s\n",
               phrase_number(sum->worst_order.error).text, phrase_number(sum->bound).text,
               sum->worst_order.file, sum->worst_order.reach);
}

/* Those outside their bounds come first. */
static void print_sums(const sweep_summary *summary)
{
    size_t shown = 0;
    for (uint32_t is_within = 0; is_within < 2; is_within++) {
        FOR_EACH(sum, summary->sums) {
            if (sum->overall.is_within_bound == is_within && shown++ < MOST_SUMS)
                print_sum(sum);
        }
    }
    if (shown > MOST_SUMS)
        printf("and %zu more sums, in the report\n", shown - MOST_SUMS);
}

static void print_kernels(const sweep_summary *summary)
{
    size_t count = summary->kernels.count;
    if (count > 0)
        printf("kernels:    %.60s (%s)%s\n", summary->kernels.items->name,
               phrase_amplified(summary->kernels.items).text,
               count > 1 ? phrase_make(" and %zu more, in the report", count - 1).text : "");
    print_line("reached:", phrase_levers(summary).text);
}

static bool has_table(const sweep_summary *summary)
{
    FOR_EACH(config, summary->configs)
        if (config->runs > 0 || config->ruling.verdict != VERDICT_UNTESTED)
            return true;
    return false;
}

/* Where no configuration ran, each one's own reason would only repeat the verdict. */
static bool repeats_verdict(const sweep_summary *summary, const char *note)
{
    ruling made = summary_last_word(summary)->ruling;
    if (summary->blame)
        return made.verdict == VERDICT_UNTESTED && made.ground == GROUND_COMPARISON;
    FOR_EACH(config, summary->configs)
        if (strstr(note, or_empty(config->detail)))
            return !has_table(summary);
    return false;
}

static void print_what_was_not_tested(const sweep_summary *summary)
{
    const conclusion *reached = summary_last_word(summary);
    string_list others = {0};
    FOR_EACH(note, reached->not_tested)
        if (!string_list_has(&reached->gaps, *note) && !repeats_verdict(summary, *note))
            LIST_ADD(others, *note);
    print_notes("not tested:", &others);
    free(others.items);
    print_notes("gap:", &reached->gaps);
    if (reached->ruling.ground == GROUND_GAP)
        print_line("next:", phrase_about_gaps);
}

static void print_quantities(const sweep_summary *summary)
{
    if (summary->quantities.count > 0)
        putchar('\n');
    overview_print(stdout, &summary->quantities, description_has_tolerances(summary->description));
}

static void print_advice(const sweep_summary *summary, const char *folder)
{
    phrase proposal = phrase_make("%stolerances.json", or_empty(folder));
    phrase lines[] = {phrase_tolerance(summary), phrase_proposal(summary, folder ? proposal.text : NULL),
                      phrase_unused_tolerances(summary)};
    for (size_t i = 0, shown = 0; i < COUNT_OF(lines); i++)
        if (*lines[i].text)
            print_line(shown++ ? "" : "tolerance:", lines[i].text);
}

static void print_sweep(const sweep_summary *summary, const char *folder)
{
    if (!has_table(summary)) {
        print_races(&summary->conclusion.races);
        return;
    }
    print_quantities(summary);
    print_table(summary);
    print_sums(summary);
    print_kernels(summary);
    if (!summary->gate)
        print_races(&summary->conclusion.races);
    phrase accuracy = phrase_agreement_is_not_accuracy(summary);
    print_line("digits:", accuracy.text);
    print_line(*accuracy.text ? "" : "digits:", phrase_two_measures(summary));
    print_line("confidence:", phrase_confidence(summary).text);
    if (!summary->gate)
        print_advice(summary, folder);
    print_notes("note:", &summary->conclusion.notes);
    print_notes("ignored:", &summary->ignored);
}

/* The first frame beyond the site's own. A region's line may lie apart from the call that starts it. */
static const source_place *find_first_caller(const culprit *found)
{
    const source_place *own = &found->site.place,
                       *frame = LIST_FIND(each, found->stack, source_places_share_line(each, own));
    if (!frame)
        frame = LIST_FIND(each, found->stack, is_same_text(each->function, own->function));
    return frame ? frame + 1 : found->stack.items;
}

/* The nearest callers that have names, beyond one that the heading gives. Of a library's, the last is the one
 * that the user has called. Offsets are left to the report. */
static void print_callers(const culprit *found)
{
    const source_place *caller = &found->site.caller,
                       *user = LIST_FIND(each, found->stack, source_places_share_line(each, caller));
    const source_place *first = find_first_caller(found);
    bool is_launch = found->site.kind == RIFFLE_SITE_KERNEL || found->site.kind == RIFFLE_SITE_STREAM;
    uint32_t shown = 0;
    FOR_EACH(frame, found->stack) {
        bool is_in_heading =
            shown == 0 && frame->line == caller->line && is_same_text(frame->function, caller->function);
        bool gives_way = user && frame + 1 < user && shown + 1 == MOST_CALLERS;
        /* A framework puts frames of its own between any two of a model's. */
        bool is_frameworks = is_launch && frame->file && riffle_python_is_installed(frame->file);
        if (frame >= first && !is_frameworks && !is_in_heading && !gives_way &&
            (frame->file || source_place_is_named(frame)) && shown++ < MOST_CALLERS)
            printf("  from %s\n", phrase_frame(frame).text);
    }
}

/* One run may name dozens of a framework's kernels, all for one reason. */
static bool has_same_story(const culprit *found, const culprit *before)
{
    return before && found->site.kind == RIFFLE_SITE_KERNEL && found->partners.count == 0 &&
           found->is_tolerated == before->is_tolerated &&
           memcmp(found->depends_on, before->depends_on, sizeof found->depends_on) == 0 &&
           is_same_text(found->example, before->example) && is_same_text(found->evidence, before->evidence) &&
           is_same_text(found->remedy, before->remedy);
}

/* `before` is the one printed last, or NULL. */
static void print_culprit(const blame_result *blame, const culprit *found, const culprit *before)
{
    phrase share = phrase_share(blame, found), first = phrase_first_difference(found);
    printf("\n%s: %s%s%s\n", phrase_culprit(found).text, cause_name(found->cause), *share.text ? ", " : "",
           share.text);
    FOR_EACH(quoted, found->source)
        printf("  %5s | %s\n", phrase_quoted_place(found, quoted).text, quoted->text);
    print_callers(found);
    if (has_same_story(found, before)) {
        printf("  as above%s%s\n", found->confidence != before->confidence ? ", but " : "",
               found->confidence != before->confidence ? phrase_sureness(found).text : "");
        return;
    }
    printf("  %s%s: %s\n", phrase_depends_on(found).text, phrase_tolerated(found), or_empty(found->example));
    FOR_EACH(partner, found->partners)
        printf("  %s %s\n", phrase_partnership(found), phrase_site(partner).text);
    if (*first.text)
        printf("  first: %s\n", first.text);
    printf("  why: %s\n", found->evidence);
    for (size_t i = 0; i < found->races.count && i < MOST_RACES; i++)
        printf("       %s\n", phrase_race(&found->races.items[i]).text);
    if (found->confidence < 1)
        printf("  %s\n", phrase_sureness(found).text);
    printf("  next: %s\n", found->remedy);
}

static void print_blame(const sweep_summary *summary)
{
    const blame_result *blame = summary->blame;
    if (summary->description->tolerances_file)
        print_quantities(summary);
    const culprit *before = NULL;
    for (uint32_t is_tolerated = 0; is_tolerated < 2; is_tolerated++)
        FOR_EACH(each, blame->culprits)
            if (each->is_tolerated == is_tolerated && !each->is_accepted) {
                print_culprit(blame, each, before);
                before = each;
            }
    putchar('\n');
    print_line("confirmed:", phrase_confirmation(blame).text);
    size_t shown = 0;
    for (; shown < blame->cleared.count && shown < MOST_CLEARED; shown++)
        print_line(shown == 0 ? "cleared:" : "", phrase_site(&blame->cleared.items[shown]).text);
    print_how_many_more(blame->cleared.count - shown);
    print_races(&blame->conclusion.races);
    print_line("races:", phrase_unchecked_races(blame));
    if (blame->conclusion.ruling.verdict == VERDICT_REPRODUCIBLE)
        print_line("confidence:", phrase_confidence(summary).text);
    print_line("tolerance:", phrase_unused_tolerances(summary).text);
    print_notes("note:", &blame->conclusion.notes);
    print_notes("ignored:", &summary->ignored);
}

void terminal_print(const sweep_summary *summary, const char *folder)
{
    print_verdict(summary_last_word(summary));
    if (summary->gate && summary->gate->findings.count > 0)
        putchar('\n');
    gate_print(stdout, summary->gate);
    if (summary->blame)
        print_blame(summary);
    else
        print_sweep(summary, folder);
    coverage_print(stdout, &summary->coverage);
    print_what_was_not_tested(summary);
    if (folder && summary->blame && summary_last_word(summary)->ruling.ground != GROUND_ACCEPTED &&
        (summary->blame->culprits.count > 0 || summary->blame->conclusion.races.count > 0))
        printf("%-12s%saccepted.json lists these for --accept\n", "to accept:", folder);
    if (folder)
        printf("%-12s%sreport.html\n", "report:", folder);
    if (!summary->blame && phrase_replay(summary))
        printf("%s:\n  %s\n", phrase_replay(summary), summary->replay);
}
