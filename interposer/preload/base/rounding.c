#include "interposer/preload/base/rounding.h"

#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <dlfcn.h>
#include <fenv.h>
#include <gnu/lib-names.h>
#include <stdatomic.h>
#include <xmmintrin.h>

/* SSE and the x87 code the direction alike, at different places in their control words. */
enum { DOWN = 1, UP = 2, TOWARD_ZERO = 3, DIRECTION_MASK = 3, UNCHANGED = 4, SSE_SHIFT = 13, X87_SHIFT = 10 };

static atomic_bool were_seen;

static void set_direction(uint32_t direction)
{
    _mm_setcsr((_mm_getcsr() & ~((uint32_t)DIRECTION_MASK << SSE_SHIFT)) | direction << SSE_SHIFT);
    uint16_t control;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    control = (uint16_t)((control & ~(DIRECTION_MASK << X87_SHIFT)) | direction << X87_SHIFT);
    __asm__ volatile("fldcw %0" : : "m"(control));
}

uint32_t riffle_rounding_begin(riffle_treatment treatment, uint64_t stream)
{
    static const uint32_t directions[] = {
        [RIFFLE_ROUND_UP] = UP, [RIFFLE_ROUND_DOWN] = DOWN, [RIFFLE_ROUND_TOWARD_ZERO] = TOWARD_ZERO};
    if (treatment < RIFFLE_ROUND_UP)
        return UNCHANGED;
    if (treatment == RIFFLE_ROUND_AT_RANDOM)
        treatment = riffle_mix(riffle_run_token()->seed, stream) >> 63 ? RIFFLE_ROUND_UP : RIFFLE_ROUND_DOWN;
    uint32_t before = _mm_getcsr() >> SSE_SHIFT & DIRECTION_MASK;
    set_direction(directions[treatment]);
    return before;
}

void riffle_rounding_end(uint32_t before)
{
    if (before != UNCHANGED)
        set_direction(before);
}

void riffle_directions_note(void)
{
    if (!were_seen)
        were_seen = true;
}

bool riffle_directions_sample(void)
{
    if (_MM_GET_ROUNDING_MODE() != _MM_ROUND_NEAREST)
        riffle_directions_note();
    return were_seen;
}

RIFFLE_EXPORT int fesetround(int direction)
{
    /* Not the next in line, since an interpreter may have loaded libm privately. */
    static __typeof__(fesetround) *_Atomic real;
    if (!real)
        real = riffle_record_need(dlsym(riffle_record_need(dlopen(LIBM_SO, RTLD_LAZY)), "fesetround"));
    if (direction != FE_TONEAREST)
        riffle_directions_note();
    return real(direction);
}
