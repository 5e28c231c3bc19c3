#include "sweep/model/race.h"

#include <stdlib.h>
#include <string.h>

bool race_is_in(const race *witnessed, uint64_t site)
{
    return witnessed->sites[0] == site || witnessed->sites[1] == site;
}

void race_free(race *witnessed)
{
    source_place_free(&witnessed->accesses[0].place);
    source_place_free(&witnessed->accesses[1].place);
}

void race_list_add_copy(race_list *races, const race *witnessed)
{
    race copy = *witnessed;
    for (size_t i = 0; i < COUNT_OF(copy.accesses); i++)
        copy.accesses[i].place = source_place_copy(&witnessed->accesses[i].place);
    LIST_ADD(*races, copy);
}

/* The detector may have forgotten where the earlier access was. */
static bool lacks_first_place(const race *witnessed)
{
    return !witnessed->accesses[0].place.function;
}

static bool have_same_sites(const race *a, const race *b)
{
    return a->sites[0] == b->sites[0] && a->sites[1] == b->sites[1];
}

/* Without debug information, the function stands for the line. */
static bool are_on_same_line(const race_access *a, const race_access *b)
{
    if (a->place.line != b->place.line)
        return false;
    return a->place.line ? is_same_text(a->place.file, b->place.file)
                         : is_same_text(a->place.function, b->place.function);
}

/* Whether `known` says all that `other` does. */
static bool covers(const race *known, const race *other)
{
    for (size_t turn = 0; turn < 2; turn++)
        if (are_on_same_line(&known->accesses[turn], &other->accesses[1]) &&
            (lacks_first_place(other) || are_on_same_line(&known->accesses[1 - turn], &other->accesses[0])))
            return have_same_sites(known, other);
    return false;
}

bool race_list_covers(const race_list *races, const race *witnessed)
{
    return LIST_FIND(known, *races, covers(known, witnessed));
}

/* Two runs that each forgot one access of a pair, and saw the other, make a whole witness between them. */
static bool are_halves(const race *a, const race *b)
{
    return lacks_first_place(a) && lacks_first_place(b) && have_same_sites(a, b) &&
           a->accesses[0].writes == b->accesses[1].writes && a->accesses[1].writes == b->accesses[0].writes;
}

static void merge_one(race_list *all, const race *witnessed)
{
    for (size_t i = all->count; i-- > 0;) {
        race *known = &all->items[i];
        if (covers(witnessed, known)) {
            race_free(known);
            memmove(known, known + 1, (--all->count - i) * sizeof *known);
        } else if (are_halves(known, witnessed)) {
            source_place_free(&known->accesses[0].place);
            known->accesses[0] = witnessed->accesses[1];
            known->accesses[0].place = source_place_copy(&witnessed->accesses[1].place);
            return;
        }
    }
    race_list_add_copy(all, witnessed);
}

void race_list_merge(race_list *all, const race_list *of_run, riffle_token token)
{
    FOR_EACH(each, *of_run) {
        race witnessed = *each;
        witnessed.token = token;
        if (!race_list_covers(all, &witnessed))
            merge_one(all, &witnessed);
    }
}

void race_list_free(race_list *races)
{
    FOR_EACH(each, *races)
        race_free(each);
    free(races->items);
}
