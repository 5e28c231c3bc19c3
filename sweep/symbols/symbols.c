#include "sweep/symbols/symbols.h"

#include "sweep/symbols/debug_units.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One ELF file's DWARF and symbols, through libdw. Addresses are as the file gives them. */
typedef struct open_binary {
    char *path;
    Dwfl *session;
    Dwfl_Module *module;      /* NULL where the file cannot be read, so that nothing is found in it */
    MAP(source_place) places; /* by address */
} open_binary;

char *symbols_file_for_people(const char *path)
{
    SCOPED char *here = getcwd(NULL, 0), *real = path[0] == '/' ? realpath(path, NULL) : NULL;
    path = real ? real : path;
    if (here && starts_with(path, here) && path[strlen(here)] == '/')
        path += strlen(here) + 1;
    return printable(path, strlen(path));
}

/* Drops what a compiler adds to the name of a function that it outlines or clones. */
static char *function_for_people(const char *name)
{
    static const char *const additions[] = {" [clone ", "._omp_fn", ".omp_outlined", ".constprop",
                                            ".isra",    ".part",    ".cold"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        const char *addition = strstr(name, additions[i]);
        if (addition && addition < name + length)
            length = (size_t)(addition - name);
    }
    return length ? printable(name, length) : NULL;
}

/* The C++ runtime's demangler, whose header is for C++ alone. */
char *cxx_demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

static bool is_linked_file_near(const char *path, const char *link)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    int32_t folder_length = strrchr(path, '/') ? (int32_t)(strrchr(path, '/') + 1 - path) : 0;
    bool is_near = false;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        SCOPED char *candidate =
            format_text("%s%.*s%s%s", places[i][0], folder_length, path, places[i][1], link);
        is_near |= access(candidate, R_OK) == 0;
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

/* The caller holds the lock. */
static open_binary *open_once(symbol_cache *cache, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    FOR_EACH(known, cache->binaries)
        if (strcmp(known->path, path) == 0)
            return known;
    open_binary opened = {copy_text(path), .session = need(dwfl_begin(&callbacks))};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && !(opened.module = dwfl_report_elf(opened.session, path, path, file, 0, true)))
        close(file);
    dwfl_report_end(opened.session, NULL, NULL);
    LIST_ADD(cache->binaries, opened);
    return &cache->binaries.items[cache->binaries.count - 1];
}

