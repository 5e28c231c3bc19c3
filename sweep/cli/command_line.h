/* Reads a command's options with argp. Its --help, the man page and the completion are made from the same
 * tables. */
#ifndef RIFFLE_CLI_COMMAND_LINE_H
#define RIFFLE_CLI_COMMAND_LINE_H

#include <argp.h>
#include <stdbool.h>
#include <stdint.h>

/* argp gives no short form to an option whose key is no character. */
enum { FIRST_LONG_OPTION = 256 };

typedef struct {
    const char *name;
    const char *operands;
    const char *purpose; /* a few words, for the list of commands */
    /* Before a \v, what the command does. After it, what follows the options; indent the examples. */
    const char *description;
    const struct argp_option *options;
    bool mixes_operands;        /* options may follow its operands */
    const char *unknown_advice; /* for an option that it does not know; may be NULL */
} command_syntax;

typedef struct {
    int32_t key;      /* ARGP_KEY_ARG for an operand */
    const char *name; /* without its dashes */
    char *value;
} given_option;

/* `arguments` starts at the command's name. Hands each option to `take`, and each operand too where they may be
 * mixed. Otherwise it stops at the first operand or after a --, and returns the rest. It exits after --help,
 * and for a mistake. */
char **command_line_read(const command_syntax *syntax, int32_t count, char **arguments,
                         void (*take)(void *context, given_option option), void *context);

/* Fails, with the command's usage after the mistake. */
_Noreturn void command_line_refuse(const command_syntax *syntax, const char *mistake);

/* A whole number from `lowest` to `highest`, or an error that names the option. */
uint64_t command_line_integer(given_option option, uint64_t lowest, uint64_t highest);

#endif
