/* Plans sweeps of a simulated program. Only the executor is replaced: the pool, the planner, the store and the
 * judge are the real ones. */
#include "sweep/judge/summary.h"
#include "sweep/search/first_runs.h"
#include "sweep/search/stages.h"
#include "sweep/search/sweep.h"
#include "tests/sweep/compare/simulation.h"

#include <math.h>

enum { RUNS = 59 };

/* Its one result is 1, unless something below says otherwise. */
typedef struct {
    uint32_t drifts_with;   /* any of these sources, by up to 1e-12 */
    uint32_t crashes_with;  /* all of these sources, in one run in `one_in` */
    riffle_config only_in;  /* unless it is the baseline, no other configuration crashes */
    uint32_t one_in;        /* 0 for never */
    uint32_t crashing_team; /* may be 0 */
    uint32_t largest_team;  /* it refuses any larger; may be 0 */
    bool crashes_early;     /* so that a crash looks like a refusal */
    bool drift_keeps_growing;
    uint32_t also_saw;

    double tolerance; /* 0 for none */
    uint32_t jobs;
    uint64_t seed;
    sweep_store *store;
    atomic_uint starts;
} modelled_program;

static bool crashes(const modelled_program *program, const riffle_token *token, uint32_t index)
{
    if (token->team == program->crashing_team)
        return true;
    for (uint32_t source = 1; source <= RIFFLE_SOURCE_SEED; source *= 2)
        if (program->crashes_with & source && !riffle_token_varies(token, source))
            return false;
    /* A plain run has no seed of its own. */
    uint64_t draw = riffle_mix(token->seed ? token->seed : riffle_mix(program->seed, index), 0);
    return program->one_in && (!program->only_in || token->config == program->only_in) &&
           token->config != RIFFLE_CONFIG_BASELINE && draw % program->one_in == 0;
}

static bool simulate(run_result *last, const run_try *try, problem *found)
{
    modelled_program *program = try->request.program->launcher;
    const riffle_token *token = try->request.tokens;
    uint32_t index = try->request.first_index;
    program->starts++;
    run *made = &last->run;
    *made = (run){*token,
                  index,
                  .seconds = 0.001,
                  .cost.seconds = 0.001,
                  .team = token->team,
                  .saw = RIFFLE_SAW_RUNTIME | RIFFLE_SAW_REGION | RIFFLE_SAW_FREE_TEAM | program->also_saw};
    if (crashes(program, token, index))
        made->outcome =
            program->crashes_early && token->team != RIFFLE_BASELINE_TEAM ? RUN_REFUSED : RUN_FAILED;
    if (program->largest_team && token->team > program->largest_team)
        made->outcome = RUN_REFUSED;
    made->message = made->outcome != RUN_OK ? copy_text("it crashed") : NULL;
    double value = 1;
    if (riffle_token_varies(token, program->drifts_with))
        value += 1e-12 *
                 (program->drift_keeps_growing ? pow(2, fmin(index, 13)) : (double)(1 + token->seed % 4) / 4);
    object_writer writer = object_begin(program->store);
    object_append(&writer, &value, sizeof value);
    LIST_ADD(made->outputs, (run_output){.kind = OUTPUT_RESULT,
                                         .name = copy_text("energy"),
                                         .type = TYPE_F64,
                                         .values = object_end(&writer)});
    return store_check(program->store, found);
}

static sweep_description description;
static sweep_summary summary;

/* Goes on from whatever the store holds, for at most that many stages. Returns how often the program started.
 */
static uint32_t go_on(simulation *sweep, modelled_program program, uint32_t most_stages)
{
    sweep_options options = {.command = (char *[]){"./solver", NULL},
                             .runs = RUNS,
                             .jobs = program.jobs ? program.jobs : 1,
                             .configs = {false, true, true, true, true, true},
                             .is_planned = true,
                             .policy = RIFFLE_POLICY_FISHER_YATES,
                             .seed = program.seed,
                             .tolerance = program.tolerance > 0 ? program.tolerance : -1,
                             .absolute_tolerance = -1};
    summary_free(&summary);
    description_free(&description);
    description = description_make(&options);
    description.format = STORE_FORMAT;
    program.store = &sweep->store;
    run_pool pool = {simulate, .jobs = 1, .deadline = INFINITY};
    sweep_subject subject = {&options,
                             &description,
                             &sweep->store,
                             NULL,
                             &pool,
                             .program.launcher = &program,
                             .bulletin.is_quiet = true};
    problem found = {0};
    assert_true(first_runs_make(&subject, &found));
    sweep_stages stages = {0};
    while (most_stages-- > 0 && stages_next(&stages, &subject, &found))
        assert_true(sweep_make_runs(&subject, &stages.ranges, &found));
    quantity_list_free(&stages.spread);
    assert_int_equal(found.status, 0);
    assert_true(summary_make(&summary, &sweep->store, &description, &found));
    return program.starts;
}

