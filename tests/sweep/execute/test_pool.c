/* The pool and its rule for retries, with a scripted program in place of a process. */
#include "sweep/execute/pool.h"
#include "sweep/execute/retry.h"
#include "tests/unit.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { MOST_TRIES = 64, NEVER = 99 };

typedef struct {
    uint32_t index;
    double timeout;
    bool was_alone, overlaps;
    const char *gpus;
} noted_try;

typedef struct {
    /* The script: */
    uint32_t bad_from, bad_to; /* the runs with these indices, both included, ... */
    run_outcome bad_outcome;   /* ... end so, ... */
    uint32_t bad_tries;        /* ... that many times each, ... */
    bool spins;                /* ... or until threads may overlap */
    uint32_t team, saw;
    uint64_t memory;
    uint32_t gathers;          /* the first tries wait until that many have begun */
    bool has_problem;          /* the first bad run is a problem, and the other bad ones last until cancelled */
    uint32_t spends_budget_at; /* the planner finds the budget spent once it has that many results */

    riffle_config config;
    uint32_t wanted, batch;
    bool goes_alone, may_fail;
    run_pool pool;
    tested_program program;

    /* What happened: */
    atomic_uint begun, running, most_running, tries_of[MOST_TRIES];
    noted_try tries[MOST_TRIES];
    riffle_token tokens[MOST_TRIES];
    uint32_t asked, taken;
    run results[MOST_TRIES];
    bool has_hung;
    problem problem;
} scene;

static run_outcome outcome_of(scene *on, const run *made)
{
    if (made->index < on->bad_from || made->index > on->bad_to)
        return RUN_OK;
    bool is_bad = on->spins ? !made->token.may_overlap : on->tries_of[made->index]++ < on->bad_tries;
    return is_bad ? on->bad_outcome : RUN_OK;
}

static bool act(run_result *last, const run_try *try, problem *found)
{
    const run_request *request = &try->request;
    scene *on = request->program->launcher;
    uint32_t running = ++on->running, number = on->begun++;
    for (uint32_t most = on->most_running; most < running;)
        atomic_compare_exchange_weak(&on->most_running, &most, running);
    while (on->begun < on->gathers)
        sched_yield();
    for (uint32_t i = 0; i < request->count && last->run.outcome == RUN_OK; i++) {
        if (i > 0)
            try->on_trial(try->listener, last->run);
        last->run = (run){request->tokens[i], request->first_index + i, .team = on->team,
                          .saw = on->saw,     .follows_trials = i > 0,  .cost.peak_memory = on->memory};
        last->run.outcome = outcome_of(on, &last->run);
    }
    if (last->run.outcome != RUN_OK)
        last->run.message = copy_text("as scripted");
    if (last->run.outcome != RUN_OK && on->has_problem) {
        while (last->run.index != on->bad_from && !*try->is_cancelled)
            sched_yield();
        problem_set(found, "run %u", last->run.index);
    }
    on->tries[number] = (noted_try){request->first_index, try->timeout, running == 1 && on->begun == number + 1,
                                    request->tokens[0].may_overlap, try->gpus};
    on->running--;
    return !found->status;
}

static bool ask(void *state, run_request *request)
{
    scene *on = state;
    if (on->asked == on->wanted || on->has_hung)
        return false;
    *request = (run_request){
        &on->program, on->tokens, on->batch, on->asked, .goes_alone = on->goes_alone, .may_fail = on->may_fail};
    on->asked += on->batch;
    return true;
}

static void take(void *state, const run_request *request, run_result result, problem *found)
{
    (void)request, (void)found;
    scene *on = state;
    on->results[result.run.index] = result.run;
    on->has_hung |= result.run.outcome == RUN_TIMED_OUT;
    if (++on->taken == on->spends_budget_at)
        on->pool.deadline = 0;
}

static bool has_not_hung(void *state, const run_request *request)
{
    (void)request;
    return !((scene *)state)->has_hung;
}

/* A first try gets 15 s. */
static void set_up(scene *on, uint32_t jobs)
{
    on->pool.execute = act;
    on->pool.jobs = jobs;
    on->pool.deadline = INFINITY;
    on->program = (tested_program){on, .plain.seconds = 0.5, .baseline.seconds = 1};
    on->batch = on->batch ? on->batch : 1;
    for (size_t i = 0; i < MOST_TRIES; i++)
        on->tokens[i] = (riffle_token){on->config ? on->config : RIFFLE_CONFIG_SCHEDULE, .team = 8};
}

static bool play(scene *on, uint32_t jobs)
{
    set_up(on, jobs);
    return pool_run(&on->pool, &(run_planner){on, ask, take, has_not_hung}, &on->problem);
}

static void tear_down(scene *on)
{
    for (size_t i = 0; i < MOST_TRIES; i++)
        run_free(&on->results[i]);
}

