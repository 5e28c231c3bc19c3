/* Threads are real, so thread-locals, exceptions and debuggers work. Each sleeps on a futex of its own until it
 * is handed the baton. A core's state belongs to whoever holds the baton and needs no lock.
 *
 * Waiting is a condition, which the baton's holder tests when it picks a successor. Nobody has to
 * wake anybody, so a lock may just as well be released by a thread outside this core. */
#include "scheduler/serial/core.h"

#include "scheduler/serial/placement.h"
#include "scheduler/serial/spin.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* A switch costs microseconds, so turns lengthen as a phase goes on. The cap keeps them fair to a thread
     * that another is polling for. */
    LONGEST_TURN = 1024,
    SHORT_TURNS_PER_THREAD = 8,
    /* The watchdog looks this often, and far more often in a program that has been seen to spin. */
    SLOW_TICK_MICROSECONDS = 2000,
    FAST_TICK_MICROSECONDS = 50,
    OVERTAKE_MICROSECONDS = 4000,
    /* A thread that has computed for this long since it set out to sleep has woken again. */
    AWAKE_NANOSECONDS = 500000,
    POLL_MICROSECONDS = 100,
    POLLS_PER_DEADLOCK_CHECK = 1000
};

typedef enum { STYLE_TAKE_TURNS, STYLE_RUN_AHEAD, STYLE_AT_RANDOM, STYLE_COUNT } phase_style;
typedef enum { IN_CORE, IN_PROGRAM, OVERTAKEN } thread_place;

typedef struct {
    void (*body)(void *argument, uint32_t member);
    void *argument;
    _Atomic uint32_t all_returned;
    uint32_t running;
} fork_job;

typedef struct core_state core_state;

typedef struct {
    core_state *core;
    pthread_t handle;
    pid_t id;
    _Atomic uint32_t has_baton;
    _Atomic thread_place place;
    const fork_job *reserved_for;
    fork_job *job; /* NULL once its member has returned */
    uint32_t member;
    bool (*awaited)(const void *argument);
    const void *awaited_argument;
    const char *awaited_name;
    const char *stack_top; /* of its outermost team's frames; NULL outside every team */
    riffle_spin_history spin;
    atomic_bool is_being_sampled, is_being_interrupted; /* until it has taken the sample; until that is sent */
    atomic_bool may_sleep;
    int64_t awake_at; /* on its own processor clock; the watchdog's to use */
    riffle_pin pin;
} core_thread;

struct core_state {
    core_thread **threads; /* the root, then the pool */
    core_thread **order;   /* those that were live when the phase began */
    uint32_t *permutation;
    uint32_t thread_count, order_count;
    uint32_t cursor, started; /* places in `order`: the holder's, and the first that has not had a turn */
    riffle_shuffle shuffle;
    phase_style style;
    uint64_t offers, offers_this_turn;
    core_thread *_Atomic holder;
    _Atomic uint64_t entries; /* into the core, by any thread */
    _Atomic bool closing, is_forked, has_spun;
    bool has_watchdog;
    pthread_t watchdog;
    riffle_placement placement;
};

static riffle_core_settings settings;
static pthread_key_t root_key;
static _Thread_local core_thread *self;

static void *resize(void *array, size_t count, size_t size)
{
    array = reallocarray(array, count, size);
    if (!array)
        settings.on_exhaustion("out of memory");
    return array;
}

/* Time is taken with syscall(). Through a sanitizer that is linked in, libc's functions would seem to be called
 * by the program, and so use its held clock. */
static void nap(uint32_t microseconds)
{
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = microseconds * INT64_C(1000)}, NULL);
}

