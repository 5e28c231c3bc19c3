/* Writes sums and results to the record: RIFFLE_CHECK, RIFFLE_END and RIFFLE_RESULT. */
#include "accumulators/packed.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/gpu/gpu.h"
#include "interposer/preload/marks/marks.h"
#include "interposer/preload/marks/sums.h"
#include "interposer/preload/marks/term_cache.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

enum { EXTENDED_BYTES = 10, TERM_FORMATS = (1 << RIFFLE_TOTAL_FORMATS_SHIFT) - 1 };

/* The program's values on the host, in memory that their holder frees. */
typedef struct {
    uint8_t *bytes;
    uint64_t count;
    uint32_t type;
} value_array;

static uint64_t parts_of(uint32_t type)
{
    return 1 + type / RIFFLE_TYPE_COMPLEX;
}

static value_array make_values(uint32_t type, uint64_t count)
{
    return (value_array){riffle_record_need(calloc(count * parts_of(type) + 1, riffle_type_size(type))), count,
                         type};
}

static value_array fetch_values(const void *values, uint32_t type, uint64_t count, const char *name,
                                const char *place)
{
    if (!values && count > 0)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s: the values of \"%s\" are a null pointer", place, name);
    value_array copy = make_values(type, count);
    size_t size = count * parts_of(type) * riffle_type_size(type);
    if (size > 0 && !riffle_gpu_fetch(copy.bytes, values, size, name))
        memcpy(copy.bytes, values, size);
    return copy;
}

/* Complex values are recorded as two real arrays. Gives back the name that this one got. */
static const char *record_part(char part_name[RIFFLE_CHUNK_LONGEST_NAME], riffle_chunk_kind kind,
                               const char *name, value_array values, uint64_t part)
{
    uint64_t parts = parts_of(values.type), size = riffle_type_size(values.type);
    if (parts > 1) {
        snprintf(part_name, RIFFLE_CHUNK_LONGEST_NAME, "%.1000s.%s", name, part ? "imag" : "real");
        name = part_name;
    }
    uint32_t type = values.type % RIFFLE_TYPE_COMPLEX;
    /* A long double's padding may hold anything, and becomes zeros. */
    value_array apart =
        parts > 1 || type == RIFFLE_TYPE_F80 ? make_values(type, values.count) : (value_array){0};
    for (uint64_t i = 0; i < apart.count; i++)
        memcpy(apart.bytes + i * size, values.bytes + (i * parts + part) * size,
               type == RIFFLE_TYPE_F80 ? EXTENDED_BYTES : size);
    riffle_record_write(kind, type, name, apart.bytes ? apart.bytes : values.bytes, values.count * size);
    free(apart.bytes);
    return name;
}

void riffle_sums_record_result(const char *name, const void *values, uint32_t type, int64_t count,
                               const char *file, uint32_t line)
{
    riffle_run_token();
    char place[RIFFLE_SUM_TEXT], part_name[RIFFLE_CHUNK_LONGEST_NAME];
    riffle_sums_require_name_and_count("RIFFLE_RESULT", name, count, riffle_sums_place(place, file, line));
    value_array copy = fetch_values(values, type, (uint64_t)count, name, place);
    for (uint64_t part = 0; part < parts_of(type); part++)
        record_part(part_name, RIFFLE_CHUNK_RESULT, name, copy, part);
    free(copy.bytes);
}

/* True in a program built with fast math. */
static bool host_flushes_subnormals(void)
{
    volatile float smallest_normal = FLT_MIN;
    volatile float half = smallest_normal / 2;
    return half == 0;
}

/* Brings all terms and totals to the host's planes. True where the program's additions may have flushed
 * subnormals, as CUDA's float atomicAdd does whatever the flags. */
static bool gather(const riffle_acc *acc, const char *place)
{
    struct riffle_sums *sums = acc->host;
    if (sums->id != acc->id)
        riffle_record_stop(
            RIFFLE_CHUNK_MISUSE,
            "%s: this sum was already checked; each RIFFLE_CHECK or RIFFLE_END needs a RIFFLE_ACC of "
            "its own, inside any RIFFLE_TRIALS",
            place);
    riffle_term_cache_flush(sums->parts[0]);
    riffle_term_cache_flush(sums->parts[1]);
    bool has_gpu_terms = riffle_gpu_sums_end(sums->parts, sums->kept, acc);
    riffle_sums_require_slots_in_range(sums);
    return has_gpu_terms || host_flushes_subnormals();
}

static uint64_t cell(const struct riffle_sums *sums, uint64_t part, uint64_t plane, uint64_t slot)
{
    return riffle_exact_plane(sums->parts[part], sums->slots, (uint32_t)plane)[slot];
}

