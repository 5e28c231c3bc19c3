/* The input is a stored run.json. */
#include "sweep/races.h"
#include "tests/fuzz/refusals.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_open_store();
    store_make_directory("runs/baseline-0000");
    char *path = store_path("runs/baseline-0000/run.json");
    store_write(path, bytes, size);
    free(path);
    if (setjmp(refusal))
        return 0;
    run_list runs = run_load_all();
    json_decref(races_summarise(&runs));
    if (runs.count != 1 || runs.items[0].outcome >= RUN_OUTCOMES)
        abort();
    run_list_free(&runs);
    return 0;
}
