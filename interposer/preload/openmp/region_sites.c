#include "interposer/preload/openmp/region.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/own_lock.h"
#include "interposer/preload/base/python_stack.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/stacks.h"
#include "interposer/preload/threads/whereabouts.h"

#include <pthread.h>

static riffle_binary program;

/* Too large for a thread's stack. */
static riffle_own_lock using_entry;
static struct {
    riffle_site site;
    riffle_whereabouts stack;
} entry;

static bool is_program(const riffle_binary *binary, const void *unused)
{
    (void)unused;
    return !*binary->path;
}

static void find_program(void)
{
    riffle_binary_find(&program, is_program, NULL);
}

/* The innermost call that the program itself makes. 0 for none. */
static uint64_t hash_native_caller(const void *innermost)
{
    void *calls[RIFFLE_DEEPEST_STACK];
    uint32_t depth = riffle_stack_list(calls, innermost);
    for (uint32_t i = 0; i < depth; i++)
        if (riffle_binary_holds(&program, calls[i]))
            return (uintptr_t)calls[i] - program.base;
    return 0;
}

static void record_site(uint64_t id, const riffle_region *region, const void *caller)
{
    riffle_own_lock_take(&using_entry);
    riffle_site *site = &entry.site;
    *site = (riffle_site){.id = id,
                          .kind = RIFFLE_SITE_REGION,
                          .place = riffle_place_of((void *)region->body),
                          .body = id == region->id ? 0 : region->id};
    if (caller)
        site->caller = site->place.address + ((uintptr_t)caller - 1 - (uintptr_t)region->body);
    entry.stack.length = 0;
    riffle_whereabouts_add_own(&entry.stack);
    riffle_record_write(RIFFLE_CHUNK_SITE, 0, "", &entry, sizeof *site + entry.stack.length);
    riffle_own_lock_release(&using_entry);
}

uint64_t riffle_region_meet_site(const riffle_region *region, const void *caller)
{
    static pthread_once_t finding = PTHREAD_ONCE_INIT;
    pthread_once(&finding, find_program);
    uint64_t user = 0;
    /* Inside another region, only one thread has the user's calls on its stack. */
    if (!riffle_binary_holds(&program, (void *)region->body) && !riffle_stack_region) {
        user = riffle_python_stack_hash_user();
        user = user ? user : hash_native_caller(__builtin_return_address(0));
    }
    uint64_t id = user ? riffle_mix(region->id, user) : region->id;
    if (riffle_sites_visit(~id) == 0)
        record_site(id, region, caller);
    return id;
}
