#include "accumulators/mpfr/reference.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

typedef struct {
    int32_t precision, lowest_exponent;
    double largest, smallest_normal;
} number_format;

/* What all these riffle_formats can hold. A long double is tracked within a double's range. */
static number_format narrowest_of(uint32_t formats)
{
    static const struct {
        riffle_format name;
        number_format format;
    } known[] = {{RIFFLE_BINARY16, {11, -13, 65504, 0x1p-14}},
                 {RIFFLE_BFLOAT16, {8, FLT_MIN_EXP, 0x1.FEp127, FLT_MIN}},
                 {RIFFLE_BINARY32, {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX, FLT_MIN}},
                 {RIFFLE_BINARY64, {DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX, DBL_MIN}},
                 {RIFFLE_EXTENDED, {64, DBL_MIN_EXP + 11, DBL_MAX, 0x1p11 * DBL_MIN}}};
    number_format all = {INT32_MAX, INT32_MIN, DBL_MAX, 0};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const number_format *one = &known[i].format;
        if (formats & known[i].name)
            all = (number_format){
                MIN(all.precision, one->precision), MAX(all.lowest_exponent, one->lowest_exponent),
                MIN(all.largest, one->largest), MAX(all.smallest_normal, one->smallest_normal)};
    }
    return all;
}

static void read_digits(mpfr_t total, const uint64_t *digits)
{
    int32_t lowest = 0, highest = RIFFLE_EXACT_DIGITS - 1;
    while (lowest < highest && digits[lowest] == 0)
        lowest++;
    while (highest > lowest && digits[highest] == 0)
        highest--;
    mpz_t integer;
    mpz_init(integer);
    for (int32_t digit = highest; digit >= lowest; digit--) {
        mpz_mul_2exp(integer, integer, 32);
        mpz_add_ui(integer, integer, digits[digit]);
    }
    mpfr_set_z_2exp(total, integer, RIFFLE_EXACT_UNIT_EXPONENT + 32 * lowest, MPFR_RNDN);
    mpz_clear(integer);
}

static void read_slot(mpfr_t sum, mpfr_t positive, mpfr_t negative, const uint64_t *cells)
{
    read_digits(positive, cells + RIFFLE_PLANE_POSITIVE);
    read_digits(negative, cells + RIFFLE_PLANE_NEGATIVE);
    bool rises = cells[RIFFLE_PLANE_POSITIVE_INFINITIES], falls = cells[RIFFLE_PLANE_NEGATIVE_INFINITIES];
    if (cells[RIFFLE_PLANE_NANS] || (rises && falls))
        mpfr_set_nan(sum);
    else if (rises || falls)
        mpfr_set_inf(sum, rises ? 1 : -1);
    else if (cells[RIFFLE_PLANE_TERMS] && cells[RIFFLE_PLANE_NEGATIVE_ZEROS] == cells[RIFFLE_PLANE_TERMS])
        mpfr_set_zero(sum, -1);
    else
        mpfr_sub(sum, positive, negative, MPFR_RNDN);
}

void riffle_reference_sum(mpfr_t sum, const riffle_packed *packed, uint64_t slot)
{
    uint64_t cells[RIFFLE_PLANE_COUNT];
    MPFR_DECL_INIT(positive, RIFFLE_REFERENCE_PRECISION);
    MPFR_DECL_INIT(negative, RIFFLE_REFERENCE_PRECISION);
    riffle_packed_read_slot(cells, packed, slot);
    read_slot(sum, positive, negative, cells);
}

void riffle_reference_format(char text[RIFFLE_REFERENCE_TEXT_SIZE], const riffle_packed *packed, uint64_t slot)
{
    MPFR_DECL_INIT(sum, RIFFLE_REFERENCE_PRECISION);
    riffle_reference_sum(sum, packed, slot);
    mpfr_snprintf(text, RIFFLE_REFERENCE_TEXT_SIZE, "%#.45Rg", sum);
}

static double unit_in_last_place(const mpfr_t sum, const number_format *format)
{
    int64_t exponent = mpfr_regular_p(sum) ? mpfr_get_exp(sum) : format->lowest_exponent;
    if (exponent < format->lowest_exponent)
        exponent = format->lowest_exponent;
    return ldexp(1, (int32_t)exponent - format->precision);
}

/* To nearest, n-1 additions in any order or tree err by at most (n-1) u S (Jeannerod and Rump, SIMAX 2013). One
 * more u S allows for terms that the program fused or narrowed, and another for narrowing the total. In one
 * direction each step errs by up to 2u, and the errors compound. */
