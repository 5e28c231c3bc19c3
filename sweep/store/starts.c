#include "sweep/store/starts.h"

#include "sweep/store/json_form.h"

#include <dirent.h>
#include <inttypes.h>

static const json_field count_fields[] = {{.key = "starts", .form = &u64_form}};

void store_note_start(sweep_store *store)
{
    pthread_mutex_lock(&store->lock);
    store->starts++;
    pthread_mutex_unlock(&store->lock);
}

void store_save_starts(sweep_store *store)
{
    pthread_mutex_lock(&store->lock);
    uint64_t starts = store->starts;
    pthread_mutex_unlock(&store->lock);
    if (starts == store->saved_starts)
        return;
    if (store->saved_starts == 0) {
        /* That draws this process's prefix. */
        free(store_scratch_path(store));
        store_make_directory(store, store_path(store, "starts"));
    }
    store->saved_starts = starts;
    form_save(store, RECORD_OF(uint64_t, count_fields), &starts,
              store_path(store, "starts/%" PRIu32 ".json", store->scratch_prefix));
}

uint64_t store_count_starts(sweep_store *store)
{
    store_save_starts(store);
    SCOPED char *path = store_path(store, "starts");
    DIR *listing = opendir(path);
    uint64_t total = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        uint64_t starts = 0;
        if (entry->d_name[0] != '.')
            form_load(store, RECORD_OF(uint64_t, count_fields), &starts,
                      format_text("%s/%s", path, entry->d_name));
        total += starts;
    }
    if (listing)
        closedir(listing);
    return total;
}
