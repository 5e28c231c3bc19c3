#include "sweep/execute/record.h"

#include "entropy/gmp/code.h"
#include "sweep/symbols/races.h"
#include "sweep/symbols/waiters.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_PROCESS_IDS = 256,
    MOST_PATHS = 256,
    MOST_RACES = 1024,
    MOST_CHUNKS_AT_ONCE = 1 << 16,
    MOST_BYTES_OF_STACK = 1 << 20
};

record_reader record_create(sweep_store *store, symbol_cache *symbols)
{
    record_reader reader = {store, symbols, .path = store_scratch_path(store)};
    reader.file = open(reader.path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (reader.file < 0)
        store_fail_to_write(store, reader.path);
    return reader;
}

static void clear(chunk_list *chunks)
{
    FOR_EACH(chunk, *chunks)
        free(chunk->name);
    free(chunks->items);
    *chunks = (chunk_list){0};
}

void record_remove(record_reader *reader)
{
    close(reader->file);
    unlink(reader->path);
    free(reader->path);
    clear(&reader->outside);
    clear(&reader->inside);
}

void record_drop_results(record_reader *reader)
{
    FOR_EACH(chunk, *(reader->passes > 0 ? &reader->inside : &reader->outside))
        if (chunk->header.kind >= RIFFLE_CHUNK_RESULT && chunk->header.kind <= RIFFLE_CHUNK_SUMS)
            chunk->header.kind = RIFFLE_CHUNK_KINDS;
}

static bool is_sound(const riffle_chunk *chunk)
{
    if (chunk->magic != RIFFLE_CHUNK_MAGIC || chunk->kind >= RIFFLE_CHUNK_KINDS ||
        chunk->name_size > RIFFLE_CHUNK_LONGEST_NAME)
        return false;
    if (chunk->kind == RIFFLE_CHUNK_RESULT)
        return value_type_name(chunk->detail);
    if (chunk->kind == RIFFLE_CHUNK_CHECKED || chunk->kind == RIFFLE_CHUNK_SUMS)
        return value_type_name(chunk->detail) && riffle_type_format(chunk->detail);
    return chunk->kind != RIFFLE_CHUNK_ORDER || (chunk->detail < RIFFLE_ORDER_KINDS &&
                                                 chunk->payload_size <= sizeof(uint32_t[RIFFLE_LONGEST_ORDER]));
}

/* False at the end of the file, and before a chunk that is still being written. */
static bool read_chunk(record_chunk *chunk, record_reader *reader)
{
    struct stat status;
    char name[RIFFLE_CHUNK_LONGEST_NAME];
    riffle_chunk *header = &chunk->header;
    if (pread(reader->file, header, sizeof *header, (off_t)reader->offset) != sizeof *header)
        return false;
    if (!is_sound(header))
        return store_fail(
            reader->store,
            "the run's record is damaged; did the program write to a file descriptor that it does not own?");
    chunk->payload_offset = reader->offset + sizeof *header + header->name_size;
    if (pread(reader->file, name, header->name_size, (off_t)(reader->offset + sizeof *header)) !=
            header->name_size ||
        fstat(reader->file, &status) != 0 ||
        header->payload_size > (uint64_t)status.st_size - chunk->payload_offset)
        return false;
    chunk->name = printable(name, header->name_size);
    reader->offset = chunk->payload_offset + header->payload_size;
    return true;
}

bool record_read_to_next_pass(record_reader *reader)
{
    /* A program may write faster than this reads, and its timeout must still be checked. */
    record_chunk chunk;
    for (uint32_t count = 0; (reader->has_ended || count < MOST_CHUNKS_AT_ONCE) && read_chunk(&chunk, reader);
         count++) {
        if (chunk.header.kind == RIFFLE_CHUNK_PASS_BEGIN) {
            free(chunk.name);
            reader->in_pass = true;
            reader->passes++;
            return true;
        }
        chunk_list *chunks = reader->in_pass ? &reader->inside : &reader->outside;
        LIST_ADD(*chunks, chunk);
        reader->in_pass &= chunk.header.kind != RIFFLE_CHUNK_PASS_END;
    }
    return false;
}

const char *record_message(const record_reader *reader, riffle_chunk_kind kind)
{
    const record_chunk *first = LIST_FIND(each, reader->inside, each->header.kind == kind);
    first = first ? first : LIST_FIND(each, reader->outside, each->header.kind == kind);
    return first ? first->name : NULL;
}

const char *record_last_kernel(const record_reader *reader)
{
    const chunk_list *chunks = reader->in_pass ? &reader->inside : &reader->outside;
    for (size_t i = chunks->count; i-- > 0;)
        if (chunks->items[i].header.kind == RIFFLE_CHUNK_LAST_KERNEL)
            return chunks->items[i].name;
    return "";
}

static uint32_t saw_in(const chunk_list *chunks)
{
    uint32_t saw = 0;
    FOR_EACH(chunk, *chunks)
        saw |= chunk->header.kind == RIFFLE_CHUNK_SAW ? chunk->header.detail : 0;
    return saw;
}

uint32_t record_saw_outside(const record_reader *reader)
{
    return saw_in(&reader->outside);
}

/* A site that several processes pass keeps its first order. Two kernels that overlap in one log leave no order.
 */
static void take_order(run *into, const record_chunk *chunk, const record_reader *reader)
{
    size_t start = 0;
    for (size_t i = 0; i < into->orders.count; start += into->orders.items[i++].n)
        if (into->orders.items[i].kind == chunk->header.detail &&
            strcmp(into->orders.items[i].site, chunk->name) == 0)
            return;
    uint32_t n = (uint32_t)(chunk->header.payload_size / sizeof(uint32_t)), fault;
    into->order_items = need(reallocarray(into->order_items, start + n + 1, sizeof(uint32_t)));
    uint32_t *items = into->order_items + start;
    if (pread(reader->file, items, n * sizeof *items, (off_t)chunk->payload_offset) > 0 &&
        riffle_code_check(&fault, items, n))
        LIST_ADD(into->orders,
                 (run_order){(riffle_order_kind)chunk->header.detail, format_text("%s", chunk->name), n});
}

static bool read_payload(void *payload, size_t size, const record_chunk *chunk, const record_reader *reader)
{
    return chunk->header.payload_size == size &&
           pread(reader->file, payload, size, (off_t)chunk->payload_offset) == (ssize_t)size;
}

/* Returns the calls that follow the facts, which the caller frees; or NULL where the chunk is not of that form.
 */
static char *read_with_stack(void *facts, size_t facts_size, const record_chunk *chunk,
                             const record_reader *reader)
{
    size_t size = chunk->header.payload_size;
    if (size < facts_size || size > facts_size + MOST_BYTES_OF_STACK)
        return NULL;
    SCOPED char *payload = need(calloc(1, size + 1));
    if (!read_payload(payload, size, chunk, reader))
        return NULL;
    memcpy(facts, payload, facts_size);
    return copy_text(payload + facts_size);
}

char *record_describe_fault(const record_reader *reader)
{
    char *text = copy_text(record_message(reader, RIFFLE_CHUNK_FAULT));
    size_t done = 0;
    FOR_EACH(chunk, *(reader->in_pass ? &reader->inside : &reader->outside)) {
        const char *clause =
            chunk->header.kind == RIFFLE_CHUNK_WAITER ? strstr(text + done, chunk->name) : NULL;
        SCOPED char *stack = clause ? read_with_stack(&(char){0}, 0, chunk, reader) : NULL;
        if (!stack)
            continue;
        SCOPED char *before = text,
                    *described = waiters_describe(reader->symbols, chunk->name, stack, strlen(stack));
        text = format_text("%.*s%s%s", (int32_t)(clause - before), before, described,
                           clause + strlen(chunk->name));
        done = (size_t)(clause - before) + strlen(described);
    }
    return text;
}

static void take_site(run *into, const record_chunk *chunk, const record_reader *reader)
{
    riffle_site site;
    SCOPED char *stack = read_with_stack(&site, sizeof site, chunk, reader);
    if (!stack || site.kind >= RIFFLE_SITE_KINDS)
        return;
    site.place.path[sizeof site.place.path - 1] = '\0';
    LIST_ADD(into->sites, (run_site){site, copy_text(chunk->name), copy_text(stack)});
}

static void take_repeat(run *into, const record_chunk *chunk, const record_reader *reader)
{
    riffle_repeat repeat;
    char *stack = read_with_stack(&repeat, sizeof repeat, chunk, reader);
    repeat.obstacle[sizeof repeat.obstacle - 1] = '\0';
    if (stack)
        LIST_ADD(into->repeats, (run_repeat){repeat, copy_text(chunk->name), stack});
}

static void take_inspection(run *into, const chunk_list *chunks, const record_reader *reader)
{
    chunk_list firsts = {0};
    FOR_EACH(chunk, *chunks) {
        if (chunk->header.kind != RIFFLE_CHUNK_INSPECTION)
            continue;
        const record_chunk *first = LIST_FIND(each, firsts, strcmp(each->name, chunk->name) == 0);
        if (!first)
            LIST_ADD(firsts, *chunk);
        else if (first->header.detail != chunk->header.detail)
            continue;
        size_t size = chunk->header.payload_size;
        inspection_entry entry = {need(calloc(1, size + 1)), size, (uint32_t)strtoul(chunk->name, NULL, 10)};
        read_payload(entry.bytes, size, chunk, reader);
        LIST_ADD(into->inspected, entry);
    }
    free(firsts.items);
}

static void take_race(run *into, const record_chunk *chunk, const record_reader *reader)
{
    riffle_race race;
    if (!read_payload(&race, sizeof race, chunk, reader) || into->races.count == MOST_RACES)
        return;
    for (riffle_access *each = race.accesses; each < race.accesses + COUNT_OF(race.accesses); each++)
        each->place.path[sizeof each->place.path - 1] = '\0';
    races_add(&into->races, reader->symbols, &race);
}

static void take_exact_atomics(run *into, const record_chunk *chunk, const record_reader *reader)
{
    riffle_exact_atomics *more = need(malloc(sizeof *more));
    if (read_payload(more, sizeof *more, chunk, reader)) {
        into->exact_atomics = into->exact_atomics ? into->exact_atomics : need(calloc(1, sizeof *more));
        into->exact_atomics->terms_digest += more->terms_digest;
        into->exact_atomics->is_inexact |= more->is_inexact;
        riffle_scales_raise(&into->exact_atomics->met, &more->met);
    }
    free(more);
}

static void take_gpu_use(run *into, const record_chunk *chunk, const record_reader *reader)
{
    uint32_t kind = chunk->header.kind, detail = chunk->header.detail;
    gpu_use *gpu = &into->gpu;
    riffle_reach reach;
    if (kind == RIFFLE_CHUNK_STREAMS && detail > gpu->streams) {
        gpu->streams = detail;
    } else if (kind == RIFFLE_CHUNK_MULTIPROCESSORS && detail > gpu->multiprocessors) {
        gpu->multiprocessors = detail;
    } else if (kind == RIFFLE_CHUNK_REACH && read_payload(&reach, sizeof reach, chunk, reader)) {
        gpu->reach.launches += reach.launches;
        for (riffle_lever lever = 0; lever < RIFFLE_LEVERS; lever++)
            gpu->reach.reached[lever] += reach.reached[lever];
    }
}

static void take_path(string_list *paths, const record_chunk *chunk, const record_reader *reader)
{
    char path[PATH_MAX] = "";
    if (chunk->header.payload_size < sizeof path && paths->count < MOST_PATHS &&
        read_payload(path, chunk->header.payload_size, chunk, reader))
        string_list_add_once(paths, format_text("%s", path));
}

/* These count outside RIFFLE_TRIALS too. */
static void take_uses(run *into, const chunk_list *chunks, const record_reader *reader)
{
    FOR_EACH(chunk, *chunks) {
        riffle_use use;
        if (chunk->header.kind == RIFFLE_CHUNK_INPUT)
            take_path(&into->inputs, chunk, reader);
        if (chunk->header.kind != RIFFLE_CHUNK_USE || !read_payload(&use, sizeof use, chunk, reader) ||
            use.site.kind >= RIFFLE_SITE_KINDS || use.idleness >= RIFFLE_IDLENESSES)
            continue;
        use.site.place.path[sizeof use.site.place.path - 1] = '\0';
        LIST_ADD(into->uses, (run_use){use, copy_text(chunk->name)});
    }
}

static void take_process(run *into, uint32_t id)
{
    if (into->processes.count < MOST_PROCESS_IDS && !run_has_process(into, id))
        LIST_ADD(into->processes, id);
}

static run_output output_of(const record_chunk *chunk)
{
    return (run_output){.kind = chunk->header.kind == RIFFLE_CHUNK_RESULT ? OUTPUT_RESULT : OUTPUT_SUM,
                        .name = chunk->name,
                        .type = chunk->header.detail};
}

static int compare_by_output(const void *first, const void *second)
{
    const record_chunk *a = first, *b = second;
    run_output a_output = output_of(a), b_output = output_of(b);
    int32_t by_output = run_output_compare(&a_output, &b_output);
    return by_output ? by_output
                     : (a->payload_offset > b->payload_offset) - (a->payload_offset < b->payload_offset);
}

static object_name join_payloads(const record_reader *reader, const record_chunk *chunks, size_t count,
                                 riffle_chunk_kind kind)
{
    object_writer writer = object_begin(reader->store);
    for (size_t i = 0; i < count; i++)
        if (chunks[i].header.kind == kind)
            object_append_file(&writer, reader->file, chunks[i].payload_offset, chunks[i].header.payload_size,
                               reader->path);
    return object_end(&writer);
}

static void take_outputs(run *into, chunk_list values, const record_reader *reader)
{
    if (values.count > 1)
        qsort(values.items, values.count, sizeof *values.items, compare_by_output);
    for (size_t first = 0, end = 0; first < values.count; first = end) {
        run_output output = output_of(&values.items[first]);
        for (; end < values.count; end++) {
            run_output next = output_of(&values.items[end]);
            if (run_output_compare(&output, &next) != 0)
                break;
        }
        bool is_sum = output.kind == OUTPUT_SUM;
        output.name = format_text("%s", output.name);
        output.values = join_payloads(reader, values.items + first, end - first,
                                      is_sum ? RIFFLE_CHUNK_CHECKED : RIFFLE_CHUNK_RESULT);
        if (is_sum)
            output.exact = join_payloads(reader, values.items + first, end - first, RIFFLE_CHUNK_SUMS);
        LIST_ADD(into->outputs, output);
    }
}

/* Known only where every process that read the clock has vouched for its readings. */
static uint32_t sum_readings(const chunk_list *chunks)
{
    uint32_t sum = 0, unvouched = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        const riffle_chunk *header = &chunks->items[i].header;
        unvouched += header->kind == RIFFLE_CHUNK_SAW && header->detail == RIFFLE_SAW_CLOCK;
        unvouched -= header->kind == RIFFLE_CHUNK_READINGS && header->detail != 0;
        sum += header->kind == RIFFLE_CHUNK_READINGS ? header->detail : 0;
    }
    return unvouched ? 0 : sum;
}

