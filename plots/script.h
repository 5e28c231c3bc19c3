/* Builds a gnuplot script. Only numbers and riffle's own words go into one. A program's name is written as a
 * stand-in, and takes its place in the finished drawing. */
#ifndef RIFFLE_PLOTS_SCRIPT_H
#define RIFFLE_PLOTS_SCRIPT_H

#include "plots/gnuplot.h"
#include "sweep/model/phrase.h"
#include "sweep/model/summary.h"

#include <stdio.h>

typedef struct {
    const sweep_summary *summary;
    gnuplot_session gnuplot;
} figure_source;

typedef struct {
    FILE *out;
    char *text;
    size_t size, points;
    double lowest, highest; /* of the errors */
    string_list names;
} script;

void script_begin(script *drawn);

/* Its stand-in, in quotes. */
phrase script_name(script *drawn, const char *name);

/* Counts a point of a logarithmic axis. False where it has no place on one. */
bool script_add_magnitude(script *drawn, double magnitude);

/* Sets `low` and `high` to the powers of ten around those points. */
void script_set_decades(script *drawn);

/* The SVG, which the caller frees. NULL where it has no points, or where gnuplot fails. */
char *script_finish(script *drawn, figure_source *source, const char *plot);

#endif