static uint32_t formats_of_terms(const struct riffle_sums *sums)
{
    uint64_t terms = 0;
    for (uint64_t slot = 0; sums->extended_terms > 0 && slot < sums->slots; slot++)
        terms += cell(sums, 0, RIFFLE_PLANE_TERMS, slot);
    return sums->parts[0]->formats & TERM_FORMATS & ~(terms == sums->extended_terms ? 0U : RIFFLE_EXTENDED);
}

static void record_and_release(struct riffle_sums *sums, value_array values, bool may_flush)
{
    for (uint64_t part = 0; part < parts_of(values.type); part++) {
        char part_name[RIFFLE_CHUNK_LONGEST_NAME];
        const char *name = record_part(part_name, RIFFLE_CHUNK_CHECKED, sums->name, values, part);
        riffle_packed *packed =
            riffle_record_need(riffle_packed_make(sums->parts[part], sums->slots, may_flush));
        packed->may_round_directed = riffle_directions_sample();
        packed->formats = (uint8_t)(formats_of_terms(sums) | (parts_of(values.type) > 1 ? RIFFLE_IN_PARTS : 0));
        riffle_record_write(RIFFLE_CHUNK_SUMS, values.type % RIFFLE_TYPE_COMPLEX, name, packed,
                            riffle_packed_size(packed));
        free(packed);
    }
    free(values.bytes);
    riffle_sums_release(sums);
}

void riffle_sums_require_count(const riffle_acc *acc, int64_t count)
{
    if (acc->host->id == acc->id && (uint64_t)count != acc->slots)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "riffle_check: sum \"%s\" has %" PRIu64 " slots, and was given %" PRId64 " values",
                           acc->host->name, acc->slots, count);
}

void riffle_sums_check(const riffle_acc *acc, const void *values, uint32_t type, const char *file,
                       uint32_t line)
{
    struct riffle_sums *sums = acc->host;
    char place[RIFFLE_SUM_TEXT];
    bool may_flush = gather(acc, riffle_sums_place(place, file, line));
    if (!riffle_type_format(type))
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "%s: RIFFLE_CHECK takes floating-point values; record integers with RIFFLE_RESULT",
                           place);
    if (sums->parts[0]->formats >> RIFFLE_TOTAL_FORMATS_SHIFT)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "%s: RIFFLE_TOTAL has given the values of sum \"%s\", so end it "
                           "with RIFFLE_END",
                           place, sums->name);
    record_and_release(sums, fetch_values(values, type, sums->slots, sums->name, place), may_flush);
}

static uint32_t type_of_totals(const struct riffle_sums *sums, const char *place)
{
    static const uint32_t types[] = {RIFFLE_TYPE_F64, RIFFLE_TYPE_F32, RIFFLE_TYPE_F16, RIFFLE_TYPE_BF16,
                                     RIFFLE_TYPE_F80};
    uint32_t formats = sums->parts[0]->formats >> RIFFLE_TOTAL_FORMATS_SHIFT;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if ((formats & ~(riffle_type_format(types[i]) | RIFFLE_IN_PARTS)) == 0)
            return types[i] + (formats & RIFFLE_IN_PARTS ? RIFFLE_TYPE_COMPLEX : 0);
    riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s: the totals of sum \"%s\" must all have one type", place,
                       sums->name);
}

/* A slot with no term needs no total, and reads as 0. */
static void read_total(uint8_t *total, const struct riffle_sums *sums, uint64_t part, uint64_t slot,
                       uint64_t size, const char *place)
{
    uint64_t words[2] = {0};
    for (uint64_t word = 0; word * sizeof *words < size; word++) {
        words[word] = cell(sums, part, RIFFLE_PLANE_TOTALS + 2 * word, slot);
        uint64_t zeros = cell(sums, part, RIFFLE_PLANE_TOTALS + 2 * word + 1, slot);
        bool is_missing = !(words[word] | zeros) && cell(sums, part, RIFFLE_PLANE_TERMS, slot) > 0;
        if (is_missing || (words[word] & zeros))
            riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s: slot %" PRIu64 " of sum \"%s\" has %s", place,
                               slot + sums->first_slot, sums->name,
                               is_missing
                                   ? "terms, but RIFFLE_TOTAL was never given its sum"
                                   : "totals that differ; give RIFFLE_TOTAL only the finished sum, and make "
                                     "a new RIFFLE_ACC for each step");
    }
    memcpy(total, words, size);
}

void riffle_sums_end(const riffle_acc *acc, const char *file, uint32_t line)
{
    struct riffle_sums *sums = acc->host;
    char place[RIFFLE_SUM_TEXT];
    bool may_flush = gather(acc, riffle_sums_place(place, file, line));
    value_array totals = make_values(type_of_totals(sums, place), sums->slots);
    uint64_t parts = parts_of(totals.type), size = riffle_type_size(totals.type);
    for (uint64_t i = 0; i < totals.count * parts; i++)
        read_total(totals.bytes + i * size, sums, i % parts, i / parts, size, place);
    record_and_release(sums, totals, may_flush);
}
