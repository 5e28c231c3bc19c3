#include "sweep/store/suites.h"

#include "common/base/version.h"
#include "common/command/trees.h"
#include "sweep/store/forms.h"

#include <string.h>

static const json_form verdict_form = {FORM_NAME, sizeof(verdict), VERDICT_UNTESTED + 1,
                                       .name_of = verdict_name};
static const json_form key_form = {FORM_HEX, .size = sizeof(uint64_t)};

static const json_field ruling_fields[] = {
    FIELD_AS(ruling, "verdict", verdict, &verdict_form),
    FIELD_AS(ruling, "decided_by", ground, NAME_BY(ruling_ground_name, GROUNDS)),
    FIELD(ruling, "within_tolerance", is_tolerated, 0),
};

static const json_field finding_fields[] = {
    FIELD_AS(test_finding, NULL, place, &place_form),
    FIELD_AS(test_finding, "cause", cause, NAME_BY(cause_name, CAUSES)),
    FIELD(test_finding, "text", text, 0),
    FIELD(test_finding, "passes", passes, 0),
};

static const json_field name_fields[] = {
    FIELD(test_result, "name", name, 0),
    FIELD(test_result, "id", id, 0),
};

static const json_field published_fields[] = {
    {.form = RECORD_OF(test_result, name_fields)},
    FIELD_AS(test_result, NULL, ruling, RECORD_OF(ruling, ruling_fields)),
    FIELD_AS(test_result, "status", status, NAME_BY(test_status_name, TEST_STATUSES)),
    FIELD(test_result, "detail", detail, NULL_IF_ZERO),
    FIELD(test_result, "gaps", gaps, 0),
    FIELD(test_result, "worst", worst, NULL_IF_ZERO),
    FIELD(test_result, "replay", replay, NULL_IF_ZERO),
    FIELD(test_result, "command", command, NULL_IF_ZERO),
    FIELD(test_result, "dir", dir, NULL_IF_ZERO),
    FIELD(test_result, "total_runs", runs, 0),
    FIELD(test_result, "confidence", confidence, 0),
    FIELD(test_result, "cut_short", is_cut_short, 0),
    FIELD_AS(test_result, "culprits", findings, LIST_OF(RECORD_OF(test_finding, finding_fields))),
};

static const json_field profile_fields[] = {
    FIELD(test_profile, "seconds", seconds, 0),
    FIELD(test_profile, "peak_memory", peak_memory, 0),
    FIELD(test_profile, "runs", runs, 0),
    FIELD(test_profile, "saw", saw, 0),
    FIELD(test_profile, "ranks", ranks, 0),
    FIELD(test_profile, "needs_predecessors", needs_predecessors, 0),
    FIELD_AS(test_profile, "sites", sites, LIST_OF(&key_form)),
    FIELD_AS(test_profile, "coverage", coverage, &coverage_form),
    FIELD(test_profile, "files", files, 0),
    FIELD_AS(test_profile, "stamp", stamp, &key_form),
};

static const json_field stored_fields[] = {
    {.form = RECORD_OF(test_result, published_fields)},
    FIELD(test_result, "seconds", seconds, 0),
    FIELD(test_result, "blamed", is_blamed, 0),
    FIELD(test_result, "allow_gaps", allows_gaps, 0),
    FIELD_AS(test_result, "rules", rules, &key_form),
    FIELD_AS(test_result, "first_run", profile, RECORD_OF(test_profile, profile_fields)),
};
static const json_form stored_form = RECORD_FORM(test_result, stored_fields);

typedef struct {
    uint32_t format;
    test_result_list tests;
} suite_index;

static bool is_known_format(const void *index)
{
    return ((const suite_index *)index)->format == SUITE_FORMAT;
}

static const json_field index_fields[] = {
    FIELD(suite_index, "riffle_suite", format, 0),
    FIELD_AS(suite_index, "tests", tests, LIST_OF(RECORD_OF(test_result, name_fields)),
             .applies = is_known_format),
};

