/* Users' binaries keep these layouts. A change needs a new name beside the old, and never new numbers here. */
#include "interposer/abi/found_loops.h"
#include "interposer/abi/twin_format.h"
#include "interposer/abi/typed_sums.h"
#include "scheduler/kept_orders.h"
#include "scheduler/shuffle_job.h"
#include "tests/unit.h"

#define ASSERT_LAYOUT(type, size, field, offset)         \
    do {                                                 \
        assert_int_equal(sizeof(type), size);            \
        assert_int_equal(offsetof(type, field), offset); \
    } while (0)

TEST(marked_programs_keep_their_layouts)
{
    assert_string_equal(RIFFLE_RUNTIME_SYMBOL, "riffle_runtime_1");
    ASSERT_LAYOUT(riffle_runtime, 112, launch_end, 104);
    ASSERT_LAYOUT(riffle_gpu_backend, 112, announce, 104);
    ASSERT_LAYOUT(riffle_order, 40, policy, 32);
    ASSERT_LAYOUT(riffle_acc, 56, slots, 32);
    ASSERT_LAYOUT(riffle_gpu_sums, 648, sums, 80);
    ASSERT_LAYOUT(riffle_gpu_kept, 32, stands_in, 24);
    ASSERT_LAYOUT(riffle_gpu_launch, 56, warps, 44);
    ASSERT_LAYOUT(riffle_gpu_notes, 1179672, arrivals, 131096);
    ASSERT_LAYOUT(riffle_gpu_state, 1187352, notes, 7680);
    ASSERT_LAYOUT(riffle_gpu_schedule, 64, listed, 56);
    ASSERT_LAYOUT(riffle_launch, 72, accepts, 68);
    ASSERT_LAYOUT(riffle_launch_limits, 24, is_captured, 20);
    assert_string_equal(RIFFLE_TYPED_SYMBOL, "riffle_typed_runtime_1");
    ASSERT_LAYOUT(riffle_typed_runtime, 40, fill_order, 32);
    assert_int_equal(riffle_gpu_part_size(10), 13208);
    assert_int_equal(RIFFLE_HAS_COPIES, 1 << 30);
    assert_int_equal(sizeof(riffle_gpu_copies), 72);
    assert_int_equal(RIFFLE_COPIES * riffle_gpu_copy_cells(10), 512);
    ASSERT_LAYOUT(riffle_kept_orders, 16711824, entries, 4358272);
    assert_true(sizeof(uint32_t) * riffle_walked_table(RIFFLE_LONGEST_WALKED + 1) +
                    sizeof(riffle_kept_orders) <=
                RIFFLE_TABLES_ROOM);
}

TEST(rewritten_loops_keep_their_layouts)
{
    assert_string_equal(RIFFLE_FOUND_SYMBOL, "riffle_found_runtime_1");
    ASSERT_LAYOUT(riffle_found_loop, 88, order, 48);
    ASSERT_LAYOUT(riffle_found_runtime, 32, prepare_gpu, 24);
    assert_string_equal(RIFFLE_PROBE_SYMBOL, "riffle_probe_runtime_1");
    ASSERT_LAYOUT(riffle_probe_runtime, 8, note_in_order, 0);
    assert_string_equal(RIFFLE_SIMD_SYMBOL, "riffle_simd_runtime_1");
    ASSERT_LAYOUT(riffle_simd_access, 24, writes, 20);
    ASSERT_LAYOUT(riffle_simd_runtime, 8, check_trip, 0);
}

TEST(twins_keep_their_layouts)
{
    assert_string_equal(RIFFLE_TWIN_SUFFIX, "$riffle1");
    ASSERT_LAYOUT(riffle_twin_mapping, 488, lanes, 424);
    assert_string_equal(RIFFLE_QUICK_TWIN_SUFFIX, "$riffle2");
    ASSERT_LAYOUT(riffle_twin_parameter, 3712, shortcut, 488);
    ASSERT_LAYOUT(riffle_twin_shortcut, 3224, groups, 152);
    ASSERT_LAYOUT(riffle_twin_tally, 32, terms_digest, 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marked_programs_keep_their_layouts),
        cmocka_unit_test(rewritten_loops_keep_their_layouts),
        cmocka_unit_test(twins_keep_their_layouts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
