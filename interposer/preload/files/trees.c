/* fts and nftw. libc's own read directories without the stand-ins, so these walk the view instead. They never
 * change the working directory unless FTW_CHDIR asks for it. */
#include "interposer/preload/files/stand_ins.h"

#include <fts.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int entry_order(const FTSENT **a, const FTSENT **b);

static FTSENT *make_entry(FTSENT *parent, const char *name)
{
    const char *folder = parent && parent->fts_level >= FTS_ROOTLEVEL ? parent->fts_path : "";
    size_t length = strlen(name), folder_length = strlen(folder);
    size_t path_at = (sizeof(FTSENT) + length + 8) / 8 * 8 + sizeof(struct stat);
    FTSENT *entry = calloc(1, path_at + folder_length + length + 2);
    if (!entry)
        return NULL;
    memcpy((char *)entry + offsetof(FTSENT, fts_name), name, length + 1);
    entry->fts_namelen = (unsigned short)length;
    entry->fts_path = entry->fts_accpath = (char *)entry + path_at;
    entry->fts_statp = (struct stat *)(void *)entry->fts_path - 1;
    bool needs_slash = folder_length > 0 && folder[folder_length - 1] != '/';
    char *end = stpcpy(stpcpy(stpcpy(entry->fts_path, folder), needs_slash ? "/" : ""), name);
    entry->fts_pathlen = (unsigned short)(end - entry->fts_path);
    entry->fts_parent = parent;
    entry->fts_level = (short)(parent ? parent->fts_level + 1 : FTS_ROOTPARENTLEVEL);
    entry->fts_instr = FTS_NOINSTR;
    return entry;
}

static void free_entries(FTSENT *entry)
{
    for (FTSENT *next; entry; entry = next) {
        next = entry->fts_link;
        free(entry);
    }
}

static unsigned short classify(FTSENT *entry, bool follows)
{
    struct stat *status = entry->fts_statp;
    if ((follows ? stat : lstat)(entry->fts_path, status) != 0) {
        entry->fts_errno = errno;
        return follows && lstat(entry->fts_path, status) == 0 ? FTS_SLNONE : FTS_NS;
    }
    if (!S_ISDIR(status->st_mode))
        return S_ISLNK(status->st_mode) ? FTS_SL : S_ISREG(status->st_mode) ? FTS_F : FTS_DEFAULT;
    entry->fts_dev = status->st_dev;
    entry->fts_ino = status->st_ino;
    entry->fts_nlink = status->st_nlink;
    if (entry->fts_level > FTS_ROOTLEVEL && riffle_leading_dots(entry->fts_name))
        return FTS_DOT;
    for (FTSENT *above = entry->fts_parent; above->fts_level >= FTS_ROOTLEVEL; above = above->fts_parent)
        if (riffle_is_same_file(above->fts_statp, status))
            return entry->fts_cycle = above, FTS_DC;
    return FTS_D;
}

/* Keeps the list sorted where the walk has an order. `last` is its last entry. */
static void insert(FTSENT **list, FTSENT **last, FTSENT *entry, const FTS *walk)
{
    int (*order)(const void *, const void *) = walk->fts_compar;
    FTSENT **place = *last ? &(*last)->fts_link : list;
    if (*last && order && order(last, &entry) > 0)
        for (place = list; order(place, &entry) <= 0;)
            place = &(*place)->fts_link;
    entry->fts_link = *place;
    *place = entry;
    *last = entry->fts_link ? *last : entry;
}

/* Leaves errno 0 for a directory that is empty. */
static FTSENT *read_children(const FTS *walk, FTSENT *parent)
{
    int options = walk->fts_options;
    FTSENT *children = NULL, *last = NULL;
    DIR *stream = opendir(parent->fts_path);
    if (!stream)
        return NULL;
    for (const struct dirent *name; (name = readdir(stream));) {
        FTSENT *child = options & FTS_SEEDOT || !riffle_leading_dots(name->d_name)
                            ? make_entry(parent, name->d_name)
                            : NULL;
        if (!child)
            continue;
        child->fts_info = classify(child, options & FTS_LOGICAL);
        insert(&children, &last, child, walk);
    }
    closedir(stream);
    errno = 0;
    return children;
}

