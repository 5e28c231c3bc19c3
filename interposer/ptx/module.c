#include "interposer/ptx/module.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool ptx_starts_with(const ptx_token *token, const char *text)
{
    return token->length >= strlen(text) && memcmp(token->start, text, strlen(text)) == 0;
}

bool ptx_is(const ptx_token *token, const char *text)
{
    return token->length == strlen(text) && ptx_starts_with(token, text);
}

bool ptx_contains(const ptx_token *token, const char *text)
{
    return memmem(token->start, token->length, text, strlen(text));
}

bool ptx_is_among(const ptx_token *token, const char *words)
{
    const char *dot = memchr(token->start, '.', token->length);
    size_t length = dot ? (size_t)(dot - token->start) : token->length;
    char padded[64];
    return length > 0 && length + 3 <= sizeof padded &&
           snprintf(padded, sizeof padded, " %.*s ", (int32_t)length, token->start) > 0 &&
           strstr(words, padded);
}

static bool is_word_byte(char byte)
{
    return isalnum((uint8_t)byte) || (byte && strchr("_$%.", byte));
}

/* .loc and .file end with their line, not with a semicolon. */
static bool starts_position(const char *text)
{
    return (strncmp(text, ".loc", 4) == 0 && isspace((uint8_t)text[4])) ||
           (strncmp(text, ".file", 5) == 0 && isspace((uint8_t)text[5]));
}

static const char *skip_between(const char *text)
{
    for (;;) {
        const char *comment_end = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : NULL;
        if (isspace((uint8_t)*text))
            text++;
        else if (comment_end)
            text = comment_end + 2;
        else if ((text[0] == '/' && text[1] == '/') || starts_position(text))
            text += strcspn(text, "\n");
        else
            return text;
    }
}

static ptx_token next_token(const char *text)
{
    const char *start = skip_between(text), *end = start;
    if (*start == '"') {
        for (end++; *end && *end != '"';)
            end += *end == '\\' && end[1] ? 2 : 1;
    } else {
        while (is_word_byte(*end) || (end > start && strncmp(end, "::", 2) == 0))
            end += *end == ':' ? 2 : 1;
    }
    end += *end && (*start == '"' || end == start);
    return (ptx_token){start, (size_t)(end - start)};
}

static ptx_token *read_tokens(const char *text)
{
    size_t count = 1;
    for (ptx_token token = next_token(text); token.length > 0; token = next_token(token.start + token.length))
        count++;
    ptx_token *tokens = calloc(count, sizeof *tokens);
    for (size_t i = 0; tokens && i < count; i++)
        tokens[i] = next_token(i ? tokens[i - 1].start + tokens[i - 1].length : text);
    return tokens;
}

/* From an opening bracket to its partner, or to the end of the module. */
static const ptx_token *closing(const ptx_token *token)
{
    char open = *token->start, close = open == '(' ? ')' : '}';
    for (uint32_t depth = 0; token->length > 0; token++) {
        depth += *token->start == open;
        if (*token->start == close && --depth == 0)
            break;
    }
    return token;
}

static const ptx_token *after(const ptx_token *token)
{
    return token + (token->length > 0);
}

static const ptx_token *skip_list(const ptx_token *token)
{
    return ptx_is(token, "(") ? after(closing(token)) : token;
}

static ptx_function read_function(const ptx_token *keyword)
{
    ptx_function function = {.first = keyword, .keyword = keyword};
    if (ptx_is(keyword - 1, ".visible") || ptx_is(keyword - 1, ".weak") || ptx_is(keyword - 1, ".extern"))
        function.first--;
    function.name = skip_list(ptx_is(keyword + 1, ".attribute") ? skip_list(keyword + 2) : keyword + 1);
    function.body = function.directives = skip_list(after(function.name));
    /* A semicolon after a string ends a .pragma. */
    while (function.body->length > 0 && !ptx_is(function.body, "{") &&
           !(ptx_is(function.body, ";") && *function.body[-1].start != '"'))
        function.body++;
    function.end = ptx_is(function.body, "{") ? closing(function.body) : function.body;
    return function;
}

static int compare_tokens(const ptx_token *a, const ptx_token *b)
{
    return a->length != b->length ? (a->length > b->length) - (a->length < b->length)
                                  : memcmp(a->start, b->start, a->length);
}

static int definitions_first(const void *first, const void *second)
{
    const ptx_function *a = first, *b = second;
    int32_t by_name = compare_tokens(a->name, b->name);
    return by_name ? by_name : ptx_is_defined(b) - ptx_is_defined(a);
}

