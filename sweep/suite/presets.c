#include "sweep/suite/presets.h"

#include "sweep/suite/lone_run.h"

#include <stdlib.h>
#include <string.h>

/* CTest sets the variables in its own process, and then reads the build's list of tests as a script. So, in the
 * run's private view, that script gets a line which prints them. The shell's own come first, up to an empty
 * one. */
static const char script[] =
    "folder=$(\"$@\" -N | sed -n 's/^Test project //p') && test -d \"$folder\" || exit\n"
    "env -0; printf '\\0'\n"
    "printf '\\nexecute_process(COMMAND env -0 OUTPUT_FILE riffle-variables)\\n' >> "
    "\"$folder/CTestTestfile.cmake\"\n"
    "\"$@\" -N > /dev/null && cat \"$folder/riffle-variables\"";

static bool names_preset(const test_project *project)
{
    char *const *word = project->command + project->tool_at;
    while (*word && strcmp(*word, "--preset") != 0 && !starts_with(*word, "--preset="))
        word++;
    return project->tool == TOOL_CTEST && *word;
}

static string_list read_changes(FILE *printed)
{
    string_list before = {0}, changes = {0};
    SCOPED char *entry = NULL;
    size_t room = 0;
    while (getdelim(&entry, &room, '\0', printed) > 1)
        string_list_add_copy(&before, entry);
    while (getdelim(&entry, &room, '\0', printed) > 1)
        if (!string_list_has(&before, entry) && !text_matches(NULL, entry, "^(RIFFLE_[A-Z_]*|_|SHLVL|PWD)="))
            string_list_add_copy(&changes, entry);
    string_list_free(&before);
    return changes;
}

string_list presets_find_settings(const test_project *project, const sweep_options *options, sweep_store *store,
                                  problem *found)
{
    string_list settings = {0};
    if (!names_preset(project))
        return settings;
    /* The words before ctest stay outside, so that what they set does not pass for the preset's. */
    SCOPED LIST(char *) command = {0};
    for (size_t i = 0; project->command[i]; i++) {
        char *const shell[] = {"sh", "-c", (char *)script, "sh"};
        for (size_t k = 0; i == project->tool_at && k < COUNT_OF(shell); k++)
            LIST_ADD(command, shell[k]);
        LIST_ADD(command, project->command[i]);
    }
    LIST_ADD(command, NULL);
    lone_program asker;
    run asked = {0};
    if (lone_program_open(&asker, options, command.items, store, found) &&
        lone_program_run(&asker, &asked, RIFFLE_CONFIG_BASELINE, found)) {
        const run_output *printed = LIST_FIND(each, asked.outputs, each->kind == OUTPUT_STDOUT);
        FILE *text =
            asked.outcome == RUN_OK && printed ? object_open(&asker.store, &printed->values, NULL) : NULL;
        if (text) {
            settings = read_changes(text);
            fclose(text);
        } else {
            problem_set(found, "cannot learn the environment of ctest's preset: it %s",
                        asked.message ?: "prints none");
        }
    }
    run_free(&asked);
    lone_program_close(&asker);
    return settings;
}
