#include "interposer/preload/inspection/inspection.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/inspection/steps.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

_Thread_local int32_t riffle_inspection_locks_held;

riffle_visit_kind inspection_visit_kind;
uint64_t inspection_visited_site;

static uint64_t phase, visit;
static bool is_in_visit;

void *inspection_map(size_t size)
{
    int64_t mapped =
        riffle_kernel_call(SYS_mmap, (int64_t[6]){0, (int64_t)size, PROT_READ | PROT_WRITE,
                                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0});
    return riffle_record_need(mapped < 0 ? NULL : riffle_as_pointer((uint64_t)mapped));
}

void inspection_record(const void *entry, size_t size)
{
    char rank[16];
    snprintf(rank, sizeof rank, "%" PRIu32, riffle_record_rank());
    riffle_record_write(RIFFLE_CHUNK_INSPECTION, (uint32_t)RIFFLE_KERNEL(getpid, 0), rank, entry, size);
}

static const inspection_step *step_for(const riffle_inspection *wanted)
{
    return wanted->step == RIFFLE_INSPECT_DIGESTS  ? &step_of_digests
           : wanted->step == RIFFLE_INSPECT_WRITER ? &step_of_writer
                                                   : &step_of_pieces;
}

static void begin_phase(void)
{
    const riffle_inspection *wanted = &riffle_selection_get()->inspection;
    if (++phase >= wanted->first && phase <= wanted->last)
        step_for(wanted)->begin_phase(wanted, phase, visit);
}

/* One rank that ended early would leave the others waiting. */
static void end_phase(void)
{
    const riffle_inspection *wanted = &riffle_selection_get()->inspection;
    if (phase >= wanted->first && phase <= wanted->last)
        step_for(wanted)->end_phase(wanted, phase, visit);
    if (phase == wanted->last && !riffle_record_has_ranks())
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "the inspection is over");
}

bool riffle_inspection_wants(uint64_t site)
{
    const riffle_inspection *wanted = riffle_selection_get() ? &riffle_selection_get()->inspection : NULL;
    if (!wanted || (wanted->site != site && wanted->scope != RIFFLE_SCOPE_EVERY_SITE) || is_in_visit ||
        (wanted->rank != RIFFLE_EVERY_RANK && wanted->rank != riffle_record_rank()))
        return false;
    inspection_visited_site = site;
    return true;
}

static bool is_for_nested_region(void)
{
    return riffle_selection_get() && riffle_selection_get()->inspection.scope == RIFFLE_SCOPE_OUTERMOST;
}

bool riffle_inspection_wants_region(uint64_t site, bool is_nested)
{
    if (is_for_nested_region()) {
        visit += site == riffle_selection_get()->inspection.site;
        site = riffle_selection_get()->inspection.site;
    }
    return !is_nested && riffle_inspection_wants(site);
}

void riffle_inspection_begin_visit(riffle_visit_kind kind, const void *code)
{
    inspection_visit_kind = kind;
    is_in_visit = true;
    visit += !is_for_nested_region();
    areas_find(code, __builtin_return_address(0));
    begin_phase();
}

void riffle_inspection_pass_barrier(void)
{
    end_phase();
    begin_phase();
}

void riffle_inspection_end_visit(void)
{
    end_phase();
    is_in_visit = false;
}
