/* Sweeps and blames a simulated program. Only the executor is replaced: the pool, the planners, the store and
 * the comparison are the real ones. */
#include "sweep/judge/summary.h"
#include "sweep/search/blame/blame.h"
#include "sweep/search/first_runs.h"
#include "sweep/search/sweep.h"
#include "tests/sweep/compare/simulation.h"
#include "tests/sweep/search/planted_faults.h"

#include <math.h>

enum { RUNS = 6 };

typedef struct {
    faulty_program program;
    sweep_store *store;
    uint64_t runs;
} simulated_launcher;

static void add_site_records(run *made, const faulty_program *program, const riffle_selection *selection,
                             program_behaviour done)
{
    for (uint32_t site = 0; site < program->site_count; site++) {
        riffle_site facts = faulty_site(program, site);
        LIST_ADD(made->sites, (run_site){facts, .name = format_text("kernel 0x%x", site)});
        if (program->is_watched)
            LIST_ADD(made->watched, facts.id);
        riffle_repeat repeat = {site, facts.id, .traits = facts.traits, .has_twin = !program->lacks_twins,
                                .finding = program->unsteady & SITE(site)        ? RIFFLE_REPEAT_OTHER_VALUES
                                           : program->float_atomics & SITE(site) ? RIFFLE_REPEAT_LAST_BITS
                                                                                 : RIFFLE_REPEAT_STEADY};
        if (repeat.has_twin && program->float_atomics & SITE(site))
            repeat.when_exact = program->unsteady & SITE(site) ? RIFFLE_EXACT_VARIES : RIFFLE_EXACT_STEADY;
        if (selection->most_repeats > 0)
            LIST_ADD(
                made->repeats,
                (run_repeat){repeat, format_text("kernel 0x%x", site),
                             program->is_in_python ? format_text("%u\tstep\ttrain.py\n", 10 + site) : NULL});
    }
    if (!done.wants_exact)
        return;
    made->exact_atomics = need(calloc(1, sizeof *made->exact_atomics));
    made->exact_atomics->is_inexact = !done.is_exact;
    made->exact_atomics->met.tops[0][0] = NEEDED_SCALE;
}

static bool simulate(run_result *last, const run_try *try, problem *found)
{
    const run_request *request = &try->request;
    simulated_launcher *launcher = request->program->launcher;
    const faulty_program *program = &launcher->program;
    uint64_t chance = ++launcher->runs;
    program_behaviour done = faulty_behaviour(program, *request->tokens, request->selection, chance);

    run *made = &last->run;
    *made = (run){*request->tokens, request->first_index, .seconds = 0.001, .cost.seconds = 0.001};
    made->saw = RIFFLE_SAW_RUNTIME |
                (program->is_on_gpu ? RIFFLE_SAW_CUDA | RIFFLE_SAW_LAUNCH | RIFFLE_SAW_MOVABLE_INDICES
                                    : RIFFLE_SAW_REGION | RIFFLE_SAW_FREE_TEAM);
    made->team = program->is_on_gpu ? 0 : made->token.team;
    made->outcome = done.crashes ? RUN_FAILED : RUN_OK;
    made->message = done.crashes ? copy_text("it crashed") : NULL;
    object_writer writer = object_begin(launcher->store);
    object_append(&writer, &done.value, sizeof done.value);
    LIST_ADD(made->outputs, (run_output){.kind = OUTPUT_RESULT,
                                         .name = copy_text("energy"),
                                         .type = TYPE_F64,
                                         .values = object_end(&writer)});
    for (uint32_t site = 0; site < program->site_count; site++) {
        race_access write = {{"solver.c", 1 + site, "step"}, sizeof(double), .writes = true};
        if (done.racing & SITE(site))
            race_list_add_copy(
                &made->races,
                &(race){{FIRST_SITE_ID + site, FIRST_SITE_ID + site}, {write, write}, made->token});
    }
    if (request->selection)
        add_site_records(made, program, request->selection, done);
    return store_check(launcher->store, found);
}

static blame_result blame;

