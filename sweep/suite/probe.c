#include "sweep/suite/probe.h"

#include "interposer/abi/view_format.h"
#include "sweep/search/blame/naming.h"
#include "sweep/suite/lone_run.h"
#include "sweep/symbols/coverage.h"

#include <string.h>

bool probe_is_parallel(const run *baseline)
{
    uint32_t saw = baseline->saw;
    return baseline->gaps.count > 0 || baseline->races.count > 0 || baseline->ranks > 1 ||
           baseline->gpu.streams > 0 ||
           saw & (RIFFLE_SAW_THREAD_WORK | RIFFLE_SAW_FREE_TEAM | RIFFLE_SAW_LOOP | RIFFLE_SAW_LAUNCH |
                  RIFFLE_SAW_MPI_CHOICE | RIFFLE_SAW_TEAM_IN_COMMAND) ||
           (saw & RIFFLE_SAW_REGION && baseline->team > 1);
}

/* By its line, since each test's program may have its own copy of the code. */
static uint64_t key_of(const named_site *site)
{
    const char *place = site->place.file ?: site->address ?: site->place.function ?: "";
    return riffle_mix(riffle_mix(riffle_view_key(place), site->place.line), site->kind);
}

static void note_sites(test_profile *profile, symbol_cache *symbols, const run *baseline)
{
    key_list *keys = &profile->sites;
    FOR_EACH(site, baseline->sites) {
        riffle_site_kind kind = site->facts.kind;
        if (kind >= RIFFLE_SITE_ALLOCATION && kind != RIFFLE_SITE_LOCK && kind != RIFFLE_SITE_THREADS)
            continue;
        named_site named = naming_any(symbols, site);
        uint64_t key = key_of(&named);
        if (!coverage_find_idle(&profile->coverage, &named) && !LIST_FIND(each, *keys, *each == key))
            LIST_ADD(*keys, key);
        named_site_free(&named);
    }
    if (keys->count > 1)
        qsort(keys->items, keys->count, sizeof *keys->items, riffle_compare_site_ids);
}

static void note_run(test_result *result, const run *ended)
{
    test_profile *profile = &result->profile;
    result->runs = ++profile->runs;
    result->seconds += ended->cost.seconds;
    profile->seconds = ended->cost.seconds;
    profile->peak_memory = ended->cost.peak_memory;
    profile->saw |= ended->saw;
    profile->ranks = ended->ranks;
    FOR_EACH(path, ended->binaries)
        string_list_add_once(&profile->files, printable(*path, strlen(*path)));
}

/* A test that fails only under riffle's baseline is for the sweep to judge. */
static void classify(test_result *result, const run *baseline, const run *plain)
{
    if (baseline->outcome == RUN_OK && !probe_is_parallel(baseline))
        test_set_untested(result, TEST_SERIAL, copy_text("it does nothing in parallel"));
    else if (baseline->outcome == RUN_REFUSED)
        test_set_untested(result, TEST_SKIPPED, copy_text(baseline->message));
    else if (plain->outcome == RUN_REFUSED)
        test_set_untested(result, TEST_SKIPPED, copy_text(plain->message));
    else if (baseline->outcome == RUN_UNTESTED && !run_has_failed(plain))
        test_set_untested(result, TEST_ERROR, copy_text(baseline->message));
    else if (plain->outcome == RUN_OK)
        test_set_untested(result, TEST_WAITING, NULL);
    else
        test_set_untested(result, TEST_BROKEN, format_text("when run plainly: %s", plain->message));
}

static bool try_command(test_result *result, lone_program *lone, problem *found)
{
    run baseline = {0}, plain = {0};
    if (lone_program_run(lone, &baseline, RIFFLE_CONFIG_BASELINE, found))
        note_run(result, &baseline);
    bool is_settled = baseline.outcome == RUN_OK || baseline.outcome == RUN_REFUSED;
    if (!found->status && !is_settled && lone_program_run(lone, &plain, RIFFLE_CONFIG_REPEAT, found))
        note_run(result, &plain);
    if (!found->status)
        classify(result, &baseline, &plain);
    if ((result->status == TEST_WAITING || result->status == TEST_SERIAL) && baseline.uses.count > 0)
        result->profile.coverage = coverage_find(&lone->launcher.symbols, &baseline);
    if (result->status == TEST_WAITING)
        note_sites(&result->profile, &lone->launcher.symbols, &baseline);
    run_free(&baseline);
    run_free(&plain);
    return !found->status;
}

static bool probe_once(test_result *result, const test_project *project, pool_member *member,
                       const sweep_options *options, sweep_store *store, problem *found)
{
    string_list command = project_command(project, member->test, result->profile.needs_predecessors);
    free(result->command);
    result->command = shell_line(command.items);
    lone_program lone;
    problem own = {0};
    if (lone_program_open(&lone, options, command.items, store, found)) {
        lone.pool.execute = shared_pool_execute;
        lone.pool.context = member;
        /* Only a test that skips itself is then refused. */
        lone.program.baseline_team = RIFFLE_BASELINE_TEAM;
        try_command(result, &lone, &own);
    }
    if (own.status == EXIT_ERROR)
        test_set_untested(result, starts_with(own.message, "cannot start '") ? TEST_BROKEN : TEST_ERROR,
                          printable(own.message, strlen(own.message)));
    else if (own.status)
        *found = own;
    lone_program_close(&lone);
    string_list_free(&command);
    return !found->status;
}

bool probe_test(test_result *result, const test_project *project, pool_member *member,
                const sweep_options *options, sweep_store *store, problem *found)
{
    if (!project_excuses(project, member->test, result))
        probe_once(result, project, member, options, store, found);
    /* DEPENDS often only keeps tests apart, in long chains, so it is followed only where it is needed. */
    if (!found->status && result->status == TEST_BROKEN && result->runs > 0 &&
        project_has_predecessors(project, member->test)) {
        result->profile.needs_predecessors = true;
        probe_once(result, project, member, options, store, found);
    }
    result->profile.stamp = project_stamp(project, member->test, &result->profile);
    return !found->status;
}
