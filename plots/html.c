#include "plots/html.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* XML has no U+FFFE and U+FFFF, even as references. A control of the direction of writing would turn round the
 * words and figures that follow it. */
static bool is_unfit(const char *character)
{
    uint8_t last = character[1] ? (uint8_t)character[2] : 0;
    return (starts_with(character, "\xEF\xBF") && last >= 0xBE) ||
           (starts_with(character, "\xE2\x80") && last >= 0xAA && last <= 0xAE) ||
           (starts_with(character, "\xE2\x81") && last >= 0xA6 && last <= 0xA9);
}

void html_text(FILE *page, const char *text)
{
    char *clean = printable(text, strlen(text));
    for (const char *each = clean; *each; each++) {
        if (is_unfit(each)) {
            fputs("&#65533;", page);
            each += 2;
        } else if (strchr("<>&\"'", *each)) {
            fprintf(page, "&#%d;", *each);
        } else {
            fputc(*each, page);
        }
    }
    free(clean);
}

void html_print(FILE *page, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *slot; (slot = strstr(markup, "%s")); markup = slot + 2) {
        fwrite(markup, 1, (size_t)(slot - markup), page);
        html_text(page, va_arg(arguments, const char *));
    }
    va_end(arguments);
    fputs(markup, page);
}

void html_remark(FILE *page, const char *label, const char *text)
{
    if (*text)
        html_print(page, "<p>%s: %s.</p>\n", label, text);
}

void html_begin_table(FILE *page, const char *const *headings, uint32_t left_aligned)
{
    fputs("<div class=\"table\"><table><thead><tr>", page);
    for (uint32_t column = 0; headings[column]; column++)
        html_print(page, column < left_aligned ? "<th class=\"left\">%s</th>" : "<th>%s</th>",
                   headings[column]);
    fputs("</tr></thead>\n", page);
}

void html_cell(FILE *page, const char *text)
{
    html_print(page, "<td>%s</td>", text);
}

void html_end_table(FILE *page)
{
    fputs("</table></div>\n", page);
}

void html_download_link(FILE *page, const char *svg, uint32_t number)
{
    fprintf(page, " <a download=\"riffle-figure-%" PRIu32 ".svg\" href=\"data:image/svg+xml;charset=utf-8,",
            number);
    for (; *svg; svg++) {
        if (strchr("\n\t", *svg))
            fputc(' ', page);
        else if (strchr("\"#%&<>", *svg))
            fprintf(page, "%%%02X", (uint8_t)*svg);
        else
            fputc(*svg, page);
    }
    fputs("\">Save as SVG</a>", page);
}
