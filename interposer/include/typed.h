/* Picks the code for the type of a term, a total or an array of values. A term keeps its own type. An integer
 * one, such as a starting value of 0, is recorded as a double. */
#ifndef RIFFLE_HEADER_TYPED_H
#define RIFFLE_HEADER_TYPED_H

#include "interposer/include/marks.h"

/* Each X(name, type, code) is a type that only some compilers have. */
#if defined(__FLT16_MANT_DIG__) && !defined(__CUDACC__) && \
    (!defined(__cplusplus) || __GNUC__ >= 12 || __clang__)
#define RIFFLE_HALF_TYPE(X) X(half, _Float16, RIFFLE_TYPE_F16)
#else
#define RIFFLE_HALF_TYPE(X)
#endif
#if (defined(__BFLT16_MANT_DIG__) || (defined(__clang__) && __clang_major__ >= 17)) && !defined(__CUDACC__)
#define RIFFLE_BFLOAT_TYPE(X) X(bfloat, __bf16, RIFFLE_TYPE_BF16)
#else
#define RIFFLE_BFLOAT_TYPE(X)
#endif
#if __LDBL_MANT_DIG__ == 64
#define RIFFLE_EXTENDED_TYPES(X)              \
    X(extended, long double, RIFFLE_TYPE_F80) \
    X(complex_extended, long double _Complex, RIFFLE_COMPLEX_OF(RIFFLE_TYPE_F80))
#else
#define RIFFLE_EXTENDED_TYPES(X)
#endif

#define RIFFLE_COMPLEX_OF(code) ((uint32_t)RIFFLE_TYPE_COMPLEX + (code))
#define RIFFLE_OTHER_TYPES(X)                                              \
    X(complex_float, float _Complex, RIFFLE_COMPLEX_OF(RIFFLE_TYPE_F32))   \
    X(complex_double, double _Complex, RIFFLE_COMPLEX_OF(RIFFLE_TYPE_F64)) \
    RIFFLE_EXTENDED_TYPES(X) RIFFLE_HALF_TYPE(X) RIFFLE_BFLOAT_TYPE(X)

#ifdef __cplusplus

#include <type_traits>
#include <utility>

extern "C++" {
/* 0 for a type that riffle cannot record. */
template <typename Value, typename = void>
struct riffle_type
    : std::integral_constant<uint32_t,
                             !std::is_arithmetic<Value>::value || (sizeof(Value) > sizeof(double))
                                 ? 0
                                 : sizeof(Value) + (std::is_floating_point<Value>::value ? RIFFLE_TYPE_FLOAT
                                                    : std::is_signed<Value>::value       ? RIFFLE_TYPE_SIGNED
                                                                                   : RIFFLE_TYPE_UNSIGNED)> {
};

template <typename Value> using riffle_part = typename std::decay<decltype(std::declval<Value>().imag())>::type;

/* The complex classes of the standard library, Thrust, Kokkos and the like. */
template <typename Value>
struct riffle_type<Value, typename std::enable_if<sizeof(Value) == 2 * sizeof(riffle_part<Value>) &&
                                                  !std::is_integral<riffle_part<Value>>::value &&
                                                  riffle_type<riffle_part<Value>>::value != 0>::type>
    : std::integral_constant<uint32_t, RIFFLE_COMPLEX_OF(riffle_type<riffle_part<Value>>::value)> {
};

#define RIFFLE_DEFINE_TYPE(name, type, code)                                                      \
    __extension__ template <> struct riffle_type<type> : std::integral_constant<uint32_t, code> { \
    };
RIFFLE_OTHER_TYPES(RIFFLE_DEFINE_TYPE)

struct __half;
struct __nv_bfloat16;
RIFFLE_DEFINE_TYPE(, __half, RIFFLE_TYPE_F16)
RIFFLE_DEFINE_TYPE(, __nv_bfloat16, RIFFLE_TYPE_BF16)
#ifdef __CUDACC__
/* These are cuFloatComplex and cuDoubleComplex. */
RIFFLE_DEFINE_TYPE(, float2, RIFFLE_COMPLEX_OF(RIFFLE_TYPE_F32))
RIFFLE_DEFINE_TYPE(, double2, RIFFLE_COMPLEX_OF(RIFFLE_TYPE_F64))
#endif

template <typename Value> RIFFLE_INLINE constexpr uint32_t riffle_type_of(const Value *)
{
    static_assert(riffle_type<Value>::value != 0,
                  "riffle records integers, and real or complex floating point");
    return riffle_type<Value>::value;
}

/* The type that a value is recorded in. */
template <typename Value>
using riffle_recorded = typename std::conditional<std::is_integral<Value>::value, double, Value>::type;

RIFFLE_INLINE float riffle_track_as(riffle_acc acc, int64_t slot, float term)
{
    return riffle_acc_add_float(acc, slot, term);
}

RIFFLE_INLINE double riffle_track_as(riffle_acc acc, int64_t slot, double term)
{
    return riffle_acc_add_double(acc, slot, term);
}

template <typename Term> RIFFLE_INLINE Term riffle_track_as(riffle_acc acc, int64_t slot, Term term)
{
    riffle_acc_take(acc, slot, &term, sizeof term, riffle_type_of(&term), 0);
    return term;
}

template <typename Term> RIFFLE_INLINE Term riffle_track(riffle_acc acc, int64_t slot, Term term)
{
    riffle_recorded<Term> yielded = riffle_track_as(acc, slot, (riffle_recorded<Term>)term);
    return std::is_integral<Term>::value ? term : (Term)yielded;
}

template <typename Total> RIFFLE_INLINE Total riffle_total(riffle_acc acc, int64_t slot, Total total)
{
    riffle_recorded<Total> recorded = (riffle_recorded<Total>)total;
    riffle_acc_take(acc, slot, &recorded, sizeof recorded, riffle_type_of(&recorded), 1);
    return total;
}
}

