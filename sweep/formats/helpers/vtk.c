/* VTK's XML files. Each array is a member, such as "PointData/pressure", and all other elements make up the
 * text "layout". Appended data is no valid XML, so expat only finds where each array lies, and stops before it.
 */
#include "sweep/formats/helpers/vtk_data.h"

#include <ctype.h>
#include <errno.h>
#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 1 << 16, TAIL_SIZE = 256, MOST_COMPONENTS = 1 << 20 };

typedef struct {
    helper_reply *reply;
    problem *damage;
    XML_Parser parser;
    vtk_source source;
    member_id layout;
    string_list open_elements;
    size_t range_depth; /* of the element that repeats an array's range, while inside it */
    LIST(vtk_array) arrays;
    uint64_t appended_start; /* 0 for none */
    vtk_encoding appended_encoding;
} vtk_file;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static bool is_array(const char *element)
{
    return is_same_text(element, "DataArray") || is_same_text(element, "Array");
}

static const char *innermost(const vtk_file *file)
{
    return file->open_elements.count ? file->open_elements.items[file->open_elements.count - 1] : "";
}

/* Decimal floats are read as doubles, which keep whatever digits the file has. */
static value_type type_of(const char *name, bool is_ascii)
{
    uint32_t bits = (uint32_t)strtoul(name + strcspn(name, "0123456789"), NULL, 10);
    char own[32];
    value_type type;
    snprintf(own, sizeof own, "%c%u", tolower((uint8_t)name[0]), is_ascii && name[0] == 'F' ? 64 : bits);
    if (value_type_parse(&type, own) && value_type_size(type) <= sizeof(double) &&
        (type == TYPE_F64 || !is_ascii || !value_type_is_float(type)))
        return type;
    return strcmp(name, "String") == 0 ? TYPE_TEXT : is_ascii ? RIFFLE_TYPE_SIGNED + 8 : TYPE_BYTES;
}

static void add_array(vtk_file *file, const char **attributes)
{
    const char *format = attribute(attributes, "format"), *name = attribute(attributes, "Name"),
               *parent = innermost(file);
    bool is_appended = strcasecmp(format, "appended") == 0,
         is_ascii = !is_appended && strcasecmp(format, "binary") != 0;
    uint64_t components = strtoull(attribute(attributes, "NumberOfComponents"), NULL, 10);
    LIST_ADD(file->arrays,
             (vtk_array){.name = *name && strcmp(name, parent) != 0 ? format_text("%s/%s", parent, name)
                                                                    : copy_text(parent),
                         .type = type_of(attribute(attributes, "type"), is_ascii),
                         .components = components <= MOST_COMPONENTS ? components : 1,
                         .encoding = is_ascii ? VTK_ASCII : VTK_BASE64,
                         .is_appended = is_appended,
                         .offset = is_appended ? strtoull(attribute(attributes, "offset"), NULL, 10) : 0});
}

static void learn_source(vtk_file *file, const char **attributes)
{
    static const char *const compressors[] = {[VTK_UNCOMPRESSED] = "",
                                              [VTK_ZLIB] = "vtkZLibDataCompressor",
                                              [VTK_LZ4] = "vtkLZ4DataCompressor",
                                              [VTK_LZMA] = "vtkLZMADataCompressor"};
    file->source.is_big_endian = strcmp(attribute(attributes, "byte_order"), "BigEndian") == 0;
    file->source.count_size =
        strcmp(attribute(attributes, "header_type"), "UInt64") == 0 ? sizeof(uint64_t) : sizeof(uint32_t);
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        if (strcmp(attribute(attributes, "compressor"), compressors[i]) == 0) {
            file->source.compressor = (vtk_compressor)i;
            return;
        }
    }
    problem_set(file->damage, "its compressor is not zlib, LZ4 or LZMA");
}

/* An array's range and offset follow from the values. */
static void describe_element(vtk_file *file, const char *element, const char **attributes)
{
    reply_write(file->reply, file->layout, element, strlen(element));
    for (; *attributes; attributes += 2) {
        if (starts_with(attributes[0], "RangeM") || strcmp(attributes[0], "offset") == 0)
            continue;
        char *text = format_text(" %s = %s", attributes[0], attributes[1]);
        reply_write(file->reply, file->layout, text, strlen(text));
        free(text);
    }
    reply_write(file->reply, file->layout, "\n", 1);
}

