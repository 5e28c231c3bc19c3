/* Reads a command's options with argp. Its --help, the man page and the completion are made from the same
 * tables. */
#ifndef RIFFLE_CLI_COMMAND_LINE_H
#define RIFFLE_CLI_COMMAND_LINE_H

#include "common/base/text.h"

#include <argp.h>

/* An option's key is the field of the command's own struct that it sets. A bool, a text and a list of texts are
 * set with no more code. For any other, the command's `take` is called. */
enum { FIELD_FLAG = 1 << 16, FIELD_TEXT = 2 << 16, FIELD_TEXTS = 3 << 16, FIELD_OTHER = 4 << 16 };
/* clang-format off */
#define FIELD_KEY(type, field) ((int32_t)offsetof(type, field) + \
    _Generic((type){0}.field, bool: FIELD_FLAG, const char *: FIELD_TEXT, string_list: FIELD_TEXTS, default: FIELD_OTHER))
/* clang-format on */

typedef struct {
    int32_t key;
    const char *name; /* without its dashes */
    char *value;
} given_option;

typedef struct {
    const char *name;
    const char *operands;
    const char *purpose; /* a few words, for the list of commands */
    /* Before a \v, what the command does. After it, what follows the options; indent the examples. */
    const char *description;
    const struct argp_option *options;
    void (*take)(void *chosen, given_option option);
    bool mixes_operands;        /* options may follow its operands */
    const char *unknown_advice; /* for an option that it does not know; may be NULL */
} command_syntax;

/* `arguments` starts at the command's name. Fills in `chosen`, and returns the operands. Unless they may be
 * mixed, the first operand or a -- ends the options. It exits after --help, and for a mistake. */
char **command_line_read(const command_syntax *syntax, void *chosen, int32_t count, char **arguments);

/* Fails, with the command's usage after the mistake. */
_Noreturn void command_line_refuse(const command_syntax *syntax, const char *mistake);

/* A whole number from `lowest` to `highest`, or an error that names the option. */
uint64_t command_line_integer(given_option option, uint64_t lowest, uint64_t highest);

#endif
