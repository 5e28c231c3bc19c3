#include "sweep/compare/blocks.h"

#include <stdlib.h>

/* A block's record takes well under 1% of its size, unless the text has thousands of names. */
enum { SMALLEST_BLOCK = 1 << 15, BYTES_FOR_EACH_NAME = 128 };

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
    for (name_id name = 0; name < names; name++) {
        if (tracker->progress[name].count != recorder->counts[name])
            LIST_ADD(open->changes, (block_change){name, tracker->progress[name]});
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

const text_block *blocks_pass_same(const text_blocks *blocks, size_t *next, marked_reader *expected,
                                   marked_reader *found)
{
    text_reader *a = &expected->lines.tokens, *b = &found->lines.tokens;
    while (*next < blocks->count && blocks->items[*next].offset < text_offset(a))
        ++*next;
    if (*next == blocks->count)
        return NULL;
    const text_block *block = &blocks->items[*next];
    if (block->offset != text_offset(a) || !text_is_between_lines(a) || !text_is_between_lines(b) ||
        block->size > TEXT_MOST_AHEAD || (block->has_marks && expected->known > 0))
        return NULL;
    text_token own = text_look_ahead(a, block->size);
    if (own.length != block->size || !text_are_same(own, text_look_ahead(b, block->size)))
        return NULL;
    pass(expected, block);
    pass(found, block);
    return block;
}
