/* The report's figures, as SVG that the caller frees. Each is NULL where the sweep has no data for it, or where
 * gnuplot fails. Only numbers and riffle's own words go into a script; a program's names stay in the captions.
 */
#ifndef RIFFLE_PLOTS_FIGURES_H
#define RIFFLE_PLOTS_FIGURES_H

#include "sweep/model/summary.h"

typedef struct {
    const sweep_summary *summary;
    const char *problem; /* why some figure could not be drawn */
} figure_source;

/* Where `sum` is NULL, these two show each run's largest difference from its reference run. */
char *figure_spread(figure_source *source, const sum_summary *sum);
char *figure_error_by_code(figure_source *source, const sum_summary *sum);

/* What was seen, the worst order found, and the bound. */
char *figure_worst_order(figure_source *source, const sum_summary *sum);

char *figure_codes(figure_source *source, const order_summary *site);
char *figure_run_order(figure_source *source, const order_summary *site);

#endif
