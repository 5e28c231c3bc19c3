/* Says why a culprit moves the result, as far as the evidence goes. docs/blame.md gives the rules. */
#include "sweep/search/blame/search.h"

#include "sweep/search/blame/first_difference.h"

#include <math.h>

/* Both distances are the largest of a few samples, so "as far" allows this much less. */
#define ROUNDING_SLACK 16.0
#define CONFIDENCE_FOR_A_RACE 0.95
/* A sum of floats in another order seldom loses more than three of their seven digits, and values that change
 * places keep hardly any. */
#define LARGEST_SLIGHT_ERROR 1e-4
#define SMALLEST_GROSS_ERROR 1e-2

enum { TOKENS_PER_CONFIG = 3, ROUNDING_RUNS = 12, CONFIDENCE_RUNS = 8, DECIDING_TOKENS = 8 };

typedef struct {
    const riffle_site *site;
    bool depends_on[RIFFLE_CONFIG_COUNT];
    outcome moved;
    bool leaves_bound, has_race, is_race_free;
    bool was_shown_exact; /* its float atomics were, when it moved the result */
    uint32_t group_traits;
    double confidence;
    riffle_token farthest_schedule; /* that moved the result, or else the group's token */
    outcome by_schedule;
    const culprit *found; /* as far as it is filled in */
    difference_facts first;
} evidence;

static const char for_rounding[] =
    "accept the drift with --tolerance, or make the sum exact with riffle_sum (docs/blame.md)";
static const char for_mpi_rounding[] =
    "accept the drift with --tolerance, or gather and merge a riffle_sum from each rank (docs/mpi.md)";
static const char for_race[] =
    "guard the accesses with a reduction, an atomic or a barrier, or make the variable private";
static const char for_gpu_race[] =
    "add the missing barrier, fence or atomic, or split the kernel where blocks depend on each other";
static const char for_logic[] =
    "break ties by index, seed random streams by item and not by thread, and write results in a fixed order";
static const char to_rule_out_race[] = "to decide, rebuild with `riffle cc --races` and blame again";

bool cause_is_slight(outcome moved)
{
    return moved.verdict == VERDICT_DRIFTS && moved.error <= LARGEST_SLIGHT_ERROR;
}

/* A joint token tells which things matter only where none does alone. */
static void add_dependence(evidence *known, const riffle_token *token)
{
    if (token->config == RIFFLE_CONFIG_JOINT && memchr(known->depends_on, true, sizeof known->depends_on))
        return;
    for (riffle_config config = RIFFLE_CONFIG_GEOMETRY; config < RIFFLE_CONFIG_JOINT; config++)
        known->depends_on[config] |= token->config == RIFFLE_CONFIG_JOINT
                                         ? riffle_token_varies(token, riffle_config_sources(config))
                                         : token->config == config;
}

static void amplify_alone(evidence *known, const searching *state, const culprit_group *group,
                          riffle_token token)
{
    experiment held = {token, .exact = state->exact}, alone = {token, group->sites, .exact = group->exact};
    if (token.team > experiments_baseline_team(state->series) &&
        search_has_moved(state, experiment_run(state->series, held)))
        return;
    outcome result = experiment_run(state->series, alone);
    if (!search_has_moved(state, result) || search_is_broken(state, token, result))
        return;
    add_dependence(known, &token);
    known->leaves_bound |= token.config == RIFFLE_CONFIG_SCHEDULE && result.leaves_bound;
    known->moved = outcome_farthest(known->moved, result);
    if (token.config == RIFFLE_CONFIG_SCHEDULE &&
        (result.verdict > known->by_schedule.verdict ||
         (result.verdict == known->by_schedule.verdict && result.error > known->by_schedule.error))) {
        known->by_schedule = result;
        known->farthest_schedule = token;
    }
}

static bool can_vary(const evidence *known, const searching *state, riffle_config config)
{
    return state->configs[config] && search_applies(config, known->site);
}

