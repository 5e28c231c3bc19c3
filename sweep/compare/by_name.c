#include "sweep/compare/by_name.h"

#include <inttypes.h>
#include <stdlib.h>

#define VALUES_ROOM ((size_t)96 << 20)

typedef struct {
    value_origin origin;
    uint64_t index, line_number;
    uint32_t start, length; /* among the held letters */
    text_kind kind;
    bool is_timer;
} held_value;

typedef struct {
    LIST(held_value) values;
    uint64_t count; /* held or not */
    uint64_t bag;   /* the same for any order of those that are no timers */
} value_sequence;

enum { EXPECTED, FOUND, SIDES };

typedef struct {
    const output_pair *pair;
    value_sequence *sequences[SIDES]; /* for each name */
    LIST(char) letters;
    size_t used;
} named_values;

static void hold(named_values *held, value_sequence *sequence, held_value value, text_token token)
{
    sequence->count++;
    sequence->bag += value.is_timer ? 0 : text_hash(0, token);
    /* Lists grow by doubling. */
    held->used += 2 * (sizeof value + token.length);
    if (held->used > VALUES_ROOM)
        return;
    value.start = (uint32_t)held->letters.count;
    for (size_t i = 0; i < token.length; i++)
        LIST_ADD(held->letters, token.start[i]);
    LIST_ADD(sequence->values, value);
}

static void hold_line(named_values *held, uint32_t side, const marked_reader *reader)
{
    const text_line *line = &reader->lines.line;
    timer_mask mask;
    marks_fill_mask(&mask, reader->found, line, reader->ordinal);
    for (uint32_t term = 0; term < line->width; term++) {
        uint32_t place = line->terms[term];
        text_token token = line->tokens[place];
        value_origin origin = line->origins[place];
        if (origin.quantity != NAME_OF_WORDS)
            hold(held, &held->sequences[side][origin.quantity],
                 (held_value){origin, line->first_index + place, line->number, 0, (uint32_t)token.length,
                              token.kind, mask.terms[term]},
                 token);
    }
}

/* Until they fall out of step, each line of the one has its twin in the other. */
static void hold_rest(named_values *held, uint64_t first_index)
{
    const output_pair *pair = held->pair;
    marked_reader expected = difference_open_text(pair, pair->compared->output, true),
                  found = difference_open_text(pair, pair->twin, true);
    for (size_t block = 0;;) {
        if (blocks_pass_same(&pair->compared->blocks, &block, &expected, &found))
            continue;
        const text_line *a = walk_to_next_line(&expected, NULL), *b = walk_to_next_line(&found, NULL);
        if (!a && !b)
            break;
        if (a && a->first_index + a->count < first_index)
            continue;
        if (a)
            hold_line(held, EXPECTED, &expected);
        if (b)
            hold_line(held, FOUND, &found);
    }
    marked_close(&expected);
    marked_close(&found);
}

static text_token token_of(const named_values *held, const held_value *value)
{
    return (text_token){
        .kind = value->kind, .start = held->letters.items + value->start, .length = value->length};
}

static bool differs(const named_values *held, name_id name, size_t which)
{
    const held_value *a = &held->sequences[EXPECTED][name].values.items[which],
                     *b = &held->sequences[FOUND][name].values.items[which];
    return !a->is_timer && !text_are_same(token_of(held, a), token_of(held, b));
}

static bool has_any_difference(const named_values *held, name_id name)
{
    for (size_t i = 0; i < held->sequences[EXPECTED][name].values.count; i++)
        if (differs(held, name, i))
            return true;
    return false;
}

static bool is_whole(const named_values *held, name_id name)
{
    const value_sequence *a = &held->sequences[EXPECTED][name], *b = &held->sequences[FOUND][name];
    return a->count == b->count && a->values.count == a->count && b->values.count == b->count;
}

static bool is_reordered(const named_values *held, name_id name)
{
    return is_whole(held, name) && held->sequences[EXPECTED][name].bag == held->sequences[FOUND][name].bag &&
           has_any_difference(held, name);
}

static void compare_values(const named_values *held, name_id name, uint64_t first_index)
{
    const output_pair *pair = held->pair;
    const value_sequence *own = &held->sequences[EXPECTED][name], *other = &held->sequences[FOUND][name];
    for (size_t i = 0; i < own->values.count; i++) {
        const held_value *value = &own->values.items[i];
        if (value->index < first_index || !differs(held, name, i))
            continue;
        token_pair tokens = {.expected = token_of(held, value),
                             .found = token_of(held, &other->values.items[i]),
                             .index = value->index,
                             .line_number = value->line_number,
                             .origin = value->origin};
        if (echo_explains(pair->against->run, tokens.expected, pair->other, tokens.found))
            difference_tally_echo(pair, &tokens);
        else
            difference_tally_tokens(pair, &tokens);
    }
}

static void judge_name(const named_values *held, name_id name, uint64_t first_index)
{
    const output_pair *pair = held->pair;
    quantity_tally *tally = &pair->compared->quantities.items[name];
    uint64_t own = held->sequences[EXPECTED][name].count, other = held->sequences[FOUND][name].count;
    bool is_in_order = !is_reordered(held, name);
    char *detail = NULL;
    if (own != other)
        detail = format_text("%" PRIu64 " value%s became %" PRIu64, tally->length,
                             tally->length == 1 ? "" : "s", tally->length + other - own);
    else if (!is_whole(held, name))
        tally->is_partly_unread = true;
    else if (!is_in_order)
        detail = format_text("the same values come in another order");
    else if (is_reordered(held, tally->lead) && has_any_difference(held, name))
        detail = format_text("its lines come in another order, and its values differ too");
    else
        compare_values(held, name, first_index);
    if (detail)
        tally_note_divergence(tally, detail, pair->other->token, !is_in_order);
    free(detail);
}

void by_name_compare(const output_pair *pair, uint64_t first_index)
{
    const tally_list *quantities = &pair->compared->quantities;
    named_values held = {.pair = pair};
    for (uint32_t side = 0; side < SIDES; side++)
        held.sequences[side] = need(calloc(quantities->count, sizeof(value_sequence)));
    hold_rest(&held, first_index);
    for (name_id name = NAME_OF_OTHERS; name < quantities->count; name++)
        if (quantities->items[name].shown.values > 0)
            judge_name(&held, name, first_index);
    for (uint32_t side = 0; side < SIDES; side++) {
        for (size_t name = 0; name < quantities->count; name++)
            free(held.sequences[side][name].values.items);
        free(held.sequences[side]);
    }
    free(held.letters.items);
}
