#include "sweep/store/accepted_file.h"

#include "sweep/model/tolerances.h"
#include "sweep/store/edited_json.h"
#include "sweep/store/objects.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_KEY "riffle_accepted"
#define RACE_KIND "race"
#define NOTE                                                                                            \
    "Give each finding a reason, or delete it. \"effects\" has all that the findings may do together; " \
    "anything "                                                                                         \
    "more is new."

enum { FORMAT = 1, MOST_CODE_LINES = 64 };

static const char *const file_keys[] = {FORMAT_KEY, "note", "findings", "effects", NULL};
static const char *const entry_keys[] = {"reason", "kind",    "site",     "called_from", "races_with",
                                         "cause",  "verdict", "together", "depends_on",  "showed",
                                         "runs",   "note",    NULL};
static const char *const anchor_keys[] = {"file",       "line",        "function", "within",
                                          "occurrence", "occurrences", "code",     NULL};
static const char *const effect_keys[] = {"failure",  "test",     "output", "name", "diverges",
                                          "relative", "absolute", "note",   NULL};

static bool read_count(uint32_t *count, const json_t *object, const char *key, problem *found)
{
    const json_t *value = edited_given(object, key);
    double number = value ? edited_number(value) : 0;
    if (number < 0 || number > UINT32_MAX || number != floor(number))
        return problem_set(found, "\"%s\" takes a whole number, not %s", key, edited_quote(value).text);
    *count = (uint32_t)number;
    return true;
}

static bool read_flag(bool *flag, const json_t *object, const char *key, problem *found)
{
    const json_t *value = edited_given(object, key);
    *flag = json_is_true(value);
    return !value || json_is_boolean(value) ||
           problem_set(found, "\"%s\" takes true or false, not %s", key, edited_quote(value).text);
}

/* One of the names from `first` to before `end`. With no value, the number stays as it is. */
static bool read_name(uint32_t *number, const json_t *value, const char *key, const char *(*name_of)(uint32_t),
                      uint32_t first, uint32_t end, problem *found)
{
    if (!value)
        return true;
    SCOPED char *listed = NULL;
    for (uint32_t each = first; each < end; each++) {
        if (json_is_string(value) && strcasecmp(name_of(each), json_string_value(value)) == 0) {
            *number = each;
            return true;
        }
        if (!listed || !word_is_in(name_of(each), listed))
            append_text(&listed, " %s", name_of(each));
    }
    return problem_set(found, "\"%s\" cannot be %s; it takes one of:%s", key, edited_quote(value).text, listed);
}

static bool read_code(string_list *code, const json_t *lines, problem *found)
{
    bool is_sound = !lines || (json_is_array(lines) && json_array_size(lines) <= MOST_CODE_LINES);
    for (size_t i = 0; is_sound && i < json_array_size(lines); i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        if ((is_sound = line))
            string_list_add_copy(code, line);
    }
    return is_sound ||
           problem_set(found, "\"code\" takes a list of up to %d lines, each in quotes", MOST_CODE_LINES);
}

static bool read_anchor(code_anchor *anchor, const json_t *entry, const char *key, problem *found)
{
    json_t *object = edited_given(entry, key);
    source_place *place = &anchor->place;
    if (!object)
        return true;
    if (!json_is_object(object))
        return problem_set(found, "\"%s\" looks like {\"file\": \"solve.c\", \"line\": 12}", key);
    return edited_check_keys(object, anchor_keys, found) &&
           edited_read_text(&place->file, object, "file", found) &&
           read_count(&place->line, object, "line", found) &&
           edited_read_text(&place->function, object, "function", found) &&
           edited_read_text(&anchor->within, object, "within", found) &&
           read_count(&anchor->occurrence, object, "occurrence", found) &&
           read_count(&anchor->occurrences, object, "occurrences", found) &&
           read_code(&anchor->code, edited_given(object, "code"), found) &&
           (place->function || (place->file && (place->line || anchor->code.count)) ||
            problem_set(found, "\"%s\" needs a \"function\", or a \"file\" with its \"code\" or \"line\"",
                        key));
}

static bool read_configs(bool *configs, const json_t *names, problem *found)
{
    if (names && !json_is_array(names))
        return problem_set(found, "\"depends_on\" takes a list of configurations in [ ]");
    for (size_t i = 0; i < json_array_size(names); i++) {
        uint32_t config = 0;
        if (!read_name(&config, json_array_get(names, i), "depends_on", riffle_config_name,
                       RIFFLE_CONFIG_REPEAT, RIFFLE_CONFIG_COUNT, found))
            return false;
        configs[config] = true;
    }
    return true;
}

