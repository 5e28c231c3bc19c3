#include "plots/phrases.h"
#include "plots/terminal.h"
#include "sweep/search/blame/blame.h"

enum { MOST_RACES = 3, MOST_CLEARED = 8 };

static void print_culprit(const json_t *culprit)
{
    printf("\n%s: %s\n", phrase_site(culprit).text, field_text(culprit, "cause"));
    printf("  %s: %s\n", phrase_depends_on(culprit).text, field_text(culprit, "example"));
    const json_t *each;
    size_t i;
    json_array_foreach(json_object_get(culprit, "together_with"), i, each)
        printf("  %s %s\n", phrase_partnership(culprit), phrase_site(each).text);
    printf("  why: %s\n", field_text(culprit, "evidence"));
    json_array_foreach(json_object_get(culprit, "races"), i, each)
        if (i < MOST_RACES)
            printf("       %s\n", phrase_race(each).text);
    if (field_number(culprit, "confidence") < 1)
        printf("  %s\n", phrase_sureness(culprit).text);
    printf("  next: %s\n", field_text(culprit, "remedy"));
}

void blame_print(const json_t *blame, const char *report_path)
{
    const json_t *each, *cleared = json_object_get(blame, "cleared");
    size_t i;
    terminal_print_verdict(blame);
    json_array_foreach(json_object_get(blame, "culprits"), i, each)
        print_culprit(each);
    putchar('\n');
    if (*phrase_confirmation(blame).text)
        printf("confirmed:  %s\n", phrase_confirmation(blame).text);
    for (i = 0; i < json_array_size(cleared) && i < MOST_CLEARED; i++)
        printf("%-12s%s\n", i == 0 ? "cleared:" : "", phrase_site(json_array_get(cleared, i)).text);
    if (json_array_size(cleared) > MOST_CLEARED)
        printf("%-12sand %zu more, in the report\n", "", json_array_size(cleared) - MOST_CLEARED);
    terminal_print_races(json_object_get(blame, "races"));
    terminal_print_notes("note:", json_object_get(blame, "notes"));
    terminal_print_what_was_not_tested(blame);
    if (report_path)
        printf("report:     %s\n", report_path);
}
