#include "scheduler/serial/baton.h"

static bool can_run(const riffle_thread *thread)
{
    const riffle_block *block = thread->block;
    riffle_thread_state state = atomic_load_explicit(&thread->state, memory_order_acquire);
    if (!thread->is_live || state == RIFFLE_THREAD_OVERTAKEN || state == RIFFLE_THREAD_ASIDE)
        return false;
    if (!block || block->is_open || thread->is_prodded || thread->is_interrupted)
        return true;
    return riffle_block_is_due(block, thread->baton) ||
           (block->holds && !block->is_outside && block->holds(block->argument));
}

static uint32_t find_highest(const riffle_group *group)
{
    uint32_t best = group->phase.count;
    int64_t highest = INT64_MIN;
    for (uint32_t place = 0; place < group->phase.count; place++) {
        int64_t rank = riffle_lineup_rank(&group->members, &group->order[place]->as_member);
        if (rank > highest && can_run(group->order[place])) {
            best = place;
            highest = rank;
        }
    }
    return best;
}

static bool is_held_back(const riffle_thread *thread, const riffle_group *group)
{
    return group->offers < thread->held_until_offer && group->polls < thread->held_until_poll;
}

/* Goes round once. The phase's count where no thread of the group can run. */
static uint32_t find_place(const riffle_group *group)
{
    if (group->members.ranking)
        return find_highest(group);
    uint32_t count = group->phase.count, first_held = count;
    for (uint32_t i = 0, place = group->from % count; i < count;
         i++, place = place + 1 < count ? place + 1 : 0) {
        if (!can_run(group->order[place]))
            continue;
        if (!is_held_back(group->order[place], group))
            return place;
        first_held = first_held < count ? first_held : place;
    }
    return first_held;
}

riffle_thread *riffle_choose_group(riffle_baton *baton, riffle_thread *running)
{
    riffle_thread *best = NULL;
    int64_t highest = 0;
    for (riffle_thread *leader = baton->first; leader; leader = leader->group.next) {
        const riffle_group *group = &leader->group;
        int64_t rank = baton->has_adopted ? riffle_lineup_rank(&baton->lineup, &group->runner) : 0;
        if ((!best || rank > highest) &&
            ((running && running->leader == leader) || find_place(group) < group->phase.count)) {
            best = leader;
            highest = rank;
        }
    }
    return best;
}

static riffle_thread *give_turn(riffle_thread *leader)
{
    if (!leader)
        return NULL;
    riffle_group *group = &leader->group;
    uint32_t place = find_place(group);
    if (place == group->phase.count)
        return NULL;
    riffle_phase_give_turn(&group->phase, place);
    group->from = place;
    return group->order[place];
}

riffle_thread *riffle_choose(riffle_baton *baton, riffle_thread *favoured)
{
    riffle_thread *next = give_turn(favoured);
    return next ? next : give_turn(riffle_choose_group(baton, NULL));
}

riffle_thread *riffle_choose_or_look(riffle_baton *baton)
{
    riffle_thread *next = riffle_choose(baton, NULL);
    if (next)
        return next;
    riffle_choose_look_outside(baton, false);
    return riffle_choose(baton, NULL);
}

void riffle_choose_put_last(riffle_thread *thread)
{
    riffle_group *group = &thread->leader->group;
    group->polls++;
    group->from = riffle_phase_next_in_order(&group->phase);
    if (group->members.ranking)
        riffle_lineup_yield(&group->members, &thread->as_member);
    if (thread->baton->has_adopted)
        riffle_lineup_yield(&thread->baton->lineup, &group->runner);
}

void riffle_choose_pass_time(riffle_thread *running, int64_t span)
{
    riffle_baton *baton = running->baton;
    baton->now += span;
    int64_t told_time = atomic_load_explicit(&baton->told_time, memory_order_relaxed);
    if (baton->now < baton->next_look && told_time == baton->real_now)
        return;
    if (told_time != baton->real_now && riffle_settings.on_overlap)
        riffle_settings.on_overlap();
    baton->real_now = told_time;
    baton->next_look = baton->now + RIFFLE_NANOSECONDS_BETWEEN_LOOKS;
    riffle_choose_look_outside(baton, false);
    if (running->leader->group.members.ranking)
        riffle_lineup_yield(&running->leader->group.members, &running->as_member);
    if (baton->has_adopted)
        riffle_lineup_yield(&baton->lineup, &running->leader->group.runner);
}

static bool awaits_outside(const riffle_thread *thread)
{
    return thread->block && thread->block->is_outside && !thread->block->is_open;
}

void riffle_choose_look_outside(riffle_baton *baton, bool is_idle)
{
    bool has_opened = false;
    RIFFLE_EACH_THREAD(thread, baton)
    {
        riffle_block *block = thread->block;
        if (!awaits_outside(thread) || !block->holds(block->argument))
            continue;
        block->is_open = has_opened = true;
        /* Two events came from outside, and might have come in the other order. */
        if (is_idle && block->was_passed_over && riffle_settings.on_overlap)
            riffle_settings.on_overlap();
    }
    if (is_idle && has_opened) {
        RIFFLE_EACH_THREAD(thread, baton)
        if (awaits_outside(thread))
            thread->block->was_passed_over = true;
    }
}

int64_t riffle_choose_expire(riffle_baton *baton)
{
    const riffle_block *first = NULL;
    RIFFLE_EACH_THREAD(thread, baton)
    if (thread->block && thread->block->due && (!first || thread->block->due < first->due))
        first = thread->block;
    if (!first)
        return INT64_MAX;
    if (first->due <= baton->now)
        return 0;
    if (first->due_in_idleness > baton->idleness)
        return first->due_in_idleness - baton->idleness;
    baton->now = first->due;
    return 0;
}

bool riffle_choose_has_rival(const riffle_thread *thread)
{
    RIFFLE_EACH_THREAD(other, thread->baton)
    if (other != thread && (can_run(other) || other->state == RIFFLE_THREAD_OVERTAKEN ||
                            (other->block && (other->block->due || other->block->is_outside))))
        return true;
    return false;
}
