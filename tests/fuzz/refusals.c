#include "tests/fuzz/refusals.h"

#include "sweep/store/store.h"

#include <stdlib.h>

jmp_buf refusal;

_Noreturn void refuse(const char *format, ...) __asm__("__wrap_fail");

void refuse(const char *format, ...)
{
    (void)format;
    longjmp(refusal, 1);
}

void fuzz_open_store(void)
{
    static char *folder;
    if (folder)
        return;
    char *parent = format_text("%s/riffle-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    folder = need(mkdtemp(parent));
    remove(folder);
    store_claim(folder);
    store_begin(json_object(), json_object());
    atexit(store_close);
}

void fuzz_drop_objects(void)
{
    json_t *none = json_object();
    object_drop_all_but(none);
    json_decref(none);
}
