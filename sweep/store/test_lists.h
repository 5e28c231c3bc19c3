/* Reads a list of tests in the JSON of `ctest --show-only=json-v1`, which riffle's plugin for pytest writes
 * too. */
#ifndef RIFFLE_STORE_TEST_LISTS_H
#define RIFFLE_STORE_TEST_LISTS_H

#include "common/base/problem.h"

#include <stdio.h>

/* A number or a flag is one value, as text. A flag that is false has none. */
typedef struct {
    char *name;
    string_list values;
} test_property;

typedef struct {
    char *name;
    string_list command; /* empty where the tool has found none */
    LIST(test_property) properties;
} listed_test;

typedef struct {
    LIST(listed_test) tests;
    string_list sources; /* files that all tests may depend on, and that no run shows */
} test_list;

/* Lines before the list are passed over. The caller frees the list either way. */
bool test_list_read(test_list *list, FILE *printed, problem *found);
void test_list_free(test_list *list);

/* Empty where the test lacks it. The second gives its first value, or NULL. */
string_list test_property_values(const listed_test *test, const char *name);
const char *test_property_value(const listed_test *test, const char *name);

#endif
