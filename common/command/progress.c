#include "common/command/progress.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define SECONDS_BETWEEN_DRAWS 0.1
#define SECONDS_BETWEEN_LOG_LINES 60.0
#define SECONDS_BEFORE_ADVICE 10.0

void progress_begin(progress_line *line, const char *stage, uint32_t planned)
{
    progress_clear(line);
    double now = monotonic_seconds();
    *line = (progress_line){stage, .planned = planned, .began = now, .last_drawn = now};
}

void progress_clear(progress_line *line)
{
    if (line->is_on_screen)
        fputs("\r\033[K", stderr);
    line->is_on_screen = false;
}

void progress_end(progress_line *line)
{
    progress_clear(line);
    line->stage = NULL;
}

static char *describe(const progress_line *line, double now, double deadline)
{
    if (line->planned == 0)
        return format_text("%s, %.0f s so far", line->stage, now - line->began);
    char *text = format_text("%" PRIu32 "/%" PRIu32 " runs", line->done, line->planned), left[32];
    if (line->done == 0 || line->done >= line->planned || now >= deadline)
        return text;
    format_duration(left,
                    fmin(deadline - now, (now - line->began) / line->done * (line->planned - line->done)));
    append_text(&text, ", about %s left", left);
    return text;
}

void progress_draw(progress_line *line, double deadline)
{
    if (!line->stage)
        return;
    double now = monotonic_seconds();
    if (line->advice && now - line->began > SECONDS_BEFORE_ADVICE) {
        progress_clear(line);
        fprintf(stderr, "riffle: %s\n", line->advice);
        line->advice = NULL;
    }
    bool is_terminal = isatty(STDERR_FILENO);
    double pause = !is_terminal ? SECONDS_BETWEEN_LOG_LINES : line->is_on_screen ? SECONDS_BETWEEN_DRAWS : 0;
    if (now - line->last_drawn < pause || (!is_terminal && line->planned == 0))
        return;
    SCOPED char *text = describe(line, now, deadline);
    fprintf(stderr, is_terminal ? "\rriffle: %s\033[K" : "riffle: %s\n", text);
    line->last_drawn = now;
    line->is_on_screen = is_terminal;
}
