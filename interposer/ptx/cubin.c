/* Reads from assembled device code how many registers a kernel uses. */
#include "interposer/ptx/parts.h"

#include <elf.h>
#include <string.h>

/* The sections of this type hold records: a format, an attribute, and two bytes of value or of size. */
enum { SECTION_INFO = SHT_LOPROC, FORMAT_SIZED = 4, ATTRIBUTE_REGISTERS = 0x2F };

typedef struct {
    uint8_t format, attribute;
    uint16_t size;
    uint32_t symbol, count;
} register_record;

static bool read_at(void *into, size_t size, cubin file, uint64_t offset)
{
    return offset <= file.size && size <= file.size - offset && memcpy(into, file.bytes + offset, size);
}

static bool read_section(Elf64_Shdr *section, cubin file, uint32_t index)
{
    Elf64_Ehdr header;
    return read_at(&header, sizeof header, file, 0) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           index < header.e_shnum &&
           read_at(section, sizeof *section, file, header.e_shoff + (uint64_t)index * header.e_shentsize);
}

static bool is_named(cubin file, const Elf64_Shdr *info, uint32_t index, const ptx_token *name)
{
    Elf64_Shdr symbols, names;
    Elf64_Sym symbol;
    if (!read_section(&symbols, file, info->sh_link) || !read_section(&names, file, symbols.sh_link) ||
        !read_at(&symbol, sizeof symbol, file, symbols.sh_offset + index * sizeof symbol))
        return false;
    uint64_t start = names.sh_offset + symbol.st_name;
    return start < file.size && name->length < file.size - start &&
           memcmp(file.bytes + start, name->start, name->length) == 0 &&
           file.bytes[start + name->length] == '\0';
}

uint32_t cubin_registers(cubin file, const ptx_token *kernel)
{
    Elf64_Shdr info;
    for (uint32_t index = 0; read_section(&info, file, index); index++) {
        register_record record;
        for (uint64_t at = 0; info.sh_type == SECTION_INFO && at < info.sh_size &&
                              read_at(&record, sizeof record, file, info.sh_offset + at);
             at += 4 + (record.format == FORMAT_SIZED ? record.size : 0))
            if (record.format == FORMAT_SIZED && record.attribute == ATTRIBUTE_REGISTERS &&
                is_named(file, &info, record.symbol, kernel))
                return record.count;
    }
    return 0;
}