/* A site may round under every schedule, and go beyond the tolerance only under a few. */
static void try_schedules_beyond_tolerance(evidence *known, const searching *state, const culprit_group *group)
{
    uint32_t tried = 0;
    FOR_EACH_RUN(each, state->series->stored) {
        if (known->moved.exceeds_tolerance || tried == DECIDING_TOKENS)
            return;
        if (!can_vary(known, state, each->token.config))
            continue;
        riffle_token token = experiment_token(state->series, each->token.config, each->index);
        if (experiment_run(state->series, (experiment){token, .is_whole = true}).exceeds_tolerance) {
            amplify_alone(known, state, group, token);
            tried++;
        }
    }
}

/* Amplifies the group alone, in each configuration that can vary it. */
static void measure(evidence *known, const searching *state, const culprit_group *group)
{
    known->moved = group->shown;
    known->farthest_schedule = group->token;
    known->by_schedule = group->token.config == RIFFLE_CONFIG_SCHEDULE ? group->shown : (outcome){0};
    if (group->token.config != RIFFLE_CONFIG_JOINT)
        known->depends_on[group->token.config] = true;
    known->leaves_bound = group->token.config == RIFFLE_CONFIG_SCHEDULE && group->shown.leaves_bound;
    for (riffle_config config = RIFFLE_CONFIG_GEOMETRY; config < RIFFLE_CONFIG_JOINT; config++)
        for (uint32_t index = 0; can_vary(known, state, config) && index < TOKENS_PER_CONFIG; index++)
            amplify_alone(known, state, group, experiment_token(state->series, config, index));
    add_dependence(known, &group->token);
    if (known->moved.verdict == VERDICT_DRIFTS)
        try_schedules_beyond_tolerance(known, state, group);
}

/* Past 1, a relative error says only that no digit is left. */
static bool goes_as_far(outcome rounded, outcome scheduled)
{
    return rounded.verdict >= scheduled.verdict &&
           ROUNDING_SLACK * fmin(1, rounded.error) >= fmin(1, scheduled.error);
}

/* Keeps the baseline's schedule, and rounds in other directions inside the group. */
static bool rounding_goes_as_far(const searching *state, const culprit_group *group, outcome scheduled)
{
    outcome farthest = {0};
    for (uint32_t index = 0; index < ROUNDING_RUNS; index++) {
        riffle_treatment treatment =
            RIFFLE_ROUND_UP + index < RIFFLE_ROUND_AT_RANDOM ? RIFFLE_ROUND_UP + index : RIFFLE_ROUND_AT_RANDOM;
        riffle_token token = experiment_token(state->series, RIFFLE_CONFIG_BASELINE, index);
        outcome result =
            experiment_run(state->series, (experiment){token, group->sites, treatment, .exact = group->exact});
        if (result.verdict <= scheduled.verdict || result.verdict == VERDICT_DIVERGES)
            farthest = outcome_farthest(farthest, result);
        if (goes_as_far(farthest, scheduled))
            return true;
        /* Neither up nor down changed a thing, so no mix of them will. */
        if (index >= 2 && farthest.verdict == VERDICT_REPRODUCIBLE)
            break;
    }
    return false;
}

/* The farthest that the group's own schedules go while its float atomics are exact. */
static outcome amplify_exactly(const searching *state, const culprit_group *group)
{
    const bit_set *float_kernels = experiments_float_kernels(state->series);
    experiment wanted = {group->token, group->sites, .exact = bit_set_copy(&state->exact)};
    for (size_t i = 0; i < 64 * float_kernels->count; i++)
        if (bit_set_has(float_kernels, i) && bit_set_has(&group->sites, i))
            bit_set_add(&wanted.exact, i);
    outcome farthest = {0};
    uint32_t tested = 0;
    for (uint32_t index = 0; bit_set_size(float_kernels) > 0 && index <= DECIDING_TOKENS; index++) {
        outcome result = experiment_run(state->series, wanted);
        tested += result.verdict != VERDICT_UNTESTED;
        farthest = result.verdict == VERDICT_UNTESTED ? farthest : outcome_farthest(farthest, result);
        wanted.token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, index);
    }
    free(wanted.exact.items);
    return 2 * tested > DECIDING_TOKENS ? farthest : (outcome){.verdict = VERDICT_UNTESTED};
}

