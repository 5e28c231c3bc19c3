/* Reads text inputs as people have them: with CRLF, blank lines or a byte-order mark. A fault ends the program,
 * naming the file, line and cause. */
#ifndef BENCH_LINES_H
#define BENCH_LINES_H

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    const char *path;
    FILE *file;
    iconv_t to_ascii;
    char *bytes;       /* the current line, as it was read */
    char *line, *rest; /* the same in ASCII, and what is left of it */
    size_t capacity;
    uint64_t line_number;
} line_reader;

line_reader lines_open(const char *path);
void lines_close(line_reader *in);
uint64_t lines_file_size(const line_reader *in);

__attribute__((noreturn, format(printf, 2, 3))) void lines_refuse(const line_reader *in, const char *format,
                                                                  ...);

/* Skips blank lines, and those that start with `comment` unless that is 0. False at the end. */
bool lines_next(line_reader *in, char comment);

/* These work through the current line. */
bool lines_has_word(const line_reader *in);
char *lines_word(line_reader *in, const char *what);
int64_t lines_integer(line_reader *in, const char *what, int64_t lowest, int64_t highest);
float lines_float(line_reader *in);
float lines_parse_float(const line_reader *in, char *word);

/* Only a comment may be left. */
void lines_end(line_reader *in);

#endif
