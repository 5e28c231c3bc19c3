#include "sweep/store/tolerance_file.h"

#include "sweep/store/edited_json.h"
#include "sweep/store/objects.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT_KEY "riffle_tolerances"

enum { FORMAT = 1 };

static const char *const file_keys[] = {FORMAT_KEY, "note", "quantities", NULL};
static const char *const entry_keys[] = {"output",   "outputs",  "name", "names", "type",
                                         "relative", "absolute", "note", NULL};

static bool read_selector(name_selector *selector, const json_t *object, const char *key, const char *glob_key,
                          problem *found)
{
    selector->is_glob = edited_given(object, glob_key);
    if (selector->is_glob && edited_given(object, key))
        return problem_set(found, "it has both \"%s\" and \"%s\"; keep one", key, glob_key);
    return edited_read_text(&selector->text, object, selector->is_glob ? glob_key : key, found);
}

static bool read_type(value_type *type, const json_t *object, problem *found)
{
    const json_t *value = edited_given(object, "type");
    *type = TYPE_UNSTATED;
    return !value ||
           (json_is_string(value) && value_type_parse(type, json_string_value(value)) &&
            *type != TYPE_UNSTATED) ||
           problem_set(found, "\"type\" takes a type such as \"f32\", \"f64\" or \"i32\", not %s",
                       edited_quote(value).text);
}

static bool read_entry(tolerance_entry *entry, json_t *object, problem *found)
{
    if (!json_is_object(object))
        return problem_set(
            found, "an entry looks like {\"output\": \"stdout\", \"name\": \"energy\", \"relative\": 1e-12}");
    return edited_check_keys(object, entry_keys, found) &&
           read_selector(&entry->output, object, "output", "outputs", found) &&
           read_selector(&entry->name, object, "name", "names", found) &&
           read_type(&entry->type, object, found) &&
           edited_read_limit(&entry->allowed.relative, object, "relative", found) &&
           edited_read_limit(&entry->allowed.absolute, object, "absolute", found) &&
           edited_read_text(&entry->note, object, "note", found) &&
           (entry->output.text || entry->name.text ||
            problem_set(found, "it needs an \"output\" or a \"name\"; to select all, write \"names\": \"*\""));
}

static bool read_entries(void *into, json_t *file, problem *found)
{
    tolerance_list *list = into;
    if (!edited_check_keys(file, file_keys, found))
        return false;
    json_t *entries = edited_given(file, "quantities"), *object;
    if (!json_is_array(entries))
        return problem_set(found, "it needs \"quantities\", as a list in [ ]");
    size_t index;
    json_array_foreach(entries, index, object) {
        LIST_ADD(*list, (tolerance_entry){0});
        problem mistake = {0};
        if (!read_entry(&list->items[index], object, &mistake))
            return problem_set(found, "entry %zu: %s. The entry is %s", index + 1, mistake.message,
                               edited_quote(object).text);
    }
    const tolerance_entry *twice = tolerance_list_sort(list);
    return !twice ||
           problem_set(found, "\"%s\" of \"%s\" is listed twice", twice->name.text, twice->output.text);
}

static const edited_kind kind = {"the tolerances", "the tolerances.json that a sweep proposes", FORMAT_KEY,
                                 FORMAT, read_entries};

bool tolerance_file_parse(tolerance_list *list, FILE *file, const char *name, problem *found)
{
    return edited_parse(&kind, list, file, name, found);
}

bool tolerance_file_read(tolerance_list *list, const char *path, problem *found)
{
    return edited_read(&kind, list, path, found);
}

static void write_entry(FILE *out, const tolerance_entry *entry)
{
    const char *separator = "  {";
    edited_write_text(out, &separator, entry->output.is_glob ? "outputs" : "output", entry->output.text);
    edited_write_text(out, &separator, entry->name.is_glob ? "names" : "name", entry->name.text);
    edited_write_text(out, &separator, "type",
                      entry->type == TYPE_UNSTATED ? NULL : value_type_name(entry->type));
    edited_write_limit(out, "relative", entry->allowed.relative);
    edited_write_limit(out, "absolute", entry->allowed.absolute);
    edited_write_text(out, &separator, "note", entry->note);
    fputc('}', out);
}

char *tolerance_file_text(const tolerance_list *list, const char *note)
{
    char *text = NULL;
    size_t size;
    FILE *out = need(open_memstream(&text, &size));
    fprintf(out, "{\n \"" FORMAT_KEY "\": %d", FORMAT);
    edited_write_text(out, &(const char *){",\n "}, "note", note);
    fputs(",\n \"quantities\": [", out);
    FOR_EACH(entry, *list) {
        fputs(entry == list->items ? "\n" : ",\n", out);
        write_entry(out, entry);
    }
    fputs("\n ]\n}\n", out);
    fclose(out);
    return need(text);
}

void store_save_tolerances(sweep_store *store, const tolerance_list *list, const char *note, const char *name)
{
    char *text = tolerance_file_text(list, note), *path = store_path(store, "%s", name);
    store_write(store, path, text, strlen(text));
    free(path);
    free(text);
}
