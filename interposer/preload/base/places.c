#include "interposer/preload/base/places.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

riffle_place riffle_place_of(const void *code)
{
    riffle_place place = {0};
    Dl_info info;
    struct link_map *binary = NULL;
    if (code && !dladdr1(code, &info, (void **)&binary, RTLD_DL_LINKMAP))
        return place;
    place.address = binary ? (uintptr_t)code - binary->l_addr : 0;
    if (binary && binary->l_name[0])
        snprintf(place.path, sizeof place.path, "%s", binary->l_name);
    else
        syscall(SYS_readlink, "/proc/self/exe", place.path, sizeof place.path - 1);
    return place;
}
