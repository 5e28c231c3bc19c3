#include "sweep/model/race.h"
#include "tests/unit.h"

enum { FORGOTTEN = 0 };

static race_access access_at(uint32_t line, bool writes)
{
    return (race_access){line ? (source_place){"a.c", line, "f"} : (source_place){0}, 8, .writes = writes};
}

static void witness(race_list *all, race_access first, race_access second, uint64_t site)
{
    race_list of_run = {&(race){{site, site}, .accesses = {first, second}}, 1};
    race_list_merge(all, &of_run, (riffle_token){.team = 8, .seed = all->count});
}

TEST(a_pair_of_lines_counts_once_for_each_site_in_either_order)
{
    race_list all = {0};
    witness(&all, access_at(3, true), access_at(5, false), 1);
    witness(&all, access_at(5, false), access_at(3, true), 1);
    witness(&all, access_at(FORGOTTEN, true), access_at(5, false), 1);
    assert_int_equal(all.count, 1);
    witness(&all, access_at(3, true), access_at(5, false), 2);
    witness(&all, access_at(3, true), access_at(6, false), 1);
    assert_int_equal(all.count, 3);
    assert_int_equal(all.items[2].token.seed, 2);
    race_list_free(&all);
}

TEST(a_forgotten_access_is_filled_in_by_a_whole_witness_or_by_the_other_half)
{
    for (uint32_t is_whole = 0; is_whole < 2; is_whole++) {
        race_list all = {0};
        witness(&all, access_at(FORGOTTEN, true), access_at(5, false), 1);
        witness(&all, access_at(is_whole ? 5 : FORGOTTEN, false), access_at(3, true), 1);
        assert_int_equal(all.count, 1);
        assert_int_equal(all.items->accesses[is_whole].place.line, 3);
        assert_int_equal(all.items->accesses[!is_whole].place.line, 5);
        race_list_free(&all);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pair_of_lines_counts_once_for_each_site_in_either_order),
        cmocka_unit_test(a_forgotten_access_is_filled_in_by_a_whole_witness_or_by_the_other_half),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
