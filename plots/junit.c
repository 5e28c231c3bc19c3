#include "plots/junit.h"

#include "common/base/text.h"
#include "plots/gate_view.h"
#include "plots/html.h"
#include "plots/overview.h"
#include "plots/phrases.h"

#include <stdlib.h>
#include <string.h>

typedef enum { CASE_PASSED, CASE_FAILED, CASE_ERROR, CASE_SKIPPED, CASE_OUTCOMES } case_outcome;

typedef struct {
    FILE *out;
    const sweep_summary *summary;
    const char *command;
    char *overview; /* of the quantities, in lines */
    uint32_t tests, counts[CASE_OUTCOMES];
} suite;

static void write_overview(const suite *all)
{
    char *lines = copy_text(all->overview);
    fputs("\n\nThe quantities, over the whole sweep:", all->out);
    for (char *rest = lines; *rest;) {
        fputc('\n', all->out);
        html_text(all->out, strsep(&rest, "\n"));
    }
    free(lines);
}

static void write_case(suite *all, const char *name, case_outcome outcome, const char *type,
                       const char *message, riffle_token token)
{
    static const char *const elements[CASE_OUTCOMES] = {NULL, "failure", "error", "skipped"};
    all->tests++;
    all->counts[outcome]++;
    /* GitLab keeps only one case of each class and name, over all of a job's files. */
    fputs("  <testcase classname=\"riffle ", all->out);
    html_text(all->out, all->command);
    fputs("\" name=\"", all->out);
    html_text(all->out, name);
    fputs(outcome == CASE_PASSED ? "\"/>\n" : "\">\n", all->out);
    if (outcome == CASE_PASSED)
        return;
    fprintf(all->out, outcome == CASE_SKIPPED ? "   <%s message=\"" : "   <%s type=\"%s\" message=\"",
            elements[outcome], type);
    html_text(all->out, or_empty(message));
    /* It also shows the body, and not the attribute. */
    fputs("\">", all->out);
    html_text(all->out, or_empty(message));
    if (token.team > 0) {
        SCOPED char *replay = summary_replay_line(all->summary, token);
        fputc('\n', all->out);
        html_text(all->out, replay);
    }
    if (outcome == CASE_FAILED && *all->overview)
        write_overview(all);
    fprintf(all->out, "</%s>\n  </testcase>\n", elements[outcome]);
}

static case_outcome passed_or_failed(ruling made)
{
    return ruling_passes(made) ? CASE_PASSED : CASE_FAILED;
}

static void write_cases(suite *all, const sweep_summary *summary)
{
    const conclusion *reached = summary_last_word(summary);
    FOR_EACH(each, summary->configs)
        write_case(all, riffle_config_name(each->config),
                   each->ruling.verdict == VERDICT_UNTESTED ? CASE_SKIPPED : passed_or_failed(each->ruling),
                   verdict_name(each->ruling.verdict), each->detail, each->worst);
    /* Where no one culprit goes beyond the tolerance, they may do so together. */
    bool one_goes_beyond = summary->blame && LIST_FIND(each, summary->blame->culprits, !each->is_tolerated);
    if (summary->gate)
        FOR_EACH(each, summary->gate->findings)
            write_case(all,
                       phrase_make("%s: %s", finding_status_name(each->status), phrase_finding(each).text).text,
                       each->status == FINDING_NEW ? CASE_FAILED : CASE_PASSED, "new",
                       phrase_finding_story(each).text, each->token);
    else if (summary->blame)
        FOR_EACH(each, summary->blame->culprits)
            write_case(all, phrase_site(&each->site).text,
                       each->is_tolerated && one_goes_beyond ? CASE_PASSED : passed_or_failed(reached->ruling),
                       cause_name(each->cause), each->evidence, each->token);
    /* Skipped tests alone would look green. */
    if (reached->ruling.verdict == VERDICT_UNTESTED)
        write_case(all, "verdict", CASE_ERROR, "untested", reached->detail, (riffle_token){0});
    else if (reached->ruling.ground != GROUND_COMPARISON && !summary->gate)
        write_case(all, "verdict", CASE_FAILED, ruling_ground_name(reached->ruling.ground),
                   phrase_meaning(reached), (riffle_token){0});
}

void junit_write(FILE *out, const sweep_summary *summary)
{
    char *cases = NULL;
    size_t size;
    suite all = {.out = need(open_memstream(&cases, &size)),
                 .summary = summary,
                 .command = summary->description->command};
    FILE *lines = need(open_memstream(&all.overview, &(size_t){0}));
    overview_print(lines, &summary->quantities, description_has_tolerances(summary->description));
    fclose(lines);
    write_cases(&all, summary);
    free(all.overview);
    fclose(all.out);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n <testsuite name=\"", out);
    html_text(out, all.command);
    fprintf(out,
            "\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n%s </testsuite>\n</testsuites>\n",
            all.tests, all.counts[CASE_FAILED], all.counts[CASE_ERROR], all.counts[CASE_SKIPPED],
            (char *)need(cases));
    free(cases);
}
