/* The report's parts on quantities. */
#ifndef RIFFLE_PLOTS_QUANTITY_SECTION_H
#define RIFFLE_PLOTS_QUANTITY_SECTION_H

#include "plots/page.h"

/* The few lines that the terminal shows too. */
void quantity_section_write_overview(const report *out);

/* The table of all, and their figures. */
void quantity_section_write(report *out);

#endif
