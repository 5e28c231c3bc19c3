#include "sweep/compare/quantities/axes.h"

#include <stdlib.h>

enum { SHORTEST_SERIES_OF_ROWS = 3 };

void axes_note_value(axis_search *search, const origin_tracker *tracker, const text_line *line, uint32_t place,
                     double value)
{
    name_id name = line->origins[place].quantity;
    while (search->of_names.count <= name) {
        const char *text = tracker->names->book.names.items[search->of_names.count];
        LIST_ADD(search->of_names, (axis_evidence){.is_named_as_axis = name_counts_steps(text_whole(text))});
    }
    axis_evidence *own = &search->of_names.items[name];
    /* Of "Step" and "Time" in one line, the first counts. */
    if (own->is_named_as_axis && search->current_line != line->number) {
        search->current = name;
        search->current_line = line->number;
    }
    if (own->has_value) {
        own->falls |= !(value >= own->last);
        own->repeats |= value == own->last;
        own->shares_lines |= own->last_line == line->number;
        own->spans_steps |= search->of_names.items[own->axis].last != own->first_step;
    } else {
        own->axis = search->current;
        own->first_step = search->of_names.items[own->axis].last;
        own->is_in_rows = tracker->naming->is_row;
    }
    own->has_value = true;
    own->last = value;
    own->last_line = line->number;
}

/* A table's first column, if it rises and does not number things in space. */
static bool is_rising_key(const axis_search *search, const text_names *names, name_id name)
{
    const axis_evidence *key = &search->of_names.items[name];
    return name >= FIRST_NAME && key->has_value && key->is_in_rows && !key->falls && !key->repeats &&
           !key->shares_lines &&
           !name_is_among(text_whole(names->book.names.items[name]),
                          " # i j k id index atom node cell particle rank thread x y z r ");
}

/* NULL where it is no series. */
static const char *choose_axis(name_id *axis, const axis_search *search, const text_names *names, name_id name,
                               const quantity_tally *tally)
{
    const axis_evidence *own = &search->of_names.items[name];
    bool is_long = tally->length >= SHORTEST_SERIES_OF_ROWS,
         has_steps = own->axis != NAME_OF_WORDS && own->spans_steps;
    if (has_steps && !search->of_names.items[own->axis].falls)
        *axis = own->axis;
    else if (is_long && own->is_in_rows && tally->lead != name && tally->lead < search->of_names.count &&
             is_rising_key(search, names, tally->lead))
        *axis = tally->lead;
    else
        return is_long && !own->shares_lines && (has_steps || !own->is_in_rows) ? "row" : NULL;
    return names->book.names.items[*axis];
}

void axes_conclude(axis_search *search, text_names *names, tally_list *quantities)
{
    names->axes = need(calloc(quantities->count, sizeof *names->axes));
    names->counts_steps = need(calloc(quantities->count, sizeof *names->counts_steps));
    for (size_t name = FIRST_NAME; name < search->of_names.count; name++) {
        quantity_tally *tally = &quantities->items[name];
        tally->shown.axis = copy_text(choose_axis(&names->axes[name], search, names, (name_id)name, tally));
        names->counts_steps[names->axes[name]] = names->axes[name] != NAME_OF_WORDS;
    }
    free(search->of_names.items);
}
