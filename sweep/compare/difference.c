#include "sweep/compare/difference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_SHOWN = 40 };

#define LARGE_ERROR 1e-3
#define NEAR_ZERO 1e-4

void difference_free(difference *result)
{
    free(result->example);
    free(result->first);
    free(result->first_line);
    free(result->gap);
    free(result->aside);
}

void difference_set_example(difference *result, verdict verdict, char *example)
{
    free(result->example);
    result->verdict = verdict;
    result->example = example;
}

void difference_note_divergence(difference *result, char *example)
{
    if (result->verdict < VERDICT_DIVERGES)
        difference_set_example(result, VERDICT_DIVERGES, example);
    else
        free(example);
}

void difference_note_gap(difference *result, char *gap)
{
    if (result->gap)
        free(gap);
    else
        result->gap = gap;
}

bool difference_note_value(const output_pair *pair, uint64_t index, number_error error, bool is_real)
{
    difference *result = pair->result;
    reference_output *compared = pair->compared;
    bit_set_add(&compared->differing, index);
    bool is_largest = error.relative > result->max_rel_error || result->verdict == VERDICT_REPRODUCIBLE;
    /* Printed numbers have no common scale, so there anything far below 1 counts as well. */
    double scale = compared->type == TYPE_TEXT ? fmax(1, compared->largest_real) : compared->largest_real;
    if (is_largest)
        result->is_near_zero =
            error.relative > LARGE_ERROR && error.expected_size + error.absolute < NEAR_ZERO * scale;
    /* What reads as a small change in a float may be a wrong count in a header. */
    bool is_guessed = compared->output->type == TYPE_UNSTATED && compared->type != TYPE_TEXT;
    if (is_guessed && is_real && !result->guessed)
        result->guessed = compared->output;
    result->exceeds_tolerance |=
        !is_real || is_guessed ||
        (error.relative > compared->allowed.relative && error.absolute > compared->allowed.absolute);
    result->max_abs_error = fmax(result->max_abs_error, error.absolute);
    result->max_rel_error = fmax(result->max_rel_error, error.relative);
    return result->verdict < VERDICT_DIVERGES && (is_largest || !is_real);
}

/* A long token is shown from shortly before the letter at `differs`. */
static char *show_token(text_token token, size_t differs)
{
    if (token.kind == TEXT_END || token.kind == TEXT_LINE_END)
        return format_text("the end of the %s", token.kind == TEXT_END ? "text" : "line");
    size_t start = differs >= LONGEST_SHOWN && differs <= token.length ? differs - LONGEST_SHOWN / 2 : 0;
    char *text = printable(token.start + start,
                           token.length - start < LONGEST_SHOWN ? token.length - start : LONGEST_SHOWN);
    char *shown = format_text(token.kind == TEXT_WORD ? "'%s%s'" : "%s%s", start ? "..." : "", text);
    free(text);
    return shown;
}

char *difference_describe(const output_pair *pair, const token_pair *tokens)
{
    text_token a = tokens->expected, b = tokens->found;
    size_t same = 0;
    while (same < a.length && same < b.length && a.start[same] == b.start[same])
        same++;
    char *before = show_token(a, same), *after = show_token(b, same);
    char *example = format_text("%s, line %" PRIu64 ": %s became %s", pair->compared->output->name,
                                tokens->line_number, before, after);
    free(before);
    free(after);
    return example;
}

void difference_digest_token(difference *result, const token_pair *tokens)
{
    text_token token = tokens->found;
    riffle_digest_add(&result->digest, (uint64_t[]){tokens->index, token.kind, token.length},
                      sizeof(uint64_t[3]));
    riffle_digest_add(&result->digest, token.start, token.length);
}

static void note_first(const output_pair *pair, const token_pair *tokens)
{
    if (pair->result->first)
        return;
    pair->result->first = difference_describe(pair, tokens);
    pair->result->first_line = tokens->line ? line_show(tokens->line, tokens->place) : NULL;
}

void difference_note_numbers(const output_pair *pair, const token_pair *tokens)
{
    text_token a = tokens->expected, b = tokens->found;
    bool is_real = text_are_reals(a, b) || bit_set_has(&pair->compared->real, tokens->index);
    note_first(pair, tokens);
    if (difference_note_value(pair, tokens->index, number_error_of_text(a, b), is_real))
        difference_set_example(pair->result, is_real ? VERDICT_DRIFTS : VERDICT_DIVERGES,
                               difference_describe(pair, tokens));
    difference_digest_token(pair->result, tokens);
}

void difference_note_tokens(const output_pair *pair, const token_pair *tokens)
{
    note_first(pair, tokens);
    difference_note_divergence(pair->result, difference_describe(pair, tokens));
}