/* The schedules that moved the result no longer do, and nor do others. */
static bool needs_weak_memory(const searching *state, const culprit_group *group)
{
    if (state->noise.verdict != VERDICT_REPRODUCIBLE)
        return false;
    experiment wanted = {group->token, group->sites, .exact = group->exact, .keeps_stores_in_place = true};
    for (uint32_t index = 0; index <= DECIDING_TOKENS; index++) {
        if (experiment_run(state->series, wanted).verdict != VERDICT_REPRODUCIBLE)
            return false;
        wanted.token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, index);
    }
    return true;
}

static const judgement by_bounds = {
    CAUSE_ROUNDING, "only floating-point values move, and the tracked sums keep their bounds", for_rounding};

static judgement race_if(bool is_proved, const char *why)
{
    return is_proved ? (judgement){CAUSE_RACE, why, for_gpu_race} : (judgement){0};
}

static judgement judge_weak_memory(uint32_t traits)
{
    if (!(traits & RIFFLE_SITE_BLOCK_SCOPE))
        return (judgement){CAUSE_RACE,
                           "the result moves only when a store is seen after the atomic that follows it, which "
                           "no fence forbids",
                           "put __threadfence() between the store and the atomic that announces it"};
    if (!(traits & RIFFLE_SITE_LATE_STORES))
        return (judgement){CAUSE_RACE,
                           "the result moves only when a block-scoped atomic loses another block's update, "
                           "which its scope allows",
                           "give device scope to each atomic on an address that other blocks update too"};
    return (judgement){CAUSE_RACE,
                       "the result moves only when a block-scoped atomic loses another block's update, or a "
                       "store is seen late",
                       "give device scope to atomics that blocks share, and put __threadfence() before one "
                       "that announces a store"};
}

/* All zeros where the kernel's instructions, and its runs with exact atomics, leave it open. */
static judgement judge_by_atomics(const evidence *known, const searching *state, const culprit_group *group)
{
    if (known->site->traits & (RIFFLE_SITE_LATE_STORES | RIFFLE_SITE_BLOCK_SCOPE) &&
        known->confidence >= CONFIDENCE_FOR_A_RACE && needs_weak_memory(state, group))
        return judge_weak_memory(known->site->traits);
    bool can_only_race =
        !(known->group_traits & RIFFLE_SITE_MAY_DECIDE) && known->confidence >= CONFIDENCE_FOR_A_RACE;
    if (!(known->group_traits & RIFFLE_SITE_FLOAT_ATOMICS))
        return race_if(
            can_only_race,
            "it has no atomic whose order could matter, yet the order of its threads moves the result");
    outcome exact = amplify_exactly(state, group);
    if (search_has_moved(state, exact) || known->was_shown_exact)
        return race_if(can_only_race, "the result still moves when its float atomics are made exact");
    if (exact.has_other_terms)
        return (judgement){CAUSE_UNKNOWN,
                           "the terms that it adds change with the schedule, though only small ones do",
                           "to decide, record those terms with RIFFLE_RESULT, and blame again"};
    if (exact.verdict != VERDICT_REPRODUCIBLE)
        return (judgement){0};
    return (judgement){CAUSE_ROUNDING,
                       "its float atomics add the same terms in every schedule, and once they are made exact "
                       "the result stays put",
                       for_rounding};
}

judgement cause_by_arrival(uint32_t traits, outcome moved)
{
    bool is_gross = moved.verdict == VERDICT_DIVERGES ||
                    (moved.verdict == VERDICT_DRIFTS && moved.error >= SMALLEST_GROSS_ERROR);
    if (traits & RIFFLE_SITE_TICKETS && cause_is_slight(moved))
        return (judgement){
            CAUSE_ROUNDING,
            "only the last digits of floating-point values move, and its threads take tickets, as where the "
            "last block to arrive adds up the partial sums",
            "accept the drift with --tolerance, or store and add the partial sums by block index"};
    if (traits & RIFFLE_SITE_SLOTS && is_gross)
        return (judgement){
            CAUSE_LOGIC, "an atomic hands out its slots, or picks whose value stays, in the order of arrival",
            "sort what it gathers, give each item its place by a prefix sum, or break ties by index"};
    return (judgement){0};
}

