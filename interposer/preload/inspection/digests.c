/* A frame holds whatever earlier calls left there, which differs between runs. So of near areas only what a
 * phase has changed counts. */
#include "interposer/preload/inspection/steps.h"

#include "scheduler/philox.h"

/* Far areas are hashed after every phase until that has read this much, and from then on ever less often. */
enum { BYTES_FOR_EVERY_PHASE = 1 << 28, BYTES_FOR_AN_AREA = 64 };

typedef struct {
    uint32_t *copy;
    uint64_t digest;
} near_pass;

static uint32_t *copies;
static uint64_t origin, bytes_read;

static void copy_near(void *context, const memory_area *area)
{
    near_pass *pass = context;
    area_copy(pass->copy, area, 0, area->size);
    pass->copy += area->size / sizeof *copies;
}

static void digest_changes(void *context, const memory_area *area)
{
    near_pass *pass = context;
    const uint32_t *now = (const uint32_t *)area->start;
    size_t count = area->size / sizeof *now;
    for (size_t i = 0; i < count && !area->has_returned; i++)
        if (now[i] != pass->copy[i] &&
            !((i | 1) < count && area_word_points((uint64_t)now[i | 1] << 32 | now[i / 2 * 2])))
            pass->digest += riffle_mix(riffle_mix(area->number, i), now[i]);
    pass->copy += count;
}

static void digest_if_far(void *context, const memory_area *area)
{
    if (area->is_near || area->has_returned)
        return;
    *(uint64_t *)context += area_digest(area, 0, area->size);
    bytes_read += area->size + BYTES_FOR_AN_AREA;
}

static uint64_t digest_far(void)
{
    uint64_t digest = 0;
    areas_visit_all(digest_if_far, &digest);
    return digest;
}

static void begin_phase(const riffle_inspection *wanted, uint64_t phase, uint64_t visit)
{
    (void)visit;
    if (phase == wanted->first) {
        copies = inspection_map((size_t)RIFFLE_FIRST_HEAP_AREA * LARGEST_NEAR_AREA);
        origin = wanted->stride == RIFFLE_NO_FAR_AREAS ? 0 : digest_far();
    }
    areas_visit_near(copy_near, &(near_pass){copies, 0});
}

static bool is_time_for_far(const riffle_inspection *wanted, uint64_t phase)
{
    if (bytes_read < BYTES_FOR_EVERY_PHASE)
        return true;
    if (wanted->stride)
        return (wanted->last - phase) % wanted->stride == 0;
    uint64_t count = phase - wanted->first + 1;
    return (count & (count - 1)) == 0 && __builtin_ctzll(count) % 3 == 0;
}

static void end_phase(const riffle_inspection *wanted, uint64_t phase, uint64_t visit)
{
    near_pass pass = {copies, 0};
    areas_visit_near(digest_changes, &pass);
    bool has_far = wanted->stride != RIFFLE_NO_FAR_AREAS && is_time_for_far(wanted, phase);
    riffle_phase_digests entry = {
        phase, visit, inspection_visited_site, pass.digest, has_far ? digest_far() - origin : 0, has_far};
    inspection_record(&entry, sizeof entry);
}

const inspection_step step_of_digests = {begin_phase, end_phase};
