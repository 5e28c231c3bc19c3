#include "plots/script.h"

#include "plots/assets.h"
#include "plots/html.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STAND_IN "RiffleName"

void script_begin(script *drawn)
{
    *drawn = (script){0};
    drawn->out = need(open_memstream(&drawn->text, &drawn->size));
    fputs(asset_theme, drawn->out);
}

phrase script_name(script *drawn, const char *name)
{
    string_list_add_copy(&drawn->names, name);
    return phrase_make("\"" STAND_IN "%zu\"", drawn->names.count - 1);
}

bool script_add_magnitude(script *drawn, double magnitude)
{
    /* A stored figure near the largest double stands for infinity, and gnuplot's axes end sooner. */
    if (!(magnitude > 1e-300 && magnitude < 1e300))
        return false;
    drawn->lowest = drawn->points++ ? fmin(drawn->lowest, magnitude) : magnitude;
    drawn->highest = fmax(drawn->highest, magnitude);
    return true;
}

void script_set_decades(script *drawn)
{
    fprintf(drawn->out, "low = %.9e\nhigh = %.9e\n", pow(10, floor(log10(drawn->lowest / 1.5))),
            pow(10, ceil(log10(drawn->highest * 1.5))));
}

/* Takes the drawing. */
static char *put_names(char *svg, const string_list *names)
{
    char *named = NULL, *rest = svg;
    size_t size;
    FILE *out = need(open_memstream(&named, &size));
    for (char *stand_in; (stand_in = strstr(rest, STAND_IN));) {
        fwrite(rest, 1, (size_t)(stand_in - rest), out);
        uint64_t number = strtoull(stand_in + strlen(STAND_IN), &rest, 10);
        html_text(out, number < names->count ? names->items[number] : "");
    }
    fputs(rest, out);
    fclose(out);
    free(svg);
    return need(named);
}

char *script_finish(script *drawn, figure_source *source, const char *plot)
{
    fputs(plot, drawn->out);
    fclose(drawn->out);
    char *figure = drawn->points > 0 ? gnuplot_draw(&source->gnuplot, drawn->text, drawn->size) : NULL;
    figure = figure ? put_names(figure, &drawn->names) : NULL;
    free(drawn->text);
    string_list_free(&drawn->names);
    return figure;
}
