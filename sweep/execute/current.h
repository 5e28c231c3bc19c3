/* What the runs of this process share. The code that makes runs does not yet take these from its caller. */
#ifndef RIFFLE_EXECUTE_CURRENT_H
#define RIFFLE_EXECUTE_CURRENT_H

#include "common/command/failure.h"
#include "sweep/store/runs.h"
#include "sweep/symbols/symbols.h"

extern sweep_store current_store;
extern symbol_cache current_symbols;

static inline void require_sound_store(void)
{
    if (!store_check(&current_store, NULL))
        fail("%s", current_store.failure.message);
}

static inline _Noreturn void fail_to_write(const char *path)
{
    store_fail_to_write(&current_store, path);
    fail("%s", current_store.failure.message);
}

#endif
