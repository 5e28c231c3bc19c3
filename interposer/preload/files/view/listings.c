#include "interposer/preload/files/view/call.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct open_listing {
    pid_t process;
    int32_t file;
    riffle_listing listing;
    struct open_listing *next;
} open_listing;

/* Never freed: there is at most one for each number that a descriptor has had. */
static open_listing *_Atomic open_listings;

riffle_listing *riffle_listing_of(riffle_guest guest, int32_t file)
{
    for (open_listing *each = open_listings; each; each = each->next)
        if (each->process == guest.process && each->file == file)
            return &each->listing;
    open_listing *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return NULL;
    *fresh = (open_listing){.process = guest.process, .file = file, .next = open_listings};
    while (!atomic_compare_exchange_weak(&open_listings, &fresh->next, fresh))
        continue;
    return &fresh->listing;
}

bool riffle_listing_is_needed(const riffle_entry *directory)
{
    return !directory->is_outside &&
           (!riffle_entry_exists(directory) ||
            (directory->is_users && (directory->is_own || riffle_view_conceals(directory->seen, NULL))));
}

int64_t riffle_listing_add(riffle_listing *listing, const struct dirent64 *name)
{
    size_t count = listing->count;
    if ((count & (count - 1)) == 0) {
        struct dirent64 **names = reallocarray(listing->names, 2 * count + 1, sizeof(struct dirent64 *));
        if (!names)
            return -ENOMEM;
        listing->names = names;
    }
    struct dirent64 *copy = malloc(name->d_reclen);
    if (!copy)
        return -ENOMEM;
    memcpy(copy, name, name->d_reclen);
    listing->names[listing->count++] = copy;
    copy->d_off = (off64_t)listing->count;
    return 0;
}

/* A name that both layers show is listed with the user's. */
static bool is_listed(riffle_entry *directory, const char *name, bool is_own)
{
    struct stat status;
    if (!directory->is_users)
        return true;
    if (riffle_leading_dots(name))
        return !is_own;
    size_t length = strlen(directory->seen);
    if (riffle_view_conceals(directory->seen, name) || length + 1 + strlen(name) >= PATH_MAX)
        return false;
    directory->seen[length] = '/';
    memcpy(directory->seen + length + 1, name, strlen(name) + 1);
    riffle_view_mark_path(directory->spare, RIFFLE_VIEW_MARKS, directory->seen);
    bool is_users =
        (!is_own || riffle_lstat(directory->seen, &status) == 0) &&
        !(directory->is_own && riffle_lstat(directory->spare, &status) == 0 && S_ISLNK(status.st_mode));
    directory->seen[length] = '\0';
    return is_users != is_own;
}

static int64_t add_layer(riffle_listing *listing, riffle_entry *directory, bool is_own)
{
    riffle_view_own_path(directory->spare, directory->seen);
    const char *path = is_own ? directory->spare : riffle_path_or_root(directory->seen);
    int64_t file = RIFFLE_KERNEL(open, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), status = file < 0 ? file : 0;
    char *bytes = directory->given;
    for (int64_t size; status == 0 && (size = RIFFLE_KERNEL(getdents64, file, bytes, PATH_MAX)) > 0;)
        for (const struct dirent64 *name = (void *)bytes; status == 0 && (const char *)name < bytes + size;
             name = (const void *)((const char *)name + name->d_reclen))
            status = is_listed(directory, name->d_name, is_own) ? riffle_listing_add(listing, name) : 0;
    RIFFLE_KERNEL(close, file);
    return status;
}

int64_t riffle_listing_make(riffle_listing *listing, riffle_entry *directory)
{
    *listing = (riffle_listing){.is_made = true};
    int64_t status = directory->is_users ? add_layer(listing, directory, false) : 0;
    if (status == 0 && directory->is_own)
        status = add_layer(listing, directory, true);
    if (status != 0)
        riffle_listing_free(listing);
    return status;
}

void riffle_listing_free(riffle_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->names[i]);
    free(listing->names);
    *listing = (riffle_listing){0};
}
