#include "sweep/compare/compare.h"

#include "sweep/compare/logs.h"
#include "sweep/compare/texts.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum { BLOCK_SIZE = 1 << 16 };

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

static char *describe_values(const reference_output *compared, uint64_t index, long double expected,
                             long double found)
{
    int32_t digits = DECIMAL_DIG;
    if (value_type_is_float(compared->type))
        digits = compared->type == TYPE_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    return format_text("%s[%" PRIu64 "]: %.*Lg became %.*Lg", compared->output->name, index, digits, expected,
                       digits, found);
}

static void compare_block(const output_pair *pair, uint64_t first_index, const uint8_t *expected,
                          const uint8_t *found, size_t size)
{
    difference *result = pair->result;
    const reference_output *compared = pair->compared;
    size_t width = value_type_size(compared->type);
    bool is_real = value_type_is_float(compared->type);
    for (size_t at = 0; at + width <= size; at += width) {
        uint64_t index = first_index + at / width;
        if (memcmp(expected + at, found + at, width) == 0)
            continue;
        long double a = value_read(expected + at, compared->type), b = value_read(found + at, compared->type);
        uint64_t words[2] = {index, 0};
        memcpy(&words[1], found + at, width);
        riffle_digest_add(&result->digest, words, sizeof words);
        if (!result->first)
            result->first = describe_values(compared, index, a, b);
        if (difference_note_value(pair, index, number_error_of(a, b), is_real))
            difference_set_example(result, is_real ? VERDICT_DRIFTS : VERDICT_DIVERGES,
                                   describe_values(compared, index, a, b));
    }
    size_t whole = size - size % width;
    if (memcmp(expected + whole, found + whole, size - whole) != 0)
        difference_note_divergence(
            result, format_text("%s differs after its last whole value", compared->output->name));
}

static void compare_binary(const output_pair *pair, const bit_set *timers)
{
    uint64_t expected_size, found_size;
    FILE *expected = object_open(pair->against->source.store, &pair->compared->output->values, &expected_size);
    FILE *found = object_open(pair->against->source.store, &pair->twin->values, &found_size);
    if (expected_size != found_size)
        difference_note_divergence(pair->result, format_text("%s: %" PRIu64 " bytes became %" PRIu64,
                                                             pair->twin->name, expected_size, found_size));
    uint8_t a[BLOCK_SIZE], b[BLOCK_SIZE];
    for (uint64_t offset = 0;; offset += BLOCK_SIZE) {
        size_t a_size = fread(a, 1, BLOCK_SIZE, expected), b_size = fread(b, 1, BLOCK_SIZE, found);
        size_t common = a_size < b_size ? a_size : b_size;
        for (size_t at = 0; at < common && offset + at < 64 * timers->count; at++)
            b[at] = bit_set_has(timers, offset + at) ? a[at] : b[at];
        if (memcmp(a, b, common) != 0)
            compare_block(pair, offset / value_type_size(pair->compared->type), a, b, common);
        if (common < BLOCK_SIZE)
            break;
    }
    if (pair->result->verdict == VERDICT_DIVERGES && pair->compared->timer_count == 0)
        riffle_digest_add(&pair->result->digest, &pair->twin->values, sizeof pair->twin->values);
    fclose(expected);
    fclose(found);
}

static void note_unpaired(difference *result, const reference *against, const run *other,
                          const run_output *output, const char *how)
{
    if (output->kind == OUTPUT_STDERR) {
        result->aside = format_text("standard error is empty in some runs");
    } else if (output->kind == OUTPUT_FILE && against->timers.files_follow_clock &&
               proof_timers_may_differ(against->run, other)) {
        /* riffle's own clock may be why it is extra or missing. */
        difference_note_gap(result,
                            format_text("files that are written by the clock, and only in some runs; have "
                                        "the program write them at fixed steps"));
    } else {
        difference_note_divergence(result, format_text("%s %s", output->name, how));
        riffle_digest_add(&result->digest, output->name, strlen(output->name));
        riffle_digest_add(&result->digest, &output->values, sizeof output->values);
    }
}

static void compare_output(output_pair *pair)
{
    static const output_timers none;
    const output_timers *timers =
        proof_timers_may_differ(pair->against->run, pair->other) ? pair->compared->timers : &none;
    pair->marks = &timers->lines;
    if (pair->twin->kind == OUTPUT_STDERR)
        logs_compare(pair);
    else if (timers->is_compressed)
        difference_note_gap(
            pair->result,
            format_text("the file '%s', which is compressed and holds a timer or a date; unpack it in the run",
                        pair->twin->name));
    else if (pair->compared->type == TYPE_TEXT)
        texts_compare(pair);
    else
        compare_binary(pair, &timers->bytes);
}

difference comparison_compare(reference *against, const run *other)
{
    difference result = {0};
    pairing pairs = pairing_make(against->run, other, against->names);
    for (size_t i = 0; i < against->run->outputs.count; i++) {
        output_pair pair = {&result, against, &against->outputs[i], other, pairs.twins[i], NULL};
        const run_output *own = pair.compared->output;
        riffle_digest_add(&result.digest, &(uint64_t){i}, sizeof(uint64_t));
        if (!pair.twin)
            note_unpaired(&result, against, other, own, "is missing");
        else if (run_outputs_are_same(own, pair.twin))
            continue;
        else if (pair.compared->timers->is_all_by_chance || bit_set_has(&pairs.unsure, i))
            difference_note_gap(&result,
                                format_text("files whose names vary, such as '%s', which cannot be paired; "
                                            "give them fixed names, or remove them in the run",
                                            own->name));
        else
            compare_output(&pair);
    }
    for (size_t i = 0; i < other->outputs.count; i++)
        if (!bit_set_has(&pairs.taken, i))
            note_unpaired(&result, against, other, &other->outputs.items[i],
                          "appears, which the reference run lacks");
    pairing_free(&pairs);
    return result;
}
