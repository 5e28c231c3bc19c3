#include "sweep/compare/compare.h"

#include "sweep/compare/pairing.h"

#include <inttypes.h>
#include <math.h>

enum { BLOCK_SIZE = 1 << 16, LONGEST_SHOWN = 40 };

#define LARGE_ERROR 1e-3
#define NEAR_ZERO 1e-4

const char *verdict_name(verdict verdict)
{
    static const char *const names[] = {"reproducible", "drifts", "diverges", "fails", "untested"};
    return names[verdict];
}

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

/* Takes the example. */
static void set_example(difference *result, verdict verdict, char *example)
{
    free(result->example);
    result->verdict = verdict;
    result->example = example;
}

static void note_divergence(difference *result, char *example)
{
    if (result->verdict < VERDICT_DIVERGES)
        set_example(result, VERDICT_DIVERGES, example);
    else
        free(example);
}

/* Counts one differing value. True where it is the best example so far, which the caller then describes. */
static bool note_value(difference *result, reference_output *compared, uint64_t index, long double expected,
                       long double found, bool is_real)
{
    bit_set_add(&compared->differing, index);
    bool are_equal = expected == found || (isnan(expected) && isnan(found));
    long double gap = are_equal                               ? 0
                      : isfinite(expected) && isfinite(found) ? fabsl(found - expected)
                                                              : INFINITY;
    /* Against a zero, all of the other value is error. */
    double relative = gap == 0 || isinf(gap) ? (double)gap
                      : expected == 0        ? 1
                                             : (double)(gap / fabsl(expected));
    bool is_largest = relative > result->max_rel_error || result->verdict == VERDICT_REPRODUCIBLE;
    /* Printed numbers have no common scale, so there anything far below 1 counts as well. */
    double scale = compared->type == TYPE_TEXT ? fmax(1, compared->largest_real) : compared->largest_real;
    if (is_largest)
        result->is_near_zero = relative > LARGE_ERROR && fabsl(expected) + gap < NEAR_ZERO * scale;
    result->exceeds_tolerance |= relative > compared->allowed.relative && gap > compared->allowed.absolute;
    result->max_abs_error = fmax(result->max_abs_error, (double)gap);
    result->max_rel_error = fmax(result->max_rel_error, relative);
    return result->verdict < VERDICT_DIVERGES && (is_largest || !is_real);
}

static char *show_token(text_token token)
{
    if (token.kind == TEXT_END || token.kind == TEXT_LINE_END)
        return format_text("the end of the %s", token.kind == TEXT_END ? "text" : "line");
    char *text = printable(token.start, token.length < LONGEST_SHOWN ? token.length : LONGEST_SHOWN);
    char *shown = format_text(token.kind == TEXT_WORD ? "'%s'" : "%s", text);
    free(text);
    return shown;
}

static char *describe_tokens(const reference_output *compared, uint64_t line, text_token expected,
                             text_token found)
{
    char *before = show_token(expected), *after = show_token(found);
    char *example =
        format_text("%s, line %" PRIu64 ": %s became %s", compared->output->name, line, before, after);
    free(before);
    free(after);
    return example;
}

static void add_token(riffle_digest *digest, uint64_t index, text_token token)
{
    riffle_digest_add(digest, (uint64_t[]){index, token.kind, token.length}, sizeof(uint64_t[3]));
    riffle_digest_add(digest, token.start, token.length);
}

static void note_first(difference *result, const reference_output *compared, const text_reader *expected,
                       text_token a, text_token b)
{
    if (result->first)
        return;
    result->first = describe_tokens(compared, expected->line, a, b);
    result->first_line = a.kind == TEXT_END ? NULL : text_show_line(expected);
}

static void compare_text(difference *result, const reference *against, reference_output *compared,
                         const run_output *twin, bool skips_timers)
{
    text_reader expected = reference_open_text(against, compared, compared->output),
                found = reference_open_text(against, compared, twin);
    expected.shows_timers = found.shows_timers = !skips_timers;
    bool had_diverged = result->verdict == VERDICT_DIVERGES, differs = false, follows_echo = false;
    uint64_t index = 0;
    text_token a, b;
    while (a = text_next(&expected), b = text_next(&found),
           a.kind != TEXT_END && reference_is_in_step(a, b, follows_echo)) {
        follows_echo =
            text_is_number(a) ? reference_is_echo(compared, index) : follows_echo && a.kind == TEXT_WORD;
        if (!a.is_timer && !follows_echo && !text_are_same(a, b)) {
            bool is_real = a.kind == TEXT_REAL || b.kind == TEXT_REAL || bit_set_has(&compared->real, index);
            note_first(result, compared, &expected, a, b);
            if (note_value(result, compared, index, text_value(a), text_value(b), is_real))
                set_example(result, is_real ? VERDICT_DRIFTS : VERDICT_DIVERGES,
                            describe_tokens(compared, expected.line, a, b));
            add_token(&result->digest, index, b);
            differs = true;
        }
        index += text_is_number(a);
    }
    if (a.kind != TEXT_END || b.kind != TEXT_END) {
        note_first(result, compared, &expected, a, b);
        note_divergence(result, describe_tokens(compared, expected.line, a, b));
        if (text_is_number(a))
            bit_set_add(&compared->differing, index);
        for (; b.kind != TEXT_END; b = text_next(&found))
            if (!b.is_timer)
                add_token(&result->digest, index, b);
        add_token(&result->digest, index, b);
        while (a.kind != TEXT_END)
            a = text_next(&expected);
        differs = true;
    }
    if (differs && !had_diverged && expected.bag_of_lines == found.bag_of_lines)
        set_example(result, VERDICT_DIVERGES,
                    format_text("%s has the same lines in another order", compared->output->name));
    text_close(&expected);
    text_close(&found);
}

