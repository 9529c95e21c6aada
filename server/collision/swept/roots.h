/* Polynomials of up to the third degree, and exact signs at their roots. A root is never approximated: it is
 * known by its place among the polynomial's real roots, so the work does not depend on how close they lie. */
#ifndef CZ_COLLISION_SWEPT_ROOTS_H
#define CZ_COLLISION_SWEPT_ROOTS_H

#include "server/collision/primitives/big.h"

enum {
    CZ_MOST_DEGREE = 3
};

/* From the constant up. */
typedef struct cz_polynomial {
    cz_big terms[CZ_MOST_DEGREE + 1];
} cz_polynomial;

/* -1 for zero. */
int cz_polynomial_degree(const cz_polynomial *p);

cz_polynomial cz_polynomial_subtract(cz_big_space *space, const cz_polynomial *p, const cz_polynomial *q);

/* The sum of `count` products p[i] q[i], each with its sign, and none past the third degree. */
cz_polynomial cz_polynomial_products(cz_big_space *space, const cz_polynomial *const *p,
                                     const cz_polynomial *const *q, const int *signs, int count);

/* The real roots in rising order, each as often as its multiplicity. Zero has none. */
typedef struct cz_roots {
    cz_polynomial derivatives[CZ_MOST_DEGREE + 1];
    int degree, count;
} cz_roots;

void cz_roots_find(cz_big_space *space, const cz_polynomial *p, cz_roots *roots);

/* These leave nothing in the space. */

/* The sign of a root minus a number. */
int cz_root_compare(cz_big_space *space, const cz_roots *roots, int index, double number);

int cz_root_sign_of(cz_big_space *space, const cz_roots *roots, int index, const cz_polynomial *p);

/* The greatest double that is not above a root from 0 to 1. */
double cz_root_floor(cz_big_space *space, const cz_roots *roots, int index);

#endif
