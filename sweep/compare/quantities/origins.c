#include "sweep/compare/quantities/origins.h"

#include "sweep/formats/numbers.h"

#include <math.h>
#include <stdlib.h>

void text_names_free(text_names *names)
{
    name_book_free(&names->book);
    free(names->axes);
    free(names->counts_steps);
}

origin_tracker *tracker_make(text_names *names)
{
    origin_tracker *made = need(malloc(sizeof *made));
    made->names = names;
    made->naming = namer_make(&names->book);
    made->progress = need(calloc(names->book.room, sizeof *made->progress));
    return made;
}

void tracker_read(origin_tracker *tracker, text_line *line)
{
    const text_names *names = tracker->names;
    namer_read(tracker->naming, line);
    line->origins = tracker->origins;
    for (uint32_t place = 0; place < line->count; place++) {
        name_id name = tracker->naming->names[place];
        line->origins[place] = (value_origin){name, tracker->progress[name].count++, NAN};
        if (names->axes && names->counts_steps[name] && text_is_number(line->tokens[place]))
            tracker->progress[name].last = number_estimate_of(line->tokens[place]).value;
    }
    for (value_origin *each = line->origins; names->axes && each < line->origins + line->count; each++) {
        name_id axis = names->axes[each->quantity];
        each->step = axis == NAME_OF_WORDS ? (double)each->position + 1 : tracker->progress[axis].last;
    }
}

void tracker_free(origin_tracker *tracker)
{
    namer_free(tracker->naming);
    free(tracker->progress);
    free(tracker);
}
