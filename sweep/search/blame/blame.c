#include "sweep/search/blame/blame.h"

#include "interposer/abi/stack_format.h"
#include "sweep/judge/summary.h"
#include "sweep/search/blame/environment.h"
#include "sweep/search/blame/launches.h"
#include "sweep/search/blame/naming.h"
#include "sweep/symbols/call_stack.h"
#include "sweep/symbols/source_text.h"

#include <math.h>

/* Both errors are the largest of a few runs. */
#define UNEXPLAINED_FACTOR 1000.0

/* A template or an inlined function may put several sites on one line, and so may the calls that lead there. */
static bool share_line(const named_site *a, const named_site *b)
{
    if (a->kind != b->kind || a->caller.line != b->caller.line ||
        !is_same_text(a->caller.file, b->caller.file) || !is_same_text(a->caller.function, b->caller.function))
        return false;
    if (a->kind >= RIFFLE_SITE_CORES && !a->place.file && !b->place.file)
        return is_same_text(a->place.function, b->place.function);
    return source_places_share_line(&a->place, &b->place) ||
           (a->address && is_same_text(a->address, b->address));
}

static void add_unless_on_listed_line(named_site_list *list, const named_site *site)
{
    if (!LIST_FIND(listed, *list, share_line(listed, site)))
        LIST_ADD(*list, named_site_copy(site));
}

static bool is_on_culprits_line(const blame_result *blame, const named_site *site)
{
    return LIST_FIND(each, blame->culprits, share_line(&each->site, site));
}

/* Culprits whose causes were found before the runs that confirm them. */
typedef struct {
    LIST(culprit) culprits;
    LIST(size_t) sites; /* of each */
    uint64_t race_facts;
} early_causes;

/* Of all that later runs show, only these bear on a cause. */
static uint64_t count_race_facts(const experiment_series *series)
{
    return series->races.count + bit_set_size(&series->watched);
}

static culprit examine_culprit(const searching *state, const named_site *named, size_t site)
{
    const culprit_group *first = need(LIST_FIND(group, state->groups, bit_set_has(&group->sites, site)));
    culprit made = {named_site_copy(named), .is_tied = first->is_tied};
    if (!repeats_find_cause(&made, state, first, site))
        cause_find(&made, state, first, site);
    return made;
}

static early_causes find_early_causes(const searching *state)
{
    const experiment_series *series = state->series;
    early_causes early = {0};
    for (size_t i = 0; i < series->sites.count; i++) {
        if (!bit_set_has(&state->told.sites, i))
            continue;
        named_site named = naming_any(series->subject->symbols, &series->sites.items[i]);
        if (!LIST_FIND(each, early.culprits, share_line(&each->site, &named))) {
            early.race_facts = early.sites.count ? early.race_facts : count_race_facts(series);
            LIST_ADD(early.sites, i);
            LIST_ADD(early.culprits, examine_culprit(state, &named, i));
            news_tell(state, &early.culprits.items[early.culprits.count - 1]);
        }
        named_site_free(&named);
    }
    return early;
}

static void early_causes_free(early_causes *early)
{
    FOR_EACH(each, early->culprits)
        culprit_free(each);
    free(early->culprits.items);
    free(early->sites.items);
}

static culprit take_cause(const searching *state, early_causes *early, const named_site *named, size_t site)
{
    const size_t *known = LIST_FIND(each, early->sites, *each == site);
    if (!known || (!state->series->problem->status && early->race_facts != count_race_facts(state->series)))
        return examine_culprit(state, named, site);
    culprit *kept = &early->culprits.items[known - early->sites.items], taken = *kept;
    *kept = (culprit){0};
    return taken;
}

static culprit describe_culprit(const searching *state, early_causes *early, const named_site_list *sites,
                                size_t site)
{
    const named_site *named = &sites->items[site];
    culprit made = take_cause(state, early, named, site);
    repeats_describe(&made, state, state->series->sites.items[site].facts.id);
    const char *calls = state->series->sites.items[site].stack ?: "";
    if (named->kind == RIFFLE_SITE_REGION || riffle_site_kind_is_mpis(named->kind) ||
        named->kind >= RIFFLE_SITE_CORES)
        made.stack = call_stack_name(state->series->subject->symbols, calls);
    if (named->kind >= RIFFLE_SITE_CORES && !made.statement.file)
        made.statement = call_stack_packages_line(calls);
    SCOPED bit_set met = {0};
    bit_set_add(&met, site);
    FOR_EACH(group, state->groups) {
        if (!bit_set_has(&group->sites, site))
            continue;
        for (size_t i = 0; i < sites->count; i++)
            if (bit_set_has(&group->sites, i) && bit_set_has(&state->culprits, i) && !bit_set_has(&met, i) &&
                !share_line(named, &sites->items[i]))
                add_unless_on_listed_line(&made.partners, &sites->items[i]);
        bit_set_add_all(&met, &group->sites);
    }
    return made;
}

