/* Any number of quantities in about ten lines, worst first, such as "13 digits: energy, pressure". */
#ifndef RIFFLE_PLOTS_OVERVIEW_H
#define RIFFLE_PLOTS_OVERVIEW_H

#include "sweep/model/phrase.h"
#include "sweep/model/quantity.h"

#include <stdio.h>

typedef struct {
    char label[24];   /* empty where the line goes on from the one before */
    verdict coloured; /* like this verdict */
    phrase text;
} overview_line;

/* The caller frees `items`. */
typedef LIST(overview_line) overview;

/* `has_tolerances` says that some were given, so that a drift with none exceeds it. */
overview overview_make(const quantity_list *quantities, bool has_tolerances);

/* As indented lines of plain text. The first frees them. */
void overview_print_lines(FILE *out, overview lines);
void overview_print(FILE *out, const quantity_list *quantities, bool has_tolerances);

#endif
