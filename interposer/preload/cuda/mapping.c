#include "interposer/preload/cuda/twins.h"
#include "interposer/preload/gpu/gpu.h"
#include "scheduler/tables.h"

enum {
    WARP = 32,
    /* Longer than a short block runs, so that a later block really sees an earlier one's work. With the warps'
     * share and the naps, a launch is held up by under 0.2 ms. One in eight keeps its blocks close, since a
     * lost update needs overlap. */
    WINDOW_NS = 100000,
    CLOSE_WINDOW_NS = 4000,
    CLOSE_ONE_IN = 8,
    WARP_WINDOW_SHARE = 8,
    NAPPING_ONE_IN = 64, /* as in prologue.ptx */
    STREAM_OF_LANES = RIFFLE_WARP_TABLES,
    STREAM_OF_CHOICES = STREAM_OF_LANES + 2
};

static uint32_t bits_to_hold(uint32_t n)
{
    return n < 2 ? 0 : riffle_floor_log2(n - 1) + 1;
}

/* (x * magic) >> shift is x / divisor, for any x below 2^31. */
static void prepare_division(uint32_t *magic, uint32_t *shift, uint32_t divisor)
{
    *shift = 31 + bits_to_hold(divisor);
    *magic = (uint32_t)(((UINT64_C(1) << *shift) + divisor - 1) / divisor);
}

static void describe_shape(riffle_twin_mapping *mapping, const driver_shape *shape)
{
    const uint32_t *grid = shape->grid, *block = shape->block;
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    mapping->keeps_y_and_z = blocks > INT32_MAX;
    mapping->blocks = mapping->keeps_y_and_z ? grid[0] : (uint32_t)blocks;
    mapping->stride_y = mapping->keeps_y_and_z ? 0 : grid[0];
    mapping->stride_z = mapping->stride_y * grid[1];
    mapping->direction = 1;
    mapping->attended_blocks = !mapping->keeps_y_and_z;
    prepare_division(&mapping->grid_x_magic, &mapping->grid_x_shift, grid[0]);
    prepare_division(&mapping->grid_y_magic, &mapping->grid_y_shift, grid[1]);
    mapping->block_x_magic = ((1U << 20) + block[0] - 1) / block[0];
    mapping->block_y_magic = ((1U << 20) + block[1] - 1) / block[1];
    mapping->full_warps = block[0] * block[1] * block[2] / WARP;
}

static uint64_t table_at(const riffle_twin_plan *plan, uint32_t level)
{
    return plan->tables + (sizeof(uint32_t) << level);
}

static void move_blocks(riffle_twin_mapping *mapping, const riffle_twin_plan *plan)
{
    if (plan->policy == RIFFLE_POLICY_REVERSE) {
        mapping->direction = UINT32_MAX;
        mapping->origin = mapping->blocks - 1;
        return;
    }
    uint32_t bits = bits_to_hold(mapping->blocks),
             fewest = bits > RIFFLE_TOP_LEVEL ? bits - RIFFLE_TOP_LEVEL : 0;
    mapping->inner_bits = bits <= RIFFLE_MOST_UNGROUPED_BITS ? 0
                          : fewest > RIFFLE_GROUP_BITS       ? fewest
                                                             : RIFFLE_GROUP_BITS;
    mapping->inner_mask = (1U << mapping->inner_bits) - 1;
    mapping->inner_table = table_at(plan, mapping->inner_bits);
    mapping->outer_table = table_at(plan, bits - mapping->inner_bits);
    mapping->rotate_before = (uint32_t)((plan->key & UINT32_MAX) * mapping->blocks >> 32);
    /* Undoing the first rotation leaves no block in place where the tables leave none. */
    mapping->rotate_after = plan->policy == RIFFLE_POLICY_SATTOLO
                                ? mapping->blocks - mapping->rotate_before
                                : (uint32_t)((plan->key >> 32) * mapping->blocks >> 32);
}

