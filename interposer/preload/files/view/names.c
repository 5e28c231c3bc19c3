/* The calls that remove, rename or link. Each takes several steps, so the view makes them itself. */
#include "interposer/preload/files/view/handlers.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_directory(const riffle_entry *entry)
{
    return S_ISDIR(entry->status.st_mode);
}

static int64_t require_empty(riffle_entry *directory)
{
    riffle_listing listing;
    int64_t status = riffle_listing_make(&listing, directory);
    for (size_t i = 0; i < listing.count; i++)
        status = riffle_leading_dots(listing.names[i]->d_name) ? status : -ENOTEMPTY;
    riffle_listing_free(&listing);
    return status;
}

/* Before an entry is removed or replaced. Its other hard links must learn that they are one fewer. */
static int64_t prepare_to_lose(riffle_entry *entry)
{
    RIFFLE_TRY(riffle_entry_make_room(entry));
    if (!entry->is_users)
        return 0;
    if (is_directory(entry))
        return require_empty(entry);
    return entry->status.st_nlink > 1 ? riffle_copy_up(entry, RIFFLE_WHOLE_CONTENTS) : 0;
}

int64_t riffle_before_remove(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    int64_t flags =
        call->number == SYS_rmdir ? AT_REMOVEDIR : (int32_t)riffle_call_argument(call, call->kind->flags);
    if (flags & ~AT_REMOVEDIR)
        return -EINVAL;
    RIFFLE_TRY(riffle_call_find(call, RIFFLE_NAMES_LINK_ITSELF));
    if (entry->is_outside)
        return riffle_call_divert(call);
    if (!riffle_entry_exists(entry))
        return -ENOENT;
    if (entry->ends_in_dots || !entry->seen[0])
        return flags ? -EINVAL : -EISDIR;
    if (!flags && entry->ends_in_slash)
        return is_directory(entry) ? -EISDIR : -ENOTDIR;
    RIFFLE_TRY(riffle_entry_make_room(entry));
    if (is_directory(entry) != (flags != 0))
        return flags ? -ENOTDIR : -EISDIR;
    RIFFLE_TRY(prepare_to_lose(entry));
    RIFFLE_TRY(riffle_entry_hide(entry, false));
    if (entry->is_own) {
        RIFFLE_TRY(RIFFLE_KERNEL(unlinkat, AT_FDCWD, entry->actual, flags));
        riffle_copy_forget(entry);
    }
    riffle_times_stamp_parent(entry, call->date);
    return 0;
}

static int64_t take_over(riffle_entry *entry);

/* `child` is room for each entry in turn. */
static int64_t take_over_names(riffle_entry *directory, const riffle_listing *listing, riffle_entry *child)
{
    struct stat shown = directory->status;
    riffle_times_update_directory(&shown, directory);
    riffle_view_own_path(directory->actual, directory->seen);
    RIFFLE_TRY(riffle_path_make(directory->spare, "%s/", directory->actual));
    RIFFLE_TRY(riffle_view_make_parents(directory->spare));
    directory->is_own = true;
    for (size_t i = 0; i < listing->count; i++) {
        if (riffle_leading_dots(listing->names[i]->d_name))
            continue;
        RIFFLE_TRY(riffle_entry_find_child(child, directory, listing->names[i]->d_name));
        RIFFLE_TRY(take_over(child));
    }
    riffle_copy_status(directory->actual, &shown);
    riffle_copy_note_identity(directory->spare, directory->actual, &shown);
    return 0;
}

static int64_t take_over_directory(riffle_entry *directory)
{
    riffle_listing listing;
    RIFFLE_TRY(riffle_listing_make(&listing, directory));
    riffle_entry *child = riffle_workspace_take();
    int64_t status = child ? take_over_names(directory, &listing, child) : -ENOMEM;
    riffle_workspace_release(child);
    riffle_listing_free(&listing);
    return status;
}

/* Moves an entry, with all below it, wholly into the own layer. It looks the same afterwards. */
static int64_t take_over(riffle_entry *entry)
{
    if (!entry->is_users)
        return 0;
    RIFFLE_TRY(is_directory(entry) ? take_over_directory(entry) : riffle_copy_up(entry, RIFFLE_WHOLE_CONTENTS));
    riffle_copy_forget(entry);
    return riffle_entry_hide(entry, true);
}

