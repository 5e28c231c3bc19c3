/* Runs as they are written, read by another process's store, and refused. */
#include "sweep/store/json_form.h"
#include "sweep/store/runs.h"
#include "tests/sweep/compare/simulation.h"

#define DIGEST "0123456789abcdef0123456789abcdef"

static run_output sum = {OUTPUT_SUM, "mass", TYPE_F64, {DIGEST}, .exact = {DIGEST}};
static race witnessed = {{UINT64_MAX, 1},
                         .accesses = {{{0}, 4, .writes = true}, {{"a.c", 7, "f"}, 4, .is_atomic = true}}};
static const run example = {.token = {RIFFLE_CONFIG_BASELINE, .team = 8, .seed = UINT64_MAX},
                            .index = 3,
                            .clock = {1000, -10},
                            .outcome = RUN_TIMED_OUT,
                            .message = "hangs",
                            .saw = RIFFLE_SAW_RUNTIME | RIFFLE_SAW_SHARED_NAME,
                            .cost = {.seconds = 0.5, .peak_memory = UINT64_C(1) << 40},
                            .outputs = {&sum, 1},
                            .readings = UINT32_MAX,
                            .races = {&witnessed, 1}};

static void join(sweep_store *other, simulation *sweep)
{
    *other = (sweep_store){0};
    assert_true(store_join(other, sweep->store.root));
}

SIMULATION(another_store_reads_what_was_written)
{
    store_add_run(&sweep->store, &example);
    sweep_store other;
    join(&other, sweep);
    assert_true(store_load_runs(&other));
    assert_null(store_find_run(&other, RIFFLE_CONFIG_BASELINE, 2));
    const run *read = store_find_run(&other, RIFFLE_CONFIG_BASELINE, 3);
    assert_true(read->token.seed == UINT64_MAX && read->clock.nudge == -10 && read->readings == UINT32_MAX);
    assert_true(read->outcome == RUN_TIMED_OUT && read->saw == example.saw);
    assert_memory_equal(&read->cost, &example.cost, sizeof example.cost);
    assert_string_equal(read->outputs.items->exact.text, DIGEST);
    const race_access *accesses = read->races.items->accesses;
    assert_true(race_is_in(read->races.items, UINT64_MAX) && accesses[0].writes && accesses[1].is_atomic);
    assert_null(accesses[0].place.function);
    assert_string_equal(accesses[1].place.file, "a.c");
    store_close(&other);
}

SIMULATION(a_run_is_read_again_only_once_it_was_replaced)
{
    const run *written = store_add_run(&sweep->store, &example);
    assert_true(store_load_runs(&sweep->store));
    assert_ptr_equal(store_find_run(&sweep->store, RIFFLE_CONFIG_BASELINE, 3), written);

    sweep_store other;
    join(&other, sweep);
    run again = example;
    again.outcome = RUN_OK;
    store_add_run(&other, &again);
    store_close(&other);
    assert_true(store_load_runs(&sweep->store));
    assert_int_equal(store_find_run(&sweep->store, RIFFLE_CONFIG_BASELINE, 3)->outcome, RUN_OK);
    assert_string_equal(written->message, "hangs");
}

/* Without a `value`, the key is removed. */
static problem load_changed(simulation *sweep, const char *key, const char *value, uint32_t format)
{
    store_add_run(&sweep->store, &example);
    char *path = store_path(&sweep->store, "runs/baseline-0003/run.json");
    json_t *json = store_read_json(&sweep->store, path);
    assert_int_equal(value ? json_object_set_new(json, key, json_loads(value, JSON_DECODE_ANY, NULL))
                           : json_object_del(json, key),
                     0);
    store_save_json(&sweep->store, json, path);
    sweep_store other;
    join(&other, sweep);
    other.format = format;
    store_load_runs(&other);
    problem found = other.failure;
    store_close(&other);
    return found;
}

SIMULATION(a_wrong_field_is_named_with_its_file)
{
    static const char *const rows[][3] = {
        {"team", NULL, "\"team\" is missing"},
        {"message", NULL, "\"message\" is missing"},
        {"gaps", NULL, "\"gaps\" is missing"},
        {"team", "\"8\"", "\"team\" has the wrong type"},
        {"team", "-1", "\"team\" has"},
        {"trial", "0", "\"trial\" has"},
        {"seconds", "null", "\"seconds\" has"},
        {"outcome", "\"fine\"", "\"outcome\" has"},
        {"saw", "[\"runtime\", \"ghost\"]", "\"saw\" has"},
        {"token", "\"r1-loop\"", "\"token\" has"},
        {"stderr", "\"../sweep.json\"", "\"stderr\" has"},
        {"notes", "[\"fine\", 2]", "\"notes[1]\" has"},
        {"process", "{\"seconds\": 1}", "\"process.cpu_seconds\" is missing"},
        {"outputs", "[{\"kind\": \"file\", \"name\": \"a\", \"type\": \"f17\"}]", "\"outputs[0].type\" has"},
        {"races", "[{\"sites\": [\"1\"]}]", "\"races[0].sites\" has"},
        {"orders", "[{\"kind\": \"loop\", \"site\": \"a\", \"n\": 0}]", "\"orders\" has"},
        {"index", "4", "\"index\" has"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        problem found = load_changed(sweep, rows[i][0], rows[i][1], STORE_FORMAT);
        if (!strstr(found.message, "runs/baseline-0003/run.json is damaged") ||
            !strstr(found.message, rows[i][2]))
            fail_msg("expected %s, and got '%s'", rows[i][2], found.message);
    }
}

SIMULATION(format_1_may_lack_what_came_later_and_any_format_may_have_more)
{
    assert_int_equal(load_changed(sweep, "gaps", NULL, 1).status, 0);
    assert_int_equal(load_changed(sweep, "kernels", NULL, 1).status, 0);
    assert_int_equal(load_changed(sweep, "kernels", "3", 1).status, EXIT_ERROR);
    assert_int_equal(load_changed(sweep, "notes", NULL, 1).status, EXIT_ERROR);
    assert_int_equal(load_changed(sweep, "colour", "3", STORE_FORMAT).status, 0);
}

SIMULATION(after_a_failure_no_run_is_written_and_the_first_cause_is_kept)
{
    object_writer absent = object_hold(&sweep->store, "/absent");
    object_end(&absent);
    store_add_run(&sweep->store, &example);
    problem found = {0};
    assert_false(store_check(&sweep->store, &found));
    assert_string_equal(found.message, "cannot read /absent: No such file or directory");
    sweep_store other;
    join(&other, sweep);
    assert_true(store_load_runs(&other));
    assert_null(store_find_run(&other, RIFFLE_CONFIG_BASELINE, 3));
    store_close(&other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_simulated(another_store_reads_what_was_written),
        cmocka_unit_test_simulated(a_run_is_read_again_only_once_it_was_replaced),
        cmocka_unit_test_simulated(a_wrong_field_is_named_with_its_file),
        cmocka_unit_test_simulated(format_1_may_lack_what_came_later_and_any_format_may_have_more),
        cmocka_unit_test_simulated(after_a_failure_no_run_is_written_and_the_first_cause_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
