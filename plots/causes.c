#include "plots/causes.h"

#include "plots/html.h"
#include "plots/phrases.h"

static void write_races(FILE *page, const json_t *races)
{
    const json_t *race;
    size_t i;
    json_array_foreach(races, i, race)
        html_print(page, "<li><code>%s</code><small>seen under %s</small></li>\n", phrase_race(race).text,
                   field_text(race, "token"));
}

static void write_culprit(FILE *page, const json_t *culprit)
{
    html_print(page,
               "<h3><code>%s</code>: <span class=\"%s\">%s</span></h3>\n<ul><li>It %s: <code>%s</code></li>\n",
               phrase_site(culprit).text,
               field_is(culprit, "cause", "rounding")  ? "drifts"
               : field_is(culprit, "cause", "unknown") ? "untested"
                                                       : "fails",
               field_text(culprit, "cause"), phrase_depends_on(culprit).text, field_text(culprit, "example"));
    const json_t *partner;
    size_t i;
    json_array_foreach(json_object_get(culprit, "together_with"), i, partner)
        html_print(page, "<li>It %s <code>%s</code></li>\n", phrase_partnership(culprit),
                   phrase_site(partner).text);
    html_print(page, "<li>Why: %s.</li>\n", field_text(culprit, "evidence"));
    write_races(page, json_object_get(culprit, "races"));
    if (field_number(culprit, "confidence") < 1)
        html_print(page, "<li>It is %s.</li>\n", phrase_sureness(culprit).text);
    html_print(page, "<li>Next: %s.</li></ul>\n", field_text(culprit, "remedy"));
}

static void write_blame(FILE *page, const json_t *blame)
{
    const json_t *each, *cleared = json_object_get(blame, "cleared");
    size_t i;
    fputs("<h2>Where and why</h2>\n", page);
    json_array_foreach(json_object_get(blame, "culprits"), i, each)
        write_culprit(page, each);
    if (*phrase_confirmation(blame).text)
        html_print(page, "<p>Confirmed: %s.</p>\n", phrase_confirmation(blame).text);
    json_array_foreach(json_object_get(blame, "notes"), i, each)
        html_print(page, "<p>Note: %s.</p>\n", json_string_value(each));
    html_print(page, "<details><summary>Sites cleared: %s</summary><ul>\n",
               phrase_make("%zu", json_array_size(cleared)).text);
    json_array_foreach(cleared, i, each)
        html_print(page, "<li><code>%s</code></li>\n", phrase_site(each).text);
    fputs("</ul></details>\n", page);
}

void causes_write(FILE *page, const json_t *summary)
{
    const json_t *blame = json_object_get(summary, "blame"),
                 *races = json_object_get(blame ? blame : summary, "races");
    if (blame)
        write_blame(page, blame);
    if (json_array_size(races) == 0)
        return;
    html_print(page, "<h2>%s</h2>\n<ul>", blame ? "Races that did not move the result" : "Races");
    write_races(page, races);
    fputs("</ul>\n", page);
}
