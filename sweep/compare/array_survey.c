#include "sweep/compare/survey.h"

#include <float.h>

enum { BLOCK_SIZE = 1 << 16, EXPONENTS = 2 * DBL_MAX_EXP, GAP_BELOW_OUTLIERS = 5 };

static uint64_t count_binary_timers(const bit_set *bytes, value_type type)
{
    uint64_t count = 0, width = value_type_size(type), last = 0;
    for (uint64_t place = 0; place < 64 * bytes->count; place++) {
        if (!bit_set_has(bytes, place))
            continue;
        count += count == 0 || place / width != last / width;
        last = place;
    }
    return count;
}

/* The top bytes of a timer need not have moved, so neither they nor zeros are results. */
static bool has_word_without_timer(FILE *file, const bit_set *timers)
{
    uint32_t word;
    for (uint64_t start = 0; fread_unlocked(&word, sizeof word, 1, file) == 1; start += sizeof word) {
        bool has_timer = false;
        for (uint64_t place = start; place < start + sizeof word; place++)
            has_timer |= bit_set_has(timers, place);
        if (word != 0 && !has_timer)
            return true;
    }
    return false;
}

/* The magnitudes of an array's values, by their binary exponents. */
typedef struct {
    double sums[EXPONENTS];
    uint64_t counts[EXPONENTS];
} size_histogram;

static void add_to_histogram(size_histogram *sizes, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    size_t exponent = bits >> (DBL_MANT_DIG - 1) & (EXPONENTS - 1);
    sizes->sums[exponent] += tally_counts_for_scale(value) ? fabs(value) : 0;
    sizes->counts[exponent] += tally_counts_for_scale(value);
}

static void read_sizes(size_histogram *sizes, FILE *file, value_type type, const bit_set *timers)
{
    size_t width = value_type_size(type);
    union {
        uint8_t bytes[BLOCK_SIZE];
        float f32[BLOCK_SIZE / sizeof(float)];
        double f64[BLOCK_SIZE / sizeof(double)];
    } block;
    rewind(file);
    for (uint64_t offset = 0, count; (count = fread(&block, width, BLOCK_SIZE / width, file)) > 0;
         offset += BLOCK_SIZE)
        for (size_t i = 0; i < count; i++)
            if (timers->count == 0 || !bit_set_has(timers, offset + i * width + width / 2))
                add_to_histogram(sizes, type == TYPE_F64   ? block.f64[i]
                                        : type == TYPE_F32 ? block.f32[i]
                                                           : (double)value_read(block.bytes + i * width, type));
}

/* A header reads as a few numbers of any size. So where there may be one, the scale leaves out what lies far
 * above the larger half of the values. */
static void find_scale(quantity_tally *tally, FILE *file, const reference_output *surveyed)
{
    size_histogram sizes = {0};
    read_sizes(&sizes, file, surveyed->type, &surveyed->timers->bytes);
    bool may_have_header = value_type_is_unstated(surveyed->output->type);
    uint64_t all = 0;
    for (size_t i = 0; i < EXPONENTS; i++)
        all += sizes.counts[i];
    for (size_t i = 0, gap = 0; i < EXPONENTS && !(may_have_header && gap >= GAP_BELOW_OUTLIERS); i++) {
        tally->sum_of_sizes += sizes.sums[i];
        tally->sizes += sizes.counts[i];
        gap = sizes.counts[i] > 0 || 2 * tally->sizes <= all ? 0 : gap + 1;
    }
    tally_settle_scale(tally);
}

void survey_binary(reference_output *surveyed, sweep_store *store)
{
    uint64_t size, width = value_type_size(surveyed->type);
    FILE *file = object_open(store, &surveyed->output->values, &size);
    surveyed->timer_count = count_binary_timers(&surveyed->timers->bytes, surveyed->type);
    uint64_t all = (size + width - 1) / width;
    surveyed->values = all > surveyed->timer_count ? all - surveyed->timer_count : 0;
    bool is_guessed = value_type_is_unstated(surveyed->output->type) && surveyed->timer_count > 0;
    surveyed->has_result =
        is_guessed ? has_word_without_timer(file, &surveyed->timers->bytes) : surveyed->values > 0;
    quantity_tally *tally = surveyed->quantities.items;
    tally->length = all;
    tally->shown.type = surveyed->type;
    tally->shown.shape = surveyed->output->shape;
    tally->shown.is_type_guessed = reference_type_is_guessed(surveyed);
    tally->shown.is_real = value_type_is_float(surveyed->type);
    tally->shown.values = surveyed->values;
    uint8_t bytes[WIDEST_VALUE];
    if (size == width && fseeko(file, 0, SEEK_SET) == 0 && fread(bytes, width, 1, file) == 1)
        tally->shown.sole_value =
            format_text("%.*Lg", value_type_digits(surveyed->type), value_read(bytes, surveyed->type));
    if (tally->shown.is_real) {
        tally->shown.shown_digits = (uint32_t)value_type_digits(surveyed->type);
        find_scale(tally, file, surveyed);
    }
    fclose(file);
}