static int compare_with_name(const void *name, const void *function)
{
    return compare_tokens(name, ((const ptx_function *)function)->name);
}

ptx_function *ptx_module_find(const ptx_module *module, const ptx_token *name)
{
    return bsearch(name, module->functions, module->function_count, sizeof(ptx_function), compare_with_name);
}

static bool starts_function(const ptx_token *token)
{
    return ptx_is(token, ".entry") || ptx_is(token, ".func");
}

static bool read_functions(ptx_module *module)
{
    size_t count = 0;
    for (const ptx_token *token = module->tokens; token->length > 0; token++)
        count += starts_function(token);
    module->functions = calloc(count + 1, sizeof(ptx_function));
    count = 0;
    for (const ptx_token *token = module->tokens; module->functions && token->length > 0; token++) {
        if (!starts_function(token))
            continue;
        module->functions[count] = read_function(token);
        token = module->functions[count++].end;
        if (token->length == 0)
            return false;
        module->end_of_code = token->start + 1;
    }
    if (!module->functions)
        return false;
    qsort(module->functions, count, sizeof(ptx_function), definitions_first);
    for (size_t i = 0; i < count; i++)
        if (i == 0 ||
            compare_tokens(module->functions[i].name, module->functions[module->function_count - 1].name) != 0)
            module->functions[module->function_count++] = module->functions[i];
    return true;
}

/* Any mention but a call or a declaration, outside the debugging sections. */
static void find_addresses_taken(const ptx_module *module)
{
    const ptx_token *excused = NULL;
    for (const ptx_token *token = module->tokens; token->length > 0; token = after(token)) {
        if (ptx_is(token, ".section") && token[1].length > 0 && ptx_is(token + 2, "{"))
            token = closing(token + 2);
        else if (starts_function(token))
            excused = read_function(token).name;
        else if (ptx_is_among(token, " call "))
            excused = ptx_callee(&(ptx_statement){token, NULL});
        ptx_function *function = token == excused ? NULL : ptx_module_find(module, token);
        if (function)
            function->is_address_taken = true;
    }
}

bool ptx_module_read(ptx_module *module, const char *text)
{
    *module = (ptx_module){.tokens = read_tokens(text)};
    if (!module->tokens || !ptx_is(module->tokens, ".version") || !read_functions(module))
        return false;
    char *minor;
    module->version = 10 * (uint32_t)strtoul(module->tokens[1].start, &minor, 10);
    module->version += *minor == '.' ? (uint32_t)strtoul(minor + 1, NULL, 10) : 0;
    find_addresses_taken(module);
    return true;
}

void ptx_module_free(ptx_module *module)
{
    free(module->tokens);
    free(module->functions);
}

bool ptx_next_statement(ptx_statement *statement, const ptx_function *function)
{
    const ptx_token *token = statement->end ? statement->end + 1 : function->body;
    while (token < function->end) {
        if (ptx_is(token, "{") || ptx_is(token, "}") || ptx_is(token, ";"))
            token++;
        else if (ptx_is(token + 1, ":"))
            token += 2;
        else if (ptx_is(token, "@"))
            token += ptx_is(token + 1, "!") ? 3 : 2;
        else
            break;
    }
    if (token >= function->end)
        return false;
    statement->opcode = statement->end = token;
    while (statement->end < function->end && !ptx_is(statement->end, ";"))
        statement->end++;
    return true;
}

const ptx_token *ptx_callee(const ptx_statement *statement)
{
    if (!ptx_is_among(statement->opcode, " call "))
        return NULL;
    const ptx_token *operand = statement->opcode + 1;
    return ptx_is(operand, "(") ? after(skip_list(operand)) : operand;
}

const ptx_token *ptx_find(const ptx_statement *statement, const char *text)
{
    for (const ptx_token *token = statement->opcode; token < statement->end; token++)
        if (ptx_is(token, text))
            return token;
    return NULL;
}

const ptx_token *ptx_first_token(const ptx_statement *statement)
{
    const ptx_token *opcode = statement->opcode;
    return ptx_is(opcode - 2, "@") ? opcode - 2 : ptx_is(opcode - 2, "!") ? opcode - 3 : opcode;
}

bool ptx_is_guarded(const ptx_statement *statement)
{
    return ptx_first_token(statement) != statement->opcode;
}

ptx_token ptx_span(const ptx_token *first, const ptx_token *last)
{
    return (ptx_token){first->start, (size_t)(last->start - first->start) + last->length};
}

bool ptx_are_same(const ptx_token *a, const ptx_token *b)
{
    return compare_tokens(a, b) == 0;
}