static FTS *open_walk(char *const *paths, int options, entry_order *order)
{
    FTS *walk = calloc(1, sizeof *walk);
    FTSENT *above_roots = make_entry(NULL, ""),
           *before_roots = above_roots ? make_entry(above_roots, "") : NULL;
    if (!walk || !before_roots) {
        free(walk), free(above_roots), free(before_roots);
        return NULL;
    }
    *walk = (FTS){.fts_cur = before_roots, .fts_options = options, .fts_compar = (void *)order};
    before_roots->fts_info = FTS_INIT;
    FTSENT *last = NULL;
    for (FTSENT *root; *paths && (root = make_entry(above_roots, *paths)); paths++) {
        root->fts_info = classify(root, options & (FTS_LOGICAL | FTS_COMFOLLOW));
        insert(&before_roots->fts_link, &last, root, walk);
    }
    return walk;
}

/* Once it is visited, a root is named by the last part of its path. */
static void begin_root(FTS *stream, FTSENT *root)
{
    char *name = (char *)root + offsetof(FTSENT, fts_name), *slash = strrchr(name, '/');
    if (slash && (slash > name || slash[1]))
        memmove(name, slash + 1, strlen(slash + 1) + 1);
    root->fts_namelen = (unsigned short)strlen(name);
    stream->fts_dev = root->fts_dev;
}

static FTSENT *arrive(FTS *stream, FTSENT *entry)
{
    if (entry->fts_level == FTS_ROOTLEVEL)
        begin_root(stream, entry);
    if (entry->fts_instr == FTS_FOLLOW)
        entry->fts_info = classify(entry, true);
    entry->fts_instr = FTS_NOINSTR;
    return stream->fts_cur = entry;
}

static FTSENT *enter_directory(FTS *stream, FTSENT *directory, bool skips)
{
    FTSENT *children = stream->fts_child;
    stream->fts_child = NULL;
    if (skips || (stream->fts_options & FTS_XDEV && directory->fts_dev != stream->fts_dev)) {
        free_entries(children);
        directory->fts_info = FTS_DP;
        return directory;
    }
    if (children || (children = read_children(stream, directory)))
        return arrive(stream, children);
    directory->fts_errno = errno;
    directory->fts_info = errno ? FTS_DNR : FTS_DP;
    return directory;
}

static FTSENT *read_entry(FTS *stream)
{
    FTSENT *entry = stream->fts_cur;
    if (!entry)
        return NULL;
    unsigned short wish = entry->fts_instr;
    entry->fts_instr = FTS_NOINSTR;
    if (wish == FTS_AGAIN ||
        (wish == FTS_FOLLOW && (entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE))) {
        entry->fts_info = classify(entry, wish == FTS_FOLLOW || stream->fts_options & FTS_LOGICAL);
        return entry;
    }
    if (entry->fts_info == FTS_D)
        return enter_directory(stream, entry, wish == FTS_SKIP);
    FTSENT *parent = entry->fts_parent;
    do {
        FTSENT *next = entry->fts_link;
        free(entry);
        entry = next;
    } while (entry && entry->fts_instr == FTS_SKIP);
    if (entry)
        return arrive(stream, entry);
    errno = 0;
    parent->fts_info = FTS_DP;
    stream->fts_cur = parent->fts_level == FTS_ROOTPARENTLEVEL ? NULL : parent;
    if (!stream->fts_cur)
        free(parent);
    return stream->fts_cur;
}

static FTSENT *list_children(FTS *stream)
{
    FTSENT *entry = stream->fts_cur;
    errno = 0;
    if (!entry || entry->fts_info != FTS_D)
        return entry && entry->fts_info == FTS_INIT ? entry->fts_link : NULL;
    free_entries(stream->fts_child);
    return stream->fts_child = read_children(stream, entry);
}

static int close_walk(FTS *stream)
{
    free_entries(stream->fts_child);
    for (FTSENT *entry = stream->fts_cur, *parent; entry; entry = parent) {
        parent = entry->fts_parent;
        free_entries(entry);
    }
    free(stream);
    return 0;
}

STAND_IN(FTS *, fts_open, (char *const *paths, int options, entry_order *order), (paths, options, order),
         open_walk(paths, options, order))
STAND_IN(FTSENT *, fts_read, (FTS * stream), (stream), read_entry(stream))
STAND_IN(FTSENT *, fts_children, (FTS * stream, int options), (stream, options), list_children(stream))
STAND_IN(int, fts_close, (FTS * stream), (stream), close_walk(stream))
RIFFLE_OTHER_NAME(fts64_open, fts_open)
RIFFLE_OTHER_NAME(fts64_read, fts_read)
RIFFLE_OTHER_NAME(fts64_children, fts_children)
RIFFLE_OTHER_NAME(fts64_close, fts_close)

