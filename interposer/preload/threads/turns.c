#include "interposer/preload/threads/turns.h"

#include "interposer/abi/runtime.h"
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/threads/idle_pools.h"
#include "interposer/preload/threads/sites.h"
#include "interposer/preload/threads/threads.h"
#include "scheduler/serial/spinning.h"

#include <inttypes.h>
#include <stdlib.h>

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static bool is_scheduled, is_r1;

static void note_overlap(void)
{
    riffle_record_saw(RIFFLE_SAW_OVERLAP);
}

static void stop_for_exhaustion(const char *what)
{
    riffle_record_stop(RIFFLE_CHUNK_UNTESTED,
                       "riffle could not form a team of %" PRIu32
                       ": %s; raise `ulimit -u` or `-v`, or choose smaller teams with --threads",
                       riffle_run_token()->team, what);
}

riffle_policy riffle_turns_policy(void)
{
    return riffle_thread_site_is_varied() ? riffle_run_policy(RIFFLE_SOURCE_SCHEDULE) : RIFFLE_POLICY_IDENTITY;
}

static riffle_lineup begin_lineup(void)
{
    return riffle_lineup_begin(riffle_run_token(), riffle_run_policy(RIFFLE_SOURCE_SCHEDULE));
}

static void start(void)
{
    if (!getenv(RIFFLE_SCHEDULE_VARIABLE) && !riffle_record_has_seen(RIFFLE_SAW_RUNTIME))
        return;
    const riffle_token *token = riffle_run_token();
    is_scheduled = token->config != RIFFLE_CONFIG_REPEAT;
    is_r1 = token->is_r1;
    riffle_core_on_spin = riffle_idle_pools_note_wait;
    riffle_core_configure(
        &(riffle_core_settings){.may_overlap = token->may_overlap,
                                .begin_lineup = begin_lineup,
                                .strategy = token->strategy,
                                .on_step = token->config == RIFFLE_CONFIG_BASELINE ? riffle_steps_count : NULL,
                                .must_not_stop_in = riffle_is_infrastructure,
                                .examine = riffle_interruptions_examine,
                                .interrupt = riffle_interruptions_send,
                                .set_alarm = riffle_interruptions_set_alarm,
                                .on_crossing = riffle_detector_is_present() ? riffle_detector_look_away : NULL,
                                .on_overlap = note_overlap,
                                .on_standstill = riffle_deadlocks_check,
                                .on_exhaustion = stop_for_exhaustion});
}

bool riffle_threads_start(void)
{
    pthread_once(&starting, start);
    return is_scheduled;
}

void riffle_threads_renew(void)
{
    if (!riffle_core_has_company())
        return;
    riffle_core_enter();
    uint32_t count = riffle_core_renew_lineup();
    if (count > 1) {
        riffle_record_saw(RIFFLE_SAW_THREADS);
        riffle_record_team(count);
    }
    riffle_core_leave();
}

riffle_turns riffle_turns_of(const void *caller)
{
    if (!riffle_core_has_company() || riffle_is_infrastructure(caller))
        return RIFFLE_TURNS_NONE;
    return is_r1 ? RIFFLE_TURNS_R1 : RIFFLE_TURNS_ALL;
}

/* A wait with no time left is a poll. */
static void set_span(riffle_turn_wait *wait, int64_t span)
{
    if (span <= 0)
        riffle_core_let_others_run();
    wait->block.span = span > 0 ? span : 1;
}

void riffle_turns_limit(riffle_turn_wait *wait, int64_t span)
{
    if (span < 0)
        return;
    wait->on_clock = riffle_clock_wait_for(span);
    set_span(wait, span);
}

bool riffle_turns_limit_to(riffle_turn_wait *wait, const struct timespec *deadline, clockid_t id)
{
    if (deadline && (deadline->tv_nsec < 0 || deadline->tv_nsec >= RIFFLE_BILLION))
        return false;
    if (deadline && deadline->tv_sec < 0) {
        set_span(wait, 0);
    } else if (riffle_nanoseconds(deadline) >= 0) {
        wait->on_clock = riffle_waits_until(deadline, id);
        set_span(wait, wait->on_clock.real_span);
    }
    return true;
}

int32_t riffle_turns_wait(riffle_turn_wait *wait)
{
    riffle_block_end end;
    if (wait->block.holds && !wait->block.is_outside && !wait->is_join)
        riffle_idle_pools_note_wait();
    do {
        if (wait->can_be_cancelled)
            pthread_testcancel();
        end = riffle_core_block(&wait->block);
    } while (end == RIFFLE_BLOCK_PRODDED);
    if (end == RIFFLE_BLOCK_TIMED_OUT)
        riffle_clock_end_wait(wait->on_clock);
    return end == RIFFLE_BLOCK_OPENED ? 0 : end == RIFFLE_BLOCK_TIMED_OUT ? ETIMEDOUT : EINTR;
}

riffle_real_call riffle_real_call_for(int64_t span, bool steps_aside, const void *caller)
{
    riffle_real_call call = {0};
    if (span > 0 && riffle_clock_is_held_for(caller)) {
        call.on_clock = riffle_clock_wait_for(span);
        if (is_r1)
            riffle_core_let_others_run();
    }
    call.has_begun = riffle_core_begin_call(steps_aside);
    return call;
}

riffle_real_call riffle_real_call_until(const struct timespec *deadline, clockid_t id, bool steps_aside,
                                        const void *caller)
{
    riffle_real_call call = {.deadline = deadline ? *deadline : (struct timespec){0}};
    if (deadline && riffle_clock_is_held_for(caller))
        call.on_clock = riffle_waits_translate(&call.deadline, id);
    call.has_begun = riffle_core_begin_call(steps_aside);
    return call;
}

void riffle_real_call_end(const riffle_real_call *call, bool has_timed_out)
{
    riffle_core_end_call(call->has_begun);
    if (has_timed_out && call->on_clock.slept_after)
        riffle_clock_end_wait(call->on_clock);
}
