#ifndef RIFFLE_PLOTS_GNUPLOT_H
#define RIFFLE_PLOTS_GNUPLOT_H

#include <stddef.h>
#include <stdint.h>

/* A figure takes a few hundredths of a second. */
enum { GNUPLOT_SECONDS = 10 };

/* The calls for one report. */
typedef struct {
    double seconds; /* that each may take */
    uint32_t hangs;
    const char *problem; /* why some figure could not be drawn */
} gnuplot_session;

/* Runs the script, and returns the <svg> element that it draws, for the caller to free. On failure returns NULL
 * and says why in the session. */
char *gnuplot_draw(gnuplot_session *session, const char *script, size_t size);

#endif