static const char *kind_name(uint32_t kind)
{
    return kind == RIFFLE_SITE_KINDS ? RACE_KIND : site_kind_name(kind);
}

static const char *other_key(bool is_race)
{
    return is_race ? "races_with" : "called_from";
}

static bool read_entry(accepted_entry *entry, json_t *object, problem *found)
{
    if (!edited_check_keys(object, entry_keys, found))
        return false;
    if (!edited_given(object, "kind") || !edited_given(object, "site"))
        return problem_set(found, "it needs a \"kind\" and a \"site\", as blame proposes them");
    uint32_t kind = 0;
    if (!read_name(&kind, edited_given(object, "kind"), "kind", kind_name, 0, RIFFLE_SITE_KINDS + 1, found))
        return false;
    entry->is_race = kind == RIFFLE_SITE_KINDS;
    entry->kind = entry->is_race ? RIFFLE_SITE_REGION : kind;
    entry->verdict = VERDICT_DRIFTS;
    if (edited_given(object, other_key(!entry->is_race)))
        return problem_set(found, "the kind %s has no \"%s\"", kind_name(kind), other_key(!entry->is_race));
    return edited_read_text(&entry->reason, object, "reason", found) &&
           read_anchor(&entry->at, object, "site", found) &&
           read_anchor(&entry->other, object, other_key(entry->is_race), found) &&
           read_name(&entry->cause, edited_given(object, "cause"), "cause", cause_name, 0, CAUSES, found) &&
           read_name(&entry->verdict, edited_given(object, "verdict"), "verdict", verdict_name, VERDICT_DRIFTS,
                     VERDICT_UNTESTED, found) &&
           read_flag(&entry->needs_partner, object, "together", found) &&
           read_configs(entry->depends_on, edited_given(object, "depends_on"), found) &&
           read_count(&entry->seen.shown, object, "showed", found) &&
           read_count(&entry->seen.runs, object, "runs", found) &&
           (entry->seen.shown <= entry->seen.runs || problem_set(found, "\"showed\" is more than \"runs\""));
}

static bool read_effect(accepted_effect *effect, json_t *object, problem *found)
{
    return edited_check_keys(object, effect_keys, found) &&
           edited_read_text(&effect->failure, object, "failure", found) &&
           edited_read_text(&effect->test, object, "test", found) &&
           edited_read_text(&effect->output, object, "output", found) &&
           edited_read_text(&effect->name, object, "name", found) &&
           read_flag(&effect->may_diverge, object, "diverges", found) &&
           edited_read_limit(&effect->allowed.relative, object, "relative", found) &&
           edited_read_limit(&effect->allowed.absolute, object, "absolute", found) &&
           (!effect->failure == (effect->may_diverge || tolerances_are_given(effect->allowed)) ||
            problem_set(found, "it needs either a \"failure\", or \"diverges\", \"relative\" or \"absolute\""));
}

static bool read_items(accepted_list *list, const json_t *items, bool are_effects, problem *found)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *object = json_array_get(items, i);
        problem mistake = {0};
        if (!json_is_object(object)) {
            problem_set(&mistake, "it must be in { }");
        } else if (are_effects) {
            LIST_ADD(list->effects, (accepted_effect){0});
            read_effect(&list->effects.items[i], object, &mistake);
        } else {
            LIST_ADD(list->entries, (accepted_entry){0});
            read_entry(&list->entries.items[i], object, &mistake);
        }
        if (mistake.status)
            return problem_set(found, "%s %zu: %s. It is %s", are_effects ? "effect" : "finding", i + 1,
                               mistake.message, edited_quote(object).text);
    }
    return true;
}

static bool read_lists(void *into, json_t *file, problem *found)
{
    accepted_list *list = into;
    const json_t *entries = edited_given(file, "findings"), *effects = edited_given(file, "effects");
    if (!edited_check_keys(file, file_keys, found))
        return false;
    if (!json_is_array(entries) || (effects && !json_is_array(effects)))
        return problem_set(found, "it needs \"%s\" as a list in [ ]",
                           json_is_array(entries) ? "effects" : "findings");
    list->has_effects = effects;
    return read_items(list, entries, false, found) && read_items(list, effects, true, found);
}