typedef struct {
    __nftw_func_t visit;
    __ftw_func_t visit_simply;
    int flags, start; /* the working directory, under FTW_CHDIR */
} visitor;

enum { NOT_VISITED = -1 };

static int type_for_visitor(FTS *stream, FTSENT *entry, const visitor *visiting)
{
    int flags = visiting->flags;
    if (entry->fts_info != FTS_NS && flags & FTW_MOUNT && entry->fts_level > FTS_ROOTLEVEL &&
        entry->fts_statp->st_dev != stream->fts_dev && S_ISDIR(entry->fts_statp->st_mode))
        return NOT_VISITED;
    switch (entry->fts_info) {
    case FTS_D:
        if (!list_children(stream) && errno)
            return FTW_DNR;
        return flags & FTW_DEPTH ? NOT_VISITED : FTW_D;
    case FTS_DP:
        return flags & FTW_DEPTH ? FTW_DP : NOT_VISITED;
    case FTS_DC:
    case FTS_DNR:
        return NOT_VISITED;
    case FTS_SLNONE:
        return visiting->visit ? FTW_SLN : FTW_NS;
    default:
        return entry->fts_info == FTS_NS ? FTW_NS : entry->fts_info == FTS_SL ? FTW_SL : FTW_F;
    }
}

static int visit(FTSENT *entry, int type, const visitor *visiting)
{
    struct FTW place = {entry->fts_pathlen - entry->fts_namelen, entry->fts_level};
    if (!visiting->visit)
        return visiting->visit_simply(entry->fts_path, entry->fts_statp, type);
    if (visiting->flags & FTW_CHDIR) {
        char *folder = strndup(entry->fts_path, (size_t)place.base);
        bool is_there = folder && (!*folder || chdir(folder) == 0);
        free(folder);
        if (!is_there)
            return -1;
    }
    int answer = visiting->visit(entry->fts_path, entry->fts_statp, type, &place);
    return visiting->flags & FTW_CHDIR && fchdir(visiting->start) != 0 ? -1 : answer;
}

static int visit_all(FTS *stream, const visitor *visiting)
{
    for (FTSENT *entry; (entry = read_entry(stream));) {
        if (entry->fts_info == FTS_NS && entry->fts_level == FTS_ROOTLEVEL)
            return (int)riffle_files_result(-entry->fts_errno);
        int type = type_for_visitor(stream, entry, visiting);
        int answer = type == NOT_VISITED ? 0 : visit(entry, type, visiting);
        bool steers =
            visiting->flags & FTW_ACTIONRETVAL && (answer == FTW_SKIP_SUBTREE || answer == FTW_SKIP_SIBLINGS);
        if (answer != 0 && !steers)
            return answer;
        for (FTSENT *skipped = entry; steers && skipped;
             skipped = answer == FTW_SKIP_SIBLINGS ? skipped->fts_link : NULL)
            skipped->fts_instr = FTS_SKIP;
    }
    return 0;
}

static int walk_tree(const char *path, visitor visiting)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    char *root = strndup(path, length);
    int options =
        (visiting.flags & FTW_PHYS ? FTS_PHYSICAL : FTS_LOGICAL) | (visiting.flags & FTW_MOUNT ? FTS_XDEV : 0);
    FTS *stream = root ? open_walk((char *[]){root, NULL}, options, NULL) : NULL;
    free(root);
    if (!stream)
        return -1;
    visiting.start = visiting.flags & FTW_CHDIR ? (int)RIFFLE_KERNEL(open, ".", O_PATH | O_CLOEXEC) : -1;
    int answer = visit_all(stream, &visiting);
    RIFFLE_KERNEL(close, visiting.start);
    close_walk(stream);
    return answer;
}

STAND_IN_64(int, nftw, (const char *path, __nftw_func_t each, int most_open, int flags),
            (path, each, most_open, flags), walk_tree(path, (visitor){.visit = each, .flags = flags}))
STAND_IN_64(int, ftw, (const char *path, __ftw_func_t each, int most_open), (path, each, most_open),
            walk_tree(path, (visitor){.visit_simply = each}))
