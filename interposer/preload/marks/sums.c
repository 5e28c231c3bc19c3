/* Begins accumulators, and takes their terms and totals on the host. */
#include "interposer/preload/marks/sums.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/gpu/gpu.h"
#include "interposer/preload/marks/marks.h"
#include "interposer/preload/marks/term_cache.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

/* Far past any memory, and small enough that sizes cannot overflow. */
#define MOST_VALUES (INT64_C(1) << 40)

static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static struct riffle_sums *all_sums;
static uint64_t last_id;

static struct riffle_sums *claim_entry(void)
{
    pthread_mutex_lock(&listing);
    struct riffle_sums *sums = all_sums;
    while (sums && sums->id)
        sums = sums->next;
    if (!sums) {
        sums = riffle_record_need(calloc(1, sizeof *sums));
        sums->next = all_sums;
        all_sums = sums;
    }
    sums->id = ++last_id;
    pthread_mutex_unlock(&listing);
    return sums;
}

static uint64_t part_size(uint64_t slots)
{
    return sizeof(riffle_exact) + slots * (RIFFLE_PLANE_TOTALS + RIFFLE_TOTAL_PLANES) * sizeof(uint64_t);
}

void riffle_sums_release(struct riffle_sums *sums)
{
    riffle_kept_terms_end(sums->kept);
    munmap(sums->parts[0], 2 * part_size(sums->slots));
    pthread_mutex_lock(&listing);
    sums->id = 0;
    pthread_mutex_unlock(&listing);
}

const char *riffle_sums_place(char place[RIFFLE_SUM_TEXT], const char *file, uint32_t line)
{
    snprintf(place, RIFFLE_SUM_TEXT, line ? "%s:%" PRIu32 : "%s", file, line);
    return place;
}

void riffle_sums_require_name_and_count(const char *macro, const char *name, int64_t count, const char *place)
{
    if (!name || !name[0])
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s: %s needs a name", place, macro);
    if (count < 0 || count > MOST_VALUES)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s: %s \"%s\" has an impossible size, %" PRId64, place, macro,
                           name, count);
}

void riffle_sums_begin(riffle_acc *acc, const char *name, int64_t slots, const char *file, uint32_t line)
{
    uint64_t epoch = riffle_run_epoch();
    struct riffle_sums *sums = claim_entry();
    riffle_sums_require_name_and_count("RIFFLE_ACC", name, slots, riffle_sums_place(sums->place, file, line));
    /* Only the planes that terms touch ever become resident. */
    uint8_t *parts = mmap(NULL, 2 * part_size((uint64_t)slots), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (parts == MAP_FAILED)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s: no memory for the %" PRId64 " slots of sum \"%s\"",
                           sums->place, slots, name);

    sums->slots = (uint64_t)slots;
    sums->epoch = epoch;
    sums->parts[0] = (riffle_exact *)parts;
    sums->parts[1] = (riffle_exact *)(parts + part_size(sums->slots));
    sums->kept = riffle_kept_terms_begin(name);
    sums->extended_terms = 0;
    sums->first_slot = line == 0;
    snprintf(sums->name, sizeof sums->name, "%s", name);
    acc->host = sums;
    acc->slots = sums->slots;
    acc->id = sums->id;
    riffle_gpu_sums_begin(acc, name, sums->kept);
}

static _Noreturn void refuse_slot(const struct riffle_sums *sums, int64_t slot)
{
    riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                       "%s: slot %" PRId64 " is out of range for sum \"%s\", which has %" PRIu64 " slot%s",
                       sums->place, slot + sums->first_slot, sums->name, sums->slots,
                       sums->slots == 1 ? "" : "s");
}

void riffle_sums_require_slots_in_range(const struct riffle_sums *sums)
{
    if (sums->parts[0]->has_bad_slot)
        refuse_slot(sums, sums->parts[0]->bad_slot);
}

/* At once, since the program's own store to a wrong slot is about to corrupt memory. */
static void require_open_slot(const struct riffle_sums *sums, uint64_t id, int64_t slot, const char *macro)
{
    if (sums->id != id)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s was given a sum that had already ended", macro);
    if ((uint64_t)slot >= sums->slots)
        refuse_slot(sums, slot);
}

