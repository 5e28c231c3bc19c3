/* The report's figures, as SVG that the caller frees. Each is NULL where the sweep has no data for it, or where
 * gnuplot fails. Only numbers and riffle's own words go into a script; a program's names stay in the captions.
 */
#ifndef RIFFLE_PLOTS_FIGURES_H
#define RIFFLE_PLOTS_FIGURES_H

#include <jansson.h>

typedef struct {
    const json_t *summary, *series;
    const char *problem; /* why some figure could not be drawn */
} figure_source;

/* In place of an accumulator's index: each run's largest difference from its reference run. */
#define FIGURE_NO_SUM ((size_t)-1)

char *figure_spread(figure_source *source, size_t sum);
char *figure_error_by_code(figure_source *source, size_t sum);

/* What was seen, the worst order found, and the bound. */
char *figure_worst_order(figure_source *source, size_t sum);

/* `site` is an index into the summary's orders. */
char *figure_codes(figure_source *source, size_t site);
char *figure_run_order(figure_source *source, size_t site);

#endif
