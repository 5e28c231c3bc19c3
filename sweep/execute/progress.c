#include "sweep/execute/progress.h"

#include "common/base/text.h"
#include "common/command/failure.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define SECONDS_BETWEEN_DRAWS 0.1

static pthread_mutex_t drawing = PTHREAD_MUTEX_INITIALIZER;
static bool is_shown;
static uint32_t runs_planned;
static _Atomic uint32_t runs_done;
static double began, last_drawn;

void progress_begin(uint32_t total)
{
    if (began == 0)
        on_failure(progress_end);
    is_shown = isatty(STDERR_FILENO);
    runs_planned = total;
    runs_done = 0;
    began = monotonic_seconds();
    last_drawn = 0;
}

void progress_add_run(void)
{
    runs_done++;
    progress_tick();
}

void progress_tick(void)
{
    pthread_mutex_lock(&drawing);
    double now = monotonic_seconds();
    if (is_shown && now - last_drawn >= SECONDS_BETWEEN_DRAWS) {
        last_drawn = now;
        uint32_t done = runs_done;
        char left[32] = "";
        if (done > 0 && done < runs_planned)
            format_duration(left, (now - began) / done * (runs_planned - done));
        if (runs_planned == 0)
            fprintf(stderr, "\rriffle: the first runs, %.0f s so far\033[K", now - began);
        else
            fprintf(stderr, "\rriffle: %" PRIu32 "/%" PRIu32 " runs%s%s%s\033[K", done, runs_planned,
                    *left ? ", about " : "", left, *left ? " left" : "");
    }
    pthread_mutex_unlock(&drawing);
}

void progress_end(void)
{
    pthread_mutex_lock(&drawing);
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
    pthread_mutex_unlock(&drawing);
}
