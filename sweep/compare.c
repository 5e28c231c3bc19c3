#include "sweep/compare.h"

#include <inttypes.h>
#include <math.h>

enum { BLOCK_SIZE = 1 << 16, LONGEST_SHOWN = 40 };

const char *verdict_name(verdict verdict)
{
    static const char *const names[] = {"reproducible", "drifts", "diverges", "fails", "untested"};
    return names[verdict];
}

static void set_bit(bit_set *bits, uint64_t index)
{
    while (bits->count <= index / 64) {
        bits->words = list_make_room(bits->words, bits->count, sizeof *bits->words);
        bits->words[bits->count++] = 0;
    }
    bits->words[index / 64] |= UINT64_C(1) << index % 64;
}

static bool has_bit(const bit_set *bits, uint64_t index)
{
    return index / 64 < bits->count && bits->words[index / 64] >> index % 64 & 1;
}

static text_reader open_text(const comparison *comparison, const run_output *output)
{
    return text_open(object_open(&output->values, NULL), comparison->filter);
}

static compared_output survey(const comparison *comparison, const run_output *output)
{
    compared_output surveyed = {.output = output, .type = output->type};
    uint64_t size;
    FILE *file = object_open(&output->values, &size);
    if (output->type == TYPE_UNSTATED) {
        uint8_t start[BLOCK_SIZE];
        surveyed.type = value_type_guess(start, fread(start, 1, sizeof start, file), size);
    }
    fclose(file);
    if (surveyed.type != TYPE_TEXT) {
        surveyed.values = (size + value_type_size(surveyed.type) - 1) / value_type_size(surveyed.type);
        return surveyed;
    }
    text_reader reader = open_text(comparison, output);
    for (text_token token; (token = text_next(&reader)).kind != TEXT_END;) {
        surveyed.values += text_is_number(token);
        surveyed.words += token.kind == TEXT_WORD;
    }
    surveyed.lines_left_out = reader.lines_left_out;
    text_close(&reader);
    return surveyed;
}

comparison comparison_open(const run *reference, const line_filter *filter)
{
    comparison opened = {reference, filter,
                         need(calloc(reference->outputs.count + 1, sizeof(compared_output)))};
    for (size_t i = 0; i < reference->outputs.count; i++)
        opened.outputs[i] = survey(&opened, &reference->outputs.items[i]);
    return opened;
}

void comparison_close(comparison *comparison)
{
    for (size_t i = 0; i < comparison->reference->outputs.count; i++) {
        free(comparison->outputs[i].differing.words);
        free(comparison->outputs[i].real.words);
    }
    free(comparison->outputs);
}

uint64_t comparison_take_differing(comparison *comparison)
{
    uint64_t count = 0;
    for (size_t i = 0; i < comparison->reference->outputs.count; i++) {
        bit_set *bits = &comparison->outputs[i].differing;
        for (size_t word = 0; word < bits->count; word++)
            count += (uint64_t)__builtin_popcountll(bits->words[word]);
        free(bits->words);
        *bits = (bit_set){0};
    }
    return count;
}

static bool is_same_object(const run_output *a, const run_output *b)
{
    return strcmp(a->values.text, b->values.text) == 0;
}

