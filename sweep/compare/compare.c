#include "sweep/compare/compare.h"

#include "sweep/compare/arrays.h"
#include "sweep/compare/logs.h"
#include "sweep/compare/output_names.h"
#include "sweep/compare/texts.h"
#include "sweep/model/phrase.h"

#include <inttypes.h>
#include <stdlib.h>

/* Files with random names would bring new ones in every run. */
enum { MOST_EXTRAS = 256 };

uint64_t comparison_take_differing(reference *against)
{
    uint64_t count = 0;
    for (size_t i = 0; i < against->run->outputs.count; i++) {
        bit_set *bits = &against->outputs[i].differing;
        count += bit_set_size(bits);
        free(bits->items);
        *bits = (bit_set){0};
    }
    return count;
}

/* For an output that only the other run has. */
static void tally_extra(reference *against, const run *other, const run_output *output, const char *example)
{
    output_name name = output_name_make(output, (name_rule){0}, 0);
    quantity_tally extra = {.shown = {.output = copy_text(name.output),
                                      .name = output_name_for(&name, NULL),
                                      .type = output->type,
                                      .allowed = {-1, -1}}};
    output_name_free(&name);
    if (against->extras.count < MOST_EXTRAS &&
        index_table_add(&against->extra_names, quantity_key(extra.shown.output, extra.shown.name)) ==
            against->extras.count) {
        tally_note_divergence(&extra, example, other->token, false);
        LIST_ADD(against->extras, extra);
    } else {
        quantity_free(&extra.shown);
    }
}

/* The output cannot be compared in this run. Takes the text. */
static void pass_over(const output_pair *pair, char *gap)
{
    difference_note_gap(pair->result, gap);
    if (pair->compared)
        pair->compared->was_passed_over |= pair->against->is_tallying;
}

/* As NCO's attribute for its thread count, which it leaves out with one thread. */
static bool is_record_of_team(const output_pair *pair)
{
    const reference_output *own = pair->compared;
    return own && own->output->member && walk_sizes_differ(pair->against->run, pair->other) &&
           !own->has_result && own->values == 1 && reference_count_echoes(own) == 1;
}

static uint64_t size_of(const output_pair *pair, const run_output *output)
{
    uint64_t size;
    fclose(object_open(pair->against->source.store, &output->values, &size));
    return size;
}

/* Each rank holds its own share of an array. A program may also allocate otherwise for some teams, as where one
 * thread needs no copy; and it may fetch a partial sum for each block of a grid that follows the geometry. */
static bool is_watched_in_other_layout(const output_pair *pair)
{
    const riffle_token *own = &pair->against->run->token, *other = &pair->other->token;
    const run_output *output = pair->compared ? pair->compared->output : pair->twin;
    bool is_paired = pair->compared && pair->twin;
    if (output->kind == OUTPUT_GPU && riffle_token_varies(other, RIFFLE_SOURCE_GEOMETRY) &&
        (!is_paired || size_of(pair, output) != size_of(pair, pair->twin))) {
        pair->result->reshaped = output;
        return true;
    }
    return run_output_is_watched(output) &&
           (own->ranks != other->ranks || (own->team != other->team && !is_paired));
}

/* The pair has only the reference's output, or only the other run's. */
static void note_unpaired(const output_pair *pair)
{
    difference *result = pair->result;
    reference *against = pair->against;
    const run_output *output = pair->compared ? pair->compared->output : pair->twin;
    const char *label = run_output_label(output);
    if (output->kind == OUTPUT_STDERR) {
        result->aside = format_text("standard error is empty in some runs");
        return;
    }
    if (is_record_of_team(pair) || is_watched_in_other_layout(pair))
        return;
    if (output->kind == OUTPUT_FILE && against->timers.files_follow_clock &&
        proof_timers_may_differ(against->run, pair->other)) {
        /* riffle's own clock may be why it is extra or missing. */
        pass_over(pair, format_text("files that are written by the clock, and only in some runs; have the "
                                    "program write them at fixed steps"));
        return;
    }
    riffle_digest_add(&result->digest, label, strlen(label));
    riffle_digest_add(&result->digest, &output->values, sizeof output->values);
    if (pair->compared) {
        difference_note_whole(pair, format_text("%s is missing", label));
        return;
    }
    char *example = format_text("%s appears, which the reference run lacks", label);
    if (against->is_tallying)
        tally_extra(against, pair->other, output, example);
    difference_note_divergence(result, example);
}

