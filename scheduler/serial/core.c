/* A thread's life in the core. They are real threads, so thread-locals, exceptions and debuggers work. */
#include "scheduler/serial/core.h"

#include "scheduler/serial/baton.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <unistd.h>

/* A sanitizer forgets the thread in the last round of destructors, so the core lets go in the one before. */
enum { LAST_DESTRUCTOR_ROUND = _POSIX_THREAD_DESTRUCTOR_ITERATIONS - 1 };

enum { FIRST_QUIET_STEP = 4, MOST_QUIET_CALLS = 1024 };

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier) */

static pthread_key_t leader_key;

static riffle_thread_state state_of(const riffle_thread *thread)
{
    return atomic_load_explicit(&thread->state, memory_order_relaxed);
}

/* Cancelled while it was parked, a thread would unwind without the baton. */
static void put_off_cancellation(riffle_thread *self)
{
    int type;
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    self->cancels_at_once |= type == PTHREAD_CANCEL_ASYNCHRONOUS;
}

void riffle_core_switch_to(riffle_thread *next)
{
    riffle_thread *self = riffle_self;
    if (next == self)
        return;
    if (!next)
        riffle_watchdog_start(self->baton);
    riffle_on_signal on_signal = self->block ? self->block->on_signal : RIFFLE_OUTLASTS_HANDLERS;
    put_off_cancellation(self);
    self->state = RIFFLE_THREAD_PARKED;
    if (on_signal != RIFFLE_OUTLASTS_HANDLERS)
        riffle_watchdog_await_sample(self);
    riffle_baton_hand_to(self->baton, next);
    riffle_baton_await(self, on_signal);
}

static riffle_thread *choose_after_stop(riffle_thread *self)
{
    riffle_baton *baton = self->baton;
    riffle_group *group = &self->leader->group;
    group->from = group->phase.strategy->at_stop(&group->phase);
    if (group->members.ranking)
        riffle_lineup_stop(&group->members, &self->as_member);
    riffle_choose_pass_time(self, RIFFLE_STOP_NANOSECONDS);
    if (baton->has_adopted)
        riffle_lineup_stop(&baton->lineup, &group->runner);
    return riffle_choose_or_look(baton);
}

void riffle_core_hand_on(void)
{
    riffle_baton_hand_to(riffle_self->baton, choose_after_stop(riffle_self));
}

static void open_core(void)
{
    riffle_baton *baton = riffle_baton_need(calloc(1, sizeof *baton));
    riffle_thread *self = riffle_baton_new_thread(baton);
    self->handle = pthread_self();
    self->id = gettid();
    self->state = RIFFLE_THREAD_IN_CORE;
    self->stack_top = __libc_stack_end;
    riffle_baton_add_group(self, NULL);
    baton->holder = riffle_self = self;
    pthread_setspecific(leader_key, self);
}

static void close_core(riffle_baton *baton)
{
    baton->must_end = true;
    riffle_baton_wake(&baton->attention);
    if (baton->has_watchdog)
        pthread_join(baton->watchdog, NULL);
    for (riffle_thread *spare; (spare = baton->spares); free(spare))
        baton->spares = spare->next_in_group;
    free(baton);
}

static void end_leader(void *thread)
{
    riffle_thread *self = thread;
    riffle_baton *baton = self->baton;
    riffle_core_abandon_wait();
    if (++self->destructor_rounds < LAST_DESTRUCTOR_ROUND) {
        pthread_setspecific(leader_key, self);
        return;
    }
    riffle_core_enter();
    riffle_spinning_cancel_alarm(self);
    riffle_pool_close(self);
    riffle_core_unpin();
    /* The first thread stays in the kernel's list to the end. */
    baton->leaving = self->id == getpid() ? 0 : self->id;
    if (baton->has_adopted)
        riffle_lineup_stop(&baton->lineup, &self->group.runner);
    riffle_self = NULL;
    riffle_baton_remove_group(self);
    if (baton->first)
        riffle_baton_hand_to(baton, riffle_choose_or_look(baton));
    else
        close_core(baton);
    riffle_cross(false);
}

/* No other thread survives fork(), so the child starts a core afresh. */
static void forget_core(void)
{
    riffle_self = NULL;
    pthread_setspecific(leader_key, NULL);
}

void riffle_core_configure(const riffle_core_settings *chosen)
{
    if (!riffle_settings.on_exhaustion) {
        pthread_key_create(&leader_key, end_leader);
        pthread_atfork(riffle_core_unpin, NULL, forget_core);
    }
    riffle_settings = *chosen;
}