static judgement judge_on_gpu(const evidence *known, const searching *state, const culprit_group *group)
{
    judgement judged =
        known->depends_on[RIFFLE_CONFIG_SCHEDULE] ? judge_by_atomics(known, state, group) : (judgement){0};
    if (judged.evidence)
        return judged;
    bool only_drifts = known->moved.verdict == VERDICT_DRIFTS;
    if (only_drifts && known->site->traits & RIFFLE_SITE_ONLY_SUMS)
        return (judgement){CAUSE_ROUNDING,
                           "only floating-point values move, and only sums pass between its iterations",
                           for_rounding};
    if (only_drifts && known->moved.has_sums && known->moved.keeps_bound)
        return by_bounds;
    if (known->depends_on[RIFFLE_CONFIG_SCHEDULE] &&
        (judged = cause_by_arrival(known->site->traits, known->moved)).evidence)
        return judged;
    const char *why = "the rounding direction cannot be changed inside a kernel";
    if (known->site->kind != RIFFLE_SITE_GPU_LOOP && known->group_traits & RIFFLE_SITE_MAY_DECIDE)
        why =
            "its threads can tell who came first, as from what an atomic returns, so it may be logic or a race";
    return (judgement){
        CAUSE_UNKNOWN, why,
        known->moved.verdict == VERDICT_DRIFTS
            ? "to decide, track its sums with RIFFLE_ACC and RIFFLE_TERM: a lost update leaves their bound"
            : "to decide, sort what it gathers and break its ties by index, and blame again"};
}

static const char *remedy_for_rounding(const evidence *known)
{
    const difference_facts *first = &known->first;
    if (known->site->kind == RIFFLE_SITE_THREADS)
        return "keep a result for each piece of work and add them in a fixed order, or accept the drift with "
               "--tolerance";
    /* riffle_sum is for C and C++. */
    if (text_matches(NULL, known->found->site.place.file ?: "", "\\.[fF](or|OR|[0-9]*)$") ||
        (first->words > 0 && !first->is_reduction && !first->writer.is_atomic))
        return "accept the drift with --tolerance, or split the sum into a fixed number of parts, and add "
               "those in a fixed order";
    return first->writer.is_atomic && !first->is_reduction
               ? "accept the drift with --tolerance, or replace the atomic with riffle_sum_add_atomic "
                 "(docs/blame.md)"
               : for_rounding;
}

static const char *remedy_for_logic(const evidence *known)
{
    const difference_facts *first = &known->first;
    if (known->site->kind == RIFFLE_SITE_LOOP)
        return "its iterations depend on their order: break ties by index, or leave the loop unmarked";
    if (first->words == 0 || first->is_slight)
        return for_logic;
    return (first->writer.holds_lock || first->writer.is_atomic) && !first->is_reduction
               ? "break ties by index, and sort what is gathered in the order of arrival"
               : "seed random streams by item and not by thread, and give each item a fixed place";
}

static judgement judge_failure(const evidence *known)
{
    if (strstr(known->moved.example, "deadlock"))
        return (judgement){
            CAUSE_LOGIC, "its threads wait for each other for ever",
            "release each lock on every path, and take locks in one order; `riffle scan` looks for the first"};
    if (!known->depends_on[RIFFLE_CONFIG_SCHEDULE])
        return (judgement){CAUSE_LOGIC, "it fails at some team sizes",
                           "size per-thread storage by omp_get_max_threads, and assume no team size"};
    if (!known->is_race_free)
        return (judgement){CAUSE_UNKNOWN, "it fails in some orders, and not by rounding: a race, or logic",
                           to_rule_out_race};
    return (judgement){CAUSE_LOGIC, "it has no race, and fails in some orders", remedy_for_logic(known)};
}

/* With another team, each thread's own storage differs at once, so that is evidence only under one team. */
static bool is_wrong_at_once(const evidence *known)
{
    return known->first.words > 0 && known->first.slight_words == 0 && !cause_is_slight(known->moved) &&
           known->found->first_difference.token.config == RIFFLE_CONFIG_SCHEDULE;
}

