#include "sweep/cli/command_line.h"

#include "common/command/failure.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const command_syntax *syntax;
    void *chosen;
    char **next;         /* the first word that has not been understood */
    char **operands_end; /* mixed operands are gathered at the front, in place of what has been read */
} reading;

static bool is_in_table(const struct argp_option *option)
{
    return option && option->doc;
}

/* argp would explain a mistake in two lines, so it is told to keep quiet. */
static _Noreturn void refuse_option(const command_syntax *syntax, const char *word, bool is_last)
{
    for (const struct argp_option *option = syntax->options; is_last && is_in_table(option); option++) {
        bool is_meant = option->name ? starts_with(word, "--") && starts_with(option->name, word + 2)
                                     : word[1] == option->key && !word[2];
        if (is_meant && option->arg)
            fail("%s needs a value", word);
    }
    fail("unknown option '%s'; %ssee 'riffle %s --help'", word,
         syntax->unknown_advice ? syntax->unknown_advice : "", syntax->name);
}

static void take(const reading *line, given_option option)
{
    int32_t offset = option.key % FIELD_FLAG;
    void *field = (char *)line->chosen + offset;
    if (option.key - offset == FIELD_FLAG)
        *(bool *)field = true;
    else if (option.key - offset == FIELD_TEXT)
        *(const char **)field = option.value;
    else if (option.key - offset == FIELD_TEXTS)
        string_list_add_copy(field, option.value);
    else
        line->syntax->take(line->chosen, option);
}

static error_t read_option(int key, char *value, struct argp_state *state)
{
    reading *line = state->input;
    const struct argp_option *option = line->syntax->options;
    while (is_in_table(option) && option->key != key)
        option++;
    if (key == ARGP_KEY_ARG && line->syntax->mixes_operands)
        *line->operands_end++ = value;
    else if (key == ARGP_KEY_ARG || !is_in_table(option))
        return ARGP_ERR_UNKNOWN;
    else if (!option->name && value == *line->next + 2) /* a compiler's -pthread is not -p with a value */
        refuse_option(line->syntax, *line->next, false);
    else
        take(line, (given_option){key, option->name, value});
    line->next = state->argv + state->next;
    return 0;
}

static error_t read_help(int key, __attribute__((unused)) char *value, struct argp_state *state)
{
    if (key != 'h')
        return ARGP_ERR_UNKNOWN;
    char name[32];
    snprintf(name, sizeof name, "riffle %s", state->argv[0]);
    argp_help(state->root_argp, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG, name);
    exit_after_output(EXIT_SUCCESS);
}

char **command_line_read(const command_syntax *syntax, void *chosen, int32_t count, char **arguments)
{
    static const struct argp_option help_option[] = {{"help", 'h', NULL, 0, "Print this help", -1}, {0}};
    static const struct argp help = {.options = help_option, .parser = read_help};
    static const struct argp_child children[] = {{.argp = &help}, {0}};
    struct argp parser = {
        syntax->options, read_option, syntax->operands, syntax->description, children, NULL, NULL};
    reading line = {syntax, chosen, arguments + 1, arguments + 1};
    int rest;
    if (argp_parse(&parser, count, arguments, ARGP_SILENT | ARGP_IN_ORDER, &rest, &line) != 0)
        refuse_option(syntax, *line.next, line.next + 1 == arguments + count);
    if (!syntax->mixes_operands)
        return arguments + rest;
    *line.operands_end = NULL;
    return arguments + 1;
}

void command_line_refuse(const command_syntax *syntax, const char *mistake)
{
    fail("%s; usage: riffle %s %s%s", mistake, syntax->name, syntax->options ? "[OPTION...] " : "",
         syntax->operands);
}

uint64_t command_line_integer(given_option option, uint64_t lowest, uint64_t highest)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(option.value, &end, starts_with(option.value, "0x") ? 16 : 10);
    if (!isdigit((uint8_t)option.value[0]) || *end || errno || value < lowest || value > highest)
        fail("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option.name, lowest,
             highest, option.value);
    return value;
}
