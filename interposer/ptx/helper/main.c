/* riffle-twin: the work on device code that is too heavy for a preloaded library.
 *   riffle-twin KERNEL REGISTERS   writes a module with that kernel's twin
 *   riffle-twin                    writes the name of each variable that kernels may write, a line each
 * Standard input has the pieces of one module, each after its size as a uint64_t: PTX, a cubin, or an entry of
 * a fat binary. It opens no file, since it runs under the guard and without the view. Where it fails, it prints
 * only why. */
#include "common/base/text.h"
#include "interposer/ptx/twins.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void refuse(const char *why)
{
    fputs(why, stderr);
    exit(EXIT_FAILURE);
}

/* Found only now, since riffle needs neither library where there is no GPU. */
static void *function_of(const char *library, const char *name)
{
    void *loaded = dlopen(library, RTLD_LAZY), *function = loaded ? dlsym(loaded, name) : NULL;
    if (!function)
        refuse(format_text("its code is compressed, and %s is not installed; install it", library));
    return function;
}

/* Ends with a NUL. The caller frees it. */
static char *unpack(const fatbin_entry *entry)
{
    size_t wanted = entry->unpacked_size, size = 0;
    if (wanted >= INT32_MAX || entry->payload.size >= INT32_MAX)
        refuse("its code is larger than 2 GB; split its file");
    char *bytes = need(calloc(wanted + 1, 1));
    if (entry->packing == FATBIN_PLAIN) {
        memcpy(bytes, entry->payload.bytes, size = entry->payload.size);
    } else if (entry->packing == FATBIN_ZSTD) {
        size_t (*call)(void *, size_t, const void *, size_t) = function_of("libzstd.so.1", "ZSTD_decompress");
        size = call(bytes, wanted, entry->payload.bytes, entry->payload.size);
    } else if (entry->packing == FATBIN_LZ4) {
        int32_t (*call)(const char *, char *, int32_t, int32_t) =
            function_of("liblz4.so.1", "LZ4_decompress_safe");
        size = (size_t)call(entry->payload.bytes, bytes, (int32_t)entry->payload.size, (int32_t)wanted);
    }
    if (size != wanted)
        refuse("its code is packed in a way that riffle does not know; build it with `riffle cc nvcc`");
    return bytes;
}

typedef struct {
    string_list texts, variables;
    bool keeps_products_apart;
} module_parts;

/* The caller frees it. */
static char *text_of(gpu_code code, char in_place_of_nul)
{
    char *text = memcpy(need(calloc(code.size + 1, 1)), code.bytes, code.size);
    for (size_t i = 0; i < code.size; i++)
        if (!text[i])
            text[i] = in_place_of_nul;
    return text;
}

static void take_options(module_parts *parts, gpu_code options)
{
    SCOPED char *text = text_of(options, ' ');
    parts->keeps_products_apart |=
        text_matches(NULL, text, "(^| )(--?fmad[ =]false|(-O|--opt-level)[ =]?0|-g|--device-debug)( |$)");
}

static void take_code(module_parts *parts, gpu_code code)
{
    if (!cubin_is(code))
        LIST_ADD(parts->texts, text_of(code, '\n'));
    gpu_code section;
    for (uint32_t cursor = 0; cubin_next_section(&section, &cursor, code, CUBIN_PTX_SECTION);)
        LIST_ADD(parts->texts, text_of(section, '\n'));
    for (uint32_t cursor = 0; cubin_next_section(&section, &cursor, code, CUBIN_TOOL_SECTION);)
        take_options(parts, section);
    const char *name;
    for (uint32_t cursor = 0; (name = cubin_next_variable(&cursor, code));)
        string_list_add_copy(&parts->variables, name);
}

static void take_piece(module_parts *parts, gpu_code piece)
{
    fatbin_entry entry;
    if (cubin_is(piece) || !fatbin_take_entry(&entry, &piece)) {
        take_code(parts, piece);
        return;
    }
    SCOPED char *bytes = unpack(&entry);
    take_options(parts, entry.options);
    take_code(parts, (gpu_code){bytes, entry.unpacked_size});
}

/* The compiler's texts, and the empty objects that CUDA's headers define. A module of PyTorch's has up to a
 * thousand, and no kernel writes them. */
static bool is_constant(const char *name)
{
    return starts_with(name, "$str") || starts_with(name, "__unnamed_") ||
           (strstr(name, "_INTERNAL_") &&
            text_matches(NULL, name, "4cuda3std|6thrust[0-9]+THRUST_|4cute[0-9]"));
}

int main(int count, char **arguments)
{
    module_parts parts = {0};
    for (uint64_t size; fread(&size, sizeof size, 1, stdin) == 1;) {
        SCOPED char *bytes = size < INT32_MAX ? need(malloc(size + 1)) : NULL;
        if (!bytes || fread(bytes, 1, size, stdin) != size)
            refuse("its code is cut short, or larger than 2 GB");
        take_piece(&parts, (gpu_code){bytes, size});
    }
    if (count == 3) {
        ptx_loaded_kernel kernel = {arguments[1], parts.texts.items, parts.texts.count,
                                    (uint32_t)strtoul(arguments[2], NULL, 10), parts.keeps_products_apart};
        if (!ptx_twin_write_apart(stdout, &kernel))
            refuse("its module's PTX does not have it; build it with `riffle cc nvcc`");
    } else {
        FOR_EACH(name, parts.variables)
            if (!is_constant(*name))
                puts(*name);
        for (size_t i = 0; parts.variables.count == 0 && i < parts.texts.count; i++)
            ptx_variables_write(stdout, parts.texts.items[i]);
    }
    string_list_free(&parts.texts);
    string_list_free(&parts.variables);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
