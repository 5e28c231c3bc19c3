#include "interposer/preload/base/usage.h"

#include "interposer/abi/stack_format.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

enum { REMEMBERED = 1 << 15, MOST_PROBES = 32, MOST_FILES = 256 };

/* A selection that holds some site belongs to an experiment, whose uses nobody reads. */
static bool is_baseline(void)
{
    const riffle_selection *selection = riffle_selection_get();
    return riffle_run_token()->config == RIFFLE_CONFIG_BASELINE &&
           (!selection || (selection->count == 0 && selection->others == RIFFLE_AMPLIFY));
}

static bool is_first(uint64_t key)
{
    static _Atomic uint64_t known[REMEMBERED];
    key = riffle_mix(key, 0) | 1;
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        _Atomic uint64_t *cell = &known[(key / 2 + probe) % REMEMBERED];
        uint64_t found = *cell;
        if (found == 0 && atomic_compare_exchange_strong(cell, &found, key))
            return true;
        if (found == key)
            return false;
    }
    return false;
}

/* These three are apart, so that no other call needs their room on the stack. */
__attribute__((noinline)) static void record_region(const void *body, const void *caller, const void *call,
                                                    bool is_idle)
{
    riffle_use use = {{.kind = RIFFLE_SITE_REGION, .place = riffle_place_of(body)},
                      call ? (uintptr_t)call - (uintptr_t)body : 0,
                      is_idle,
                      call ? RIFFLE_IDLE_CHUNK : RIFFLE_IDLE_TEAM};
    use.site.id =
        riffle_selection_name(RIFFLE_SITE_REGION, use.site.place.path, (uint32_t)use.site.place.address, "");
    if (caller)
        use.site.caller = use.site.place.address + ((uintptr_t)caller - 1 - (uintptr_t)body);
    riffle_record_write(RIFFLE_CHUNK_USE, 0, "", &use, sizeof use);
}

__attribute__((noinline)) static void record_named(riffle_site_kind kind, const char *file, uint32_t line,
                                                   const char *name, bool is_idle)
{
    riffle_use use = {{riffle_selection_name(kind, file ?: "", line, name), kind, .line = line,
                       .place = riffle_place_of(NULL)},
                      .is_idle = is_idle,
                      .idleness = kind == RIFFLE_SITE_LOOP ? RIFFLE_IDLE_TRIP : RIFFLE_IDLE_BLOCK};
    if (file)
        snprintf(use.site.place.path, sizeof use.site.place.path, "%s", file);
    riffle_record_write(RIFFLE_CHUNK_USE, 0, name, &use, sizeof use);
}

static bool is_systems(const char *path)
{
    static const char *const folders[] = {"/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/lib", "/run/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return !strstr(path, "/usr/src/");
    return *path != '/' || riffle_python_is_installed(path) || strstr(path, "/__pycache__/");
}

__attribute__((noinline)) static void record_file(int file)
{
    static _Atomic uint32_t count;
    char link[32], path[sizeof(riffle_place){0}.path] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (count >= MOST_FILES || RIFFLE_KERNEL(readlink, link, path, sizeof path - 1) <= 0 || is_systems(path) ||
        !is_first(riffle_mix_text(0, path)))
        return;
    count++;
    riffle_record_write(RIFFLE_CHUNK_INPUT, 0, "", path, strlen(path));
}

void riffle_usage_note_team(const void *body, const void *caller, uint32_t size)
{
    if (is_baseline() && is_first((uintptr_t)body * 2 + (size < 2)))
        record_region(body, caller, NULL, size < 2);
}

void riffle_usage_note_chunks(const void *body, const void *call, bool has_several)
{
    if (body && call && is_baseline() && is_first(riffle_mix((uintptr_t)body, (uintptr_t)call) + has_several))
        record_region(body, NULL, call, !has_several);
}

void riffle_usage_note_line(riffle_site_kind kind, const char *file, uint32_t line, const char *name,
                            bool is_idle)
{
    if (is_baseline() &&
        is_first((uintptr_t)file * 31 + (uintptr_t)name + ((uint64_t)line << 40) + ((uint64_t)is_idle << 63)))
        record_named(kind, file, line, name, is_idle);
}

void riffle_usage_note_kernel(uint64_t site, const char *name, bool has_one_block)
{
    if (is_baseline() && is_first(site + has_one_block))
        record_named(RIFFLE_SITE_KERNEL, NULL, 0, name, has_one_block);
}

void riffle_usage_note_file(int file, int flags)
{
    /* A file may be opened before the run has started, by what would start it. */
    if (file < 0 || flags & (O_ACCMODE | O_DIRECTORY | O_PATH) || riffle_run_token_count() == 0 ||
        !is_baseline())
        return;
    int callers_errno = errno;
    record_file(file);
    errno = callers_errno;
}