#define RIFFLE_TRACK(acc, slot, term) riffle_track(acc, slot, term)
#define RIFFLE_TRACK_TOTAL(acc, slot, total) riffle_total(acc, slot, total)
#define RIFFLE_TYPE_OF(values) riffle_type_of((decltype(&*(values)))nullptr)

#else

#define RIFFLE_DEFINE_TAKER(function, type, code, is_total)                             \
    __extension__ static inline type function(riffle_acc acc, int64_t slot, type value) \
    {                                                                                   \
        riffle_acc_take(acc, slot, &value, sizeof value, code, is_total);               \
        return value;                                                                   \
    }
#define RIFFLE_DEFINE_TERM(name, type, code) RIFFLE_DEFINE_TAKER(riffle_acc_add_##name, type, code, 0)
#define RIFFLE_DEFINE_TOTAL(name, type, code) RIFFLE_DEFINE_TAKER(riffle_acc_total_##name, type, code, 1)

/* clang-format off */
RIFFLE_OTHER_TYPES(RIFFLE_DEFINE_TERM)
RIFFLE_OTHER_TYPES(RIFFLE_DEFINE_TOTAL)
RIFFLE_DEFINE_TOTAL(float, float, RIFFLE_TYPE_F32)
RIFFLE_DEFINE_TOTAL(double, double, RIFFLE_TYPE_F64)

#define RIFFLE_TERM_CASE(name, type, code) , type: riffle_acc_add_##name
#define RIFFLE_TOTAL_CASE(name, type, code) , type: riffle_acc_total_##name
#define RIFFLE_CODE_CASE(name, type, code) , type: code

#define RIFFLE_TAKE(prefix, other_case, acc, slot, value) \
    (__extension__ (__typeof__((value) + 0))_Generic((value) + 0, \
        float: prefix##float, double: prefix##double, int: prefix##double, unsigned: prefix##double, \
        long: prefix##double, unsigned long: prefix##double RIFFLE_OTHER_TYPES(other_case))(acc, slot, value))
#define RIFFLE_TRACK(acc, slot, term) RIFFLE_TAKE(riffle_acc_add_, RIFFLE_TERM_CASE, acc, slot, term)
#define RIFFLE_TRACK_TOTAL(acc, slot, total) RIFFLE_TAKE(riffle_acc_total_, RIFFLE_TOTAL_CASE, acc, slot, total)

#define RIFFLE_SIGNED_CASE(type) , type: RIFFLE_TYPE_SIGNED + sizeof(type)
#define RIFFLE_UNSIGNED_CASE(type) , type: RIFFLE_TYPE_UNSIGNED + sizeof(type)
#define RIFFLE_TYPE_OF(values) \
    ((uint32_t)__extension__ _Generic(*(values), float: RIFFLE_TYPE_F32, double: RIFFLE_TYPE_F64 \
        RIFFLE_OTHER_TYPES(RIFFLE_CODE_CASE) \
        RIFFLE_SIGNED_CASE(char) RIFFLE_SIGNED_CASE(signed char) RIFFLE_SIGNED_CASE(short) RIFFLE_SIGNED_CASE(int) \
        RIFFLE_SIGNED_CASE(long) RIFFLE_SIGNED_CASE(long long) RIFFLE_UNSIGNED_CASE(_Bool) \
        RIFFLE_UNSIGNED_CASE(unsigned char) RIFFLE_UNSIGNED_CASE(unsigned short) RIFFLE_UNSIGNED_CASE(unsigned) \
        RIFFLE_UNSIGNED_CASE(unsigned long) RIFFLE_UNSIGNED_CASE(unsigned long long)))
/* clang-format on */

#endif
#endif
