/* What an atomic instruction can make of the order in which threads reach it. */
#ifndef RIFFLE_PTX_ATOMICS_H
#define RIFFLE_PTX_ATOMICS_H

#include "interposer/ptx/module.h"

/* Each token here and below is a span of the source. */
typedef struct {
    ptx_token result; /* empty where it returns nothing */
    ptx_token qualifiers, space, address, term;
    bool is_double;
} ptx_float_add;

/* True for an unconditional atomic addition of one float or double. */
bool ptx_read_float_add(ptx_float_add *add, const ptx_statement *statement);

/* The riffle_trait bits of an `atom` or `red` in this function. */
uint32_t ptx_atomic_traits(const ptx_function *function, const ptx_statement *atomic);

typedef struct {
    ptx_token base, offset;
    bool is_global; /* or else generic */
} ptx_address;

/* With no fence between them, other threads may see a store after a later atomic to another address. */
typedef struct {
    ptx_token store; /* the whole statement */
    ptx_address stored, updated;
    const ptx_token *atomic; /* its opcode */
} ptx_late_store;

/* True where the statement is a store to global memory, and only arithmetic, branches and loads of shared
 * memory lie between it and such an atomic. */
bool ptx_read_late_store(ptx_late_store *late, const ptx_function *function, const ptx_statement *store);

/* Whether the statement lies between the two, and may leave for somewhere else. */
bool ptx_may_miss_atomic(const ptx_late_store *late, const ptx_statement *statement);

#endif
