/* CTest's LastTest.log. Each test is a member, with what it printed and how it ended. The rest is CTest's own:
 * dates, times, and the order in which tests that ran side by side came to an end. */
#include "common/base/text.h"
#include "sweep/formats/readers/reader.h"

#include <stdlib.h>
#include <string.h>

#define RULE "----------------------------------------------------------\n"
#define END_OF_OUTPUT "<end of output>\n"

typedef enum { BETWEEN_TESTS, IN_HEADING, IN_OUTPUT, AFTER_END_MARK, IN_ENDING } log_place;

typedef struct {
    member_sink *sink;
    member_id member;
    log_place place;
} log_reading;

static bool recognises(const reader_input *input)
{
    const char *start = (const char *)input->start, *first_end = strchr(start, '\n');
    return starts_with(start, "Start testing: ") && first_end && starts_with(first_end + 1, RULE);
}

static bool keep(const log_reading *log, const char *text, size_t length)
{
    return log->sink->write(log->sink, log->member, text, length);
}

/* As in "2/6 Testing: NAME". */
static void begin_test(log_reading *log, char *line)
{
    char *words = line + strspn(line, "0123456789/");
    if (words == line || !starts_with(words, " Testing: "))
        return;
    words[strcspn(words, "\n")] = '\0';
    log->member = log->sink->begin(log->sink, words + strlen(" Testing: "), TYPE_TEXT, (array_shape){0});
    log->place = IN_HEADING;
}

static bool take_line(log_reading *log, char *line, size_t length)
{
    switch (log->place) {
    case BETWEEN_TESTS:
        begin_test(log, line);
        return true;
    case IN_HEADING:
        log->place = strcmp(line, RULE) == 0 ? IN_OUTPUT : IN_HEADING;
        return true;
    case IN_OUTPUT:
        log->place = strcmp(line, END_OF_OUTPUT) == 0 ? AFTER_END_MARK : IN_OUTPUT;
        return log->place != IN_OUTPUT || keep(log, line, length);
    case AFTER_END_MARK:
        if (starts_with(line, "Test time = ")) {
            log->place = IN_ENDING;
            return true;
        }
        /* The test itself printed the mark. */
        log->place = strcmp(line, END_OF_OUTPUT) == 0 ? AFTER_END_MARK : IN_OUTPUT;
        return keep(log, END_OF_OUTPUT, strlen(END_OF_OUTPUT)) &&
               (log->place != IN_OUTPUT || keep(log, line, length));
    case IN_ENDING:
        if (line[0] != '"' || !strstr(line, "\" end time: "))
            return strcmp(line, RULE) == 0 || keep(log, line, length);
        log->sink->end(log->sink, log->member);
        log->place = BETWEEN_TESTS;
    }
    return true;
}

static bool read_tests(member_sink *sink, const reader_input *input, problem *damage)
{
    log_reading log = {.sink = sink};
    char *line = NULL;
    size_t room = 0;
    bool has_room = true;
    for (ssize_t length; has_room && (length = getline(&line, &room, input->file)) > 0;)
        has_room = take_line(&log, line, (size_t)length);
    free(line);
    return has_room && (log.place == BETWEEN_TESTS || problem_set(damage, "it ends inside a test"));
}

const format_reader ctest_log_reader = {"CTest log", recognises, read_tests};
