/* HDF5, and so NetCDF-4. A dataset is named by its path, and an attribute PATH@NAME. An object with several
 * names is read under the first. Other links are listed, and never followed. */
#include "sweep/formats/helpers/hdf5_datasets.h"
#include "sweep/formats/helpers/hdf5_lzf.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t address;
    size_t order; /* in which it was found */
    char *name;
} hard_link;

typedef struct {
    hdf5_reader reader;
    LIST(hard_link) links; /* in the end by address, and with the first to each object only */
} hdf5_file;

typedef struct {
    hdf5_reader *reader;
    const char *name;
    number_coding coding;
    bool is_dimension;
    bool is_only_dimension; /* NetCDF-4 keeps a dimension as a dataset with no values */
} attribute_owner;

static void list_link(hdf5_reader *reader, hid_t group, const char *name, const H5L_info_t *link)
{
    char *value = need(calloc(link->u.val_size + 1, 1));
    const char *file = "", *path = value;
    if (H5Lget_val(group, name, value, link->u.val_size, H5P_DEFAULT) >= 0 && link->type == H5L_TYPE_EXTERNAL)
        H5Lunpack_elink_val(value, link->u.val_size, NULL, &file, &path);
    LIST_ADD(reader->metadata, format_text("%s links to %s%s%s", name, file, *file ? ":" : "", path));
    free(value);
}

/* An address is a field of its own before HDF5 1.12, and the start of a token since. */
static herr_t note_link(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    hdf5_file *file = context;
    hard_link found = {.order = file->links.count};
    memcpy(&found.address, &link->u, sizeof found.address);
    if (link->type != H5L_TYPE_HARD) {
        list_link(&file->reader, group, name, link);
        return 0;
    }
    found.name = copy_text(name);
    LIST_ADD(file->links, found);
    return 0;
}

static int compare_addresses(const void *first, const void *second)
{
    const hard_link *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

static int compare_links(const void *first, const void *second)
{
    const hard_link *a = first, *b = second;
    return a->address != b->address ? compare_addresses(a, b) : (a->order > b->order) - (a->order < b->order);
}

static bool find_objects(hdf5_file *file)
{
    hdf5_reader *reader = &file->reader;
    hard_link root = {.name = copy_text("")};
    H5Rcreate(&root.address, reader->target.file, "/", H5R_OBJECT, H5I_INVALID_HID);
    LIST_ADD(file->links, root);
    if (!hdf5_succeeds(reader, H5Lvisit(reader->target.file, H5_INDEX_NAME, H5_ITER_INC, note_link, file)))
        return false;
    qsort(file->links.items, file->links.count, sizeof(hard_link), compare_links);
    hard_link *links = file->links.items;
    size_t kept = 1;
    for (size_t i = 1; i < file->links.count; i++) {
        hard_link link = links[i];
        links[i].name = NULL;
        if (link.address != links[kept - 1].address) {
            links[kept++] = link;
        } else {
            LIST_ADD(reader->metadata, format_text("%s is also /%s", link.name, links[kept - 1].name));
            free(link.name);
        }
    }
    file->links.count = kept;
    return true;
}

static const char *name_at(const hdf5_target *target, uint64_t address)
{
    const hdf5_file *file = (const hdf5_file *)target;
    const hard_link *link = bsearch(&(hard_link){.address = address}, file->links.items, file->links.count,
                                    sizeof(hard_link), compare_addresses);
    return link ? link->name : NULL;
}

/* These tie dimensions to variables, by addresses and by numbers in the order of their making. */
static bool is_bookkeeping(const char *name)
{
    return starts_with(name, "_Netcdf4") || strcmp(name, "_NCProperties") == 0 ||
           strcmp(name, "_nc3_strict") == 0 || strcmp(name, "DIMENSION_LIST") == 0 ||
           strcmp(name, "REFERENCE_LIST") == 0;
}

typedef struct {
    attribute_owner *owner;
    const char *name, *path;
    hid_t id, type, space;
} open_attribute;

/* Attributes come in the order of their names, so CLASS is seen before NAME. */
static void add_text(const open_attribute *attribute, const char *text, size_t size)
{
    attribute_owner *owner = attribute->owner;
    if (strcmp(attribute->name, "CLASS") == 0 && strcmp(text, "DIMENSION_SCALE") == 0)
        owner->is_dimension = true;
    else if (owner->is_dimension && strcmp(attribute->name, "NAME") == 0)
        owner->is_only_dimension = starts_with(text, "This is a netCDF dimension but not a netCDF variable");
    else
        metadata_add_attribute(&owner->reader->metadata, attribute->path, text, size);
}

static void read_text(const open_attribute *attribute)
{
    size_t size = H5Tget_size(attribute->type);
    bool is_pointer = H5Tis_variable_str(attribute->type) > 0;
    bool ends_at_nul = is_pointer || H5Tget_strpad(attribute->type) == H5T_STR_NULLTERM;
    char *text = is_pointer ? NULL : need(calloc(size + 1, 1));
    herr_t status = H5Aread(attribute->id, attribute->type, is_pointer ? (void *)&text : text);
    if (hdf5_succeeds(attribute->owner->reader, status) && text)
        add_text(attribute, text, ends_at_nul ? strlen(text) : size);
    free(text);
}

static void send_values(const open_attribute *attribute, const array_box *whole)
{
    hdf5_reader *reader = attribute->owner->reader;
    uint64_t count = box_volume(whole);
    hdf5_field field = field_open(reader->target.reply, attribute->type, attribute->path,
                                  count == 1 ? (array_shape){0} : box_shape(whole), (number_coding){0});
    uint8_t *values = need(calloc(count > 0 ? count : 1, field.size + 1));
    if (count > 0 && hdf5_succeeds(reader, H5Aread(attribute->id, field.memory_type, values))) {
        field_write(&reader->target, &field, values, count, field.size);
        double *meaning = coding_field(&attribute->owner->coding, attribute->name);
        if (meaning && count == 1 && field.kind == FIELD_NUMBER)
            *meaning = (double)value_read(values, field.to.stored);
        if (field.has_pointers)
            hdf5_reclaim(field.memory_type, attribute->space, values);
    }
    field_close(reader->target.reply, &field);
    free(values);
}

static herr_t visit_attribute(hid_t object, const char *name, const H5A_info_t *facts, void *context)
{
    (void)facts;
    attribute_owner *owner = context;
    if (is_bookkeeping(name))
        return 0;
    hid_t id = H5Aopen(object, name, H5P_DEFAULT);
    if (!hdf5_succeeds(owner->reader, id))
        return -1;
    char *path = format_text("%s@%s", owner->name, name);
    open_attribute attribute = {owner, name, path, id, H5Aget_type(id), H5Aget_space(id)};
    array_box whole = hdf5_box_of(attribute.space);
    bool is_text = H5Tget_class(attribute.type) == H5T_STRING;
    if (is_text && attribute_is_provenance(name))
        reply_left_out(owner->reader->target.reply, path);
    else if (is_text && box_volume(&whole) == 1)
        read_text(&attribute);
    else
        send_values(&attribute, &whole);
    H5Sclose(attribute.space);
    H5Tclose(attribute.type);
    H5Aclose(id);
    free(path);
    return owner->reader->damage->status ? -1 : 0;
}

static bool send_object(hdf5_reader *reader, const char *path)
{
    hid_t object = H5Oopen(reader->target.file, *path ? path : "/", H5P_DEFAULT);
    if (!hdf5_succeeds(reader, object))
        return false;
    /* NetCDF-4 marks a variable that has the name of a dimension which is not its own. */
    static const char mark[] = "_nc4_non_coord_";
    const char *marked = strstr(path, mark);
    char *name =
        marked ? format_text("%.*s%s", (int32_t)(marked - path), path, marked + strlen(mark)) : copy_text(path);
    attribute_owner owner = {.reader = reader, .name = name};
    bool is_sent =
        hdf5_succeeds(reader, H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute, &owner));
    H5G_info_t group;
    if (is_sent && H5Iget_type(object) == H5I_DATASET && !owner.is_only_dimension)
        is_sent = hdf5_send_dataset(reader, object, name, owner.coding);
    else if (*path && H5Iget_type(object) == H5I_GROUP && H5Gget_info(object, &group) >= 0 && group.nlinks == 0)
        LIST_ADD(reader->metadata, format_text("%s is an empty group", name));
    H5Oclose(object);
    free(name);
    return is_sent;
}

