#include "interposer/preload/threads/stacks.h"

#include "interposer/preload/base/real.h"
#include "interposer/preload/base/signals.h"

#include <errno.h>
#include <stdlib.h>

/* Several times what riffle needs, since a page that is not touched costs nothing. */
enum { ROOM = 256 << 10 };

typedef struct {
    void *(*body)(void *), *argument;
    uint64_t seemingly_blocked;
} heir;

static void *run_heir(void *allocated)
{
    heir self = *(heir *)allocated;
    free(allocated);
    riffle_signals_inherit(self.seemingly_blocked);
    return self.body(self.argument);
}

static int32_t start(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument)
{
    if (!riffle_signals_seemingly_blocked())
        return RIFFLE_REAL(pthread_create)(thread, attributes, body, argument);
    heir *child = malloc(sizeof *child);
    if (!child)
        return EAGAIN;
    *child = (heir){body, argument, riffle_signals_seemingly_blocked()};
    int32_t status = RIFFLE_REAL(pthread_create)(thread, attributes, run_heir, child);
    if (status != 0)
        free(child);
    return status;
}

int32_t riffle_stacks_start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                                   void *argument)
{
    pthread_attr_t enlarged;
    /* A copy shares what the original points to, and so is not destroyed. */
    if (attributes)
        enlarged = *attributes;
    else if (pthread_getattr_default_np(&enlarged) != 0)
        return start(thread, NULL, body, argument);
    void *bottom;
    size_t size;
    pthread_attr_getstack(&enlarged, &bottom, &size);
    bool is_programs_memory = (uintptr_t)bottom + size != 0;
    if (!is_programs_memory && pthread_attr_getstacksize(&enlarged, &size) == 0)
        pthread_attr_setstacksize(&enlarged, size + ROOM);
    int32_t status = start(thread, &enlarged, body, argument);
    if (!attributes)
        pthread_attr_destroy(&enlarged);
    return status;
}
