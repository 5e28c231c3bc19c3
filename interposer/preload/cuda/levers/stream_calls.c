/* The calls that give a stream work or wait for it, but for launches and the copies of copies.c. */
#include "interposer/preload/cuda/hooks.h"
#include "interposer/preload/cuda/levers/snapshot_room.h"
#include "interposer/preload/cuda/levers/snapshots.h"
#include "interposer/preload/cuda/levers/streams.h"
#include "interposer/preload/gpu/gpu.h"

/* Every parameter is one word, and a function with fewer takes no harm from more. */
typedef struct {
    uint64_t words[6];
} arguments;

#define WORDS(...) ((arguments){{__VA_ARGS__}})

static uint32_t pass(riffle_hooked real, arguments given)
{
    const uint64_t *words = given.words;
    return RIFFLE_CALL_DRIVER(real, (uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t), words[0],
                              words[1], words[2], words[3], words[4], words[5]);
}

static uint32_t give(riffle_hooked real, const char *name, void *stream, arguments given)
{
    if (!riffle_gpu_is_locked_here())
        riffle_streams_note_work(riffle_hooked_stream(real, stream), name);
    return pass(real, given);
}

static uint32_t wait(riffle_hooked real, arguments given)
{
    riffle_streams_note_wait();
    return pass(real, given);
}

static uint32_t change_capture(riffle_hooked real, int32_t change, arguments given)
{
    riffle_room_make_way();
    uint32_t status = pass(real, given);
    if (status == 0 || (change < 0 && status == DRIVER_CAPTURE_INVALIDATED))
        riffle_snapshots_note_captures(change);
    return status;
}

#define STREAM (uintptr_t) stream

RIFFLE_STREAM_HOOK(cuMemcpyDtoD_v2, _ptds, 3020, give, (uint64_t to, uint64_t from, size_t size),
                   ("a copy", NULL, WORDS(to, from, size)))
RIFFLE_STREAM_HOOK(cuMemcpyDtoDAsync_v2, _ptsz, 3020, give,
                   (uint64_t to, uint64_t from, size_t size, void *stream),
                   ("a copy", stream, WORDS(to, from, size, STREAM)))
RIFFLE_STREAM_HOOK(cuMemcpyPeerAsync, _ptsz, 4000, give,
                   (uint64_t to, uint64_t its_context, uint64_t from, uint64_t context, size_t size,
                    void *stream),
                   ("a copy", stream, WORDS(to, its_context, from, context, size, STREAM)))
RIFFLE_STREAM_HOOK(cuMemsetD8_v2, _ptds, 3020, give, (uint64_t to, uint8_t value, size_t count),
                   ("a memset", NULL, WORDS(to, value, count)))
RIFFLE_STREAM_HOOK(cuMemsetD32_v2, _ptds, 3020, give, (uint64_t to, uint32_t value, size_t count),
                   ("a memset", NULL, WORDS(to, value, count)))
RIFFLE_STREAM_HOOK(cuMemsetD8Async, _ptsz, 3020, give, (uint64_t to, uint8_t value, size_t count, void *stream),
                   ("a memset", stream, WORDS(to, value, count, STREAM)))
RIFFLE_STREAM_HOOK(cuMemsetD16Async, _ptsz, 3020, give,
                   (uint64_t to, uint16_t value, size_t count, void *stream),
                   ("a memset", stream, WORDS(to, value, count, STREAM)))
RIFFLE_STREAM_HOOK(cuMemsetD32Async, _ptsz, 3020, give,
                   (uint64_t to, uint32_t value, size_t count, void *stream),
                   ("a memset", stream, WORDS(to, value, count, STREAM)))
RIFFLE_STREAM_HOOK(cuMemsetD2D8Async, _ptsz, 3020, give,
                   (uint64_t to, size_t pitch, uint8_t value, size_t width, size_t height, void *stream),
                   ("a memset", stream, WORDS(to, pitch, value, width, height, STREAM)))
RIFFLE_STREAM_HOOK(cuLaunchHostFunc, _ptsz, 10000, give, (void *stream, uint64_t function, uint64_t argument),
                   ("a host function", stream, WORDS(STREAM, function, argument)))

RIFFLE_HOOK(cuCtxSynchronize, 2000, wait, (void), (WORDS(0)))
RIFFLE_HOOK(cuCtxSynchronize_v2, 13000, wait, (uint64_t context), (WORDS(context)))
RIFFLE_HOOK(cuEventSynchronize, 2000, wait, (uint64_t event), (WORDS(event)))
RIFFLE_STREAM_HOOK(cuStreamSynchronize, _ptsz, 2000, wait, (uint64_t stream), (WORDS(stream)))

RIFFLE_STREAM_HOOK(cuStreamBeginCapture_v2, _ptsz, 10010, change_capture, (uint64_t stream, uint32_t mode),
                   (1, WORDS(stream, mode)))
RIFFLE_STREAM_HOOK(cuStreamBeginCaptureToGraph, _ptsz, 12030, change_capture,
                   (uint64_t stream, uint64_t graph, uint64_t nodes, uint64_t edges, size_t count,
                    uint32_t mode),
                   (1, WORDS(stream, graph, nodes, edges, count, mode)))
RIFFLE_STREAM_HOOK(cuStreamEndCapture, _ptsz, 10000, change_capture, (uint64_t stream, uint64_t graph),
                   (-1, WORDS(stream, graph)))
