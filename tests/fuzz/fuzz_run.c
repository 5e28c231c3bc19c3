/* The input is a stored run.json, of either format by turns. A run that is read can be written and read again.
 */
#include "tests/fuzz/refusals.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    sweep_store *store = fuzz_open_store();
    store->format = 1 + size % 2;
    store_make_directory(store, store_path(store, "runs/loop-0000"));
    char *path = store_path(store, "runs/loop-0000/run.json");
    store_write(store, path, bytes, size);
    free(path);
    if (!store_load_runs(store))
        return 0;
    const run *loaded = store_find_run(store, RIFFLE_CONFIG_LOOP, 0);
    race_list races = {0};
    race_list_merge(&races, &loaded->races, loaded->token);
    race_list_free(&races);
    if (store_add_run(store, loaded)->outcome >= RUN_OUTCOMES || !store_check(store, NULL))
        abort();
    return 0;
}
