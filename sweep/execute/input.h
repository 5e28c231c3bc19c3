/* Gives every run the same standard input. A file is opened afresh. A pipe is kept as it arrives and fed to
 * each run, so one that never closes holds nothing up. A terminal is given to no run. */
#ifndef RIFFLE_EXECUTE_INPUT_H
#define RIFFLE_EXECUTE_INPUT_H

#include "sweep/store/objects.h"

#include <poll.h>

/* Several threads may feed from one at once. Its failures are kept in the store. */
typedef struct {
    sweep_store *store;
    off_t file_offset;   /* negative unless it is a file */
    char *path;          /* of the copy of a pipe, or of a file that is shared; or NULL */
    bool follows_shared; /* it is what the submitter of a Slurm task passes on */
    pthread_mutex_t lock;
    int copy; /* of a pipe, so far; or -1 */
    uint64_t copied;
    bool has_ended;
} input_source;

typedef struct {
    input_source *source;
    int runs_end; /* for the run's standard input; the caller closes it */
    int own_end;  /* -1 where there is nothing to feed */
    uint64_t fed;
} input_feed;

input_source input_source_open(sweep_store *store);
void input_source_close(input_source *source);

/* For Slurm's tasks: returns the path of the file to give them. A pipe is passed on instead, by input_relay,
 * to each task that calls input_follow_shared. */
const char *input_share(input_source *source);
void input_follow_shared(input_source *source);

/* Passes on what arrives within that time. */
void input_relay(input_source *source, int32_t milliseconds);

input_feed input_open(input_source *source);

/* Passes on what it can without waiting, and returns what to wait for next. */
struct pollfd input_pump(input_feed *feed);
void input_close(input_feed *feed);

#endif