void record_take_run(run *into, record_reader *reader)
{
    into->is_trial = reader->passes > 0;
    const chunk_list *chunks = into->is_trial ? &reader->inside : &reader->outside;
    into->saw = saw_in(chunks) |
                (record_saw_outside(reader) & (RIFFLE_SAW_RUNTIME | RIFFLE_SAW_CUDA | RIFFLE_SAW_SEVERAL_GPUS));
    into->readings = sum_readings(chunks);
    chunk_list values = {0};
    FOR_EACH(chunk, *chunks) {
        uint32_t kind = chunk->header.kind;
        uint64_t site, readings;
        double seconds;
        if (kind == RIFFLE_CHUNK_TEAM && chunk->header.detail > into->team)
            into->team = chunk->header.detail;
        else if (kind == RIFFLE_CHUNK_PROCESS || kind == RIFFLE_CHUNK_PARENT)
            take_process(into, chunk->header.detail);
        else if (kind == RIFFLE_CHUNK_READINGS && read_payload(&readings, sizeof readings, chunk, reader))
            into->reading_count += readings;
        else if (kind == RIFFLE_CHUNK_STEPS && chunk->header.detail > into->steps)
            into->steps = chunk->header.detail;
        else if (kind == RIFFLE_CHUNK_RANKS)
            into->ranks = chunk->header.detail;
        else if (kind == RIFFLE_CHUNK_PASS_END && read_payload(&seconds, sizeof seconds, chunk, reader))
            into->seconds += isfinite(seconds) ? seconds : 0;
        else if (kind == RIFFLE_CHUNK_KERNEL)
            kernel_list_add(&into->kernels, chunk->name, chunk->header.detail);
        else if (kind == RIFFLE_CHUNK_NOTE)
            string_list_add_once(&into->notes, format_text("%s", chunk->name));
        else if (kind == RIFFLE_CHUNK_GAP || kind == RIFFLE_CHUNK_LASTING_GAP)
            string_list_add_once(&into->gaps, format_text("%s", chunk->name));
        else if (kind == RIFFLE_CHUNK_SUM_IN_ORDER)
            string_list_add_once(chunk->header.detail ? &into->undecided_sums : &into->fixed_sums,
                                 format_text("%s", chunk->name));
        else if (kind == RIFFLE_CHUNK_SITE)
            take_site(into, chunk, reader);
        else if (kind == RIFFLE_CHUNK_RACE)
            take_race(into, chunk, reader);
        else if (kind == RIFFLE_CHUNK_WATCHED && read_payload(&site, sizeof site, chunk, reader))
            LIST_ADD(into->watched, site);
        else if (kind == RIFFLE_CHUNK_REPEAT)
            take_repeat(into, chunk, reader);
        else if (kind >= RIFFLE_CHUNK_STREAMS && kind <= RIFFLE_CHUNK_REACH)
            take_gpu_use(into, chunk, reader);
        else if (kind == RIFFLE_CHUNK_EXACT_ATOMICS)
            take_exact_atomics(into, chunk, reader);
        else if (kind == RIFFLE_CHUNK_ORDER)
            take_order(into, chunk, reader);
        else if (kind == RIFFLE_CHUNK_RESULT || kind == RIFFLE_CHUNK_CHECKED || kind == RIFFLE_CHUNK_SUMS)
            LIST_ADD(values, *chunk);
    }
    FOR_EACH(chunk, reader->outside) {
        if (chunk->header.kind == RIFFLE_CHUNK_BINARY)
            take_path(&into->binaries, chunk, reader);
        else if (chunk->header.kind == RIFFLE_CHUNK_LASTING_GAP)
            string_list_add_once(&into->gaps, format_text("%s", chunk->name));
    }
    /* Which rank's timer goes where may depend on the schedule. */
    into->readings = into->ranks ? 0 : into->readings;
    take_outputs(into, values, reader);
    take_inspection(into, chunks, reader);
    take_uses(into, &reader->outside, reader);
    take_uses(into, &reader->inside, reader);
    free(values.items);
    clear(&reader->inside);
}
