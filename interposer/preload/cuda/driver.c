#include "interposer/preload/cuda/driver.h"

#include "interposer/abi/runtime.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <pthread.h>

driver_calls riffle_driver;

static bool is_usable;

static void find_driver(void)
{
    void *library = getenv(RIFFLE_SCHEDULE_VARIABLE) ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return;
    riffle_run_token();
    is_usable = true;
#define FIND_CALL(name, ...) is_usable &= (riffle_driver.name = riffle_real_dlsym()(library, #name)) != NULL;
    RIFFLE_DRIVER_CALLS(FIND_CALL)
    if (!is_usable)
        riffle_record_say(
            RIFFLE_CHUNK_LASTING_GAP,
            "unmarked kernels, which riffle cannot see with this driver; install that of CUDA 12.4 or later");
}

bool riffle_driver_is_usable(void)
{
    static pthread_once_t starting = PTHREAD_ONCE_INIT;
    pthread_once(&starting, find_driver);
    return is_usable;
}
