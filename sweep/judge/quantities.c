#include "sweep/judge/quantities.h"

#include "sweep/judge/array_axes.h"
#include "sweep/judge/growth.h"
#include "sweep/model/phrase.h"

#include <stdlib.h>

static uint64_t key_of(const quantity_tally *tally)
{
    return quantity_key(tally->shown.output, tally->shown.name);
}

static bool has_values(const quantity_tally *tally)
{
    return tally->shown.values > bit_set_size(&tally->echoes);
}

static void mark_untested(quantity *of, const char *reason)
{
    if (of->verdict != VERDICT_REPRODUCIBLE)
        return;
    of->verdict = VERDICT_UNTESTED;
    of->detail = copy_text(reason);
    of->digits = 0;
}

static void mark_unproven(quantity *of, const char *caveat)
{
    if (of->verdict == VERDICT_REPRODUCIBLE)
        of->caveat = caveat;
    mark_untested(of, phrase_make("it never moved, but %s", caveat).text);
}

static void move_tally(tally_list *to, quantity_tally *from)
{
    LIST_ADD(*to, *from);
    *from = (quantity_tally){0};
}

static void take_from_output(tally_list *taken, reference_output *output)
{
    /* The words of a text are listed only where they have moved, or where it has nothing else. */
    bool has_only_words = output->words > 0;
    FOR_EACH(each, output->quantities)
        has_only_words &= !has_values(each);
    FOR_EACH(each, output->quantities) {
        if (each->shown.verdict == VERDICT_REPRODUCIBLE && !has_values(each) &&
            !(has_only_words && each == output->quantities.items))
            continue;
        if (each->is_partly_unread)
            mark_untested(&each->shown, "its text diverges, and its values could not be paired after that");
        else if (output->was_passed_over || !output->was_compared)
            mark_untested(&each->shown, output->was_passed_over ? "its file could not be compared in some run"
                                                                : "no run could be compared");
        move_tally(taken, each);
    }
}

tally_list quantities_take(reference *against)
{
    tally_list taken = {0};
    array_axes_find(against);
    for (size_t i = 0; i < against->run->outputs.count; i++)
        take_from_output(&taken, &against->outputs[i]);
    FOR_EACH(each, against->extras)
        move_tally(&taken, each);
    return taken;
}

static void join_plain(tally_list *amplified, tally_list *plain)
{
    MAP(size_t) places = {0};
    for (size_t i = 0; i < amplified->count; i++)
        MAP_ADD(places, key_of(&amplified->items[i]), i);
    FOR_EACH(each, *plain) {
        const size_t *place = MAP_FIND(places, key_of(each));
        each->shown.worst = (riffle_token){0};
        if (place && quantity_has_moved(&each->shown)) {
            tally_join(&amplified->items[*place], each);
        } else if (!place && (quantity_has_moved(&each->shown) || places.count == 0)) {
            mark_unproven(&each->shown, "only plain runs were compared");
            move_tally(amplified, each);
        }
    }
    MAP_FREE(places);
}

quantity_list quantities_conclude(tally_list *amplified, tally_list *plain)
{
    join_plain(amplified, plain);
    quantity_list list = {0};
    FOR_EACH(each, *amplified)
        LIST_ADD(list, tally_finish(each));
    FOR_EACH(each, list)
        if (each->axis)
            growth_measure(each);
    tally_list_free(amplified);
    tally_list_free(plain);
    quantity_list_sort(&list);
    return list;
}

void quantities_mark_untested(quantity_list *list, const char *caveat)
{
    FOR_EACH(each, *list)
        mark_unproven(each, caveat);
}