static judgement judge_on_host(const evidence *known, const searching *state, const culprit_group *group)
{
    if (!known->is_race_free && known->first.writer.is_unguarded)
        return (judgement){CAUSE_UNKNOWN,
                           "several threads store to one place with no atomic, critical section or OpenMP "
                           "lock, which is a race unless something else orders them",
                           to_rule_out_race};
    bool goes_as_far = rounding_goes_as_far(state, group, known->moved);
    if (goes_as_far && is_wrong_at_once(known))
        return (judgement){
            CAUSE_UNKNOWN,
            "rounding inside it moves the result as far, but the first difference is no rounding error",
            "to decide, see whether that value is a result or only a thread's own scratch"};
    /* Two results that diverge have no distance to compare, and may have nothing else in common. */
    if (goes_as_far && known->moved.verdict == VERDICT_DIVERGES && known->site->kind == RIFFLE_SITE_REGION &&
        !state->series->is_noisy && known->first.words == 0)
        return (judgement){CAUSE_UNKNOWN,
                           "more than floating-point values move; rounding inside it does that too, but the "
                           "schedule left no rounding error in the memory that was compared",
                           "to decide, print and number things in a fixed order, and blame again"};
    if (goes_as_far)
        return (judgement){
            CAUSE_ROUNDING,
            known->is_race_free
                ? "it has no race, and rounding in another direction inside it moves the result as far"
                : "rounding in another direction inside it moves the result as far",
            remedy_for_rounding(known)};
    if (known->first.is_slight && cause_is_slight(known->moved))
        return (judgement){CAUSE_ROUNDING, "only last digits move, from the first difference to the result",
                           remedy_for_rounding(known)};
    if (known->moved.verdict == VERDICT_FAILS)
        return judge_failure(known);
    return (judgement){CAUSE_LOGIC,
                       known->is_race_free
                           ? "it has no race, and rounding inside it does not move the result as far"
                           : "rounding inside it does not move the result as far",
                       remedy_for_logic(known)};
}

/* Whether the first difference comes from a statement that has no part in the races, and they can add nothing
 * to it: either it is rounding, which explains the whole result, or it is alone and nothing reads what races.
 */
static bool are_races_harmless(const evidence *known, const searching *state, const culprit_group *group)
{
    const culprit *found = known->found;
    bool only_write = true;
    FOR_EACH(each, found->races)
        for (const race_access *access = each->accesses; access < each->accesses + COUNT_OF(each->accesses);
             access++) {
            if (!access->place.file || source_places_share_line(&access->place, &found->statement))
                return false;
            only_write &= access->writes;
        }
    if (!found->statement.file || known->first.writer.is_unguarded || known->leaves_bound)
        return false;
    bool is_rounding = known->first.slight_words == known->first.words && known->first.is_slight;
    if (!is_rounding)
        return only_write && known->first.words == 1 &&
               (known->first.writer.holds_lock || known->first.writer.is_atomic);
    /* A race may lose an update in only a few schedules. */
    evidence more = *known;
    for (uint32_t index = 0; can_vary(known, state, RIFFLE_CONFIG_SCHEDULE) && index < DECIDING_TOKENS; index++)
        amplify_alone(&more, state, group, experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, index));
    return (only_write || cause_is_slight(more.moved)) &&
           (known->first.writer.holds_lock || known->first.writer.is_atomic) &&
           rounding_goes_as_far(state, group, more.moved);
}

static judgement judge_threads(const evidence *known, const searching *state, const culprit_group *group)
{
    if (known->moved.verdict == VERDICT_FAILS && strstr(known->moved.example, "deadlock"))
        return (judgement){CAUSE_LOGIC, "in some orders the threads wait for each other for ever",
                           "take locks in one order, release each on every path, and wait in a loop that tests "
                           "the condition"};
    if (known->has_race)
        return (judgement){
            CAUSE_RACE, "two threads touch the same memory with nothing to order them",
            "guard the accesses with a mutex or an atomic, or give each thread its own variable"};
    if (known->site->kind == RIFFLE_SITE_THREADS)
        return judge_on_host(known, state, group);
    if (rounding_goes_as_far(state, group, known->moved))
        return (judgement){CAUSE_ROUNDING,
                           "rounding in another direction while it is held moves the result as far",
                           "keep each part apart and add them in a fixed order, or accept the drift with "
                           "--tolerance"};
    if (known->moved.verdict == VERDICT_DRIFTS)
        return (judgement){
            CAUSE_UNKNOWN,
            "only floating-point values move, but not by rounding while it is held; it may decide "
            "who gets which work, or who arrives first elsewhere",
            "keep a result for each piece of work, and add them in a fixed order"};
    return (judgement){CAUSE_LOGIC,
                       known->is_race_free
                           ? "there is no race, and more than rounding depends on who takes it first"
                           : "more than rounding depends on who takes it first",
                       for_logic};
}