static char *describe_values(const reference_output *compared, uint64_t index, long double expected,
                             long double found)
{
    int32_t digits = compared->type == TYPE_F32 ? 9 : compared->type == TYPE_F64 ? 17 : 20;
    return format_text("%s[%" PRIu64 "]: %.*Lg became %.*Lg", compared->output->name, index, digits, expected,
                       digits, found);
}

static void compare_block(difference *result, reference_output *compared, uint64_t first_index,
                          const uint8_t *expected, const uint8_t *found, size_t size, bool skips_timers)
{
    size_t width = value_type_size(compared->type);
    bool is_real = value_type_is_float(compared->type);
    for (size_t at = 0; at + width <= size; at += width) {
        uint64_t index = first_index + at / width;
        if (memcmp(expected + at, found + at, width) == 0 ||
            (skips_timers && bit_set_has(&compared->timers.values, index)))
            continue;
        long double a = value_read(expected + at, compared->type), b = value_read(found + at, compared->type);
        uint64_t words[2] = {index, 0};
        memcpy(&words[1], found + at, width);
        riffle_digest_add(&result->digest, words, sizeof words);
        if (!result->first)
            result->first = describe_values(compared, index, a, b);
        if (note_value(result, compared, index, a, b, is_real))
            set_example(result, is_real ? VERDICT_DRIFTS : VERDICT_DIVERGES,
                        describe_values(compared, index, a, b));
    }
    size_t whole = size - size % width;
    if (memcmp(expected + whole, found + whole, size - whole) != 0)
        note_divergence(result, format_text("%s differs after its last whole value", compared->output->name));
}

static void compare_binary(difference *result, reference_output *compared, const run_output *twin,
                           bool skips_timers)
{
    uint64_t expected_size, found_size;
    FILE *expected = object_open(&compared->output->values, &expected_size);
    FILE *found = object_open(&twin->values, &found_size);
    size_t width = value_type_size(compared->type);
    if (expected_size != found_size)
        note_divergence(result, format_text("%s: %" PRIu64 " bytes became %" PRIu64, twin->name, expected_size,
                                            found_size));
    uint8_t a[BLOCK_SIZE], b[BLOCK_SIZE];
    for (uint64_t offset = 0;; offset += BLOCK_SIZE) {
        size_t a_size = fread(a, 1, BLOCK_SIZE, expected), b_size = fread(b, 1, BLOCK_SIZE, found);
        size_t common = a_size < b_size ? a_size : b_size;
        if (memcmp(a, b, common) != 0)
            compare_block(result, compared, offset / width, a, b, common, skips_timers);
        if (common < BLOCK_SIZE)
            break;
    }
    if (result->verdict == VERDICT_DIVERGES && compared->timer_count == 0)
        riffle_digest_add(&result->digest, &twin->values, sizeof twin->values);
    fclose(expected);
    fclose(found);
}

static void note_extra_outputs(difference *result, const reference *against, const run *other)
{
    for (const run_output *output = other->outputs.items; output < other->outputs.items + other->outputs.count;
         output++) {
        if (output->kind == OUTPUT_STDERR || pairing_find(against->run, other, output, false) ||
            (against->names_vary && output->kind == OUTPUT_FILE))
            continue;
        note_divergence(result, format_text("%s appears, which the reference run lacks", output->name));
        riffle_digest_add(&result->digest, output->name, strlen(output->name));
        riffle_digest_add(&result->digest, &output->values, sizeof output->values);
    }
}

difference comparison_compare(reference *against, const run *other)
{
    difference result = {0};
    bool skips_timers = timers_may_differ(against->run, other);
    for (size_t i = 0; i < against->run->outputs.count; i++) {
        reference_output *compared = &against->outputs[i];
        const run_output *twin = reference_find_twin(against, compared, other);
        riffle_digest_add(&result.digest, (uint64_t[]){i, twin != NULL}, sizeof(uint64_t[2]));
        if (compared->is_left_out || compared->output->kind == OUTPUT_STDERR ||
            (twin && run_outputs_are_same(compared->output, twin)))
            continue;
        if (!twin)
            note_divergence(&result, format_text("%s is missing", compared->output->name));
        else if (compared->type == TYPE_TEXT)
            compare_text(&result, against, compared, twin, skips_timers);
        else
            compare_binary(&result, compared, twin, skips_timers);
    }
    note_extra_outputs(&result, against, other);
    return result;
}

void difference_free(difference *result)
{
    free(result->example);
    free(result->first);
    free(result->first_line);
}
