/* Saves all that a launch may write, and puts it back. Use these between riffle_own_work_begin and _end.
 * They work in the launch's own stream, since each wait costs milliseconds on a GPU that is shared. */
#ifndef RIFFLE_LEVERS_SNAPSHOTS_H
#define RIFFLE_LEVERS_SNAPSHOTS_H

#include "interposer/preload/cuda/launches.h"
#include "interposer/preload/cuda/levers/own_kernels.h"

enum { RIFFLE_PIECE_SIZE = 1 << 16 };

typedef struct {
    const riffle_own_kernels *kernels;
    void *stream;
    uint64_t room; /* on the GPU: digests and pieces, once for all and once for a batch, and then the copies */
    riffle_piece *pieces;
    size_t count;
    size_t result_count;     /* the first pieces; the others are the macros' own memory */
    riffle_changes *changes; /* of each piece, as of the last restoring */
} riffle_snapshot;

/* Waits for all work in the context. Returns NULL, or why there is no snapshot. It may leave out the program's
 * pinned memory. */
const char *riffle_snapshot_take(riffle_snapshot *snapshot, const riffle_driver_launch *launch,
                                 bool spares_pinned);

/* Waits for the stream, and digests what it undoes. False where the GPU has faulted. */
bool riffle_snapshot_restore(riffle_snapshot *snapshot, riffle_changes *total);

/* The same, but it undoes nothing, and uses the snapshot up. */
bool riffle_snapshot_digest(riffle_snapshot *snapshot, riffle_changes *total);

/* Makes the launch that many times more, up to RIFFLE_MOST_REPEATS, with no wait between. The first of them run
 * in a crowd, for `crowded_nanoseconds`. It restores and digests only the pieces that the last restoring found
 * changed, so restore the rest in the end. `other` starts as a copy of the snapshot's changes, and gets those
 * of a launch that made others, if any did. False where the driver refused. */
bool riffle_snapshot_repeat(riffle_changes *other, const riffle_snapshot *snapshot,
                            const riffle_driver_launch *launch, uint32_t times, int64_t crowded_nanoseconds);

void riffle_snapshot_free(riffle_snapshot *snapshot);

/* Waiting for the whole context would spoil a capture. Needs no lock. */
void riffle_snapshots_note_captures(int32_t change);

#endif
