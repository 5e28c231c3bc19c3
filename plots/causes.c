#include "plots/causes.h"

#include "plots/html.h"
#include "plots/phrases.h"

static void write_races(FILE *page, const race_list *races)
{
    FOR_EACH(each, *races)
        html_print(page, "<li><code>%s</code><small>seen under %s</small></li>\n", phrase_race(each).text,
                   phrase_token(each->token).text);
}

static void write_culprit(FILE *page, const blame_result *blame, const culprit *found)
{
    static const verdict coloured_like[CAUSES] = {
        [CAUSE_UNKNOWN] = VERDICT_UNTESTED,    [CAUSE_ROUNDING] = VERDICT_DRIFTS,
        [CAUSE_RACE] = VERDICT_FAILS,          [CAUSE_LOGIC] = VERDICT_FAILS,
        [CAUSE_UNINITIALISED] = VERDICT_FAILS, [CAUSE_ADDRESS] = VERDICT_DRIFTS,
        [CAUSE_SEED] = VERDICT_DRIFTS};
    phrase share = phrase_share(blame, found), first = phrase_first_difference(found);
    html_print(page, "<h3><code>%s</code>: <span class=\"%s\">%s</span>%s%s%s</h3>\n",
               phrase_culprit(found).text, verdict_name(coloured_like[found->cause]), cause_name(found->cause),
               *share.text ? ", " : "", share.text, found->is_accepted ? ", accepted" : "");
    FOR_EACH(quoted, found->source)
        html_print(page, "<pre>%s | %s</pre>\n", phrase_quoted_place(found, quoted).text, quoted->text);
    html_print(page, "<ul><li>It %s%s: <code>%s</code></li>\n", phrase_depends_on(found).text,
               phrase_tolerated(found), or_empty(found->example));
    if (*first.text)
        html_print(page, "<li>First difference: <code>%s</code></li>\n", first.text);
    FOR_EACH(partner, found->partners)
        html_print(page, "<li>It %s <code>%s</code></li>\n", phrase_partnership(found),
                   phrase_site(partner).text);
    html_print(page, "<li>Why: %s.</li>\n", found->evidence);
    write_races(page, &found->races);
    if (found->confidence < 1)
        html_print(page, "<li>It is %s.</li>\n", phrase_sureness(found).text);
    html_print(page, "<li>Next: %s.</li></ul>\n", found->remedy);
    if (found->stack.count == 0)
        return;
    fputs("<details><summary>The calls that led there</summary><ul>\n", page);
    FOR_EACH(frame, found->stack)
        html_print(page, "<li><code>%s</code></li>\n", phrase_frame(frame).text);
    fputs("</ul></details>\n", page);
}

static void write_blame(FILE *page, const blame_result *blame)
{
    fputs("<h2>Where and why</h2>\n", page);
    for (uint32_t is_tolerated = 0; is_tolerated < 2; is_tolerated++)
        FOR_EACH(each, blame->culprits)
            if (each->is_tolerated == is_tolerated)
                write_culprit(page, blame, each);
    html_remark(page, "Confirmed", phrase_confirmation(blame).text);
    html_remark(page, "Races", phrase_unchecked_races(blame));
    FOR_EACH(note, blame->conclusion.notes)
        html_remark(page, "Note", *note);
    html_print(page, "<details><summary>Sites cleared: %s</summary><ul>\n",
               phrase_count(blame->cleared.count).text);
    FOR_EACH(site, blame->cleared)
        html_print(page, "<li><code>%s</code></li>\n", phrase_site(site).text);
    fputs("</ul></details>\n", page);
}

void causes_write(FILE *page, const sweep_summary *summary)
{
    const race_list *races = &summary_last_word(summary)->races;
    if (summary->blame)
        write_blame(page, summary->blame);
    if (races->count == 0)
        return;
    html_print(page, "<h2>%s</h2>\n<ul>", summary->blame ? "Races that did not move the result" : "Races");
    write_races(page, races);
    fputs("</ul>\n", page);
}
