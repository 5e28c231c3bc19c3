#include "sweep/compare/timers.h"

#include "sweep/compare/binary_timers.h"

static output_timers search_output(proof_doubts *doubts, const text_versions *versions, name_rule name,
                                   const run_output *reseeded)
{
    const clock_experiment *experiment = versions->experiment;
    const run_output *own = versions->outputs[0];
    output_timers found = {0};
    bool has_moved = false, is_by_chance = false;
    for (uint32_t i = 1; i < experiment->count; i++) {
        bool differs = versions->outputs[i] && !run_outputs_are_same(own, versions->outputs[i]);
        found.is_repeated |= versions->outputs[i] && !differs;
        has_moved |= differs && experiment->runs[i]->clock.step != 0;
        is_by_chance |= differs && experiment->runs[i]->clock.step == 0;
    }
    found.varies_by_chance = name.kind == NAME_RANDOM && is_by_chance;
    found.follows_seed = name.kind == NAME_RANDOM && reseeded && !run_outputs_are_same(own, reseeded);
    /* No kernel reads the clock that riffle holds. What moves with it there is work that a timer sized, or a
     * race. */
    if (!has_moved || !experiment->again || own->kind == OUTPUT_GPU)
        return found;
    found.is_compressed =
        own->type == TYPE_UNSTATED && output_is_compressed(versions->source, own) && !is_by_chance;
    if (output_type(versions->source, own) == TYPE_TEXT)
        found.lines = text_timers_find(doubts, versions);
    else if (!found.is_compressed)
        found.bytes = binary_timers_find(doubts, experiment, versions->outputs);
    return found;
}

static size_t count_files(const run *of)
{
    size_t count = 0;
    FOR_EACH(output, of->outputs)
        count += output->kind == OUTPUT_FILE;
    return count;
}

static bool files_follow_clock(const clock_experiment *experiment)
{
    bool follow = false;
    for (uint32_t i = 1; i < experiment->count; i++) {
        bool differs = count_files(experiment->runs[i]) != count_files(experiment->runs[0]);
        if (differs && experiment->runs[i]->clock.step == 0)
            return false;
        follow |= differs && experiment->runs[i]->clock.step > RIFFLE_CLOCK_USUAL_STEP;
    }
    return follow;
}

timer_findings timers_find(const clock_experiment *experiment, const line_filter *filter)
{
    if (experiment->count == 0)
        return (timer_findings){0};
    const run *baseline = experiment->runs[0];
    timer_findings found = {.outputs = need(calloc(baseline->outputs.count + 1, sizeof(output_timers))),
                            .names = pairing_learn_rules(experiment),
                            .count = baseline->outputs.count,
                            .files_follow_clock = files_follow_clock(experiment)};
    uint32_t count = experiment->count;
    pairing pairs[MOST_CONTROLS] = {0};
    for (uint32_t i = 1; i < count; i++) {
        pairs[i] = pairing_make(baseline, experiment->runs[i], found.names);
        found.doubts.lacks_output |=
            found.files_follow_clock && count_files(experiment->runs[i]) < count_files(baseline);
    }
    pairing reseeded =
        experiment->reseeded ? pairing_make(baseline, experiment->reseeded, found.names) : (pairing){0};
    for (size_t index = 0; index < found.count; index++) {
        const run_output *outputs[MOST_CONTROLS] = {0};
        for (uint32_t i = 1; i < count; i++)
            if (found.names[index].kind == NAME_RANDOM || !bit_set_has(&pairs[i].unsure, index))
                outputs[i] = pairs[i].twins[index];
        outputs[0] = &baseline->outputs.items[index];
        text_versions versions = {experiment, outputs, {experiment->store, filter}};
        found.outputs[index] = search_output(&found.doubts, &versions, found.names[index],
                                             reseeded.twins ? reseeded.twins[index] : NULL);
    }
    pairing_free(&reseeded);
    for (uint32_t i = 1; i < count; i++)
        pairing_free(&pairs[i]);
    return found;
}

void timers_free(timer_findings *found)
{
    for (size_t i = 0; i < found->count; i++) {
        marks_free(&found->outputs[i].lines);
        free(found->outputs[i].bytes.items);
    }
    free(found->outputs);
    free(found->names);
}