static const edited_kind file_kind = {"the accepted findings", "the accepted.json that `riffle blame` proposes",
                                      FORMAT_KEY, FORMAT, read_lists};

bool accepted_file_parse(accepted_list *list, FILE *file, const char *name, problem *found)
{
    return edited_parse(&file_kind, list, file, name, found);
}

bool accepted_file_read(accepted_list *list, const char *path, problem *found)
{
    return edited_read(&file_kind, list, path, found);
}

static void write_anchor(FILE *out, const char *key, const code_anchor *anchor)
{
    if (!code_anchor_is_given(anchor))
        return;
    fprintf(out, ",\n   \"%s\": {", key);
    const char *separator = "\n    ";
    edited_write_text(out, &separator, "file", anchor->place.file);
    edited_write_text(out, &separator, "function", anchor->place.function);
    if (anchor->place.line)
        fprintf(out, ", \"line\": %u", anchor->place.line);
    if (anchor->occurrences > 1)
        fprintf(out, ", \"occurrence\": %u, \"occurrences\": %u", anchor->occurrence, anchor->occurrences);
    edited_write_text(out, &(const char *){",\n    "}, "within", anchor->within);
    FOR_EACH(line, anchor->code) {
        json_t *text = json_string(*line);
        fputs(line == anchor->code.items ? ",\n    \"code\": [\n     " : ",\n     ", out);
        json_dumpf(text, out, JSON_ENCODE_ANY);
        json_decref(text);
    }
    fputs(anchor->code.count ? "\n    ]\n   }" : "\n   }", out);
}

static void write_entry(FILE *out, const accepted_entry *entry)
{
    edited_write_text(out, &(const char *){"  {\n   "}, "reason", entry->reason ?: "");
    fprintf(out, ",\n   \"kind\": \"%s\"", entry->is_race ? RACE_KIND : site_kind_name(entry->kind));
    if (!entry->is_race)
        fprintf(out, ", \"cause\": \"%s\", \"verdict\": \"%s\"%s", cause_name(entry->cause),
                verdict_name(entry->verdict), entry->needs_partner ? ", \"together\": true" : "");
    write_anchor(out, "site", &entry->at);
    write_anchor(out, other_key(entry->is_race), &entry->other);
    fprintf(out, ",\n   \"showed\": %u, \"runs\": %u, \"depends_on\": [", entry->seen.shown, entry->seen.runs);
    for (uint32_t config = RIFFLE_CONFIG_REPEAT, count = 0; config < RIFFLE_CONFIG_COUNT; config++)
        if (entry->depends_on[config])
            fprintf(out, "%s\"%s\"", count++ ? ", " : "", riffle_config_name(config));
    fputs("]\n  }", out);
}

static void write_effect(FILE *out, const accepted_effect *effect)
{
    const char *separator = "  {";
    edited_write_text(out, &separator, "failure", effect->failure);
    edited_write_text(out, &separator, "test", effect->test);
    edited_write_text(out, &separator, "output", effect->output);
    edited_write_text(out, &separator, "name", effect->name);
    if (!effect->failure && !effect->output)
        fprintf(out, "%s\"output\": null", separator);
    if (effect->may_diverge) {
        fputs(", \"diverges\": true", out);
    } else if (!effect->failure) {
        edited_write_limit(out, "relative", effect->allowed.relative);
        edited_write_limit(out, "absolute", effect->allowed.absolute);
    }
    fputc('}', out);
}

char *accepted_file_text(const accepted_list *list)
{
    char *text = NULL;
    size_t size;
    FILE *out = need(open_memstream(&text, &size));
    fprintf(out, "{\n \"" FORMAT_KEY "\": %d", FORMAT);
    edited_write_text(out, &(const char *){",\n "}, "note", NOTE);
    fputs(",\n \"findings\": [", out);
    FOR_EACH(entry, list->entries) {
        fputs(entry == list->entries.items ? "\n" : ",\n", out);
        write_entry(out, entry);
    }
    if (list->has_effects)
        fputs("\n ],\n \"effects\": [", out);
    FOR_EACH(effect, list->effects) {
        fputs(effect == list->effects.items ? "\n" : ",\n", out);
        write_effect(out, effect);
    }
    fputs("\n ]\n}\n", out);
    fclose(out);
    return need(text);
}

void store_save_accepted(sweep_store *store, const accepted_list *list)
{
    SCOPED char *text = accepted_file_text(list), *path = store_path(store, STORE_ACCEPTED);
    store_write(store, path, text, strlen(text));
}