/* The kernel would check these too, but only after a large tree had been copied. */
static int64_t check_rename(const riffle_entry *source, const riffle_entry *target, int64_t flags)
{
    bool is_replaced = riffle_entry_exists(target) && !(flags & RENAME_EXCHANGE);
    if (source->ends_in_dots || target->ends_in_dots)
        return !source->ends_in_dots && flags & RENAME_NOREPLACE ? -EEXIST : -EBUSY;
    if (!riffle_entry_exists(source) || (flags & RENAME_EXCHANGE && !riffle_entry_exists(target)))
        return -ENOENT;
    if (is_replaced && flags & RENAME_NOREPLACE)
        return -EEXIST;
    const riffle_entry *behind_slash = flags & RENAME_EXCHANGE ? target : source;
    if (riffle_entry_has_wrong_slash(source) || (target->ends_in_slash && !is_directory(behind_slash)))
        return -ENOTDIR;
    if (strcmp(source->seen, target->seen) == 0)
        return 0;
    if (riffle_path_below(target->seen, source->seen))
        return -EINVAL;
    if (riffle_path_below(source->seen, target->seen))
        return flags & RENAME_EXCHANGE ? -EINVAL : -ENOTEMPTY;
    return 0;
}

static bool have_one_parent(const riffle_entry *a, const riffle_entry *b)
{
    size_t length = (size_t)(basename(a->seen) - a->seen);
    return b->seen + length == basename(b->seen) && strncmp(a->seen, b->seen, length) == 0;
}

static int64_t find_both(riffle_call *call, riffle_last_link last_link)
{
    riffle_entry *second = &call->second;
    RIFFLE_TRY(riffle_call_find(call, last_link));
    RIFFLE_TRY(riffle_guest_read_text(second->guest, second->given, PATH_MAX,
                                      riffle_call_argument(call, call->kind->second_path)));
    RIFFLE_TRY(riffle_entry_find(second, riffle_call_directory(call, call->kind->second_directory),
                                 RIFFLE_NAMES_LINK_ITSELF));
    RIFFLE_TRY(riffle_copy_catch_up(&call->first, RIFFLE_CONTENTS_LATER));
    return riffle_copy_catch_up(second, RIFFLE_CONTENTS_LATER);
}

static int64_t finish_naming(riffle_call *call)
{
    riffle_times_stamp_parent(&call->second, call->date);
    riffle_view_note_name(call->second.spare, call->second.seen);
    return 0;
}

int64_t riffle_before_rename(riffle_call *call)
{
    riffle_entry *source = &call->first, *target = &call->second;
    int64_t flags = (int32_t)riffle_call_argument(call, call->kind->flags);
    RIFFLE_TRY(find_both(call, RIFFLE_NAMES_LINK_ITSELF));
    if (source->is_outside || target->is_outside)
        return source->is_outside && target->is_outside ? RIFFLE_CALL_GOES_ON : -EXDEV;
    RIFFLE_TRY(check_rename(source, target, flags));
    if (riffle_entry_exists(target) && riffle_is_same_file(&source->status, &target->status))
        return 0;
    RIFFLE_TRY(riffle_entry_make_room(source));
    RIFFLE_TRY(riffle_entry_make_room(target));
    bool is_replaced = riffle_entry_exists(target) && !(flags & RENAME_EXCHANGE);
    if (is_replaced && is_directory(source) != is_directory(target))
        return is_directory(target) ? -EISDIR : -ENOTDIR;
    if (is_directory(source) && !have_one_parent(source, target))
        RIFFLE_TRY(riffle_entry_check_access(source, W_OK));
    RIFFLE_TRY(is_replaced ? prepare_to_lose(target) : take_over(target));
    RIFFLE_TRY(take_over(source));
    riffle_view_own_path(target->actual, target->seen);
    RIFFLE_TRY(RIFFLE_KERNEL(renameat2, AT_FDCWD, source->actual, AT_FDCWD, target->actual, flags));
    riffle_copy_forget(target);
    riffle_entry_hide(target, false);
    riffle_times_stamp_parent(source, call->date);
    return finish_naming(call);
}

/* A second name for the user's file would let the run write to it, so the link is to a copy. */
int64_t riffle_before_link(riffle_call *call)
{
    riffle_entry *source = &call->first, *target = &call->second;
    bool follows = riffle_call_argument(call, call->kind->flags) & AT_SYMLINK_FOLLOW;
    RIFFLE_TRY(find_both(call, follows ? RIFFLE_FOLLOWS : RIFFLE_STOPS_AT_LINK));
    if (target->is_outside)
        return source->is_outside ? RIFFLE_CALL_GOES_ON : -EXDEV;
    if (!source->is_outside && !riffle_entry_exists(source))
        return -ENOENT;
    if (riffle_entry_exists(target) || target->ends_in_slash)
        return riffle_entry_exists(target) ? -EEXIST : -ENOENT;
    RIFFLE_TRY(riffle_entry_make_room(target));
    if (!source->is_outside)
        RIFFLE_TRY(is_directory(source) ? -EPERM : riffle_copy_up(source, RIFFLE_WHOLE_CONTENTS));
    int32_t flags = source->is_outside ? AT_SYMLINK_FOLLOW : 0;
    RIFFLE_TRY(RIFFLE_KERNEL(linkat, AT_FDCWD, source->actual, AT_FDCWD, target->actual, flags));
    return finish_naming(call);
}
