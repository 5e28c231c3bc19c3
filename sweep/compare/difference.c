#include "sweep/compare/difference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_SHOWN = 40 };

void difference_free(difference *result)
{
    free(result->example);
    free(result->first);
    free(result->first_line);
    free(result->gap);
    free(result->aside);
}

marked_reader difference_open_text(const output_pair *pair, const run_output *output, bool with_origins)
{
    marked_reader reader = marked_open(pair->against->source, output, pair->marks);
    reader.tracker = with_origins ? tracker_make(&pair->compared->names) : NULL;
    return reader;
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

void difference_note_whole(const output_pair *pair, char *example)
{
    const tally_list *all = &pair->compared->quantities;
    bool has_values = LIST_FIND(each, *all, each->shown.values > 0);
    FOR_EACH(each, *all)
        if (pair->against->is_tallying && (has_values ? each->shown.values > 0 : each == all->items))
            tally_note_divergence(each, example, pair->other->token, false);
    difference_note_divergence(pair->result, example);
}

/* A value that differs, in a text or in a binary output. */
typedef struct {
    const token_pair *tokens; /* one of these two is NULL */
    const value_pair *values;
    uint64_t index;
    value_origin origin;
    number_error error;
    bool is_real, is_guessed;
} differing_value;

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

static value_change show_tokens(const run_output *output, const token_pair *tokens)
{
    /* A reader made this text, as of a table's column, so its lines are not those of the user's file. */
    bool has_rows = output->member && *output->member && output->type == TYPE_TEXT;
    text_token a = tokens->expected, b = tokens->found;
    size_t same = 0;
    while (same < a.length && same < b.length && a.start[same] == b.start[same])
        same++;
    return (value_change){format_text("%s %" PRIu64, has_rows ? "row" : "line", tokens->line_number),
                          show_token(a, same), show_token(b, same), NAN, NAN};
}

static char *show_index(uint64_t index, const array_shape *shape)
{
    char text[MOST_EXTENTS * sizeof ", 18446744073709551615"] = "", *end = text;
    uint64_t places[MOST_EXTENTS];
    for (uint32_t i = shape->rank; i-- > 1;) {
        places[i] = shape->extents[i] ? index % shape->extents[i] : 0;
        index /= shape->extents[i] ? shape->extents[i] : 1;
    }
    for (uint32_t i = 1; i < shape->rank; i++)
        end += sprintf(end, ", %" PRIu64, places[i]);
    return format_text("[%" PRIu64 "%s]", index, text);
}

static char *show_letter(long double code)
{
    return show_token((text_token){.kind = TEXT_WORD, .start = &(char){(char)code}, .length = 1}, 0);
}

static char *show_place(const reference_output *compared, const value_pair *values)
{
    if (!values->inferred || inferred_value_is_element(values->inferred, compared->type))
        return show_index(values->index, &compared->output->shape);
    return format_text("[byte %" PRIu64 ", inferred to be %s]", values->inferred->offset,
                       values->inferred->encoding->name);
}

static value_change show_values(const output_pair *pair, const value_pair *values)
{
    if (values->inferred && values->inferred->encoding == &encodings[AS_TEXT])
        return (value_change){show_place(pair->compared, values), show_letter(values->expected),
                              show_letter(values->found), NAN, NAN};
    int32_t digits = value_type_digits(values->type);
    return (value_change){show_place(pair->compared, values), format_text("%.*Lg", digits, values->expected),
                          format_text("%.*Lg", digits, values->found), NAN, NAN};
}

static value_change show(const output_pair *pair, const differing_value *value)
{
    return value->values ? show_values(pair, value->values)
                         : show_tokens(pair->compared->output, value->tokens);
}

/* With the output's name, or else for the list of its quantities. */
static char *describe(const output_pair *pair, const differing_value *value, bool with_output)
{
    value_change shown = show(pair, value);
    char *text =
        format_text("%s%s%s: %s became %s", with_output ? run_output_label(pair->compared->output) : "",
                    with_output && value->tokens ? ", " : "", shown.place, shown.expected, shown.found);
    value_change_free(&shown);
    return text;
}

char *difference_describe(const output_pair *pair, const token_pair *tokens)
{
    return describe(pair, &(differing_value){.tokens = tokens}, true);
}

static quantity_tally *tally_of(const output_pair *pair, value_origin origin)
{
    return &pair->compared->quantities.items[origin.quantity];
}

static void keep_change(const output_pair *pair, quantity *of, const differing_value *value)
{
    value_change shown = show(pair, value);
    shown.abs_error = value->error.absolute;
    shown.rel_error = value->error.relative;
    if (value->tokens && of->axis && isfinite(value->origin.step)) {
        char *line = shown.place;
        shown.place = format_text("%s, %s %.12g", line, of->axis, value->origin.step);
        free(line);
    }
    LIST_ADD(of->changes, shown);
}

static bool exceeds_tolerance(const output_pair *pair, const differing_value *value)
{
    tolerances allowed = tally_of(pair, value->origin)->shown.allowed;
    return !value->is_real || value->is_guessed ||
           (value->error.relative > allowed.relative && value->error.absolute > allowed.absolute);
}

static void tally_value(const output_pair *pair, const differing_value *value)
{
    quantity_tally *tally = tally_of(pair, value->origin);
    if (!pair->against->is_tallying)
        return;
    /* The reference may show few digits only because its value is round, as 0.5 is under %.17g. */
    uint32_t digits = value->tokens && value->is_real ? number_digits(value->tokens->found) : 0;
    tally->shown.shown_digits = digits > tally->shown.shown_digits ? digits : tally->shown.shown_digits;
    if (tally->shown.changes.count < pair->against->most_changes)
        keep_change(pair, &tally->shown, value);
    if (tally_note_value(tally, value->origin, value->error, value->is_real, exceeds_tolerance(pair, value)))
        tally_describe_value(tally, value->is_real ? VERDICT_DRIFTS : VERDICT_DIVERGES,
                             describe(pair, value, false), pair->other->token);
}

static void note_value(const output_pair *pair, const differing_value *value)
{
    difference *result = pair->result;
    number_error error = value->error;
    bit_set_add(&pair->compared->differing, value->index);
    tally_value(pair, value);
    bool exceeds = exceeds_tolerance(pair, value);
    bool is_largest = exceeds != result->exceeds_tolerance
                          ? exceeds
                          : error.relative > result->example_error || result->verdict == VERDICT_REPRODUCIBLE;
    result->example_error = is_largest ? error.relative : result->example_error;
    if (value->is_guessed && value->is_real && !result->guessed)
        result->guessed = pair->compared->output;
    result->exceeds_tolerance |= exceeds;
    result->max_abs_error = fmax(result->max_abs_error, error.absolute);
    result->max_rel_error = fmax(result->max_rel_error, error.relative);
    if (result->verdict < VERDICT_DIVERGES && (is_largest || !value->is_real))
        difference_set_example(result, value->is_real ? VERDICT_DRIFTS : VERDICT_DIVERGES,
                               describe(pair, value, true));
}

void difference_note_values(const output_pair *pair, const value_pair *values)
{
    /* What reads as a small change in a float may be a wrong count in a header, so a guess passes nothing. */
    differing_value value = {.values = values,
                             .index = values->index,
                             .origin = {.position = values->index, .step = (double)values->index},
                             .error = values->inferred ? values->inferred->error
                                                       : number_error_of(values->expected, values->found),
                             .is_real = value_type_is_float(values->type),
                             .is_guessed = values->inferred && values->type != pair->compared->stated_type};
    if (!pair->result->first)
        pair->result->first = describe(pair, &value, true);
    note_value(pair, &value);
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

static differing_value measure_tokens(const output_pair *pair, const token_pair *tokens)
{
    text_token a = tokens->expected, b = tokens->found;
    differing_value value = {
        .tokens = tokens, .index = tokens->index, .origin = tokens->origin, .error = {NAN, NAN, NAN}};
    if (text_is_number(a) && text_is_number(b)) {
        value.error = number_error_of_text(a, b);
        value.is_real = text_are_reals(a, b) || bit_set_has(&pair->compared->real, tokens->index);
    }
    return value;
}

void difference_note_numbers(const output_pair *pair, const token_pair *tokens)
{
    differing_value value = measure_tokens(pair, tokens);
    note_first(pair, tokens);
    note_value(pair, &value);
    difference_digest_token(pair->result, tokens);
}

void difference_note_tokens(const output_pair *pair, const token_pair *tokens)
{
    note_first(pair, tokens);
    difference_note_divergence(pair->result, difference_describe(pair, tokens));
}

void difference_tally_tokens(const output_pair *pair, const token_pair *tokens)
{
    differing_value value = measure_tokens(pair, tokens);
    tally_value(pair, &value);
}

void difference_tally_echo(const output_pair *pair, const token_pair *tokens)
{
    if (pair->against->is_tallying && tokens->origin.quantity != NAME_OF_WORDS)
        bit_set_add(&tally_of(pair, tokens->origin)->echoes, tokens->origin.position);
}
