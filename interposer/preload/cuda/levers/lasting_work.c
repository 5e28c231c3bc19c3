#include "interposer/preload/cuda/levers/lasting_work.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/cuda/levers/own_kernels.h"

#include <time.h>

enum { PATIENCE_MILLISECONDS = 1000 };

bool riffle_has_lasting_work(void)
{
    const riffle_own_kernels *own = riffle_own_kernels_find();
    return own && own->compare && riffle_driver.cuEventQuery(own->lasting_work) == DRIVER_NOT_READY;
}

bool riffle_stream_drains_soon(void *stream)
{
    const riffle_own_kernels *own = riffle_own_kernels_find();
    if (!own || !own->compare || riffle_has_lasting_work())
        return false;
    for (uint32_t waited = 0; waited < PATIENCE_MILLISECONDS; waited++) {
        if (riffle_driver.cuStreamQuery(stream) == 0)
            return true;
        RIFFLE_KERNEL(nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    riffle_driver.cuEventRecord(own->lasting_work, stream);
    return false;
}
