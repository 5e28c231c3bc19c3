/* What an atomic instruction can make of the order in which threads reach it. */
#ifndef RIFFLE_PTX_ATOMICS_H
#define RIFFLE_PTX_ATOMICS_H

#include "interposer/ptx/module.h"

/* Each part is a span of the source. */
typedef struct {
    ptx_token result; /* empty where it returns nothing */
    ptx_token qualifiers, space, address, term;
    bool is_double;
} ptx_float_add;

/* True for an unconditional atomic addition of one float or double. */
bool ptx_read_float_add(ptx_float_add *add, const ptx_statement *statement);

/* The riffle_trait bits of an `atom` or `red` in this function. */
uint32_t ptx_atomic_traits(const ptx_function *function, const ptx_statement *atomic);

#endif
