#include "sweep/compare/reference.h"

#include "sweep/compare/dates.h"
#include "sweep/compare/walk.h"
#include "sweep/formats/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { SHORTEST_CHECKSUM = 8 };

static const output_timers no_timers;

static bool is_checksum(text_token word)
{
    return word.length >= SHORTEST_CHECKSUM && strspn(word.start, "0123456789abcdefABCDEFx") >= word.length;
}

static bool is_result(text_token number, const text_line *line, const run *of)
{
    digit_run run = {0};
    bool is_id = number.kind == TEXT_INTEGER && number_next_digits(&run, number) &&
                 (run.value == of->token.team || echo_kinds_of(of, run.value));
    return !is_id && !dates_could_hold(line, number);
}

static void survey_real(reference_output *surveyed, text_token token)
{
    double magnitude = fabs(number_value(token));
    uint32_t digits = number_digits(token);
    surveyed->largest_real =
        isfinite(magnitude) ? fmax(surveyed->largest_real, magnitude) : surveyed->largest_real;
    surveyed->most_digits = digits > surveyed->most_digits ? digits : surveyed->most_digits;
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

static void survey_line(reference_output *surveyed, const marked_reader *reader, const run *of)
{
    const text_line *line = &reader->lines.line;
    bool is_progress = marked_is_progress(reader), is_log = surveyed->output->kind == OUTPUT_STDERR;
    surveyed->progress_lines += is_progress;
    if (is_progress && reader->found->judged == 0)
        return;
    surveyed->words += is_log ? 0 : line->count - line->width;
    timer_mask mask;
    marks_fill_mask(&mask, reader->found, line, reader->ordinal);
    bool has_timer = false;
    for (uint32_t term = 0; term < line->width; term++)
        has_timer |= mask.terms[term];
    surveyed->has_result |= !is_log && has_verdict(line, has_timer);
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
                surveyed->has_result = is_result(token, line, of);
            if (token.kind == TEXT_REAL)
                survey_real(surveyed, token);
        } else if (!is_log) {
            surveyed->words++;
            surveyed->has_result |= is_checksum(token) && !dates_could_hold(line, token);
        }
    }
}

static void survey_text(reference_output *surveyed, const reference *opened)
{
    marked_reader reader = marked_open(opened->source, surveyed->output, &surveyed->timers->lines);
    while (marked_next(&reader))
        survey_line(surveyed, &reader, opened->run);
    surveyed->lines_left_out = reader.lines.tokens.lines_left_out;
    surveyed->tokens = reader.lines.line.first_index;
    marked_close(&reader);
}

static uint64_t count_binary_timers(const bit_set *bytes, value_type type)
{
    uint64_t count = 0, width = value_type_size(type), last = 0;
    for (uint64_t place = 0; place < 64 * bytes->count; place++) {
        if (!bit_set_has(bytes, place))
            continue;
        count += count == 0 || place / width != last / width;
        last = place;
    }
    return count;
}

/* The top bytes of a timer need not have moved, so neither they nor zeros are results. */
static bool has_word_without_timer(FILE *file, const bit_set *timers)
{
    uint32_t word;
    for (uint64_t start = 0; fread_unlocked(&word, sizeof word, 1, file) == 1; start += sizeof word) {
        bool has_timer = false;
        for (uint64_t place = start; place < start + sizeof word; place++)
            has_timer |= bit_set_has(timers, place);
        if (word != 0 && !has_timer)
            return true;
    }
    return false;
}

static void survey_binary(reference_output *surveyed, sweep_store *store)
{
    uint64_t size, width = value_type_size(surveyed->type);
    FILE *file = object_open(store, &surveyed->output->values, &size);
    surveyed->timer_count = count_binary_timers(&surveyed->timers->bytes, surveyed->type);
    uint64_t all = (size + width - 1) / width;
    surveyed->values = all > surveyed->timer_count ? all - surveyed->timer_count : 0;
    bool is_guessed = surveyed->output->type == TYPE_UNSTATED && surveyed->timer_count > 0;
    surveyed->has_result =
        is_guessed ? has_word_without_timer(file, &surveyed->timers->bytes) : surveyed->values > 0;
    rewind(file);
    for (uint8_t value[WIDEST_VALUE];
         value_type_is_float(surveyed->type) && fread_unlocked(value, width, 1, file) == 1;) {
        double magnitude = fabs((double)value_read(value, surveyed->type));
        if (magnitude > surveyed->largest_real && isfinite(magnitude))
            surveyed->largest_real = magnitude;
    }
    fclose(file);
}