/* Takes it. A kernel that the search has named too is listed once. */
static void add_launch_culprit(blame_result *blame, culprit *found)
{
    culprit *same = LIST_FIND(each, blame->culprits,
                              !found->operation && share_line(&each->site, &found->site) &&
                                  is_same_text(each->site.place.function, found->site.place.function));
    if (!same) {
        LIST_ADD(blame->culprits, *found);
        return;
    }
    same->depends_on[found->token.config] = true;
    culprit_free(found);
}

/* A runtime's own locks and calls are of no interest, and a GPU's runtime has some under every line. Python's
 * global lock keeps other threads from overtaking at a lock of Python's, so that a guilty one may show only in
 * the threads. */
static bool is_worth_clearing(const blame_result *blame, const named_site *site, bool uses_gpu)
{
    /* One call of MPI is a site for each thing that it leaves open. */
    if (riffle_site_kind_is_mpis(site->kind))
        return !LIST_FIND(each, blame->culprits, source_places_share_line(&each->site.place, &site->place));
    if (site->kind < RIFFLE_SITE_CORES)
        return true;
    if (uses_gpu || !site->place.file || riffle_python_is_installed(site->place.file))
        return false;
    return site->kind != RIFFLE_SITE_LOCK || !text_matches(NULL, site->place.file, "\\.py$") ||
           !LIST_FIND(each, blame->culprits, each->site.kind == RIFFLE_SITE_THREADS);
}

/* A line is listed once, and its rounding must not hide what another of its sites does. A kernel's instances
 * are too many to examine each. */
static void add_site_culprit(blame_result *blame, const searching *state, early_causes *early,
                             const named_site_list *sites, size_t site)
{
    const named_site *named = &sites->items[site];
    culprit *listed = LIST_FIND(each, blame->culprits, share_line(&each->site, named));
    if (!listed) {
        LIST_ADD(blame->culprits, describe_culprit(state, early, sites, site));
        return;
    }
    if (listed->cause != CAUSE_ROUNDING ||
        (named->kind != RIFFLE_SITE_REGION && named->kind != RIFFLE_SITE_REDUCTION))
        return;
    culprit other = describe_culprit(state, early, sites, site);
    if (other.cause == CAUSE_ROUNDING || state->series->problem->status) {
        culprit_free(&other);
        return;
    }
    culprit_free(listed);
    *listed = other;
}

static void name_sites(blame_result *blame, const searching *state, early_causes *early)
{
    named_site_list sites = {0};
    symbol_cache *symbols = state->series->subject->symbols;
    FOR_EACH(site, state->series->sites)
        LIST_ADD(sites, naming_any(symbols, site));
    for (size_t i = 0; i < sites.count; i++)
        if (bit_set_has(&state->culprits, i))
            add_site_culprit(blame, state, early, &sites, i);
    FOR_EACH(found, state->launch_culprits)
        add_launch_culprit(blame, found);
    FOR_EACH(found, state->query_culprits) {
        if (is_on_culprits_line(blame, &found->site))
            culprit_free(found);
        else
            LIST_ADD(blame->culprits, *found);
    }
    bool uses_gpu = state->series->subject->baseline->saw & RIFFLE_SAW_CUDA;
    for (size_t i = 0; i < sites.count; i++)
        if (bit_set_has(&state->cleared, i) && !bit_set_has(&state->culprits, i) &&
            is_worth_clearing(blame, &sites.items[i], uses_gpu) && !is_on_culprits_line(blame, &sites.items[i]))
            add_unless_on_listed_line(&blame->cleared, &sites.items[i]);
    named_site_list_free(&sites);
}

static bool is_in_culprit(const searching *state, const race *witnessed)
{
    for (size_t i = 0; i < state->series->sites.count; i++)
        if (bit_set_has(&state->culprits, i) &&
            race_is_in(witnessed, riffle_site_code_id(&state->series->sites.items[i].facts)))
            return true;
    return false;
}

