/* A reference's text as blocks of whole lines. Where another text has the same bytes, both readers pass over a
 * block without parsing it, and take from here all that reading it would have told them. */
#ifndef RIFFLE_COMPARE_BLOCKS_H
#define RIFFLE_COMPARE_BLOCKS_H

#include "sweep/compare/walk.h"

typedef struct {
    name_id name;
    name_progress progress;
} block_change;

typedef struct {
    uint64_t offset, size; /* in bytes */
    uint64_t first_line, lines, first_token, tokens;
    bool has_marks; /* some line may have a timer, or is a progress line */
    /* As they are at its end: */
    naming_state naming;
    LIST(block_change) changes;
} text_block;

typedef LIST(text_block) text_blocks;

/* All zeros is the start of a text. */
typedef struct {
    text_blocks blocks;
    text_block open;
    uint64_t counts[FIRST_NAME + MOST_NAMES]; /* of each name's values, before the open block */
} block_recorder;

/* Call it after each line of a reader that has a tracker. */
void blocks_record(block_recorder *recorder, const marked_reader *reader);
void blocks_free(text_blocks *blocks);

/* Passes over the next block if both readers are at its start, and it is the same in both. Returns it, or NULL.
 * `next` starts at 0, and is the caller's to keep. */
const text_block *blocks_pass_same(const text_blocks *blocks, size_t *next, marked_reader *expected,
                                   marked_reader *found);

/* Reads two texts that are out of step, as after a line that only one has, and passes over the blocks that they
 * still share. The reference leads, so that each of its blocks can be sought in what lies ahead of the other.
 * The caller sets the first fields, and the rest start at zero. */
typedef struct {
    const text_blocks *blocks;
    walk_side expected, found;
    bool (*may_pass)(void *context, const text_block *block); /* is asked of each shared block */
    void *context;

    size_t next;
    int64_t shift;        /* by how many bytes the last shared block came later in the other text */
    uint64_t found_until; /* where the other text has the next block */
    bool was_sought, has_expected_ended, has_found_ended;
} block_chase;

/* Reads a line of either text, and returns its reader. NULL once both have ended. */
const marked_reader *blocks_chase(block_chase *chase);

#endif
