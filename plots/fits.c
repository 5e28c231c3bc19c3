#include "plots/fits.h"

#include "plots/quantity_words.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_FAILING = 10, MOST_PASSING = 4 };

static size_t count_failing(const sweep_agreement *made)
{
    size_t count = 0;
    FOR_EACH(each, made->quantities)
        count += each->fit < FIT_WITHIN;
    return count;
}

static void print_verdict(FILE *out, const sweep_agreement *made, const char *first, const char *second)
{
    size_t failing = count_failing(made);
    if (made->agrees)
        fprintf(out, "agrees: each quantity of %s lies within %" PRIu32 " times its spread in %s\n", second,
                made->margin, first);
    else if (failing > 0)
        fprintf(out,
                "differs: %zu of %zu quantities of %s %s not shown to lie within %" PRIu32
                " times the spread in %s\n",
                failing, made->quantities.count, second, failing == 1 ? "is" : "are", made->margin, first);
    FOR_EACH(objection, made->objections)
        fprintf(out, "%s%s\n", failing == 0 && objection == made->objections.items ? "differs: " : "  ",
                *objection);
}

static phrase explain(const quantity_fit *of)
{
    const char *unit = of->is_absolute ? " absolute" : "";
    phrase distance = phrase_make("%s%s", phrase_number(of->distance).text, unit);
    if (of->fit == FIT_UNJUDGED)
        return phrase_make(": %s", of->obstacle);
    if (of->fit >= FIT_WITHIN && of->distance == 0)
        return (phrase){""};
    if (of->fit == FIT_NO_NOISE)
        return phrase_make(" differs by %s, and never moved in the first sweep: there is no noise to judge by",
                           distance.text);
    if (of->fit == FIT_OUTSIDE && of->second.verdict == VERDICT_DIVERGES)
        return phrase_make(of->second.is_reordered ? " comes in another order" : " diverges");
    if (!isfinite(of->distance))
        return (phrase){" turns infinite or NaN"};
    return phrase_make(" differs by %s; its spread is %s", distance.text, phrase_number(of->spread).text);
}

static bool share_output(const sweep_agreement *made)
{
    return !LIST_FIND(each, made->quantities,
                      !is_same_text(each->second.output, made->quantities.items->second.output));
}

static void print_kind(FILE *out, const sweep_agreement *made, fit kind)
{
    size_t count = 0, most = kind < FIT_WITHIN ? MOST_FAILING : MOST_PASSING;
    bool names_output = !share_output(made);
    FOR_EACH(each, made->quantities) {
        if (each->fit != kind || count++ >= most)
            continue;
        fprintf(out, "  %-10s%s%s\n", count == 1 ? phrase_make("%s:", fit_name(kind)).text : "",
                phrase_quantity(&each->second, names_output).text, explain(each).text);
        if (kind <= FIT_NO_NOISE && each->second.detail)
            fprintf(out, "  %-12s%s\n", "", each->second.detail);
    }
    if (count > most)
        fprintf(out, "  %-10sand %zu more; see --json\n", "", count - most);
}

void fits_print(FILE *out, const sweep_agreement *made, const char *first, const char *second)
{
    print_verdict(out, made, first, second);
    fputc('\n', out);
    for (fit kind = 0; kind < FITS; kind++)
        print_kind(out, made, kind);
    if (made->false_alarm_rate >= 0)
        fprintf(out,
                "\nfalse alarms: at most %g%% for each quantity that drifts, where builds differ only in the "
                "order of a sum\n",
                100 * made->false_alarm_rate);
    else
        fprintf(out, "\nfalse alarms: their rate is not known, since %s has fewer than %d amplified runs\n",
                first, FEWEST_RUNS_FOR_RATE);
    FOR_EACH(note, made->notes)
        fprintf(out, "note:         %s\n", *note);
}
