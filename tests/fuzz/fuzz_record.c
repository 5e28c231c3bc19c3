/* The input is what a program has written to its record. It is read, stored, loaded again and summed up. */
#include "sweep/execute/record.h"
#include "sweep/judge/accuracy.h"
#include "tests/fuzz/refusals.h"

#include <unistd.h>

static record_reader reader;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_open_store();
    reader = record_create();
    reader.has_ended = true;
    if (write(reader.file, bytes, size) == (ssize_t)size && !setjmp(refusal)) {
        while (record_read_to_next_pass(&reader))
            continue;
        run taken = {.token.team = 1};
        record_take_run(&taken, &reader);
        run_store(&taken);
        run loaded = run_load(RIFFLE_CONFIG_BASELINE, 0);
        if (loaded.outputs.count != taken.outputs.count)
            abort();
        free(run_load_orders(&loaded));
        json_t *sums = json_array(), *series = json_array();
        accuracy_summarise(sums, series, &(run_list){&loaded, 1});
        json_decref(sums);
        json_decref(series);
        run_free(&loaded);
        run_free(&taken);
    }
    record_remove(&reader);
    fuzz_drop_objects();
    return 0;
}
