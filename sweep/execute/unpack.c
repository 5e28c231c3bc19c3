#include "sweep/execute/unpack.h"

#include "sweep/execute/globs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file may unpack to this many times its size, or to this share of --max-output if that is more. Results
 * seldom shrink so far, and a bomb is then given up in a second or two. */
enum { MOST_GROWTH = 200, FREE_SHARE = 16 };

enum { BLOCK_SIZE = 1 << 16 };

#define PATIENCE_WITH_COMMANDS 600.0

typedef struct {
    file_unpacker *unpacker;
    member_budget budget;
    bool is_too_deep;
    unpacked_file made;
} unpacking;

/* A file on its way: the outermost, or one inside it. */
typedef struct {
    object_writer *writer;
    const char *path; /* NULL for the outermost */
    const char *command;
    value_type type;
    uint32_t depth;
} inner_file;

static char *join_paths(const char *outer, const char *name)
{
    return format_text("%s%s%s", outer ? outer : "", outer && *outer && *name ? "/" : "", name);
}

/* Takes the cause. */
static void add_remark(unpacking *state, remark_kind kind, const inner_file *file, const char *name,
                       char *cause)
{
    LIST_ADD(state->made.remarks,
             (file_remark){kind, join_paths(file->path, name), cause ? printable(cause, strlen(cause)) : NULL});
    free(cause);
}

static bool is_past_limit(const unpacking *state)
{
    return state->is_too_deep || budget_is_spent(&state->budget);
}

static bool run_command(unpacking *state, const inner_file *file, member_sink *sink)
{
    double timeout = state->unpacker->options->timeout;
    decoder_process decoder = {state->unpacker->is_cancelled,
                               .patience = timeout > 0 ? timeout : PATIENCE_WITH_COMMANDS};
    problem ending = {0};
    uint64_t before = state->budget.bytes;
    int input = open(file->writer->path, O_RDONLY | O_CLOEXEC);
    bool has_room =
        decoder_start(&decoder, (char *[]){"/bin/sh", "-c", (char *)file->command, NULL}, input, &ending);
    close(input);
    member_id member = sink->begin(sink, "", file->type, (array_shape){0});
    char block[BLOCK_SIZE];
    for (size_t size; has_room && (size = fread(block, 1, sizeof block, decoder.output)) > 0;)
        has_room = sink->write(sink, member, block, size);
    if (has_room && decoder_finish(&decoder, &ending) && state->budget.bytes == before &&
        file->writer->size > 0)
        problem_set(&ending, "prints nothing");
    decoder_kill(&decoder);
    if (ending.status)
        add_remark(state, REMARK_GAP, file, "",
                   format_text("cannot be decoded: '%s' %s", file->command, ending.message));
    return has_room && !ending.status;
}

static void note_damage(unpacking *state, const inner_file *file, const char *format, const problem *damage)
{
    add_remark(state, REMARK_GAP, file, "",
               format_text("is a damaged or unsupported %s file: %s", format, damage->message));
}

static bool read_container(unpacking *state, const inner_file *file, container_kind kind,
                           member_collector *into)
{
    container_helper *helper = &state->unpacker->helpers[kind];
    helper_remarks said = {0};
    problem found = {0};
    helper->process.is_cancelled = state->unpacker->is_cancelled;
    helper_outcome outcome = helper_ask(helper, kind, file->writer, into, &said, &found);
    if (outcome == HELPER_IS_MISSING)
        add_remark(state, REMARK_UNDECODED, file, "", copy_text(found.message));
    if (outcome == HELPER_MET_DAMAGE)
        note_damage(state, file, container_formats[kind].name, &found);
    if (outcome == HELPER_HAS_READ && said.left_out)
        add_remark(state, REMARK_PROVENANCE, file, said.left_out, NULL);
    if (outcome == HELPER_HAS_READ && said.undecoded)
        add_remark(state, REMARK_UNDECODED, file, said.undecoded, format_text("it needs %s", said.needs));
    free(said.left_out);
    free(said.undecoded);
    free(said.needs);
    return outcome == HELPER_HAS_READ;
}

static bool read_with(unpacking *state, const inner_file *file, const reader_input *input,
                      member_collector *into)
{
    container_kind kind = container_find(input);
    const format_reader *reader = kind == CONTAINER_KINDS ? reader_find(input) : NULL;
    if (kind == CONTAINER_KINDS && !reader)
        return false;
    state->is_too_deep = file->depth > MOST_NESTING;
    if (state->is_too_deep)
        return false;
    /* Its members take its place. */
    if (file->path)
        state->budget.bytes -= input->size;
    problem damage = {0};
    if (!reader)
        return read_container(state, file, kind, into);
    if (reader->read(&into->sink, input, &damage))
        return true;
    note_damage(state, file, reader->name, &damage);
    return false;
}

/* False where the file stays whole. */
static bool read_by_content(unpacking *state, const inner_file *file, member_collector *into)
{
    FILE *stream = fopen(file->writer->path, "rbe");
    if (!stream)
        return store_fail(state->unpacker->store, "cannot read %s: %s", file->writer->path, strerror(errno));
    uint8_t *start = need(malloc(READER_START_SIZE + 1));
    const sweep_options *options = state->unpacker->options;
    reader_input input = {stream, file->writer->size, start, fread(start, 1, READER_START_SIZE, stream),
                          .are_lines_filtered = options->ignore.count + options->match.count > 0};
    start[input.start_size] = '\0';
    rewind(stream);
    bool is_read = read_with(state, file, &input, into);
    free(start);
    fclose(stream);
    return is_read;
}

