/* The extensions of LLVM's and Intel's runtimes that change their settings. */
#include "interposer/preload/openmp/settings.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"

#include <string.h>

RIFFLE_EXPORT void kmp_set_stacksize_s_(const size_t *size)
{
    riffle_settings_set_stack_size(*size);
}

RIFFLE_EXPORT void kmp_set_stacksize(int32_t size)
{
    riffle_settings_set_stack_size(size > 0 ? (size_t)size : 0);
}
RIFFLE_ALIAS(kmpc_set_stacksize, kmp_set_stacksize)

RIFFLE_EXPORT void kmp_set_stacksize_(const int32_t *size)
{
    kmp_set_stacksize(*size);
}

RIFFLE_EXPORT int32_t kmp_get_stacksize(void)
{
    size_t size = riffle_settings_stack_size();
    return size < INT32_MAX ? (int32_t)size : INT32_MAX;
}
RIFFLE_ALIAS(kmp_get_stacksize_, kmp_get_stacksize)

/* They say where threads run, how they wait, and what the runtime prints. */
static bool changes_no_result(const char *setting)
{
    static const char *const names[] = {
        "KMP_AFFINITY=",  "KMP_BLOCKTIME=", "KMP_WARNINGS=",    "KMP_SETTINGS=",
        "OMP_PROC_BIND=", "OMP_PLACES=",    "OMP_WAIT_POLICY=", "KMP_DUPLICATE_LIB_OK="};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(setting, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

/* Takes NAME=VALUE|NAME=VALUE. */
RIFFLE_EXPORT void kmp_set_defaults(const char *settings)
{
    for (const char *setting = settings; *setting; setting += *setting == '|') {
        size_t length = strcspn(setting, "|");
        char copy[128] = "";
        memcpy(copy, setting, length < sizeof copy ? length : sizeof copy - 1);
        if (strstr(copy, "_STACKSIZE="))
            riffle_settings_set_stack_size(riffle_settings_read_size(copy, strchr(copy, '=') + 1));
        else if (length > 0 && !changes_no_result(copy))
            riffle_record_stop(RIFFLE_CHUNK_UNTESTED,
                               "riffle does not support %s in kmp_set_defaults; set it in the environment",
                               copy);
        setting += length;
    }
}
RIFFLE_ALIAS(kmpc_set_defaults, kmp_set_defaults)