/* Real threads may do what no amplified run did, such as lose an update in code without --races. */
static bool do_plain_runs_go_farther(const searching *state, const blame_result *blame)
{
    outcome plain = state->swept[RIFFLE_CONFIG_REPEAT], made = state->series->farthest;
    if (blame->culprits.count == 0 || state->series->subject->baseline->saw & RIFFLE_SAW_CUDA)
        return blame->culprits.count == 0 && plain.verdict != VERDICT_REPRODUCIBLE;
    FOR_EACH(each, blame->culprits)
        made = outcome_farthest(made, (outcome){.verdict = each->verdict, .error = each->max_rel_error});
    return plain.verdict > made.verdict ||
           (made.verdict == VERDICT_DRIFTS && plain.error > UNEXPLAINED_FACTOR * made.error);
}

static void note_limits(searching *state, const blame_result *blame)
{
    const sweep_subject *subject = state->series->subject;
    const count_list *ranks = &subject->options->ranks;
    if (ranks->count > 1 && state->swept[RIFFLE_CONFIG_GEOMETRY].verdict != VERDICT_REPRODUCIBLE)
        LIST_ADD(
            state->notes,
            format_text("the search keeps to %u ranks, so it cannot name what changes only with their number",
                        ranks->items[0]));
    if (state->is_confirmed && do_plain_runs_go_farther(state, blame)) {
        state->is_confirmed = false;
        LIST_ADD(state->notes,
                 format_text("plain reruns differ%s. %s",
                             blame->culprits.count ? " by more than these sites explain"
                                                   : ", but no amplified site does",
                             subject->baseline->saw & RIFFLE_SAW_RACE_HOOKS
                                 ? "Suspect code that was built without --races, or the OpenMP runtime itself"
                                 : "That is the mark of a lost update: rebuild with `riffle cc --races`"));
    }
    for (riffle_config config = RIFFLE_CONFIG_GEOMETRY; config < RIFFLE_CONFIG_COUNT; config++) {
        if (blame->culprits.count > 0 || !state->is_confirmed ||
            state->swept[config].verdict == VERDICT_REPRODUCIBLE || subject->baseline->saw & RIFFLE_SAW_CUDA)
            continue;
        state->is_confirmed = false;
        LIST_ADD(state->notes, format_text("the result moves under %s, but with no site that blame can vary; "
                                           "`riffle diff` shows where it starts",
                                           riffle_config_name(config)));
    }
}

static void note_missing_lines(searching *state, const blame_result *blame)
{
    const culprit *found = LIST_FIND(each, blame->culprits, each->site.address);
    if (!found)
        return;
    const char *address = found->site.address;
    LIST_ADD(state->notes, format_text("%.*s has no debug information; for lines, install its debug file, or "
                                       "build it with -g and do not strip it",
                                       (int32_t)(strrchr(address, '+') - address), address));
}

static void quote(culprit *found, const source_place *place)
{
    char *text = source_text_line(place);
    if (text &&
        !LIST_FIND(each, found->source, each->line == place->line && is_same_text(each->file, place->file)))
        LIST_ADD(found->source, (quoted_line){copy_text(place->file), place->line, text});
    else
        free(text);
}

/* Past 1, a relative error says only that no digit is left. */
static double movement_of(const culprit *found)
{
    return found->verdict == VERDICT_DRIFTS ? fmin(1, found->max_rel_error) : 1;
}

/* Launches that one run names together were never varied alone, so their shares are unknown. */
static void add_sources_and_shares(blame_result *blame, const searching *state)
{
    bool are_known = blame->culprits.count == 1 || (state->launch_culprits.count == 0 &&
                                                    !LIST_FIND(each, state->groups, each->is_by_repeats));
    double total = 0;
    FOR_EACH(each, blame->culprits)
        total += movement_of(each);
    FOR_EACH(each, blame->culprits) {
        each->share = are_known && total > 0 ? movement_of(each) / total : 0;
        quote(each, &each->site.place);
        quote(each, &each->statement);
        quote(each, &each->site.caller);
    }
}