static void hand_baton_to(core_thread *thread)
{
    riffle_placement_prepare(&thread->core->placement, thread->handle, &thread->pin);
    thread->core->holder = thread;
    thread->has_baton = 1;
    syscall(SYS_futex, &thread->has_baton, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void await_baton(void)
{
    while (!atomic_exchange(&self->has_baton, 0))
        syscall(SYS_futex, &self->has_baton, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

static bool is_live(const core_thread *thread)
{
    return thread->job || thread == thread->core->threads[0];
}

static bool can_run(const core_thread *thread)
{
    return is_live(thread) && thread->place != OVERTAKEN &&
           (!thread->awaited || thread->awaited(thread->awaited_argument));
}

/* Moves the cursor to the first thread that can run, at or after `from`, going round once. */
static core_thread *advance_cursor(core_state *core, uint32_t from)
{
    for (uint32_t i = 0; i < core->order_count; i++) {
        uint32_t place = (from + i) % core->order_count;
        if (can_run(core->order[place])) {
            core->cursor = place;
            core->offers_this_turn = 0;
            if (place >= core->started)
                core->started = place + 1;
            return core->order[place];
        }
    }
    return NULL;
}

static uint32_t count_process_threads(void)
{
    uint32_t count = UINT32_MAX;
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return count;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "Threads:", 8) == 0)
            count = (uint32_t)strtoul(line + 8, NULL, 10);
    fclose(status);
    return count;
}

/* Nobody can run. That is final unless an overtaken thread, or one that the core does not own, may yet act. */
static void check_for_deadlock(const core_state *core)
{
    for (uint32_t i = 0; i < core->order_count; i++)
        if (core->order[i]->place == OVERTAKEN)
            return;
    if (count_process_threads() > core->thread_count + core->has_watchdog)
        return;
    for (uint32_t i = 0; i < core->order_count; i++)
        if (can_run(core->order[i]))
            return;

    char text[512] = "";
    size_t length = 0;
    for (uint32_t first = 0, last; first < core->thread_count && length < sizeof text; first = last + 1) {
        const char *what = core->threads[first]->awaited_name;
        for (last = first; last + 1 < core->thread_count && core->threads[last + 1]->awaited_name == what;)
            last++;
        const char *comma = length ? ", " : "";
        if (what && first == last)
            length += (size_t)snprintf(text + length, sizeof text - length, "%sthread %" PRIu32 " waits %s",
                                       comma, first, what);
        else if (what)
            length += (size_t)snprintf(text + length, sizeof text - length,
                                       "%sthreads %" PRIu32 "-%" PRIu32 " wait %s", comma, first, last, what);
    }
    settings.on_deadlock(text);
}

static core_thread *find_successor(core_state *core, uint32_t from)
{
    for (uint32_t polls = 0;; polls++) {
        core_thread *next = advance_cursor(core, from);
        if (next)
            return next;
        if (polls % POLLS_PER_DEADLOCK_CHECK == 0)
            check_for_deadlock(core);
        nap(POLL_MICROSECONDS);
    }
}

static void switch_from(uint32_t place)
{
    core_thread *next = find_successor(self->core, place);
    if (next != self) {
        hand_baton_to(next);
        await_baton();
    }
}

static uint32_t next_place(const core_state *core)
{
    if (core->style != STYLE_AT_RANDOM)
        return core->cursor + 1;
    /* Never skip a thread that has yet to start: first turns follow the policy's permutation. */
    uint32_t place = riffle_draw_below(core->shuffle.seed, riffle_mix(core->shuffle.stream, core->offers),
                                       core->cursor, core->order_count);
    return place < core->started ? place : core->started;
}

static void *run_pool_thread(void *thread)
{
    self = thread;
    self->id = gettid();
    self->stack_top = __builtin_frame_address(0);
    core_state *core = self->core;
    /* A thread that displaced the one which woke it would cost two more switches, since that one is about to
     * sleep. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    for (await_baton(); !core->closing; await_baton()) {
        fork_job *job = self->job;
        job->body(job->argument, self->member);
        self->job = NULL;
        job->all_returned = --job->running == 0;
        hand_baton_to(find_successor(core, next_place(core)));
    }
    riffle_core_leave();
    return NULL;
}

void riffle_core_yield_if_spinning(const ucontext_t *context)
{
    if (!self)
        return;
    bool is_spinning = riffle_core_may_switch() && riffle_spin_repeats(&self->spin, context, self->stack_top);
    self->is_being_sampled = false;
    if (!is_spinning || (settings.must_not_stop_in && settings.must_not_stop_in(riffle_spin_place(context))))
        return;
    int programs_errno = errno;
    self->core->has_spun = true;
    riffle_core_enter();
    riffle_core_yield();
    riffle_core_leave();
    errno = programs_errno;
}

void riffle_core_expect_sleep(void)
{
    if (!self)
        return;
    self->may_sleep = true;
    /* A signal that is on its way arrives as the next system call returns. */
    for (bool is_due = self->is_being_sampled; is_due; syscall(SYS_sched_yield))
        is_due = self->is_being_interrupted;
}

/* Negative where it cannot be read. */
static int64_t processor_time(const core_thread *thread)
{
    clockid_t clock;
    struct timespec time;
    if (pthread_getcpuclockid(thread->handle, &clock) != 0 || syscall(SYS_clock_gettime, clock, &time) != 0)
        return -1;
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* A signal would cut short the system call of a thread that is asleep. */
static void sample_if_running(core_thread *thread)
{
    bool has_set_out_to_sleep = atomic_exchange(&thread->may_sleep, false);
    int64_t before = processor_time(thread);
    if (has_set_out_to_sleep)
        thread->awake_at = before + AWAKE_NANOSECONDS;
    if (thread->is_being_sampled || before < thread->awake_at)
        return;
    nap(1);
    if (processor_time(thread) <= before)
        return;
    thread->is_being_interrupted = true;
    thread->is_being_sampled = true;
    if (thread->may_sleep || thread->place != IN_PROGRAM || !settings.interrupt(thread->id))
        thread->is_being_sampled = false;
    thread->is_being_interrupted = false;
}

/* Takes the baton from a thread that has kept it too long in the program's own code. That thread runs on, and
 * queues for the baton when it next enters the core. */
static void overtake(core_state *core, core_thread *stalled)
{
    thread_place expected = IN_PROGRAM;
    if (!atomic_compare_exchange_strong(&stalled->place, &expected, OVERTAKEN))
        return;
    core_thread *next = advance_cursor(core, core->cursor + 1);
    expected = OVERTAKEN;
    if (!next && atomic_compare_exchange_strong(&stalled->place, &expected, IN_PROGRAM))
        return;
    if (next && next != stalled)
        settings.on_overlap();
    hand_baton_to(next ? next : stalled);
}

static void *run_watchdog(void *state)
{
    core_state *core = state;
    for (uint64_t stalled_for = 0; !core->closing;) {
        uint64_t entries = core->entries;
        uint32_t tick = core->has_spun && stalled_for < SLOW_TICK_MICROSECONDS && core->is_forked
                            ? FAST_TICK_MICROSECONDS
                            : SLOW_TICK_MICROSECONDS;
        nap(tick);
        riffle_placement_observe(&core->placement, core->entries - entries);
        core_thread *holder = core->holder;
        if (core->entries == entries)
            riffle_placement_release(&core->placement, holder->handle, &holder->pin);
        stalled_for = core->entries == entries && core->is_forked ? stalled_for + tick : 0;
        if (settings.may_overlap && stalled_for >= OVERTAKE_MICROSECONDS) {
            overtake(core, holder);
            stalled_for = 0;
        } else if (stalled_for > 0 && settings.interrupt) {
            sample_if_running(holder);
        }
    }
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
    riffle_placement_start(&core->placement);
    start_thread(&core->watchdog, run_watchdog, core, 0);
    core->has_watchdog = true;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

static core_thread *add_thread(core_state *core)
{
    core_thread *thread = resize(NULL, 1, sizeof *thread);
    *thread = (core_thread){.core = core};
    uint32_t count = ++core->thread_count;
    core->threads = resize(core->threads, count, sizeof(core_thread *));
    core->order = resize(core->order, count, sizeof(core_thread *));
    core->permutation = resize(core->permutation, count, sizeof *core->permutation);
    core->threads[count - 1] = thread;
    return thread;
}

static void close_core(void *state)
{
    core_state *core = state;
    core->closing = true;
    if (core->has_watchdog)
        pthread_join(core->watchdog, NULL);
    for (uint32_t i = 1; i < core->thread_count; i++) {
        hand_baton_to(core->threads[i]);
        pthread_join(core->threads[i]->handle, NULL);
        free(core->threads[i]);
    }
    free(core->threads[0]);
    free(core->threads);
    free(core->order);
    free(core->permutation);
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
    if (!self) {
        core_state *core = resize(NULL, 1, sizeof *core);
        *core = (core_state){.order_count = 1, .started = 1};
        self = add_thread(core);
        self->handle = pthread_self();
        self->id = gettid();
        core->holder = core->order[0] = self;
        pthread_setspecific(root_key, core);
    } else if (atomic_exchange(&self->place, IN_CORE) == OVERTAKEN) {
        await_baton();
    }
    self->spin.count = 0;
    self->core->entries++;
}

void riffle_core_leave(void)
{
    if (self)
        self->place = IN_PROGRAM;
    if (settings.on_crossing)
        settings.on_crossing(false);
}

void riffle_core_unpin(void)
{
    if (self)
        riffle_placement_release(&self->core->placement, self->handle, &self->pin);
}

bool riffle_core_is_entered(void)
{
    return self && self->place == IN_CORE;
}

bool riffle_core_may_switch(void)
{
    return self && self->stack_top && self->place != IN_CORE;
}

void riffle_core_reorder(riffle_shuffle shuffle)
{
    core_state *core = self->core;
    uint32_t live = 0;
    for (uint32_t i = 0; i < core->thread_count; i++)
        live += is_live(core->threads[i]);
    /* The permutation gives each thread its place. */
    riffle_shuffle_fill(core->permutation, shuffle, live);
    for (uint32_t i = 0, rank = 0; i < core->thread_count; i++)
        if (is_live(core->threads[i]))
            core->order[core->permutation[rank++]] = core->threads[i];

    core->order_count = live;
    core->started = 0;
    core->offers = 0;
    core->shuffle = shuffle;
    /* No shuffle draws at index 0, so it is free for the style. */
    core->style = riffle_policy_is_random(shuffle.policy)
                      ? (phase_style)riffle_draw_below(shuffle.seed, shuffle.stream, 0, STYLE_COUNT)
                      : STYLE_TAKE_TURNS;
    switch_from(0);
}

void riffle_core_fork(void (*body)(void *argument, uint32_t member), void *argument, riffle_shuffle shuffle,
                      uint32_t size)
{
    if (size == 1) {
        body(argument, 0);
        return;
    }
    core_state *core = self->core;
    if (!core->has_watchdog)
        start_watchdog(core);

    fork_job job = {.body = body, .argument = argument, .running = size - 1};
    for (uint32_t i = 1, member = 1; member < size; i++) {
        if (i == core->thread_count) {
            core_thread *added = add_thread(core);
            start_thread(&added->handle, run_pool_thread, added,
                         settings.stack_size ? settings.stack_size() : 0);
        }
        core_thread *thread = core->threads[i];
        if (!thread->reserved_for) {
            thread->reserved_for = thread->job = &job;
            thread->member = member++;
        }
    }
    bool is_outermost = !self->stack_top;
    if (is_outermost) {
        self->stack_top = __builtin_frame_address(0);
        core->is_forked = true;
    }
    riffle_core_reorder(shuffle);
    body(argument, 0);
    riffle_core_wait(&job.all_returned, 1, "at the end of a parallel region");
    for (uint32_t i = 1; i < core->thread_count; i++)
        if (core->threads[i]->reserved_for == &job)
            core->threads[i]->reserved_for = NULL;
    if (is_outermost) {
        self->stack_top = NULL;
        core->is_forked = false;
    }
}

void riffle_core_offer(void)
{
    core_state *core = self->core;
    uint64_t turn = 1 + core->offers++ / ((uint64_t)SHORT_TURNS_PER_THREAD * core->order_count);
    if (++core->offers_this_turn >= LONGEST_TURN)
        riffle_core_yield();
    else if (core->style != STYLE_RUN_AHEAD && core->offers_this_turn >= turn)
        switch_from(next_place(core));
}

void riffle_core_yield(void)
{
    switch_from(self->core->cursor + 1);
}

void riffle_core_wait_until(bool (*holds)(const void *argument), const void *argument, const char *what)
{
    self->awaited = holds;
    self->awaited_argument = argument;
    self->awaited_name = what;
    while (!holds(argument))
        switch_from(next_place(self->core));
    self->awaited = NULL;
    self->awaited_name = NULL;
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
