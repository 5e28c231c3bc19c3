/* The core may leave the first thread pinned for some milliseconds after a region: see
 * scheduler/serial/baton.h. It is let go before the program can read its affinity, or hand that to a new
 * thread or process. */
#include "interposer/preload/base/real.h"
#include "scheduler/serial/core.h"

#include <pthread.h>
#include <sched.h>

#define UNPINNED(type, name, parameters, arguments) \
    RIFFLE_EXPORT type name parameters              \
    {                                               \
        riffle_core_unpin();                        \
        return RIFFLE_REAL(name) arguments;         \
    }

UNPINNED(int, sched_getaffinity, (pid_t process, size_t size, cpu_set_t *set), (process, size, set))
UNPINNED(int, pthread_getaffinity_np, (pthread_t thread, size_t size, cpu_set_t *set), (thread, size, set))