static void take_baton(riffle_thread *self)
{
    /* The watchdog may take it meanwhile, or find nobody to pass it to and give it back. */
    riffle_thread_state state = state_of(self);
    bool has_it;
    do
        has_it = state == RIFFLE_THREAD_IN_PROGRAM || state == RIFFLE_THREAD_IN_CORE;
    while (!atomic_compare_exchange_weak(&self->state, &state,
                                         has_it ? RIFFLE_THREAD_IN_CORE : RIFFLE_THREAD_PARKED));
    if (has_it)
        return;
    put_off_cancellation(self);
    riffle_baton_await(self, RIFFLE_OUTLASTS_HANDLERS);
    self->block = NULL;
}

void riffle_core_enter(void)
{
    riffle_cross(true);
    if (!riffle_self)
        open_core();
    riffle_thread *self = riffle_self;
    take_baton(self);
    self->quiet_calls = self->history.count = self->history.taken = 0;
    self->trace.limit = 0;
    atomic_store_explicit(&self->sampling.is_in_call, false, memory_order_relaxed);
    riffle_baton *baton = self->baton;
    atomic_store_explicit(&baton->entries, atomic_load_explicit(&baton->entries, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

void riffle_core_leave(void)
{
    riffle_thread *self = riffle_self;
    if (self)
        atomic_store_explicit(&self->state, RIFFLE_THREAD_IN_PROGRAM, memory_order_release);
    riffle_cross(false);
    if (self && self->cancels_at_once) {
        self->cancels_at_once = false;
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT(cert-pos47-c,concurrency-*) */
    }
}

bool riffle_core_is_entered(void)
{
    return riffle_self && state_of(riffle_self) == RIFFLE_THREAD_IN_CORE;
}

bool riffle_core_owns_caller(void)
{
    return riffle_self;
}

static bool is_in_program(const riffle_thread *self)
{
    return self && (state_of(self) == RIFFLE_THREAD_IN_PROGRAM || state_of(self) == RIFFLE_THREAD_OVERTAKEN);
}

bool riffle_core_may_switch(void)
{
    return is_in_program(riffle_self) && riffle_self->is_in_team;
}

bool riffle_core_has_company(void)
{
    return is_in_program(riffle_self) && (riffle_self->is_in_team || riffle_self->baton->has_adopted);
}

bool riffle_core_keeps_waiting(pid_t thread)
{
    bool is_entered = riffle_core_is_entered(), is_found = false;
    if (!is_entered && !riffle_core_has_company())
        return false;
    if (!is_entered)
        riffle_core_enter();
    RIFFLE_EACH_THREAD(other, riffle_self->baton)
    is_found |= other->id == thread && other != riffle_self;
    if (!is_entered)
        riffle_core_leave();
    return is_found;
}

void riffle_core_unpin(void)
{
    if (riffle_self)
        riffle_placement_release(&riffle_self->baton->placement, riffle_self->id, &riffle_self->pin);
}

static uint32_t offer_in_team(riffle_thread *self, const void *code)
{
    riffle_group *group = &self->leader->group;
    group->offers++;
    if (!group->members.ranking)
        return riffle_phase_offer(&group->phase);
    return riffle_lineup_step(&group->members, &self->as_member, code, false) ? 0 : RIFFLE_KEEPS_TURN;
}

static void make_step(riffle_thread *self, const void *code, bool is_held)
{
    riffle_baton *baton = self->baton;
    riffle_group *group = &self->leader->group;
    int64_t next_look = baton->next_look;
    baton->steps++;
    if (baton->has_adopted && riffle_settings.on_step)
        riffle_settings.on_step();
    uint32_t place = self->is_in_team ? offer_in_team(self, code) : RIFFLE_KEEPS_TURN;
    group->from = place == RIFFLE_KEEPS_TURN ? group->phase.current : place;
    bool ranks_again = baton->has_adopted && riffle_lineup_step(&baton->lineup, &group->runner, code, is_held);
    /* Last, since a step that draws a new rank would undo the yield that keeps others from starving. */
    riffle_choose_pass_time(self, RIFFLE_STEP_NANOSECONDS);
    ranks_again |= baton->has_adopted && baton->next_look != next_look;
    riffle_thread *leader = ranks_again ? riffle_choose_group(baton, self) : self->leader;
    if (leader != self->leader || place != RIFFLE_KEEPS_TURN)
        riffle_core_switch_to(riffle_choose(baton, leader));
}

void riffle_core_offer(void)
{
    make_step(riffle_self, __builtin_return_address(0), riffle_self->leader->group.runner.is_held);
}

void riffle_core_hold_back(void)
{
    riffle_thread *self = riffle_self;
    riffle_group *group = &self->leader->group;
    if (!self->is_in_team || group->members.ranking)
        return;
    /* The others may be polling through offers alone. */
    self->held_until_offer =
        group->offers + RIFFLE_LONGEST_TURN + (uint64_t)RIFFLE_SHORT_TURNS_PER_THREAD * group->phase.count;
    self->held_until_poll = group->polls + group->phase.count;
    group->from = group->phase.strategy->at_stop(&group->phase);
    riffle_core_switch_to(riffle_choose(self->baton, self->leader));
    self->held_until_offer = 0;
}

void riffle_core_step_as(const void *code, bool is_held)
{
    if (!riffle_core_has_company())
        return;
    riffle_core_enter();
    make_step(riffle_self, code, is_held);
    riffle_core_leave();
}

void riffle_core_step(const void *code)
{
    riffle_core_step_as(code, riffle_self && riffle_self->leader->group.runner.is_held);
}

static riffle_thread *choose_after_yield(riffle_thread *self, int64_t span)
{
    riffle_baton *baton = self->baton;
    riffle_choose_pass_time(self, span);
    riffle_choose_put_last(self);
    riffle_choose_look_outside(baton, false);
    return riffle_choose(baton, NULL);
}

void riffle_core_yield_for(int64_t span)
{
    riffle_core_switch_to(choose_after_yield(riffle_self, span));
}

void riffle_core_yield(void)
{
    riffle_core_yield_for(RIFFLE_YIELD_NANOSECONDS);
}

void riffle_core_let_others_run(void)
{
    if (!riffle_core_has_company())
        return;
    riffle_core_enter();
    riffle_core_yield();
    riffle_core_leave();
}

void riffle_core_step_seldom(bool may_poll)
{
    riffle_thread *self = riffle_self;
    if (!is_in_program(self) || self->is_in_team || !self->baton->has_adopted)
        return;
    uint64_t calls = ++self->quiet_calls;
    if (calls < FIRST_QUIET_STEP || ((calls & (calls - 1)) != 0 && calls % MOST_QUIET_CALLS != 0))
        return;
    may_poll ? riffle_core_let_others_run() : riffle_core_step(NULL);
    self->quiet_calls = calls;
}

static bool is_open(const riffle_block *block)
{
    return block->holds && block->holds(block->argument);
}

static riffle_block_end wait_in_core(riffle_thread *self, riffle_block *block)
{
    riffle_baton *baton = self->baton;
    if (block->span > 0 && !block->due) {
        block->due = baton->now + block->span;
        block->due_in_idleness = baton->idleness + block->span;
        block->due_in_steps = baton->steps + block->most_steps;
        block->real_end = riffle_real_time() + block->span;
        /* Outside riffle, the threads that it waits for could all run at once. */
        int64_t others = block->holds ? baton->live_count - 1 : 0, more;
        bool is_never = __builtin_mul_overflow(block->span, others, &more) ||
                        __builtin_add_overflow(block->real_end, more, &more);
        block->overdue_at = is_never ? INT64_MAX : more;
    }
    self->is_interrupted = false;
    /* Whether the outside has answered yet is chance, so the others go first all the same. */
    for (bool may_end = !block->is_outside;; may_end = true) {
        if (may_end && is_open(block))
            return RIFFLE_BLOCK_OPENED;
        if (self->is_interrupted)
            return RIFFLE_BLOCK_INTERRUPTED;
        if (self->is_prodded && atomic_exchange(&self->is_prodded, false))
            return RIFFLE_BLOCK_PRODDED;
        if (riffle_block_is_due(block, baton)) {
            for (int64_t left; (left = block->real_end - riffle_real_time()) > 0;)
                riffle_nap(left);
            return block->is_outside && is_open(block) ? RIFFLE_BLOCK_OPENED : RIFFLE_BLOCK_TIMED_OUT;
        }
        block->is_open = false;
        riffle_core_switch_to(block->goes_last ? choose_after_yield(self, RIFFLE_YIELD_NANOSECONDS)
                                               : choose_after_stop(self));
    }
}

riffle_block_end riffle_core_block(riffle_block *block)
{
    bool was_entered = riffle_core_is_entered();
    if (!was_entered)
        riffle_core_enter();
    riffle_thread *self = riffle_self;
    riffle_block *outer = self->block;
    self->block = block;
    riffle_block_end end = wait_in_core(self, block);
    self->block = outer;
    if (!was_entered)
        riffle_core_leave();
    return end;
}

void riffle_core_wait_until(bool (*holds)(const void *argument), const void *argument, const char *what)
{
    riffle_block block = {.holds = holds, .argument = argument, .what = what};
    while (!holds(argument))
        riffle_core_block(&block);
}

typedef struct {
    const _Atomic uint32_t *word;
    uint32_t value;
} awaited_word;

static bool has_value(const void *argument)
{
    const awaited_word *awaited = argument;
    return *awaited->word == awaited->value;
}

void riffle_core_wait(const _Atomic uint32_t *word, uint32_t value, const char *what)
{
    riffle_core_wait_until(has_value, &(awaited_word){word, value}, what);
}

static riffle_thread *find(pthread_t handle)
{
    RIFFLE_EACH_THREAD(thread, riffle_self->baton)
    if (pthread_equal(thread->handle, handle))
        return thread;
    return NULL;
}

void riffle_core_prod(pthread_t thread)
{
    riffle_thread *found = find(thread);
    if (found)
        found->is_prodded = true;
}

const volatile int32_t *riffle_core_id_of(pthread_t thread)
{
    const riffle_thread *found = find(thread);
    return found ? &found->id : NULL;
}

static bool is_back(const void *thread)
{
    return ((const riffle_thread *)thread)->state != RIFFLE_THREAD_ASIDE;
}

bool riffle_core_begin_call(bool steps_aside)
{
    riffle_thread *self = riffle_self;
    if (!is_in_program(self))
        return false;
    if (!steps_aside) {
        self->sampling.is_in_call = true;
        riffle_watchdog_await_sample(self);
        return true;
    }
    riffle_core_enter();
    riffle_watchdog_start(self->baton);
    self->aside =
        (riffle_block){.holds = is_back, .argument = self, .what = "in a system call", .is_outside = true};
    self->block = &self->aside;
    self->is_interrupted = false;
    self->state = RIFFLE_THREAD_ASIDE;
    riffle_watchdog_await_sample(self);
    riffle_core_hand_on();
    riffle_cross(false);
    return true;
}

bool riffle_core_begin_exec(void)
{
    return riffle_self && riffle_self->id == gettid() && riffle_core_begin_call(false);
}

void riffle_core_end_call(bool has_begun)
{
    riffle_thread *self = riffle_self;
    if (!has_begun || !self)
        return;
    atomic_store_explicit(&self->sampling.is_in_call, false, memory_order_relaxed);
    if (state_of(self) != RIFFLE_THREAD_IN_PROGRAM) {
        riffle_core_enter();
        riffle_core_leave();
    }
}

void riffle_core_abandon_wait(void)
{
    riffle_thread *self = riffle_self;
    if (!self || (state_of(self) != RIFFLE_THREAD_PARKED && state_of(self) != RIFFLE_THREAD_ASIDE))
        return;
    self->is_interrupted = true;
    riffle_core_enter();
    riffle_core_leave();
}

riffle_thread *riffle_core_expect_thread(void)
{
    riffle_watchdog_start(riffle_self->baton);
    return riffle_baton_new_thread(riffle_self->baton);
}

static void line_up(riffle_baton *baton)
{
    baton->lineup = riffle_settings.begin_lineup();
    baton->next_look = baton->now + RIFFLE_NANOSECONDS_BETWEEN_LOOKS;
    for (riffle_thread *leader = baton->first; leader; leader = leader->group.next) {
        bool is_held = leader->group.runner.is_held;
        riffle_lineup_join(&baton->lineup, &leader->group.runner, NULL);
        riffle_lineup_hold(&baton->lineup, &leader->group.runner, is_held);
    }
}

void riffle_core_hold(riffle_thread *thread, bool is_held)
{
    riffle_lineup_hold(&riffle_self->baton->lineup, &(thread ? thread : riffle_self)->leader->group.runner,
                       is_held);
}

uint32_t riffle_core_adopt(riffle_thread *thread, pthread_t handle, const void *body)
{
    riffle_baton *baton = thread->baton;
    /* With a timeout, or the watchdog would take it for a lock that a parked thread holds. */
    while (!thread->has_started)
        riffle_bare_call(SYS_futex, (int64_t)&thread->has_started, FUTEX_WAIT_PRIVATE, 0,
                         (int64_t) & (struct timespec){.tv_sec = 1});
    if (!baton->has_adopted)
        line_up(baton);
    baton->has_adopted = true;
    thread->handle = handle;
    riffle_baton_add_group(thread, body);
    return baton->live_count;
}

void riffle_core_discard(riffle_thread *thread)
{
    riffle_baton_spare(thread);
}

void riffle_core_await_adoption(riffle_thread *thread, const void *stack_top)
{
    riffle_self = thread;
    thread->id = gettid();
    thread->stack_top = stack_top;
    riffle_baton_wake(&thread->has_started);
    riffle_baton_await(thread, RIFFLE_OUTLASTS_HANDLERS);
    riffle_core_enter();
    pthread_setspecific(leader_key, thread);
    riffle_core_leave();
}

uint32_t riffle_core_renew_lineup(void)
{
    riffle_baton *baton = riffle_self->baton;
    /* A run with no thread left from an earlier one starts as it would in a process of its own. */
    baton->has_adopted &= baton->first->group.next != NULL;
    if (baton->has_adopted)
        line_up(baton);
    return baton->live_count;
}
