/* Holding back some work also holds back all that follows it in its stream. So of the sites that move the
 * result, the last is the one that something should have waited for. */
#include "sweep/model/plan.h"
#include "sweep/search/blame/launches.h"

#include <stdlib.h>

enum { ATTEMPTS = 2, STEADYING_ATTEMPTS = 4 };

/* A wait may be missed even in held runs. The lag then settles who is first, so it gives one result each time,
 * which held runs seldom give. */
static bool steadies(searching *state, experiment wanted)
{
    if (state->noise.verdict == VERDICT_REPRODUCIBLE || repeats_show_lasting_noise(state))
        return false;
    outcome first = experiment_run(state->series, wanted);
    for (wanted.attempt = 1; wanted.attempt < STEADYING_ATTEMPTS; wanted.attempt++)
        if (!outcome_has_same_result(first, experiment_run(state->series, wanted)))
            return false;
    uint32_t alike = 0;
    for (uint32_t attempt = 0; attempt < NOISE_SAMPLES; attempt++)
        alike += outcome_has_same_result(first, noise_run_held(state, attempt));
    return first.verdict != VERDICT_UNTESTED && alike <= 1;
}

static bool shows(searching *state, experiment wanted, outcome *shown)
{
    wanted.exact = state->exact;
    for (experiment again = wanted; again.attempt < ATTEMPTS; again.attempt++) {
        *shown = experiment_run(state->series, again);
        if (search_has_moved(state, *shown))
            return true;
    }
    *shown = outcome_farthest(state->noise, *shown);
    return steadies(state, wanted);
}

/* From that index on: those that this token can hold back, or with no token, all that are no streams. */
static bit_set choose_sites(const experiment_series *series, const riffle_token *token, size_t first)
{
    bit_set sites = {0};
    for (size_t i = first; i < series->sites.count; i++) {
        const riffle_site *site = &series->sites.items[i].facts;
        if (site->kind == RIFFLE_SITE_STREAM
                ? token && site->caller % token->stream_turns + 1 == token->stream_turn
                : !token)
            bit_set_add(&sites, i);
    }
    return sites;
}

static judgement judge(const run_site *site, framework used)
{
    static const char late[] = "the result moves when this work starts late, so another stream or the host "
                               "uses its memory without waiting for it";
    if (is_same_text(site->name, RIFFLE_GRAPH_NAME))
        return (judgement){CAUSE_RACE,
                           "the result moves when this graph starts late and takes its branches in another "
                           "order, so it lacks an edge, or its memory is used with no wait for it",
                           "make each branch wait for the work whose memory it uses, and wait for the graph "
                           "before you use its own"};
    if (used == FRAMEWORK_TORCH || used == FRAMEWORK_TORCH_CUDNN)
        return (judgement){CAUSE_RACE, late,
                           "call wait_stream on the stream that comes next, and record_stream on a tensor that "
                           "is freed meanwhile; or synchronize before the host reads"};
    return (judgement){CAUSE_RACE, late,
                       "record an event behind it, and have the other stream wait for that; or synchronise "
                       "before the host reads or writes"};
}

static void accuse(searching *state, size_t index, riffle_token token, outcome shown)
{
    const run_site *site = &state->series->sites.items[index];
    launch_origin origin = launch_origin_find(state->series->subject->symbols, site->stack ?: "", site->name);
    judgement judged = judge(site, origin.framework);
    culprit found = {{.kind = RIFFLE_SITE_STREAM}, judged.cause,   (char *)judged.evidence,
                     (char *)judged.remedy,        .token = token, .confidence = 1};
    launch_culprit_add(state, found, origin, site->name, shown);
}

static void examine_turn(searching *state, riffle_token token)
{
    experiment_series *series = state->series;
    outcome shown, tried;
    /* The stream's sites are not known until a run has met them. */
    SCOPED bit_set others = choose_sites(series, NULL, 0);
    if (!shows(state, (experiment){token, others, .treatment = RIFFLE_HOLD}, &shown))
        return;
    SCOPED bit_set all = choose_sites(series, &token, 0);
    SCOPED LIST(size_t) own = {0};
    for (size_t i = 0; i < series->sites.count; i++)
        if (bit_set_has(&all, i))
            LIST_ADD(own, i);
    if (own.count == 0 || shows(state, (experiment){.token = token}, &tried))
        return;
    size_t last = 0;
    for (size_t too_late = own.count; too_late - last > 1;) {
        size_t middle = last + (too_late - last) / 2;
        SCOPED bit_set later = choose_sites(series, &token, own.items[middle]);
        if (shows(state, (experiment){token, .sites = later}, &tried)) {
            last = middle;
            shown = tried;
        } else {
            too_late = middle;
        }
    }
    accuse(state, own.items[last], token, shown);
}

/* A kernel's own delays can show the same fault, and it would then be named for a race of its own. */
static void hold_missing_waits(searching *state)
{
    state->series->awaits_launches = true;
    if (!search_has_moved(state, noise_run_held(state, 0)))
        return;
    memset(state->configs, 0, sizeof state->configs);
    state->is_confirmed = false;
    LIST_ADD(state->notes, copy_text("the baseline itself misses a wait, so blame again once that is mended"));
}

void streams_accuse(searching *state)
{
    experiment_series *series = state->series;
    const sweep_subject *subject = series->subject;
    bool may_hide = state->noise.verdict != VERDICT_REPRODUCIBLE && !repeats_show_lasting_noise(state);
    for (uint32_t index = 0, turns = 1; index < turns; index++) {
        riffle_token token = plan_token(subject->options, RIFFLE_CONFIG_SCHEDULE, index, subject->baseline);
        token.may_overlap = subject->program.needs_overlap;
        turns = token.stream_turns;
        if (turns > 0 &&
            (may_hide ||
             noise_is_exceeded(state, experiment_run(series, (experiment){token, .is_whole = true}))))
            examine_turn(state, token);
    }
    if (state->launch_culprits.count > 0)
        hold_missing_waits(state);
}
