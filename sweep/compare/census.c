#include "sweep/compare/timers.h"

/* Each wording whose count changes is held against every other. */
enum { MOST_EXAMPLES = 512 };

/* Another pace must change a count by this many times what chance or a nudge does. Chance could add a line or
 * two in the same way several times. */
enum { LEAD = 4, LEAST_TELLING_CHANGE = 3 };

typedef LIST(text_line) line_list;

static void count_line(line_census *census, const text_versions *versions, uint32_t which, uint64_t wording)
{
    MAP_ADD(*census, wording, (line_surplus){0});
    line_surplus *surplus = MAP_FIND(*census, wording);
    for (uint32_t i = 1; i < versions->experiment->count; i++)
        surplus->in_run[i] += (i == which) - (which == 0 && versions->outputs[i]);
}

/* Lines on which all runs agree are not even noted, which is most of a large text. */
static line_census count_lines(const text_versions *versions)
{
    line_census census = {0};
    line_reader readers[MOST_CONTROLS];
    uint32_t count = versions->experiment->count;
    text_reader *texts[MOST_CONTROLS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!versions->outputs[i])
            continue;
        readers[i] = output_open_lines(versions->source, versions->outputs[i]);
        texts[i] = &readers[i].tokens;
    }
    for (bool has_more = true; has_more;) {
        for (size_t size; (size = text_measure_shared(texts, count)) > 0;)
            for (uint32_t i = 0; i < count; i++)
                if (texts[i])
                    text_pass(texts[i], size, 0);
        bool has_line[MOST_CONTROLS], agree = true;
        has_more = false;
        for (uint32_t i = 0; i < count; i++) {
            has_more |= has_line[i] = versions->outputs[i] && lines_next(&readers[i]);
            agree &= !versions->outputs[i] ||
                     (has_line[i] && has_line[0] && readers[i].line.wording == readers[0].line.wording);
        }
        for (uint32_t i = 0; i < count && !agree; i++)
            if (has_line[i])
                count_line(&census, versions, i, readers[i].line.wording);
    }
    for (uint32_t i = 0; i < count; i++)
        if (versions->outputs[i])
            lines_close(&readers[i]);
    return census;
}

static bool is_uneven(const line_surplus *surplus)
{
    return surplus && memcmp(surplus, &(line_surplus){0}, sizeof *surplus) != 0;
}

/* Marks each wording that some run has more or fewer of, and returns a line of each of the first few. */
static line_list mark_uneven(text_marks *marks, line_census *census, const text_versions *versions)
{
    line_list examples = {0};
    size_t uneven = 0;
    FOR_EACH(surplus, *census)
        uneven += is_uneven(surplus);
    for (uint32_t i = 0; i < versions->experiment->count && marks->wordings.count < uneven; i++) {
        if (!versions->outputs[i])
            continue;
        line_reader reader = output_open_lines(versions->source, versions->outputs[i]);
        while (marks->wordings.count < uneven && lines_next(&reader)) {
            if (!is_uneven(MAP_FIND(*census, reader.line.wording)) || marks_find(marks, reader.line.wording))
                continue;
            marks_add(marks, reader.line.wording);
            if (examples.count < MOST_EXAMPLES)
                LIST_ADD(examples, line_copy(&reader.line));
        }
        lines_close(&reader);
    }
    return examples;
}

/* One wording can stand in for another only if some run has more of the one, and more or fewer of the other. */
static bool change_together(const line_surplus *a, const line_surplus *b)
{
    for (uint32_t i = 0; i < MOST_CONTROLS; i++)
        if (a->in_run[i] != 0 && b->in_run[i] != 0 && (a->in_run[i] > 0 || b->in_run[i] > 0))
            return true;
    return false;
}

/* The examples are in the order of the marks. */
static void join_families(text_marks *marks, line_census *census, line_list examples, likeness wanted)
{
    SCOPED line_surplus *before = need(calloc(examples.count + 1, sizeof *before));
    for (size_t i = 0; i < examples.count; i++)
        before[i] = *MAP_FIND(*census, marks->wordings.items[i].family);
    for (size_t i = 0; i < examples.count; i++) {
        for (size_t k = 0; k < i; k++) {
            uint64_t kept = marks->wordings.items[k].family, joined = marks->wordings.items[i].family;
            if (kept == joined || !change_together(&before[i], &before[k]) ||
                !align_are_alike(&examples.items[i], &examples.items[k], wanted))
                continue;
            for (uint32_t which = 0; which < MOST_CONTROLS; which++)
                MAP_FIND(*census, kept)->in_run[which] += MAP_FIND(*census, joined)->in_run[which];
            FOR_EACH(member, marks->wordings)
                member->family = member->family == joined ? kept : member->family;
        }
    }
}

typedef struct {
    int64_t least, most;
} count_range;

static count_range range_at_pace(const text_versions *versions, const line_surplus *surplus, int64_t step)
{
    count_range range = {INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < versions->experiment->count; i++) {
        if (!versions->outputs[i] || versions->experiment->runs[i]->clock.step != step)
            continue;
        range.least = surplus->in_run[i] < range.least ? surplus->in_run[i] : range.least;
        range.most = surplus->in_run[i] > range.most ? surplus->in_run[i] : range.most;
    }
    return range;
}

static proof judge_count(const text_versions *versions, const line_surplus *surplus)
{
    count_range usual = range_at_pace(versions, surplus, 0);
    proof found = PROOF_RESULT;
    for (uint32_t i = 1; i < versions->experiment->count && found != PROOF_TIMER; i++) {
        if (!versions->outputs[i])
            continue;
        count_range pace = range_at_pace(versions, surplus, versions->experiment->runs[i]->clock.step);
        int64_t change = pace.least > usual.most ? pace.least - usual.most : usual.least - pace.most;
        if (change > LEAD * (usual.most - usual.least) && change >= LEAD * (pace.most - pace.least))
            found = change < LEAST_TELLING_CHANGE ? PROOF_LIKELY : PROOF_TIMER;
    }
    return found;
}

static bool is_short_at_fast_pace(const text_versions *versions, const line_surplus *surplus)
{
    count_range usual = range_at_pace(versions, surplus, 0);
    for (uint32_t i = 1; i < versions->experiment->count; i++)
        if (versions->experiment->runs[i]->clock.step > RIFFLE_CLOCK_USUAL_STEP && surplus->in_run[i] < 0)
            return usual.least == usual.most && versions->outputs[0]->kind != OUTPUT_STDERR;
    return false;
}

line_census census_take(text_marks *marks, proof_doubts *doubts, const text_versions *versions)
{
    line_census census = count_lines(versions);
    SCOPED line_list examples = mark_uneven(marks, &census, versions);
    /* A family that has as many lines in every run is whole, and takes in no wording that is less like it. */
    join_families(marks, &census, examples, ALIKE_BUT_FOR_UNITS);
    join_families(marks, &census, examples, ALIKE_IN_MOST_WORDS);
    FOR_EACH(each, marks->wordings) {
        proof found = judge_count(versions, MAP_FIND(census, each->family));
        each->is_progress = proof_is_timer(found);
        proof_note(doubts, found);
    }
    FOR_EACH(example, examples) {
        const line_surplus *surplus = MAP_FIND(census, marks_find(marks, example->wording)->family);
        doubts->lacks_output |= line_count_values(example) > 0 && is_short_at_fast_pace(versions, surplus);
        line_free(example);
    }
    return census;
}
