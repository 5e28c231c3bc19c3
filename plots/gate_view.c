#include "plots/gate_view.h"

#include "plots/html.h"
#include "plots/phrases.h"

#include <math.h>

/* Of each status, in the terminal. */
enum { MOST_FINDINGS = 8, MOST_UNEXERCISED = 3 };

phrase phrase_finding(const gate_finding *finding)
{
    const named_site *site = &finding->site;
    phrase what = {"at no accepted site; `riffle blame` looks for its line"};
    if (finding->is_race && (site->caller.file || site->caller.function))
        what = phrase_make("a race between %s and %s", phrase_frame(&site->caller).text,
                           phrase_frame(&site->place).text);
    else if (finding->is_race)
        what = phrase_make("a race at %s", phrase_frame(&site->place).text);
    else if (!finding->is_unplaced)
        what = phrase_site(site);
    return finding->test && finding->status == FINDING_NEW
               ? phrase_make("%s, in the test %s", what.text, finding->test)
               : what;
}

static phrase phrase_absence(const gate_finding *finding)
{
    if (finding->detail)
        return phrase_make("but that proves nothing: %s", finding->detail);
    if (finding->before.shown == 0)
        return phrase_make("in %u runs; its entry does not say how often it showed", finding->clean_runs);
    return phrase_make("with %g%% confidence: it showed in %u of %u runs, and now in none of %u",
                       fmin(99.9, floor(1000 * finding->confidence) / 10), finding->before.shown,
                       finding->before.runs, finding->clean_runs);
}

phrase phrase_finding_story(const gate_finding *finding)
{
    if (finding->status == FINDING_GONE)
        return phrase_absence(finding);
    if (finding->status == FINDING_ACCEPTED)
        return phrase_make("%s%s%s", finding->is_race ? "" : verdict_name(finding->verdict),
                           finding->is_race ? "" : "; ",
                           finding->reason ? finding->reason : "no reason is given");
    if (finding->is_race)
        return phrase_make("seen under %s", phrase_token(finding->token).text);
    return phrase_make("%s%s", finding->entry ? "worse than was accepted: " : "", or_empty(finding->detail));
}

/* A reason is the maintainer's own text, and may hold anything. */
static void print_finding(FILE *out, const char *label, const gate_finding *finding)
{
    phrase what = phrase_finding(finding), story = phrase_finding_story(finding);
    SCOPED char *place = printable(what.text, strlen(what.text)),
                *told = printable(story.text, strlen(story.text));
    fprintf(out, "%-12s%s\n%-14s%s\n", label, place, "", told);
}

void gate_print(FILE *out, const gate_result *gate)
{
    if (!gate)
        return;
    for (finding_status status = 0; status < FINDING_STATUSES; status++) {
        size_t count = 0;
        phrase label = phrase_make("%s:", finding_status_name(status));
        FOR_EACH(each, gate->findings)
            if (each->status == status && count++ < MOST_FINDINGS)
                print_finding(out, count == 1 ? label.text : "", each);
        if (count > MOST_FINDINGS)
            fprintf(out, "%-12sand %zu more, in the report\n", "", count - MOST_FINDINGS);
    }
}

void gate_write_html(FILE *page, const gate_result *gate)
{
    static const verdict coloured_like[FINDING_STATUSES] = {VERDICT_FAILS, VERDICT_DRIFTS,
                                                            VERDICT_REPRODUCIBLE};
    if (!gate)
        return;
    html_print(page,
               "<h2>Findings</h2>\n<p class=\"note\">Against <code>%s</code>. Only a new one fails.</p>\n",
               or_empty(gate->file));
    fputs(gate->findings.count > 0 ? "<dl class=\"overview\">" : "<p>There are none.</p>\n", page);
    for (finding_status status = 0; status < FINDING_STATUSES; status++)
        FOR_EACH(each, gate->findings)
            if (each->status == status)
                html_print(page, "<dt class=\"%s\">%s</dt><dd><code>%s</code><small>%s</small></dd>\n",
                           verdict_name(coloured_like[status]), finding_status_name(status),
                           phrase_finding(each).text, phrase_finding_story(each).text);
    fputs(gate->findings.count > 0 ? "</dl>\n" : "", page);
}

void coverage_print(FILE *out, const site_coverage *coverage)
{
    const idle_site_list *all = &coverage->unexercised;
    size_t shown = all->count > MOST_UNEXERCISED ? MOST_UNEXERCISED - 1 : all->count;
    for (size_t i = 0; i < shown; i++)
        fprintf(out, "%-12s%s: %s\n", i == 0 ? "uncovered:" : "", phrase_site(&all->items[i].site).text,
                idleness_name(all->items[i].reason));
    if (shown < all->count)
        fprintf(out, "%-12sand %zu more, in the report\n", "", all->count - shown);
}

void coverage_write_html(FILE *page, const site_coverage *coverage)
{
    enum { MOST_UNFOLDED = 12 };
    size_t idle = coverage->unexercised.count;
    if (idle == 0)
        return;
    html_print(
        page,
        "<h2>Unexercised sites</h2>\n<p class=\"note\">These ran with nothing to vary, or never ran, so a "
        "fault in "
        "them could not show. A larger or another input may reach them.</p>\n<details%s><summary>%s of %s "
        "sites</summary><ul>\n",
        idle <= MOST_UNFOLDED ? " open" : "", phrase_count(idle).text,
        phrase_count(idle + coverage->exercised.count).text);
    FOR_EACH(each, coverage->unexercised)
        html_print(page, "<li><code>%s</code>: %s</li>\n", phrase_site(&each->site).text,
                   idleness_name(each->reason));
    fputs("</ul></details>\n", page);
}
