/* All that a program built with `riffle cc --races` and riffle's runtime know of each other. Programs keep this
 * layout compiled in, so any change but a field at its end needs a new name, with the old hooks kept beside it.
 */
#ifndef RIFFLE_RACES_BOARD_H
#define RIFFLE_RACES_BOARD_H

#include <stdbool.h>
#include <stdint.h>

#define RIFFLE_RACES_SYMBOL "riffle_races_board_1"

/* An instruction's slot is its place in its page, which is the same wherever the binary is loaded. */
enum { RIFFLE_RACES_SLOTS = 4096 };

typedef enum { RIFFLE_ATOMIC_READ, RIFFLE_ATOMIC_WRITE, RIFFLE_ATOMIC_UPDATE } riffle_atomic_kind;

typedef struct {
    uint32_t is_detecting;
    void (*stop)(uint32_t slot); /* once a slot's countdown is negative */
    /* Returns the memory order to tell the detector of. */
    int32_t (*atomic)(const volatile void *address, int32_t order, riffle_atomic_kind kind);
    void (*fence)(void);
    void (*hold)(int32_t change); /* +1 and -1 around code in which the caller must not be switched out */
    void (*report)(void *report);
    int32_t countdowns[RIFFLE_RACES_SLOTS];
    bool is_muted[RIFFLE_RACES_SLOTS]; /* the detector is not told of that slot's accesses */
} riffle_race_hooks;

/* The rest is for the hooks. NULL outside riffle, and in plain reruns. */
extern riffle_race_hooks *riffle_races_found __attribute__((visibility("hidden")));

static inline void riffle_races_hold(int32_t change)
{
    if (riffle_races_found)
        riffle_races_found->hold(change);
}

/* Counts one execution of the instruction that called the hook. */
#define RIFFLE_RACES_COUNT(hooks)                                                                \
    do {                                                                                         \
        uint32_t slot = (uint32_t)((uintptr_t)__builtin_return_address(0) % RIFFLE_RACES_SLOTS); \
        if (__builtin_expect(--(hooks)->countdowns[slot] < 0, 0))                                \
            (hooks)->stop(slot);                                                                 \
    } while (0)

#endif
