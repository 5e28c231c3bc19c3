/* The texts are read twice: to count each quantity's values, and then to compare those that are as many in
 * both. A value is held only until its twin comes, so memory grows with how far the texts are out of step. */
#include "sweep/compare/by_name.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_WAITING = 1 << 20 };

typedef enum { EXPECTED, FOUND, SIDES } side;

typedef struct {
    value_origin origin;
    uint64_t index, line_number;
    text_token token;
    bool is_timer;
} named_value;

typedef struct {
    uint64_t counts[SIDES];
    int64_t lead;              /* of the reference, in values, during one reading */
    uint64_t bags[SIDES];      /* the same for any order of the values that are no timers */
    uint64_t sequences[SIDES]; /* the same only for the same order */
    bool has_result;           /* some value of the reference is not its team size or one of its ids */
    bool is_compared;
    LIST(named_value) waiting; /* of the side that is ahead. They own their letters */
    size_t next;
    side ahead;
} value_stream;

typedef struct {
    const output_pair *pair;
    uint64_t first_index;
    value_stream *streams; /* for each name */
    size_t waiting;
} comparison;

typedef void value_visitor(comparison *state, side of, const named_value *value);

static void visit_line(comparison *state, side of, const marked_reader *reader, value_visitor *visit)
{
    const text_line *line = &reader->lines.line;
    timer_mask mask;
    marks_fill_mask(&mask, reader->found, line, reader->ordinal);
    for (uint32_t term = 0; term < line->width; term++) {
        uint32_t place = line->terms[term];
        if (line->origins[place].quantity == NAME_OF_WORDS)
            continue;
        state->streams[line->origins[place].quantity].lead += of == EXPECTED ? 1 : -1;
        visit(state, of,
              &(named_value){line->origins[place], line->first_index + place, line->number, line->tokens[place],
                             mask.terms[term]});
    }
}

/* Only where both texts have had as many of its values does a block hold twins. Values with no name
 * are not held to that, since most lines that come and go have some. */
static bool keeps_pairs(void *context, const text_block *block)
{
    const comparison *state = context;
    FOR_EACH(change, block->changes)
        if (change->name >= FIRST_NAME && state->streams[change->name].lead != 0)
            return false;
    return true;
}

static void visit_values(comparison *state, value_visitor *visit)
{
    const output_pair *pair = state->pair;
    marked_reader expected = difference_open_text(pair, pair->compared->output, true),
                  found = difference_open_text(pair, pair->twin, true);
    for (size_t name = 0; name < pair->compared->quantities.count; name++)
        state->streams[name].lead = 0;
    block_chase chase = {.blocks = &pair->compared->blocks,
                         .expected.reader = &expected,
                         .found.reader = &found,
                         .may_pass = keeps_pairs,
                         .context = state};
    for (const marked_reader *reader; (reader = blocks_chase(&chase));)
        visit_line(state, reader == &expected ? EXPECTED : FOUND, reader, visit);
    marked_close(&expected);
    marked_close(&found);
}

static void count_value(comparison *state, side of, const named_value *value)
{
    value_stream *stream = &state->streams[value->origin.quantity];
    stream->counts[of]++;
    if (value->is_timer)
        return;
    stream->has_result |=
        of == EXPECTED && !reference_may_be_echo(state->pair->against, state->pair->compared, value->token);
    stream->bags[of] += text_hash(0, value->token);
    stream->sequences[of] = text_hash(stream->sequences[of], value->token);
}

static void compare_twins(const comparison *state, const named_value *expected, const named_value *found)
{
    const output_pair *pair = state->pair;
    if (expected->index < state->first_index || expected->is_timer ||
        text_are_same(expected->token, found->token))
        return;
    token_pair tokens = {.expected = expected->token,
                         .found = found->token,
                         .index = expected->index,
                         .line_number = expected->line_number,
                         .origin = expected->origin};
    if (echo_explains(pair->against->run, tokens.expected, pair->other, tokens.found))
        difference_tally_echo(pair, &tokens);
    else
        difference_tally_tokens(pair, &tokens);
}

