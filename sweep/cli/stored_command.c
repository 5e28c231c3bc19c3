#include "sweep/cli/stored_command.h"

#include "common/command/failure.h"
#include "sweep/cli/options.h"
#include "sweep/store/resume.h"

#include <sys/stat.h>
#include <unistd.h>

/* No directory is a program, but one may have the name of a program in PATH. */
static bool names_sweep(char **command)
{
    SCOPED char *description = format_text("%s/sweep.json", *command);
    struct stat status;
    return access(description, F_OK) == 0 ||
           (strchr(*command, '/') && stat(*command, &status) == 0 && S_ISDIR(status.st_mode));
}

static void add_words(string_list *line, char **begin, char **end)
{
    for (char **word = begin; word < end; word++)
        LIST_ADD(*line, *word);
}

/* The options keep pointers into the line. */
static sweep_options parse_line(string_list *line)
{
    LIST_ADD(*line, NULL);
    return options_parse((int32_t)line->count - 1, line->items);
}

/* The command's paths are relative. A tree that has been moved is taken as it is, and its files are checked. */
static void check_folder(const char *folder, const char *directory)
{
    SCOPED char *here = getcwd(NULL, 0), *shown = printable(folder, strlen(folder));
    if (!is_same_text(here, folder) && access(folder, F_OK) == 0)
        fail("the sweep in '%s' was made from '%s'; blame it from there", directory, shown);
}

void stored_command_apply(sweep_options *options, int32_t count, char **arguments)
{
    char **operand = options->command, *directory = *operand;
    if (strcmp(*arguments, "blame") != 0 || strcmp(operand[-1], "--") == 0 || !names_sweep(operand))
        return;
    SCOPED char *folder = NULL;
    static string_list words, earlier, given, joined;
    words = store_read_arguments(&folder, directory);
    if (words.count == 0)
        fail("'%s' holds no sweep that says how it was started; use `riffle blame -- PROGRAM`", directory);
    check_folder(folder, directory);

    LIST_ADD(earlier, *arguments);
    add_words(&earlier, words.items, words.items + words.count);
    char **command = parse_line(&earlier).command;

    add_words(&given, arguments, operand);
    add_words(&given, operand + 1, arguments + count);
    size_t given_count = given.count;
    add_words(&given, command, earlier.items + earlier.count - 1);
    sweep_options own = parse_line(&given);
    if (own.command != given.items + given_count)
        fail("name either a stored sweep or a program, not both");

    add_words(&joined, earlier.items, command - (strcmp(command[-1], "--") == 0));
    add_words(&joined, given.items + 1, given.items + given_count);
    LIST_ADD(joined, "--");
    add_words(&joined, command, earlier.items + earlier.count - 1);
    *options = parse_line(&joined);
    options->directory = directory;
    options->resumes = options->is_from_store = true;
    /* These were for that command alone. */
    options->json = own.json;
    options->junit = own.junit;
    options->sarif = own.sarif;
    options->budget = own.budget;
    options->fails_fast = own.fails_fast;
    options->seeks_worst_order = own.seeks_worst_order;
}
