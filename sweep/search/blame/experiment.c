#include "sweep/search/blame/experiment.h"

#include "sweep/judge/accuracy.h"
#include "sweep/model/plan.h"

#include <math.h>

/* Every site held, and some kernels exact. */
struct exact_baseline {
    riffle_digest name;
    run ended;
    reference against; /* open only where the run is exact */
};

enum { MEASURING_TOKENS = 2, SCALING_ATTEMPTS = 3 };

outcome outcome_farthest(outcome a, outcome b)
{
    bool is_larger = a.exceeds_tolerance == b.exceeds_tolerance ? b.error > a.error : b.exceeds_tolerance;
    outcome farther = b.verdict > a.verdict || (b.verdict == a.verdict && is_larger) ? b : a;
    farther.error = fmax(a.error, b.error);
    farther.exceeds_tolerance = a.exceeds_tolerance || b.exceeds_tolerance;
    farther.has_other_terms = a.has_other_terms || b.has_other_terms;
    farther.keeps_bound = farther.has_sums && (a.keeps_bound || !a.has_sums) && (b.keeps_bound || !b.has_sums);
    farther.leaves_bound = a.leaves_bound || b.leaves_bound;
    return farther;
}

uint32_t experiments_baseline_team(const experiment_series *series)
{
    return series->subject->baseline->token.team;
}

riffle_token experiment_token(const experiment_series *series, riffle_config config, uint32_t index)
{
    const sweep_subject *subject = series->subject;
    riffle_token token = plan_token(subject->options, config, index, subject->baseline);
    token.may_overlap = subject->program.needs_overlap;
    token.ranks = subject->baseline->token.ranks; /* no site can be held against it */
    token.multiprocessors = token.stream_turn = token.stream_turns = 0;
    if (config == RIFFLE_CONFIG_JOINT)
        token.sources =
            (token.sources ?: RIFFLE_ALL_SOURCES) & ~riffle_config_sources(RIFFLE_CONFIG_ENVIRONMENT);
    if (config == RIFFLE_CONFIG_BASELINE) {
        token.policy = RIFFLE_POLICY_IDENTITY;
        token.team = experiments_baseline_team(series);
    }
    return token;
}

static bool keeps_bound(const experiment_series *series, const run *checked)
{
    bool *is_outside = accuracy_find_outside_bounds(series->subject->store, &(run_list){&checked, 1});
    bool keeps = !*is_outside;
    free(is_outside);
    return keeps;
}

static bool is_exact(const run *ended)
{
    return ended->outcome == RUN_OK && ended->exact_atomics && !ended->exact_atomics->is_inexact;
}

static reference open_reference(const experiment_series *series, const run *baseline)
{
    reference opened = reference_open(baseline, &series->controls, &series->filter,
                                      description_rules(series->subject->description));
    reference_learn(&opened, &series->stored);
    return opened;
}

void experiments_open(experiment_series *series, sweep_subject *subject, problem *found)
{
    *series =
        (experiment_series){.subject = subject,
                            .problem = found,
                            .stored = store_list_runs(subject->store),
                            .filter = line_filter_make(&subject->options->ignore, &subject->options->match)};
    series->controls = proof_find_controls(subject->store, &series->stored);
    series->against = open_reference(series, series->stored.items[0]);
    series->baseline_keeps_bound = keeps_bound(series, series->stored.items[0]);
    FOR_EACH_RUN(each, series->stored) {
        subject->program.needs_overlap |= each->token.may_overlap && each->outcome == RUN_OK;
        race_list_merge(&series->races, &each->races, each->token);
    }
    const run *again = series->controls.again;
    difference chance = again ? comparison_compare(&series->against, again) : (difference){0};
    series->is_noisy = chance.verdict != VERDICT_REPRODUCIBLE || subject->program.needs_overlap ||
                       subject->baseline->saw & RIFFLE_SAW_CUDA;
    series->chance = (outcome){chance.max_rel_error, copy_text(chance.example), chance.digest, chance.verdict,
                               .exceeds_tolerance = chance.exceeds_tolerance};
    difference_free(&chance);
}

