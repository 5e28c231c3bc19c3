#include "sweep/judge/bound_reasons.h"

#include "accumulators/mpfr/reference.h"
#include "common/base/text.h"
#include "sweep/model/phrase.h"

#include <float.h>
#include <math.h>

/* A factor that is known less well than this could be any simple one by chance. */
#define SHARP_FACTOR 1e-3

static long double value_of(const broken_sum *broken, uint64_t slot)
{
    return value_read(broken->values + slot * value_type_size(broken->type), broken->type);
}

static riffle_reference reference_of(const broken_sum *broken, uint64_t slot)
{
    return riffle_reference_make(broken->exact, slot, riffle_type_format(broken->type));
}

static bool fits_in(long double value, int32_t precision)
{
    int32_t exponent;
    long double significand = ldexpl(frexpl(value, &exponent), precision);
    return significand == truncl(significand);
}

/* One that holds the value but not the exact sum, and whose rounding could have gone that far. Or NULL. */
static const char *narrower_type(const broken_sum *broken)
{
    static const struct {
        const char *name;
        riffle_format format;
        int32_t precision;
    } types[] = {{"a bfloat16", RIFFLE_BFLOAT16, 8},
                 {"a half", RIFFLE_BINARY16, 11},
                 {"a float", RIFFLE_BINARY32, FLT_MANT_DIG},
                 {"a double", RIFFLE_BINARY64, DBL_MANT_DIG}};
    long double value = value_of(broken, broken->slot);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        riffle_reference narrow = riffle_reference_make(broken->exact, broken->slot, types[i].format);
        if (value != 0 && fits_in(value, types[i].precision) &&
            !fits_in((long double)narrow.nearest + narrow.remainder, types[i].precision) &&
            riffle_reference_judge(&narrow, value).within_bound)
            return types[i].name;
    }
    return NULL;
}

/* Whether every slot has this factor, and two of them have sums that differ. */
static bool is_shared_factor(const broken_sum *broken, double worst_sum, double factor, double doubt)
{
    bool has_witness = false;
    for (uint64_t slot = 0; slot < broken->exact->slots; slot++) {
        riffle_reference reference = reference_of(broken, slot);
        double allowed = 2 * fabs(factor) * (reference.bound + doubt * fabs(reference.nearest));
        if (!(fabsl(value_of(broken, slot) - factor * reference.nearest) <= allowed))
            return false;
        has_witness |= reference.nearest != 0 && fabs(reference.nearest / worst_sum - 1) > SHARP_FACTOR;
    }
    return has_witness;
}

static bool is_near(double factor, double simple, double doubt)
{
    return doubt < SHARP_FACTOR && fabs(factor / simple - 1) <= 2 * doubt;
}

static char *as_multiple(const broken_sum *broken, const riffle_reference *reference)
{
    double factor = (double)value_of(broken, broken->slot) / reference->nearest;
    double doubt = reference->bound / fabs(reference->nearest) + DBL_EPSILON;
    if (!isnormal(factor) || broken->spread > 4 * fabs(factor) * reference->bound)
        return NULL;
    if (is_near(factor, -1, doubt))
        return format_text(
            "It is the negative of its terms' sum: where a term is subtracted, record minus that term.");
    const char *advice = "give RIFFLE_TOTAL the sum before it is scaled";
    if (is_near(factor, 1 / (double)reference->terms, doubt))
        return format_text("It is the mean of its terms: %s.", advice);
    if (is_near(factor, round(factor), doubt) || is_near(factor, 1 / round(1 / factor), doubt) ||
        is_shared_factor(broken, reference->nearest, factor, doubt))
        return format_text("It is %.6g times its terms' sum: %s.", factor, advice);
    return NULL;
}

char *bound_reason(const broken_sum *broken)
{
    riffle_reference reference = reference_of(broken, broken->slot);
    double error = riffle_reference_judge(&reference, value_of(broken, broken->slot)).error;
    if (!isfinite(error))
        return format_text(
            "No order of additions gives that value, since only one of it and its terms' sum is finite.");
    char *multiple = as_multiple(broken, &reference);
    if (multiple)
        return multiple;
    const char *narrower = narrower_type(broken);
    if (narrower)
        return format_text("It was probably kept in %s, and then widened: check it in that type.", narrower);
    if (broken->spread > 2 * reference.bound)
        return format_text("Its error changes from run to run, so probably an update was lost.");
    return format_text(
        "It is %s too %s in every run, so probably one term, such as a starting value, is missing "
        "from the sum or from its recorded terms.",
        phrase_number(fabs(error)).text, error > 0 ? "large" : "small");
}