TEST(the_timeout_follows_what_is_known_of_the_program)
{
    tested_program program = {0};
    riffle_token tokens[] = {{.team = 2}, {.team = 32}};
    run_request one = {&program, tokens, .count = 1}, both = {&program, tokens, .count = 2};
    assert_true(retry_timeout(&one, TRY_FIRST) == 0);
    program.plain = (process_cost){.seconds = 1, .cpu_seconds = 4};
    assert_true(retry_timeout(&one, TRY_FIRST) == 5 + 60 * 4);
    program.baseline.seconds = 3;
    assert_true(retry_timeout(&one, TRY_FIRST) == 5 + 10 * 3);
    assert_true(retry_timeout(&one, TRY_ALONE) == 2 * (5 + 10 * 3));
    assert_true(retry_timeout(&both, TRY_FIRST) == 5 + 10 * 3 * 4);
    program.baseline_ranks = 4;
    for (tokens[0].ranks = 2; tokens[0].ranks <= 8; tokens[0].ranks *= 4)
        assert_true(retry_timeout(&one, TRY_FIRST) == 5 + 10 * 3 * 2);
    program.timeout = 7;
    assert_true(retry_timeout(&both, TRY_FIRST) == 7 && retry_timeout(&both, TRY_WITH_OVERLAP) == 7);
}

TEST(each_kind_of_failure_gets_its_tries)
{
    static const struct {
        run_outcome outcome;
        uint32_t bad_tries, team;
        riffle_config config;
        bool goes_alone, may_fail;
        uint32_t tries;
        bool ends_well, ends_with_overlap;
    } rows[] = {
        {RUN_FAILED, 1, 8, .tries = 1},
        {RUN_UNTESTED, 1, 8, .tries = 1},
        {RUN_KILLED, 1, 8, .tries = 2, .ends_well = true},
        {RUN_KILLED, NEVER, 8, .tries = 2},
        {RUN_TIMED_OUT, 1, 8, .tries = 2, .ends_well = true},
        {RUN_TIMED_OUT, 2, 8, .tries = 3, .ends_well = true, .ends_with_overlap = true},
        {RUN_TIMED_OUT, NEVER, 8, .tries = 3, .ends_with_overlap = true},
        {RUN_TIMED_OUT, NEVER, 1, .tries = 2},
        {RUN_TIMED_OUT, NEVER, 8, RIFFLE_CONFIG_REPEAT, .tries = 2},
        {RUN_TIMED_OUT, NEVER, 8, .goes_alone = true, .tries = 2, .ends_with_overlap = true},
        {RUN_TIMED_OUT, 1, 1, .goes_alone = true, .tries = 2, .ends_well = true},
        {RUN_TIMED_OUT, 1, 8, .may_fail = true, .tries = 1},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scene on = {.bad_outcome = rows[i].outcome,
                    .bad_tries = rows[i].bad_tries,
                    .team = rows[i].team,
                    .config = rows[i].config,
                    .wanted = 1,
                    .goes_alone = rows[i].goes_alone,
                    .may_fail = rows[i].may_fail};
        assert_true(play(&on, 2));
        assert_int_equal(on.begun, rows[i].tries);
        assert_int_equal(on.taken, 1);
        assert_int_equal(on.results[0].outcome, rows[i].ends_well ? RUN_OK : rows[i].outcome);
        assert_int_equal(on.results[0].token.may_overlap, rows[i].ends_with_overlap);
        assert_int_equal(on.program.needs_overlap, rows[i].ends_well && rows[i].ends_with_overlap);
        for (uint32_t k = 0; k < on.begun; k++)
            assert_true(on.tries[k].timeout == (k == 0 ? 15 : 30));
        tear_down(&on);
    }
}

TEST(runs_go_side_by_side_each_on_its_gpu_and_a_retry_goes_alone)
{
    char *gpus[] = {"0,1,2", "1,2,0", "2,0,1"};
    scene on = {1, 1, RUN_TIMED_OUT, 1, .team = 8, .gathers = 3, .wanted = 20, .pool.gpus = {gpus, 3}};
    assert_true(play(&on, 3));
    assert_int_equal(on.most_running, 3);
    assert_int_equal(on.taken, 20);
    assert_int_equal(on.begun, 21);
    for (const noted_try *try = on.tries; try < on.tries + on.begun; try++) {
        if (try->timeout == 30)
            assert_true(try->index == 1 && try->was_alone && !try->gpus);
        else if (try->index < 3)
            assert_ptr_equal(try->gpus, gpus[try->index]);
    }
    tear_down(&on);
}

TEST(a_request_to_go_alone_has_the_machine_to_itself)
{
    scene on = {.wanted = 20, .goes_alone = true};
    assert_true(play(&on, 4));
    assert_int_equal(on.most_running, 1);
    assert_int_equal(on.taken, 20);
}

TEST(only_one_run_waits_out_a_second_timeout_to_learn_that_threads_must_overlap)
{
    scene on = {0, NEVER, RUN_TIMED_OUT, .spins = true, .team = 8, .gathers = 3, .wanted = 10};
    assert_true(play(&on, 3));
    uint32_t held = 0;
    for (uint32_t i = 0; i < on.begun; i++)
        held += !on.tries[i].overlaps;
    assert_int_equal(held, 3 + 1);
    for (uint32_t i = 0; i < 10; i++)
        assert_true(on.results[i].outcome == RUN_OK && on.results[i].token.may_overlap);
}

