/* The input is a stored run.json. */
#include "sweep/judge/races.h"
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
    run loaded = run_load(RIFFLE_CONFIG_BASELINE, 0);
    json_decref(races_summarise(&(run_list){&loaded, 1}));
    if (loaded.outcome >= RUN_OUTCOMES)
        abort();
    run_free(&loaded);
    return 0;
}
