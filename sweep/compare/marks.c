#include "sweep/compare/marks.h"

#include <stdlib.h>

/* A timer may stand still in many lines, for being coarse or too large for its field. */
enum { LINES_FOR_EACH_PROOF = 8 };

const wording_marks *marks_find(const text_marks *marks, uint64_t wording)
{
    return MAP_FIND(marks->wordings, wording);
}

wording_marks *marks_add(text_marks *marks, uint64_t wording)
{
    MAP_ADD(marks->wordings, wording, (wording_marks){.family = wording});
    return MAP_FIND(marks->wordings, wording);
}

void marks_free(text_marks *marks)
{
    FOR_EACH(each, marks->wordings) {
        free(each->moved);
        free(each->timers.items);
    }
    MAP_FREE(marks->wordings);
    index_table_free(&marks->units);
    index_table_free(&marks->closing);
    line_pool_free(&marks->progress);
    *marks = (text_marks){0};
}

static bool is_timer(const wording_marks *found, uint32_t column, uint64_t ordinal)
{
    if (found->is_progress)
        return found->moved[column] * LINES_FOR_EACH_PROOF >= found->judged;
    return found->moved[column] == found->judged ||
           bit_set_has(&found->timers, ordinal * found->columns + column);
}

void marks_fill_mask(timer_mask *mask, const wording_marks *found, const text_line *line, uint64_t ordinal)
{
    bool has_timers = found && found->moved && found->columns == line->width + 1;
    for (uint32_t term = 0; term < line->width; term++)
        mask->terms[term] = has_timers && is_timer(found, term, ordinal);
    mask->punctuation = has_timers && is_timer(found, line->width, ordinal);
}

bool marks_have_unit(const text_marks *marks, text_token word)
{
    return index_table_has(&marks->units, text_hash(0, word));
}

bool marks_allow_term(const text_marks *marks, const text_line *line, uint32_t term)
{
    text_token token = line_term(line, term);
    bool is_against_number = token.blanks == 0 && term > 0 && line->terms[term - 1] + 1 == line->terms[term] &&
                             text_is_number(line_term(line, term - 1));
    return text_is_value(token) || is_against_number || marks_have_unit(marks, token);
}

static bool adds_only_units(const text_marks *marks, const text_line *line, const text_line *to)
{
    alignment places;
    align_terms(&places, line, to, NULL);
    for (uint32_t term = 0; term < line->width; term++)
        if (places.twins[term] == ALIGN_NONE && !marks_allow_term(marks, line, term))
            return false;
    return true;
}

/* A run may word a duration in a way that no control did, such as in minutes, between seconds and hours. */
static const wording_marks *find_known_progress(const text_marks *marks, const text_line *line)
{
    FOR_EACH(family, marks->progress.families) {
        const text_line *known = &marks->progress.lines.items[family->members.items[0]].line;
        const wording_marks *found = marks_find(marks, known->wording);
        if (marks->units.count > 0 && align_are_alike(line, known, ALIKE_IN_MOST_WORDS) &&
            adds_only_units(marks, line, known) && adds_only_units(marks, known, line))
            return found;
    }
    return NULL;
}

marked_reader marked_open(output_source source, const run_output *output, const text_marks *marks)
{
    return (marked_reader){.lines = output_open_lines(source, output),
                           .marks = marks,
                           .counts = need(calloc(marks->wordings.count + 1, sizeof(uint64_t))),
                           .known = marks->wordings.count};
}

const text_line *marked_next(marked_reader *reader)
{
    if (!lines_next(&reader->lines))
        return NULL;
    const text_line *line = &reader->lines.line;
    if (reader->tracker)
        tracker_read(reader->tracker, &reader->lines.line);
    size_t index = index_table_find(&reader->marks->wordings.hashes, line->wording);
    reader->found = index < reader->known ? &reader->marks->wordings.items[index] : NULL;
    reader->ordinal = reader->found ? reader->counts[index]++ : 0;
    if (!reader->found)
        reader->found = find_known_progress(reader->marks, line);
    reader->family = reader->found ? reader->found->family : line->wording;
    return line;
}

void marked_close(marked_reader *reader)
{
    lines_close(&reader->lines);
    free(reader->counts);
    if (reader->tracker)
        tracker_free(reader->tracker);
}
