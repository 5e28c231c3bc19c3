#include "sweep/symbols/frames.h"

#include "interposer/abi/stack_format.h"
#include "sweep/symbols/debug_units.h"

#include <stdlib.h>
#include <string.h>

call_frames frames_read(const char *text, size_t size)
{
    call_frames frames = {0};
    SCOPED char *copy = need(strndup(text, size));
    for (char *rest = copy; rest;) {
        char *path = strsep(&rest, "\n");
        uint64_t number = strtoull(strsep(&path, "\t"), NULL, 10);
        const char *function = strsep(&path, "\t");
        if (!path)
            continue;
        riffle_place place = {.address = number};
        snprintf(place.path, sizeof place.path, "%s", path);
        if (*function)
            LIST_ADD(frames.python, (source_place){symbols_file_for_people(place.path), (uint32_t)number,
                                                   printable(function, strlen(function))});
        else
            LIST_ADD(frames.native, place);
    }
    return frames;
}

void frames_free(call_frames *frames)
{
    source_place_list_free(&frames->python);
    free(frames->native.items);
}

const source_place *frames_users_python(const call_frames *frames)
{
    /* Code that was made at run time, or given with -c, has a name such as <string>, and no file to open. */
    const source_place *own =
        LIST_FIND(each, frames->python, !riffle_python_is_installed(each->file) && *each->file != '<')
            ?: LIST_FIND(each, frames->python, !riffle_python_is_installed(each->file));
    return own || frames->python.count == 0 ? own : &frames->python.items[frames->python.count - 1];
}

size_t frames_first_outside_cuda(const call_frames *frames, symbol_cache *cache)
{
    for (size_t i = 0; i + 1 < frames->native.count; i++)
        if (text_matches(NULL, symbols_symbol_at(cache, &frames->native.items[i]) ?: "", "^_*cuda[A-Z]"))
            return i + 1;
    return 0;
}

bool frames_is_system_source(const char *path)
{
    return text_matches(NULL, path,
                        "^/usr/(include|lib)/|^/rustc/|/\\.cargo/registry/|"
                        "/include/(c\\+\\+|cccl|thrust|cub|crt)/|/targets/[^/]*/include/|"
                        "/cuda_runtime\\.h$|\\.cudafe1\\.stub\\.c$");
}
