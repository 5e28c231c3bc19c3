/* System calls made without libc, so that no stand-in, sanitizer or `errno` is involved. Each returns a negated
 * errno for a failure. */
#ifndef RIFFLE_BASE_KERNEL_H
#define RIFFLE_BASE_KERNEL_H

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

/* As the sixth argument, which no call on files has, this takes a call past the guard. It is no secret: the
 * guard protects against accidents, and not against a program that is out to defeat it. */
#define RIFFLE_KERNEL_PASS INT64_C(0x726966666c652131)

/* The static analyser cannot see what the instruction writes, but it knows that an unknown function may. */
#ifdef __clang_analyzer__
int64_t riffle_kernel_call(int64_t number, const int64_t arguments[6]);
int64_t riffle_kernel_call_with_pass(int64_t number, int64_t arguments[5]);
#else
static inline int64_t riffle_kernel_call(int64_t number, const int64_t arguments[6])
{
    register int64_t fourth __asm__("r10") = arguments[3], fifth __asm__("r8") = arguments[4],
                            sixth __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth), "r"(fifth),
                       "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

/* The pass stays in its register only for the call, or the program's next one would carry it too. */
static inline int64_t riffle_kernel_call_with_pass(int64_t number, const int64_t arguments[5])
{
    register int64_t fourth __asm__("r10") = arguments[3], fifth __asm__("r8") = arguments[4];
    __asm__ volatile("movabsq %[pass], %%r9\nsyscall\nxorl %%r9d, %%r9d"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
                       "r"(fifth), [pass] "n"(RIFFLE_KERNEL_PASS)
                     : "rcx", "r9", "r11", "cc", "memory");
    return number;
}
#endif

#define RIFFLE_FIVE_WORDS(a, b, c, d, e, ...) \
    (int64_t)(a), (int64_t)(b), (int64_t)(c), (int64_t)(d), (int64_t)(e)

/* A call of one to five arguments, with the pass: RIFFLE_KERNEL(close, file). */
#define RIFFLE_KERNEL(name, ...) \
    riffle_kernel_call_with_pass(SYS_##name, (int64_t[5]){RIFFLE_FIVE_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0)})

#define RIFFLE_ALL_SIGNALS UINT64_MAX

/* Blocks just these signals in the calling thread, and returns the mask that it had. */
static inline uint64_t riffle_kernel_set_mask(uint64_t mask)
{
    uint64_t before = 0;
    RIFFLE_KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, &before, sizeof mask);
    return before;
}

static inline void *riffle_as_pointer(uint64_t word)
{
    return (void *)word; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
