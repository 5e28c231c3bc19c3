#include "interposer/compile/scan/model/model.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 1 << 20, MOST_PRODUCT_TERMS = 64 };

static LIST(char *) blocks;
static size_t room;
static uint32_t atoms_made;
static void *known_operations;

void *polynomial_allocate(size_t size)
{
    size = (size + sizeof(max_align_t)) / sizeof(max_align_t) * sizeof(max_align_t);
    if (size > room) {
        room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        LIST_ADD(blocks, need(calloc(1, room)));
    }
    room -= size;
    return blocks.items[blocks.count - 1] + room;
}

static void keep(void *unused)
{
    (void)unused;
}

void polynomial_forget_all(void)
{
    tdestroy(known_operations, keep);
    known_operations = NULL;
    while (blocks.count > 0)
        free(blocks.items[--blocks.count]);
    room = 0;
}

atom *atom_fresh(const scope *born_in, uint32_t variations)
{
    atom *made = polynomial_allocate(sizeof *made);
    *made = (atom){.age = ++atoms_made, .born_in = born_in, .variations = variations};
    return made;
}

static int32_t compare_factors(const term *a, const term *b)
{
    for (uint32_t i = 0; i < HIGHEST_DEGREE; i++)
        if (a->factors[i] != b->factors[i])
            return (a->factors[i] ? a->factors[i]->age : 0) < (b->factors[i] ? b->factors[i]->age : 0) ? -1 : 1;
    return 0;
}

static int32_t compare(polynomial a, polynomial b)
{
    for (uint32_t i = 0; i < a.count && i < b.count; i++) {
        if (compare_factors(&a.terms[i], &b.terms[i]))
            return compare_factors(&a.terms[i], &b.terms[i]);
        if (a.terms[i].coefficient != b.terms[i].coefficient)
            return a.terms[i].coefficient < b.terms[i].coefficient ? -1 : 1;
    }
    return (a.count > b.count) - (a.count < b.count);
}

static int compare_operations(const void *first, const void *second)
{
    const atom *a = first, *b = second;
    int32_t order = strcmp(a->operation, b->operation);
    order = order ? order : (a->source > b->source) - (a->source < b->source);
    order = order ? order : compare(a->left, b->left);
    return order ? order : compare(a->right, b->right);
}

atom *atom_of_operation(bool *is_new, const char *operation, polynomial left, polynomial right,
                        const void *source)
{
    atom *made = atom_fresh(NULL, polynomial_variations(left) | polynomial_variations(right));
    made->operation = operation;
    made->left = left;
    made->right = right;
    made->source = source;
    atom *found = *(atom **)need(tsearch(made, &known_operations, compare_operations));
    if (is_new)
        *is_new = found == made;
    return found;
}

atom *atom_named(const char *name, const void *source)
{
    return atom_of_operation(NULL, name, (polynomial){0}, (polynomial){0}, source);
}

bool atom_is(const atom *unknown, const char *operations)
{
    return unknown && unknown->operation && word_is_in(unknown->operation, operations);
}

static polynomial of_term(term only)
{
    return (polynomial){memcpy(polynomial_allocate(sizeof only), &only, sizeof only), only.coefficient != 0};
}

polynomial polynomial_constant(int64_t value)
{
    return of_term((term){.coefficient = value});
}

polynomial polynomial_of(const atom *unknown)
{
    return of_term((term){1, {unknown}});
}

/* Wraps round, as the program's own unsigned arithmetic does. */
static int64_t multiply_add(int64_t a, int64_t factor, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)factor * (uint64_t)b);
}

polynomial polynomial_add(polynomial a, int64_t factor, polynomial b)
{
    term *terms = polynomial_allocate((a.count + b.count) * sizeof *terms);
    uint32_t count = 0;
    for (uint32_t i = 0, k = 0; i < a.count || k < b.count;) {
        int32_t order = i == a.count ? 1 : k == b.count ? -1 : compare_factors(&a.terms[i], &b.terms[k]);
        terms[count] = order <= 0 ? a.terms[i] : b.terms[k];
        terms[count].coefficient = multiply_add(order <= 0 ? a.terms[i++].coefficient : 0, factor,
                                                order >= 0 ? b.terms[k++].coefficient : 0);
        count += terms[count].coefficient != 0;
    }
    return (polynomial){terms, count};
}

polynomial polynomial_plus(polynomial a, int64_t constant)
{
    return polynomial_add(a, 1, polynomial_constant(constant));
}

static bool multiply_terms(term *product, const term *a, const term *b)
{
    *product = (term){.coefficient = multiply_add(0, a->coefficient, b->coefficient)};
    for (uint32_t i = 0, k = 0;;) {
        const atom *x = i < HIGHEST_DEGREE ? a->factors[i] : NULL,
                   *y = k < HIGHEST_DEGREE ? b->factors[k] : NULL;
        if ((!x && !y) || i + k == HIGHEST_DEGREE)
            return !x && !y;
        bool takes_x = x && (!y || x->age < y->age);
        product->factors[i + k] = takes_x ? x : y;
        *(takes_x ? &i : &k) += 1;
    }
}

bool polynomial_multiply(polynomial *product, polynomial a, polynomial b)
{
    polynomial sum = {0};
    if (a.count * b.count > MOST_PRODUCT_TERMS)
        return false;
    for (uint32_t i = 0; i < a.count * b.count; i++) {
        term part;
        if (!multiply_terms(&part, &a.terms[i / b.count], &b.terms[i % b.count]))
            return false;
        sum = polynomial_add(sum, 1, of_term(part));
    }
    *product = sum;
    return true;
}

int64_t polynomial_constant_term(polynomial p)
{
    return p.count > 0 && !p.terms[0].factors[0] ? p.terms[0].coefficient : 0;
}

bool polynomial_is_constant(int64_t *value, polynomial p)
{
    *value = p.count == 1 ? p.terms[0].coefficient : 0;
    return p.count == 0 || (p.count == 1 && !p.terms[0].factors[0]);
}

bool polynomial_equals(polynomial a, polynomial b)
{
    return compare(a, b) == 0;
}

const atom *polynomial_as_atom(polynomial p)
{
    return p.count == 1 && p.terms[0].coefficient == 1 && !p.terms[0].factors[1] ? p.terms[0].factors[0] : NULL;
}

bool polynomial_split(polynomial *coefficient, polynomial *rest, polynomial p, const atom *unknown)
{
    *coefficient = *rest = (polynomial){0};
    for (const term *each = p.terms; each < p.terms + p.count; each++) {
        term without = {.coefficient = each->coefficient};
        uint32_t kept = 0, power = 0;
        for (uint32_t i = 0; i < HIGHEST_DEGREE; i++) {
            if (each->factors[i] == unknown)
                power++;
            else
                without.factors[kept++] = each->factors[i];
        }
        if (power > 1)
            return false;
        polynomial *part = power ? coefficient : rest;
        *part = polynomial_add(*part, 1, of_term(without));
    }
    return true;
}

uint32_t polynomial_variations(polynomial p)
{
    uint32_t variations = 0;
    FOR_EACH_ATOM(each, p)
        variations |= each->variations;
    return variations;
}
