#include "scheduler/serial/baton.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 100, POLLS_PER_DEADLOCK_CHECK = 1000 };

/* With syscall(). Through a sanitizer that is linked in, libc's functions would seem to be called by the
 * program, and so use its held clock. */
void riffle_nap(uint32_t microseconds)
{
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = microseconds * INT64_C(1000)}, NULL);
}

bool riffle_baton_add(riffle_baton *baton, riffle_thread *thread)
{
    uint32_t count = ++baton->thread_count;
    baton->threads = reallocarray(baton->threads, count, sizeof(riffle_thread *));
    baton->order = reallocarray(baton->order, count, sizeof(riffle_thread *));
    baton->places = reallocarray(baton->places, count, sizeof *baton->places);
    if (!baton->threads || !baton->order || !baton->places)
        return false;
    baton->threads[count - 1] = thread;
    if (count == 1) {
        baton->holder = baton->order[0] = thread;
        baton->phase = riffle_phase_begin((riffle_shuffle){0}, 1);
    }
    return true;
}

void riffle_baton_free(riffle_baton *baton)
{
    for (uint32_t i = 0; i < baton->thread_count; i++)
        free(baton->threads[i]);
    free(baton->threads);
    free(baton->order);
    free(baton->places);
}

void riffle_baton_reorder(riffle_baton *baton, riffle_shuffle shuffle)
{
    uint32_t live = 0;
    for (uint32_t i = 0; i < baton->thread_count; i++)
        live += baton->threads[i]->is_live;
    riffle_shuffle_fill(baton->places, shuffle, live);
    for (uint32_t i = 0, rank = 0; i < baton->thread_count; i++)
        if (baton->threads[i]->is_live)
            baton->order[baton->places[rank++]] = baton->threads[i];
    baton->phase = riffle_phase_begin(shuffle, live);
}

void riffle_baton_hand_to(riffle_baton *baton, riffle_thread *thread)
{
    riffle_placement_prepare(&baton->placement, thread->handle, &thread->pin);
    baton->holder = thread;
    thread->has_baton = 1;
    syscall(SYS_futex, &thread->has_baton, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void riffle_baton_await(riffle_thread *self)
{
    while (!atomic_exchange(&self->has_baton, 0))
        syscall(SYS_futex, &self->has_baton, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

static bool can_run(const riffle_thread *thread)
{
    return thread->is_live && thread->state != RIFFLE_THREAD_OVERTAKEN &&
           (!thread->awaited || thread->awaited(thread->awaited_argument));
}

/* Goes round once. NULL where nobody can run. */
static riffle_thread *give_turn(riffle_baton *baton, uint32_t from)
{
    for (uint32_t i = 0; i < baton->phase.count; i++) {
        uint32_t place = (from + i) % baton->phase.count;
        if (can_run(baton->order[place])) {
            riffle_phase_give_turn(&baton->phase, place);
            return baton->order[place];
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

/* Nobody can run. That is final unless an overtaken thread, or one outside the set, may yet act. */
static bool is_deadlocked(const riffle_baton *baton)
{
    for (uint32_t i = 0; i < baton->phase.count; i++)
        if (baton->order[i]->state == RIFFLE_THREAD_OVERTAKEN)
            return false;
    if (count_process_threads() > baton->thread_count + baton->has_watchdog)
        return false;
    for (uint32_t i = 0; i < baton->phase.count; i++)
        if (can_run(baton->order[i]))
            return false;
    return true;
}

/* Neighbours that wait for the same thing are named together. */
static void report_deadlock(const riffle_baton *baton)
{
    char text[512] = "";
    size_t length = 0;
    for (uint32_t first = 0, last; first < baton->thread_count && length < sizeof text; first = last + 1) {
        const char *what = baton->threads[first]->awaited_name;
        for (last = first; last + 1 < baton->thread_count && baton->threads[last + 1]->awaited_name == what;)
            last++;
        const char *comma = length ? ", " : "";
        if (what && first == last)
            length += (size_t)snprintf(text + length, sizeof text - length, "%sthread %" PRIu32 " waits %s",
                                       comma, first, what);
        else if (what)
            length += (size_t)snprintf(text + length, sizeof text - length,
                                       "%sthreads %" PRIu32 "-%" PRIu32 " wait %s", comma, first, last, what);
    }
    baton->settings->on_deadlock(text);
}

riffle_thread *riffle_baton_choose(riffle_baton *baton, uint32_t from)
{
    for (uint32_t polls = 0;; polls++) {
        riffle_thread *next = give_turn(baton, from);
        if (next)
            return next;
        if (polls % POLLS_PER_DEADLOCK_CHECK == 0 && is_deadlocked(baton))
            report_deadlock(baton);
        riffle_nap(POLL_MICROSECONDS);
    }
}

void riffle_baton_overtake(riffle_baton *baton, riffle_thread *stalled)
{
    riffle_thread_state expected = RIFFLE_THREAD_IN_PROGRAM;
    if (!atomic_compare_exchange_strong(&stalled->state, &expected, RIFFLE_THREAD_OVERTAKEN))
        return;
    riffle_thread *next = give_turn(baton, riffle_phase_next_in_order(&baton->phase));
    expected = RIFFLE_THREAD_OVERTAKEN;
    if (!next && atomic_compare_exchange_strong(&stalled->state, &expected, RIFFLE_THREAD_IN_PROGRAM))
        return;
    if (next && next != stalled)
        baton->settings->on_overlap();
    riffle_baton_hand_to(baton, next ? next : stalled);
}