/* What the controls show of the baseline's outputs holds for their twins. */
static void adopt_timers(reference *opened, const run *baseline)
{
    const run *own = opened->run;
    pairing pairs = pairing_make(baseline, own, opened->timers.names);
    for (size_t i = 0; i < baseline->outputs.count; i++) {
        const run_output *twin = own == baseline ? &own->outputs.items[i] : pairs.twins[i];
        if (!twin)
            continue;
        opened->outputs[twin - own->outputs.items].timers = &opened->timers.outputs[i];
        opened->names[twin - own->outputs.items] = opened->timers.names[i];
    }
    pairing_free(&pairs);
}

reference reference_open(const run *run, const clock_experiment *experiment, const line_filter *filter,
                         tolerances allowed)
{
    reference opened = {.source = {experiment->store, filter},
                        .run = run,
                        .baseline = experiment->runs[0],
                        .timers = timers_find(experiment, filter),
                        .names = need(calloc(run->outputs.count + 1, sizeof(name_rule))),
                        .outputs = need(calloc(run->outputs.count + 1, sizeof(reference_output)))};
    for (size_t i = 0; i < run->outputs.count; i++)
        opened.outputs[i] = (reference_output){.output = &run->outputs.items[i],
                                               .allowed = allowed,
                                               .type = output_type(opened.source, &run->outputs.items[i]),
                                               .timers = &no_timers};
    if (experiment->count > 0)
        adopt_timers(&opened, experiment->runs[0]);
    for (reference_output *output = opened.outputs; output < opened.outputs + run->outputs.count; output++) {
        if (output->timers->is_all_by_chance)
            continue;
        if (output->type == TYPE_TEXT)
            survey_text(output, &opened);
        else
            survey_binary(output, opened.source.store);
    }
    return opened;
}

void reference_close(reference *opened)
{
    for (reference_output *output = opened->outputs; output < opened->outputs + opened->run->outputs.count;
         output++) {
        free(output->first_timer_line);
        free(output->real.items);
        echo_evidence_free(&output->echoes);
        free(output->differing.items);
    }
    timers_free(&opened->timers);
    free(opened->names);
    free(opened->outputs);
}

typedef struct {
    reference_output *output;
    const run *own, *other;
} lesson;

static bool learn_pair(void *context, const token_pair *pair)
{
    const lesson *from = context;
    text_token a = pair->expected, b = pair->found;
    if (pair->is_timer)
        return true;
    if (!(text_is_number(a) && text_is_number(b)) && !line_differ_only_in_plural(a, b) &&
        !(a.kind == TEXT_WORD && b.kind == TEXT_WORD && number_differ_only_in_digits(a, b)))
        return false;
    if (a.kind == TEXT_INTEGER && b.kind == TEXT_REAL)
        bit_set_add(&from->output->real, pair->index);
    echo_evidence_add(&from->output->echoes, pair->index, from->own, a, from->other, b);
    return true;
}

static void learn_text(lesson from, const reference *opened, const run_output *twin)
{
    const text_marks *marks = &from.output->timers->lines;
    marked_reader expected = marked_open(opened->source, from.output->output, marks),
                  found = marked_open(opened->source, twin, marks);
    for (const text_line *line; walk_to_next_line(&expected, NULL) &&
                                (line = walk_to_next_line(&found, NULL)) &&
                                walk_lines(&expected, line, learn_pair, &from);)
        continue;
    marked_close(&expected);
    marked_close(&found);
}

static void learn_from(reference *opened, const run *other)
{
    pairing pairs = pairing_make(opened->run, other, opened->names);
    for (size_t i = 0; i < opened->run->outputs.count; i++) {
        reference_output *output = &opened->outputs[i];
        if (output->type != TYPE_TEXT || output->output->kind == OUTPUT_STDERR || !pairs.twins[i])
            continue;
        if (run_outputs_are_same(output->output, pairs.twins[i]))
            echo_evidence_add_copy(&output->echoes, opened->run, other);
        else
            learn_text((lesson){output, opened->run, other}, opened, pairs.twins[i]);
    }
    pairing_free(&pairs);
}

void reference_learn(reference *opened, const run_list *runs)
{
    FOR_EACH(each, *runs)
        if (each->outcome == RUN_OK && each->clock.step == 0)
            learn_from(opened, each);
}

uint64_t reference_count_echoes(const reference_output *output)
{
    uint64_t count = echo_evidence_count(&output->echoes, false);
    return count < output->values ? count : output->values;
}

bool reference_has_only_timings(const reference *opened)
{
    bool has_timers = false;
    for (const reference_output *each = opened->outputs; each < opened->outputs + opened->run->outputs.count;
         each++) {
        if (each->has_result)
            return false;
        has_timers |= each->timer_count + each->progress_lines > 0;
    }
    return has_timers;
}
