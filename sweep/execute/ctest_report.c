#include "sweep/execute/ctest_report.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* A test's start, its end, its name among those that passed, and the time of a label or of all. */
static const char progress_pattern[] = "^(test [0-9]+| +Start +[0-9]+: .*|[ 0-9/]+ Test +#[0-9]+: .* sec|\t.*|"
                                       ".* = +[0-9.]+ sec(\\*proc \\(.*\\))?)\n$";

/* With -V, CTest passes on each line of a test as it comes, after the test's number. */
typedef struct {
    uint64_t test, offset, length;
} relayed_line;

typedef struct {
    FILE *printed;
    object_writer kept;
    regex_t progress;
    LIST(relayed_line) relayed;
    bool is_in_report;
} report_filter;

static int by_test(const void *first, const void *second)
{
    const relayed_line *a = first, *b = second;
    return a->test != b->test ? (a->test > b->test ? 1 : -1)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

static void end_report(report_filter *filter)
{
    if (filter->relayed.count > 1)
        qsort(filter->relayed.items, filter->relayed.count, sizeof(relayed_line), by_test);
    FOR_EACH(line, filter->relayed)
        object_append_file(&filter->kept, fileno(filter->printed), line->offset, line->length,
                           "standard output");
    filter->relayed.count = 0;
    filter->is_in_report = false;
}

static void take_line(report_filter *filter, const char *line, uint64_t offset, size_t length)
{
    size_t digits = strspn(line, "0123456789");
    if (filter->is_in_report && digits > 0 && starts_with(line + digits, ": "))
        LIST_ADD(filter->relayed, (relayed_line){strtoull(line, NULL, 10), offset, length});
    else if (!filter->is_in_report || regexec(&filter->progress, line, 0, NULL, 0) != 0)
        object_append(&filter->kept, line, length);
    if (starts_with(line, "Test project "))
        filter->is_in_report = true;
    if (starts_with(line, "Total Test time "))
        end_report(filter);
}

static object_name without_progress(sweep_store *store, const object_name *printed)
{
    report_filter filter = {.printed = object_open(store, printed, NULL), .kept = object_begin(store)};
    regcomp(&filter.progress, progress_pattern, REG_EXTENDED | REG_NOSUB);
    char *line = NULL;
    size_t room = 0;
    uint64_t offset = 0;
    for (ssize_t length; (length = getline(&line, &room, filter.printed)) > 0; offset += (uint64_t)length)
        take_line(&filter, line, offset, (size_t)length);
    end_report(&filter);
    free(line);
    free(filter.relayed.items);
    regfree(&filter.progress);
    fclose(filter.printed);
    return object_end(&filter.kept);
}

void ctest_report_set_aside(run *into, sweep_store *store)
{
    run_output *printed = LIST_FIND(each, into->outputs, each->kind == OUTPUT_STDOUT);
    if (!printed || !LIST_FIND(each, into->outputs,
                               each->member && fnmatch("*Testing/Temporary/LastTest*.log", each->name, 0) == 0))
        return;
    printed->values = without_progress(store, &printed->values);
    LIST_ADD(
        into->ignored,
        copy_text("CTest's own progress lines and times; `riffle suite` gives each test a verdict of its own"));
}
