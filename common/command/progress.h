/* Tells the user how a long stage is getting on, on standard error. A terminal gets one line that rewrites
 * itself, and a log gets a line a minute where the number of runs is known. */
#ifndef RIFFLE_COMMAND_PROGRESS_H
#define RIFFLE_COMMAND_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros shows nothing. */
typedef struct {
    const char *stage;  /* NULL where nothing is shown */
    const char *advice; /* said once, if the stage lasts some seconds; may be NULL */
    uint32_t planned, done;
    double began, last_drawn;
    bool is_on_screen;
} progress_line;

/* `stage` stands in for the number of runs where that is not known, and `planned` is 0. */
void progress_begin(progress_line *line, const char *stage, uint32_t planned);
void progress_end(progress_line *line);

/* Call it often. No run starts after `deadline`, on monotonic_seconds. */
void progress_draw(progress_line *line, double deadline);

/* Makes room for a message. The next draw brings the line back. */
void progress_clear(progress_line *line);

#endif