static void start_element(void *context, const char *element, const char **attributes)
{
    vtk_file *file = context;
    if (strcmp(element, "VTKFile") == 0)
        learn_source(file, attributes);
    if (is_array(element))
        add_array(file, attributes);
    if (strcmp(element, "AppendedData") == 0) {
        file->appended_start =
            (uint64_t)(XML_GetCurrentByteIndex(file->parser) + XML_GetCurrentByteCount(file->parser));
        file->appended_encoding = strcmp(attribute(attributes, "encoding"), "raw") == 0 ? VTK_RAW : VTK_BASE64;
        XML_StopParser(file->parser, XML_FALSE);
    }
    string_list_add_copy(&file->open_elements, element);
    if (!file->range_depth && starts_with(attribute(attributes, "name"), "L2_NORM_"))
        file->range_depth = file->open_elements.count;
    if (!file->range_depth)
        describe_element(file, element, attributes);
}

static void end_element(void *context, __attribute__((unused)) const char *element)
{
    vtk_file *file = context;
    file->range_depth = file->range_depth == file->open_elements.count ? 0 : file->range_depth;
    free(file->open_elements.items[--file->open_elements.count]);
}

static void note_text(void *context, const char *text, int length)
{
    vtk_file *file = context;
    if (!is_array(innermost(file))) {
        if (!file->range_depth)
            reply_write(file->reply, file->layout, text, (size_t)length);
        return;
    }
    vtk_array *array = &file->arrays.items[file->arrays.count - 1];
    for (int32_t i = 0; i < length && !array->is_appended && array->offset == 0; i++)
        if (!isspace((uint8_t)text[i]))
            array->offset = (uint64_t)XML_GetCurrentByteIndex(file->parser);
}

static bool parse_elements(vtk_file *file)
{
    char block[BLOCK_SIZE];
    XML_SetUserData(file->parser, file);
    XML_SetElementHandler(file->parser, start_element, end_element);
    XML_SetCharacterDataHandler(file->parser, note_text);
    for (size_t size = sizeof block; size > 0 && !file->appended_start;) {
        size = fread(block, 1, sizeof block, file->source.file);
        if (XML_Parse(file->parser, block, (int32_t)size, size == 0) != XML_STATUS_OK && !file->appended_start)
            return problem_set(file->damage, "on line %lu, %s", XML_GetCurrentLineNumber(file->parser),
                               XML_ErrorString(XML_GetErrorCode(file->parser)));
        reply_busy(file->reply);
    }
    return !file->damage->status;
}

/* It starts after an underscore. */
static bool find_appended_data(vtk_file *file)
{
    FILE *stream = file->source.file;
    char tail[TAIL_SIZE], mark;
    if (fseeko(stream, -TAIL_SIZE, SEEK_END) != 0)
        rewind(stream);
    if (!memmem(tail, fread(tail, 1, sizeof tail, stream), "</VTKFile>", strlen("</VTKFile>")))
        return problem_set(file->damage, "it ends inside its appended data");
    if (fseeko(stream, (off_t)file->appended_start, SEEK_SET) != 0 || fscanf(stream, " %c", &mark) != 1 ||
        mark != '_')
        return problem_set(file->damage, "its appended data does not start with '_'");
    file->appended_start = (uint64_t)ftello(stream);
    return true;
}

static bool send_arrays(vtk_file *file)
{
    FOR_EACH(array, file->arrays) {
        /* An empty array is in the layout, and nowhere else. */
        if (!array->is_appended && array->offset == 0)
            continue;
        array->encoding = array->is_appended ? file->appended_encoding : array->encoding;
        if ((array->is_appended && !file->appended_start) ||
            fseeko(file->source.file, (off_t)(array->offset + (array->is_appended ? file->appended_start : 0)),
                   SEEK_SET) != 0)
            return problem_set(file->damage, "an array lies outside its appended data");
        if (!vtk_send_array(file->reply, &file->source, array, file->damage))
            return false;
    }
    return true;
}

bool helper_read(helper_reply *reply, const char *path, problem *damage)
{
    vtk_file file = {reply, damage, .source = {fopen(path, "rbe"), .count_size = sizeof(uint32_t)}};
    if (!file.source.file)
        return problem_set(damage, "%s", strerror(errno));
    file.parser = need(XML_ParserCreate(NULL));
    file.layout = reply_begin(reply, "layout", TYPE_TEXT, (array_shape){0});
    bool is_read =
        parse_elements(&file) && (!file.appended_start || find_appended_data(&file)) && send_arrays(&file);
    FOR_EACH(array, file.arrays)
        free(array->name);
    free(file.arrays.items);
    string_list_free(&file.open_elements);
    XML_ParserFree(file.parser);
    fclose(file.source.file);
    return is_read;
}