static void start_afresh(simulation *sweep)
{
    store_close(&sweep->store);
    assert_true(store_claim(&sweep->store, sweep->folder));
    store_begin(&sweep->store);
}

static uint32_t plan(simulation *sweep, modelled_program program)
{
    start_afresh(sweep);
    return go_on(sweep, program, UINT32_MAX);
}

static const config_summary *row(riffle_config config)
{
    const config_summary *found = LIST_FIND(each, summary.configs, each->config == config);
    assert_non_null(found);
    return found;
}

static bool has_note(const char *words)
{
    return LIST_FIND(each, summary.conclusion.notes, strstr(*each, words));
}

SIMULATION(a_steady_program_passes_at_95_percent_in_67_starts)
{
    assert_in_range(plan(sweep, (modelled_program){0}), RUNS, 67);
    assert_int_equal(summary.conclusion.ruling.verdict, VERDICT_REPRODUCIBLE);
    assert_true(summary.confidence >= 0.95);
    assert_int_equal(row(RIFFLE_CONFIG_JOINT)->runs, RUNS);
    assert_int_equal(row(RIFFLE_CONFIG_LOOP)->ruling.verdict, VERDICT_UNTESTED);
    assert_int_equal(row(RIFFLE_CONFIG_SCHEDULE)->ruling.verdict, VERDICT_REPRODUCIBLE);
    assert_true(fabs(row(RIFFLE_CONFIG_SCHEDULE)->confidence - 0.05) < 1e-12);
}

SIMULATION(a_drift_is_traced_to_its_source_in_21_starts)
{
    for (riffle_config source = RIFFLE_CONFIG_GEOMETRY; source < RIFFLE_CONFIG_JOINT; source++) {
        modelled_program program = {riffle_config_sources(source), .also_saw = RIFFLE_SAW_LOOP};
        assert_in_range(plan(sweep, program), 1, 21);
        for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_JOINT; config++)
            assert_int_equal(row(config)->ruling.verdict,
                             config == source ? VERDICT_DRIFTS : VERDICT_REPRODUCIBLE);
        assert_true(summary.confidence < 0.31);
        assert_false(has_note("joint"));
    }
}

SIMULATION(a_drift_is_measured_until_it_stops_growing)
{
    plan(sweep, (modelled_program){RIFFLE_SOURCE_SCHEDULE, .drift_keeps_growing = true});
    assert_int_equal(row(RIFFLE_CONFIG_JOINT)->runs, 28);
}

SIMULATION(a_tolerated_drift_gets_all_the_joint_runs)
{
    plan(sweep, (modelled_program){RIFFLE_SOURCE_SCHEDULE, .tolerance = 1e-9});
    assert_true(summary.conclusion.ruling.is_tolerated && summary.confidence >= 0.95);
    plan(sweep, (modelled_program){RIFFLE_SOURCE_SCHEDULE, .tolerance = 1e-9, .crashing_team = 14});
    assert_int_equal(row(RIFFLE_CONFIG_GEOMETRY)->ruling.verdict, VERDICT_FAILS);
    assert_int_equal(summary.worst.config, RIFFLE_CONFIG_GEOMETRY);
    assert_int_equal(summary.worst.team, 14);
}

SIMULATION(a_fault_that_needs_two_sources_is_reported_with_a_token_that_shows_it)
{
    modelled_program program = {.crashes_with = RIFFLE_SOURCE_SCHEDULE | RIFFLE_SOURCE_ADDRESS, .one_in = 2};
    assert_in_range(plan(sweep, program), 1, 60);
    assert_int_equal(summary.conclusion.ruling.verdict, VERDICT_FAILS);
    assert_int_equal(row(RIFFLE_CONFIG_SCHEDULE)->ruling.verdict, VERDICT_REPRODUCIBLE);
    assert_true(has_note("only in joint runs"));
    assert_true(crashes(&program, &summary.worst, 0));
}

SIMULATION(refused_teams_are_made_up_for_and_hide_no_failure)
{
    plan(sweep, (modelled_program){.largest_team = 12});
    assert_int_equal(summary.conclusion.ruling.verdict, VERDICT_REPRODUCIBLE);
    assert_int_equal(row(RIFFLE_CONFIG_JOINT)->runs, RUNS);
    assert_int_equal(row(RIFFLE_CONFIG_GEOMETRY)->ruling.verdict, VERDICT_REPRODUCIBLE);
    plan(sweep, (modelled_program){.crashes_with = RIFFLE_SOURCE_GEOMETRY | RIFFLE_SOURCE_SEED,
                                   .one_in = 1,
                                   .crashes_early = true});
    assert_int_equal(summary.conclusion.ruling.verdict, VERDICT_FAILS);
}

