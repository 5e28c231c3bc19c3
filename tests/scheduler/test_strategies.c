/* Each strategy on simulated threads, which make a fixed number of offers and then end. */
#include "scheduler/strategies/phase.h"
#include "tests/unit.h"

enum { MOST_THREADS = 16, MOST_STEPS = 1 << 15, SEEDS = 200 };

/* The place of the thread that made each offer. */
typedef struct {
    uint8_t places[MOST_STEPS];
    uint32_t length;
} schedule;

static riffle_phase phase_of(const riffle_strategy *strategy, uint64_t seed, uint32_t count)
{
    return (riffle_phase){
        .strategy = strategy, .shuffle = {seed, 7, RIFFLE_POLICY_FISHER_YATES}, .count = count};
}

static schedule simulate(riffle_phase phase, uint32_t offers_each)
{
    schedule made = {0};
    uint32_t offers[MOST_THREADS] = {0};
    for (uint32_t from = 0; made.length < phase.count * offers_each;) {
        if (from != RIFFLE_KEEPS_TURN) {
            while (offers[from % phase.count] == offers_each)
                from++;
            riffle_phase_give_turn(&phase, from % phase.count);
        }
        made.places[made.length++] = (uint8_t)phase.current;
        bool has_ended = ++offers[phase.current] == offers_each;
        from = has_ended ? phase.strategy->at_stop(&phase) : riffle_phase_offer(&phase);
    }
    return made;
}

static uint32_t turn_length(const schedule *made, uint32_t start)
{
    uint32_t end = start;
    while (end < made->length && made->places[end] == made->places[start])
        end++;
    return end - start;
}

TEST(take_turns_goes_round_in_turns_that_lengthen)
{
    for (uint32_t count = 2; count <= MOST_THREADS; count++) {
        schedule made = simulate(phase_of(&riffle_take_turns, count, count), 1000);
        for (uint32_t start = 0, turn = 0; start < made.length / 2; turn++) {
            uint32_t length = turn_length(&made, start), offers_before_last = start + length - 1;
            assert_int_equal(made.places[start], turn % count);
            assert_int_equal(length, 1 + offers_before_last / (RIFFLE_SHORT_TURNS_PER_THREAD * count));
            start += length;
        }
    }
}

TEST(run_ahead_keeps_the_turn_until_the_thread_ends_or_the_turn_is_too_long)
{
    schedule brief = simulate(phase_of(&riffle_run_ahead, 1, 5), 100);
    for (uint32_t step = 0; step < brief.length; step++)
        assert_int_equal(brief.places[step], step / 100);
    schedule lasting = simulate(phase_of(&riffle_run_ahead, 1, 5), 3 * RIFFLE_LONGEST_TURN);
    for (uint32_t step = 0; step < lasting.length; step++)
        assert_int_equal(lasting.places[step], step / RIFFLE_LONGEST_TURN % 5);
}

TEST(at_random_starts_threads_in_order_and_then_may_follow_any_with_any)
{
    enum { COUNT = 4 };
    bool has_followed[COUNT][COUNT] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        schedule made = simulate(phase_of(&riffle_at_random, seed, COUNT), 20);
        for (uint32_t step = 0, started = 0; step < made.length; step++) {
            assert_in_range(made.places[step], 0, started);
            started += made.places[step] == started;
            /* So early, no thread has ended, and each turn is one offer long. */
            if (step > 0 && step < 20)
                has_followed[made.places[step - 1]][made.places[step]] = true;
        }
    }
    for (uint32_t pair = 0; pair < COUNT * COUNT; pair++)
        assert_true(has_followed[pair / COUNT][pair % COUNT]);
}

TEST(at_random_follows_its_seed_alone)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        schedule first = simulate(phase_of(&riffle_at_random, seed, 8), 20);
        schedule again = simulate(phase_of(&riffle_at_random, seed, 8), 20);
        schedule other = simulate(phase_of(&riffle_at_random, seed + 1, 8), 20);
        assert_memory_equal(first.places, again.places, first.length);
        assert_memory_not_equal(first.places, other.places, first.length);
    }
}

/* A third of 3,000 draws has a standard deviation of 26, so these limits lie 5 of them away. */
TEST(only_random_policies_draw_a_strategy_and_each_as_often)
{
    uint32_t taking_turns = 0, running_ahead = 0, at_random = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        assert_ptr_equal(riffle_phase_begin((riffle_shuffle){seed, 0, RIFFLE_POLICY_IDENTITY}, 8).strategy,
                         &riffle_take_turns);
        assert_ptr_equal(riffle_phase_begin((riffle_shuffle){seed, 0, RIFFLE_POLICY_REVERSE}, 8).strategy,
                         &riffle_take_turns);
        const riffle_strategy *drawn =
            riffle_phase_begin((riffle_shuffle){seed, 0, RIFFLE_POLICY_SATTOLO}, 8).strategy;
        taking_turns += drawn == &riffle_take_turns;
        running_ahead += drawn == &riffle_run_ahead;
        at_random += drawn == &riffle_at_random;
    }
    assert_in_range(taking_turns, 870, 1130);
    assert_in_range(running_ahead, 870, 1130);
    assert_in_range(at_random, 870, 1130);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(take_turns_goes_round_in_turns_that_lengthen),
        cmocka_unit_test(run_ahead_keeps_the_turn_until_the_thread_ends_or_the_turn_is_too_long),
        cmocka_unit_test(at_random_starts_threads_in_order_and_then_may_follow_any_with_any),
        cmocka_unit_test(at_random_follows_its_seed_alone),
        cmocka_unit_test(only_random_policies_draw_a_strategy_and_each_as_often),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
