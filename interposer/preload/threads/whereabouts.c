#include "interposer/preload/threads/whereabouts.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/python_stack.h"

#include <execinfo.h>
#include <stdio.h>

void riffle_whereabouts_add(riffle_whereabouts *where, const void *address)
{
    riffle_place place = address ? riffle_place_of(address) : (riffle_place){0};
    if (where->length + RIFFLE_LONGEST_FRAME <= sizeof where->text)
        where->length += (size_t)snprintf(where->text + where->length, RIFFLE_LONGEST_FRAME,
                                          RIFFLE_FRAME_FORMAT, place.address, "", place.path);
}

void riffle_whereabouts_add_native(riffle_whereabouts *where)
{
    void *calls[2 * RIFFLE_DEEPEST_STACK];
    int32_t count = backtrace(calls, sizeof calls / sizeof *calls);
    for (int32_t i = 0, added = 0; i < count && added < RIFFLE_DEEPEST_STACK; i++) {
        if (!riffle_is_infrastructure(calls[i])) {
            riffle_whereabouts_add(where, (const char *)calls[i] - 1);
            added++;
        }
    }
}

void riffle_whereabouts_add_own(riffle_whereabouts *where)
{
    riffle_whereabouts_add_native(where);
    where->length += riffle_python_stack_print(where->text + where->length, sizeof where->text - where->length);
}
