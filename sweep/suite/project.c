#include "sweep/suite/project.h"

#include "common/command/installed.h"
#include "interposer/abi/view_format.h"
#include "sweep/model/bit_set.h"
#include "sweep/suite/lone_run.h"
#include "sweep/suite/modifications.h"
#include "sweep/suite/presets.h"

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME_IN_ID = 48 };

bool project_open(test_project *project, char *const *command, problem *found)
{
    *project = (test_project){.command = command};
    for (; command[project->tool_at]; project->tool_at++) {
        const char *word = command[project->tool_at];
        if (text_matches(NULL, word, "(^|/)ctest3?$"))
            return true;
        if (!text_matches(NULL, word, "(^|/|^-m)py\\.?test(-[0-9.]+)?$"))
            continue;
        project->tool = TOOL_PYTEST;
        char *plugin = installed_find("lib/riffle/python/riffle_pytest.py", found);
        project->plugin_folder = plugin ? dirname(plugin) : NULL;
        return plugin;
    }
    return problem_set(found, "a suite's command is ctest or pytest, with their arguments; sweep any other "
                              "with 'riffle run --self-checking'");
}

void project_close(test_project *project)
{
    free(project->plugin_folder);
    test_list_free(&project->list);
    string_list_free(&project->preset_settings);
}

static void add_words(string_list *command, char *const *words, size_t most)
{
    for (size_t i = 0; i < most && words[i]; i++)
        string_list_add_copy(command, words[i]);
}

/* The user's own command, with riffle's plugin. That learns from `order` what to do. */
static void add_pytest(string_list *command, const test_project *project, const char *order)
{
    static const char setting[] = "PYTHONPATH=";
    const char *path = getenv("PYTHONPATH"), *plugins = getenv("PYTEST_PLUGINS");
    string_list_add_copy(command, "env");
    LIST_ADD(*command,
             format_text("%s%s%s%s", setting, path ?: "", path && *path ? ":" : "", project->plugin_folder));
    LIST_ADD(*command,
             format_text("PYTEST_PLUGINS=riffle_pytest%s%s", plugins && *plugins ? "," : "", plugins ?: ""));
    string_list_add_copy(command, order);
    for (size_t i = 0; project->command[i]; i++) {
        const char *word = project->command[i];
        bool sets_path = i < project->tool_at && starts_with(word, setting);
        LIST_ADD(*command, sets_path ? format_text("%s:%s", word, project->plugin_folder) : copy_text(word));
    }
}

static string_list listing_command(const test_project *project, const char *ctest_option)
{
    string_list command = {0};
    if (project->tool == TOOL_PYTEST) {
        add_pytest(&command, project, "PYTEST_RIFFLE_TEST=");
    } else {
        add_words(&command, project->command, SIZE_MAX);
        string_list_add_copy(&command, ctest_option);
    }
    LIST_ADD(command, NULL);
    return command;
}

static uint64_t add_text_to_stamp(uint64_t stamp, const char *text)
{
    return riffle_mix(stamp, riffle_view_key(text));
}