static void keep_whole(unpacking *state, const inner_file *file)
{
    LIST_ADD(
        state->made.members,
        (run_output){.type = file->type, .values = object_end(file->writer), .member = copy_text(file->path)});
    file->writer->path = NULL;
}

static void unpack_file(unpacking *state, const inner_file *file);

static void take_member(unpacking *state, const inner_file *outer, stored_member *member)
{
    const sweep_options *options = state->unpacker->options;
    char *path = join_paths(outer->path, member->name);
    bool is_named = member->name[0] != '\0';
    if (member->type != TYPE_UNSTATED)
        LIST_ADD(state->made.members, (run_output){.type = member->type,
                                                   .values = member->values,
                                                   .member = copy_text(path),
                                                   .shape = member->shape});
    else if (is_named && globs_exclude_file(options, path, NULL))
        add_remark(state, REMARK_EXCLUDED, outer, member->name, NULL);
    else
        unpack_file(state, &(inner_file){&member->writer, path,
                                         is_named ? globs_find_decoder(options, path, NULL) : NULL,
                                         TYPE_UNSTATED, outer->depth + 1});
    free(path);
}

/* Past a limit, the writer is left to the caller. */
static void unpack_file(unpacking *state, const inner_file *file)
{
    /* --match would drop a number with no label. */
    member_collector inside =
        members_open(state->unpacker->store, &state->budget, state->unpacker->options->match.count == 0);
    bool is_read = file->command ? run_command(state, file, &inside.sink)
                                 : file->type == TYPE_UNSTATED && read_by_content(state, file, &inside);
    if (is_read && !is_past_limit(state)) {
        /* So that it is missed where another run lacks it. */
        if (inside.members.count == 0)
            inside.sink.begin(&inside.sink, "", TYPE_TEXT, (array_shape){0});
        members_end_all(&inside);
        if (file->path)
            object_discard(file->writer);
        for (size_t i = 0; i < inside.members.count && !is_past_limit(state); i++)
            take_member(state, file, &inside.members.items[i]);
    } else if (!is_past_limit(state)) {
        keep_whole(state, file);
    }
    members_close(&inside);
}

static int compare_members(const void *first, const void *second)
{
    const run_output *a = *(run_output *const *)first, *b = *(run_output *const *)second;
    int32_t by_name = strcmp(a->member, b->member);
    return by_name ? by_name : (a > b) - (a < b);
}

/* The second of a name becomes "NAME (2)". True where there was one, since that name may be taken too. */
static bool number_repeated_names(unpacked_file *file)
{
    size_t count = file->members.count;
    run_output **sorted = need(calloc(count, sizeof(run_output *)));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &file->members.items[i];
    qsort(sorted, count, sizeof(run_output *), compare_members);
    bool has_repeats = false;
    for (size_t first = 0, i = 1; i < count; i++) {
        if (strcmp(sorted[first]->member, sorted[i]->member) != 0) {
            first = i;
            continue;
        }
        free(sorted[i]->member);
        sorted[i]->member = format_text("%s (%zu)", sorted[first]->member, i - first + 1);
        has_repeats = true;
    }
    free(sorted);
    return has_repeats;
}

static char *describe_limit(const unpacking *state)
{
    if (state->is_too_deep)
        return format_text("nests archives more than %d deep", MOST_NESTING);
    if (state->budget.members > MOST_MEMBERS)
        return format_text("has more than %d members", MOST_MEMBERS);
    return format_text("unpacks to more than %.4g MiB (see --max-output)",
                       (double)state->budget.most_bytes / (1 << 20));
}

static uint64_t most_bytes_from(uint64_t size, uint64_t most_output)
{
    uint64_t grown = size < most_output / MOST_GROWTH ? size * MOST_GROWTH : most_output;
    return grown > most_output / FREE_SHARE ? grown : most_output / FREE_SHARE;
}

unpacked_file unpack(file_unpacker *unpacker, object_writer file, const char *command, value_type type)
{
    unpacking state = {unpacker,
                       .budget.most_bytes = most_bytes_from(file.size, unpacker->options->most_output)};
    inner_file outermost = {&file, NULL, command, type, 1};
    unpack_file(&state, &outermost);
    if (is_past_limit(&state)) {
        unpacked_file_free(&state.made);
        add_remark(&state, REMARK_GAP, &outermost, "", describe_limit(&state));
        keep_whole(&state, &outermost);
    }
    object_discard(&file);
    while (state.made.members.count > 1 && number_repeated_names(&state.made))
        continue;
    return state.made;
}

void unpacker_close(file_unpacker *unpacker)
{
    for (container_kind kind = 0; kind < CONTAINER_KINDS; kind++)
        helper_stop(&unpacker->helpers[kind]);
}

void unpacked_file_free(unpacked_file *file)
{
    FOR_EACH(member, file->members)
        run_output_free(member);
    FOR_EACH(remark, file->remarks) {
        free(remark->member);
        free(remark->cause);
    }
    free(file->members.items);
    free(file->remarks.items);
    *file = (unpacked_file){0};
}
