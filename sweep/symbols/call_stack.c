#include "sweep/symbols/call_stack.h"

#include "interposer/abi/stack_format.h"
#include "sweep/symbols/frames.h"
#include "sweep/symbols/source_lines.h"

#include <string.h>

typedef struct {
    source_place_list *places;
    symbol_cache *cache;
    const riffle_place *call;
} naming;

static bool add_line(void *context, const source_line *at)
{
    const naming *state = context;
    LIST_ADD(*state->places, (source_place){symbols_file_for_people(at->path), at->line,
                                            symbols_function_of(state->cache, state->call, at->function)});
    return true;
}

static void add_call(source_place_list *places, symbol_cache *cache, const riffle_place *call)
{
    size_t before = places->count;
    pthread_mutex_lock(&cache->lock);
    source_lines_visit(cache, call, add_line, &(naming){places, cache, call});
    pthread_mutex_unlock(&cache->lock);
    if (places->count == before && call->path[0])
        LIST_ADD(*places, symbols_find(cache, call, 0));
}

static bool is_in_libc(const riffle_place *call)
{
    return text_matches(NULL, call->path, "/lib(c|pthread)[.-][^/]*$");
}

/* These only start a process, a library or a thread, or call back. */
static bool is_in_between(const riffle_place *call)
{
    return is_in_libc(call) || text_matches(NULL, call->path, "/(ld-linux|libriffle-)[^/]*$");
}

/* Beyond it lies only the program's entry point, which may have no symbol to be known by. */
static size_t count_calls_inside_start(symbol_cache *cache, const call_frames *frames)
{
    size_t count = frames->native.count;
    for (size_t i = 0; i < count; i++) {
        const riffle_place *call = &frames->native.items[i];
        source_place place = is_in_libc(call) ? symbols_find(cache, call, 0) : (source_place){0};
        count = starts_with(place.function ?: "", "__libc_start") ? i : count;
        source_place_free(&place);
    }
    return count;
}

static call_frames read_frames(symbol_cache *cache, const char *text)
{
    call_frames frames = frames_read(text, strlen(text));
    frames.native.count = count_calls_inside_start(cache, &frames);
    return frames;
}

static bool is_in_interpreter(const riffle_place *call)
{
    return text_matches(NULL, basename(call->path), "^(lib)?python|^libffi|^_ctypes");
}

source_place_list call_stack_name(symbol_cache *cache, const char *text)
{
    call_frames frames = read_frames(cache, text);
    source_place_list places = {0};
    FOR_EACH(call, frames.native) {
        if (frames.python.count > 0 && is_in_interpreter(call))
            break;
        if (!is_in_between(call) || (places.count == 0 && is_in_libc(call)))
            add_call(&places, cache, call);
    }
    FOR_EACH(place, frames.python)
        LIST_ADD(places, source_place_copy(place));
    frames_free(&frames);
    return places;
}

/* Of one call, which has several where it was inlined. */
static source_place users_line_of(symbol_cache *cache, const riffle_place *call)
{
    source_place_list places = {0};
    add_call(&places, cache, call);
    const source_place *own = LIST_FIND(each, places, each->file && !frames_is_system_source(each->file));
    source_place found = own ? source_place_copy(own) : (source_place){0};
    source_place_list_free(&places);
    return found;
}

source_place call_stack_users_call(symbol_cache *cache, const char *text)
{
    call_frames frames = read_frames(cache, text);
    const source_place *in_python = frames_users_python(&frames);
    const riffle_place *call =
        LIST_FIND(each, frames.native, !text_matches(NULL, each->path, "\\.so(\\.[0-9.]*)?$"));
    source_place found = in_python ? source_place_copy(in_python)
                         : call    ? users_line_of(cache, call)
                                   : (source_place){0};
    if (call && !found.file)
        found = symbols_find(cache, call, 0);
    frames_free(&frames);
    return found;
}

named_site call_stack_innermost(symbol_cache *cache, const char *text, riffle_site_kind kind)
{
    call_frames frames = read_frames(cache, text);
    named_site found = {.kind = kind};
    FOR_EACH(call, frames.native) {
        source_place place = symbols_find(cache, call, 0);
        bool is_runtimes = is_in_between(call) || text_matches(NULL, call->path, "/lib(std)?c\\+\\+[^/]*$") ||
                           starts_with(place.function ?: "", "operator new");
        if (place.function && !is_runtimes) {
            found.place = place;
            found.address = place.file ? NULL : symbols_address(call);
            break;
        }
        source_place_free(&place);
    }
    frames_free(&frames);
    return found;
}

source_place call_stack_packages_line(const char *text)
{
    call_frames frames = frames_read(text, strlen(text));
    const source_place *line = LIST_FIND(each, frames.python, riffle_python_is_in_package(each->file));
    source_place found =
        line && line < frames_users_python(&frames) ? source_place_copy(line) : (source_place){0};
    frames_free(&frames);
    return found;
}

source_place call_stack_first_line(symbol_cache *cache, const char *text)
{
    call_frames frames = frames_read(text, strlen(text));
    source_place found = {0};
    FOR_EACH(call, frames.native) {
        if (is_in_libc(call))
            continue;
        found = users_line_of(cache, call);
        /* Beyond code that has no lines lies the region's caller, which is no statement of the region. */
        source_place place = found.file ? (source_place){0} : symbols_find(cache, call, 0);
        bool goes_on = place.file || starts_with(call->path, "/lib") || starts_with(call->path, "/usr/lib");
        source_place_free(&place);
        if (found.file || !goes_on)
            break;
    }
    frames_free(&frames);
    return found;
}