static uint64_t add_files_to_stamp(uint64_t stamp, const string_list *paths)
{
    FOR_EACH(path, *paths) {
        struct stat status;
        stamp = add_text_to_stamp(stamp, *path ?: "");
        if (*path && stat(*path, &status) == 0 && S_ISREG(status.st_mode))
            stamp = riffle_mix(riffle_mix(stamp, (uint64_t)status.st_size),
                               (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec);
    }
    return stamp;
}

typedef void list_reader(test_project *project, const run *listed, FILE *text, problem *found);

static void read_list(test_project *project, const run *listed, FILE *text, problem *found)
{
    problem trouble = {0};
    /* Asked for JSON, ctest keeps most of its errors to itself. */
    bool is_silent = project->tool == TOOL_CTEST && !*listed->errors.text;
    if (listed->outcome == RUN_OK)
        test_list_read(&project->list, text, &trouble);
    else
        problem_set(&trouble, "it %s%s", listed->message, is_silent ? "; run it with -N to see why" : "");
    if (trouble.status)
        problem_set(found, "cannot list the tests of %s: %s", project->command[project->tool_at],
                    trouble.message);
}

/* Only its list for people has the tests that need a configuration, which ctest itself counts as failed. */
static void check_total(test_project *project, const run *listed, FILE *text, problem *found)
{
    static const char label[] = "Total Tests: ";
    SCOPED char *line = NULL;
    uint64_t total = 0;
    for (size_t room = 0; listed->outcome == RUN_OK && getline(&line, &room, text) > 0;)
        total = starts_with(line, label) ? strtoull(line + strlen(label), NULL, 10) : total;
    if (total > project->list.tests.count)
        problem_set(found,
                    "%" PRIu64 " of ctest's %" PRIu64
                    " tests cannot run in this configuration; name the one that was built, as with -C Release",
                    total - project->list.tests.count, total);
}

static void run_lister(test_project *project, const char *ctest_option, list_reader *read_text,
                       const sweep_options *options, sweep_store *store, problem *found)
{
    string_list command = listing_command(project, ctest_option);
    lone_program lister;
    run listed = {0};
    if (lone_program_open(&lister, options, command.items, store, found) &&
        lone_program_run(&lister, &listed, RIFFLE_CONFIG_BASELINE, found)) {
        const run_output *printed = LIST_FIND(each, listed.outputs, each->kind == OUTPUT_STDOUT);
        if (printed) {
            FILE *text = object_open(&lister.store, &printed->values, NULL);
            read_text(project, &listed, text, found);
            fclose(text);
        } else {
            problem_set(found, "the command that lists the tests has run RIFFLE_TRIALS");
        }
    }
    run_free(&listed);
    lone_program_close(&lister);
    string_list_free(&command);
}

bool project_list_tests(test_project *project, const sweep_options *options, sweep_store *store, problem *found)
{
    run_lister(project, "--show-only=json-v1", read_list, options, store, found);
    if (project->tool == TOOL_CTEST && !found->status)
        run_lister(project, "--show-only=human", check_total, options, store, found);
    project->stamp = add_files_to_stamp(0, &project->list.sources);
    if (project->list.tests.count == 0)
        problem_set(found, "%s lists no tests; check its filters%s", project->command[project->tool_at],
                    project->tool == TOOL_CTEST ? ", and start it in the build folder or give it --test-dir"
                                                : "");
    if (!found->status)
        project->preset_settings = presets_find_settings(project, options, store, found);
    return !found->status;
}

/* The end of the name, which says most, and a key that keeps it apart from any other. */
static char *make_id(const char *name, uint64_t key)
{
    size_t length = strlen(name);
    SCOPED char *plain = copy_text(name + (length > LONGEST_NAME_IN_ID ? length - LONGEST_NAME_IN_ID : 0));
    for (char *each = plain; *each; each++)
        *each = isalnum((uint8_t)*each) ? *each : '_';
    return format_text("%s-%012" PRIx64, plain, key >> 16);
}

test_result_list project_name_tests(const test_project *project)
{
    test_result_list results = {0};
    SCOPED key_list keys = {0};
    FOR_EACH(test, project->list.tests) {
        /* Tests in different folders may share a name. */
        uint64_t key = riffle_view_key(test->name);
        while (LIST_FIND(taken, keys, *taken == key))
            key = riffle_mix(key, 1);
        LIST_ADD(keys, key);
        LIST_ADD(results, (test_result){printable(test->name, strlen(test->name)), make_id(test->name, key),
                                        .status = TEST_NOT_RUN, .ruling.verdict = VERDICT_UNTESTED});
    }
    return results;
}

bool project_excuses(const test_project *project, const listed_test *test, test_result *result)
{
    const char *folder = test_property_value(test, "WORKING_DIRECTORY") ?: ".",
               *error = test_property_value(test, "COLLECTION_ERROR");
    if (test_property_value(test, "DISABLED"))
        test_set_untested(result, TEST_SKIPPED, copy_text("it is disabled"));
    else if (error)
        test_set_untested(result, TEST_BROKEN, printable(error, strlen(error)));
    else if (project->tool == TOOL_CTEST && test->command.count == 0)
        test_set_untested(result, TEST_BROKEN, copy_text("ctest does not find its program; is it built?"));
    /* A fixture may yet make them. */
    if (result->status != TEST_NOT_RUN || test_property_value(test, "DEPENDS"))
        return result->status != TEST_NOT_RUN;
    FOR_EACH(file, test_property_values(test, "REQUIRED_FILES")) {
        SCOPED char *path = **file == '/' ? copy_text(*file) : format_text("%s/%s", folder, *file),
                    *shown = printable(*file, strlen(*file));
        if (access(path, F_OK) != 0)
            test_set_untested(result, TEST_BROKEN, format_text("it requires the missing file %s", shown));
    }
    return result->status != TEST_NOT_RUN;
}

static bool is_working_directory(const char *folder)
{
    SCOPED char *real = realpath(folder, NULL), *here = realpath(".", NULL);
    return real && is_same_text(real, here);
}

static void add_test_alone(string_list *command, const test_project *project, const listed_test *test)
{
    if (project->tool == TOOL_PYTEST) {
        SCOPED char *order = format_text("PYTEST_RIFFLE_TEST=%s", test_property_value(test, "SELECTOR") ?: "");
        add_pytest(command, project, order);
        return;
    }
    add_words(command, project->command, project->tool_at);
    const char *folder = test_property_value(test, "WORKING_DIRECTORY");
    string_list settings = {0};
    if (folder && !is_working_directory(folder))
        add_words(&settings, (char *[]){"-C", (char *)folder, NULL}, SIZE_MAX);
    string_list variables = {0}, own = test_property_values(test, "ENVIRONMENT");
    string_list_add_copies(&variables, &project->preset_settings);
    string_list_add_copies(&variables, &own);
    modifications_add(&settings, variables, test_property_values(test, "ENVIRONMENT_MODIFICATION"));
    string_list_free(&variables);
    if (settings.count > 0)
        string_list_add_copy(command, "env");
    string_list_add_copies(command, &settings);
    /* env would take such a path for one more variable. */
    if (settings.count > 0 && strchr(test->command.items[0], '='))
        add_words(command, (char *[]){"sh", "-c", "exec \"$0\" \"$@\"", NULL}, SIZE_MAX);
    string_list_add_copies(command, &test->command);
    string_list_free(&settings);
}

static bool sets_up(const listed_test *other, const listed_test *test)
{
    string_list provided = test_property_values(other, "FIXTURES_SETUP");
    return LIST_FIND(fixture, test_property_values(test, "FIXTURES_REQUIRED"),
                     string_list_has(&provided, *fixture));
}

static bool precedes(const listed_test *other, const listed_test *test)
{
    string_list named = test_property_values(test, "DEPENDS");
    return string_list_has(&named, other->name);
}

/* Its exit status alone says whether it has passed. */
static bool is_plainly_judged(const listed_test *test)
{
    return !LIST_FIND(each, test->properties,
                      each->values.count > 0 &&
                          word_is_in(each->name, "WILL_FAIL PASS_REGULAR_EXPRESSION SKIP_RETURN_CODE "
                                                 "SKIP_REGULAR_EXPRESSION"));
}

typedef struct {
    const test_project *project;
    bool with_predecessors;
    bit_set met;
    string_list command;
} chain;

/* Each comes after all that it needs itself. One step of setting up may depend on another. */
static void add_what_comes_first(chain *made, const listed_test *test)
{
    const test_list *list = &made->project->list;
    bit_set_add(&made->met, (size_t)(test - list->tests.items));
    if (!test_property_value(test, "DEPENDS") && !test_property_value(test, "FIXTURES_REQUIRED"))
        return;
    FOR_EACH(other, list->tests) {
        bool is_fixture =
            sets_up(other, test) || (precedes(other, test) && test_property_value(test, "FIXTURES_SETUP") &&
                                     test_property_value(other, "FIXTURES_SETUP"));
        if (!(is_fixture || (made->with_predecessors && precedes(other, test))) ||
            bit_set_has(&made->met, (size_t)(other - list->tests.items)) || other->command.count == 0 ||
            test_property_value(other, "DISABLED"))
            continue;
        add_what_comes_first(made, other);
        string_list alone = {0};
        add_test_alone(&alone, made->project, other);
        LIST_ADD(made->command, installed_path("bin/riffle"));
        string_list_add_copy(&made->command,
                             is_fixture && is_plainly_judged(other) ? "fixture" : "predecessor");
        LIST_ADD(made->command, format_text("%zu", alone.count));
        string_list_add_copies(&made->command, &alone);
        string_list_free(&alone);
    }
}

string_list project_command(const test_project *project, const listed_test *test, bool with_predecessors)
{
    chain made = {project, .with_predecessors = with_predecessors};
    add_what_comes_first(&made, test);
    add_test_alone(&made.command, project, test);
    LIST_ADD(made.command, NULL);
    free(made.met.items);
    return made.command;
}

bool project_has_predecessors(const test_project *project, const listed_test *test)
{
    return LIST_FIND(other, project->list.tests, precedes(other, test) && !sets_up(other, test));
}

double project_timeout(const test_project *project, const listed_test *test)
{
    const char *seconds = test_property_value(test, "TIMEOUT");
    for (char *const *word = project->command + project->tool_at; !seconds && *word; word++)
        if (strcmp(*word, "--timeout") == 0 || starts_with(*word, "--timeout="))
            seconds = strchr(*word, '=') ? strchr(*word, '=') + 1 : word[1];
    return seconds ? strtod(seconds, NULL) : 0;
}

uint64_t project_stamp(const test_project *project, const listed_test *test, const test_profile *profile)
{
    uint64_t stamp = project->stamp;
    FOR_EACH(property, test->properties)
        if (strcmp(property->name, "COST") != 0)
            stamp = add_files_to_stamp(add_text_to_stamp(stamp, property->name), &property->values);
    if (project->tool == TOOL_PYTEST || test->command.count > 0) {
        string_list command = project_command(project, test, profile->needs_predecessors);
        stamp = add_files_to_stamp(stamp, &command);
        string_list_free(&command);
    }
    return add_files_to_stamp(stamp, &profile->files);
}
