/* What the GPU tells a program about time follows the virtual clock. */
#include "interposer/preload/base/record.h"
#include "interposer/preload/clock/clock.h"
#include "interposer/preload/cuda/hooks.h"
#include "interposer/preload/cuda/levers/python_frames.h"

#include <stdatomic.h>

/* Python's frameworks time their kernels to choose among them, unasked. A compiled program mostly times them to
 * print that. */
static void note_tuner(void)
{
    static atomic_flag has_noted = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_noted) && riffle_python_is_present())
        riffle_record_say(RIFFLE_CHUNK_NOTE,
                          "other choices by a tuner such as cudnn.benchmark or triton.autotune: the program "
                          "times work on the GPU, and every such time is the same under riffle");
}

static uint32_t read_events(riffle_hooked real, float *milliseconds, void *start, void *end)
{
    uint32_t status = RIFFLE_CALL_DRIVER(real, (float *, void *, void *), milliseconds, start, end);
    if (status == 0 && riffle_clock_is_held()) {
        note_tuner();
        int64_t began = riffle_clock_read(RIFFLE_CLOCK_MONOTONIC);
        *milliseconds = (float)(riffle_clock_read(RIFFLE_CLOCK_MONOTONIC) - began) / 1e6F;
    }
    return status;
}

static uint32_t ask_if_done(riffle_hooked real, void *work)
{
    riffle_clock_note_chance();
    return RIFFLE_CALL_DRIVER(real, (void *), work);
}

RIFFLE_HOOK(cuEventElapsedTime, 2000, read_events, (float *time, void *start, void *end), (time, start, end))
RIFFLE_HOOK(cuEventElapsedTime_v2, 12080, read_events, (float *time, void *start, void *end),
            (time, start, end))
RIFFLE_HOOK(cuEventQuery, 2000, ask_if_done, (void *event), (event))
RIFFLE_STREAM_HOOK(cuStreamQuery, _ptsz, 2000, ask_if_done, (void *stream), (stream))
