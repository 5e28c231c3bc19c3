/* What `riffle diff` prints: the quantities that differ between two runs, with their first differing values. */
#ifndef RIFFLE_PLOTS_CHANGES_H
#define RIFFLE_PLOTS_CHANGES_H

#include "sweep/model/quantity.h"

#include <stdio.h>

/* Each run's name heads its column. */
void changes_print(FILE *out, const quantity_list *quantities, bool has_tolerances, const char *first_run,
                   const char *second_run);

#endif
