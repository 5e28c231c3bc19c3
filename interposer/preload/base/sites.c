#include "interposer/preload/base/run.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/record.h"
#include "scheduler/philox.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uint64_t site, epoch, visits; /* ordered by the first */
} site_count;

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static void *counts;
static riffle_selection *selection;

uint64_t riffle_sites_visit(uint64_t site)
{
    site_count fresh = {site, riffle_run_epoch(), 0};
    pthread_mutex_lock(&counting);
    site_count **entry = riffle_record_need(tsearch(&fresh, &counts, riffle_compare_site_ids));
    if (*entry == &fresh)
        *entry = riffle_record_need(calloc(1, sizeof fresh));
    if ((*entry)->epoch != fresh.epoch)
        **entry = fresh;
    uint64_t earlier = (*entry)->visits++;
    pthread_mutex_unlock(&counting);
    return earlier;
}

void riffle_selection_load(void)
{
    const char *path = getenv(RIFFLE_SELECTION_VARIABLE);
    if (!path)
        return;
    /* Without malloc, as the rest of a run's start. */
    int file = (int)RIFFLE_KERNEL(open, path, O_RDONLY | O_CLOEXEC);
    int64_t size = RIFFLE_KERNEL(lseek, file, 0, SEEK_END);
    riffle_selection *mapped =
        size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    if (mapped == MAP_FAILED)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle's runtime cannot read %s", path);
    if ((size_t)size < sizeof *mapped || (size_t)size < riffle_selection_size(mapped))
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "%s is cut short", path);
    RIFFLE_KERNEL(close, file);
    selection = mapped;
}

const riffle_selection *riffle_selection_get(void)
{
    return selection;
}

riffle_treatment riffle_selection_treatment(uint64_t site)
{
    if (!selection)
        return RIFFLE_AMPLIFY;
    bool is_listed = bsearch(&site, selection->sites, selection->count, sizeof site, riffle_compare_site_ids);
    return (riffle_treatment)(is_listed ? selection->listed : selection->others);
}

const riffle_scales *riffle_selection_scales(uint64_t kernel)
{
    const uint64_t *exact = selection ? selection->sites + selection->count : NULL;
    if (!exact || !bsearch(&kernel, exact, selection->exact_count, sizeof kernel, riffle_compare_site_ids))
        return NULL;
    return (const riffle_scales *)(exact + selection->exact_count);
}

uint64_t riffle_selection_name(riffle_site_kind kind, const char *file, uint32_t line, const char *name)
{
    return riffle_mix_text(riffle_mix_text(riffle_mix(kind, line), file), name);
}

void riffle_selection_record(riffle_site site, const char *file, const char *name)
{
    if (!selection || riffle_sites_visit(site.id) > 0)
        return;
    snprintf(site.place.path, sizeof site.place.path, "%s", file);
    riffle_record_write(RIFFLE_CHUNK_SITE, 0, name, &site, sizeof site);
}