void riffle_sums_add(struct riffle_sums *sums, uint64_t id, int64_t slot, uint64_t bits, uint32_t is_float)
{
    require_open_slot(sums, id, slot, "RIFFLE_TERM");
    if (sums->kept)
        riffle_kept_terms_add(sums->kept, (uint64_t)slot, bits, is_float);
    riffle_term_cache_add(sums->parts[0], sums->slots, (uint64_t)slot, bits, is_float);
}

static void add_double(riffle_exact *part, uint64_t slots, uint64_t slot, double term)
{
    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    riffle_term_cache_add(part, slots, slot, bits, false);
}

/* It is the sum of two doubles, which count as one term. The bound allows for bits below any double's. */
static void add_extended(const struct riffle_sums *sums, riffle_exact *part, uint64_t slot, const void *bytes)
{
    long double term;
    memcpy(&term, bytes, sizeof term);
    if (isfinite(term) && (term > DBL_MAX || term < -DBL_MAX))
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "%s: sum \"%s\" has a term of %Lg, and only those within the "
                           "range of a double can be tracked",
                           sums->place, sums->name, term);
    double high = (double)term, low = isfinite(term) ? (double)(term - high) : 0;
    add_double(part, sums->slots, slot, high);
    if (low == 0)
        return;
    add_double(part, sums->slots, slot, low);
    __atomic_fetch_sub(riffle_exact_plane(part, sums->slots, RIFFLE_PLANE_TERMS) + slot, 1, __ATOMIC_RELAXED);
}

void riffle_sums_add_typed(const riffle_acc *acc, int64_t slot, const void *term, uint32_t type)
{
    struct riffle_sums *sums = acc->host;
    uint32_t format = riffle_type_format(type), size = riffle_type_size(type);
    if (type == RIFFLE_TYPE_F32 || type == RIFFLE_TYPE_F64) {
        uint64_t bits = 0;
        memcpy(&bits, term, size);
        riffle_sums_add(sums, acc->id, slot, bits, type == RIFFLE_TYPE_F32);
        return;
    }
    require_open_slot(sums, acc->id, slot, "RIFFLE_TERM");
    riffle_exact_note_type(sums->parts[0], type, false);
    if (format == RIFFLE_EXTENDED)
        sums->extended_terms++;
    for (size_t part = 0; part <= type / RIFFLE_TYPE_COMPLEX; part++) {
        const uint8_t *bytes = (const uint8_t *)term + part * size;
        if (format == RIFFLE_EXTENDED) {
            add_extended(sums, sums->parts[part], (uint64_t)slot, bytes);
            continue;
        }
        uint64_t bits = 0;
        memcpy(&bits, bytes, size);
        riffle_term_cache_add(sums->parts[part], sums->slots, (uint64_t)slot, riffle_widen_bits(bits, format),
                              format != RIFFLE_BINARY64);
    }
}

void riffle_sums_add_total(const riffle_acc *acc, int64_t slot, const void *total, uint32_t type)
{
    struct riffle_sums *sums = acc->host;
    require_open_slot(sums, acc->id, slot, "RIFFLE_TOTAL");
    riffle_exact_note_type(sums->parts[0], type, true);
    uint32_t size = riffle_type_size(type);
    for (size_t part = 0; part <= type / RIFFLE_TYPE_COMPLEX; part++) {
        uint64_t words[2] = {0};
        memcpy(words, (const uint8_t *)total + part * size, size);
        riffle_exact_note_total(sums->parts[part], sums->slots, (uint64_t)slot, 0, words[0]);
        /* The rest of a long double is padding. */
        if (size > sizeof *words)
            riffle_exact_note_total(sums->parts[part], sums->slots, (uint64_t)slot, 1, (uint16_t)words[1]);
    }
}

void riffle_sums_report_unchecked(uint64_t since_epoch)
{
    pthread_mutex_lock(&listing);
    const struct riffle_sums *sums = all_sums;
    while (sums && !(sums->id && sums->epoch >= since_epoch))
        sums = sums->next;
    if (sums)
        riffle_record_say(RIFFLE_CHUNK_UNCHECKED,
                          "%s: sum \"%s\" was never checked; end it with RIFFLE_CHECK or RIFFLE_END",
                          sums->place, sums->name);
    pthread_mutex_unlock(&listing);
}