static phrase show_form(const run_output *output)
{
    phrase shown = phrase_make("%s", output->type == TYPE_UNSTATED ? "a file" : value_type_name(output->type));
    for (uint32_t i = 0; i < output->shape.rank; i++)
        shown = phrase_make("%s%s%" PRIu64 "%s", shown.text, i == 0 ? "[" : ", ", output->shape.extents[i],
                            i + 1 == output->shape.rank ? "]" : "");
    return shown;
}

static void note_other_form(const output_pair *pair)
{
    phrase form = show_form(pair->twin);
    difference_note_whole(pair, format_text("%s: %s became %s", run_output_label(pair->twin),
                                            show_form(pair->compared->output).text, form.text));
    riffle_digest_add(&pair->result->digest, form.text, strlen(form.text));
    riffle_digest_add(&pair->result->digest, &pair->twin->values, sizeof pair->twin->values);
}

static void compare_output(output_pair *pair)
{
    static const output_timers none;
    const output_timers *timers =
        proof_timers_may_differ(pair->against->run, pair->other) ? pair->compared->timers : &none;
    pair->marks = &timers->lines;
    if (pair->twin->kind == OUTPUT_STDERR)
        logs_compare(pair);
    else if (!run_outputs_have_same_form(pair->compared->output, pair->twin))
        note_other_form(pair);
    else if (timers->is_compressed)
        pass_over(
            pair,
            format_text("the file '%s', which is compressed and holds a timer or a date; unpack it in the run",
                        run_output_label(pair->twin)));
    else if (pair->compared->type == TYPE_TEXT)
        texts_compare(pair);
    else
        arrays_compare(pair, &timers->bytes);
}

/* Compares, and leaves no trace of it. */
static bool would_differ(const output_pair *pair)
{
    difference trial = {0};
    bool is_tallying = pair->against->is_tallying;
    bit_set counted = pair->compared->differing;
    pair->against->is_tallying = false;
    pair->compared->differing = (bit_set){0};
    compare_output(&(output_pair){&trial, pair->against, pair->compared, pair->other, pair->twin, NULL});
    free(pair->compared->differing.items);
    pair->compared->differing = counted;
    pair->against->is_tallying = is_tallying;
    bool differs = trial.verdict != VERDICT_REPRODUCIBLE;
    difference_free(&trial);
    return differs;
}

static bool has_own_random_bytes(const run *of)
{
    return of->token.config == RIFFLE_CONFIG_REPEAT || riffle_token_varies(&of->token, RIFFLE_SOURCE_SEED);
}

/* Such a file may be a key or a scratch file, and no result. A log that differs only in its timers and ids is
 * not. */
static bool differs_at_random(const output_pair *pair)
{
    const output_timers *known = pair->compared->timers;
    bool has_other_bytes = has_own_random_bytes(pair->against->run) || has_own_random_bytes(pair->other);
    return (known->varies_by_chance || (known->follows_seed && has_other_bytes)) && would_differ(pair);
}

difference comparison_compare(reference *against, const run *other)
{
    difference result = {0};
    pairing pairs = pairing_make(against->run, other, against->names);
    for (size_t i = 0; i < against->run->outputs.count; i++) {
        output_pair pair = {&result, against, &against->outputs[i], other, pairs.twins[i], NULL};
        const run_output *own = pair.compared->output;
        riffle_digest_add(&result.digest, &(uint64_t){i}, sizeof(uint64_t));
        pair.compared->was_compared |= against->is_tallying;
        if (!pair.twin)
            note_unpaired(&pair);
        else if (run_outputs_are_same(own, pair.twin) || is_watched_in_other_layout(&pair))
            continue;
        else if (bit_set_has(&pairs.unsure, i))
            pass_over(&pair, format_text("files whose names vary, such as '%s', which cannot be paired; "
                                         "give them fixed names, or remove them in the run",
                                         own->name));
        else if (differs_at_random(&pair))
            pass_over(&pair, format_text("files with random names and random contents, such as '%s'; "
                                         "fix the seed, or remove them in the run",
                                         own->name));
        else
            compare_output(&pair);
    }
    for (size_t i = 0; i < other->outputs.count; i++)
        if (!bit_set_has(&pairs.taken, i))
            note_unpaired(&(output_pair){&result, against, NULL, other, &other->outputs.items[i], NULL});
    pairing_free(&pairs);
    return result;
}
