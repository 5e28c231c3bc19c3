#include "plots/quantity_words.h"

#include "sweep/model/tolerances.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool starts_character(char byte)
{
    return ((uint8_t)byte & 0xC0) != 0x80;
}

size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += starts_character(*text);
    return count;
}

static const char *skip_characters(const char *text, size_t count)
{
    while (*text && (!starts_character(*text) || count-- > 0))
        text++;
    return text;
}

phrase phrase_shortened(const char *text, size_t most)
{
    size_t count = count_characters(text), kept = most - strlen("...");
    if (count <= most)
        return phrase_make("%s", text);
    return phrase_make("%.*s...%s", (int)(skip_characters(text, kept - kept / 2) - text), text,
                       skip_characters(text, count - kept / 2));
}

const char *quantity_title(const quantity *of)
{
    return *of->name && strcmp(of->name, "values") != 0 ? of->name : of->output;
}

phrase phrase_quantity(const quantity *of, bool names_output)
{
    phrase title = phrase_shortened(quantity_title(of), LONGEST_NAME);
    /* Names stand in lists. */
    if (strpbrk(title.text, ",;"))
        title = phrase_make("\"%s\"", title.text);
    if (!names_output || is_same_text(quantity_title(of), of->output))
        return title;
    return phrase_make("%s in %s", title.text, phrase_shortened(of->output, LONGEST_NAME).text);
}

bool quantities_share_output(const quantity_list *list)
{
    FOR_EACH(each, *list)
        if (!is_same_text(each->output, list->items->output))
            return false;
    return true;
}

phrase phrase_contents(const quantity *of)
{
    phrase size = phrase_make("%" PRIu64 " value%s", of->values, of->values == 1 ? "" : "s");
    for (uint32_t i = 0; of->shape.rank > 1 && i < of->shape.rank; i++)
        size = phrase_make("%s%s%" PRIu64, i ? size.text : "", i ? " x " : "", of->shape.extents[i]);
    if (of->type == TYPE_TEXT)
        return size;
    return phrase_make("%s%s, %s", value_type_name(of->type), of->is_type_guessed ? " (guessed)" : "",
                       size.text);
}

phrase phrase_digits(const quantity *of)
{
    if (of->verdict == VERDICT_DRIFTS)
        return quantity_is_noise(of) ? (phrase){"noise"} : phrase_make("%.1f", of->digits);
    if (of->verdict != VERDICT_REPRODUCIBLE)
        return (phrase){"-"};
    return of->is_real && of->type == TYPE_TEXT && of->shown_digits > 0
               ? phrase_make("all %" PRIu32, of->shown_digits)
               : (phrase){"all"};
}

phrase phrase_allowed(const quantity *of)
{
    tolerances allowed = of->allowed;
    if (!tolerances_are_given(allowed))
        return (phrase){"exact"};
    if (allowed.absolute < 0)
        return phrase_make("%g", allowed.relative);
    if (allowed.relative < 0)
        return phrase_make("%g absolute", allowed.absolute);
    return phrase_make("%g, or %g absolute", allowed.relative, allowed.absolute);
}

phrase phrase_onset(const quantity *of)
{
    if (!of->axis || of->parts.count == 0 || !isfinite(of->onset.step))
        return (phrase){""};
    phrase start =
        phrase_make("first differs at %s %.10g", phrase_shortened(of->axis, LONGEST_NAME).text, of->onset.step);
    if (of->onset.tenfold_steps <= 0)
        return start;
    static const char *const counted[] = {"step", "row", "frame", "iteration", "cycle", "epoch"};
    phrase unit = phrase_make("in %s", phrase_shortened(of->axis, LONGEST_NAME).text);
    for (size_t i = 0; i < COUNT_OF(counted); i++)
        unit = strcasecmp(of->axis, counted[i]) == 0 ? phrase_make("%ss", counted[i]) : unit;
    return phrase_make("%s, and its error grows tenfold every %g %s", start.text,
                       strtod(phrase_make("%.2g", of->onset.tenfold_steps).text, NULL), unit.text);
}
