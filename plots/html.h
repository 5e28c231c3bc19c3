/* Writes HTML. Text from a program goes through html_text or html_cell, and so stays text. */
#ifndef RIFFLE_PLOTS_HTML_H
#define RIFFLE_PLOTS_HTML_H

#include <stdint.h>
#include <stdio.h>

/* One line, which is valid in XML too. */
void html_text(FILE *page, const char *text);

/* Writes the markup, with each %s replaced by the next argument as text. It knows no other conversion. */
__attribute__((format(printf, 2, 3))) void html_print(FILE *page, const char *markup, ...);

/* A paragraph such as "Note: text.", unless the text is empty. */
void html_remark(FILE *page, const char *label, const char *text);

/* Opens a table. `headings` ends with NULL, and its first `left_aligned` columns hold words. */
void html_begin_table(FILE *page, const char *const *headings, uint32_t left_aligned);
void html_cell(FILE *page, const char *text);
void html_end_table(FILE *page);

/* A link that saves the figure as a file of its own. */
void html_download_link(FILE *page, const char *svg, uint32_t number);

#endif