/* gfortran names what a module holds __module_MOD_name. */
static char *demangle(const char *name)
{
    const char *separator = name && starts_with(name, "__") ? strstr(name + 2, "_MOD_") : NULL;
    if (separator)
        return format_text("%.*s::%s", (int32_t)(separator - name - 2), name + 2, separator + strlen("_MOD_"));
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

bool debug_is_fortran(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    int32_t language = dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

/* Takes the name. Outside modules, gfortran adds an underscore to a name, and calls every program MAIN__. */
static char *without_fortran_marks(char *name, Dwarf_Die *entry)
{
    Dwarf_Die unit, child;
    if (!name || !debug_is_fortran(entry) || strstr(name, "::") || name[strlen(name) - 1] != '_')
        return name;
    if (strcmp(name, "MAIN__") != 0) {
        name[strlen(name) - 1] = '\0';
        return name;
    }
    for (int32_t status = dwarf_child(dwarf_diecu(entry, &unit, NULL, NULL), &child); status == 0;
         status = dwarf_siblingof(&child, &child))
        if (dwarf_hasattr(&child, DW_AT_main_subprogram) && dwarf_diename(&child)) {
            free(name);
            return printable(dwarf_diename(&child), strlen(dwarf_diename(&child)));
        }
    return name;
}

/* A label with no size, as assembly leaves, says nothing of what follows it. */
static const char *symbol_that_covers(Dwfl_Module *module, uint64_t address)
{
    GElf_Off offset = 0;
    GElf_Sym entry = {0};
    const char *symbol =
        module ? dwfl_module_addrinfo(module, address, &offset, &entry, NULL, NULL, NULL) : NULL;
    return offset < entry.st_size ? symbol : NULL;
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

char *symbols_source_path(Dwarf_Die *unit, const char *file)
{
    const char *folder = text_of(unit, DW_AT_comp_dir);
    return file[0] == '/' || !folder ? copy_text(file) : format_text("%s/%s", folder, file);
}

static void find_line(source_place *place, Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    const char *file = dwarf_linesrc(row, NULL, NULL);
    int line = 0;
    if (!file || dwarf_lineno(row, &line) != 0 || line <= 0)
        return;
    place->line = (uint32_t)line;
    SCOPED char *path = symbols_source_path(unit, file);
    place->file = symbols_file_for_people(path);
}

/* dwfl_module_addrdie needs an index of addresses, which clang does not write. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_nextcu(module, NULL, bias);
    while (unit && dwarf_haspc(unit, address - *bias) <= 0)
        unit = dwfl_module_nextcu(module, unit, bias);
    return unit;
}

void symbols_visit_unit(symbol_cache *cache, const riffle_place *place,
                        void (*visit)(void *context, Dwarf_Die *unit, uint64_t address), void *context)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(open_once(cache, place->path)->module, place->address, &bias);
    if (unit)
        visit(context, unit, place->address - bias);
}

void symbols_visit_units(symbol_cache *cache, const riffle_place *place,
                         bool (*visit)(void *context, Dwarf_Die *unit, uint64_t address), void *context)
{
    Dwarf_Addr bias = 0;
    Dwfl_Module *module = open_once(cache, place->path)->module;
    Dwarf_Die *unit = dwfl_module_nextcu(module, NULL, &bias);
    while (unit && visit(context, unit, place->address - bias))
        unit = dwfl_module_nextcu(module, unit, &bias);
}

const char *symbols_symbol_at(symbol_cache *cache, const riffle_place *place)
{
    return symbol_that_covers(open_once(cache, place->path)->module, place->address);
}

/* The line, and the innermost function there, inlined or not. */
static source_place find_address(Dwfl_Module *module, uint64_t address)
{
    source_place place = {0};
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    const char *symbol = symbol_that_covers(module, address);
    if (unit)
        find_line(&place, unit, address - bias);
    SCOPED char *name = demangle(unit ? name_function(unit, address - bias, symbol) : symbol);
    place.function = name ? function_for_people(name) : NULL;
    if (unit)
        place.function = without_fortran_marks(place.function, unit);
    return place;
}

char *symbols_function_of(symbol_cache *cache, const riffle_place *place, Dwarf_Die *function)
{
    const char *symbol = dwarf_tag(function) == DW_TAG_subprogram ? symbols_symbol_at(cache, place) : NULL;
    const char *linked = symbol ? symbol : text_of(function, DW_AT_linkage_name);
    SCOPED char *name = demangle(linked ? linked : text_of(function, DW_AT_name));
    return name ? without_fortran_marks(function_for_people(name), function) : NULL;
}

/* A template's name starts with its return type. */
static bool is_named(const char *symbol, const char *name)
{
    SCOPED char *whole = demangle(symbol);
    const char *start = whole + (starts_with(whole, "void ") ? strlen("void ") : 0);
    return starts_with(start, name) && strchr("(<", start[strlen(name)]);
}

/* The address of a C++ function, whatever its parameters; or 0. Of several, the first by its symbol, so that
 * the order of linking does not matter. */
static uint64_t find_function(Dwfl_Module *module, const char *name)
{
    const char *chosen = NULL;
    uint64_t found = 0;
    for (int32_t i = 0; i < dwfl_module_getsymtab(module); i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *symbol = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
        if (!symbol || GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF)
            continue;
        if ((!chosen || strcmp(symbol, chosen) < 0) && is_named(symbol, name)) {
            chosen = symbol;
            found = address;
        }
    }
    return found;
}

static source_place look_up(symbol_cache *cache, const char *path, uint64_t address)
{
    pthread_mutex_lock(&cache->lock);
    open_binary *opened = open_once(cache, path);
    MAP_ADD(opened->places, address,
            opened->module ? find_address(opened->module, address) : (source_place){0});
    source_place found = source_place_copy(MAP_FIND(opened->places, address));
    pthread_mutex_unlock(&cache->lock);
    return found;
}

/* Whether the function around `caller` has that address as an operand, absolute or relative. One that starts a
 * region with its last instruction jumps there, so that its own caller seems to have done it. */
static bool takes_address(Dwfl_Module *module, uint64_t caller, uint64_t address)
{
    GElf_Off offset = 0;
    GElf_Sym entry = {0};
    if (!module || !dwfl_module_addrinfo(module, caller, &offset, &entry, NULL, NULL, NULL))
        return false;
    Dwarf_Addr start = caller - offset, in_section = start, bias = 0;
    Elf_Data *code = elf_getdata(dwfl_module_address_section(module, &in_section, &bias), NULL);
    if (!code || !code->d_buf || in_section + entry.st_size > code->d_size)
        return false;
    for (uint64_t at = 0; at + sizeof(int32_t) <= entry.st_size; at++) {
        int32_t operand;
        memcpy(&operand, (const char *)code->d_buf + in_section + at, sizeof operand);
        if ((uint32_t)operand == address || start + at + sizeof operand + (uint64_t)operand == address)
            return true;
    }
    return false;
}

static bool is_outlined_from(symbol_cache *cache, const riffle_place *place, uint64_t caller)
{
    pthread_mutex_lock(&cache->lock);
    bool is_outlined = takes_address(open_once(cache, place->path)->module, caller, place->address);
    pthread_mutex_unlock(&cache->lock);
    return is_outlined;
}

char *symbols_address(const riffle_place *place)
{
    SCOPED char *name = printable(basename(place->path), strlen(basename(place->path)));
    return place->path[0] ? format_text("%s+0x%" PRIx64, name, place->address) : NULL;
}

source_place symbols_find(symbol_cache *cache, const riffle_place *place, uint64_t caller)
{
    source_place found = look_up(cache, place->path, place->address);
    if (!found.function && caller && is_outlined_from(cache, place, caller)) {
        source_place of_caller = look_up(cache, place->path, caller);
        found.function = of_caller.function;
        free(of_caller.file);
    }
    if (!found.function)
        found.function = symbols_address(place);
    return found;
}

char *symbols_find_variable(symbol_cache *cache, const riffle_place *place)
{
    GElf_Off offset = 0;
    GElf_Sym entry = {0};
    pthread_mutex_lock(&cache->lock);
    Dwfl_Module *module = open_once(cache, place->path)->module;
    const char *symbol =
        module ? dwfl_module_addrinfo(module, place->address, &offset, &entry, NULL, NULL, NULL) : NULL;
    SCOPED char *name = symbol && offset < entry.st_size ? demangle(symbol) : NULL;
    pthread_mutex_unlock(&cache->lock);
    /* Rust ends each name with a hash. */
    bool has_hash = name && text_matches(NULL, name, "::h[0-9a-f]{16}$");
    char *shown = name ? printable(name, strlen(name) - (has_hash ? strlen("::h") + 16 : 0)) : NULL;
    if (shown && offset > 0)
        append_text(&shown, "+%" PRIu64, offset);
    return shown;
}

static bool is_outlined(const char *symbol)
{
    return (strstr(symbol, "._omp_fn.") || strstr(symbol, ".omp_outlined")) && !strstr(symbol, "_debug__") &&
           !strstr(symbol, ".cold") && !strstr(symbol, "omp.reduction");
}

source_place_list symbols_list_outlined(symbol_cache *cache, const char *path)
{
    source_place_list found = {0};
    pthread_mutex_lock(&cache->lock);
    Dwfl_Module *module = open_once(cache, path)->module;
    for (int32_t i = 0; i < dwfl_module_getsymtab(module); i++) {
        GElf_Sym entry;
        GElf_Addr address, bias = 0;
        const char *symbol = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
        Dwarf_Die *unit = symbol && GELF_ST_TYPE(entry.st_info) == STT_FUNC && is_outlined(symbol)
                              ? find_unit(module, address, &bias)
                              : NULL;
        source_place place = {0};
        if (unit)
            find_line(&place, unit, address - bias);
        if (!place.file)
            continue;
        /* Finding an inlined function would take a walk through the whole unit. */
        SCOPED char *name = demangle(symbol);
        place.function = without_fortran_marks(function_for_people(name), unit);
        LIST_ADD(found, place);
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

/* On the host, nvcc defines a function of the kernel's name and at its line. */
static source_place find_kernel(symbol_cache *cache, const riffle_place *place, const char *name)
{
    pthread_mutex_lock(&cache->lock);
    uint64_t address =
        place->address ? place->address : find_function(open_once(cache, place->path)->module, name);
    pthread_mutex_unlock(&cache->lock);
    return address ? look_up(cache, place->path, address) : (source_place){0};
}

named_site symbols_find_site(symbol_cache *cache, const riffle_site *site, const char *name)
{
    if (site->kind == RIFFLE_SITE_STREAM)
        return (named_site){{.function = copy_text(name)}, .kind = site->kind};
    if (site->kind == RIFFLE_SITE_REGION || site->kind >= RIFFLE_SITE_REDUCTION || riffle_site_is_order(site))
        return (named_site){symbols_find(cache, &site->place, site->caller), .kind = site->kind};
    source_place place = {0};
    if (site->kind == RIFFLE_SITE_KERNEL)
        place = find_kernel(cache, &site->place, name);
    else if (site->line)
        place = (source_place){.file = symbols_file_for_people(site->place.path), .line = site->line};
    free(place.function);
    place.function = copy_text(name);
    return (named_site){place, .kind = site->kind};
}

void symbols_free(symbol_cache *cache)
{
    FOR_EACH(opened, cache->binaries) {
        FOR_EACH(place, opened->places)
            source_place_free(place);
        MAP_FREE(opened->places);
        dwfl_end(opened->session);
        free(opened->path);
    }
    free(cache->binaries.items);
    FOR_EACH(each, cache->allocations) {
        free(each->name);
        source_place_free(&each->place);
    }
    MAP_FREE(cache->allocations);
}
