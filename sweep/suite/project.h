/* A project's tests, as its own tool lists them, and the plain command that runs each one alone. */
#ifndef RIFFLE_SUITE_PROJECT_H
#define RIFFLE_SUITE_PROJECT_H

#include "sweep/model/suite.h"
#include "sweep/store/store.h"
#include "sweep/store/test_lists.h"

typedef enum { TOOL_CTEST, TOOL_PYTEST } test_tool;

typedef struct {
    test_tool tool;
    char *const *command; /* the user's */
    size_t tool_at;       /* the words before it, such as `env A=1`, come before each test too */
    char *plugin_folder;  /* for pytest */
    test_list list;
    string_list preset_settings; /* for every test, below its own */
    uint64_t stamp;              /* of the list's sources */
} test_project;

/* Finds the tool in the command, and runs nothing. Close it either way. */
bool project_open(test_project *project, char *const *command, problem *found);
void project_close(test_project *project);

/* Asks the tool, in a private view of the files. It is a problem where there is no test. */
bool project_list_tests(test_project *project, const sweep_options *options, sweep_store *store,
                        problem *found);

/* For each listed test, in order, a result with its name and id that says it has not run. */
test_result_list project_name_tests(const test_project *project);

/* Sets the result of a test that the tool itself would not start. False for any other. */
bool project_excuses(const test_project *project, const listed_test *test, test_result *result);

/* The test after its fixtures, and maybe after the tests that it DEPENDS on. It ends with a NULL. */
string_list project_command(const test_project *project, const listed_test *test, bool with_predecessors);

/* Whether it DEPENDS on any test beside its fixtures. */
bool project_has_predecessors(const test_project *project, const listed_test *test);

/* The time that the tool would give it; 0 where nothing says. */
double project_timeout(const test_project *project, const listed_test *test);

/* It changes with the test's definition, and with the size or time of any file that it names or has loaded. */
uint64_t project_stamp(const test_project *project, const listed_test *test, const test_profile *profile);

#endif