void experiments_close(experiment_series *series)
{
    FOR_EACH(known, series->exact_baselines) {
        if (is_exact(&(*known)->ended))
            reference_close(&(*known)->against);
        run_free(&(*known)->ended);
        free(*known);
    }
    FOR_EACH(known, series->remembered)
        free((char *)known->outcome.example);
    FOR_EACH(site, series->sites) {
        free(site->name);
        free(site->stack);
    }
    index_table_free(&series->site_ids);
    free((char *)series->chance.example);
    free(series->exact_baselines.items);
    free(series->remembered.items);
    free(series->sites.items);
    free(series->watched.items);
    free(series->float_kernels.items);
    free(series->scales);
    race_list_free(&series->races);
    race_list_free(&series->harmless_races);
    string_list_free(&series->gaps);
    reference_close(&series->against);
    line_filter_free(&series->filter);
    free(series->stored.items);
}

/* Returns the end of the list. */
static uint64_t *list_ids(uint64_t *ids, const experiment_series *series, const bit_set *sites)
{
    size_t count = 0;
    for (size_t i = 0; i < series->sites.count; i++)
        if (bit_set_has(sites, i))
            ids[count++] = series->sites.items[i].facts.id;
    qsort(ids, count, sizeof *ids, riffle_compare_site_ids);
    return ids + count;
}

/* The caller frees its selection. */
static run_request request_for(const experiment_series *series, const experiment *wanted)
{
    run_request request = {&series->subject->program, &wanted->token, .count = 1};
    if (wanted->is_whole)
        return request;
    riffle_selection head = {.listed = wanted->treatment,
                             .others = wanted->treatment == RIFFLE_HOLD ? RIFFLE_AMPLIFY : RIFFLE_HOLD,
                             .count = (uint32_t)bit_set_size(&wanted->sites),
                             .exact_count = (uint32_t)bit_set_size(&wanted->exact),
                             .keeps_stores_in_place = wanted->keeps_stores_in_place,
                             .keeps_alignment = wanted->keeps_alignment,
                             .most_repeats = wanted->most_repeats,
                             .varies_team_queries = wanted->varies_team_queries,
                             .inspection = wanted->inspection,
                             .awaits_launches = series->awaits_launches,
                             .baseline_team = experiments_baseline_team(series),
                             .is_team_in_command =
                                 (series->subject->baseline->saw & RIFFLE_SAW_TEAM_IN_COMMAND) != 0};
    riffle_selection *selection = need(malloc(riffle_selection_size(&head)));
    *selection = head;
    uint64_t *end = list_ids(list_ids(selection->sites, series, &wanted->sites), series, &wanted->exact);
    if (head.exact_count > 0)
        memcpy(end, series->scales, sizeof *series->scales);
    request.selection = selection;
    return request;
}

size_t experiments_index_of(const experiment_series *series, uint64_t id)
{
    const run_site *met = LIST_FIND(each, series->sites, each->facts.id == id);
    return met ? (size_t)(met - series->sites.items) : series->sites.count;
}

static void observe(experiment_series *series, const run *ended)
{
    series->runs++;
    series->is_noisy |= series->subject->program.needs_overlap;
    FOR_EACH(site, ended->sites)
        if (index_table_add(&series->site_ids, site->facts.id) == series->sites.count)
            LIST_ADD(series->sites, (run_site){site->facts, copy_text(site->name), copy_text(site->stack)});
    FOR_EACH(id, ended->watched)
        for (size_t i = 0; i < series->sites.count; i++)
            if (riffle_site_code_id(&series->sites.items[i].facts) == *id)
                bit_set_add(&series->watched, i);
    race_list_merge(&series->races, &ended->races, ended->token);
    FOR_EACH(gap, ended->gaps)
        string_list_add_once(&series->gaps, format_text("%s", *gap));
}

static riffle_digest name_of(const experiment_series *series, const experiment *wanted)
{
    riffle_digest name = {0};
    char token[RIFFLE_TOKEN_SIZE] = {0};
    riffle_token_format(token, &wanted->token);
    riffle_digest_add(&name, token, sizeof token);
    uint32_t settings[] = {series->awaits_launches && !wanted->is_whole,
                           wanted->treatment,
                           wanted->is_whole,
                           wanted->attempt,
                           wanted->keeps_stores_in_place,
                           wanted->keeps_alignment,
                           wanted->varies_team_queries};
    riffle_digest_add(&name, settings, sizeof settings);
    for (uint64_t i = 0; i < series->sites.count; i++) {
        uint64_t site[] = {i, bit_set_has(&wanted->sites, i), bit_set_has(&wanted->exact, i)};
        if (site[1] || site[2])
            riffle_digest_add(&name, site, sizeof site);
    }
    return name;
}

