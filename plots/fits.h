/* The text of `riffle compare`. */
#ifndef RIFFLE_PLOTS_FITS_H
#define RIFFLE_PLOTS_FITS_H

#include "sweep/model/agreement.h"

#include <stdio.h>

/* `first` and `second` name the sweeps. */
void fits_print(FILE *out, const sweep_agreement *made, const char *first, const char *second);

#endif
