#include "interposer/preload/base/rounding.h"

#include "interposer/preload/base/run.h"

#include <xmmintrin.h>

/* SSE and the x87 code the direction alike, at different places in their control words. */
enum { DOWN = 1, UP = 2, TOWARD_ZERO = 3, DIRECTION_MASK = 3, UNCHANGED = 4, SSE_SHIFT = 13, X87_SHIFT = 10 };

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
    if (treatment < RIFFLE_ROUND_UP)
        return UNCHANGED;
    uint32_t before = _mm_getcsr() >> SSE_SHIFT & DIRECTION_MASK;
    set_direction(treatment == RIFFLE_ROUND_UP                         ? UP
                  : treatment == RIFFLE_ROUND_DOWN                     ? DOWN
                  : treatment == RIFFLE_ROUND_TOWARD_ZERO              ? TOWARD_ZERO
                  : riffle_mix(riffle_run_token()->seed, stream) >> 63 ? UP
                                                                       : DOWN);
    return before;
}

void riffle_rounding_end(uint32_t before)
{
    if (before != UNCHANGED)
        set_direction(before);
}