/* Neither compared nor remembered. */
static run run_at_once(experiment_series *series, const experiment *wanted)
{
    run ended;
    run_request request = request_for(series, wanted);
    request.may_fail = wanted->most_repeats > 0;
    pool_run_alone(series->subject->pool, &ended, request, series->problem);
    free((void *)request.selection);
    observe(series, &ended);
    return ended;
}

/* NULL where that baseline fails, or is not exact. */
static reference *open_exact_baseline(experiment_series *series, const bit_set *exact)
{
    experiment held = {experiment_token(series, RIFFLE_CONFIG_BASELINE, 0), .exact = *exact};
    riffle_digest name = name_of(series, &held);
    FOR_EACH(known, series->exact_baselines)
        if (memcmp(&(*known)->name, &name, sizeof name) == 0)
            return is_exact(&(*known)->ended) ? &(*known)->against : NULL;
    exact_baseline *added = need(malloc(sizeof *added));
    *added = (exact_baseline){.name = name, .ended = run_at_once(series, &held)};
    LIST_ADD(series->exact_baselines, added);
    if (!is_exact(&added->ended))
        return NULL;
    added->against = open_reference(series, &added->ended);
    return &added->against;
}

static outcome judge(experiment_series *series, const experiment *wanted, const run *ended)
{
    bool wants_exact = bit_set_size(&wanted->exact) > 0;
    reference *baseline = wants_exact ? open_exact_baseline(series, &wanted->exact) : &series->against;
    if (!baseline || (wants_exact && ended->outcome == RUN_OK && !is_exact(ended)))
        return (outcome){.verdict = VERDICT_UNTESTED,
                         .example = format_text("a sum outgrew the scale that keeps it exact")};
    if (ended->outcome != RUN_OK)
        return (outcome){.verdict = run_has_failed(ended) ? VERDICT_FAILS : VERDICT_UNTESTED,
                         .example = format_text("%s", ended->message)};
    difference found = comparison_compare(baseline, ended);
    outcome result = {.verdict = found.verdict,
                      .error = found.max_rel_error,
                      .exceeds_tolerance = found.exceeds_tolerance,
                      .example = found.example,
                      .digest = found.digest,
                      .keeps_bound = keeps_bound(series, ended)};
    result.has_sums = LIST_FIND(output, ended->outputs, output->kind == OUTPUT_SUM);
    result.leaves_bound = !result.keeps_bound && series->baseline_keeps_bound && !wants_exact;
    result.has_other_terms =
        wants_exact && ended->exact_atomics->terms_digest != baseline->run->exact_atomics->terms_digest;
    found.example = NULL;
    difference_free(&found);
    return result;
}

/* Another rounding, or regions with teams of different sizes, may break a correct program. */
static void remember(experiment_series *series, const experiment *wanted, const run *ended)
{
    outcome result = judge(series, wanted, ended);
    LIST_ADD(series->remembered, (remembered_outcome){name_of(series, wanted), result});
    if (result.verdict != VERDICT_UNTESTED && wanted->treatment <= RIFFLE_HOLD &&
        (wanted->is_whole || wanted->token.team == experiments_baseline_team(series)))
        series->farthest = outcome_farthest(series->farthest, result);
}

/* Adds what a run with the series' scales meets to `met`. True if it stayed within them. */
static bool meet_scales(experiment_series *series, riffle_scales *met, const experiment *wanted)
{
    run ended = run_at_once(series, wanted);
    bool has_kept = is_exact(&ended);
    if (ended.exact_atomics)
        riffle_scales_raise(met, &ended.exact_atomics->met);
    run_free(&ended);
    return has_kept;
}