static bool is_same_token(text_token a, text_token b)
{
    return a.kind == b.kind && a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

/* Values can be paired only while both texts have the same words and the same number of numbers. */
static bool are_in_step(text_token a, text_token b)
{
    return text_is_number(a) ? text_is_number(b) : is_same_token(a, b);
}

void comparison_learn(comparison *comparison, const run *other)
{
    for (size_t i = 0; i < comparison->reference->outputs.count; i++) {
        compared_output *compared = &comparison->outputs[i];
        const run_output *twin = run_find_output(other, compared->output);
        if (compared->type != TYPE_TEXT || !twin || is_same_object(compared->output, twin))
            continue;
        text_reader expected = open_text(comparison, compared->output), found = open_text(comparison, twin);
        for (uint64_t index = 0;;) {
            text_token a = text_next(&expected), b = text_next(&found);
            if (a.kind == TEXT_END || !are_in_step(a, b))
                break;
            if (a.kind == TEXT_REAL || b.kind == TEXT_REAL)
                set_bit(&compared->real, index);
            index += text_is_number(a);
        }
        text_close(&expected);
        text_close(&found);
    }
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
static bool note_value(difference *result, compared_output *compared, uint64_t index, long double expected,
                       long double found, bool is_real)
{
    set_bit(&compared->differing, index);
    bool are_equal = expected == found || (isnan(expected) && isnan(found));
    long double gap = are_equal                               ? 0
                      : isfinite(expected) && isfinite(found) ? fabsl(found - expected)
                                                              : INFINITY;
    /* Against a zero, all of the other value is error. */
    double relative = gap == 0 || isinf(gap) ? (double)gap
                      : expected == 0        ? 1
                                             : (double)(gap / fabsl(expected));
    bool is_largest = relative > result->max_rel_error || result->verdict == VERDICT_REPRODUCIBLE;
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

static char *describe_tokens(const compared_output *compared, uint64_t line, text_token expected,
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

static void compare_text(difference *result, const comparison *comparison, compared_output *compared,
                         const run_output *twin)
{
    text_reader expected = open_text(comparison, compared->output), found = open_text(comparison, twin);
    bool had_diverged = result->verdict == VERDICT_DIVERGES, differs = false;
    uint64_t index = 0;
    text_token a, b;
    while (a = text_next(&expected), b = text_next(&found), a.kind != TEXT_END && are_in_step(a, b)) {
        if (!is_same_token(a, b)) {
            bool is_real = a.kind == TEXT_REAL || b.kind == TEXT_REAL || has_bit(&compared->real, index);
            if (note_value(result, compared, index, text_value(a), text_value(b), is_real))
                set_example(result, is_real ? VERDICT_DRIFTS : VERDICT_DIVERGES,
                            describe_tokens(compared, expected.line, a, b));
            add_token(&result->digest, index, b);
            differs = true;
        }
        index += text_is_number(a);
    }
    if (!are_in_step(a, b)) {
        note_divergence(result, describe_tokens(compared, expected.line, a, b));
        if (text_is_number(a))
            set_bit(&compared->differing, index);
        for (; b.kind != TEXT_END; b = text_next(&found))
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

static void compare_block(difference *result, compared_output *compared, uint64_t first_index,
                          const uint8_t *expected, const uint8_t *found, size_t size)
{
    size_t width = value_type_size(compared->type);
    bool is_real = value_type_is_float(compared->type);
    int32_t digits = compared->type == TYPE_F32 ? 9 : is_real ? 17 : 20;
    for (size_t at = 0; at + width <= size; at += width) {
        if (memcmp(expected + at, found + at, width) == 0)
            continue;
        long double a = value_read(expected + at, compared->type), b = value_read(found + at, compared->type);
        uint64_t index = first_index + at / width;
        if (note_value(result, compared, index, a, b, is_real))
            set_example(result, is_real ? VERDICT_DRIFTS : VERDICT_DIVERGES,
                        format_text("%s[%" PRIu64 "]: %.*Lg became %.*Lg", compared->output->name, index,
                                    digits, a, digits, b));
    }
    size_t whole = size - size % width;
    if (memcmp(expected + whole, found + whole, size - whole) != 0)
        note_divergence(result, format_text("%s differs after its last whole value", compared->output->name));
}

static void compare_binary(difference *result, compared_output *compared, const run_output *twin)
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
            compare_block(result, compared, offset / width, a, b, common);
        if (common < BLOCK_SIZE)
            break;
    }
    riffle_digest_add(&result->digest, &twin->values, sizeof twin->values);
    fclose(expected);
    fclose(found);
}

difference comparison_compare(comparison *comparison, const run *other)
{
    difference result = {0};
    for (size_t i = 0; i < comparison->reference->outputs.count; i++) {
        compared_output *compared = &comparison->outputs[i];
        const run_output *twin = run_find_output(other, compared->output);
        riffle_digest_add(&result.digest, (uint64_t[]){i, twin != NULL}, sizeof(uint64_t[2]));
        if (!twin)
            note_divergence(&result, format_text("%s is missing", compared->output->name));
        else if (is_same_object(compared->output, twin))
            continue;
        else if (compared->type == TYPE_TEXT)
            compare_text(&result, comparison, compared, twin);
        else
            compare_binary(&result, compared, twin);
    }
    for (size_t i = 0; i < other->outputs.count; i++) {
        const run_output *output = &other->outputs.items[i];
        if (!run_find_output(comparison->reference, output)) {
            note_divergence(&result, format_text("%s appears, which the reference run lacks", output->name));
            riffle_digest_add(&result.digest, output->name, strlen(output->name));
            riffle_digest_add(&result.digest, &output->values, sizeof output->values);
        }
    }
    return result;
}
