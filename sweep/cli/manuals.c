#include "sweep/cli/manuals.h"

#include "scheduler/token.h"

#include <string.h>

/* Indented lines stay as they are, and any other starts a paragraph. Stops at a \v, and returns the rest. */
static const char *print_paragraphs(const char *text)
{
    while (*text && *text != '\v') {
        int32_t length = (int32_t)strcspn(text, "\n\v");
        if (length > 0)
            printf("%s\n\\&%.*s\n.fi\n", *text == ' ' ? ".nf" : ".PP", length, text);
        text += length + (text[length] == '\n');
    }
    return *text ? text + 1 : text;
}

static void print_spelling(const struct argp_option *option)
{
    if (option->name)
        printf("--%s", option->name);
    else
        printf("-%c", option->key);
}

static void print_man_options(const struct argp_option *option)
{
    for (; option && option->doc; option++) {
        if (option->key) {
            fputs(".TP\n\\fB", stdout);
            print_spelling(option);
            printf("\\fI %s\\fR\n\\&%s.\n", option->arg ? option->arg : "", option->doc);
        } else {
            printf(".PP\n\\&%s\n", option->doc);
        }
    }
}

void manuals_print_man_section(const command_syntax *command, const command_syntax *previous)
{
    printf(".SS riffle %s %s%s\n", command->name, command->options ? "[OPTION...] " : "", command->operands);
    const char *after_options = print_paragraphs(command->description);
    if (command->options && previous && previous->options == command->options)
        printf(".PP\nIt has the options of \\fB%s\\fR.\n", previous->name);
    else
        print_man_options(command->options);
    print_paragraphs(after_options);
}

void manuals_print_options(const command_syntax *command)
{
    printf("    commands+=' %s' options[%s]='--help", command->name, command->name);
    for (const struct argp_option *option = command->options; option && option->doc; option++) {
        if (option->key) {
            putchar(' ');
            print_spelling(option);
        }
    }
    puts("'");
}

void manuals_print_values(void)
{
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_JOINT; config++)
        printf("    values[--config]+=' %s'\n", riffle_config_name(config));
    for (riffle_policy policy = RIFFLE_POLICY_FISHER_YATES; policy <= RIFFLE_POLICY_REVERSE; policy++)
        printf("    values[--policy]+=' %s'\n", riffle_policy_name(policy));
    for (riffle_strategy_choice strategy = 0; strategy < RIFFLE_STRATEGY_COUNT; strategy++)
        printf("    values[--strategy]+=' %s'\n", riffle_strategy_name(strategy));
}
