/* Gives every run the same standard input. A file is opened afresh. A pipe is kept as it arrives and fed to
 * each run, so one that never closes holds nothing up. A terminal is given to no run. */
#ifndef RIFFLE_EXECUTE_INPUT_H
#define RIFFLE_EXECUTE_INPUT_H

#include <poll.h>
#include <stdint.h>

typedef struct {
    int runs_end; /* for the run's standard input; the caller closes it */
    int own_end;  /* -1 where there is nothing to feed */
    uint64_t fed;
} input_feed;

/* Call once, with the store open. */
void input_take_charge(void);

input_feed input_open(void);

/* Call once, for Slurm's tasks. Returns the path of the file to give them, which the caller frees. A pipe is
 * passed on as it arrives instead, to each task that calls input_follow_shared. */
char *input_share(void);
void input_follow_shared(void);

/* Passes on what it can without waiting, and returns what to wait for next. */
struct pollfd input_pump(input_feed *feed);
void input_close(input_feed *feed);

#endif
