#include "sweep/search/blame/experiment.h"

#include "sweep/execute/current.h"
#include "sweep/execute/execute.h"
#include "sweep/execute/progress.h"
#include "sweep/execute/shortage.h"
#include "sweep/judge/accuracy.h"
#include "sweep/search/plan.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

typedef struct {
    riffle_digest name;
    outcome outcome;
} memory;

typedef struct {
    const experiment *wanted;
    pthread_t thread;
    bool has_thread;
    run ended;
} job;

typedef struct {
    riffle_digest name;
    run ended;
    reference against;
} exact_baseline;

enum { MEASURING_TOKENS = 2, SCALING_ATTEMPTS = 3 };

static const sweep_options *options;
static const probe_result *first;
static run_list stored;
static line_filter filter;
static clock_experiment controls;
static reference against;
static LIST(exact_baseline *) exact_baselines;
static riffle_scales scales;
static observations observed;
static LIST(memory) memories;
static bool needs_overlap, baseline_keeps_bound;

outcome outcome_farthest(outcome a, outcome b)
{
    outcome farther = b.verdict > a.verdict || (b.verdict == a.verdict && b.error > a.error) ? b : a;
    farther.error = fmax(a.error, b.error);
    farther.exceeds_tolerance = a.exceeds_tolerance || b.exceeds_tolerance;
    farther.has_other_terms = a.has_other_terms || b.has_other_terms;
    farther.keeps_bound = farther.has_sums && (a.keeps_bound || !a.has_sums) && (b.keeps_bound || !b.has_sums);
    farther.leaves_bound = a.leaves_bound || b.leaves_bound;
    return farther;
}

riffle_token experiment_token(riffle_config config, uint32_t index)
{
    riffle_token token = plan_token(options, config, index, &first->baseline);
    token.may_overlap = needs_overlap;
    token.ranks = first->baseline.token.ranks; /* no site can be held against it */
    if (config == RIFFLE_CONFIG_BASELINE)
        token.policy = RIFFLE_POLICY_IDENTITY, token.team = RIFFLE_BASELINE_TEAM;
    return token;
}

static bool keeps_bound(const run *checked, bool *has_sums)
{
    FOR_EACH(output, checked->outputs)
        *has_sums |= output->kind == OUTPUT_SUM;
    bool *is_outside = accuracy_find_outside_bounds(&current_store, &(run_list){(run *)checked, 1}),
         keeps = !*is_outside;
    free(is_outside);
    return keeps;
}

const observations *experiments_begin(const sweep_options *chosen, const probe_result *probed)
{
    options = chosen;
    first = probed;
    stored = store_list_runs(&current_store);
    filter = line_filter_make(&options->ignore, &options->match);
    controls = proof_find_controls(&current_store, &stored);
    against = reference_open(&stored.items[0], &controls, &filter,
                             (tolerances){options->tolerance, options->absolute_tolerance});
    reference_learn(&against, &stored);
    for (const run *each = stored.items; each < stored.items + stored.count; each++) {
        needs_overlap |= each->token.may_overlap && each->outcome == RUN_OK;
        race_list_merge(&observed.races, &each->races, each->token);
    }
    difference chance = controls.again ? comparison_compare(&against, controls.again) : (difference){0};
    observed.is_noisy =
        chance.verdict != VERDICT_REPRODUCIBLE || needs_overlap || first->baseline.saw & RIFFLE_SAW_CUDA;
    difference_free(&chance);
    bool has_sums = false;
    baseline_keeps_bound = keeps_bound(&stored.items[0], &has_sums);
    return &observed;
}

/* Returns the end of the list. */
static uint64_t *list_ids(uint64_t *ids, const bit_set *sites)
{
    size_t count = 0;
    for (size_t i = 0; i < observed.sites.count; i++)
        if (bit_set_has(sites, i))
            ids[count++] = observed.sites.items[i].facts.id;
    qsort(ids, count, sizeof *ids, riffle_compare_site_ids);
    return ids + count;
}

static char *write_selection(const experiment *wanted)
{
    riffle_selection head = {.listed = wanted->treatment,
                             .others = wanted->treatment == RIFFLE_HOLD ? RIFFLE_AMPLIFY : RIFFLE_HOLD,
                             .count = (uint32_t)bit_set_size(&wanted->sites),
                             .exact_count = (uint32_t)bit_set_size(&wanted->exact),
                             .keeps_stores_in_place = wanted->keeps_stores_in_place,
                             .takes_memory_digests = wanted->takes_memory_digests};
    riffle_selection *selection = need(malloc(riffle_selection_size(&head)));
    *selection = head;
    uint64_t *end = list_ids(list_ids(selection->sites, &wanted->sites), &wanted->exact);
    if (head.exact_count > 0)
        memcpy(end, &scales, sizeof scales);
    char *path = store_scratch_path(&current_store);
    store_write(&current_store, path, selection, riffle_selection_size(&head));
    free(selection);
    return path;
}

