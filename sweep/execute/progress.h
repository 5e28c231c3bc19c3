/* One line on standard error that rewrites itself, where that is a terminal. */
#ifndef RIFFLE_EXECUTE_PROGRESS_H
#define RIFFLE_EXECUTE_PROGRESS_H

#include <stdint.h>

/* All zeros shows nothing. */
typedef struct {
    const char *stage; /* NULL where nothing is shown */
    uint32_t planned, done;
    double began, last_drawn;
} progress_line;

/* `stage` stands in for the number of runs where that is not known, and `planned` is 0. */
void progress_begin(progress_line *line, const char *stage, uint32_t planned);
void progress_draw(progress_line *line);
void progress_end(progress_line *line);

#endif
