#include "sweep/compare/survey.h"

#include "sweep/compare/dates.h"
#include "sweep/compare/quantities/axes.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    reference_output *surveyed;
    const reference *opened;
    marked_reader reader;
    axis_search axes;
    block_recorder blocks;
} text_survey;

static bool is_result(const text_survey *survey, text_token number, const text_line *line)
{
    bool is_team = number.kind == TEXT_INTEGER && number_value(number) == survey->opened->run->token.team;
    return !is_team && !reference_may_be_echo(survey->opened, survey->surveyed, number) &&
           !dates_could_hold(line, number);
}

static void survey_value(text_survey *survey, uint32_t place)
{
    const text_line *line = &survey->reader.lines.line;
    text_token token = line->tokens[place];
    quantity_tally *tally = &survey->surveyed->quantities.items[line->origins[place].quantity];
    free(tally->shown.sole_value);
    tally->shown.sole_value = NULL;
    if (tally->shown.values++ == 0) {
        tally->shown.sole_value = text_is_number(token) ? printable(token.start, token.length) : NULL;
        const value_origin *lead = line->origins;
        while (lead->quantity == NAME_OF_WORDS)
            lead++;
        tally->lead = lead->quantity;
    }
    if (!text_is_number(token))
        return;
    number_estimate number = number_estimate_of(token);
    survey->reader.tracker->progress[line->origins[place].quantity].last = number.value;
    axes_note_value(&survey->axes, survey->reader.tracker, line, place, number.value);
    tally->sum_of_sizes += tally_counts_for_scale(number.value) ? fabs(number.value) : 0;
    tally->sizes += tally_counts_for_scale(number.value);
    if (token.kind != TEXT_REAL)
        return;
    tally->shown.is_real = true;
    tally->shown.shown_digits =
        number.digits > tally->shown.shown_digits ? number.digits : tally->shown.shown_digits;
}

static bool follows_of(const text_line *line, uint32_t term)
{
    text_token before = line->tokens[line->terms[term] - 1];
    return before.start[0] == '/' ||
           text_are_same(before, (text_token){.kind = TEXT_WORD, .start = "of", .length = 2});
}

static bool is_among(text_token word, const char *const *words,
                     int (*compare)(const char *, const char *, size_t))
{
    while (*words && !(word.length == strlen(*words) && compare(word.start, *words, word.length) == 0))
        words++;
    return *words;
}

/* Whether the line gives the verdict of the program's own check. A word that is not in capitals must end a line
 * with no timer, or it may be a label, as in "time passed". */
static bool has_verdict(const text_line *line, bool has_timer)
{
    static const char *const verdicts[] = {"PASSED",    "FAILED",  "OK",        "SUCCESS", "SUCCESSFUL",
                                           "SUCCEEDED", "CORRECT", "INCORRECT", "VALID",   "INVALID",
                                           "VERIFIED",  "TRUE",    "FALSE",     "YES",     NULL};
    static const char *const in_capitals_only[] = {"PASS", "FAIL", "MATCH", "MISMATCH", NULL};
    bool may_be_lower_case = !has_timer;
    for (uint32_t i = line->count; i-- > 0;) {
        text_token word = line->tokens[i];
        if (is_among(word, verdicts, may_be_lower_case ? strncasecmp : strncmp) ||
            is_among(word, in_capitals_only, strncmp))
            return true;
        may_be_lower_case &= word.kind == TEXT_WORD && ispunct((uint8_t)word.start[0]);
    }
    return false;
}

static void survey_line(text_survey *survey)
{
    reference_output *surveyed = survey->surveyed;
    const marked_reader *reader = &survey->reader;
    const text_line *line = &reader->lines.line;
    bool is_progress = marked_is_progress(reader), is_log = surveyed->output->kind == OUTPUT_STDERR;
    surveyed->progress_lines += is_progress && line->count > 0;
    if (is_progress && reader->found->judged == 0)
        return;
    surveyed->words += is_log ? 0 : line->count - line->width;
    timer_mask mask;
    marks_fill_mask(&mask, reader->found, line, reader->ordinal);
    bool has_timer = false;
    for (uint32_t term = 0; term < line->width; term++)
        has_timer |= mask.terms[term];
    surveyed->has_result = surveyed->has_result || (!is_log && has_verdict(line, has_timer));
    for (uint32_t term = 0, numbers = 0; term < line->width; term++) {
        text_token token = line_term(line, term);
        if (mask.terms[term]) {
            if (text_is_value(token) && surveyed->timer_count++ == 0)
                surveyed->first_timer_line = line_show(line, line->terms[term]);
        } else if (token.kind == TEXT_REAL || (token.kind == TEXT_INTEGER && !is_log)) {
            /* A progress line starts with how far the run has got, as in "12 of 40". */
            bool is_position =
                is_progress && (numbers++ == 0 ? number_digits(token) <= 4 : follows_of(line, term));
            /* The zeros of a log are mostly times that riffle does not advance, such as the system's. */
            bool is_idle_time = is_log && number_digits(token) == 0;
            surveyed->values++;
            if (!surveyed->has_result && !is_position && !is_idle_time)
                surveyed->has_result = is_result(survey, token, line);
            survey_value(survey, line->terms[term]);
        } else if (!is_log) {
            surveyed->words++;
            surveyed->has_result =
                surveyed->has_result || (text_is_checksum(token) && !dates_could_hold(line, token));
            if (line->origins[line->terms[term]].quantity != NAME_OF_WORDS)
                survey_value(survey, line->terms[term]);
        }
    }
}

static void add_new_names(reference_output *surveyed)
{
    while (surveyed->quantities.count < surveyed->names.book.names.count)
        LIST_ADD(surveyed->quantities, (quantity_tally){.shown.type = TYPE_TEXT});
}

void survey_text(reference_output *surveyed, const reference *opened, size_t room)
{
    surveyed->names.book = name_book_make(room);
    text_survey survey = {surveyed, opened,
                          .reader = marked_open(opened->source, surveyed->output, &surveyed->timers->lines)};
    survey.reader.tracker = tracker_make(&surveyed->names);
    add_new_names(surveyed);
    while (marked_next(&survey.reader)) {
        add_new_names(surveyed);
        survey_line(&survey);
        blocks_record(&survey.blocks, &survey.reader);
    }
    surveyed->names.book.room = surveyed->quantities.count;
    surveyed->blocks = survey.blocks.blocks;
    surveyed->lines_left_out = survey.reader.lines.tokens.lines_left_out;
    surveyed->tokens = survey.reader.lines.line.first_index;
    for (size_t name = NAME_OF_OTHERS; name < surveyed->quantities.count; name++) {
        surveyed->quantities.items[name].length = survey.reader.tracker->progress[name].count;
        if (name >= FIRST_NAME)
            tally_settle_scale(&surveyed->quantities.items[name]);
    }
    axes_conclude(&survey.axes, &surveyed->names, &surveyed->quantities);
    marked_close(&survey.reader);
}
