#include "plots/junit.h"

#include "common/base/text.h"
#include "plots/phrases.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    FILE *out;
    const char *command;
    uint32_t tests, failures, errors, skipped;
} suite;

/* XML has no control characters, nor U+FFFE and U+FFFF, even as references. */
static void write_text(FILE *out, const char *text)
{
    char *clean = printable(text, strlen(text));
    for (const char *each = clean; *each; each++) {
        bool is_no_character = strncmp(each, "\xEF\xBF", 2) == 0 && (uint8_t)each[2] >= 0xBE;
        if (is_no_character || strchr("<>&\"'", *each))
            fprintf(out, "&#%d;", is_no_character ? 0xFFFD : *each);
        else
            fputc(*each, out);
        each += is_no_character ? 2 : 0;
    }
    free(clean);
}

/* `outcome` is NULL for a pass. */
static void write_case(suite *all, const char *name, const char *outcome, const char *type, const char *message,
                       const char *token)
{
    all->tests++;
    /* GitLab keeps only one case of each class and name, over all of a job's files. */
    fputs("  <testcase classname=\"riffle ", all->out);
    write_text(all->out, all->command);
    fputs("\" name=\"", all->out);
    write_text(all->out, name);
    fputs(outcome ? "\">\n" : "\"/>\n", all->out);
    if (!outcome)
        return;
    *(*outcome == 'f' ? &all->failures : *outcome == 'e' ? &all->errors : &all->skipped) += 1;
    fprintf(all->out, *outcome == 's' ? "   <%s message=\"" : "   <%s type=\"%s\" message=\"", outcome, type);
    write_text(all->out, message);
    /* It also shows the body, and not the attribute. */
    fputs("\">", all->out);
    write_text(all->out, message);
    if (*token) {
        fprintf(all->out, "\nriffle replay %s -- ", token);
        write_text(all->out, all->command);
    }
    fprintf(all->out, "</%s>\n  </testcase>\n", outcome);
}

static void write_cases(suite *all, const json_t *summary)
{
    const json_t *each, *blame = json_object_get(summary, "blame");
    size_t i;
    json_array_foreach(json_object_get(summary, "configurations"), i, each) {
        const char *outcome =
            field_is(each, "verdict", "untested")                                               ? "skipped"
            : field_is(each, "verdict", "reproducible") || field_flag(each, "within_tolerance") ? NULL
                                                                                                : "failure";
        write_case(all, field_text(each, "name"), outcome, field_text(each, "verdict"),
                   field_text(each, "detail"), field_text(each, "worst"));
    }
    json_array_foreach(json_object_get(blame, "culprits"), i, each)
        write_case(all, phrase_site(each).text, field_flag(blame, "within_tolerance") ? NULL : "failure",
                   field_text(each, "cause"), field_text(each, "evidence"), field_text(each, "token"));
    /* Skipped tests alone would look green. */
    const json_t *judged = blame ? blame : summary;
    if (field_is(judged, "verdict", "untested"))
        write_case(all, "verdict", "error", "untested", field_text(judged, "detail"), "");
    else if (!field_is(judged, "decided_by", "comparison"))
        write_case(all, "verdict", "failure", field_text(judged, "decided_by"), phrase_meaning(judged), "");
}

void junit_write(FILE *out, const json_t *summary)
{
    char *cases = NULL;
    size_t size;
    suite all = {.out = need(open_memstream(&cases, &size)),
                 .command = field_text(json_object_get(summary, "sweep"), "command")};
    write_cases(&all, summary);
    fclose(all.out);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n <testsuite name=\"", out);
    write_text(out, all.command);
    fprintf(out,
            "\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n%s </testsuite>\n</testsuites>\n",
            all.tests, all.failures, all.errors, all.skipped, (char *)need(cases));
    free(cases);
}