static bool has_gate(const void *suite)
{
    return ((const suite_summary *)suite)->gate.file;
}

static const json_field summary_fields[] = {
    FIELD_AS(suite_summary, NULL, ruling, RECORD_OF(ruling, ruling_fields)),
    FIELD(suite_summary, "detail", detail, 0),
    FIELD(suite_summary, "complete", is_complete, 0),
    FIELD(suite_summary, "total_runs", total_runs, 0),
    FIELD_AS(suite_summary, "tests", tests, LIST_OF(RECORD_OF(test_result, published_fields))),
    FIELD_AS(suite_summary, "unexercised", coverage.unexercised, &unexercised_form),
    FIELD_AS(suite_summary, "findings", gate.findings, &findings_form, .applies = has_gate),
};

void store_save_suite(sweep_store *store, const test_result_list *tests)
{
    store_make_directory(store, store_path(store, STORE_TESTS));
    form_save(store, RECORD_OF(suite_index, index_fields), &(suite_index){SUITE_FORMAT, *tests},
              store_path(store, STORE_SUITE));
}

void store_load_suite(sweep_store *store, test_result_list *tests)
{
    suite_index index = {0};
    if (form_load(store, RECORD_OF(suite_index, index_fields), &index, store_path(store, STORE_SUITE)) &&
        index.format != SUITE_FORMAT)
        store_fail(store, "'%s' holds a suite of format %u, from a newer riffle", store->shown_name,
                   index.format);
    *tests = index.tests;
    FOR_EACH(test, *tests) {
        if (!store_check(store, NULL))
            return;
        if (!text_matches(NULL, test->id, "^" STORE_TEST_ID "$"))
            store_fail(store, "%s/" STORE_SUITE " is damaged: a test's id is not riffle's", store->shown_name);
        else if (!store_load_test(store, test))
            test_set_untested(test, TEST_NOT_RUN, NULL);
        test_profile_lighten(&test->profile);
    }
}

void store_save_test(sweep_store *store, const test_result *test)
{
    form_save(store, &stored_form, test, store_path(store, STORE_TESTS "/%s.json", test->id));
}

bool store_load_test(sweep_store *store, test_result *test)
{
    test_result stored = {0};
    if (!form_load(store, &stored_form, &stored, store_path(store, STORE_TESTS "/%s.json", test->id))) {
        test_result_free(&stored);
        return false;
    }
    /* The directory may have moved. */
    free(stored.id);
    stored.id = copy_text(test->id);
    if (stored.dir) {
        SCOPED char *folder = store_test_folder(store, test);
        free(stored.dir);
        stored.dir = printable(folder, strlen(folder));
    }
    test_result_free(test);
    *test = stored;
    return true;
}

char *store_test_folder(const sweep_store *store, const test_result *test)
{
    const char *top = store->shown_name;
    return format_text("%s%s" STORE_TESTS "/%s", top, top[strlen(top) - 1] == '/' ? "" : "/", test->id);
}

void store_drop_test(sweep_store *store, const test_result *test)
{
    SCOPED char *result = store_path(store, STORE_TESTS "/%s.json", test->id),
                *folder = store_path(store, STORE_TESTS "/%s", test->id);
    remove_tree(result);
    remove_tree(folder);
}

static json_t *publish(const suite_summary *suite)
{
    json_t *json = need(json_pack("{si}", "format", RIFFLE_JSON_FORMAT));
    json_object_update_new(json, form_write(RECORD_OF(suite_summary, summary_fields), suite, STORE_FORMAT));
    json_object_set_new(json, "sweep", form_write(&description_form, suite->description, STORE_FORMAT));
    json_object_del(json_object_get(json, "sweep"), "started");
    return json;
}

void store_save_suite_summary(sweep_store *store, const suite_summary *suite)
{
    store_save_json(store, publish(suite), store_path(store, "summary.json"));
}

void suite_print_json(FILE *out, const suite_summary *suite)
{
    json_t *json = publish(suite);
    json_dumpf(json, out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(json);
}