/* The bytes before the HDF5 data, which are the program's own. */
static bool send_user_block(hdf5_reader *reader, const char *path)
{
    hsize_t size = 0;
    hid_t properties = H5Fget_create_plist(reader->target.file);
    H5Pget_userblock(properties, &size);
    H5Pclose(properties);
    if (size == 0)
        return true;
    char *bytes = need(calloc(size, 1));
    FILE *file = fopen(path, "rbe");
    if (!file || fread(bytes, size, 1, file) != 1)
        problem_set(reader->damage, "its user block cannot be read");
    member_id member = reply_begin(reader->target.reply, "(user block)", TYPE_TEXT, (array_shape){0});
    reply_write_line(reader->target.reply, member, bytes, size);
    if (file)
        fclose(file);
    free(bytes);
    return !reader->damage->status;
}

/* The library reads a chunk that does not fit its cache a row at a time, however short the rows are. A larger
 * chunk than this is read alone, and so in one piece. */
static hid_t open_file(const char *path)
{
    enum { CACHE_SLOTS = 521, CACHE_BYTES = 16 << 20 };
    /* It is kept, since closing it would clear the cause of a failure. */
    static hid_t access;
    access = access ? access : H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_cache(access, 0, CACHE_SLOTS, CACHE_BYTES, 1);
    return H5Fopen(path, H5F_ACC_RDONLY, access);
}

bool helper_read(helper_reply *reply, const char *path, problem *damage)
{
    /* Nothing else has the file open, and many clusters' file systems have no locks. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", true);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hdf5_register_lzf();
    /* One chunk may be all of the file. Deflate packs up to 1032 to 1, and the library doubles its buffers. */
    helper_limit_memory(path, 4096);
    hdf5_file file = {.reader = {.target = {reply, open_file(path), name_at}, .damage = damage}};
    hdf5_reader *reader = &file.reader;
    if (!hdf5_succeeds(reader, reader->target.file))
        return false;
    reader->staging_path = format_text("%s.copy", path);
    bool is_sent = send_user_block(reader, path) && find_objects(&file);
    FOR_EACH(link, file.links)
        is_sent = is_sent && send_object(reader, link->name);
    metadata_send(reply, &reader->metadata);
    FOR_EACH(link, file.links)
        free(link->name);
    free(file.links.items);
    free(reader->staging_path);
    H5Fclose(reader->target.file);
    return is_sent;
}
