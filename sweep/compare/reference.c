#include "sweep/compare/reference.h"

#include "sweep/compare/output_names.h"
#include "sweep/compare/survey.h"
#include "sweep/compare/walk.h"
#include "sweep/formats/incidentals.h"

#include <inttypes.h>
#include <stdlib.h>

/* Of all a run's texts together. Any further value is one of its text's "other values". */
enum { MOST_NAMES_IN_ALL = 1 << 15 };

static const output_timers no_timers;

/* What the controls show of the baseline's outputs holds for their twins. */
static void adopt_timers(reference *opened, const run *baseline)
{
    const run *own = opened->run;
    pairing pairs = pairing_make(baseline, own, opened->timers.names);
    for (size_t i = 0; i < baseline->outputs.count; i++) {
        const run_output *twin = own == baseline ? &own->outputs.items[i] : pairs.twins[i];
        if (!twin)
            continue;
        opened->outputs[twin - own->outputs.items].timers = &opened->timers.outputs[i];
        opened->names[twin - own->outputs.items] = opened->timers.names[i];
    }
    pairing_free(&pairs);
}

reference reference_open(const run *run, const clock_experiment *experiment, const line_filter *filter,
                         quantity_rules rules)
{
    reference opened = {.source = {experiment->store, filter},
                        .run = run,
                        .rules = rules,
                        .baseline = experiment->runs[0],
                        .timers = timers_find(experiment, filter),
                        .names = need(calloc(run->outputs.count + 1, sizeof(name_rule))),
                        .outputs = need(calloc(run->outputs.count + 1, sizeof(reference_output)))};
    for (size_t i = 0; i < run->outputs.count; i++)
        opened.outputs[i] = (reference_output){.output = &run->outputs.items[i],
                                               .stated_type = TYPE_UNSTATED,
                                               .type = output_type(opened.source, &run->outputs.items[i]),
                                               .timers = &no_timers};
    if (experiment->count > 0)
        adopt_timers(&opened, experiment->runs[0]);
    return opened;
}

void reference_close(reference *opened)
{
    for (reference_output *output = opened->outputs; output < opened->outputs + opened->run->outputs.count;
         output++) {
        free(output->first_timer_line);
        free(output->real.items);
        echo_evidence_free(&output->echoes);
        free(output->differing.items);
        tally_list_free(&output->quantities);
        text_names_free(&output->names);
        blocks_free(&output->blocks);
    }
    tally_list_free(&opened->extras);
    index_table_free(&opened->extra_names);
    timers_free(&opened->timers);
    free(opened->names);
    free(opened->outputs);
}

typedef struct {
    reference_output *output;
    const run *own, *other;
} lesson;

static bool learn_pair(void *context, const token_pair *pair)
{
    const lesson *from = context;
    text_token a = pair->expected, b = pair->found;
    if (pair->is_timer)
        return true;
    if (!(text_is_number(a) && text_is_number(b)) && !line_differ_only_in_plural(a, b) &&
        !(a.kind == TEXT_WORD && b.kind == TEXT_WORD && number_differ_only_in_digits(a, b)))
        return incidentals_explain(pair->line, a, b);
    if (a.kind == TEXT_INTEGER && b.kind == TEXT_REAL)
        bit_set_add(&from->output->real, pair->index);
    echo_evidence_add(&from->output->echoes, pair->index, from->own, a, from->other, b);
    return true;
}

static void learn_text(lesson from, const reference *opened, const run_output *twin)
{
    const text_marks *marks = &from.output->timers->lines;
    marked_reader expected = marked_open(opened->source, from.output->output, marks),
                  found = marked_open(opened->source, twin, marks);
    for (size_t next = 0;;) {
        const text_block *same = blocks_pass_same(&from.output->blocks, &next, &expected, &found);
        if (same) {
            echo_evidence_add_copy(&from.output->echoes, from.own, from.other, same->first_token,
                                   same->first_token + same->tokens);
            continue;
        }
        walk_side own = walk_advance(&expected, NULL), other = walk_advance(&found, NULL);
        if (walk_sizes_differ(from.own, from.other))
            free(walk_past_remarks(&own, &other));
        if (!own.line || !other.line || !walk_lines(&expected, other.line, learn_pair, &from))
            break;
    }
    marked_close(&expected);
    marked_close(&found);
}

