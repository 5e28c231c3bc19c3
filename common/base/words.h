/* Texts of several words, such as a compiler's arguments. */
#ifndef RIFFLE_BASE_WORDS_H
#define RIFFLE_BASE_WORDS_H

#include "common/base/text.h"

/* As gcc splits a response file, and at `separator` too. The list ends with a NULL. */
string_list words_split(const char *text, char separator);

/* The same for a file. Only the NULL where it cannot be read, or is a pipe, which reading would empty. */
string_list words_read(const char *path);

/* `list` has spaces between its words. */
bool word_is_in(const char *word, const char *list);

#endif
