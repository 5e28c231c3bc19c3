#include "sweep/formats/readers/numpy_header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_STRUCT = 32, CHARACTER_SIZE = 4 };

typedef struct {
    const char *next;
    numpy_header *header;
} header_parser;

static bool accept(header_parser *parser, const char *word)
{
    parser->next += strspn(parser->next, " \t\r\n");
    bool is_there = starts_with(parser->next, word);
    parser->next += is_there ? strlen(word) : 0;
    return is_there;
}

/* Commas mean nothing here. */
static bool closes(header_parser *parser, const char *bracket)
{
    accept(parser, ",");
    return accept(parser, bracket);
}

/* NULL where there is none. Escapes are left as they are. */
static char *parse_string(header_parser *parser)
{
    accept(parser, "u");
    if (!accept(parser, "'") && !accept(parser, "\""))
        return NULL;
    const char *start = parser->next, *end = start;
    for (; *end != start[-1]; end += *end == '\\' && end[1] ? 2 : 1)
        if (!*end)
            return NULL;
    parser->next = end + 1;
    return need(strndup(start, (size_t)(end - start)));
}

static bool parse_shape(header_parser *parser, numpy_shape *shape)
{
    *shape = (numpy_shape){.count = 1};
    if (!accept(parser, "("))
        return false;
    while (!closes(parser, ")")) {
        if (!isdigit((uint8_t)*parser->next) || shape->rank == MOST_NUMPY_EXTENTS)
            return false;
        char *end;
        uint64_t extent = shape->extents[shape->rank++] = strtoull(parser->next, &end, 10);
        parser->next = end + (*end == 'L');
        if (extent == EXTENT_AS_WRITTEN || __builtin_mul_overflow(shape->count, extent, &shape->count))
            return false;
    }
    return true;
}

value_type numpy_value_type(char kind, uint64_t size)
{
    char name[32];
    value_type type = TYPE_UNSTATED;
    if (kind == 'S' || kind == 'U' || kind == 'V' || kind == 'O')
        return kind == 'V' ? TYPE_BINARY : TYPE_TEXT;
    uint32_t bits = size > 2ULL * WIDEST_VALUE ? 0 : (uint32_t)size * (kind == 'c' ? 4 : 8);
    int32_t letter = kind == 'b' ? 'u' : kind == 'c' ? 'f' : kind == 'm' || kind == 'M' ? 'i' : kind;
    snprintf(name, sizeof name, "%c%u", letter, bits == 128 ? 80 : bits);
    return value_type_parse(&type, name) && size % value_type_size(type) == 0 ? type : TYPE_UNSTATED;
}

/* As in '<f8', '|S12' or '<M8[ns]'. */
static bool parse_simple_type(header_parser *parser, numpy_type *type)
{
    char *text = parse_string(parser);
    if (!text)
        return false;
    const char *kind = text + strspn(text, "<>|=");
    type->is_big_endian = text[0] == '>';
    type->kind = *kind;
    type->size = *kind ? (uint32_t)strtoul(kind + 1, NULL, 10) * (*kind == 'U' ? CHARACTER_SIZE : 1ULL) : 0;
    type->type = numpy_value_type(type->kind, type->size);
    parser->header->has_objects |= type->kind == 'O';
    free(text);
    return type->type != TYPE_UNSTATED;
}

/* A name may come with a title before it. */
static char *parse_name(header_parser *parser)
{
    if (!accept(parser, "("))
        return parse_string(parser);
    free(parse_string(parser));
    accept(parser, ",");
    char *name = parse_string(parser);
    closes(parser, ")");
    return name;
}

static bool parse_type(header_parser *parser, numpy_type *type, uint32_t depth)
{
    if (!accept(parser, "["))
        return parse_simple_type(parser, type);
    while (!closes(parser, "]")) {
        if (depth == DEEPEST_STRUCT || !accept(parser, "("))
            return false;
        LIST_ADD(type->fields, (numpy_type){.name = parse_name(parser), .shape.count = 1});
        numpy_type *field = &type->fields.items[type->fields.count - 1];
        uint64_t size;
        if (!field->name || !accept(parser, ",") || !parse_type(parser, field, depth + 1) ||
            !(closes(parser, ")") || (parse_shape(parser, &field->shape) && closes(parser, ")"))) ||
            __builtin_mul_overflow(field->size, field->shape.count, &size) ||
            __builtin_add_overflow(type->size, size, &type->size))
            return false;
    }
    return true;
}

bool numpy_header_parse(numpy_header *header, const char *text)
{
    *header = (numpy_header){.item.shape.count = 1};
    header_parser parser = {text, header};
    bool has_type = false, has_shape = false, is_sound = accept(&parser, "{");
    while (is_sound && !closes(&parser, "}")) {
        char *key = parse_string(&parser);
        is_sound = accept(&parser, ":");
        if (is_same_text(key, "descr") && !has_type)
            is_sound &= has_type = parse_type(&parser, &header->item, 0);
        else if (is_same_text(key, "shape"))
            is_sound &= has_shape = parse_shape(&parser, &header->shape);
        else if (is_same_text(key, "fortran_order"))
            is_sound &= (header->is_fortran_order = accept(&parser, "True")) || accept(&parser, "False");
        else
            is_sound = false;
        free(key);
    }
    return is_sound && has_type && has_shape &&
           !__builtin_mul_overflow(header->item.size, header->shape.count, &header->data_size);
}

static void free_type(numpy_type *type)
{
    FOR_EACH(field, type->fields)
        free_type(field);
    free(type->fields.items);
    free(type->name);
}

void numpy_header_free(numpy_header *header)
{
    free_type(&header->item);
}
