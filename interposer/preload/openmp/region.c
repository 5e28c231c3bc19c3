#include "interposer/preload/openmp/region.h"

#include "interposer/preload/base/heap_watcher.h"
#include "interposer/preload/base/run.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { CACHED_BODIES = 64, MOST_ARGUMENTS = RIFFLE_REGISTER_ARGUMENTS + RIFFLE_STACK_ARGUMENTS };

/* Both numbers are the same in every process. */
typedef struct {
    riffle_region_body *body;
    uint64_t offset; /* in its binary */
    uint64_t id;
} known_body;

static const char *base_name(const Dl_info *binary)
{
    return binary->dli_fname ? basename(binary->dli_fname) : "";
}

/* dladdr is too slow to call every time. */
static known_body look_up(riffle_region_body *body)
{
    static _Thread_local known_body cache[CACHED_BODIES];
    known_body *known = &cache[(uintptr_t)body / 16 % CACHED_BODIES];
    if (known->body != body) {
        Dl_info binary = {0};
        dladdr((void *)body, &binary);
        uint64_t offset = (uintptr_t)body - (uintptr_t)binary.dli_fbase;
        *known = (known_body){
            body, offset, riffle_selection_name(RIFFLE_SITE_REGION, base_name(&binary), (uint32_t)offset, "")};
    }
    return *known;
}

riffle_region riffle_region_visit(riffle_region_body *body, const void *caller)
{
    known_body known = look_up(body);
    uint64_t visit = riffle_sites_visit(known.id);
    riffle_region region = {.body = body,
                            .caller = caller,
                            .id = known.id,
                            .visit = visit,
                            .stream = riffle_mix(riffle_mix(0, known.offset), visit)};
    region.site = riffle_selection_get() ? riffle_region_meet_site(&region, caller) : known.id;
    region.treatment = riffle_selection_treatment(region.site);
    if (region.treatment == RIFFLE_AMPLIFY)
        region.policy = riffle_run_policy(RIFFLE_SOURCE_SCHEDULE);
    return region;
}

riffle_region riffle_region_begin(riffle_region_body *body, const void *caller)
{
    if (riffle_heap_watcher)
        riffle_heap_watcher->region_begin();
    riffle_region region = riffle_region_visit(body, caller);
    riffle_record_saw(RIFFLE_SAW_REGION);
    static riffle_run_counter traced;
    if (region.visit == 0 && riffle_run_count(&traced) < RIFFLE_TRACED_SITES) {
        region.threads = riffle_arrivals_open();
        region.chunks = riffle_arrivals_open();
    }
    return region;
}

void riffle_region_end(riffle_region *region)
{
    if (riffle_heap_watcher)
        riffle_heap_watcher->region_end();
    if (!region->threads)
        return;
    Dl_info binary = {0};
    dladdr((void *)region->body, &binary);
    char site[256];
    snprintf(site, sizeof site, "the region at %.200s+0x%" PRIx64, base_name(&binary),
             look_up(region->body).offset);
    riffle_arrivals_close(region->threads, RIFFLE_ORDER_THREADS, site);
    riffle_arrivals_close(region->chunks, RIFFLE_ORDER_CHUNKS, site);
}

void riffle_microtask_read(riffle_microtask *call, riffle_microtask_body *body, int32_t count,
                           va_list arguments)
{
    if (count > MOST_ARGUMENTS)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED,
                           "riffle does not support a region that shares over %d variables (__kmpc_fork_call)",
                           MOST_ARGUMENTS);
    call->body = body;
    for (int32_t i = 0; i < count; i++)
        *(i < RIFFLE_REGISTER_ARGUMENTS ? &call->first[i] : &call->rest.words[i - RIFFLE_REGISTER_ARGUMENTS]) =
            va_arg(arguments, void *);
}

void riffle_microtask_call(const riffle_microtask *call, int32_t *global_thread, int32_t *team_thread)
{
    call->body(global_thread, team_thread, call->first[0], call->first[1], call->first[2], call->first[3],
               call->rest);
}
