#include "sweep/suite/gathering.h"

#include "sweep/store/accepted_file.h"
#include "sweep/store/gate_results.h"
#include "sweep/store/suites.h"
#include "sweep/symbols/coverage.h"

#include <stdlib.h>
#include <unistd.h>

/* A serial test may have loaded regions that it never ran. Each such binary is read once, for all of them. */
static void add_regions_of(site_coverage *all, const string_list *binaries, uint32_t saw)
{
    FOR_EACH(path, *binaries) {
        symbol_cache symbols = {0};
        site_coverage idle = coverage_find(&symbols, &(run){.saw = saw, .binaries = {path, 1}});
        coverage_merge(all, &idle);
        coverage_free(&idle);
        symbols_free(&symbols);
    }
}

static void gather_coverage(sweep_store *store, const test_result_list *tests)
{
    site_coverage all = {0};
    string_list binaries = {0};
    uint32_t saw = 0;
    FOR_EACH(test, *tests) {
        test_result whole = {.id = copy_text(test->id)};
        store_load_test(store, &whole);
        const site_coverage *own = &whole.profile.coverage;
        coverage_merge(&all, own);
        if (own->exercised.count + own->unexercised.count == 0 && whole.status != TEST_BROKEN) {
            saw |= whole.profile.saw;
            FOR_EACH(path, whole.profile.files)
                string_list_add_once(&binaries, copy_text(*path));
        }
        test_result_free(&whole);
    }
    add_regions_of(&all, &binaries, saw);
    coverage_sort(&all);
    store_save_coverage(store, &all);
    string_list_free(&binaries);
    coverage_free(&all);
}

static void add_test(gate_result *gate, accepted_list *proposal, sweep_store *store, const test_result *test)
{
    sweep_store own = {0};
    gate_result found = {0};
    accepted_list proposed = {0};
    problem trouble = {0};
    SCOPED char *folder = store_test_folder(store, test), *path = format_text("%s/" STORE_ACCEPTED, folder);
    if (store_open(&own, folder) && store_load_gate(&own, &found))
        gate_merge(gate, &found, test->name);
    if (test->is_blamed && access(path, F_OK) == 0 && accepted_file_read(&proposed, path, &trouble))
        accepted_merge(proposal, &proposed);
    if (!store_check(&own, &trouble) || trouble.status)
        store_fail(store, "%s", trouble.message);
    accepted_free(&proposed);
    gate_free(&found);
    store_close(&own);
}

void gathering_store(sweep_store *store, const test_result_list *tests, const sweep_options *options,
                     const accepted_list *given)
{
    gather_coverage(store, tests);
    gate_result gate = {0};
    accepted_list proposal = {0};
    accepted_merge(&proposal, given);
    FOR_EACH(test, *tests)
        if (test->status == TEST_SWEPT)
            add_test(&gate, &proposal, store, test);
    store_save_gate(store, options->accept_file && gate.file ? &gate : NULL);
    if (!store->keeps_accepted)
        store_save_accepted(store, &proposal);
    accepted_free(&proposal);
    gate_free(&gate);
}