SIMULATION(a_schedule_that_cannot_be_joined_gets_its_own_runs)
{
    plan(sweep, (modelled_program){.also_saw = RIFFLE_SAW_UNCHECKED_MACROS});
    assert_int_equal(row(RIFFLE_CONFIG_SCHEDULE)->runs, RUNS);
    assert_false(riffle_token_varies(&store_find_run(&sweep->store, RIFFLE_CONFIG_JOINT, 0)->token,
                                     RIFFLE_SOURCE_SCHEDULE));
}

static uint64_t digest_of_plan(void)
{
    uint64_t digest = summary.worst.seed;
    FOR_EACH(each, summary.configs)
        digest = riffle_mix(riffle_mix(riffle_mix(digest, each->runs), each->failures), each->worst.seed);
    return digest;
}

SIMULATION(neither_the_jobs_nor_an_interruption_change_the_plan)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        modelled_program program = {seed % 2 ? RIFFLE_SOURCE_GEOMETRY : 0, RIFFLE_SOURCE_SCHEDULE, .one_in = 10,
                                    .seed = seed};
        uint32_t starts = plan(sweep, program);
        uint64_t digest = digest_of_plan();
        program.jobs = 7;
        start_afresh(sweep);
        uint32_t before = go_on(sweep, program, 1 + seed % 2);
        assert_int_equal(before + go_on(sweep, program, UINT32_MAX), starts);
        assert_int_equal(digest_of_plan(), digest);
        assert_int_equal(go_on(sweep, program, UINT32_MAX), 0);
    }
}

static double stated_for(riffle_config config)
{
    return config == RIFFLE_CONFIG_JOINT ? summary.confidence : row(config)->confidence;
}

/* A sweep that finds the fault makes more runs, so the confidence that counts is that of one which misses it.
 */
static void assert_confidence_holds(simulation *sweep, const char *name, modelled_program program,
                                    uint32_t sweeps)
{
    sweeps /= getenv("RIFFLE_THOROUGH") ? 1 : 5;
    uint32_t found = 0;
    plan(sweep, program);
    double stated = stated_for(program.only_in);
    program.one_in = 20;
    for (program.seed = 1; program.seed <= sweeps; program.seed++) {
        plan(sweep, program);
        if (summary.conclusion.ruling.verdict == VERDICT_FAILS)
            found++;
        else
            stated = fmax(stated, stated_for(program.only_in));
    }
    print_message("%s: found in %u of %u sweeps (%.1f%%); stated %.1f%%\n", name, found, sweeps,
                  100.0 * found / sweeps, 100 * stated);
    assert_true(found >= sweeps * stated - 3 * sqrt(sweeps * stated * (1 - stated)));
}

SIMULATION(a_fault_in_5_percent_of_joint_runs_is_found_as_often_as_stated)
{
    modelled_program program = {.only_in = RIFFLE_CONFIG_JOINT};
    assert_confidence_holds(sweep, "joint", program, 200);
    program.drifts_with = RIFFLE_SOURCE_SCHEDULE;
    assert_confidence_holds(sweep, "joint, behind a drift", program, 200);
    program.tolerance = 1e-9;
    assert_confidence_holds(sweep, "joint, behind a tolerated drift", program, 100);
}

SIMULATION(a_fault_in_5_percent_of_one_configuration_is_found_as_often_as_stated)
{
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_JOINT; config++) {
        modelled_program program = {config % 2 ? RIFFLE_SOURCE_GEOMETRY : 0, .only_in = config,
                                    .also_saw = RIFFLE_SAW_LOOP};
        assert_confidence_holds(sweep, riffle_config_name(config), program, 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_simulated(a_steady_program_passes_at_95_percent_in_67_starts),
        cmocka_unit_test_simulated(a_drift_is_traced_to_its_source_in_21_starts),
        cmocka_unit_test_simulated(a_drift_is_measured_until_it_stops_growing),
        cmocka_unit_test_simulated(a_tolerated_drift_gets_all_the_joint_runs),
        cmocka_unit_test_simulated(a_fault_that_needs_two_sources_is_reported_with_a_token_that_shows_it),
        cmocka_unit_test_simulated(refused_teams_are_made_up_for_and_hide_no_failure),
        cmocka_unit_test_simulated(a_schedule_that_cannot_be_joined_gets_its_own_runs),
        cmocka_unit_test_simulated(neither_the_jobs_nor_an_interruption_change_the_plan),
        cmocka_unit_test_simulated(a_fault_in_5_percent_of_joint_runs_is_found_as_often_as_stated),
        cmocka_unit_test_simulated(a_fault_in_5_percent_of_one_configuration_is_found_as_often_as_stated),
    };
    int32_t failures = cmocka_run_group_tests(tests, NULL, NULL);
    summary_free(&summary);
    description_free(&description);
    return failures;
}
