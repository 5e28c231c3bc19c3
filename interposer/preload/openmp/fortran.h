/* Each omp_* routine has a C name and a Fortran name, which ends in _ and takes its arguments by reference.
 * gfortran has a third, in _8_, for integers of 8 bytes. */
#ifndef RIFFLE_OPENMP_FORTRAN_H
#define RIFFLE_OPENMP_FORTRAN_H

#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/team.h"

/* Starts the definition of a routine that takes nothing by value, and so serves C and Fortran alike. */
#define RIFFLE_IN_BOTH(type, name, ...) RIFFLE_OTHER_NAME(name##_, name) RIFFLE_EXPORT type name(__VA_ARGS__)

/* `value` may use `self`. */
#define RIFFLE_GETTER(name, value)                        \
    RIFFLE_IN_BOTH(int32_t, name, void)                   \
    {                                                     \
        const riffle_member *self = riffle_member_self(); \
        (void)self;                                       \
        return (int32_t)(value);                          \
    }

static inline int32_t riffle_narrow(int64_t wide)
{
    return wide < INT32_MIN ? INT32_MIN : wide > INT32_MAX ? INT32_MAX : (int32_t)wide;
}

/* Starts the definition of a routine of one integer. `returns` is `return`, or nothing for void. */
#define RIFFLE_TAKES_INTEGER(type, returns, name, parameter) \
    RIFFLE_EXPORT type name(int32_t);                        \
    RIFFLE_EXPORT type name##_(const int32_t *given)         \
    {                                                        \
        returns name(*given);                                \
    }                                                        \
    RIFFLE_EXPORT type name##_8_(const int64_t *given)       \
    {                                                        \
        returns name(riffle_narrow(*given));                 \
    }                                                        \
    RIFFLE_EXPORT type name(int32_t parameter)

#endif
