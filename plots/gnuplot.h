#ifndef RIFFLE_PLOTS_GNUPLOT_H
#define RIFFLE_PLOTS_GNUPLOT_H

#include <stddef.h>

/* Runs the script, and returns the <svg> element that it draws, for the caller to free. On failure returns NULL
 * and says why in *problem. */
char *gnuplot_draw(const char **problem, const char *script, size_t size);

#endif
