/* Between two turns at a lock, memory shows only who came first. So a program's own threads are looked at as a
 * region is: before the first starts, and once the thread that started it has joined the last. */
#include "interposer/preload/inspection/steps.h"

#include "interposer/preload/base/run.h"
#include "interposer/preload/memory/watch.h"
#include "interposer/preload/threads/sites.h"

/* Only the holder of the baton changes it. */
static uint32_t unjoined;
static _Thread_local bool has_begun_visit;

static void before_start(const void *owner)
{
    const riffle_selection *selection = riffle_selection_get();
    if (!selection || selection->inspection.scope != RIFFLE_SCOPE_THREADS)
        return;
    unjoined++;
    if (!riffle_inspection_wants(selection->inspection.site))
        return;
    has_begun_visit = true;
    heap_watch_ignore_other_threads();
    riffle_inspection_begin_visit(RIFFLE_VISIT_THREADS, owner);
}

static void after_join(void)
{
    if (unjoined == 0 || --unjoined > 0 || !has_begun_visit)
        return;
    has_begun_visit = false;
    areas_mark_returned_frames();
    riffle_inspection_end_visit();
}

const riffle_thread_hooks riffle_thread_inspector = {before_start, after_join};
