#include "sweep/formats/machine_words.h"

#include "common/base/list.h"

#include <string.h>
#include <strings.h>

enum { THREAD = 1 << 0 };

static const char *const subjects[] = {
    "thread",           "cpu",    "core", "processor", "affinity", "oversubscribing",
    "oversubscription", "openmp", "mpi",  "numa"};

static uint32_t subject_of(text_token word, bool *is_plural)
{
    *is_plural = word.start[word.length - 1] == 's' || word.start[word.length - 1] == 'S';
    size_t length = word.length - *is_plural;
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        if (strlen(subjects[i]) == length && strncasecmp(word.start, subjects[i], length) == 0)
            return 1U << i;
    return 0;
}

uint32_t machine_words_subjects(const text_line *line)
{
    uint32_t found = 0;
    bool is_plural;
    for (uint32_t term = 0; term < line->width; term++)
        found |= subject_of(line_term(line, term), &is_plural);
    return found;
}

bool machine_words_appear_in(const text_line *line)
{
    for (uint32_t term = 0; term < line->width; term++) {
        bool is_plural;
        uint32_t subject = subject_of(line_term(line, term), &is_plural);
        if (subject && (subject != THREAD || is_plural))
            return true;
    }
    return false;
}
