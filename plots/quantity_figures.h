/* The figures of quantities, as SVG that the caller frees. Each is NULL where there is nothing to draw. */
#ifndef RIFFLE_PLOTS_QUANTITY_FIGURES_H
#define RIFFLE_PLOTS_QUANTITY_FIGURES_H

#include "plots/script.h"

/* A named bar for each quantity, or for each that moves; past that, a point for each. */
char *figure_digits(figure_source *source, bool *has_names);

/* The error along each plotted series that has the same axis as `first`. */
char *figure_series(figure_source *source, const quantity *first);

/* Where in it the values differ. */
char *figure_array(figure_source *source, const quantity *array);

#endif
