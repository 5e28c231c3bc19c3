/* A stored suite. It is a sweep's directory with no runs of its own: suite.json names the tests, and tests/ has
 * a result for each, beside its sweep. Failures are kept in the store. */
#ifndef RIFFLE_STORE_SUITES_H
#define RIFFLE_STORE_SUITES_H

#include "sweep/model/suite.h"
#include "sweep/store/store.h"

#include <stdio.h>

enum { SUITE_FORMAT = 1 };

/* Only their names and ids. */
void store_save_suite(sweep_store *store, const test_result_list *tests);

/* Each test, with its result where it has one, and a light profile. The caller frees them either way. */
void store_load_suite(sweep_store *store, test_result_list *tests);

void store_save_test(sweep_store *store, const test_result *test);

/* Replaces `test` with the stored result of its id. False where there is none. */
bool store_load_test(sweep_store *store, test_result *test);

/* The folder of its sweep, as the user would write it. The caller frees it. */
char *store_test_folder(const sweep_store *store, const test_result *test);

/* Removes its sweep and its result. */
void store_drop_test(sweep_store *store, const test_result *test);

void store_save_suite_summary(sweep_store *store, const suite_summary *suite);
void suite_print_json(FILE *out, const suite_summary *suite);

#endif
