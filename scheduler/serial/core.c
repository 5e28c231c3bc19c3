/* Gives each of the program's own threads a baton, a watchdog and a pool of threads to fork. They are real
 * threads, so thread-locals, exceptions and debuggers work. */
#include "scheduler/serial/core.h"

#include "scheduler/serial/baton.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    void (*body)(void *argument, uint32_t member);
    void *argument;
    _Atomic uint32_t all_returned;
    uint32_t running;
} fork_job;

typedef struct {
    riffle_baton baton; /* its threads are the root, and then the pool */
    riffle_watchdog watchdog;
    pthread_t watchdog_handle;
} core_state;

typedef struct {
    riffle_thread thread; /* first, so that the baton's pointers are to this too */
    core_state *core;
    fork_job *job; /* a thread of the pool serves it until all its members have returned */
    uint32_t member;
    const char *stack_top; /* of its outermost team's frames; NULL outside every team */
} core_thread;

static riffle_core_settings settings;
static pthread_key_t root_key;
static _Thread_local core_thread *self;

static void switch_from(uint32_t place)
{
    riffle_baton *baton = &self->core->baton;
    riffle_thread *own = &self->thread, *next = riffle_baton_choose(baton, place);
    if (next != own) {
        riffle_baton_hand_to(baton, next);
        riffle_baton_await(own);
    }
}

