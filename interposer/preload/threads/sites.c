#include "interposer/preload/threads/sites.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/stacks.h"
#include "scheduler/serial/core.h"

#include <unistd.h>

enum { REMEMBERED_THREADS = 4096 };

/* Only the holder of the baton changes these. */
static uint64_t started, last_site, roundings;
static pid_t unwatched[REMEMBERED_THREADS];
static uint32_t unwatched_count;

/* A thread that has stepped aside may end without the baton. */
static _Atomic uint64_t varied_alive;

static _Thread_local struct {
    uint64_t site;
    bool is_varied;
    const volatile void *rounded_lock;
    uint32_t rounding_before;
} own;

static bool has_detectors_hooks(const riffle_binary *binary)
{
    riffle_import import;
    for (size_t cursor = 0; riffle_binary_next_import(&import, &cursor, binary);)
        if (strcmp(import.name, "__tsan_init") == 0)
            return true;
    return !*binary->path;
}

/* A library that lacks the hooks hands work to its threads with atomics that the detector cannot see. */
static void note_watching(riffle_thread_site *site, const void *owner)
{
    riffle_binary binary;
    site->is_unwatched =
        riffle_binary_find(&binary, riffle_binary_holds, owner) && !has_detectors_hooks(&binary);
    if (site->id == last_site)
        return;
    last_site = site->id;
    if (site->is_unwatched)
        riffle_record_say(RIFFLE_CHUNK_NOTE, "races in the threads of %s, which was built without --races",
                          basename(binary.path));
    else
        riffle_record_write(RIFFLE_CHUNK_WATCHED, 0, "", &site->id, sizeof site->id);
}

riffle_thread_site riffle_thread_site_meet(const void *caller, const void *owner)
{
    bool was_looking_away = riffle_detector_look_away(true);
    riffle_thread_site site = {.treatment = riffle_stack_site(RIFFLE_SITE_THREADS, caller, "")};
    if (riffle_detector_is_present()) {
        site.id = riffle_stack_site_id(RIFFLE_SITE_THREADS, caller);
        note_watching(&site, owner);
        if (riffle_thread_start_hook)
            riffle_thread_start_hook(site.id);
    }
    if (riffle_selection_get())
        riffle_python_stack_find_user(&site.starter);
    started++;
    riffle_thread_inspector.before_start(owner);
    /* The creator often does a share of the work, and in the baseline maybe all of it. */
    riffle_rounding_begin(site.treatment, roundings++);
    varied_alive += site.treatment == RIFFLE_AMPLIFY;
    if (gettid() == getpid())
        own.is_varied = varied_alive > 0;
    riffle_detector_look_away(was_looking_away);
    return site;
}

void riffle_thread_site_enter(riffle_thread_site site)
{
    riffle_python_stack_inherit(&site.starter);
    own.site = site.id;
    own.is_varied = site.treatment == RIFFLE_AMPLIFY;
    if (site.is_unwatched)
        unwatched[unwatched_count++ % REMEMBERED_THREADS] = gettid();
    riffle_rounding_begin(site.treatment, roundings++);
}

void riffle_thread_site_leave(void)
{
    varied_alive -= own.is_varied;
}

bool riffle_thread_sites_exist(void)
{
    return started > 0;
}

uint64_t riffle_thread_site_id(void)
{
    return own.site ? own.site : last_site;
}

bool riffle_thread_site_is_varied(void)
{
    return own.is_varied || !riffle_selection_get();
}

bool riffle_thread_is_unwatched(pid_t thread)
{
    for (uint32_t i = 0; i < unwatched_count && i < REMEMBERED_THREADS; i++)
        if (unwatched[i] == thread)
            return true;
    return false;
}

riffle_treatment riffle_lock_site_step(const void *caller)
{
    riffle_treatment treatment = RIFFLE_AMPLIFY;
    if (riffle_selection_get() && started > 0) {
        bool was_looking_away = riffle_detector_look_away(true);
        treatment = riffle_stack_site(RIFFLE_SITE_LOCK, caller, "");
        riffle_detector_look_away(was_looking_away);
    }
    riffle_core_step_as(caller, treatment != RIFFLE_AMPLIFY);
    return treatment;
}

void riffle_lock_site_enter(riffle_treatment treatment, const volatile void *lock)
{
    if (treatment < RIFFLE_ROUND_UP || own.rounded_lock)
        return;
    own.rounded_lock = lock;
    own.rounding_before = riffle_rounding_begin(treatment, roundings++);
}

void riffle_lock_site_leave(const volatile void *lock)
{
    if (own.rounded_lock != lock)
        return;
    own.rounded_lock = NULL;
    riffle_rounding_end(own.rounding_before);
}

/* The bound is recorded as it grows, so that it does not matter how the process ends. */
void riffle_steps_count(void)
{
    static uint64_t epoch, steps, bound;
    if (riffle_run_token()->config != RIFFLE_CONFIG_BASELINE)
        return;
    if (epoch != riffle_run_epoch())
        steps = bound = 0;
    epoch = riffle_run_epoch();
    if (++steps <= bound || steps > INT32_MAX)
        return;
    bound = steps + steps / 4;
    riffle_record_write(RIFFLE_CHUNK_STEPS, (uint32_t)bound, "", NULL, 0);
}
