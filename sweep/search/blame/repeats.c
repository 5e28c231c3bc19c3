/* A launch that leaves other memory from the same memory varies by itself, whatever comes before it. */
#include "sweep/search/blame/launches.h"

#include <stdlib.h>

static bool varies(const run_repeat *launch)
{
    return launch->facts.finding > RIFFLE_REPEAT_SKIPPED;
}

static void note_skipped(searching *state)
{
    FOR_EACH(launch, state->repeats) {
        const char *obstacle = launch->facts.obstacle;
        if (!*obstacle ||
            LIST_FIND(each, state->repeats, strcmp(each->facts.obstacle, obstacle) == 0) != launch)
            continue;
        size_t count = 0;
        FOR_EACH(each, state->repeats)
            count += strcmp(each->facts.obstacle, obstacle) == 0;
        LIST_ADD(state->notes, format_text("skipped %zu of the %zu launches to repeat, such as %s: %s", count,
                                           state->repeats.count, launch->name, obstacle));
    }
}

/* Under a token of `schedule`, the repeats also permute twins. A kernel that fails then would cut them short.
 */
void repeats_run(searching *state)
{
    experiment_series *series = state->series;
    char *failure = NULL;
    bool permutes =
        state->configs[RIFFLE_CONFIG_SCHEDULE] && state->swept[RIFFLE_CONFIG_SCHEDULE].verdict != VERDICT_FAILS;
    if (permutes)
        state->repeats = experiments_repeat_launches(
            series, experiment_token(series, RIFFLE_CONFIG_SCHEDULE, 0), RIFFLE_MOST_REPEATS, &failure);
    if (!permutes || (failure && series->subject->baseline->saw & RIFFLE_SAW_LAUNCH)) {
        free(failure);
        repeat_list_free(&state->repeats);
        state->repeats = experiments_repeat_launches(
            series, experiment_token(series, RIFFLE_CONFIG_BASELINE, 0), RIFFLE_MOST_REPEATS, &failure);
    }
    if (failure)
        LIST_ADD(state->notes, format_text("the run that repeats launches ended early, so it may have missed a "
                                           "kernel: it %s",
                                           failure));
    free(failure);
    note_skipped(state);
}

static bool tells_more(const riffle_repeat *a, const riffle_repeat *b)
{
    return a->when_exact != b->when_exact ? a->when_exact > b->when_exact : a->finding > b->finding;
}

/* Of a kernel's launches that varied, or of those of one kind, the one that says most of the cause; or NULL. */
static const run_repeat *most_telling(const searching *state, uint64_t kernel, const uint64_t *kind)
{
    const run_repeat *best = NULL;
    FOR_EACH(each, state->repeats)
        if (each->facts.site == kernel && (!kind || each->facts.id == *kind) && varies(each) &&
            (!best || tells_more(&each->facts, &best->facts)))
            best = each;
    return best;
}

/* Only Python's frames name a function. */
static bool is_from_python(const run_repeat *launch)
{
    return launch->stack && text_matches(NULL, launch->stack, "(^|\n)[0-9]+\t[^\t]");
}

/* A twin's experiments take dozens of runs, and a framework takes seconds to start each. */
bool repeats_show_lasting_noise(const searching *state)
{
    return LIST_FIND(each, state->repeats,
                     varies(each) && !each->facts.is_permuted &&
                         (!each->facts.has_twin || is_from_python(each)));
}

static judgement judge(const riffle_repeat *launch, outcome noise)
{
    static const char for_race[] =
        "add the missing barrier, fence or atomic, or split the kernel where blocks depend on each other",
                      for_rounding[] =
                          "accept the drift with --tolerance, or add in a fixed order and not with atomics";
    if (launch->has_twin && !(launch->traits & (RIFFLE_SITE_MAY_DECIDE | RIFFLE_SITE_FLOAT_ATOMICS)))
        return (judgement){CAUSE_RACE,
                           "it has no atomic whose order could matter, yet from the same memory it does not "
                           "always compute the same values",
                           for_race};
    if (launch->when_exact == RIFFLE_EXACT_VARIES && !(launch->traits & RIFFLE_SITE_MAY_DECIDE))
        return (judgement){
            CAUSE_RACE,
            "launched again on the same memory, it writes other values even with its float atomics made exact",
            for_race};
    if (launch->when_exact == RIFFLE_EXACT_STEADY)
        return (judgement){CAUSE_ROUNDING,
                           "launched again on the same memory, it varies only while its float atomics round",
                           for_rounding};
    if (launch->finding == RIFFLE_REPEAT_LAST_BITS)
        return (judgement){
            CAUSE_ROUNDING,
            "launched again on the same memory, it changes the last bits of floating-point values",
            for_rounding};
    judgement by_arrival = cause_by_arrival(launch->traits, noise);
    if (by_arrival.evidence)
        return by_arrival;
    if (launch->finding == RIFFLE_REPEAT_REORDERED)
        return (judgement){
            CAUSE_LOGIC, "launched again on the same memory, it writes the same values in other places",
            "sort what it gathers, or give each item a place that does not depend on who is first"};
    return (judgement){CAUSE_UNKNOWN,
                       launch->finding == RIFFLE_REPEAT_RARE
                           ? "launched again on the same memory, it now and then writes other values"
                           : "launched again on the same memory, it writes other values, which differ by more "
                             "than rounding would",
                       "look for threads that write to one place, as with an index that comes twice"};
}

