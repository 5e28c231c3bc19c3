/* `riffle run`, `blame` and `report`, which end alike: the stored sweep becomes a summary and a report. */
#include "plots/phrases.h"
#include "plots/report.h"
#include "sweep/blame/blame.h"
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
#include "sweep/worst_order.h"

#include <math.h>

/* Enough for blame to learn what the results are. Its own runs then go through all the schedules. */
enum { SCREENING_RUNS = 12 };

/* Static, since clean-ups and worker threads refer to it for as long as the process lives. */
static struct {
    sweep_options options;
    probe_result first;
    json_t *description;
    double began;
    bool is_kept;
} sweep;

/* Returns the report's path as the user would write it. */
static char *write_report(const sweep_summary *made, const char *directory)
{
    store_keep_json("summary.json", made->summary);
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

static void begin(int32_t count, char **arguments)
{
    sweep.began = monotonic_seconds();
    sweep.options = options_parse(count, arguments);
    sweep.description = description_make(&sweep.options);
    store_create(sweep.options.directory, sweep.description);
    files_expect(&sweep.options);
    escapes_watch(&sweep.options);
    process_take_charge();
    environment_fix_addresses();

    progress_begin(0);
    sweep.first = probe(&sweep.options);
    progress_end();
    /* A typing mistake in the program's arguments must not cost the user a finished sweep. */
    sweep.is_kept = sweep.first.plain.outcome == RUN_OK || sweep.first.baseline.outcome == RUN_OK ||
                    !store_has_earlier_sweep();
    if (sweep.is_kept)
        store_commit();
}

static sweep_summary sweep_up_to(uint32_t runs)
{
    dispatch(&sweep.options, &sweep.first, sweep.began, runs);
    return summary_make(json_deep_copy(sweep.description), false);
}

/* Prints the summary, or the blame where there is one. */
static int32_t end(sweep_summary *made)
{
    if (sweep.options.seeks_worst_order && sweep.first.baseline.outcome == RUN_OK) {
        worst_order_store(&sweep.options, &sweep.first, made->summary);
        worst_order_summarise(made->summary);
    }
    run_drop_unused_objects();
    char *report_path = sweep.is_kept ? write_report(made, sweep.options.directory) : NULL;
    store_close();
    const json_t *blame = json_object_get(made->summary, "blame"), *shown = blame ? blame : made->summary;
    if (sweep.options.json) {
        json_dumpf(shown, stdout, JSON_INDENT(1));
        putchar('\n');
    } else {
        (blame ? blame_print : terminal_print_summary)(shown, report_path);
        if (!sweep.is_kept)
            printf("The earlier sweep in '%s' is kept.\n", sweep.options.directory);
    }
    int32_t status = summary_exit_status(shown);
    free(report_path);
    summary_free(made);
    return status;
}

int32_t command_run(int32_t count, char **arguments)
{
    begin(count, arguments);
    sweep_summary made = sweep_up_to(sweep.options.runs);
    return end(&made);
}

int32_t command_blame(int32_t count, char **arguments)
{
    begin(count, arguments);
    uint32_t runs = sweep.options.runs, screening = runs < SCREENING_RUNS ? runs : SCREENING_RUNS;
    sweep_summary made = sweep_up_to(screening);
    if (screening < runs && field_is(made.summary, "verdict", "reproducible")) {
        summary_free(&made);
        made = sweep_up_to(runs);
    } else {
        json_object_set_new(sweep.description, "runs", json_integer(screening));
        json_object_set_new(json_object_get(made.summary, "sweep"), "runs", json_integer(screening));
        store_keep_json("sweep.json", sweep.description);
    }
    double budget = sweep.options.budget;
    json_t *blame =
        blame_make(&sweep.options, &sweep.first, made.summary, budget > 0 ? sweep.began + budget : INFINITY);
    store_keep_json("blame.json", blame);
    json_object_set_new(made.summary, "blame", blame);
    return end(&made);
}

int32_t command_report(int32_t count, char **arguments)
{
    if (count > 1 && arguments[1][0] == '-')
        fail("unknown option '%s'; usage: riffle report DIR", arguments[1]);
    if (count != 2)
        fail("usage: riffle report DIR");
    sweep_summary made = summary_make(store_open(arguments[1]), true);
    worst_order_summarise(made.summary);
    json_t *blame = store_read_optional("blame.json");
    if (blame)
        json_object_set_new(made.summary, "blame", blame);
    char *report_path = write_report(&made, arguments[1]);
    store_close();
    (blame ? blame_print : terminal_print_summary)(blame ? blame : made.summary, report_path);
    free(report_path);
    summary_free(&made);
    return EXIT_SUCCESS;
}
