#include "interposer/preload/marks/directions.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <dlfcn.h>
#include <fenv.h>
#include <gnu/lib-names.h>
#include <stdatomic.h>
#include <xmmintrin.h>

static atomic_bool were_seen;

void riffle_directions_note(void)
{
    if (!were_seen)
        were_seen = true;
}

void riffle_directions_sample(void)
{
    if (_MM_GET_ROUNDING_MODE() != _MM_ROUND_NEAREST)
        riffle_directions_note();
}

bool riffle_directions_were_seen(void)
{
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