/* Moves the first `units` runs of `unit` entries, and leaves the rest. */
static void fill_table(uint8_t table[WARP], const riffle_twin_plan *plan, uint64_t stream, uint32_t units,
                       uint32_t unit)
{
    uint32_t order[WARP];
    riffle_shuffle_fill(order, (riffle_shuffle){plan->key, stream, plan->policy}, units);
    for (uint32_t i = 0; i < WARP; i++)
        table[i] = (uint8_t)(i < units * unit ? order[i / unit] * unit + i % unit : i);
}

static void add_delays(riffle_twin_mapping *mapping, const riffle_twin_plan *plan, bool blocks_move,
                       uint64_t choices)
{
    mapping->first_wave = mapping->attended_blocks =
        mapping->blocks < plan->resident_blocks ? mapping->blocks : plan->resident_blocks;
    mapping->window_ns = choices % CLOSE_ONE_IN == 0 ? CLOSE_WINDOW_NS : WINDOW_NS;
    mapping->warp_step_ns = mapping->window_ns / WARP_WINDOW_SHARE / (mapping->full_warps + 1);
    /* Blocks that were moved start in physical order. Any others take their turns from the key. */
    mapping->turn_step = blocks_move ? UINT32_MAX / mapping->first_wave : (uint32_t)plan->key | 1;
    mapping->turn_origin = blocks_move || mapping->blocks == 1 ? 0 : (uint32_t)(plan->key >> 32);
    mapping->late_stores = plan->keeps_stores_in_place ? 0 : UINT32_MAX;
    mapping->nap_seed = ((uint32_t)(choices >> 32) & 0xFFE00000) | 1;
}

uint32_t riffle_mapping_fill(riffle_twin_mapping *mapping, const riffle_twin_plan *plan)
{
    memset(mapping, 0, sizeof *mapping);
    describe_shape(mapping, &plan->shape);
    const uint32_t *block = plan->shape.block;
    uint32_t threads = block[0] * block[1] * block[2], traits = plan->traits;
    uint32_t unit = traits & RIFFLE_TRAIT_KEEPS_WARPGROUPS ? 4 : 1, units = mapping->full_warps / unit;
    /* A block that waits for a lower-numbered one is safe in any order only if all are resident at once. */
    bool may_starve =
        traits & RIFFLE_TRAIT_WAITS && (mapping->keeps_y_and_z || mapping->blocks > plan->resident_blocks);
    uint32_t possible =
        (mapping->blocks > 1 && !plan->is_clustered && !may_starve && !(traits & RIFFLE_TRAIT_KEEPS_BLOCKS)
             ? RIFFLE_AMPLIFIED_BLOCKS
             : 0) |
        (units > 1 ? RIFFLE_AMPLIFIED_WARPS : 0) |
        (threads > 1 && !(traits & RIFFLE_TRAIT_KEEPS_LANES) ? RIFFLE_AMPLIFIED_LANES : 0);
    possible = (traits & RIFFLE_TRAIT_KEEPS_INDICES ? 0 : possible) |
               ((mapping->blocks > 1 || threads > WARP) && !mapping->keeps_y_and_z && plan->resident_blocks > 0
                    ? RIFFLE_AMPLIFIED_DELAYS
                    : 0);

    uint32_t chosen = possible & plan->allowed;
    uint64_t choices = riffle_mix(plan->key, STREAM_OF_CHOICES);
    if (chosen & RIFFLE_AMPLIFIED_BLOCKS)
        move_blocks(mapping, plan);
    for (uint32_t table = 0; table < RIFFLE_WARP_TABLES; table++)
        fill_table(mapping->warps[table], plan, table, chosen & RIFFLE_AMPLIFIED_WARPS ? units : 0, unit);
    mapping->moves_lanes = (chosen & RIFFLE_AMPLIFIED_LANES) != 0;
    for (uint32_t table = 0; mapping->moves_lanes && table < 2; table++)
        fill_table(mapping->lanes[table], plan, STREAM_OF_LANES + table, table ? threads % WARP : WARP, 1);
    if (chosen & RIFFLE_AMPLIFIED_DELAYS && riffle_launch_is_delayed(plan->earlier_launches, choices >> 8))
        add_delays(mapping, plan, chosen & RIFFLE_AMPLIFIED_BLOCKS, choices);
    return possible;
}

