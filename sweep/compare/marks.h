/* What the controls have shown about the lines of one text, and a reader that applies it to any run's text.
 *
 * Marks go by wording. A "family" is the wordings of one message, such as "took 3 ms" and "took 2 min 5 s". The
 * lines of a family whose number follows the clock are "progress lines". */
#ifndef RIFFLE_COMPARE_MARKS_H
#define RIFFLE_COMPARE_MARKS_H

#include "sweep/compare/line_pool.h"
#include "sweep/compare/outputs.h"
#include "sweep/compare/quantities/origins.h"
#include "sweep/model/bit_set.h"

/* A "column" is one term in all the lines of a wording. Its punctuation is one more, after the last term. */
typedef struct {
    uint64_t family; /* one of its wordings */
    bool is_progress;
    bool is_reworded; /* by the clock */
    bool is_unsteady; /* of a family: some control has other results in it, as with another seed */
    uint64_t lines,
        family_lines; /* of the baseline, so far: of this wording, and of the family that it names */
    uint64_t judged;  /* how many of its lines were */
    uint64_t *moved;  /* for each column, in how many of those it is a timer; NULL where none is */
    uint32_t columns;
    bit_set timers; /* by the ordinal of the baseline's line, and then by column */
} wording_marks;

/* All zeros is a text with no timers. */
typedef struct {
    MAP(wording_marks) wordings;
    index_table units;   /* the words that come and go with the clock */
    index_table closing; /* the families of progress lines that end alike under every clock */
    const run *fast;     /* the control with the most progress lines */
    line_pool progress;  /* and those lines */
} text_marks;

/* NULL where it has none. */
const wording_marks *marks_find(const text_marks *marks, uint64_t wording);

/* Finds or makes them. Valid until the next are made. */
wording_marks *marks_add(text_marks *marks, uint64_t wording);
void marks_free(text_marks *marks);

/* For the line of that ordinal within its wording. Where the controls did not judge that very line, a column is
 * taken for a timer only if it always was one. Progress lines have no ordinal that holds in every run, so there
 * the column decides. `found` may be NULL. */
void marks_fill_mask(timer_mask *mask, const wording_marks *found, const text_line *line, uint64_t ordinal);

bool marks_have_unit(const text_marks *marks, text_token word);

/* Whether the clock can have added that term to a line: it is a value or a unit. */
bool marks_allow_term(const text_marks *marks, const text_line *line, uint32_t term);

typedef struct {
    line_reader lines;
    const text_marks *marks;
    uint64_t *counts; /* of the lines so far, for each wording that had marks when this was opened */
    size_t known;
    origin_tracker *tracker; /* may be NULL; the reader frees it */
    /* Of the current line: */
    const wording_marks *found; /* may be NULL; for a new wording of a progress line, those of a known one */
    uint64_t family, ordinal;
} marked_reader;

marked_reader marked_open(output_source source, const run_output *output, const text_marks *marks);

/* NULL at the end. */
const text_line *marked_next(marked_reader *reader);
void marked_close(marked_reader *reader);

static inline bool marked_is_progress(const marked_reader *reader)
{
    return reader->found && reader->found->is_progress;
}

static inline void marked_add_to_pool(line_pool *pool, const marked_reader *reader)
{
    line_pool_add(pool, &reader->lines.line, reader->family, reader->ordinal);
}

#endif
