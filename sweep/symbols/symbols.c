#include "sweep/symbols/symbols.h"

#include "sweep/model/index_table.h"
#include "sweep/symbols/binary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct open_binary {
    char *path;
    binary file;
    index_table addresses;
    LIST(source_place) places; /* for each of those */
};

/* Below the working directory, a file is named as the user would type it. */
static char *file_for_people(const char *path)
{
    char *here = getcwd(NULL, 0), *real = path[0] == '/' ? realpath(path, NULL) : NULL;
    path = real ? real : path;
    if (here && starts_with(path, here) && path[strlen(here)] == '/')
        path += strlen(here) + 1;
    char *file = printable(path, strlen(path));
    free(here);
    free(real);
    return file;
}

/* Drops what a compiler adds to the name of a function that it outlines or clones. */
static char *function_for_people(const char *name)
{
    static const char *const additions[] = {" [clone ", "._omp_fn", ".omp_outlined", ".constprop",
                                            ".isra",    ".part",    ".cold"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        const char *addition = strstr(name, additions[i]);
        if (addition && addition < name + length)
            length = (size_t)(addition - name);
    }
    return length ? printable(name, length) : NULL;
}

/* The caller holds the lock. */
static struct open_binary *open_once(symbol_cache *cache, const char *path)
{
    FOR_EACH(known, cache->binaries)
        if (strcmp(known->path, path) == 0)
            return known;
    LIST_ADD(cache->binaries, (struct open_binary){.path = copy_text(path), .file = binary_open(path)});
    return &cache->binaries.items[cache->binaries.count - 1];
}

static source_place look_up(symbol_cache *cache, const char *path, uint64_t address)
{
    pthread_mutex_lock(&cache->lock);
    struct open_binary *opened = open_once(cache, path);
    size_t index = index_table_add(&opened->addresses, address);
    if (index == opened->places.count) {
        source_place raw = binary_find_address(&opened->file, address);
        LIST_ADD(opened->places, (source_place){raw.file ? file_for_people(raw.file) : NULL, raw.line,
                                                raw.function ? function_for_people(raw.function) : NULL});
        source_place_free(&raw);
    }
    source_place found = source_place_copy(&opened->places.items[index]);
    pthread_mutex_unlock(&cache->lock);
    return found;
}

/* clang gives an outlined function no name of its own, so its caller's is taken where `caller` is not 0. */
static source_place find_with_caller(symbol_cache *cache, const riffle_place *place, uint64_t caller)
{
    source_place found = look_up(cache, place->path, place->address);
    if (!found.function && caller) {
        source_place of_caller = look_up(cache, place->path, caller);
        found.function = of_caller.function;
        free(of_caller.file);
    }
    if (!found.function && place->path[0]) {
        char *name = printable(basename(place->path), strlen(basename(place->path)));
        found.function = format_text("%s+0x%" PRIx64, name, place->address);
        free(name);
    }
    return found;
}

source_place symbols_find(symbol_cache *cache, const riffle_place *place)
{
    return find_with_caller(cache, place, 0);
}

/* On the host, nvcc defines a function of the kernel's name and at its line. */
static source_place find_kernel(symbol_cache *cache, const riffle_place *place, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    uint64_t address =
        place->address ? place->address : binary_find_function(&open_once(cache, place->path)->file, name);
    pthread_mutex_unlock(&cache->lock);
    return address ? look_up(cache, place->path, address) : (source_place){0};
}

named_site symbols_find_site(symbol_cache *cache, const riffle_site *site, const char *name)
{
    if (site->kind == RIFFLE_SITE_REGION || site->kind >= RIFFLE_SITE_REDUCTION)
        return (named_site){find_with_caller(cache, &site->place, site->caller), site->kind};
    source_place place = {0};
    if (site->kind == RIFFLE_SITE_KERNEL)
        place = find_kernel(cache, &site->place, name);
    else if (site->line)
        place = (source_place){.file = file_for_people(site->place.path), .line = site->line};
    free(place.function);
    place.function = copy_text(name);
    return (named_site){place, site->kind};
}

void symbols_free(symbol_cache *cache)
{
    FOR_EACH(opened, cache->binaries) {
        FOR_EACH(place, opened->places)
            source_place_free(place);
        free(opened->places.items);
        index_table_free(&opened->addresses);
        binary_close(&opened->file);
        free(opened->path);
    }
    free(cache->binaries.items);
}