/* False where the sums keep outgrowing their scales. */
static bool measure_scales(experiment_series *series)
{
    bit_set kernels = series->float_kernels;
    riffle_scales met = {0};
    /* With no scale yet, these runs round as the program does. */
    experiment held = {experiment_token(series, RIFFLE_CONFIG_BASELINE, 0), .exact = kernels};
    meet_scales(series, &met, &held);
    for (uint32_t index = 0; index < MEASURING_TOKENS; index++) {
        experiment amplified = {experiment_token(series, RIFFLE_CONFIG_SCHEDULE, index), kernels,
                                .exact = kernels};
        meet_scales(series, &met, &amplified);
    }
    for (uint32_t attempt = 0; attempt < SCALING_ATTEMPTS; attempt++) {
        *series->scales = met;
        if (meet_scales(series, &met, &held))
            return true;
    }
    return false;
}

const bit_set *experiments_float_kernels(experiment_series *series)
{
    if (series->scales)
        return &series->float_kernels;
    series->scales = need(calloc(1, sizeof *series->scales));
    for (size_t i = 0; i < series->sites.count; i++) {
        const riffle_site *site = &series->sites.items[i].facts;
        if (site->kind == RIFFLE_SITE_KERNEL && site->traits & RIFFLE_SITE_FLOAT_ATOMICS)
            bit_set_add(&series->float_kernels, i);
    }
    if (bit_set_size(&series->float_kernels) > 0 && !measure_scales(series))
        series->float_kernels.count = 0;
    return &series->float_kernels;
}

repeat_list experiments_repeat_launches(experiment_series *series, riffle_token token, uint32_t most_repeats,
                                        char **failure)
{
    run ended = run_at_once(series, &(experiment){token, .most_repeats = most_repeats});
    repeat_list repeats = ended.repeats;
    ended.repeats = (repeat_list){0};
    *failure = ended.outcome == RUN_OK ? NULL : copy_text(ended.message);
    run_free(&ended);
    return repeats;
}

void experiments_inspect(experiment_series *series, inspection_entries *entries, const experiment *wanted,
                         size_t count)
{
    run_request *requests = need(calloc(count, sizeof *requests));
    run *ended = need(calloc(count, sizeof *ended));
    for (size_t i = 0; i < count; i++) {
        requests[i] = request_for(series, &wanted[i]);
        requests[i].may_fail = true;
    }
    pool_run_all(series->subject->pool, ended, requests, count, series->problem);
    series->runs += count;
    for (size_t i = 0; i < count; i++) {
        entries[i] = ended[i].inspected;
        ended[i].inspected = (inspection_entries){0};
        run_free(&ended[i]);
        free((void *)requests[i].selection);
    }
    free(ended);
    free(requests);
}

static const remembered_outcome *recall(const experiment_series *series, const experiment *wanted)
{
    riffle_digest name = name_of(series, wanted);
    return LIST_FIND(known, series->remembered, memcmp(&known->name, &name, sizeof name) == 0);
}

/* The sweep has made some of the whole runs already. */
static const run *find_stored(const experiment_series *series, const experiment *wanted)
{
    FOR_EACH_RUN(each, series->stored)
        if (wanted->is_whole && each->token.config == wanted->token.config &&
            each->token.seed == wanted->token.seed)
            return each;
    return NULL;
}

void experiments_run_ahead(experiment_series *series, const experiment *wanted, size_t count)
{
    LIST(run_request) requests = {0};
    for (size_t i = 0; i < count; i++) {
        if (recall(series, &wanted[i]))
            continue;
        const run *stored = find_stored(series, &wanted[i]);
        if (stored) {
            remember(series, &wanted[i], stored);
            continue;
        }
        run_request request = request_for(series, &wanted[i]);
        request.goes_alone = count == 1;
        request.tag = i;
        LIST_ADD(requests, request);
    }
    run *ended = need(calloc(count + 1, sizeof *ended));
    pool_run_all(series->subject->pool, ended, requests.items, requests.count, series->problem);
    for (size_t i = 0; i < requests.count; i++) {
        if (!series->problem->status) {
            observe(series, &ended[i]);
            remember(series, &wanted[requests.items[i].tag], &ended[i]);
        }
        run_free(&ended[i]);
        free((void *)requests.items[i].selection);
    }
    free(ended);
    free(requests.items);
}

outcome experiment_run(experiment_series *series, experiment wanted)
{
    if (!recall(series, &wanted))
        experiments_run_ahead(series, &wanted, 1);
    const remembered_outcome *known = recall(series, &wanted);
    return known && !series->problem->status ? known->outcome
                                             : (outcome){.verdict = VERDICT_UNTESTED, .example = ""};
}
