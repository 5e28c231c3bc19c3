#include "interposer/preload/base/detector.h"

#define OPTIONAL __attribute__((weak, visibility("default")))

OPTIONAL void __tsan_release(const volatile void *point);
OPTIONAL void __tsan_acquire(const volatile void *point);
OPTIONAL void __tsan_ignore_thread_begin(void);
OPTIONAL void __tsan_ignore_thread_end(void);
/* A detector that clang has linked in exports only these slower forms of the last two. */
OPTIONAL void AnnotateIgnoreReadsBegin(const char *file, int line);
OPTIONAL void AnnotateIgnoreReadsEnd(const char *file, int line);

bool riffle_detector_is_present(void)
{
    return __tsan_acquire && AnnotateIgnoreReadsBegin;
}

void riffle_detector_release(const volatile void *point)
{
    if (__tsan_release)
        __tsan_release(point);
}

void riffle_detector_acquire(const volatile void *point)
{
    if (__tsan_acquire)
        __tsan_acquire(point);
}

bool riffle_detector_look_away(bool looks_away)
{
    static _Thread_local bool is_looking_away;
    bool before = is_looking_away;
    if (!riffle_detector_is_present() || before == looks_away)
        return before;
    is_looking_away = looks_away;
    if (__tsan_ignore_thread_begin)
        looks_away ? __tsan_ignore_thread_begin() : __tsan_ignore_thread_end();
    else
        looks_away ? AnnotateIgnoreReadsBegin(__FILE__, __LINE__) : AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
    return before;
}
