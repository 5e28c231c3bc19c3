#include "plots/evidence.h"

#include "plots/html.h"
#include "plots/phrases.h"

static void write_runs(FILE *page, const sweep_summary *summary)
{
    if (!phrase_replay(summary) || summary->baseline.team == 0)
        return;
    SCOPED char *baseline = summary_replay_line(summary, summary->baseline);
    html_print(page,
               "<p style=\"margin-bottom:0\">The two runs compared, the baseline "
               "first:</p><pre>%s</pre><pre>%s</pre>\n",
               baseline, or_empty(summary->replay));
    if (summary->origin.replay_options)
        fputs("<p class=\"note\">A token names a schedule of one build. These lines say so when they meet "
              "another, "
              "since a clean run then proves nothing.</p>\n",
              page);
    if (summary->repair_runs > 0)
        html_print(
            page,
            "<p>It showed in %s of %s %s runs. After a repair, %s such runs that are all clean show with 99%s "
            "confidence that it is gone. <code>--accept</code> gives that figure for each finding.</p>\n",
            phrase_count(summary->seen.shown).text, phrase_count(summary->seen.runs).text,
            riffle_config_name(summary->worst.config), phrase_count(summary->repair_runs).text, "%");
}

static void write_binaries(FILE *page, const provenance *origin)
{
    fputs("<h3>Build</h3>\n<ul>", page);
    FOR_EACH(binary, origin->binaries) {
        html_print(page, "<li><code>%s</code>: %s <code>%s</code>", binary->path,
                   binary->build_id ? "build id" : "no build id; digest",
                   binary->build_id ?: or_empty(binary->digest));
        FOR_EACH(compiler, binary->compilers)
            html_print(page, "<small>%s</small>", *compiler);
        fputs(binary->compilers.count ? "</li>\n" : "<small>it records no compiler</small></li>\n", page);
    }
    if (origin->more_binaries > 0)
        html_print(page, "<li>and %s more</li>\n", phrase_count(origin->more_binaries).text);
    fputs("</ul>\n", page);
}

static void write_inputs(FILE *page, const provenance *origin)
{
    fputs("<h3>Inputs</h3>\n<ul>", page);
    FOR_EACH(input, origin->inputs)
        html_print(page, "<li><code>%s</code>: %s bytes, %s<code>%s</code></li>\n", input->path,
                   phrase_count(input->bytes).text, input->digest ? "digest " : "too large to digest",
                   or_empty(input->digest));
    if (origin->more_inputs > 0)
        html_print(page, "<li>and at least %s more</li>\n", phrase_count(origin->more_inputs).text);
    fputs(origin->inputs.count > 0 ? "</ul>\n" : "<li>no file was read, outside the system's</li></ul>\n",
          page);
}

void evidence_write(FILE *page, const sweep_summary *summary)
{
    if (summary->origin.binaries.count == 0)
        return;
    fputs("<h2>Evidence</h2>\n", page);
    write_runs(page, summary);
    write_binaries(page, &summary->origin);
    write_inputs(page, &summary->origin);
}
