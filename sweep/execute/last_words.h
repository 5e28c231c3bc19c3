/* What the end of a failed program's standard error says. */
#ifndef RIFFLE_EXECUTE_LAST_WORDS_H
#define RIFFLE_EXECUTE_LAST_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* Its last line or, where that closes a box, the message in the box. Printable, and for the caller to free. */
char *last_words_quote(const char *errors, size_t size);

/* Whether a sanitizer, a language's runtime or a shell reports a crash. They end with an ordinary status. */
bool last_words_report_crash(const char *errors, size_t size);

#endif
