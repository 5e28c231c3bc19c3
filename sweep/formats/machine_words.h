/* Recognises the lines in which a program speaks of the machine that it runs on, as in "WARNING: 8 threads on 2
 * cores". That goes by their words, so it is a guess, and must never pass a result. */
#ifndef RIFFLE_FORMATS_MACHINE_WORDS_H
#define RIFFLE_FORMATS_MACHINE_WORDS_H

#include "sweep/formats/lines.h"

/* A bit for each subject that the line names, such as threads or cores, in the singular or the plural. */
uint32_t machine_words_subjects(const text_line *line);

/* A line about one thread, as in "thread 3 found 12", is likelier a result. */
bool machine_words_appear_in(const text_line *line);

#endif