static char *word_evidence(const riffle_repeat *launch, judgement judged)
{
    return format_text("%s%s", judged.evidence,
                       launch->is_permuted ? ", once its threads run in other orders" : "");
}

static const char *remedy_in(framework used, const char *otherwise)
{
    static const char *const remedies[FRAMEWORKS] = {
        [FRAMEWORK_TORCH] =
            "call torch.use_deterministic_algorithms(True), with CUBLAS_WORKSPACE_CONFIG=:4096:8 "
            "set; it picks a steady kernel, or says that there is none",
        [FRAMEWORK_TORCH_CUDNN] = "set torch.backends.cudnn.deterministic = True, or call "
                                  "torch.use_deterministic_algorithms(True)",
        [FRAMEWORK_XLA] = "set XLA_FLAGS=--xla_gpu_deterministic_ops=true",
        [FRAMEWORK_TENSORFLOW] = "call tf.config.experimental.enable_op_determinism()"};
    return remedies[used] ?: otherwise;
}

static void accuse_site(searching *state, size_t site)
{
    culprit_group group = {.token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, 0),
                           .shown = state->noise,
                           .exact = state->exact,
                           .confidence = 1,
                           .is_by_repeats = true};
    bit_set_add(&group.sites, site);
    bisect_accuse(state, group);
}

/* A twin that is a site may have experiments of its own, where the repeats leave its cause open. */
bool repeats_accuse(searching *state)
{
    bool has_experiments = !repeats_show_lasting_noise(state);
    FOR_EACH(launch, state->repeats) {
        size_t site = experiments_index_of(state->series, launch->facts.site);
        if (!varies(launch) || bit_set_has(&state->culprits, site) ||
            most_telling(state, launch->facts.site, &launch->facts.id) != launch)
            continue;
        if (has_experiments && site < state->series->sites.count) {
            accuse_site(state, site);
            continue;
        }
        judgement judged = judge(&launch->facts, state->noise);
        launch_origin origin =
            launch_origin_find(state->series->subject->symbols, launch->stack ?: "", launch->name);
        SCOPED char *evidence = word_evidence(&launch->facts, judged);
        culprit found = {{.kind = RIFFLE_SITE_KERNEL},
                         judged.cause,
                         evidence,
                         (char *)(launch->facts.has_twin && judged.cause == CAUSE_RACE
                                      ? judged.remedy
                                      : remedy_in(origin.framework, judged.remedy)),
                         .token = experiment_token(state->series, RIFFLE_CONFIG_SCHEDULE, 0),
                         .confidence = 1};
        launch_culprit_add(state, found, origin, launch->name, state->noise);
    }
    return LIST_FIND(each, state->repeats, varies(each));
}

/* Whole runs would charge it with what the other kernels do. Only they see a tracked sum leave its bound. */
bool repeats_find_cause(culprit *into, const searching *state, const culprit_group *group, size_t site)
{
    const run_repeat *launch = most_telling(state, state->series->sites.items[site].facts.id, NULL);
    if (!group->is_by_repeats || !launch || state->series->farthest.leaves_bound)
        return false;
    judgement judged = judge(&launch->facts, group->shown);
    if (judged.cause == CAUSE_UNKNOWN)
        return false;
    into->cause = judged.cause;
    into->evidence = word_evidence(&launch->facts, judged);
    into->remedy = copy_text(judged.remedy);
    into->token = group->token;
    into->confidence = group->confidence;
    launch_culprit_take_outcome(into, group->shown);
    return true;
}

void repeats_describe(culprit *found, const searching *state, uint64_t kernel)
{
    const run_repeat *varying = most_telling(state, kernel, NULL),
                     *launch = varying ?: LIST_FIND(each, state->repeats, each->facts.site == kernel);
    if (!launch)
        return;
    launch_origin origin =
        launch_origin_find(state->series->subject->symbols, launch->stack ?: "", launch->name);
    judgement judged = varying ? judge(&varying->facts, state->noise) : (judgement){0};
    if (found->cause == CAUSE_UNKNOWN && judged.cause != CAUSE_UNKNOWN) {
        free(found->evidence);
        free(found->remedy);
        found->cause = judged.cause;
        found->evidence = word_evidence(&varying->facts, judged);
        found->remedy = copy_text(judged.remedy);
        found->is_tolerated &= judged.cause != CAUSE_RACE;
    }
    if (origin.framework != FRAMEWORK_NONE && found->cause != CAUSE_RACE) {
        free(found->remedy);
        found->remedy = copy_text(remedy_in(origin.framework, NULL));
    }
    launch_culprit_place(found, &origin);
}
