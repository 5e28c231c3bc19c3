/* Teams, and the threads that serve them. */
#include "scheduler/serial/baton.h"

#include <stdlib.h>
#include <unistd.h>

static void *serve(void *thread)
{
    riffle_thread *self = riffle_self = thread;
    self->id = gettid();
    self->stack_top = __builtin_frame_address(0);
    /* A thread that displaced the one which woke it would cost two more switches, since that one is about to
     * sleep. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    for (riffle_baton_await(self, RIFFLE_OUTLASTS_HANDLERS); !self->must_end;
         riffle_baton_await(self, RIFFLE_OUTLASTS_HANDLERS)) {
        riffle_fork_job *job = self->job;
        job->body(job->argument, self->member);
        self->is_live = false;
        self->baton->live_count--;
        job->all_returned = --job->running == 0;
        self->state = RIFFLE_THREAD_PARKED;
        riffle_core_hand_on();
    }
    riffle_self = NULL;
    riffle_core_leave();
    return NULL;
}

void riffle_pool_close(riffle_thread *leader)
{
    riffle_group *group = &leader->group;
    riffle_thread **order = group->order;
    group->order = &leader->leader;
    group->phase = riffle_phase_begin((riffle_shuffle){0}, 1);
    for (riffle_thread *helper; (helper = leader->next_in_group);) {
        leader->next_in_group = helper->next_in_group;
        leader->baton->live_count -= helper->is_live;
        /* One that is still at work belongs to a team whose leader was cancelled, and stays parked. */
        if (helper->is_live)
            continue;
        helper->must_end = true;
        riffle_baton_wake(&helper->has_baton);
        riffle_baton_await_end(helper->id);
        pthread_join(helper->handle, NULL);
        riffle_baton_spare(helper);
    }
    if (order != group->order)
        free(order);
    free(group->places);
}

void riffle_core_reorder(riffle_shuffle shuffle)
{
    riffle_thread *leader = riffle_self->leader;
    riffle_group *group = &leader->group;
    uint32_t live = 1, rank = 0;
    for (const riffle_thread *each = leader->next_in_group; each; each = each->next_in_group)
        live += each->is_live;
    riffle_shuffle_fill(group->places, shuffle, live);
    for (riffle_thread *each = leader; each; each = each->next_in_group)
        if (each->is_live)
            group->order[group->places[rank++]] = each;
    group->phase = riffle_phase_begin(shuffle, live);
    group->members = riffle_lineup_of_phase(&group->phase, riffle_settings.strategy);
    for (uint32_t place = 0; group->members.ranking && place < live; place++)
        riffle_lineup_join(&group->members, &group->order[place]->as_member, NULL);
    group->from = 0;
    riffle_core_switch_to(riffle_choose(leader->baton, leader));
}

static riffle_thread *add_helper(riffle_thread *leader, uint32_t count, size_t stack_size)
{
    riffle_group *group = &leader->group;
    /* A leader with no pool has its order in itself. */
    bool has_pool = group->places;
    group->places = riffle_baton_need(reallocarray(group->places, count, sizeof *group->places));
    group->order =
        riffle_baton_need(reallocarray(has_pool ? group->order : NULL, count, sizeof(riffle_thread *)));
    if (!has_pool)
        group->order[0] = leader;
    riffle_thread *added = riffle_baton_new_thread(leader->baton);
    added->leader = leader;
    added->number = leader->baton->started_count++;
    added->is_in_team = true;
    riffle_baton_start_thread(&added->handle, serve, added, stack_size);
    return added;
}

/* Gives members 1 and up to the first free threads of the pool, which grows as needed. */
static void recruit(riffle_thread *leader, riffle_fork_job *job, size_t (*stack_size)(void))
{
    riffle_thread *helper = leader;
    for (uint32_t count = 2, member = 1; member <= job->running; count++) {
        if (!helper->next_in_group)
            helper->next_in_group = add_helper(leader, count, stack_size ? stack_size() : 0);
        helper = helper->next_in_group;
        if (!helper->job) {
            helper->job = job;
            helper->member = member++;
            helper->is_live = true;
        }
    }
    leader->baton->live_count += job->running;
}

void riffle_core_begin_fork(riffle_fork_job *job, riffle_shuffle shuffle, uint32_t size,
                            size_t (*stack_size)(void))
{
    riffle_thread *self = riffle_self;
    job->was_in_team = self->is_in_team;
    job->running = size - 1;
    job->all_returned = size == 1;
    if (size == 1)
        return;
    riffle_watchdog_start(self->baton);
    recruit(self->leader, job, stack_size);
    self->is_in_team = true;
    riffle_core_reorder(shuffle);
}

void riffle_core_end_fork(riffle_fork_job *job)
{
    riffle_thread *self = riffle_self;
    riffle_core_wait(&job->all_returned, 1, "at the end of a parallel region");
    for (riffle_thread *helper = self->leader; helper; helper = helper->next_in_group)
        if (helper->job == job)
            helper->job = NULL;
    self->is_in_team = job->was_in_team;
}

void riffle_core_fork(void (*body)(void *argument, uint32_t member), void *argument, riffle_shuffle shuffle,
                      uint32_t size, size_t (*stack_size)(void))
{
    if (size == 1) {
        body(argument, 0);
        return;
    }
    riffle_thread *self = riffle_self;
    riffle_fork_job job = {.body = body, .argument = argument};
    const char *stack_top = self->stack_top;
    if (!self->is_in_team)
        self->stack_top = __builtin_frame_address(0);
    riffle_core_begin_fork(&job, shuffle, size, stack_size);
    body(argument, 0);
    riffle_core_end_fork(&job);
    self->stack_top = stack_top;
}
