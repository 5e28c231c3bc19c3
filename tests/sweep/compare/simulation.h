/* Sweeps a "program" that is only a function, so that the comparison is tested with no child process. Its runs
 * are kept in a temporary store. */
#ifndef TESTS_COMPARE_SIMULATION_H
#define TESTS_COMPARE_SIMULATION_H

#include "common/command/trees.h"
#include "sweep/compare/compare.h"
#include "tests/unit.h"

enum { USUAL_TEAM = 8, FIRST_PROCESS = 70000, SIMULATED_RUNS = 7 };

typedef struct {
    struct {
        FILE *file;
        char *bytes;
        size_t size;
    } streams[8]; /* one for each output */
    run made;
    uint32_t team, process;
    bool is_planted; /* the program is to give another result */
    int64_t readings;
} simulated_run;

typedef struct {
    sweep_store store;
    char *folder;
    line_filter filter;
    tolerances allowed;
    void (*program)(simulated_run *);
    const run *unlucky; /* the one of `made` in which every number printed is also a process id; may be NULL */
    run made[16];
    run_list runs;
    reference against;
    difference found; /* by the last comparison */
} simulation;

/* The held clock, in seconds. */
static inline double read_clock(simulated_run *now)
{
    riffle_clock_setting clock = now->made.clock;
    int64_t step = clock.step ? clock.step : RIFFLE_CLOCK_USUAL_STEP, earlier = now->readings++;
    return (double)(earlier * step + (earlier > 0 ? clock.nudge : 0)) * 1e-9;
}

/* Takes the name. Open each output once. */
static inline FILE *open_output(simulated_run *now, output_kind kind, char *name, value_type type)
{
    size_t index = now->made.outputs.count;
    assert_true(index < COUNT_OF(now->streams));
    LIST_ADD(now->made.outputs, (run_output){.kind = kind, .name = name, .type = type});
    return now->streams[index].file = open_memstream(&now->streams[index].bytes, &now->streams[index].size);
}

#define STANDARD_OUTPUT(now) open_output(now, OUTPUT_STDOUT, format_text("standard output"), TYPE_TEXT)
#define STANDARD_ERROR(now) open_output(now, OUTPUT_STDERR, format_text("standard error"), TYPE_TEXT)
#define NEW_FILE(now, type, ...) open_output(now, OUTPUT_FILE, format_text(__VA_ARGS__), type)

static inline void take_numbers_for_ids(run *into, const char *text)
{
    for (digit_run digits = {0}; number_next_digits(&digits, text_whole(text));)
        LIST_ADD(into->processes, (uint32_t)digits.value);
}

static inline void add_run(simulation *sweep, run made, bool is_planted)
{
    made.index = (uint32_t)sweep->runs.count;
    made.team = made.token.team;
    simulated_run now = {
        .made = made, .team = made.team, .process = FIRST_PROCESS + 7 * made.index, .is_planted = is_planted};
    LIST_ADD(now.made.processes, now.process);
    sweep->program(&now);
    now.made.reading_count = (uint64_t)now.readings;
    now.made.readings = (uint32_t)now.readings + 1;
    for (size_t i = 0; i < now.made.outputs.count; i++) {
        fclose(now.streams[i].file);
        object_writer writer = object_begin(&sweep->store);
        object_append(&writer, now.streams[i].bytes, now.streams[i].size);
        now.made.outputs.items[i].values = object_end(&writer);
        if (sweep->unlucky == &sweep->made[made.index])
            take_numbers_for_ids(&now.made, now.streams[i].bytes);
        free(now.streams[i].bytes);
    }
    if (now.made.outputs.count > 0)
        qsort(now.made.outputs.items, now.made.outputs.count, sizeof(run_output), run_output_compare);
    assert_true(made.index < COUNT_OF(sweep->made));
    sweep->made[made.index] = now.made;
    LIST_ADD(sweep->runs, &sweep->made[made.index]);
}

static inline void forget_runs(simulation *sweep)
{
    difference_free(&sweep->found);
    sweep->found = (difference){0};
    if (sweep->runs.count > 0)
        reference_close(&sweep->against);
    for (size_t i = 0; i < sweep->runs.count; i++)
        run_free(&sweep->made[i]);
    free(sweep->runs.items);
    sweep->runs = (run_list){0};
}

/* Runs the baseline, its controls, and then two other teams. Returns how the last of them differs. */
static inline const difference *sweep_teams(simulation *sweep, void (*program)(simulated_run *),
                                            bool is_planted)
{
    static const riffle_clock_setting clocks[] = {{0},
                                                  {0},
                                                  {.step = RIFFLE_CLOCK_FAST_STEP},
                                                  {RIFFLE_CLOCK_FAST_STEP, RIFFLE_CLOCK_USUAL_STEP},
                                                  {.step = RIFFLE_CLOCK_SLOW_STEP}};
    forget_runs(sweep);
    sweep->program = program;
    for (size_t i = 0; i < COUNT_OF(clocks); i++)
        add_run(sweep,
                (run){.token = {.config = RIFFLE_CONFIG_BASELINE, .team = USUAL_TEAM}, .clock = clocks[i]},
                false);
    add_run(sweep, (run){.token = {.config = RIFFLE_CONFIG_GEOMETRY, .team = 3}}, false);
    add_run(sweep, (run){.token = {.config = RIFFLE_CONFIG_GEOMETRY, .team = 32}}, is_planted);

    clock_experiment experiment = proof_find_controls(&sweep->store, &sweep->runs);
    sweep->against =
        reference_open(sweep->made, &experiment, &sweep->filter, (quantity_rules){.otherwise = sweep->allowed});
    reference_learn(&sweep->against, &sweep->runs);
    sweep->against.is_tallying = true;
    sweep->found = comparison_compare(&sweep->against, sweep->runs.items[sweep->runs.count - 1]);
    assert_true(store_check(&sweep->store, NULL));
    return &sweep->found;
}

/* The program is reproducible as it is, with no gap. With its planted difference it gets that example. */
static inline void assert_finds_only_planted(simulation *sweep, void (*program)(simulated_run *),
                                             verdict planted, const char *example)
{
    assert_int_equal(sweep_teams(sweep, program, false)->verdict, VERDICT_REPRODUCIBLE);
    assert_null(sweep->found.gap);
    assert_int_equal(sweep_teams(sweep, program, true)->verdict, planted);
    assert_string_equal(sweep->found.example, example);
}

static inline int begin_simulation(void **state)
{
    simulation *sweep = *state = need(calloc(1, sizeof *sweep));
    sweep->allowed = (tolerances){-1, -1};
    sweep->folder =
        need(mkdtemp(format_text("%s/riffle-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp")));
    assert_true(store_claim(&sweep->store, sweep->folder));
    store_begin(&sweep->store);
    return 0;
}

static inline int end_simulation(void **state)
{
    simulation *sweep = *state;
    forget_runs(sweep);
    line_filter_free(&sweep->filter);
    store_close(&sweep->store);
    remove_tree(sweep->folder);
    free(sweep->folder);
    free(sweep);
    return 0;
}

/* A test whose body has `sweep`. List it with cmocka_unit_test_simulated. */
#define SIMULATION(name)                        \
    static void name##_body(simulation *sweep); \
    static void name(void **state)              \
    {                                           \
        name##_body(*state);                    \
    }                                           \
    static void name##_body(simulation *sweep)
#define cmocka_unit_test_simulated(name) cmocka_unit_test_setup_teardown(name, begin_simulation, end_simulation)

#endif
