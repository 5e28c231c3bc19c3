/* Names the binaries that a process has loaded, and among them the parallel runtimes that riffle cannot vary.
 * One is a gap only where its threads or kernels run, which is seen as they start. */
#include "interposer/preload/base/record.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

/* For --resume, which must notice a rebuild. */
static void note_if_users(const char *path)
{
    char own[PATH_MAX] = "";
    if (!*path && readlink("/proc/self/exe", own, sizeof own - 1) > 0)
        path = own;
    if (strchr(path, '/') && strncmp(path, "/lib", strlen("/lib")) != 0 &&
        strncmp(path, "/usr/lib", strlen("/usr/lib")) != 0 && !strstr(path, "/libriffle-"))
        riffle_record_write(RIFFLE_CHUNK_BINARY, 0, "", path, strlen(path));
}

static int name_if_beyond(struct dl_phdr_info *binary, size_t size, void *has_hwloc)
{
    static const char *const libraries[][2] = {
        {"libnvomp", "NVIDIA's OpenMP runtime"},
        {"libcraymp", "Cray's OpenMP runtime"},
        {"libxlsmp", "IBM's OpenMP runtime"},
        {"libomptarget", "omp target regions"},
        {"libacchost", "OpenACC regions"},
        {"libtbb.", "Threading Building Blocks"},
        {"libcublas.", "the kernels of cuBLAS"},
        {"libcublasLt.", "the kernels of cuBLASLt"},
        {"libcufft.", "the kernels of cuFFT"},
        {"libcusparse.", "the kernels of cuSPARSE"},
        {"libcusolver.", "the kernels of cuSOLVER"},
        {"libcudnn.", "the kernels of cuDNN"},
        {"libcurand.", "the kernels of cuRAND"},
        {"libnccl.", "the kernels of NCCL"},
        {"libnvrtc.", "kernels compiled at run time"},
        {"libOpenCL.", "OpenCL kernels"},
    };
    (void)size;
    note_if_users(binary->dlpi_name);
    const char *name = basename(binary->dlpi_name);
    /* MPI's hwloc loads it only to list devices. */
    if (*(const bool *)has_hwloc && strstr(name, "libOpenCL."))
        return 0;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        if (strncmp(name, libraries[i][0], strlen(libraries[i][0])) == 0)
            riffle_record_say(RIFFLE_CHUNK_NOTE, "%s (%s), out of riffle's reach", libraries[i][1], name);
    return 0;
}

static int is_hwloc(struct dl_phdr_info *binary, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(binary->dlpi_name, "/libhwloc") != NULL;
}

__attribute__((destructor)) static void name_libraries(void)
{
    bool has_hwloc = dl_iterate_phdr(is_hwloc, NULL);
    dl_iterate_phdr(name_if_beyond, &has_hwloc);
}
