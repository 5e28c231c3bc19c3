#include "sweep/execute/intake.h"

#include "sweep/execute/globs.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Files that drift never come again, and blame makes thousands of runs. */
enum { MOST_CACHED_MEMBERS = 2 * MOST_MEMBERS };

/* A run lists each damaged file up to this many, and an example of all else. */
enum { MOST_LISTED = 8 };

typedef struct {
    riffle_digest digest;
    const char *command;
    value_type type;
    unpacked_file file;
} cached_file;

static int compare_cached(const void *first, const void *second)
{
    const cached_file *a = first, *b = second;
    if (a->command != b->command)
        return (uintptr_t)a->command < (uintptr_t)b->command ? -1 : 1;
    return a->type != b->type ? (a->type > b->type) - (a->type < b->type)
                              : riffle_digest_compare(&a->digest, &b->digest);
}

static void free_cached(void *cached)
{
    unpacked_file_free(&((cached_file *)cached)->file);
    free(cached);
}

void unpacked_cache_free(unpacked_cache *cache)
{
    tdestroy(cache->tree, free_cached);
}

/* The store drops the objects of runs that it does not keep. */
static const unpacked_file *find_cached(file_intake *intake, const cached_file *key)
{
    pthread_mutex_lock(&intake->cache->lock);
    cached_file *const *node = tfind(key, &intake->cache->tree, compare_cached);
    const unpacked_file *file = node ? &(*node)->file : NULL;
    pthread_mutex_unlock(&intake->cache->lock);
    for (size_t i = 0; file && i < file->members.count; i++)
        if (!object_exists(intake->unpacker.store, &file->members.items[i].values))
            return NULL;
    return file;
}

/* Takes it. A file that stays whole with nothing to say of it is not worth the room. */
static void offer_to_cache(unpacked_cache *cache, cached_file *made)
{
    const unpacked_file *file = &made->file;
    bool is_plain = file->members.count == 1 && !file->members.items[0].member && file->remarks.count == 0;
    pthread_mutex_lock(&cache->lock);
    bool is_kept = !is_plain && cache->members < MOST_CACHED_MEMBERS &&
                   *(cached_file **)need(tsearch(made, &cache->tree, compare_cached)) == made;
    cache->members += is_kept ? file->members.count + 1 : 0;
    pthread_mutex_unlock(&cache->lock);
    if (!is_kept)
        free_cached(made);
}

static void add_remark(file_intake *intake, remark_kind kind, const char *label, const char *cause)
{
    run *into = intake->into;
    bool is_first = intake->remarks[kind]++ == 0;
    if (kind == REMARK_EXCLUDED && is_first)
        LIST_ADD(into->ignored, format_text("what --exclude names, such as '%s'", label));
    if (kind == REMARK_PROVENANCE && is_first)
        LIST_ADD(
            into->ignored,
            format_text("attributes that say when, where or by whom a file was made, such as '%s'", label));
    if (kind == REMARK_UNDECODED && intake->remarks[kind] <= MOST_LISTED)
        LIST_ADD(into->notes, format_text("the values in '%s', whose bytes are compared as they are, since %s",
                                          label, cause));
    if (kind == REMARK_GAP && intake->remarks[kind] <= MOST_LISTED)
        LIST_ADD(into->gaps, format_text("the file '%s', which %s", label, cause));
    if (kind == REMARK_GAP && intake->remarks[kind] == MOST_LISTED + 1)
        LIST_ADD(into->gaps, format_text("more files that cannot be read, such as '%s'", label));
}

static run_output name_member(const char *name, run_output member)
{
    member.kind = OUTPUT_FILE;
    member.name = printable(name, strlen(name));
    member.member = copy_text(member.member);
    run_output_make_label(&member);
    return member;
}

static bool is_excluded(const file_intake *intake, const run_output *output)
{
    return output->label && globs_exclude_member(intake->unpacker.options, output->label);
}

static void add_unpacked(file_intake *intake, const char *name, const unpacked_file *file)
{
    FOR_EACH(member, file->members) {
        run_output output = name_member(name, *member);
        if (is_excluded(intake, &output)) {
            add_remark(intake, REMARK_EXCLUDED, output.label, NULL);
            run_output_free(&output);
        } else {
            LIST_ADD(intake->into->outputs, output);
        }
    }
    FOR_EACH(remark, file->remarks) {
        run_output subject = name_member(name, (run_output){.member = remark->member});
        if (!is_excluded(intake, &subject))
            add_remark(intake, remark->kind, run_output_label(&subject), remark->cause);
        run_output_free(&subject);
    }
}

bool intake_excludes(file_intake *intake, const char *name, const char *absolute)
{
    if (!globs_exclude_file(intake->unpacker.options, name, absolute))
        return false;
    char *shown = printable(name, strlen(name));
    add_remark(intake, REMARK_EXCLUDED, shown, NULL);
    free(shown);
    return true;
}

/* What a run that failed has left is not compared, and may well be half written. */
void intake_add(file_intake *intake, const char *name, const char *absolute, value_type type,
                object_writer file)
{
    if (intake->into->outcome != RUN_OK) {
        LIST_ADD(intake->into->outputs,
                 name_member(name, (run_output){.type = type, .values = object_end(&file)}));
        return;
    }
    cached_file key = {file.digest, globs_find_decoder(intake->unpacker.options, name, absolute), .type = type};
    const unpacked_file *known = find_cached(intake, &key);
    if (known) {
        object_discard(&file);
        add_unpacked(intake, name, known);
        return;
    }
    key.file = unpack(&intake->unpacker, file, key.command, type);
    add_unpacked(intake, name, &key.file);
    offer_to_cache(intake->cache, memcpy(need(malloc(sizeof key)), &key, sizeof key));
}
