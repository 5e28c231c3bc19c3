/* A report that is being written, and its numbered figures. */
#ifndef RIFFLE_PLOTS_PAGE_H
#define RIFFLE_PLOTS_PAGE_H

#include "plots/script.h"

typedef struct {
    FILE *page;
    const sweep_summary *summary;
    figure_source source;
    uint32_t figures;
} report;

/* Where there is a drawing, the caller writes its caption and then calls page_end_figure, which frees it. */
bool page_begin_figure(report *out, const char *svg);
void page_end_figure(report *out, char *svg);

#endif
