/* Linked in front of ThreadSanitizer's hooks with --wrap. Each ends in a tail call, because the detector takes
 * its own return address for the place of the access. */
#include "interposer/abi/race_hooks.h"

#include <stddef.h>

#define WRAP(name, parameters, arguments)                                                  \
    void __real___tsan_##name parameters;                                                  \
    void __wrap___tsan_##name parameters                                                   \
    {                                                                                      \
        riffle_race_hooks *hooks = riffle_races_found;                                     \
        if (!hooks)                                                                        \
            return;                                                                        \
        RIFFLE_RACES_COUNT(hooks);                                                         \
        if (hooks->is_detecting &&                                                         \
            !hooks->is_muted[(uintptr_t)__builtin_return_address(0) % RIFFLE_RACES_SLOTS]) \
            __real___tsan_##name arguments;                                                \
    }

#define WRAP_SIZES(access)                      \
    WRAP(access##2, (void *address), (address)) \
    WRAP(access##4, (void *address), (address)) \
    WRAP(access##8, (void *address), (address)) \
    WRAP(access##16, (void *address), (address))

WRAP(read1, (void *address), (address))
WRAP(write1, (void *address), (address))
WRAP_SIZES(read)
WRAP_SIZES(write)
WRAP_SIZES(unaligned_read)
WRAP_SIZES(unaligned_write)
WRAP(read_range, (void *address, size_t size), (address, size))
WRAP(write_range, (void *address, size_t size), (address, size))