static void drop_first(comparison *state, value_stream *stream)
{
    free((char *)stream->waiting.items[stream->next++].token.start);
    state->waiting--;
    size_t left = stream->waiting.count - stream->next;
    if (left > stream->next)
        return;
    memmove(stream->waiting.items, stream->waiting.items + stream->next, left * sizeof(named_value));
    stream->waiting.count = left;
    stream->next = 0;
}

static void compare_value(comparison *state, side of, const named_value *value)
{
    value_stream *stream = &state->streams[value->origin.quantity];
    if (!stream->is_compared)
        return;
    if (stream->waiting.count > 0 && stream->ahead != of) {
        const named_value *twin = &stream->waiting.items[stream->next];
        compare_twins(state, of == EXPECTED ? value : twin, of == EXPECTED ? twin : value);
        drop_first(state, stream);
    } else if (state->waiting < MOST_WAITING) {
        named_value held = *value;
        held.token.start = format_text("%.*s", (int32_t)value->token.length, value->token.start);
        LIST_ADD(stream->waiting, held);
        stream->ahead = of;
        state->waiting++;
    } else {
        stream->is_compared = false;
        state->pair->compared->quantities.items[value->origin.quantity].is_partly_unread = true;
    }
}

static bool differs(const value_stream *stream)
{
    return stream->sequences[EXPECTED] != stream->sequences[FOUND];
}

static bool is_reordered(const value_stream *stream)
{
    return stream->bags[EXPECTED] == stream->bags[FOUND] && differs(stream);
}

/* Why its values cannot be compared one by one, or NULL. The caller frees it. */
static char *describe_mismatch(const comparison *state, name_id name)
{
    const quantity_tally *tally = &state->pair->compared->quantities.items[name];
    const value_stream *stream = &state->streams[name];
    uint64_t own = stream->counts[EXPECTED], other = stream->counts[FOUND];
    if (own != other)
        return format_text("%" PRIu64 " value%s became %" PRIu64, tally->length, tally->length == 1 ? "" : "s",
                           tally->length + other - own);
    if (is_reordered(stream))
        return format_text("the same values come in another order");
    if (is_reordered(&state->streams[tally->lead]) && differs(stream))
        return format_text("its lines come in another order, and its values differ too");
    return NULL;
}

void by_name_compare(const output_pair *pair, uint64_t first_index, const bit_set *changed)
{
    const tally_list *quantities = &pair->compared->quantities;
    comparison state = {pair, first_index, .streams = need(calloc(quantities->count, sizeof(value_stream)))};
    visit_values(&state, count_value);
    bool is_any_compared = false;
    for (name_id name = NAME_OF_OTHERS; name < quantities->count; name++) {
        quantity_tally *tally = &quantities->items[name];
        if (tally->shown.values == 0 || bit_set_has(changed, name))
            continue;
        const value_stream *stream = &state.streams[name];
        /* A message about the thread count, or about a timer, may have other words in another run. */
        if (!stream->has_result && stream->counts[EXPECTED] > stream->counts[FOUND]) {
            tally->is_partly_unread = true;
            continue;
        }
        char *mismatch = describe_mismatch(&state, name);
        if (mismatch) {
            tally_describe(tally, VERDICT_DIVERGES, mismatch, pair->other->token);
            tally->shown.is_reordered = is_reordered(&state.streams[name]);
        } else {
            is_any_compared |= state.streams[name].is_compared = differs(&state.streams[name]);
        }
    }
    if (is_any_compared && first_index != UINT64_MAX)
        visit_values(&state, compare_value);
    for (value_stream *stream = state.streams; stream < state.streams + quantities->count; stream++) {
        while (stream->waiting.count > 0)
            drop_first(&state, stream);
        free(stream->waiting.items);
    }
    free(state.streams);
}