static void run_blame(simulation *sweep, faulty_program program)
{
    sweep_options options = {.command = (char *[]){"./solver", NULL},
                             .runs = RUNS,
                             .jobs = 1,
                             .configs = {false, true, true, true},
                             .policy = RIFFLE_POLICY_FISHER_YATES,
                             .seed = 1,
                             .tolerance = -1,
                             .absolute_tolerance = -1,
                             .fails_fast = true};
    sweep_description description = description_make(&options);
    description.format = STORE_FORMAT;
    simulated_launcher launcher = {program, .store = &sweep->store};
    run_pool pool = {simulate, .jobs = 1, .deadline = INFINITY};
    symbol_cache symbols = {0};
    sweep_subject subject = {&options, &description, &sweep->store,
                             &symbols, &pool,        .program.launcher = &launcher};
    problem found = {0};
    sweep_summary summary;
    run_ranges ranges = run_ranges_up_to(RUNS);
    assert_true(first_runs_make(&subject, &found) && sweep_make_runs(&subject, &ranges, &found));
    assert_true(summary_make(&summary, &sweep->store, &description, &found));
    blame_free(&blame);
    blame = blame_make(&subject, &summary, NULL, &found);
    assert_int_equal(found.status, 0);
    summary_free(&summary);
    symbols_free(&symbols);
    description_free(&description);
}

/* There is no binary, so a region is named by its address, which is its number. Kernels are named likewise. */
static uint64_t bit_of(const named_site *site)
{
    return SITE(strtoul(strstr(site->place.function, "0x"), NULL, 16));
}

static uint64_t sites_in(const named_site_list *list)
{
    uint64_t sites = 0;
    FOR_EACH(site, *list)
        sites |= bit_of(site);
    return sites;
}

static uint64_t culprit_sites(void)
{
    uint64_t sites = 0;
    FOR_EACH(each, blame.culprits)
        sites |= bit_of(&each->site);
    return sites;
}

SIMULATION(a_steady_program_has_every_site_cleared)
{
    run_blame(sweep, (faulty_program){.site_count = 10});
    assert_int_equal(blame.conclusion.ruling.verdict, VERDICT_REPRODUCIBLE);
    assert_int_equal(culprit_sites(), 0);
    assert_int_equal(sites_in(&blame.cleared), SITE(10) - 1);
}

SIMULATION(three_culprits_of_64_are_found_in_fewer_runs_than_two_for_each_site)
{
    run_blame(sweep, (faulty_program){.site_count = 64,
                                      {{SITE(0), RIFFLE_CONFIG_SCHEDULE, .kind = ROUNDS},
                                       {SITE(37), RIFFLE_CONFIG_SCHEDULE, .kind = DECIDES},
                                       {SITE(63), RIFFLE_CONFIG_SCHEDULE, .kind = RACES}},
                                      .is_watched = true});
    assert_int_equal(culprit_sites(), SITE(0) | SITE(37) | SITE(63));
    assert_int_equal(sites_in(&blame.cleared), ~culprit_sites());
    assert_true(blame.is_confirmed);
    assert_in_range(blame.runs, 1, 2 * 64);
    assert_int_equal(blame.culprits.items[0].cause, CAUSE_ROUNDING);
    assert_int_equal(blame.culprits.items[1].cause, CAUSE_LOGIC);
    assert_int_equal(blame.culprits.items[2].cause, CAUSE_RACE);
    assert_int_equal(blame.culprits.items[2].races.count, 1);
    assert_int_equal(blame.conclusion.races.count, 0);
}

static void seeded_culprits_are_found_exactly(void **state)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        faulty_program program = {.site_count = 2 + (uint32_t)(riffle_mix(seed, 0) % (MOST_SITES - 1))};
        uint64_t planted = 0;
        for (uint32_t i = 0; i <= seed % MOST_FAULTS; i++) {
            uint64_t draw = riffle_mix(seed, 1 + i);
            program.faults[i] =
                (planted_fault){SITE(draw % program.site_count),
                                draw >> 32 & 1 ? RIFFLE_CONFIG_GEOMETRY : RIFFLE_CONFIG_SCHEDULE,
                                .kind = draw >> 33 & 1 ? ROUNDS : DECIDES};
            planted |= program.faults[i].sites;
        }
        begin_simulation(state);
        run_blame(*state, program);
        end_simulation(state);
        if (culprit_sites() != planted || !blame.is_confirmed)
            fail_msg("seed %ju: planted %#jx, found %#jx", (uintmax_t)seed, (uintmax_t)planted,
                     (uintmax_t)culprit_sites());
    }
}

SIMULATION(sites_that_move_the_result_only_together_are_partners)
{
    run_blame(sweep, (faulty_program){.site_count = 20,
                                      {{SITE(3) | SITE(17), RIFFLE_CONFIG_SCHEDULE, .kind = DECIDES}}});
    assert_int_equal(culprit_sites(), SITE(3) | SITE(17));
    assert_int_equal(sites_in(&blame.culprits.items[0].partners), SITE(17));
    assert_int_equal(blame.culprits.items[0].cause, CAUSE_LOGIC);
}

