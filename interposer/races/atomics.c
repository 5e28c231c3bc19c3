/* Linked in front of ThreadSanitizer's atomic operations and fences with --wrap. Each ends in a tail call. */
#include "interposer/abi/race_hooks.h"

#define WRAP(result, name, kind, parameters, arguments)  \
    result __real___tsan_##name parameters;              \
    result __wrap___tsan_##name parameters               \
    {                                                    \
        riffle_race_hooks *hooks = riffle_races_found;   \
        if (hooks) {                                     \
            RIFFLE_RACES_COUNT(hooks);                   \
            order = hooks->atomic(address, order, kind); \
        }                                                \
        return __real___tsan_##name arguments;           \
    }

#define WRAP_UPDATE(bits, name)                                   \
    WRAP(word##bits, atomic##bits##_##name, RIFFLE_ATOMIC_UPDATE, \
         (volatile word##bits * address, word##bits value, int32_t order), (address, value, order))

#define WRAP_COMPARISON(bits, result, name, expectation)                                        \
    WRAP(result, atomic##bits##_compare_exchange_##name, RIFFLE_ATOMIC_UPDATE,                  \
         (volatile word##bits * address, expectation expected, word##bits value, int32_t order, \
          int32_t on_failure),                                                                  \
         (address, expected, value, order, on_failure))

#define WRAP_WIDTH(bits)                                                                            \
    WRAP(word##bits, atomic##bits##_load, RIFFLE_ATOMIC_READ,                                       \
         (const volatile word##bits *address, int32_t order), (address, order))                     \
    WRAP(void, atomic##bits##_store, RIFFLE_ATOMIC_WRITE,                                           \
         (volatile word##bits * address, word##bits value, int32_t order), (address, value, order)) \
    WRAP_UPDATE(bits, exchange)                                                                     \
    WRAP_UPDATE(bits, fetch_add)                                                                    \
    WRAP_UPDATE(bits, fetch_sub)                                                                    \
    WRAP_UPDATE(bits, fetch_and)                                                                    \
    WRAP_UPDATE(bits, fetch_or)                                                                     \
    WRAP_UPDATE(bits, fetch_xor)                                                                    \
    WRAP_UPDATE(bits, fetch_nand)                                                                   \
    WRAP_COMPARISON(bits, int32_t, strong, word##bits *)                                            \
    WRAP_COMPARISON(bits, int32_t, weak, word##bits *)                                              \
    WRAP_COMPARISON(bits, word##bits, val, word##bits)

typedef int8_t word8;
typedef int16_t word16;
typedef int32_t word32;
typedef int64_t word64;
__extension__ typedef __int128 word128;

WRAP_WIDTH(8)
WRAP_WIDTH(16)
WRAP_WIDTH(32)
WRAP_WIDTH(64)
WRAP_WIDTH(128)

void __real___tsan_atomic_thread_fence(int32_t order);
void __wrap___tsan_atomic_thread_fence(int32_t order)
{
    if (riffle_races_found)
        riffle_races_found->fence();
    __real___tsan_atomic_thread_fence(order);
}