/* Where the sweep stopped early, a configuration that has not moved yet still may. */
static searching plan_search(experiment_series *series, const sweep_summary *swept)
{
    bool has_moved = swept->evidence.compared != VERDICT_REPRODUCIBLE;
    searching plan = {series, .runs = has_moved ? series->subject->options->runs : 1};
    FOR_EACH(judged, swept->configs) {
        if (judged->ruling.verdict == VERDICT_UNTESTED)
            continue;
        plan.swept[judged->config] =
            (outcome){.verdict = judged->ruling.verdict, .error = judged->max_rel_error};
        plan.configs[judged->config] = judged->config != RIFFLE_CONFIG_REPEAT;
    }
    plan.configs[RIFFLE_CONFIG_JOINT] &= !series->is_noisy;
    return plan;
}

/* The search may have seen more than the sweep before it. */
static conclusion conclude(const searching *state, const sweep_summary *swept)
{
    const experiment_series *series = state->series;
    outcome farthest = {0};
    FOR_EACH(group, state->groups)
        farthest = outcome_farthest(farthest, group->shown);
    /* Regions with teams of different sizes may take a correct sum out of its bound. */
    farthest.leaves_bound = false;
    farthest = outcome_farthest(farthest, series->farthest);
    sweep_evidence seen = {farthest.verdict, farthest.exceeds_tolerance, farthest.leaves_bound,
                           .has_race = series->races.count > 0};
    conclusion reached = summary_conclude_search(swept, seen, farthest.example, &series->gaps);
    FOR_EACH(each, series->races)
        if (!is_in_culprit(state, each) || race_list_covers(&series->harmless_races, each))
            race_list_add_copy(&reached.races, each);
    string_list_add_copies(&reached.notes, &state->notes);
    summary_add_caveats(&reached.notes, swept);
    return reached;
}

/* What the search has concluded since then rests on runs that were never made. */
static void note_interruption(searching *state, blame_result *blame)
{
    named_site_list_free(&blame->cleared);
    blame->cleared = (named_site_list){0};
    string_list_free(&state->notes);
    state->notes = (string_list){0};
    state->is_confirmed = false;
    string_list_add_copy(&state->notes, blame->culprits.count
                                            ? "blame was interrupted, so there may be more culprits"
                                            : "blame was interrupted before it had found a culprit");
}

static void search_for_culprits(blame_result *blame, sweep_subject *subject, const sweep_summary *swept,
                                culprit_listener *listener, problem *found)
{
    experiment_series series;
    experiments_open(&series, subject, found);
    searching state = plan_search(&series, swept);
    progress_begin(&subject->pool->progress, "the search", 0);
    state.listener = listener;
    search_begin(&state);
    early_causes early = find_early_causes(&state);
    search_finish(&state);
    if (found->status)
        news_drop_untold(&state);
    name_sites(blame, &state, &early);
    early_causes_free(&early);
    environment_blame(blame, &state);
    progress_end(&subject->pool->progress);
    note_limits(&state, blame);
    if (found->status)
        note_interruption(&state, blame);
    note_missing_lines(&state, blame);
    add_sources_and_shares(blame, &state);
    /* What could not be made or held may lie in any site. A GPU's own order is judged in noise.c. */
    if (!state.is_confirmed && !(subject->baseline->saw & RIFFLE_SAW_CUDA)) {
        named_site_list_free(&blame->cleared);
        blame->cleared = (named_site_list){0};
    }
    blame->conclusion = conclude(&state, swept);
    blame->is_confirmed = state.is_confirmed && state.confirmations > 0;
    blame->confirming_runs = state.confirmations;
    blame->runs += series.runs;
    search_free(&state);
    experiments_close(&series);
}

blame_result blame_make(sweep_subject *subject, const sweep_summary *swept, culprit_listener *listener,
                        problem *found)
{
    SCOPED run_list stored = store_list_runs(subject->store);
    blame_result blame = {.runs = stored.count};
    bool is_tested = swept->evidence.compared != VERDICT_UNTESTED;
    if (is_tested && subject->baseline->outcome == RUN_OK) {
        search_for_culprits(&blame, subject, swept, listener, found);
        return blame;
    }
    blame.conclusion = summary_conclude_search(swept, (sweep_evidence){0}, NULL, &(string_list){0});
    FOR_EACH(each, swept->conclusion.races)
        race_list_add_copy(&blame.conclusion.races, each);
    if (is_tested)
        string_list_add_copy(&blame.conclusion.notes,
                             "the program fails with every site held, so no site can be told from another");
    summary_add_caveats(&blame.conclusion.notes, swept);
    return blame;
}
