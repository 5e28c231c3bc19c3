#include "plots/changes.h"

#include "plots/overview.h"
#include "plots/quantity_words.h"

#include <inttypes.h>
#include <math.h>

enum { COLUMNS = 3, WIDEST_CELL = 48 };

static bool shows_detail(const quantity *of)
{
    FOR_EACH(change, of->changes)
        if (starts_with(of->detail, phrase_make("%s: %s became", change->place, change->expected).text))
            return true;
    return of->verdict == VERDICT_DRIFTS && of->values_differing == of->changes.count;
}

static void print_heading(FILE *out, const quantity *of)
{
    fprintf(out, "\n%s%s%s: ", quantity_title(of), is_same_text(quantity_title(of), of->output) ? "" : " in ",
            is_same_text(quantity_title(of), of->output) ? "" : of->output);
    if (of->verdict == VERDICT_DRIFTS)
        fprintf(out, quantity_is_noise(of) ? "is %s" : "keeps %s digits", phrase_digits(of).text);
    else
        fputs(of->is_reordered ? "differs only in its order" : verdict_name(of->verdict), out);
    if (of->values_differing > 0)
        fprintf(out, "; %" PRIu64 " of %" PRIu64 " %s", of->values_differing, of->values,
                of->values_differing == 1 ? "differs" : "differ");
    if (of->max_abs_error > 0)
        fprintf(out, ", by %s%s", of->values_differing > 1 ? "up to " : "",
                phrase_number(of->max_abs_error).text);
    fputc('\n', out);
    if (of->detail && !shows_detail(of))
        fprintf(out, "  %s%s\n", of->verdict == VERDICT_DRIFTS ? "the worst: " : "", of->detail);
    if (*phrase_onset(of).text && (of->onset.tenfold_steps > 0 || of->changes.count == 0))
        fprintf(out, "  it %s\n", phrase_onset(of).text);
}

typedef struct {
    const char *cells[COLUMNS];
} row;

static void widen(size_t *widths, row measured)
{
    for (size_t i = 0; i < COLUMNS; i++) {
        size_t width = count_characters(measured.cells[i]);
        widths[i] = width > widths[i] && width <= WIDEST_CELL ? width : widths[i];
    }
}

static void print_row(FILE *out, const size_t *widths, row printed, const char *error)
{
    for (size_t i = 0; i < COLUMNS; i++) {
        size_t width = count_characters(printed.cells[i]);
        bool is_padded = width < widths[i] && (*error || i + 1 < COLUMNS);
        fprintf(out, "  %s%*s", printed.cells[i], is_padded ? (int)(widths[i] - width) : 0, "");
    }
    fprintf(out, "%s%s\n", *error ? "  " : "", error);
}

static row row_of(const value_change *change)
{
    return (row){{change->place, change->expected, change->found}};
}

static void print_values(FILE *out, const quantity *of, row headings)
{
    size_t widths[COLUMNS] = {0};
    widen(widths, headings);
    FOR_EACH(change, of->changes)
        widen(widths, row_of(change));
    print_row(out, widths, headings, of->max_abs_error > 0 ? "absolute  relative" : "");
    FOR_EACH(change, of->changes) {
        phrase errors = phrase_make("%-8s  %s", phrase_number(change->abs_error).text,
                                    phrase_number(change->rel_error).text);
        print_row(out, widths, row_of(change), isnan(change->abs_error) ? "" : errors.text);
    }
    if (of->values_differing > of->changes.count)
        fprintf(out, "  and %" PRIu64 " more\n", of->values_differing - of->changes.count);
}

void changes_print(FILE *out, const quantity_list *quantities, bool has_tolerances, const char *first_run,
                   const char *second_run)
{
    if (quantities->count > 0)
        fputc('\n', out);
    overview lines = overview_make(quantities, has_tolerances);
    /* Other runs may well move them. */
    FOR_EACH(line, lines)
        if (line->coloured == VERDICT_REPRODUCIBLE)
            snprintf(line->label, sizeof line->label, "the same");
    overview_print_lines(out, lines);
    FOR_EACH(each, *quantities) {
        if (each->verdict == VERDICT_REPRODUCIBLE)
            continue;
        print_heading(out, each);
        if (each->changes.count > 0)
            print_values(out, each, (row){{"", first_run, second_run}});
    }
}