static void copy_table(uint16_t *entries, uint32_t bits)
{
    const uint32_t *table = riffle_tables_order(0, UINT64_C(1) << bits).table;
    for (uint32_t i = 0; bits > 0 && i < 1U << bits; i++)
        entries[i] = (uint16_t)table[i];
}

static void count(uint16_t *entries, uint32_t length, bool is_reversed)
{
    for (uint32_t i = 0; i < length; i++)
        entries[i] = (uint16_t)(is_reversed ? length - 1 - i : i);
}

static void set_rotation(uint32_t rotation[2], uint32_t by, uint32_t blocks)
{
    rotation[0] = by;
    rotation[1] = by - blocks;
}

/* False where the shortcut's tables cannot hold the order. */
static bool copy_block_order(riffle_twin_shortcut *shortcut, const riffle_twin_mapping *mapping)
{
    _Static_assert(RIFFLE_SHORTCUT_MEMBERS == 1 << RIFFLE_GROUP_BITS, "a shortcut has the mapping's groups");
    const uint32_t room = RIFFLE_SHORTCUT_GROUPS * RIFFLE_SHORTCUT_MEMBERS;
    uint32_t blocks = mapping->blocks, bits = bits_to_hold(blocks);
    if (blocks > room || mapping->keeps_y_and_z)
        return false;
    if (!mapping->outer_table) {
        bool is_reversed = mapping->direction != 1;
        count(shortcut->groups, RIFFLE_SHORTCUT_GROUPS, is_reversed);
        count(shortcut->members, RIFFLE_SHORTCUT_MEMBERS, is_reversed);
        set_rotation(shortcut->last_rotation, is_reversed ? blocks - room : 0, 0);
        shortcut->limit = room;
        return true;
    }
    if (bits > RIFFLE_GROUP_BITS && mapping->inner_bits == 0)
        return false;
    uint32_t member_bits = bits < RIFFLE_GROUP_BITS ? bits : RIFFLE_GROUP_BITS;
    copy_table(shortcut->members, member_bits);
    copy_table(shortcut->groups, bits - member_bits);
    set_rotation(shortcut->first_rotation, mapping->rotate_before, blocks);
    set_rotation(shortcut->last_rotation, mapping->rotate_after, blocks);
    shortcut->limit = blocks;
    return true;
}

static uint32_t axes_used(const uint32_t size[3])
{
    return size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1;
}

void riffle_shortcut_fill(riffle_twin_parameter *parameter, const riffle_twin_plan *plan)
{
    const riffle_twin_mapping *mapping = &parameter->mapping;
    const uint32_t *grid = plan->shape.grid, *block = plan->shape.block;
    riffle_twin_shortcut *shortcut = &parameter->shortcut;
    *shortcut = (riffle_twin_shortcut){
        .shuffles_lanes = mapping->moves_lanes,
        .thread_strides = {block[0], block[0] * block[1]},
        .thread_divisors = {{mapping->block_x_magic, -block[0]}, {mapping->block_y_magic, -block[1]}},
        .block_divisors = {{mapping->grid_x_magic, mapping->grid_x_shift, -grid[0], 0},
                           {mapping->grid_y_magic, mapping->grid_y_shift, -grid[1], 0}}};
    bool moves_partial_warp = mapping->moves_lanes && block[0] * block[1] * block[2] % WARP != 0;
    /* The blocks that pass the shortcut by read the GPU's tables, so the two must be of one trial. */
    bool is_open = mapping->attended_blocks < mapping->blocks && !moves_partial_warp &&
                   !(plan->runs_later && mapping->outer_table) && copy_block_order(shortcut, mapping);
    riffle_twin_gate gate = {mapping->attended_blocks, mapping->nap_seed ? NAPPING_ONE_IN - 1 : UINT32_MAX};
    for (uint32_t of_grid = axes_used(grid); is_open && of_grid <= 3; of_grid++)
        for (uint32_t of_block = axes_used(block); of_block <= 3; of_block++)
            shortcut->gates[of_grid - 1][of_block - 1] = gate;
}
