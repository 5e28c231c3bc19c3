/* What must happen before any code of the program's runs, a sanitizer's or a constructor's. The loader calls
 * the resolver of an indirect function while it relocates this library, when libc is not yet ready. */
#include "interposer/preload/files/stand_ins.h"

#include <link.h>
#include <sys/personality.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak, visibility("default"))) void __asan_init(void), __tsan_init(void), __msan_init(void);
extern void *__libc_stack_end;
/* NOLINTEND(bugprone-reserved-identifier) */

/* gcc exports no name of a sanitizer that it links in, but it has that start before any library. */
static bool may_have_such_a_sanitizer(void)
{
    const ElfW(Dyn) *entry = _r_debug.r_map->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_PREINIT_ARRAY)
        entry++;
    return __tsan_init || __msan_init || (entry->d_tag == DT_PREINIT_ARRAY && !__asan_init);
}

/* riffle starts programs with their libraries far below the stack, to fix their addresses. ThreadSanitizer and
 * MemorySanitizer keep that range for themselves, so a program that has one of them starts again in the usual
 * layout, as they themselves do for an unlimited stack. */
static void restart_for_sanitizer(void)
{
    int64_t persona = may_have_such_a_sanitizer() ? RIFFLE_KERNEL(personality, 0xFFFFFFFF) : 0;
    if (persona <= 0 || !(persona & ADDR_COMPAT_LAYOUT))
        return;
    static char path[PATH_MAX];
    const int64_t *count = __libc_stack_end;
    if (RIFFLE_KERNEL(readlink, "/proc/self/exe", path, sizeof path - 1) > 0 &&
        RIFFLE_KERNEL(personality, persona & ~ADDR_COMPAT_LAYOUT) >= 0)
        RIFFLE_KERNEL(execve, path, count + 1, count + 1 + *count + 1);
}

static void do_nothing(void)
{
}

__attribute__((used)) static void (*run_before_libc(void))(void)
{
    restart_for_sanitizer();
    riffle_traps_expect();
    return do_nothing;
}

static void indirect(void) __attribute__((ifunc("run_before_libc")));

/* Only a function that is used gets relocated. */
__attribute__((constructor)) static void use_indirect(void)
{
    indirect();
}

/* AddressSanitizer refuses to start behind a preloaded library. This serves where a script has replaced the
 * ASAN_OPTIONS that riffle set. NOLINTNEXTLINE(bugprone-reserved-identifier) */
RIFFLE_EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
