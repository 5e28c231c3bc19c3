#include "interposer/preload/memory/watch.h"

#include "interposer/preload/base/heap_watcher.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/stacks.h"
#include "interposer/preload/memory/callers.h"
#include "interposer/preload/memory/heap_file.h"
#include "interposer/preload/memory/placement.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

static atomic_bool has_ended;

/* An inspection needs only the list of blocks. Those from regions have no twins in another run. */
static bool only_lists;
static _Atomic pthread_t only_thread;

/* Volatile, since the compiler assumes that libc's functions do not call back. */
static _Thread_local volatile bool is_busy;

static void begin_child(void)
{
    heap_file_begin_child();
    heap_blocks_begin_child();
}

bool heap_watch_start(void)
{
    static const riffle_heap_hooks hooks = {heap_blocks_begin_region, heap_blocks_end_region,
                                            heap_blocks_begin_loop, heap_file_take_rank};
    only_lists = riffle_selection_get() && riffle_selection_get()->inspection.site;
    if (only_lists) {
        pthread_atfork(heap_blocks_lock, heap_blocks_unlock, heap_blocks_unlock);
        return true;
    }
    if (!heap_file_prepare())
        return false;
    pthread_atfork(heap_blocks_lock, heap_blocks_unlock, begin_child);
    riffle_heap_watcher = &hooks;
    return true;
}

void heap_watch_ignore_other_threads(void)
{
    only_thread = pthread_self();
}

void heap_watch_add(void *memory, size_t size, const void *caller)
{
    if (!memory || is_busy || has_ended || (only_lists && riffle_stack_region) ||
        (only_thread && only_thread != pthread_self()))
        return;
    void *calls[RIFFLE_DEEPEST_STACK];
    is_busy = true;
    uint32_t depth = heap_callers_list(calls, caller);
    if (depth > 0)
        heap_blocks_add(memory, size, calls, depth);
    is_busy = false;
}

bool heap_watch_has(const void *memory)
{
    return !is_busy && heap_blocks_have(memory);
}

static void release(heap_block *block)
{
    heap_release(block->start);
    heap_blocks_forget(block);
}

static void write_if_result(const heap_block *block)
{
    if (block->is_from_region)
        heap_file_add_omission(block->stack, RIFFLE_WATCH_IN_REGION);
    else if (block->has_changed)
        heap_file_add_block(block);
}

static void end_block(heap_block *block)
{
    heap_stack *stack = block->stack;
    if (!heap_blocks_have_met_parallel_code()) {
        release(block);
    } else if (heap_blocks_are_in_region()) {
        /* One that also began there was a thread's scratch. */
        if (block->has_changed && !block->is_from_region)
            heap_file_add_omission(stack, RIFFLE_WATCH_IN_REGION);
        release(block);
    } else if (block->has_changed && block->is_successor &&
               stack->bytes_written > RIFFLE_MOST_BYTES_OF_SUCCESSORS) {
        heap_block *earlier = atomic_exchange(&stack->held, block);
        if (earlier) {
            heap_file_add_omission(stack, RIFFLE_WATCH_PASSING);
            release(earlier);
        }
    } else {
        write_if_result(block);
        release(block);
    }
}

void heap_watch_release(void *memory)
{
    /* At the end, another thread may be writing it out. */
    if (has_ended)
        return;
    heap_block *block = is_busy ? NULL : heap_blocks_take(memory);
    if (!block) {
        heap_release(memory);
        return;
    }
    is_busy = true;
    end_block(block);
    is_busy = false;
}

/* A block keeps the name of the line that first allocated it. */
void *heap_watch_resize(void *memory, size_t size, const void *caller)
{
    heap_block *block = is_busy || has_ended ? NULL : heap_blocks_take(memory);
    char *moved = heap_resize(memory, size, caller);
    /* An allocator's spare bytes may hold anything. */
    if (block && moved && size > block->size && !heap_has_placed(moved))
        memset(moved + block->size, 0, size - block->size);
    if (block && moved)
        heap_blocks_put_back(block, moved, size);
    else if (block && size > 0)
        heap_blocks_put_back(block, block->start, block->size);
    else if (block)
        heap_blocks_forget(block);
    return moved;
}

__attribute__((destructor)) static void end_process(void)
{
    if (!heap_blocks_have_met_parallel_code() || atomic_exchange(&has_ended, true))
        return;
    for (const heap_block *block = heap_blocks_take_all(); block; block = block->next)
        write_if_result(block);
    heap_file_end();
}
