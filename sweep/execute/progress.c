#include "sweep/execute/progress.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define SECONDS_BETWEEN_DRAWS 0.1

void progress_begin(progress_line *line, const char *stage, uint32_t planned)
{
    *line = (progress_line){isatty(STDERR_FILENO) ? stage : NULL, planned, .began = monotonic_seconds()};
}

void progress_draw(progress_line *line)
{
    double now = monotonic_seconds();
    if (!line->stage || now - line->last_drawn < SECONDS_BETWEEN_DRAWS)
        return;
    line->last_drawn = now;
    char left[32] = "";
    if (line->done > 0 && line->done < line->planned)
        format_duration(left, (now - line->began) / line->done * (line->planned - line->done));
    if (line->planned == 0)
        fprintf(stderr, "\rriffle: %s, %.0f s so far\033[K", line->stage, now - line->began);
    else
        fprintf(stderr, "\rriffle: %" PRIu32 "/%" PRIu32 " runs%s%s%s\033[K", line->done, line->planned,
                *left ? ", about " : "", left, *left ? " left" : "");
}

void progress_end(progress_line *line)
{
    if (line->stage)
        fputs("\r\033[K", stderr);
    line->stage = NULL;
}
