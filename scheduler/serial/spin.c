#include "scheduler/serial/baton.h"

#include <string.h>

enum { RED_ZONE = 128, MOST_STACK = 1 << 16, LEAST_STACK = 256, MOST_STANDSTILLS = 8 };

/* It reads other functions' frames, which a sanitizer would take for an overflow. */
__attribute__((no_sanitize_address)) static uint64_t add_words(uint64_t hash, const void *words, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        hash = riffle_mix(hash, ((const volatile uint64_t *)words)[i]);
    return hash;
}

bool riffle_spin_repeats(riffle_sampling *history, const ucontext_t *context, const char *stack_top)
{
    const mcontext_t *machine = &context->uc_mcontext;
    const char *stack;
    memcpy(&stack, &machine->gregs[REG_RSP], sizeof stack);
    size_t depth =
        stack < stack_top && stack_top - stack < MOST_STACK ? (size_t)(stack_top - stack) : LEAST_STACK;
    uint64_t hash = add_words(0, machine->gregs, (REG_RIP + 1) * sizeof *machine->gregs);
    hash = add_words(hash, machine->fpregs->_xmm, sizeof machine->fpregs->_xmm);
    hash = add_words(hash, stack - RED_ZONE, RED_ZONE + depth);

    /* Two signals may come with no instruction between them. Only a state that returns after another proves a
     * cycle. */
    if (history->count > 0 && history->samples[(history->count - 1) % RIFFLE_SPIN_SAMPLES] == hash)
        return ++history->standstills >= MOST_STANDSTILLS;
    history->standstills = 0;
    for (uint64_t i = 0; i < history->count && i < RIFFLE_SPIN_SAMPLES; i++)
        if (history->samples[i] == hash)
            return true;
    history->samples[history->count++ % RIFFLE_SPIN_SAMPLES] = hash;
    return false;
}
