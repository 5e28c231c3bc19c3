/* Puts riffle's variables back into the environment of a traced thread's `exec`, as the stand-ins do for
 * others. */
#include "interposer/preload/files/guard/guard.h"

#include "interposer/preload/files/start/programs.h"
#include "interposer/preload/files/start/variables.h"

#include <string.h>

enum { MOST_VARIABLES = 4096 };

/* The tracer serves one thread at a time. */
static char text[RIFFLE_TRACED_ENVIRONMENT_ROOM], image[RIFFLE_TRACED_ENVIRONMENT_ROOM];
static char *variables[MOST_VARIABLES];

static bool read_environment(riffle_guest guest, int64_t list)
{
    char *end = text;
    for (int64_t i = 0, address = 0; i < MOST_VARIABLES; i++) {
        if (list && riffle_guest_read(guest, &address, list + i * (int64_t)sizeof address, sizeof address) != 0)
            return false;
        variables[i] = address ? end : NULL;
        if (!address)
            return true;
        if (riffle_guest_read_text(guest, end, (size_t)(text + sizeof text - end), address) != 0)
            return false;
        end += strlen(end) + 1;
    }
    return false;
}

static bool write_environment(riffle_guest guest, int64_t room, char *const *restored)
{
    size_t count = 0;
    while (restored[count])
        count++;
    size_t size = (count + 1) * sizeof room;
    memset(image, 0, size);
    for (size_t i = 0; i < count; i++) {
        int64_t address = room + (int64_t)size;
        if (size + strlen(restored[i]) >= sizeof image)
            return false;
        memcpy(image + i * sizeof address, &address, sizeof address);
        size = (size_t)(stpcpy(image + size, restored[i]) + 1 - image);
    }
    return riffle_guest_write(guest, room, image, size) == 0;
}

void riffle_traced_environment_restore(riffle_call *call, int64_t room)
{
    riffle_guest guest = call->first.guest;
    int64_t *list = &call->arguments[call->kind->path + 1];
    if (!read_environment(guest, *list))
        return;
    RIFFLE_RESTORED_ENVIRONMENT(restored, variables);
    if ((call->is_found || riffle_call_find(call, RIFFLE_FOLLOWS) == 0) &&
        riffle_program_inspect(call->first.actual).kind == RIFFLE_PROGRAM_OTHER_LIBC)
        riffle_variables_drop_preload(restored);
    if (write_environment(guest, room, restored))
        *list = room;
}