static void find_share_of_magnitude(mpfr_t share, const number_format *format, uint64_t terms, bool is_directed)
{
    double unit_roundoff = ldexp(1, -format->precision);
    mpfr_set_d(share, is_directed ? 2 * unit_roundoff : unit_roundoff * (1 + 4 * unit_roundoff), MPFR_RNDU);
    mpfr_mul_ui(share, share, terms + 1, MPFR_RNDU);
    if (is_directed)
        mpfr_expm1(share, share, MPFR_RNDU);
}

static double bound_over_all_orders(const mpfr_t magnitude, const number_format *format, uint64_t terms,
                                    const riffle_packed *packed)
{
    if (terms > RIFFLE_EXACT_CAPACITY)
        return INFINITY;
    MPFR_DECL_INIT(bound, DBL_MANT_DIG);
    find_share_of_magnitude(bound, format, terms, packed->may_round_directed);
    mpfr_mul(bound, bound, magnitude, MPFR_RNDU);
    /* Flushing can drop a term and a partial sum at each step; otherwise only a fused product underflows. */
    double underflow = ldexp(format->smallest_normal, packed->may_flush ? 1 : 1 - format->precision);
    mpfr_add_d(bound, bound, (double)terms * underflow, MPFR_RNDU);
    return mpfr_get_d(bound, MPFR_RNDU);
}

riffle_reference riffle_reference_make(const riffle_packed *packed, uint64_t slot, riffle_format of_value)
{
    uint64_t cells[RIFFLE_PLANE_COUNT];
    MPFR_DECL_INIT(sum, RIFFLE_REFERENCE_PRECISION);
    MPFR_DECL_INIT(positive, RIFFLE_REFERENCE_PRECISION);
    MPFR_DECL_INIT(negative, RIFFLE_REFERENCE_PRECISION);
    MPFR_DECL_INIT(magnitude, DBL_MANT_DIG);
    MPFR_DECL_INIT(rounded, DBL_MANT_DIG);
    riffle_packed_read_slot(cells, packed, slot);
    read_slot(sum, positive, negative, cells);
    mpfr_add(magnitude, positive, negative, MPFR_RNDU);

    /* The program may have added in the narrowest of its types. Plain terms are doubles at the widest. */
    uint32_t of_terms = packed->formats | (packed->has_float_terms ? RIFFLE_BINARY32 : 0) |
                        (packed->formats & RIFFLE_EXTENDED ? 0 : RIFFLE_BINARY64);
    number_format kept_in = narrowest_of(of_value), added_in = narrowest_of(of_value | of_terms);
    riffle_reference reference = {
        .nearest = mpfr_get_d(sum, MPFR_RNDN),
        .ulp = unit_in_last_place(sum, &kept_in),
        .condition = 1,
        .bound = bound_over_all_orders(magnitude, &added_in, cells[RIFFLE_PLANE_TERMS], packed),
        .terms = cells[RIFFLE_PLANE_TERMS],
    };
    double farthest = fmax(mpfr_get_d(positive, MPFR_RNDU), mpfr_get_d(negative, MPFR_RNDU));
    reference.may_overflow = farthest + reference.bound > added_in.largest;
    /* Rounded in one direction, a partial sum that overflows may stop at the largest number and go on from
     * there. */
    if (reference.may_overflow && packed->may_round_directed)
        reference.bound = INFINITY;

    if (mpfr_number_p(sum) && !mpfr_zero_p(magnitude)) {
        mpfr_set(rounded, sum, MPFR_RNDN);
        mpfr_div(rounded, magnitude, rounded, MPFR_RNDN);
        reference.condition = fabs(mpfr_get_d(rounded, MPFR_RNDN));
    }
    if (isfinite(reference.nearest)) {
        mpfr_sub_d(rounded, sum, reference.nearest, MPFR_RNDN);
        reference.remainder = mpfr_get_d(rounded, MPFR_RNDN);
    }
    return reference;
}

riffle_error riffle_reference_judge(const riffle_reference *reference, long double value)
{
    if (isfinite(value) && isfinite(reference->nearest)) {
        double error = (double)(value - reference->nearest) - reference->remainder;
        double ulps = reference->nearest == 0 ? 0 : fabs(error) / reference->ulp;
        return (riffle_error){error, ulps, fabs(error) <= reference->bound};
    }
    if (value == reference->nearest || (isnan(value) && isnan(reference->nearest)))
        return (riffle_error){0, 0, true};
    /* Overflow explains an infinity or a NaN, but no order gets rid of a NaN term. */
    return (riffle_error){INFINITY, INFINITY, reference->may_overflow && !isnan(reference->nearest)};
}
