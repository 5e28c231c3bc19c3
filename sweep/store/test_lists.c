#include "sweep/store/test_lists.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void add_values(string_list *values, const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        add_values(values, json_array_get(json, i));
    if (json_is_string(json))
        string_list_add_copy(values, json_string_value(json));
    else if (json_is_number(json))
        LIST_ADD(*values, format_text("%.17g", json_number_value(json)));
    else if (json_is_true(json))
        string_list_add_copy(values, "true");
}

static char *name_of(const json_t *json)
{
    return copy_text(json_string_value(json_object_get(json, "name")) ?: "");
}

static listed_test read_test(const json_t *json)
{
    listed_test test = {.name = name_of(json)};
    add_values(&test.command, json_object_get(json, "command"));
    const json_t *properties = json_object_get(json, "properties");
    for (size_t i = 0; i < json_array_size(properties); i++) {
        test_property property = {.name = name_of(json_array_get(properties, i))};
        add_values(&property.values, json_object_get(json_array_get(properties, i), "value"));
        LIST_ADD(test.properties, property);
    }
    return test;
}

bool test_list_read(test_list *list, FILE *printed, problem *found)
{
    *list = (test_list){0};
    int32_t next;
    while ((next = fgetc(printed)) != '{' && next != EOF)
        while (next != '\n' && next != EOF)
            next = fgetc(printed);
    ungetc(next, printed);
    json_error_t error;
    json_t *json = json_loadf(printed, JSON_DISABLE_EOF_CHECK, &error);
    const json_t *tests = json_object_get(json, "tests");
    if (!json_is_array(tests))
        problem_set(found, "it printed no list of tests%s%s", json ? "" : ": ", json ? "" : error.text);
    for (size_t i = 0; i < json_array_size(tests); i++)
        LIST_ADD(list->tests, read_test(json_array_get(tests, i)));
    add_values(&list->sources, json_object_get(json, "sources"));
    json_decref(json);
    return !found->status;
}

void test_list_free(test_list *list)
{
    FOR_EACH(test, list->tests) {
        FOR_EACH(property, test->properties) {
            free(property->name);
            string_list_free(&property->values);
        }
        free(test->properties.items);
        string_list_free(&test->command);
        free(test->name);
    }
    free(list->tests.items);
    string_list_free(&list->sources);
}

string_list test_property_values(const listed_test *test, const char *name)
{
    const test_property *found = LIST_FIND(each, test->properties, strcmp(each->name, name) == 0);
    return found ? found->values : (string_list){0};
}

const char *test_property_value(const listed_test *test, const char *name)
{
    string_list values = test_property_values(test, name);
    return values.count > 0 ? values.items[0] : NULL;
}
