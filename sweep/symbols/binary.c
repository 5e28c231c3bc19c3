#include "sweep/symbols/binary.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The C++ runtime's demangler, whose header is for C++ alone. */
char *cxx_demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

static bool is_linked_file_near(const char *path, const char *link)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    int32_t folder_length = strrchr(path, '/') ? (int32_t)(strrchr(path, '/') + 1 - path) : 0;
    bool is_near = false;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *candidate = format_text("%s%.*s%s%s", places[i][0], folder_length, path, places[i][1], link);
        is_near |= access(candidate, R_OK) == 0;
        free(candidate);
    }
    return is_near;
}

/* libdw's standard search ends by asking a debuginfod server, so it gets only what is on this machine. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    int file = link && is_linked_file_near(path, link)
                   ? dwfl_standard_find_debuginfo(module, data, name, base, path, link, checksum, found)
                   : dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found);
    fcntl(file, F_SETFD, FD_CLOEXEC);
    return file;
}

binary binary_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    binary opened = {.session = need(dwfl_begin(&callbacks))};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && !(opened.module = dwfl_report_elf(opened.session, path, path, file, 0, true)))
        close(file);
    dwfl_report_end(opened.session, NULL, NULL);
    return opened;
}

void binary_close(binary *opened)
{
    dwfl_end(opened->session);
}

static char *demangle(const char *name)
{
    char *plain = name && starts_with(name, "_Z") ? cxx_demangle(name, NULL, NULL, NULL) : NULL;
    return plain ? plain : copy_text(name);
}

static const char *text_of(Dwarf_Die *entry, uint32_t attribute)
{
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &(Dwarf_Attribute){0}));
}

/* dwarf_getscopes misses the body of an OpenMP region, which gcc lists inside a function that does not cover
 * its addresses. */
static bool find_innermost_function(Dwarf_Die *found, Dwarf_Die *parent, uint64_t address)
{
    Dwarf_Die child;
    for (int32_t status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        if (find_innermost_function(found, &child, address))
            return true;
        int32_t tag = dwarf_tag(&child);
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
            dwarf_haspc(&child, address) > 0) {
            *found = child;
            return true;
        }
    }
    return false;
}

/* Outside C, a name in the source lacks its class or module, so the linker's comes first. */
static const char *name_function(Dwarf_Die *unit, uint64_t address, const char *symbol)
{
    Dwarf_Die function;
    if (!find_innermost_function(&function, unit, address))
        return symbol;
    const char *linked = text_of(&function, DW_AT_linkage_name), *written = text_of(&function, DW_AT_name);
    if (linked || (linked = text_of(&function, DW_AT_MIPS_linkage_name)))
        return linked;
    int32_t language = dwarf_srclang(unit);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
    return written && (is_c || !symbol) ? written : symbol;
}

static void find_line(source_place *place, Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    const char *file = dwarf_linesrc(row, NULL, NULL), *folder = text_of(unit, DW_AT_comp_dir);
    int line = 0;
    if (!file || dwarf_lineno(row, &line) != 0 || line <= 0)
        return;
    place->line = (uint32_t)line;
    place->file = file[0] == '/' || !folder ? copy_text(file) : format_text("%s/%s", folder, file);
}

source_place binary_find_address(const binary *opened, uint64_t address)
{
    source_place place = {0};
    if (!opened->module)
        return place;
    /* dwfl_module_addrdie needs an index of addresses, which clang does not write. */
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_nextcu(opened->module, NULL, &bias);
    while (unit && dwarf_haspc(unit, address - bias) <= 0)
        unit = dwfl_module_nextcu(opened->module, unit, &bias);
    const char *symbol = dwfl_module_addrname(opened->module, address);
    if (unit)
        find_line(&place, unit, address - bias);
    place.function = demangle(unit ? name_function(unit, address - bias, symbol) : symbol);
    return place;
}

/* A template's name starts with its return type. */
static bool is_named(const char *symbol, const char *name)
{
    char *whole = demangle(symbol), *start = whole + (starts_with(whole, "void ") ? strlen("void ") : 0);
    bool is_match = starts_with(start, name) && strchr("(<", start[strlen(name)]);
    free(whole);
    return is_match;
}

/* Of several, the first by its symbol, so that the order of linking does not matter. */
uint64_t binary_find_function(const binary *opened, const char *name)
{
    const char *chosen = NULL;
    uint64_t found = 0;
    for (int32_t i = 0; i < dwfl_module_getsymtab(opened->module); i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *symbol = dwfl_module_getsym_info(opened->module, i, &entry, &address, NULL, NULL, NULL);
        if (!symbol || GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF)
            continue;
        if ((!chosen || strcmp(symbol, chosen) < 0) && is_named(symbol, name)) {
            chosen = symbol;
            found = address;
        }
    }
    return found;
}
