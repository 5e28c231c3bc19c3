#include "plots/page.h"

#include "plots/html.h"

#include <inttypes.h>
#include <stdlib.h>

bool page_begin_figure(report *out, const char *svg)
{
    if (svg)
        fprintf(out->page, "<figure>\n%s<figcaption><b>Figure %" PRIu32 ".</b> ", svg, ++out->figures);
    return svg;
}

void page_end_figure(report *out, char *svg)
{
    html_download_link(out->page, svg, out->figures);
    fputs("</figcaption></figure>\n", out->page);
    free(svg);
}
