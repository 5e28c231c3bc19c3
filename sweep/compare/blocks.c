#include "sweep/compare/blocks.h"

#include <stdlib.h>

/* A block's record takes well under 1% of its size, unless the text has thousands of names. */
enum { SMALLEST_BLOCK = 1 << 15, BYTES_FOR_EACH_NAME = 128 };

/* In bytes. After a longer stretch that only one text has, the rest of both is parsed. */
enum { MOST_SHIFT = 1 << 17 };

void blocks_record(block_recorder *recorder, const marked_reader *reader)
{
    const text_reader *text = &reader->lines.tokens;
    const origin_tracker *tracker = reader->tracker;
    size_t names = tracker->names->book.names.count;
    text_block *open = &recorder->open;
    open->has_marks |= reader->found && (reader->found->moved || reader->found->is_progress);
    open->size = text_offset(text) - open->offset;
    if (open->size < SMALLEST_BLOCK + names * BYTES_FOR_EACH_NAME || !text_is_between_lines(text))
        return;
    open->lines = text->line - open->first_line;
    open->tokens = reader->lines.line.first_index + reader->lines.line.count - open->first_token;
    open->naming = naming_state_copy(&tracker->naming->state);
    for (size_t name = 0; name < names; name++) {
        if (tracker->progress[name].count != recorder->counts[name])
            LIST_ADD(open->changes, (block_change){(name_id)name, tracker->progress[name]});
        recorder->counts[name] = tracker->progress[name].count;
    }
    LIST_ADD(recorder->blocks, *open);
    *open = (text_block){
        .offset = text_offset(text), .first_line = text->line, .first_token = open->first_token + open->tokens};
}

void blocks_free(text_blocks *blocks)
{
    FOR_EACH(each, *blocks) {
        naming_state_free(&each->naming);
        free(each->changes.items);
    }
    free(blocks->items);
}

static void pass(marked_reader *reader, const text_block *block)
{
    lines_pass(&reader->lines, block->size, block->lines, block->tokens);
    if (!reader->tracker)
        return;
    naming_state_free(&reader->tracker->naming->state);
    reader->tracker->naming->state = naming_state_copy(&block->naming);
    FOR_EACH(change, block->changes)
        reader->tracker->progress[change->name] = change->progress;
}

/* The block that the reference's reader is at the start of, if it may be passed over; else NULL. */
static const text_block *find_block_ahead(const text_blocks *blocks, size_t *next,
                                          const marked_reader *expected, const marked_reader *found)
{
    const text_reader *text = &expected->lines.tokens;
    while (*next < blocks->count && blocks->items[*next].offset < text_offset(text))
        ++*next;
    if (*next == blocks->count)
        return NULL;
    const text_block *block = &blocks->items[*next];
    bool is_at_start = block->offset == text_offset(text) && text_is_between_lines(text) &&
                       text_is_between_lines(&found->lines.tokens);
    return is_at_start && block->size <= TEXT_MOST_AHEAD && !(block->has_marks && expected->known > 0) ? block
                                                                                                       : NULL;
}

static bool is_shared(const text_block *block, marked_reader *expected, marked_reader *found)
{
    text_token own = text_look_ahead(&expected->lines.tokens, block->size);
    return own.length == block->size && text_are_same(own, text_look_ahead(&found->lines.tokens, block->size));
}

const text_block *blocks_pass_same(const text_blocks *blocks, size_t *next, marked_reader *expected,
                                   marked_reader *found)
{
    const text_block *block = find_block_ahead(blocks, next, expected, found);
    if (!block || !is_shared(block, expected, found))
        return NULL;
    pass(expected, block);
    pass(found, block);
    return block;
}

static int64_t measure_lag(const block_chase *chase)
{
    return (int64_t)text_offset(&chase->expected.reader->lines.tokens) + chase->shift -
           (int64_t)text_offset(&chase->found.reader->lines.tokens);
}

/* A text may repeat itself, so the place that the last shift suggests comes first. */
static void seek_block(block_chase *chase, const text_block *block)
{
    text_reader *other = &chase->found.reader->lines.tokens;
    size_t lag = measure_lag(chase) > 0 ? (size_t)measure_lag(chase) : 0,
           reach = lag + block->size + MOST_SHIFT;
    text_token own = text_look_ahead(&chase->expected.reader->lines.tokens, block->size),
               ahead = text_look_ahead(other, reach < TEXT_MOST_AHEAD ? reach : TEXT_MOST_AHEAD);
    bool is_in_place =
        lag + own.length <= ahead.length && memcmp(ahead.start + lag, own.start, own.length) == 0;
    const char *start =
        is_in_place ? ahead.start + lag : memmem(ahead.start, ahead.length, own.start, own.length);
    chase->found_until = start ? text_offset(other) + (uint64_t)(start - ahead.start) : 0;
}

static void pass_shared_blocks(block_chase *chase)
{
    marked_reader *expected = chase->expected.reader, *found = chase->found.reader;
    for (const text_block *block; text_offset(&found->lines.tokens) >= chase->found_until &&
                                  (block = find_block_ahead(chase->blocks, &chase->next, expected, found));) {
        if (!chase->was_sought) {
            seek_block(chase, block);
            chase->was_sought = true;
            continue;
        }
        if (!is_shared(block, expected, found) || !chase->may_pass(chase->context, block))
            return;
        chase->shift -= measure_lag(chase);
        chase->was_sought = false;
        pass(expected, block);
        pass(found, block);
    }
}

const marked_reader *blocks_chase(block_chase *chase)
{
    while (!chase->has_expected_ended || !chase->has_found_ended) {
        pass_shared_blocks(chase);
        bool must_follow = text_offset(&chase->found.reader->lines.tokens) < chase->found_until ||
                           measure_lag(chase) > MOST_SHIFT;
        bool follows = !chase->has_found_ended && (must_follow || chase->has_expected_ended);
        walk_side *side = follows ? &chase->found : &chase->expected;
        chase->was_sought &= follows;
        if (walk_to_next_line(side->reader, side->progress))
            return side->reader;
        *(follows ? &chase->has_found_ended : &chase->has_expected_ended) = true;
    }
    return NULL;
}