static void learn_from(reference *opened, const run *other)
{
    pairing pairs = pairing_make(opened->run, other, opened->names);
    for (size_t i = 0; i < opened->run->outputs.count; i++) {
        reference_output *output = &opened->outputs[i];
        output->varies |= pairs.twins[i] && !run_outputs_are_same(output->output, pairs.twins[i]);
        if (output->type != TYPE_TEXT || output->output->kind == OUTPUT_STDERR || !pairs.twins[i])
            continue;
        if (run_outputs_are_same(output->output, pairs.twins[i]))
            echo_evidence_add_copy(&output->echoes, opened->run, other, 0, UINT64_MAX);
        else
            learn_text((lesson){output, opened->run, other}, opened, pairs.twins[i]);
    }
    pairing_free(&pairs);
}

typedef MAP(uint64_t) name_counts;

/* Files whose names vary may come to one name. Their quantities are then numbered in order. */
static void name_quantity(quantity *named, name_counts *met, const reference *opened, const output_name *place,
                          const char *label)
{
    const char *output = place->output;
    char *name = output_name_for(place, label);
    uint64_t key = quantity_key(output, name);
    MAP_ADD(*met, key, 0);
    uint64_t count = ++*MAP_FIND(*met, key);
    named->output = copy_text(output);
    named->name = count > 1 ? format_text("%s (%" PRIu64 ")", name, count) : copy_text(name);
    const quantity_rules *rules = &opened->rules;
    named->allowed =
        rules->tolerances_of ? rules->tolerances_of(rules->context, output, named->name) : rules->otherwise;
    free(name);
}

static void survey_output(reference_output *output, name_counts *met, const reference *opened,
                          const output_name *name)
{
    if (output->type == TYPE_TEXT) {
        survey_text(output, opened, met->count < MOST_NAMES_IN_ALL ? MOST_NAMES_IN_ALL - met->count : 0);
        for (size_t i = 0; i < output->quantities.count; i++)
            name_quantity(&output->quantities.items[i].shown, met, opened, name,
                          output->names.book.names.items[i]);
        return;
    }
    LIST_ADD(output->quantities, (quantity_tally){.shown.type = output->type});
    quantity *whole = &output->quantities.items[0].shown;
    name_quantity(whole, met, opened, name, NULL);
    if (value_type_is_unstated(output->output->type) && opened->rules.type_of)
        output->stated_type = opened->rules.type_of(opened->rules.context, whole->output, whole->name);
    if (output->stated_type != TYPE_UNSTATED && output->stated_type != TYPE_TEXT)
        output->type = output->stated_type;
    survey_binary(output, opened->source.store);
}

void reference_learn(reference *opened, const run_list *runs)
{
    uint64_t *changed = output_names_find_changed(opened->run, opened->names, runs);
    name_counts met = {0};
    for (size_t i = 0; i < opened->run->outputs.count; i++) {
        output_name name = output_name_make(opened->outputs[i].output, opened->names[i], changed[i]);
        survey_output(&opened->outputs[i], &met, opened, &name);
        output_name_free(&name);
    }
    MAP_FREE(met);
    free(changed);
    FOR_EACH_RUN(each, *runs)
        if (each->outcome == RUN_OK && each->clock.step == 0)
            learn_from(opened, each);
}

bool reference_may_be_echo(const reference *opened, const reference_output *output, text_token token)
{
    digit_run whole = {0};
    if (token.kind != TEXT_INTEGER || !number_next_digits(&whole, token))
        return false;
    uint32_t ruled_out = (uint32_t)output->timers->is_repeated << ECHO_OF_PROCESS;
    return echo_kinds_of(opened->run, whole.value) & ~ruled_out;
}

uint64_t reference_count_echoes(const reference_output *output)
{
    uint64_t count = echo_evidence_count(&output->echoes, false);
    return count < output->values ? count : output->values;
}

bool reference_has_only_timings(const reference *opened)
{
    bool has_timers = false;
    for (const reference_output *each = opened->outputs; each < opened->outputs + opened->run->outputs.count;
         each++) {
        if (each->has_result)
            return false;
        has_timers |= each->timer_count + each->progress_lines > 0;
    }
    return has_timers;
}