static judgement judge_cores(const evidence *known)
{
    if (known->moved.verdict == VERDICT_DRIFTS)
        return (judgement){
            cause_is_slight(known->moved) ? CAUSE_ROUNDING : CAUSE_UNKNOWN,
            "only floating-point values move with the number of cores that it is told, as when "
            "each thread adds a share of a sum",
            "split the work into a fixed number of parts, fix the pool's size, or accept the drift "
            "with --tolerance"};
    return (judgement){CAUSE_UNKNOWN,
                       "more than floating-point values depend on the number of cores that it is told",
                       "split the work into a fixed number of parts, and seed random streams by item"};
}

static judgement judge_in_mpi(const evidence *known, const searching *state, const culprit_group *group)
{
    if (known->site->kind == RIFFLE_SITE_BUFFER)
        return (judgement){CAUSE_RACE, "the program touches its buffer while MPI may still read or write it",
                           "wait for the request before you touch the buffer, or give the call a copy"};
    if (known->site->kind == RIFFLE_SITE_BUFFERING)
        return (judgement){CAUSE_LOGIC, "the program relies on its returning before the other ranks get there",
                           "post the receives first, or use MPI_Sendrecv or the nonblocking form"};
    if (known->site->traits & RIFFLE_SITE_ONLY_SUMS)
        return (judgement){CAUSE_ROUNDING,
                           "its operation is MPI's own sum or product, whose order changes only the rounding",
                           for_mpi_rounding};
    if (known->site->kind == RIFFLE_SITE_REDUCTION)
        return rounding_goes_as_far(state, group, known->moved)
                   ? (judgement){CAUSE_ROUNDING,
                                 "rounding in another direction inside it moves the result as far",
                                 for_mpi_rounding}
                   : (judgement){CAUSE_LOGIC, "rounding inside it does not move the result as far",
                                 "its operation is not associative, or is wrongly declared commutative"};
    if (known->moved.verdict == VERDICT_DRIFTS)
        return (judgement){
            cause_is_slight(known->moved) ? CAUSE_ROUNDING : CAUSE_UNKNOWN,
            "only floating-point values move, as when terms are added in the order of their arrival",
            "store each message by its sender, and combine them in the order of the ranks"};
    if (known->site->kind == RIFFLE_SITE_ARRIVAL)
        return (judgement){CAUSE_LOGIC, "more than floating-point values depend on what arrives first",
                           "wait in a fixed order, or give each request and each rank a place of its own"};
    return (judgement){CAUSE_LOGIC, "more than floating-point values depend on which sender comes first",
                       "name the source, or store each message by its sender"};
}

/* The rounding direction cannot be changed for a loop whose end is not seen. */
static judgement judge_order(const evidence *known)
{
    if (known->moved.verdict != VERDICT_DRIFTS)
        return (judgement){CAUSE_UNKNOWN, "more than floating-point values move, which rounding may cause too",
                           "break ties by index, and track the sums that decide with riffle_term"};
    if (known->moved.has_sums && known->moved.keeps_bound)
        return by_bounds;
    return (judgement){CAUSE_UNKNOWN, "only floating-point values move, but no tracked sum vouches for them",
                       "to decide, track its sums with riffle_term and riffle_check"};
}

static judgement judge(const evidence *known, const searching *state, const culprit_group *group)
{
    bool is_on_host = known->site->kind == RIFFLE_SITE_REGION || known->site->kind == RIFFLE_SITE_LOOP;
    if (known->site->kind == RIFFLE_SITE_CORES)
        return judge_cores(known);
    if (known->site->kind >= RIFFLE_SITE_LOCK)
        return judge_threads(known, state, group);
    if (known->site->kind >= RIFFLE_SITE_REDUCTION)
        return judge_in_mpi(known, state, group);
    if (known->has_race)
        return (judgement){CAUSE_RACE, "two threads touch the same memory with nothing to order them",
                           for_race};
    if (known->leaves_bound)
        return (judgement){CAUSE_RACE,
                           "a tracked sum leaves the bound that rounding allows, so an update is lost",
                           is_on_host ? for_race : for_gpu_race};
    if (riffle_site_is_order(known->site))
        return judge_order(known);
    return is_on_host ? judge_on_host(known, state, group) : judge_on_gpu(known, state, group);
}