static void *perform(void *argument)
{
    job *work = argument;
    char *selection = work->wanted->is_whole ? NULL : write_selection(work->wanted);
    riffle_token token = work->wanted->token;
    execution_request request = {.command = options->command,
                                 .tokens = &token,
                                 .count = 1,
                                 .timeout = probe_timeout(options, first, &token, 1),
                                 .selection = selection};
    work->ended = execute(&request).last;
    if (work->ended.outcome == RUN_TIMED_OUT || work->ended.outcome == RUN_KILLED) {
        run_free(&work->ended);
        token.may_overlap = true;
        work->ended = execute(&request).last;
        shortage_excuse_kill(&work->ended);
    }
    if (selection)
        unlink(selection);
    free(selection);
    progress_add_run();
    return NULL;
}

static size_t index_of(uint64_t id)
{
    size_t index = 0;
    while (index < observed.sites.count && observed.sites.items[index].facts.id != id)
        index++;
    return index;
}

static void observe(const run *ended)
{
    observed.runs++;
    for (const run_site *site = ended->sites.items; site < ended->sites.items + ended->sites.count; site++)
        if (index_of(site->facts.id) == observed.sites.count)
            LIST_ADD(observed.sites, (run_site){site->facts, format_text("%s", site->name)});
    for (size_t i = 0; i < ended->watched.count; i++)
        if (index_of(ended->watched.items[i]) < observed.sites.count)
            bit_set_add(&observed.watched, index_of(ended->watched.items[i]));
    race_list_merge(&observed.races, &ended->races, ended->token);
    FOR_EACH(gap, ended->gaps)
        string_list_add_once(&observed.gaps, format_text("%s", *gap));
}

static riffle_digest name_of(const experiment *wanted)
{
    riffle_digest name = {0};
    char token[RIFFLE_TOKEN_SIZE] = {0};
    riffle_token_format(token, &wanted->token);
    riffle_digest_add(&name, token, sizeof token);
    riffle_digest_add(
        &name,
        (uint32_t[]){wanted->treatment, wanted->is_whole, wanted->attempt, wanted->keeps_stores_in_place},
        sizeof(uint32_t[4]));
    for (uint64_t i = 0; i < observed.sites.count; i++)
        if (bit_set_has(&wanted->sites, i) || bit_set_has(&wanted->exact, i))
            riffle_digest_add(&name,
                              (uint64_t[]){i, bit_set_has(&wanted->sites, i), bit_set_has(&wanted->exact, i)},
                              sizeof(uint64_t[3]));
    return name;
}

static run run_at_once(const experiment *wanted)
{
    job work = {.wanted = wanted};
    perform(&work);
    observe(&work.ended);
    return work.ended;
}

static bool is_exact(const run *ended)
{
    return ended->outcome == RUN_OK && ended->exact_atomics && !ended->exact_atomics->is_inexact;
}

/* NULL where that baseline fails, or is not exact. */
static reference *open_exact_baseline(const bit_set *exact)
{
    experiment held = {.token = experiment_token(RIFFLE_CONFIG_BASELINE, 0), .exact = *exact};
    riffle_digest name = name_of(&held);
    FOR_EACH(known, exact_baselines)
        if (memcmp(&(*known)->name, &name, sizeof name) == 0)
            return is_exact(&(*known)->ended) ? &(*known)->against : NULL;
    exact_baseline *added = need(malloc(sizeof *added));
    *added = (exact_baseline){.name = name, .ended = run_at_once(&held)};
    LIST_ADD(exact_baselines, added);
    if (!is_exact(&added->ended))
        return NULL;
    added->against = reference_open(&added->ended, &controls, &filter,
                                    (tolerances){options->tolerance, options->absolute_tolerance});
    reference_learn(&added->against, &stored);
    return &added->against;
}

static outcome judge(const experiment *wanted, const run *ended)
{
    bool wants_exact = bit_set_size(&wanted->exact) > 0;
    reference *baseline = wants_exact ? open_exact_baseline(&wanted->exact) : &against;
    if (!baseline || (wants_exact && ended->outcome == RUN_OK && !is_exact(ended)))
        return (outcome){.verdict = VERDICT_UNTESTED, .example = "a sum outgrew the scale that keeps it exact"};
    if (ended->outcome != RUN_OK)
        return (outcome){.verdict = run_has_failed(ended) ? VERDICT_FAILS : VERDICT_UNTESTED,
                         .example = format_text("%s", ended->message)};
    difference found = comparison_compare(baseline, ended);
    outcome result = {.verdict = found.verdict,
                      .error = found.max_rel_error,
                      .exceeds_tolerance = found.exceeds_tolerance,
                      .example = found.example,
                      .digest = found.digest};
    result.keeps_bound = keeps_bound(ended, &result.has_sums);
    result.leaves_bound = !result.keeps_bound && baseline_keeps_bound && !wants_exact;
    result.has_other_terms =
        wants_exact && ended->exact_atomics->terms_digest != baseline->run->exact_atomics->terms_digest;
    found.example = NULL;
    difference_free(&found);
    return result;
}

