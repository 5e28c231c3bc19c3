#include "sweep/symbols/builds.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_COMPILERS = 8 };

typedef struct {
    int file;
    Elf *elf; /* libelf takes NULL as a file with nothing in it */
} open_elf;

static open_elf open_binary(const char *path)
{
    elf_version(EV_CURRENT);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return (open_elf){file, file >= 0 ? elf_begin(file, ELF_C_READ_MMAP, NULL) : NULL};
}

static void close_binary(open_elf opened)
{
    elf_end(opened.elf);
    if (opened.file >= 0)
        close(opened.file);
}

char *build_read_id(const char *path)
{
    open_elf opened = open_binary(path);
    const void *bytes = NULL;
    ssize_t size = elf_kind(opened.elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(opened.elf, &bytes) : 0;
    char *id = NULL;
    for (ssize_t i = 0; i < size; i++)
        append_text(&id, "%02x", ((const uint8_t *)bytes)[i]);
    close_binary(opened);
    return id;
}

static void add_compiler(string_list *compilers, const char *text, size_t length)
{
    if (length > 0 && compilers->count < MOST_COMPILERS)
        string_list_add_once(compilers, printable(text, length));
}

static void add_producers(string_list *compilers, Elf *elf)
{
    Dwarf *debug = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL; debug && dwarf_get_units(debug, unit, &unit, NULL, NULL, &entry, NULL) == 0;) {
        const char *producer = dwarf_formstring(dwarf_attr(&entry, DW_AT_producer, &(Dwarf_Attribute){0}));
        add_compiler(compilers, producer, producer ? strlen(producer) : 0);
    }
    dwarf_end(debug);
}

/* Of a section that holds a list of strings. */
static void add_section(string_list *compilers, Elf *elf, const char *wanted)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        Elf_Data *data =
            is_same_text(elf_strptr(elf, names, header.sh_name), wanted) ? elf_getdata(section, NULL) : NULL;
        for (size_t at = 0, length; data && data->d_buf && at < data->d_size; at += length + 1) {
            length = strnlen((const char *)data->d_buf + at, data->d_size - at);
            add_compiler(compilers, (const char *)data->d_buf + at, length);
        }
    }
}

string_list build_read_compilers(const char *path)
{
    string_list compilers = {0};
    open_elf opened = open_binary(path);
    if (elf_kind(opened.elf) == ELF_K_ELF) {
        add_producers(&compilers, opened.elf);
        if (compilers.count == 0)
            add_section(&compilers, opened.elf, ".comment");
        /* From -frecord-gcc-switches. */
        add_section(&compilers, opened.elf, ".GCC.command.line");
    }
    close_binary(opened);
    return compilers;
}
