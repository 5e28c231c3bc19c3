/* dlopen, for libraries that the run has made. The loader makes its own system calls, so it is traced
 * meanwhile. */
#include "interposer/preload/files/stand_ins.h"
#include "interposer/preload/files/start/start.h"
#include "interposer/preload/files/start/variables.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

typedef void *loader(const char *name, int flags);

/* Whether the library, or one beside it that it may need, is the run's own. */
static bool lies_in_view(const char *path)
{
    riffle_call *call = riffle_files_find(&path);
    bool is_in_view =
        call &&
        (!*path || call->placed ||
         (call->is_found && call->first.parent_is_own && riffle_view_has_libraries(call->second.spare)));
    riffle_call_close(call);
    return is_in_view;
}

/* For a bare name: the first place on the caller's search path that has it in the view. The caller frees it. */
static char *search(const char *name, const void *caller)
{
    Dl_info unused;
    Dl_serinfo sizes, *folders = NULL;
    struct link_map *binary = NULL;
    char *path = NULL;
    if (dladdr1(caller, &unused, (void **)&binary, RTLD_DL_LINKMAP) &&
        dlinfo(binary, RTLD_DI_SERINFOSIZE, &sizes) == 0 && (folders = malloc(sizes.dls_size))) {
        *folders = sizes;
        dlinfo(binary, RTLD_DI_SERINFO, folders);
    }
    const Dl_serpath *folder = folders ? folders->dls_serpath : NULL;
    for (uint32_t i = 0; folders && !path && i < folders->dls_cnt; i++, folder++) {
        char candidate[strlen(folder->dls_name) + strlen(name) + 2];
        stpcpy(stpcpy(stpcpy(candidate, folder->dls_name), "/"), name);
        path = VIEW_CALL(access, candidate, 0) == 0 ? strdup(candidate) : NULL;
    }
    free(folders);
    return path;
}

/* From choose_loader to the function that it chose. */
static _Thread_local char *found_by_search;

static void *load_from_view(const char *name, int flags)
{
    static _Thread_local bool is_traced;
    char *found = found_by_search;
    const char *path = found ? found : name;
    riffle_variables_remember();
    bool begins = !is_traced && riffle_tracing_begin(false);
    is_traced |= begins;
    riffle_call *call = is_traced ? NULL : riffle_files_find(&path);
    void *library = RIFFLE_REAL(dlopen)(*path ? path : "/", flags);
    riffle_call_close(call);
    if (begins) {
        riffle_tracing_end();
        is_traced = false;
    }
    free(found);
    return library;
}

__attribute__((used)) static loader *choose_loader(const char *name, int flags, const void *caller)
{
    (void)flags;
    if (!name || !riffle_view_is_active() || !riffle_view_is_touched())
        return RIFFLE_REAL(dlopen);
    int callers_errno = errno;
    char *found = strchr(name, '/') ? NULL : search(name, caller);
    bool is_in_view = (found || strchr(name, '/')) && name[0] != '$' && lies_in_view(found ? found : name);
    found_by_search = is_in_view ? found : NULL;
    if (!is_in_view)
        free(found);
    errno = callers_errno;
    return is_in_view ? load_from_view : RIFFLE_REAL(dlopen);
}

RIFFLE_EXPORT_BY_JUMP(dlopen, choose_loader)