static void *run_pool_thread(void *thread)
{
    self = thread;
    self->thread.id = gettid();
    self->stack_top = __builtin_frame_address(0);
    riffle_baton *baton = &self->core->baton;
    /* A thread that displaced the one which woke it would cost two more switches, since that one is about to
     * sleep. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    for (riffle_baton_await(thread); !self->core->watchdog.must_end; riffle_baton_await(thread)) {
        fork_job *job = self->job;
        job->body(job->argument, self->member);
        self->thread.is_live = false;
        job->all_returned = --job->running == 0;
        riffle_baton_hand_to(baton, riffle_baton_choose(baton, baton->phase.strategy->at_stop(&baton->phase)));
    }
    riffle_core_leave();
    return NULL;
}

static void start_thread(pthread_t *handle, void *(*run)(void *), void *argument, size_t stack_size)
{
    pthread_attr_t attributes;
    riffle_core_unpin();
    pthread_attr_init(&attributes);
    if (stack_size)
        pthread_attr_setstacksize(&attributes, stack_size);
    if (pthread_create(handle, &attributes, run, argument) != 0)
        settings.on_exhaustion("the system would not start another thread");
    pthread_attr_destroy(&attributes);
}

/* It inherits the mask, so there is no moment at which it could take one of the program's signals. */
static void start_watchdog(core_state *core)
{
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &callers);
    riffle_placement *placement = &core->baton.placement;
    placement->knows_allowed = sched_getaffinity(0, sizeof placement->allowed, &placement->allowed) == 0;
    start_thread(&core->watchdog_handle, riffle_watchdog_run, &core->watchdog, 0);
    core->baton.has_watchdog = true;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

static core_thread *add_thread(core_state *core)
{
    core_thread *added = core ? calloc(1, sizeof *added) : NULL;
    if (!added || !riffle_baton_add(&core->baton, &added->thread)) {
        settings.on_exhaustion("out of memory");
        __builtin_unreachable();
    }
    added->core = core;
    return added;
}

static void open_core(void)
{
    core_state *core = calloc(1, sizeof *core);
    self = add_thread(core);
    self->thread = (riffle_thread){.handle = pthread_self(), .id = gettid(), .is_live = true};
    core->baton.settings = &settings;
    core->watchdog.baton = &core->baton;
    pthread_setspecific(root_key, core);
}

static void close_core(void *state)
{
    core_state *core = state;
    core->watchdog.must_end = true;
    if (core->baton.has_watchdog)
        pthread_join(core->watchdog_handle, NULL);
    for (uint32_t i = 1; i < core->baton.thread_count; i++) {
        riffle_baton_hand_to(&core->baton, core->baton.threads[i]);
        pthread_join(core->baton.threads[i]->handle, NULL);
    }
    riffle_baton_free(&core->baton);
    free(core);
    self = NULL;
}

/* The pool does not survive fork(), so the child starts a core afresh. */
static void forget_core(void)
{
    self = NULL;
    pthread_setspecific(root_key, NULL);
}

void riffle_core_configure(const riffle_core_settings *chosen)
{
    if (!settings.on_deadlock) {
        pthread_key_create(&root_key, close_core);
        pthread_atfork(riffle_core_unpin, NULL, forget_core);
    }
    settings = *chosen;
}

void riffle_core_enter(void)
{
    if (settings.on_crossing)
        settings.on_crossing(true);
    if (!self)
        open_core();
    else if (atomic_exchange(&self->thread.state, RIFFLE_THREAD_IN_CORE) == RIFFLE_THREAD_OVERTAKEN)
        riffle_baton_await(&self->thread);
    self->thread.sampling.count = 0;
    self->core->watchdog.entries++;
}

void riffle_core_leave(void)
{
    if (self)
        self->thread.state = RIFFLE_THREAD_IN_PROGRAM;
    if (settings.on_crossing)
        settings.on_crossing(false);
}

void riffle_core_unpin(void)
{
    if (self)
        riffle_placement_release(&self->core->baton.placement, self->thread.handle, &self->thread.pin);
}

bool riffle_core_is_entered(void)
{
    return self && self->thread.state == RIFFLE_THREAD_IN_CORE;
}

bool riffle_core_may_switch(void)
{
    return self && self->stack_top && self->thread.state != RIFFLE_THREAD_IN_CORE;
}

void riffle_core_let_others_run(void)
{
    if (!riffle_core_may_switch())
        return;
    riffle_core_enter();
    riffle_core_yield();
    riffle_core_leave();
}

void riffle_core_yield_if_spinning(const ucontext_t *context)
{
    if (!self)
        return;
    riffle_sampling *sampling = &self->thread.sampling;
    bool is_spinning = riffle_core_may_switch() && riffle_spin_repeats(sampling, context, self->stack_top);
    sampling->is_due = false;
    const void *place = (void *)context->uc_mcontext.gregs[REG_RIP]; /* NOLINT(performance-no-int-to-ptr) */
    if (!is_spinning || (settings.must_not_stop_in && settings.must_not_stop_in(place)))
        return;
    int programs_errno = errno;
    self->core->watchdog.has_seen_spin = true;
    riffle_core_let_others_run();
    errno = programs_errno;
}

void riffle_core_expect_sleep(void)
{
    if (self)
        riffle_watchdog_expect_sleep(&self->thread);
}

void riffle_core_reorder(riffle_shuffle shuffle)
{
    riffle_baton_reorder(&self->core->baton, shuffle);
    switch_from(0);
}

/* Gives members 1 and up to the first free threads of the pool, which grows as needed. */
static void recruit(core_state *core, fork_job *job)
{
    for (uint32_t i = 1, member = 1; member <= job->running; i++) {
        if (i == core->baton.thread_count) {
            core_thread *added = add_thread(core);
            start_thread(&added->thread.handle, run_pool_thread, added,
                         settings.stack_size ? settings.stack_size() : 0);
        }
        core_thread *helper = (core_thread *)core->baton.threads[i];
        if (!helper->job) {
            helper->job = job;
            helper->member = member++;
            helper->thread.is_live = true;
        }
    }
}

void riffle_core_fork(void (*body)(void *argument, uint32_t member), void *argument, riffle_shuffle shuffle,
                      uint32_t size)
{
    if (size == 1) {
        body(argument, 0);
        return;
    }
    core_state *core = self->core;
    if (!core->baton.has_watchdog)
        start_watchdog(core);
    fork_job job = {.body = body, .argument = argument, .running = size - 1};
    recruit(core, &job);
    bool is_outermost = !self->stack_top;
    if (is_outermost) {
        self->stack_top = __builtin_frame_address(0);
        core->watchdog.has_team = true;
    }

    riffle_core_reorder(shuffle);
    body(argument, 0);
    riffle_core_wait(&job.all_returned, 1, "at the end of a parallel region");

    for (uint32_t i = 1; i < core->baton.thread_count; i++) {
        core_thread *helper = (core_thread *)core->baton.threads[i];
        if (helper->job == &job)
            helper->job = NULL;
    }
    if (is_outermost) {
        self->stack_top = NULL;
        core->watchdog.has_team = false;
    }
}

void riffle_core_offer(void)
{
    uint32_t place = riffle_phase_offer(&self->core->baton.phase);
    if (place != RIFFLE_KEEPS_TURN)
        switch_from(place);
}

void riffle_core_yield(void)
{
    switch_from(riffle_phase_next_in_order(&self->core->baton.phase));
}

void riffle_core_wait_until(bool (*holds)(const void *argument), const void *argument, const char *what)
{
    riffle_thread *own = &self->thread;
    const riffle_phase *phase = &self->core->baton.phase;
    own->awaited = holds;
    own->awaited_argument = argument;
    own->awaited_name = what;
    while (!holds(argument))
        switch_from(phase->strategy->at_stop(phase));
    own->awaited = NULL;
    own->awaited_name = NULL;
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
