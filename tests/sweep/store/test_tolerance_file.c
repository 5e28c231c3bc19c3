#include "sweep/store/tolerance_file.h"
#include "tests/unit.h"

#include <string.h>

#define FILE_OF(entries) "{\"riffle_tolerances\": 1, \"quantities\": [" entries "]}"

static tolerance_list parse(const char *text, problem *found)
{
    tolerance_list list = {0};
    FILE *file = fmemopen((char *)text, strlen(text), "r");
    bool is_read = tolerance_file_parse(&list, file, "t.json", found);
    assert_int_equal(is_read, !found->status);
    fclose(file);
    return list;
}

static double relative_of(const tolerance_list *list, const char *output, const char *name)
{
    const tolerance_entry *entry = tolerance_list_find(list, output, name);
    return entry ? entry->allowed.relative : -2;
}

TEST(a_quantitys_own_entry_comes_first_and_then_the_first_that_selects_it)
{
    tolerance_list list = parse(FILE_OF("{\"output\": \"b.h5\", \"name\": \"u\", \"relative\": 1},"
                                        "{\"outputs\": \"*.h5\", \"names\": \"grid/*\"},"
                                        "{\"output\": \"a\", \"name\": \"E[*]\", \"relative\": 2},"
                                        "{\"outputs\": \"*.h5\", \"relative\": 3},"
                                        "{\"name\": \"\\\\\", \"output\": \"//a/*,]*/\", \"relative\": 5},"
                                        "{\"name\": \"u\", \"relative\": 4, \"absolute\": null}"),
                                &(problem){0});
    assert_true(relative_of(&list, "b.h5", "u") == 1);
    assert_true(relative_of(&list, "c.h5", "grid/x/0") == -1);
    assert_true(relative_of(&list, "c.h5", "u") == 3);
    assert_true(relative_of(&list, "stdout", "u") == 4);
    assert_true(relative_of(&list, "a", "E[*]") == 2);
    assert_true(relative_of(&list, "//a/*,]*/", "\\") == 5);
    assert_true(relative_of(&list, "a", "E*") == -2);
    assert_true(relative_of(&list, "stdout", "U") == -2);
    tolerance_list_free(&list);
}

TEST(it_is_written_in_one_order_with_an_entry_on_each_line_and_reads_back_the_same)
{
    static const char written[] =
        "{\n \"riffle_tolerances\": 1,\n \"quantities\": [\n"
        "  {\"names\": \"r*\", \"absolute\": 0.30000000000000004, \"note\": \"\\\"größe\\\"\\n\"},\n"
        "  {\"output\": \"f2\", \"name\": \"\", \"type\": \"f32\", \"relative\": 0},\n"
        "  {\"output\": \"f10\", \"name\": \"\", \"relative\": 2e-14, \"absolute\": 500}\n ]\n}\n";
    const char *forms[] = {
        "\xEF\xBB\xBF{\"quantities\":[{\"absolute\":5E2,\"relative\":2.0e-14,\"name\":\"\",\"output\":\"f10\"},"
        "\r\n"
        "\t{\"output\":\"f2\",\"name\":\"\",\"type\":\"f32\",\"relative\":0},\r\n"
        "\t{\"names\":\"r*\",\"absolute\":0.30000000000000004,\"note\":\"\\\"gr\\u00f6ße\\\"\\n\"}],\r\n"
        "\"riffle_tolerances\":1.0}",
        "// ours\n{\"riffle_tolerances\": \"1\", \"quantities\": [ /* \" */\n"
        "{\"names\":\"r*\",\"absolute\":0.30000000000000004,\"note\":\"\\\"größe\\\"\\n\",},\n"
        "{\"output\":\"f10\",\"name\":\"\",\"relative\":\"2e-14\",\"absolute\":500},\n"
        "{\"output\":\"f2\",\"name\":\"\",\"type\":\"f32\",\"relative\":0}, // {\"name\": \"gone\"}\n]}",
        written};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        tolerance_list list = parse(forms[i], &(problem){0});
        char *text = tolerance_file_text(&list, NULL);
        assert_string_equal(text, written);
        free(text);
        tolerance_list_free(&list);
    }
}

TEST(each_mistake_is_named_with_its_place)
{
    static const char *const mistakes[][2] = {
        {FILE_OF("{\"name\": \"a\"}, {\"name\": \"b\", \"realtive\": 1}"), "entry 2: unknown key \"realtive\""},
        {FILE_OF("{\"name\": \"a\", \"relative\": -1e-9}"),
         "\"relative\" takes a number of 0 or more, not -1e-9"},
        {FILE_OF("{\"name\": \"a\", \"absolute\": \"tiny\"}"), "\"absolute\" takes a number"},
        {FILE_OF("{\"name\": \"a\", \"absolute\": true}"), "not true"},
        {FILE_OF("{\"name\": \"a\", \"relative\": 1e999}"), "line 1: real number overflow"},
        {FILE_OF("{\"name\": 3}"), "\"name\" takes text"},
        {FILE_OF("{\"name\": \"a\", \"type\": \"double\"}"), "\"type\" takes a type such as"},
        {FILE_OF("{\"name\": \"a\", \"type\": \"unstated\"}"), "\"type\" takes a type such as"},
        {FILE_OF("{\"name\": \"a\", \"names\": \"*\"}"), "both \"name\" and \"names\""},
        {FILE_OF("{\"relative\": 1}"), "needs an \"output\" or a \"name\""},
        {FILE_OF("1e-9"), "an entry looks like"},
        {FILE_OF("{\"output\": \"o\", \"name\": \"\\u001b\"}, {\"output\": \"o\", \"name\": \"\\u001b\"}"),
         "\"\\x1b\" of \"o\" is listed twice"},
        {FILE_OF("\n{\"name\": \"a\", \"name\": \"b\"}"), "line 2: duplicate object key"},
        {FILE_OF("\n\n{\"name\": \"a\"} {}"), "line 3: "},
        {FILE_OF("/* open"), "line 1: "},
        {"{\"riffle_tolerances\": 1, \"margin\": 3, \"quantities\": []}", "unknown key \"margin\""},
        {"{\"riffle_tolerances\": 1, \"quantities\": {}}", "as a list"},
        {"{\"riffle_tolerances\": 2, \"other\": []}", "from a newer riffle"},
        {"{\"format\": 1, \"quantities\": []}", "lacks \"riffle_tolerances\""},
        {"[]", "lacks \"riffle_tolerances\""},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        problem found = {0};
        tolerance_list list = parse(mistakes[i][0], &found);
        if (!strstr(found.message, "'t.json'") || !strstr(found.message, mistakes[i][1]))
            fail_msg("%s gave: %s", mistakes[i][0], found.message);
        tolerance_list_free(&list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quantitys_own_entry_comes_first_and_then_the_first_that_selects_it),
        cmocka_unit_test(it_is_written_in_one_order_with_an_entry_on_each_line_and_reads_back_the_same),
        cmocka_unit_test(each_mistake_is_named_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