TEST(a_confirmed_hang_spares_the_runs_that_wait_to_be_tried_again)
{
    scene on = {0, NEVER, RUN_TIMED_OUT, NEVER, .team = 8, .gathers = 3, .wanted = 10};
    assert_true(play(&on, 3));
    assert_int_equal(on.begun, 3 + 2);
    assert_int_equal(on.taken, 1);
    assert_int_equal(on.results[0].outcome, RUN_TIMED_OUT);
    tear_down(&on);
}

TEST(a_trial_that_fails_only_after_others_is_a_note_or_on_a_gpu_a_gap)
{
    for (uint32_t saw = 0; saw <= RIFFLE_SAW_CUDA; saw += RIFFLE_SAW_CUDA) {
        scene on = {2, 2, RUN_FAILED, 1, .saw = saw, .wanted = 5, .batch = 5};
        assert_true(play(&on, 1));
        const run *again = &on.results[2];
        assert_int_equal(on.taken, 3);
        assert_true(again->outcome == RUN_OK && !again->follows_trials);
        assert_int_equal(again->gaps.count, saw != 0);
        assert_int_equal(again->notes.count, saw == 0);
        assert_non_null(strstr((saw ? again->gaps : again->notes).items[0], "a failure (as scripted)"));
        tear_down(&on);
    }
}

TEST(a_team_that_is_killed_twice_for_its_memory_is_untested)
{
    scene on = {0, 0, RUN_KILLED, NEVER, .team = 256, .memory = UINT64_C(1) << 60, .wanted = 1};
    assert_true(play(&on, 1));
    assert_int_equal(on.results[0].outcome, RUN_UNTESTED);
    assert_non_null(strstr(on.results[0].message, "team of 256"));
    tear_down(&on);
}

TEST(no_run_begins_past_the_budget_but_a_doubt_is_settled)
{
    scene on = {.spends_budget_at = 4, .wanted = 20};
    assert_true(play(&on, 1));
    assert_int_equal(on.begun, 4);
    assert_true(pool_seconds_left(&on.pool) < 0);

    run ended;
    assert_true(pool_run_alone(&on.pool, &ended, (run_request){&on.program, on.tokens, 1, .first_index = 9},
                               &on.problem));
    assert_int_equal(ended.index, 9);

    scene doubting = {1, 1, RUN_FAILED, 1, .spends_budget_at = 1, .wanted = 20, .batch = 2};
    assert_true(play(&doubting, 1));
    assert_int_equal(doubting.begun, 2);
    assert_int_equal(doubting.results[1].outcome, RUN_OK);
    tear_down(&doubting);
}

TEST(a_problem_cancels_the_other_runs_and_those_that_ended_are_kept)
{
    scene on = {1, NEVER, RUN_FAILED, NEVER, .gathers = 3, .has_problem = true, .wanted = 20};
    assert_false(play(&on, 3));
    assert_string_equal(on.problem.message, "run 1");
    assert_int_equal(on.running, 0);
    assert_int_equal(on.taken, 1);
    assert_in_range(on.begun, 3, 4);
}

TEST(a_fixed_list_gives_its_runs_in_its_own_order)
{
    scene on = {0, 0, RUN_KILLED, 1, .gathers = 2};
    set_up(&on, 2);
    run_request requests[6];
    run ended[6];
    for (uint32_t i = 0; i < 6; i++)
        requests[i] = (run_request){&on.program, on.tokens, 1, .first_index = i};
    assert_true(pool_run_all(&on.pool, ended, requests, 6, &on.problem));
    assert_int_equal(on.begun, 7);
    for (uint32_t i = 0; i < 6; i++)
        assert_true(ended[i].index == i && ended[i].outcome == RUN_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_timeout_follows_what_is_known_of_the_program),
        cmocka_unit_test(each_kind_of_failure_gets_its_tries),
        cmocka_unit_test(runs_go_side_by_side_each_on_its_gpu_and_a_retry_goes_alone),
        cmocka_unit_test(a_request_to_go_alone_has_the_machine_to_itself),
        cmocka_unit_test(only_one_run_waits_out_a_second_timeout_to_learn_that_threads_must_overlap),
        cmocka_unit_test(a_confirmed_hang_spares_the_runs_that_wait_to_be_tried_again),
        cmocka_unit_test(a_trial_that_fails_only_after_others_is_a_note_or_on_a_gpu_a_gap),
        cmocka_unit_test(a_team_that_is_killed_twice_for_its_memory_is_untested),
        cmocka_unit_test(no_run_begins_past_the_budget_but_a_doubt_is_settled),
        cmocka_unit_test(a_problem_cancels_the_other_runs_and_those_that_ended_are_kept),
        cmocka_unit_test(a_fixed_list_gives_its_runs_in_its_own_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
