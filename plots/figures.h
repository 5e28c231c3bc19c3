/* The figures of runs, sums and orders, as SVG that the caller frees. Each is NULL where the sweep has no data
 * for it, or where gnuplot fails. */
#ifndef RIFFLE_PLOTS_FIGURES_H
#define RIFFLE_PLOTS_FIGURES_H

#include "plots/script.h"

/* Where `sum` is NULL, these two show each run's largest difference from its reference run. */
char *figure_spread(figure_source *source, const sum_summary *sum);
char *figure_error_by_code(figure_source *source, const sum_summary *sum);

/* What was seen, the worst order found, and the bound. */
char *figure_worst_order(figure_source *source, const sum_summary *sum);

char *figure_codes(figure_source *source, const order_summary *site);
char *figure_run_order(figure_source *source, const order_summary *site);

#endif
