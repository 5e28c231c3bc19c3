#include "interposer/preload/marks/marks.h"
#include "tests/unit.h"

static const riffle_shape shapes[] = {{{1, 1, 1}, {1024, 1, 1}, 0},
                                      {{47, 1, 1}, {256, 1, 1}, 1024},
                                      {{7, 5, 1}, {16, 16, 1}, 2048},
                                      {{3, 60000, 2}, {8, 4, 4}, 0},
                                      {{INT32_MAX, 1, 1}, {33, 1, 1}, 0}};

static void assert_legal(const riffle_shape *shape, const riffle_shape *given, uint32_t accepts,
                         const riffle_launch_limits *limits)
{
    uint64_t threads = riffle_geometry_volume(shape->block),
             given_threads = riffle_geometry_volume(given->block);
    for (uint32_t axis = 0; axis < 3; axis++) {
        assert_in_range(shape->grid[axis], 1, axis ? 65535 : INT32_MAX);
        if (axis > 0 && given->grid[axis] == 1 && given->block[axis] == 1)
            assert_int_equal(shape->grid[axis] * shape->block[axis], 1);
        if (!(accepts & RIFFLE_ANY_GRID))
            assert_true((uint64_t)shape->grid[axis] * shape->block[axis] >=
                        (uint64_t)given->grid[axis] * given->block[axis]);
        if (accepts & RIFFLE_NO_LARGER_BLOCK)
            assert_true(shape->block[axis] <= given->block[axis]);
    }
    if (accepts & RIFFLE_NO_LARGER_GRID)
        assert_true(riffle_geometry_volume(shape->grid) <= riffle_geometry_volume(given->grid));
    if (!(accepts & (RIFFLE_ANY_BLOCK | RIFFLE_POW2_BLOCK)))
        assert_memory_equal(shape->block, given->block, sizeof given->block);
    if (threads != given_threads) {
        assert_int_equal(threads % RIFFLE_WARP, 0);
        assert_true(threads < given_threads || threads <= limits->most_threads);
        assert_true(!(accepts & RIFFLE_POW2_BLOCK) || (threads & (threads - 1)) == 0);
    }
    assert_int_equal(shape->shared, accepts & RIFFLE_SHARED_PER_THREAD ? given->shared / given_threads * threads
                                                                       : given->shared);
    assert_true(shape->shared <= given->shared || shape->shared <= limits->most_shared);
}

TEST(every_shape_keeps_to_what_the_launch_declares)
{
    for (uint32_t trial = 0; trial < 20000; trial++) {
        const riffle_shape *given = &shapes[trial % 5];
        uint32_t accepts = riffle_draw_below(1, 0, trial, 64);
        riffle_launch_limits limits = {.most_threads = trial % 3 * 512,
                                       .most_shared = (uint64_t)(trial % 3) * 2048};
        riffle_shape shape = riffle_geometry_vary(given, accepts, &limits, trial);
        assert_legal(&shape, given, accepts, &limits);
    }
}

TEST(shapes_really_vary)
{
    riffle_launch_limits limits = {.most_threads = 1024};
    uint64_t block_sizes = 0, fewer = 0, more = 0;
    for (uint32_t key = 0; key < 500; key++) {
        riffle_shape shape = riffle_geometry_vary(&shapes[1], RIFFLE_ANY_BLOCK | RIFFLE_ANY_GRID, &limits, key);
        block_sizes |= UINT64_C(1) << (shape.block[0] / RIFFLE_WARP - 1);
        fewer += shape.grid[0] < 47;
        more += shape.grid[0] > 47;
    }
    assert_int_equal(block_sizes, UINT32_MAX);
    assert_true(fewer > 50 && more > 50);
}

TEST(a_slot_costs_under_128_bytes_and_reads_back)
{
    for (uint64_t shared = 0; shared < 300; shared++) {
        for (uint32_t slot = 0; slot < RIFFLE_GPU_LAUNCH_SLOTS; slot++) {
            uint64_t padded = riffle_shared_with_slot(shared, slot);
            assert_in_range(padded, shared, shared + 127);
            assert_int_equal(padded % 2, 1);
            assert_int_equal(riffle_slot_of_shared(padded), slot);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_keeps_to_what_the_launch_declares),
        cmocka_unit_test(shapes_really_vary),
        cmocka_unit_test(a_slot_costs_under_128_bytes_and_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