/* Another rounding, or regions with teams of different sizes, may break a correct program. */
static void remember(const experiment *wanted, const run *ended)
{
    outcome result = judge(wanted, ended);
    LIST_ADD(memories, (memory){name_of(wanted), result});
    if (result.verdict != VERDICT_UNTESTED && wanted->treatment <= RIFFLE_HOLD &&
        (wanted->is_whole || wanted->token.team == RIFFLE_BASELINE_TEAM)) {
        observed.farthest = outcome_farthest(observed.farthest, result);
        observed.has_left_bound |= result.leaves_bound;
    }
}

/* Adds what a run with these scales meets to `met`. True if it stayed within them. */
static bool meet_scales(riffle_scales *met, const experiment *wanted)
{
    run ended = run_at_once(wanted);
    bool has_kept = is_exact(&ended);
    if (ended.exact_atomics)
        riffle_scales_raise(met, &ended.exact_atomics->met);
    run_free(&ended);
    return has_kept;
}

const bit_set *experiments_float_kernels(void)
{
    static bit_set kernels;
    static riffle_scales met;
    static bool has_measured;
    for (size_t i = 0; !has_measured && i < observed.sites.count; i++)
        if (observed.sites.items[i].facts.kind == RIFFLE_SITE_KERNEL &&
            observed.sites.items[i].facts.traits & RIFFLE_SITE_FLOAT_ATOMICS)
            bit_set_add(&kernels, i);
    bool is_done = has_measured || bit_set_size(&kernels) == 0;
    has_measured = true;
    if (is_done)
        return &kernels;
    /* With no scale yet, these runs round as the program does. */
    experiment held = {.token = experiment_token(RIFFLE_CONFIG_BASELINE, 0), .exact = kernels};
    meet_scales(&met, &held);
    for (uint32_t index = 0; index < MEASURING_TOKENS; index++)
        meet_scales(&met,
                    &(experiment){experiment_token(RIFFLE_CONFIG_SCHEDULE, index), kernels, .exact = kernels});
    for (uint32_t attempt = 0; attempt < SCALING_ATTEMPTS; attempt++) {
        scales = met;
        if (meet_scales(&met, &held))
            return &kernels;
    }
    kernels.count = 0;
    return &kernels;
}

static void add_unsteady(bit_set *kernels, const run *one, const run *other)
{
    for (size_t i = 0; i < one->memory_digests.count && i < other->memory_digests.count; i++) {
        riffle_memory_digest a = one->memory_digests.items[i], b = other->memory_digests.items[i];
        size_t site = index_of(a.site);
        if (a.site == b.site && a.given == b.given && a.left != b.left && site < observed.sites.count &&
            (!(observed.sites.items[site].facts.traits & RIFFLE_SITE_FLOAT_ATOMICS) ||
             (is_exact(one) && is_exact(other))))
            bit_set_add(kernels, site);
    }
}

bit_set experiments_unsteady_kernels(const bit_set *exact, uint32_t runs)
{
    experiment held = {experiment_token(RIFFLE_CONFIG_BASELINE, 0), .exact = *exact,
                       .takes_memory_digests = true};
    bit_set kernels = {0};
    run earliest = run_at_once(&held);
    for (uint32_t done = 1; done < runs && earliest.memory_digests.count > 0; done++) {
        run later = run_at_once(&held);
        add_unsteady(&kernels, &earliest, &later);
        run_free(&later);
    }
    run_free(&earliest);
    return kernels;
}

static const outcome *recall(const experiment *wanted)
{
    riffle_digest name = name_of(wanted);
    for (size_t i = 0; i < memories.count; i++)
        if (memcmp(&memories.items[i].name, &name, sizeof name) == 0)
            return &memories.items[i].outcome;
    return NULL;
}

/* The sweep has made some of the whole runs already. */
static const run *find_stored(const experiment *wanted)
{
    for (const run *each = stored.items; wanted->is_whole && each < stored.items + stored.count; each++)
        if (each->token.config == wanted->token.config && each->token.seed == wanted->token.seed)
            return each;
    return NULL;
}

void experiments_run_ahead(const experiment *wanted, size_t count)
{
    job *jobs = need(calloc(count, sizeof *jobs));
    for (size_t i = 0; i < count; i++) {
        if (recall(&wanted[i]) || find_stored(&wanted[i]))
            continue;
        jobs[i].wanted = &wanted[i];
        jobs[i].has_thread = i + 1 < count && pthread_create(&jobs[i].thread, NULL, perform, &jobs[i]) == 0;
        if (!jobs[i].has_thread)
            perform(&jobs[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (jobs[i].has_thread)
            pthread_join(jobs[i].thread, NULL);
    for (size_t i = 0; i < count; i++) {
        if (!jobs[i].wanted)
            continue;
        observe(&jobs[i].ended);
        remember(&wanted[i], &jobs[i].ended);
        run_free(&jobs[i].ended);
    }
    free(jobs);
}

outcome experiment_run(const experiment *wanted)
{
    if (!recall(wanted) && find_stored(wanted))
        remember(wanted, find_stored(wanted));
    experiments_run_ahead(wanted, 1);
    return *(const outcome *)need((void *)recall(wanted));
}
