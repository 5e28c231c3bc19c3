/* A PTX file as tokens and functions. Comments and source positions lie between the tokens. */
#ifndef RIFFLE_PTX_MODULE_H
#define RIFFLE_PTX_MODULE_H

#include "common/base/list.h"

/* A word with its dots, a string, or one mark. The last of a module is empty. */
typedef struct {
    const char *start;
    size_t length;
} ptx_token;

typedef struct {
    const ptx_token *first;   /* its linkage, or else `keyword` */
    const ptx_token *keyword; /* .entry or .func */
    const ptx_token *name;
    const ptx_token *directives; /* just past its parameters */
    const ptx_token *body, *end; /* its braces; for a declaration, both are the semicolon */
    bool is_address_taken;
    bool has_marks; /* it reaches code of riffle.h or of `riffle cc --loops` */
    uint32_t traits;
    uint32_t visit; /* scratch for a search */
} ptx_function;

typedef struct {
    ptx_token *tokens;
    LIST(ptx_function) functions; /* sorted by name; a definition replaces its declarations */
    const char *end_of_code;      /* of the last function */
    uint32_t version;             /* 8.1 is 81 */
} ptx_module;

typedef struct {
    const ptx_token *first;  /* the start of its guard, or else `opcode` */
    const ptx_token *opcode; /* or the directive */
    const ptx_token *callee; /* of a call: a name or a register. Otherwise NULL */
    const ptx_token *end;    /* the semicolon */
} ptx_statement;

/* The module points into `text`. False where that is not whole PTX, or memory ran out. Free it either way. */
bool ptx_module_read(ptx_module *module, const char *text);
void ptx_module_free(ptx_module *module);

/* NULL for NULL too. */
ptx_function *ptx_module_find(const ptx_module *module, const ptx_token *name);

/* Moves to the function's next statement, or from all zeros to its first. False after the last. */
bool ptx_next_statement(ptx_statement *statement, const ptx_function *function);

/* The source from one token to another, as one. */
ptx_token ptx_span(const ptx_token *first, const ptx_token *last);

bool ptx_are_same(const ptx_token *a, const ptx_token *b);

/* These look for any of the words, which have spaces between them. */
bool ptx_is(const ptx_token *token, const char *words);
bool ptx_starts_with(const ptx_token *token, const char *words);
bool ptx_contains(const ptx_token *token, const char *words);
bool ptx_is_among(const ptx_token *token, const char *words); /* up to its first dot */
const ptx_token *ptx_find(const ptx_token *from, const ptx_token *end, const char *words); /* or NULL */

static inline bool ptx_is_defined(const ptx_function *function)
{
    return function->body != function->end;
}

static inline bool ptx_is_kernel(const ptx_function *function)
{
    return ptx_is(function->keyword, ".entry");
}

#endif