SIMULATION(a_crash_that_few_schedules_show_is_traced)
{
    run_blame(sweep,
              (faulty_program){.site_count = 20, {{SITE(11), RIFFLE_CONFIG_SCHEDULE, CRASHES, .one_in = 3}}});
    assert_int_equal(blame.conclusion.ruling.verdict, VERDICT_FAILS);
    assert_int_equal(culprit_sites(), SITE(11));
    assert_int_equal(riffle_mix(blame.culprits.items[0].token.seed, 0) % 3, 0);
}

SIMULATION(regions_that_must_share_a_team_size_are_not_accused_of_it)
{
    run_blame(sweep, (faulty_program){.site_count = 12,
                                      {{SITE(9), RIFFLE_CONFIG_GEOMETRY, .kind = ROUNDS}},
                                      .tied = SITE(2) | SITE(5)});
    assert_int_equal(blame.conclusion.ruling.verdict, VERDICT_DRIFTS);
    assert_int_equal(culprit_sites(), SITE(9));
    assert_true(blame.culprits.items[0].depends_on[RIFFLE_CONFIG_GEOMETRY]);
    assert_false(blame.culprits.items[0].depends_on[RIFFLE_CONFIG_SCHEDULE]);
}

SIMULATION(only_the_float_atomics_whose_order_matters_are_blamed)
{
    run_blame(sweep,
              (faulty_program){
                  .site_count = 8, .is_on_gpu = true, .float_atomics = SITE(6), .idle_atomics = SITE(1)});
    assert_int_equal(culprit_sites(), SITE(6));
    assert_int_equal(blame.culprits.items[0].cause, CAUSE_ROUNDING);
    assert_int_equal(sites_in(&blame.cleared), SITE(8) - 1 - SITE(6));
}

static const culprit *blame_kernel(simulation *sweep, fault_kind kind, uint32_t traits)
{
    run_blame(sweep, (faulty_program){
                         .site_count = 2,
                         {{SITE(1), RIFFLE_CONFIG_SCHEDULE, kind, .traits = traits | RIFFLE_SITE_MAY_DECIDE}},
                         .is_on_gpu = true});
    assert_int_equal(culprit_sites(), SITE(1));
    return blame.culprits.items;
}

SIMULATION(a_last_block_sum_is_rounding)
{
    assert_int_equal(blame_kernel(sweep, ROUNDS, RIFFLE_SITE_TICKETS | RIFFLE_SITE_SLOTS)->cause,
                     CAUSE_ROUNDING);
}

SIMULATION(slots_by_arrival_are_logic)
{
    assert_int_equal(blame_kernel(sweep, MISPLACES, RIFFLE_SITE_TICKETS | RIFFLE_SITE_SLOTS)->cause,
                     CAUSE_LOGIC);
}

SIMULATION(tickets_do_not_explain_a_large_change)
{
    assert_int_equal(blame_kernel(sweep, MISPLACES, RIFFLE_SITE_TICKETS)->cause, CAUSE_UNKNOWN);
}

SIMULATION(an_update_that_block_scope_loses_asks_for_device_scope)
{
    assert_non_null(strstr(blame_kernel(sweep, STORES_LATE, RIFFLE_SITE_BLOCK_SCOPE)->remedy, "device scope"));
}

SIMULATION(a_store_that_is_seen_late_asks_for_a_fence)
{
    run_blame(sweep, (faulty_program){.site_count = 8,
                                      {{SITE(4), RIFFLE_CONFIG_SCHEDULE, .kind = STORES_LATE,
                                        .traits = RIFFLE_SITE_LATE_STORES}},
                                      .is_on_gpu = true});
    assert_int_equal(culprit_sites(), SITE(4));
    assert_int_equal(blame.culprits.items[0].cause, CAUSE_RACE);
    assert_non_null(strstr(blame.culprits.items[0].remedy, "__threadfence"));
}

SIMULATION(a_kernel_that_races_even_when_held_is_told_by_its_memory)
{
    run_blame(sweep, (faulty_program){.site_count = 8, .is_on_gpu = true, .unsteady = SITE(2)});
    assert_int_equal(culprit_sites(), SITE(2));
    assert_int_equal(blame.culprits.items[0].cause, CAUSE_RACE);
}

