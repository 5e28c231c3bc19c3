#include "interposer/openmp/region.h"

#include "interposer/runtime/record.h"
#include "interposer/runtime/run.h"
#include "interposer/runtime/sites.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { CACHED_OFFSETS = 64 };

/* The body's offset in its binary, which is the same in every process. dladdr is too slow to call every time.
 */
static uint64_t offset_of(riffle_region_body *body)
{
    static _Thread_local struct {
        riffle_region_body *body;
        uint64_t offset;
    } cache[CACHED_OFFSETS];
    size_t line = (uintptr_t)body / 16 % CACHED_OFFSETS;
    if (cache[line].body != body) {
        Dl_info binary = {0};
        dladdr((void *)body, &binary);
        cache[line].body = body;
        cache[line].offset = (uintptr_t)body - (uintptr_t)binary.dli_fbase;
    }
    return cache[line].offset;
}

static bool may_trace_another_site(void)
{
    static _Atomic uint64_t epoch, traced;
    if (atomic_exchange(&epoch, riffle_run_epoch()) != riffle_run_epoch())
        traced = 0;
    return traced++ < RIFFLE_TRACED_SITES;
}

riffle_region riffle_region_begin(riffle_region_body *body)
{
    uint64_t site = offset_of(body), visit = riffle_sites_visit(site);
    riffle_region region = {body, riffle_mix(riffle_mix(0, site), visit), NULL, NULL};
    riffle_record_saw(RIFFLE_SAW_REGION);
    if (visit == 0 && may_trace_another_site()) {
        region.threads = riffle_trace_open();
        region.chunks = riffle_trace_open();
    }
    return region;
}

void riffle_region_end(riffle_region *region)
{
    if (!region->threads)
        return;
    Dl_info binary = {0};
    dladdr((void *)region->body, &binary);
    const char *path = binary.dli_fname ? binary.dli_fname : "", *slash = strrchr(path, '/');
    char site[256];
    snprintf(site, sizeof site, "the region at %.200s+0x%" PRIx64, slash ? slash + 1 : path,
             offset_of(region->body));
    riffle_trace_close(region->threads, RIFFLE_ORDER_THREADS, site);
    riffle_trace_close(region->chunks, RIFFLE_ORDER_CHUNKS, site);
}
