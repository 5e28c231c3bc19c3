#include "interposer/preload/base/sites.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

typedef struct {
    uint64_t site, epoch, visits;
} site_count;

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static void *counts;

static int compare_sites(const void *first, const void *second)
{
    const site_count *a = first, *b = second;
    return (a->site > b->site) - (a->site < b->site);
}

uint64_t riffle_sites_visit(uint64_t site)
{
    site_count fresh = {site, riffle_run_epoch(), 0};
    pthread_mutex_lock(&counting);
    site_count **entry = riffle_record_need(tsearch(&fresh, &counts, compare_sites));
    if (*entry == &fresh)
        *entry = riffle_record_need(calloc(1, sizeof fresh));
    if ((*entry)->epoch != fresh.epoch)
        **entry = fresh;
    uint64_t earlier = (*entry)->visits++;
    pthread_mutex_unlock(&counting);
    return earlier;
}
