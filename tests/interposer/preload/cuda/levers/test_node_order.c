#include "interposer/preload/base/record.h"
#include "interposer/preload/cuda/levers/node_order.h"
#include "scheduler/philox.h"
#include "tests/unit.h"

void *riffle_record_need(void *memory)
{
    assert_non_null(memory);
    return memory;
}

/* As the digits of a number. Node 0 forks into 1 and into 2 and 3, and 4 joins them. */
static uint32_t order_of_fork(riffle_branching branching, uint64_t seed)
{
    riffle_edge edges[] = {{3, 4}, {0, 2}, {1, 4}, {2, 3}, {0, 1}};
    size_t order[5], digits = 0;
    assert_true(riffle_node_order(order, (riffle_outline){5, 5, edges}, branching, seed));
    for (size_t i = 0; i < 5; i++)
        digits = 10 * digits + order[i];
    return (uint32_t)digits;
}

TEST(each_branch_runs_to_its_end_before_the_next)
{
    assert_int_equal(order_of_fork(RIFFLE_EARLIEST_BRANCH_FIRST, 0), 1234);
    assert_int_equal(order_of_fork(RIFFLE_LATEST_BRANCH_FIRST, 0), 2314);
    uint32_t latest_first = 0;
    for (uint64_t seed = 0; seed < 200; seed++)
        latest_first += order_of_fork(RIFFLE_ANY_BRANCH_FIRST, seed) == 2314;
    assert_in_range(latest_first, 70, 130);
}

TEST(a_chain_has_one_order_even_with_edges_that_add_nothing)
{
    riffle_edge edges[] = {{2, 0}, {0, 1}, {2, 1}};
    size_t order[3];
    assert_false(riffle_node_order(order, (riffle_outline){3, 3, edges}, RIFFLE_LATEST_BRANCH_FIRST, 0));
    assert_memory_equal(order, ((size_t[]){2, 0, 1}), sizeof order);
}

TEST(every_order_has_each_node_once_and_keeps_every_edge)
{
    enum { NODES = 30, EDGES = 40 };
    for (uint64_t seed = 0; seed < 300; seed++) {
        riffle_edge edges[EDGES];
        size_t order[NODES], places[NODES] = {0};
        for (size_t i = 0; i < EDGES; i++) {
            size_t to = 1 + riffle_mix(seed, 2 * i) % (NODES - 1), from = riffle_mix(seed, 2 * i + 1) % to;
            edges[i] = (riffle_edge){from * 7 % NODES, to * 7 % NODES};
        }
        riffle_node_order(order, (riffle_outline){NODES, EDGES, edges}, seed % 3, seed);
        for (size_t i = 0; i < NODES; i++) {
            assert_int_equal(places[order[i]], 0);
            places[order[i]] = i + 1;
        }
        for (size_t i = 0; i < EDGES; i++)
            assert_true(places[edges[i].from] < places[edges[i].to]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_branch_runs_to_its_end_before_the_next),
        cmocka_unit_test(a_chain_has_one_order_even_with_edges_that_add_nothing),
        cmocka_unit_test(every_order_has_each_node_once_and_keeps_every_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
