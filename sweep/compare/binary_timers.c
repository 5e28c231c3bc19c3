/* Where the type is stated, each value is judged. Otherwise nothing says where a value starts, so each byte
 * that moves is judged alone, and then as a part of each number that could lie there. */
#include "sweep/compare/binary_timers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* A block is read with a margin on both sides, for the numbers that cross its ends. */
enum { BLOCK_SIZE = 1 << 16, MARGIN = 8, WORD = 4, SECONDS_OF_DAY = 86400 };

typedef struct {
    const clock_experiment *experiment;
    proof_doubts *doubts;
    uint8_t *blocks[MOST_CONTROLS]; /* NULL for a run that has no such output, or one of another size */
    uint64_t size, offset;          /* of the file, and of the blocks' first byte after the margin */
    bit_set timers;
} binary_search;

static const uint8_t *bytes_at(const binary_search *search, uint32_t which, uint64_t place)
{
    return search->blocks[which] + (place + MARGIN - search->offset);
}

static bool has_moved(const binary_search *search, uint64_t place, size_t size)
{
    for (uint32_t i = 1; i < search->experiment->count; i++)
        if (search->blocks[i] && search->experiment->runs[i]->clock.step != 0 &&
            memcmp(bytes_at(search, 0, place), bytes_at(search, i, place), size) != 0)
            return true;
    return false;
}

/* Bytes read as a number of the wrong type have a wild exponent. */
static bool is_plausible(long double size, value_type type)
{
    return !value_type_is_float(type) || size == 0 || (fabsl(size) > 1e-15L && fabsl(size) < 1e19L);
}

static proof judge_as(const binary_search *search, uint64_t place, value_type type, bool is_guess)
{
    proof_sample samples[MOST_CONTROLS] = {0};
    for (uint32_t i = 0; i < search->experiment->count; i++) {
        if (!search->blocks[i])
            continue;
        samples[i] = (proof_sample){.is_present = true,
                                    .has_size = type != TYPE_BYTES,
                                    .is_integer = !value_type_is_float(type),
                                    .size = value_read(bytes_at(search, i, place), type)};
        samples[i].grain = value_type_is_float(type) ? 0 : 1;
        samples[i].is_date_or_share = fabsl(samples[i].size - RIFFLE_CLOCK_FIRST_DATE) < SECONDS_OF_DAY;
        memcpy(&samples[i].hash, bytes_at(search, i, place), value_type_size(type));
        if (is_guess && !is_plausible(samples[i].size, type))
            return PROOF_RESULT;
    }
    return proof_judge(search->experiment, samples);
}

/* The low bytes of any large integer move little, so only the nudge's own step shows that they are a timer's.
 */
static bool moves_by_nudges(const binary_search *search, uint64_t place, value_type type)
{
    long double before = 0;
    for (uint32_t i = 1; i < search->experiment->count; i++) {
        if (!search->blocks[i] || search->experiment->runs[i]->clock.step == 0)
            continue;
        long double size = value_read(bytes_at(search, i, place), type), step = fabsl(size - before);
        if (search->experiment->runs[i]->clock.nudge != 0)
            return step == powl(10, roundl(log10l(step))) && step > 0;
        before = size;
    }
    return false;
}

static bool is_digit_in_all(const binary_search *search, uint64_t place)
{
    for (uint32_t i = 0; i < search->experiment->count; i++)
        if (search->blocks[i] && !isdigit(*bytes_at(search, i, place)))
            return false;
    return true;
}

static bool resists_slow_clock(const binary_search *search, uint64_t word)
{
    for (uint32_t i = 1; i < search->experiment->count; i++) {
        int64_t step = search->experiment->runs[i]->clock.step;
        if (search->blocks[i] && step > 0 && step < RIFFLE_CLOCK_USUAL_STEP)
            return memcmp(bytes_at(search, 0, word), bytes_at(search, i, word), WORD) == 0;
    }
    return false;
}

static bool holds_two_floats(const binary_search *search, uint64_t place)
{
    for (uint32_t i = 0; i < search->experiment->count; i++) {
        for (uint64_t half = place; search->blocks[i] && half <= place + WORD; half += WORD) {
            long double size = fabsl(value_read(bytes_at(search, i, half), TYPE_F32));
            if (!(size > 1e-6L && size < 1e9L))
                return false;
        }
    }
    return true;
}

