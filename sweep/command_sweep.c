/* `riffle run` and `riffle report`, which end alike: the stored sweep becomes a summary and a report. */
#include "plots/report.h"
#include "sweep/commands.h"
#include "sweep/description.h"
#include "sweep/dispatch.h"
#include "sweep/environment.h"
#include "sweep/escapes.h"
#include "sweep/files.h"
#include "sweep/process.h"
#include "sweep/progress.h"
#include "sweep/summary.h"
#include "sweep/terminal.h"

/* Returns the report's path as the user would write it. */
static char *write_report(const sweep_summary *made, const char *directory)
{
    char *html = NULL, *path = store_path("report.html");
    size_t size;
    FILE *page = need(open_memstream(&html, &size));
    const char *problem = report_write(page, made->summary, made->series);
    fclose(page);
    store_write(path, need(html), size);
    if (problem)
        fprintf(stderr, "riffle: the report has no figures: %s\n", problem);
    free(html);
    free(path);
    return format_text("%s%sreport.html", directory, directory[strlen(directory) - 1] == '/' ? "" : "/");
}

static void write_summary(const sweep_summary *made)
{
    char *path = store_path("summary.json");
    store_write_json(path, made->summary);
    free(path);
}

int32_t command_run(int32_t count, char **arguments)
{
    double began = monotonic_seconds();
    /* Static, since clean-ups and worker threads refer to them for as long as the process lives. */
    static sweep_options options;
    static probe_result first;
    options = options_parse(count, arguments);
    json_t *description = description_make(&options);
    store_create(options.directory, description);
    files_expect(&options);
    escapes_watch(&options);
    process_take_charge();
    environment_fix_addresses();

    progress_begin(0);
    first = probe(&options);
    progress_end();
    /* A typing mistake in the program's arguments must not cost the user a finished sweep. */
    bool is_kept =
        first.plain.outcome == RUN_OK || first.baseline.outcome == RUN_OK || !store_has_earlier_sweep();
    if (is_kept)
        store_commit();
    dispatch(&options, &first, began);

    sweep_summary made = summary_make(description, false);
    char *report_path = NULL;
    if (is_kept) {
        write_summary(&made);
        report_path = write_report(&made, options.directory);
    }
    store_close();
    if (options.json) {
        json_dumpf(made.summary, stdout, JSON_INDENT(1));
        putchar('\n');
    } else {
        terminal_print_summary(made.summary, report_path);
        if (!is_kept)
            printf("The earlier sweep in '%s' is kept.\n", options.directory);
    }
    free(report_path);
    summary_free(&made);
    return made.exit_status;
}

int32_t command_report(int32_t count, char **arguments)
{
    if (count > 1 && arguments[1][0] == '-')
        fail("unknown option '%s'; usage: riffle report DIR", arguments[1]);
    if (count != 2)
        fail("usage: riffle report DIR");
    sweep_summary made = summary_make(store_open(arguments[1]), true);
    write_summary(&made);
    char *report_path = write_report(&made, arguments[1]);
    store_close();
    terminal_print_summary(made.summary, report_path);
    free(report_path);
    summary_free(&made);
    return EXIT_SUCCESS;
}
