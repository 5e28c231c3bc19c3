/* Integer values as polynomials over atoms, which stand for whatever is not known. All of it lives until
 * polynomial_forget_all. */
#ifndef RIFFLE_MODEL_POLYNOMIAL_H
#define RIFFLE_MODEL_POLYNOMIAL_H

#include "common/base/text.h"

typedef struct atom atom;
typedef struct scope scope;

enum { HIGHEST_DEGREE = 4 };

typedef struct {
    int64_t coefficient;
    const atom *factors[HIGHEST_DEGREE]; /* by age, and then NULLs */
} term;

/* All zeros is 0. */
typedef struct {
    const term *terms;
    uint32_t count;
} polynomial;

struct atom {
    uint32_t age;
    const char *operation; /* NULL where nothing is known of its origin */
    polynomial left, right;
    const void *source;   /* what a load is from */
    const scope *born_in; /* the innermost loop in which it changes */
    bool is_counter;      /* of that loop's iterations, from 0 */
    uint32_t variations;
    uint32_t selects; /* of a condition: the variations of which it may pick a single value */
    struct object *pointee;
};

/* Zeroed. */
__attribute__((returns_nonnull)) void *polynomial_allocate(size_t size);
void polynomial_forget_all(void);

/* One that equals no other. */
atom *atom_fresh(const scope *born_in, uint32_t variations);

/* The same one for the same operation on the same operands. `is_new`, which may be NULL, says whether it has
 * just been made. */
atom *atom_of_operation(bool *is_new, const char *operation, polynomial left, polynomial right,
                        const void *source);
atom *atom_named(const char *name, const void *source);

/* `operations` has spaces between them. False for NULL. */
bool atom_is(const atom *unknown, const char *operations);

polynomial polynomial_constant(int64_t value);
polynomial polynomial_of(const atom *unknown);

/* a + factor × b */
polynomial polynomial_add(polynomial a, int64_t factor, polynomial b);
polynomial polynomial_plus(polynomial a, int64_t constant);

/* False where the degree, or the number of terms, would be too high. */
bool polynomial_multiply(polynomial *product, polynomial a, polynomial b);

int64_t polynomial_constant_term(polynomial p);
bool polynomial_is_constant(int64_t *value, polynomial p);
bool polynomial_equals(polynomial a, polynomial b);

/* The atom that it consists of, or NULL. */
const atom *polynomial_as_atom(polynomial p);

/* Splits p into coefficient × unknown + rest. False where it is not linear in that. */
bool polynomial_split(polynomial *coefficient, polynomial *rest, polynomial p, const atom *unknown);

uint32_t polynomial_variations(polynomial p);

#define FOR_EACH_ATOM(each, p)                                                                             \
    for (uint32_t each##_at = 0; each##_at < (p).count * HIGHEST_DEGREE; each##_at++)                      \
        for (const atom *each = (p).terms[each##_at / HIGHEST_DEGREE].factors[each##_at % HIGHEST_DEGREE]; \
             each; each = NULL)

#endif