static proof judge_byte(const binary_search *search, uint64_t place)
{
    static const value_type guesses[] = {TYPE_F64, TYPE_F32, RIFFLE_TYPE_SIGNED + 8, RIFFLE_TYPE_SIGNED + 4};
    proof alone = judge_as(search, place, TYPE_BYTES, false);
    /* Only the whole word can show whether what just the fast clock moves is a coarse timer. */
    uint64_t word = place - place % WORD;
    if (word + WORD <= search->size && value_read(bytes_at(search, 0, word), RIFFLE_TYPE_SIGNED + WORD) != 0 &&
        resists_slow_clock(search, word))
        return judge_as(search, word, RIFFLE_TYPE_SIGNED + WORD, true);
    if (alone == PROOF_TIMER || (alone == PROOF_SEEDED && is_digit_in_all(search, place)))
        return PROOF_TIMER;
    for (const value_type *type = guesses; type < guesses + COUNT_OF(guesses); type++) {
        size_t width = value_type_size(*type);
        for (uint64_t start = place >= width ? place - width + 1 : 0;
             start <= place && start + width <= search->size; start++) {
            /* Only a double has enough of an exponent to be told from other bytes wherever it lies. */
            if (*type == TYPE_F64 ? holds_two_floats(search, start) : start % WORD != 0)
                continue;
            proof found = judge_as(search, start, *type, true);
            if (proof_is_timer(found) && (value_type_is_float(*type) || moves_by_nudges(search, start, *type)))
                return found;
        }
    }
    return alone;
}

/* A byte may keep its value by chance, or stay zero, while other bytes of its word move. */
static void fill_word(binary_search *search, uint64_t start)
{
    uint32_t timers = 0; /* a bit for each byte */
    for (uint32_t i = 0; i < WORD; i++)
        timers |= (uint32_t)bit_set_has(&search->timers, start + i) << i;
    for (uint32_t i = 0; timers != 0 && i < WORD; i++) {
        bool is_between = timers >> (i + 1) && timers % (1U << i);
        if (__builtin_popcount(timers) == WORD - 1 || is_between || *bytes_at(search, 0, start + i) == 0)
            bit_set_add(&search->timers, start + i);
    }
}

static void search_block(binary_search *search, value_type type, uint64_t end)
{
    bool is_stated = !value_type_is_unstated(type) && type != TYPE_BYTES;
    size_t width = is_stated ? value_type_size(type) : 1;
    for (uint64_t place = search->offset; place + width <= end; place += width) {
        proof found = PROOF_RESULT;
        if (has_moved(search, place, width))
            found = is_stated ? judge_as(search, place, type, false) : judge_byte(search, place);
        proof_note(search->doubts, found);
        for (size_t i = 0; proof_is_timer(found) && i < width; i++)
            bit_set_add(&search->timers, place + i);
        if (!is_stated && place % WORD == WORD - 1)
            fill_word(search, place + 1 - WORD);
    }
}

bit_set binary_timers_find(proof_doubts *doubts, const clock_experiment *experiment,
                           const run_output *const *versions)
{
    binary_search search = {.experiment = experiment, .doubts = doubts};
    FILE *files[MOST_CONTROLS] = {0};
    for (uint32_t i = 0; i < experiment->count; i++) {
        uint64_t size = 0;
        files[i] = versions[i] ? object_open(experiment->store, &versions[i]->values, &size) : NULL;
        search.size = i == 0 ? size : search.size;
        doubts->lacks_output |= files[i] && size < search.size && experiment->runs[i]->clock.step != 0;
        search.blocks[i] = files[i] && size == search.size ? need(calloc(1, BLOCK_SIZE + 2 * MARGIN)) : NULL;
    }
    for (; search.offset < search.size; search.offset += BLOCK_SIZE) {
        uint64_t before = search.offset ? MARGIN : 0, left = search.size - search.offset;
        size_t size = left < BLOCK_SIZE ? left : BLOCK_SIZE;
        for (uint32_t i = 0; i < experiment->count; i++)
            if (search.blocks[i] && pread(fileno(files[i]), search.blocks[i] + MARGIN - before,
                                          before + BLOCK_SIZE + MARGIN, (off_t)(search.offset - before)) < 0)
                store_fail(experiment->store, "cannot read the stored copy of %s", versions[i]->name);
        if (has_moved(&search, search.offset, size))
            search_block(&search, versions[0]->type, search.offset + size);
    }
    for (uint32_t i = 0; i < experiment->count; i++) {
        if (files[i])
            fclose(files[i]);
        free(search.blocks[i]);
    }
    return search.timers;
}
