#include "interposer/preload/mpi/backend/trees.h"

void steps_add(step_list *steps, step_kind kind, uint32_t peer)
{
    if (steps->count == steps->capacity) {
        steps->capacity = 2 * steps->capacity + 8;
        steps->items = backend_resize(steps->items, steps->capacity * sizeof *steps->items);
    }
    steps->items[steps->count++] = (step){kind, peer};
}

/* How many of `count` operands, two or more, go to the earlier side. Stored tokens depend on this. */
static uint32_t split(riffle_shuffle shape, uint32_t first, uint32_t count)
{
    return riffle_policy_is_random(shape.policy)
               ? 1 + (uint32_t)(riffle_mix(shape.seed, (uint64_t)first << 32 | count) % (count - 1))
               : (count + 1) / 2;
}

/* For a stretch that holds this rank's place, and whose result `host` makes. */
static void reduce(step_list *steps, const tree *drawn, uint32_t first, uint32_t count, uint32_t host,
                   uint64_t piece)
{
    if (count == 1)
        return;
    uint32_t earlier = split(drawn->shape, first, count), middle = first + earlier, own = drawn->own_place;
    bool is_host_earlier = host < middle, is_own_earlier = own < middle;
    uint32_t other_host =
        is_host_earlier ? middle + (uint32_t)(piece % (count - earlier)) : first + (uint32_t)(piece % earlier);
    reduce(steps, drawn, is_own_earlier ? first : middle, is_own_earlier ? earlier : count - earlier,
           is_own_earlier == is_host_earlier ? host : other_host, piece);
    if (own == host)
        steps_add(steps, is_host_earlier ? STEP_TAKE_LATER : STEP_TAKE_EARLIER, drawn->order[other_host]);
    else if (own == other_host)
        steps_add(steps, STEP_SEND, drawn->order[host]);
}

void tree_reduce(step_list *steps, const tree *drawn, uint32_t top, uint64_t piece)
{
    if (drawn->own_place < drawn->operands)
        reduce(steps, drawn, 0, drawn->operands, top, piece);
}

/* A binomial tree. */
void tree_broadcast(step_list *steps, uint32_t root, uint32_t rank, uint32_t ranks)
{
    uint32_t distance = (rank + ranks - root) % ranks, bit = 1;
    while (bit < ranks && !(distance & bit))
        bit *= 2;
    if (distance > 0)
        steps_add(steps, STEP_TAKE_RESULT, (rank + ranks - bit) % ranks);
    for (bit /= 2; bit > 0; bit /= 2)
        if (distance + bit < ranks)
            steps_add(steps, STEP_SEND, (rank + bit) % ranks);
    if (distance == 0)
        steps_add(steps, STEP_KEEP, 0);
}

/* Brent and Kung's scheme. The last rank of each stretch makes its total. A rank's longest such stretch lacks
 * only the result of the rank before it. */
static void scan(step_list *steps, riffle_shuffle shape, uint32_t rank, uint32_t first, uint32_t count)
{
    if (count == 1)
        return;
    uint32_t earlier = split(shape, first, count), middle = first + earlier, last = first + count - 1;
    scan(steps, shape, rank, rank < middle ? first : middle, rank < middle ? earlier : count - earlier);
    if (rank == last)
        steps_add(steps, STEP_TAKE_EARLIER, middle - 1);
    if (rank != middle - 1)
        return;
    steps_add(steps, STEP_SEND, last);
    if (first > 0)
        steps_add(steps, STEP_TAKE_EARLIER, first - 1);
    for (uint32_t length = count - earlier; length > 1;) {
        length = split(shape, middle, length);
        steps_add(steps, STEP_SEND, middle + length - 1);
    }
}

void tree_scan(step_list *steps, riffle_shuffle shape, uint32_t rank, uint32_t ranks)
{
    scan(steps, shape, rank, 0, ranks);
}