/* Fisher's exact test, of runs with the group amplified against as many with it held, none of which moved. */
static double measure_confidence(const searching *state, const culprit_group *group)
{
    if (group->confidence > 0)
        return group->confidence;
    if (!state->series->is_noisy)
        return 1;
    double chance = 1;
    for (uint32_t attempt = 0, hits = 0; attempt < CONFIDENCE_RUNS; attempt++) {
        experiment held = {group->token, .attempt = attempt, .exact = state->exact};
        experiment amplified = {group->token, group->sites, .attempt = attempt, .exact = group->exact};
        if (search_has_moved(state, experiment_run(state->series, held)))
            return 0;
        if (search_has_moved(state, experiment_run(state->series, amplified))) {
            chance *= (double)(CONFIDENCE_RUNS - hits) / (2 * CONFIDENCE_RUNS - hits);
            hits++;
        }
    }
    return 1 - chance;
}

void cause_find(culprit *into, const searching *state, const culprit_group *group, size_t site)
{
    experiment_series *series = state->series;
    /* A copy, since the list of sites moves when an experiment meets a new one. */
    riffle_site facts = series->sites.items[site].facts;
    evidence known = {.site = &facts,
                      .found = into,
                      .was_shown_exact = bit_set_has(&group->exact, site) && !group->is_by_repeats};
    measure(&known, state, group);
    FOR_EACH(each, series->races)
        if (race_is_in(each, riffle_site_code_id(&facts)))
            race_list_add_copy(&into->races, each);
    difference_facts first = first_difference_find(
        into, series, (experiment){known.farthest_schedule, group->sites, .exact = group->exact}, site,
        cause_is_slight(known.moved));
    /* Only in a region is every lock known that may guard the stores. */
    if (facts.kind == RIFFLE_SITE_REGION)
        known.first = first;
    bool has_any_race = into->races.count > 0;
    into->was_checked_for_races =
        has_any_race || bit_set_has(&series->watched, site) ||
        (facts.kind == RIFFLE_SITE_LOCK && series->subject->baseline->saw & RIFFLE_SAW_RACE_HOOKS);
    if (has_any_race && are_races_harmless(&known, state, group)) {
        FOR_EACH(each, into->races)
            race_list_add_copy(&series->harmless_races, each);
        race_list_free(&into->races);
        into->races = (race_list){0};
    }
    known.has_race = into->races.count > 0;
    known.is_race_free = !has_any_race && (facts.kind == RIFFLE_SITE_LOOP || into->was_checked_for_races);
    if (facts.kind == RIFFLE_SITE_LOCK)
        known.is_race_free = series->subject->baseline->saw & RIFFLE_SAW_RACE_HOOKS && series->races.count == 0;
    for (size_t i = 0; i < series->sites.count; i++)
        if (bit_set_has(&group->sites, i))
            known.group_traits |= series->sites.items[i].facts.traits;
    known.confidence = measure_confidence(state, group);

    judgement judged = judge(&known, state, group);
    if (series->problem->status)
        judged = (judgement){CAUSE_UNKNOWN, "blame was interrupted before it had found out why",
                             "to decide, let blame finish"};
    into->cause = judged.cause;
    into->evidence = format_text("%s", judged.evidence);
    into->remedy = format_text("%s", judged.remedy);
    memcpy(into->depends_on, known.depends_on, sizeof known.depends_on);
    into->verdict = known.moved.verdict;
    into->max_rel_error = known.moved.error;
    into->is_tolerated =
        known.moved.verdict == VERDICT_DRIFTS && !known.moved.exceeds_tolerance && judged.cause != CAUSE_RACE;
    into->example = copy_text(known.moved.example);
    into->token = group->token;
    into->confidence = known.confidence;
}
