#include "sweep/compare/reference.h"

#include "sweep/compare/pairing.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

enum { GUESSED_FROM = 1 << 16 };

text_reader reference_open_text(const reference *opened, const reference_output *output,
                                const run_output *version)
{
    return text_open(object_open(&version->values, NULL), opened->filter,
                     output->timers.lines.count ? &output->timers.lines : NULL);
}

/* Beside timers, a heading is no result, but a checksum or the verdict of the program's own check is. */
static bool is_telling(text_token word)
{
    static const char *const starts[] = {"pass",    "fail",  "ok",    "succe", "correct", "incorrect", "valid",
                                         "invalid", "verif", "match", "true",  "false",   "yes",       "error"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (word.length >= strlen(starts[i]) && strncasecmp(word.start, starts[i], strlen(starts[i])) == 0)
            return true;
    return word.length >= 8 && strspn(word.start, "0123456789abcdefABCDEFx") >= word.length;
}

static void survey_text(reference_output *surveyed, const reference *opened)
{
    text_reader reader = reference_open_text(opened, surveyed, surveyed->output);
    for (text_token token; (token = text_next(&reader)).kind != TEXT_END;) {
        if (token.is_timer) {
            if (surveyed->timer_count++ == 0)
                surveyed->first_timer_line = text_show_line(&reader);
        } else if (token.kind == TEXT_WORD) {
            surveyed->words++;
            surveyed->telling_words += is_telling(token);
        } else if (token.kind == TEXT_INTEGER) {
            surveyed->values++;
            surveyed->team_sized += token.length < 5 && text_value(token) == opened->run->token.team;
        } else if (token.kind == TEXT_REAL) {
            surveyed->values++;
            double magnitude = fabs(text_value(token));
            uint32_t digits = text_digits(token);
            surveyed->largest_real =
                isfinite(magnitude) ? fmax(surveyed->largest_real, magnitude) : surveyed->largest_real;
            surveyed->most_digits = digits > surveyed->most_digits ? digits : surveyed->most_digits;
        }
    }
    surveyed->lines_left_out = reader.lines_left_out;
    surveyed->clock_lines = reader.clock_lines;
    text_close(&reader);
}

static void survey_binary(reference_output *surveyed, FILE *file, uint64_t size)
{
    size_t width = value_type_size(surveyed->type);
    surveyed->timer_count = bit_set_size(&surveyed->timers.values);
    uint64_t all = (size + width - 1) / width;
    surveyed->values = all > surveyed->timer_count ? all - surveyed->timer_count : 0;
    rewind(file);
    for (uint64_t bits = 0;
         value_type_is_float(surveyed->type) && fread_unlocked(&bits, width, 1, file) == 1;) {
        double magnitude = fabs((double)value_read(&bits, surveyed->type));
        if (magnitude > surveyed->largest_real && isfinite(magnitude))
            surveyed->largest_real = magnitude;
    }
}

static reference_output survey(const reference *opened, const run_output *output,
                               const clock_experiment *experiment)
{
    reference_output surveyed = {.output = output, .type = output->type};
    surveyed.is_left_out = opened->names_vary && output->kind == OUTPUT_FILE &&
                           !pairing_find(experiment->again, opened->run, output, true);
    if (surveyed.is_left_out || output->kind == OUTPUT_STDERR)
        return surveyed;
    uint64_t size;
    FILE *file = object_open(&output->values, &size);
    if (output->type == TYPE_UNSTATED) {
        uint8_t start[GUESSED_FROM];
        surveyed.type = value_type_guess(start, fread(start, 1, sizeof start, file), size);
    }
    surveyed.timers = timers_find(experiment, output, surveyed.type, opened->filter);
    if (surveyed.type == TYPE_TEXT)
        survey_text(&surveyed, opened);
    else
        survey_binary(&surveyed, file, size);
    fclose(file);
    return surveyed;
}

static bool lacks_a_file_of(const run *control, const run *baseline)
{
    for (size_t i = 0; control && i < baseline->outputs.count; i++)
        if (baseline->outputs.items[i].kind == OUTPUT_FILE &&
            !run_find_output(control, &baseline->outputs.items[i]))
            return true;
    return false;
}

reference reference_open(const run *run, const clock_experiment *experiment, const line_filter *filter,
                         tolerances allowed)
{
    reference opened = {run, filter,
                        experiment->again && (lacks_a_file_of(experiment->again, experiment->baseline) ||
                                              lacks_a_file_of(experiment->fast, experiment->baseline)),
                        need(calloc(run->outputs.count + 1, sizeof(reference_output)))};
    for (size_t i = 0; i < run->outputs.count; i++) {
        opened.outputs[i] = survey(&opened, &run->outputs.items[i], experiment);
        opened.outputs[i].allowed = allowed;
    }
    return opened;
}

void reference_close(reference *opened)
{
    for (reference_output *output = opened->outputs; output < opened->outputs + opened->run->outputs.count;
         output++) {
        timers_free(&output->timers);
        free(output->first_timer_line);
        free(output->real.items);
        for (size_t kind = 0; kind < ECHO_KINDS; kind++) {
            free(output->echoes[kind].seen.items);
            free(output->echoes[kind].refuted.items);
        }
        free(output->differing.items);
    }
    free(opened->outputs);
}

const run_output *reference_find_twin(const reference *opened, const reference_output *output, const run *other)
{
    return output->is_left_out ? NULL : pairing_find(other, opened->run, output->output, opened->names_vary);
}

bool reference_is_in_step(text_token expected, text_token found, bool may_be_plural)
{
    if (expected.is_timer)
        return found.kind > TEXT_LINE_END;
    if (may_be_plural && expected.kind == TEXT_WORD && found.kind == TEXT_WORD) {
        expected.length -= tolower((uint8_t)expected.start[expected.length - 1]) == 's';
        found.length -= tolower((uint8_t)found.start[found.length - 1]) == 's';
    }
    return text_is_number(expected) ? text_is_number(found) : text_are_same(expected, found);
}

static bool is_team_of(const run *run, double value)
{
    return run->token.config != RIFFLE_CONFIG_REPEAT && (value == run->token.team || value == run->team);
}

static bool is_process_of(const run *run, double value)
{
    for (size_t i = 0; i < run->processes.count; i++)
        if (value == run->processes.items[i])
            return true;
    return false;
}

static void note_echo(echo_evidence *known, uint64_t index, bool holds, bool has_moved)
{
    if (!holds)
        bit_set_add(&known->refuted, index);
    else if (has_moved)
        bit_set_add(&known->seen, index);
}

static void learn_echo(reference_output *output, uint64_t index, const run *own, text_token a, const run *other,
                       text_token b)
{
    double expected = text_value(a);
    bool is_team = is_team_of(own, expected) && other->token.config != RIFFLE_CONFIG_REPEAT;
    if (own->token.ranks && expected == own->token.ranks)
        note_echo(&output->echoes[ECHO_OF_RANKS], index, text_value(b) == other->token.ranks,
                  text_value(b) != expected);
    if (!is_team && !is_process_of(own, expected))
        return;
    double found = text_value(b);
    note_echo(&output->echoes[ECHO_OF_TEAM], index,
              is_team ? is_team_of(other, found) : is_process_of(other, found), found != expected);
}

static void learn_text(reference_output *output, const reference *opened, const run *other,
                       const run_output *twin)
{
    text_reader expected = reference_open_text(opened, output, output->output),
                found = reference_open_text(opened, output, twin);
    for (uint64_t index = 0;;) {
        text_token a = text_next(&expected), b = text_next(&found);
        if (a.kind == TEXT_END || !reference_is_in_step(a, b, true))
            break;
        if (a.kind == TEXT_REAL || b.kind == TEXT_REAL)
            bit_set_add(&output->real, index);
        else if (a.kind == TEXT_INTEGER && b.kind == TEXT_INTEGER)
            learn_echo(output, index, opened->run, a, other, b);
        index += text_is_number(a);
    }
    text_close(&expected);
    text_close(&found);
}

static void learn_from(reference *opened, const run *other)
{
    for (reference_output *output = opened->outputs; output < opened->outputs + opened->run->outputs.count;
         output++) {
        const run_output *twin = reference_find_twin(opened, output, other);
        if (output->type != TYPE_TEXT || !twin)
            continue;
        if (!run_outputs_are_same(output->output, twin))
            learn_text(output, opened, other, twin);
        else if (other->token.ranks != opened->run->token.ranks)
            output->echoes[ECHO_OF_RANKS].refutes_all = true;
        else if (other->token.config == RIFFLE_CONFIG_GEOMETRY && !is_team_of(other, opened->run->token.team))
            output->echoes[ECHO_OF_TEAM].refutes_all = true;
    }
}

void reference_learn(reference *opened, const run_list *runs, const run *fast)
{
    FOR_EACH(each, *runs)
        if (each->outcome == RUN_OK && each != fast)
            learn_from(opened, each);
}

bool reference_is_echo(const reference_output *output, uint64_t index)
{
    for (const echo_evidence *known = output->echoes; known < output->echoes + ECHO_KINDS; known++)
        if (!known->refutes_all && bit_set_has(&known->seen, index) && !bit_set_has(&known->refuted, index))
            return true;
    return false;
}

uint64_t reference_count_echoes(const reference_output *output)
{
    uint64_t count = 0;
    for (uint64_t index = 0;
         index < 64 * (output->echoes[ECHO_OF_TEAM].seen.count + output->echoes[ECHO_OF_RANKS].seen.count);
         index++)
        count += reference_is_echo(output, index);
    return count;
}