SIMULATION(a_kernel_that_only_rounds_is_not_charged_with_the_race_of_another)
{
    run_blame(sweep,
              (faulty_program){
                  .site_count = 8, .is_on_gpu = true, .float_atomics = SITE(2) | SITE(5), .unsteady = SITE(2)});
    assert_int_equal(culprit_sites(), SITE(2) | SITE(5));
    FOR_EACH(each, blame.culprits) {
        assert_int_equal(each->cause, bit_of(&each->site) == SITE(2) ? CAUSE_RACE : CAUSE_ROUNDING);
        assert_true(each->share == 0);
    }
}

SIMULATION(kernels_with_no_twins_take_one_run_beyond_the_sweep)
{
    run_blame(sweep,
              (faulty_program){
                  .site_count = 8, .is_on_gpu = true, .float_atomics = SITE(5) | SITE(1), .lacks_twins = true});
    assert_int_equal(culprit_sites(), SITE(5) | SITE(1));
    assert_int_equal(blame.culprits.items[0].cause, CAUSE_ROUNDING);
    assert_true(blame.culprits.items[0].share == 0);
    SCOPED run_list stored = store_list_runs(&sweep->store);
    assert_int_equal(blame.runs, stored.count + 1);
}

SIMULATION(so_do_twins_that_python_launches)
{
    run_blame(sweep, (faulty_program){
                         .site_count = 8, .is_on_gpu = true, .float_atomics = SITE(5), .is_in_python = true});
    assert_int_equal(blame.culprits.count, 1);
    assert_int_equal(blame.culprits.items[0].cause, CAUSE_ROUNDING);
    assert_int_equal(blame.culprits.items[0].stack.items[0].line, 15);
    SCOPED run_list stored = store_list_runs(&sweep->store);
    assert_int_equal(blame.runs, stored.count + 1);
}

SIMULATION(a_kernel_that_moved_only_one_run_of_the_sweep_is_named)
{
    enum { AMPLIFIED_RUN = RUNS + 4 }; /* after the baseline, its control and the plain runs */
    run_blame(sweep, (faulty_program){.site_count = 8,
                                      .is_on_gpu = true,
                                      .float_atomics = SITE(5),
                                      .only_odd_run = AMPLIFIED_RUN,
                                      .lacks_twins = true});
    assert_int_equal(culprit_sites(), SITE(5));
    assert_int_equal(blame.culprits.items[0].verdict, VERDICT_DRIFTS);
}

SIMULATION(noise_that_no_site_makes_clears_none)
{
    run_blame(sweep, (faulty_program){.site_count = 8, .has_host_noise = true});
    assert_int_equal(culprit_sites() | sites_in(&blame.cleared), 0);
    assert_false(blame.is_confirmed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_simulated(a_steady_program_has_every_site_cleared),
        cmocka_unit_test_simulated(three_culprits_of_64_are_found_in_fewer_runs_than_two_for_each_site),
        cmocka_unit_test(seeded_culprits_are_found_exactly),
        cmocka_unit_test_simulated(sites_that_move_the_result_only_together_are_partners),
        cmocka_unit_test_simulated(a_crash_that_few_schedules_show_is_traced),
        cmocka_unit_test_simulated(regions_that_must_share_a_team_size_are_not_accused_of_it),
        cmocka_unit_test_simulated(only_the_float_atomics_whose_order_matters_are_blamed),
        cmocka_unit_test_simulated(a_last_block_sum_is_rounding),
        cmocka_unit_test_simulated(slots_by_arrival_are_logic),
        cmocka_unit_test_simulated(tickets_do_not_explain_a_large_change),
        cmocka_unit_test_simulated(an_update_that_block_scope_loses_asks_for_device_scope),
        cmocka_unit_test_simulated(a_store_that_is_seen_late_asks_for_a_fence),
        cmocka_unit_test_simulated(a_kernel_that_races_even_when_held_is_told_by_its_memory),
        cmocka_unit_test_simulated(a_kernel_that_only_rounds_is_not_charged_with_the_race_of_another),
        cmocka_unit_test_simulated(kernels_with_no_twins_take_one_run_beyond_the_sweep),
        cmocka_unit_test_simulated(so_do_twins_that_python_launches),
        cmocka_unit_test_simulated(a_kernel_that_moved_only_one_run_of_the_sweep_is_named),
        cmocka_unit_test_simulated(noise_that_no_site_makes_clears_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
