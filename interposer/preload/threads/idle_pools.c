#include "interposer/preload/threads/idle_pools.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/stacks.h"
#include "scheduler/serial/core.h"

_Thread_local bool riffle_is_in_idle_pool;

static bool is_loader(const riffle_binary *binary, const void *unused)
{
    (void)unused;
    return binary->base == _r_debug.r_ldbase && *binary->path;
}

/* The loader calls the constructors of libraries, and libc those of the program. */
static bool is_loading(const void *caller)
{
    bool was_looking_away = riffle_detector_look_away(true), is_found = false;
    riffle_binary loader;
    void *calls[RIFFLE_DEEPEST_STACK];
    uint32_t depth = riffle_binary_find(&loader, is_loader, NULL) ? riffle_stack_list(calls, caller) : 0;
    for (uint32_t i = 0; i < depth; i++)
        is_found |= riffle_binary_holds(&loader, calls[i]);
    riffle_detector_look_away(was_looking_away);
    return is_found;
}

/* The unwinder allocates, so only a run that lists its sites, and unwinds anyway, looks that closely. */
bool riffle_idle_pools_meet_thread(const void *caller)
{
    if (riffle_selection_get() && !riffle_record_has_seen(RIFFLE_SAW_THREAD_WORK) && is_loading(caller))
        return true;
    riffle_record_saw(RIFFLE_SAW_THREAD_WORK);
    return false;
}

void riffle_idle_pools_note_wait(void)
{
    if (!riffle_is_in_idle_pool && riffle_record_has_seen(RIFFLE_SAW_THREADS))
        riffle_record_saw(RIFFLE_SAW_THREAD_WORK);
}

void riffle_idle_pools_yield(void)
{
    riffle_idle_pools_note_wait();
    riffle_core_let_others_run();
}
