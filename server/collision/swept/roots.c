#include "server/collision/swept/roots.h"

#include <string.h>

#include "server/base/memory.h"

int cz_polynomial_degree(const cz_polynomial *p)
{
    int degree = CZ_MOST_DEGREE;
    while (degree >= 0 && p->terms[degree].sign == 0) {
        degree--;
    }
    return degree;
}

cz_polynomial cz_polynomial_subtract(cz_big_space *space, const cz_polynomial *p, const cz_polynomial *q)
{
    cz_polynomial difference;
    for (int power = 0; power <= CZ_MOST_DEGREE; power++) {
        difference.terms[power] = cz_big_subtract(space, p->terms[power], q->terms[power]);
    }
    return difference;
}

cz_polynomial cz_polynomial_products(cz_big_space *space, const cz_polynomial *const *p,
                                     const cz_polynomial *const *q, const int *signs, int count)
{
    cz_polynomial total;
    for (int power = 0; power <= CZ_MOST_DEGREE; power++) {
        int mark = space->used;
        cz_big sum = {0};
        for (int i = 0; i < count; i++) {
            for (int part = 0; part <= power; part++) {
                cz_big product = cz_big_multiply(space, p[i]->terms[part], q[i]->terms[power - part]);
                product.sign *= signs[i];
                sum = cz_big_add(space, sum, product);
            }
        }
        total.terms[power] = cz_big_keep(space, mark, sum);
    }
    return total;
}

static cz_big times(cz_big_space *space, int factor, cz_big a)
{
    return factor == 1 ? a : cz_big_multiply(space, cz_big_of(space, factor), a);
}

/* Whether the discriminant is not negative. A cubic's is written with its Hessian's coefficients. */
static bool all_roots_are_real(cz_big_space *space, const cz_big *c, int degree)
{
    if (degree == 2) {
        return cz_big_cross(space, c[1], c[1], times(space, 4, c[2]), c[0]).sign >= 0;
    }
    cz_big high = cz_big_cross(space, c[2], c[2], times(space, 3, c[3]), c[1]);
    cz_big middle = cz_big_cross(space, c[2], c[1], times(space, 9, c[3]), c[0]);
    cz_big low = cz_big_cross(space, c[1], c[1], times(space, 3, c[2]), c[0]);
    return cz_big_cross(space, times(space, 4, high), low, middle, middle).sign >= 0;
}

void cz_roots_find(cz_big_space *space, const cz_polynomial *p, cz_roots *roots)
{
    int degree = roots->degree = CZ_MAX(cz_polynomial_degree(p), 0);
    int mark = space->used;
    roots->count = degree < 2 || all_roots_are_real(space, p->terms, degree) ? degree : degree - 2;
    space->used = mark;
    roots->derivatives[0] = *p;
    for (int order = 1; order <= degree; order++) {
        roots->derivatives[order] = (cz_polynomial){0};
        for (int power = 0; power <= degree - order; power++) {
            roots->derivatives[order].terms[power] =
                times(space, power + 1, roots->derivatives[order - 1].terms[power + 1]);
        }
    }
}

/* How many of the signs below decide a root's place. The last derivative's is constant. */
static int signs_needed(const cz_roots *roots)
{
    return roots->count == roots->degree ? roots->degree : 1;
}

/* The sign of a root minus x, from those of the derivatives at x. Where all roots are real, the changes of
 * sign count exactly those above x (Budan and Fourier). */
static int compare_by_signs(const cz_roots *roots, int index, int *signs)
{
    int degree = roots->degree;
    signs[degree] = roots->derivatives[degree].terms[0].sign;
    if (roots->count < degree) {
        return -signs[0] * signs[degree];
    }
    int above = 0;
    int equal = degree;
    for (int order = degree; order-- > 0;) {
        if (signs[order]) {
            above += signs[order] != signs[equal];
            equal = order;
        }
    }
    return index >= degree - above ? 1 : index >= degree - above - equal ? 0 : -1;
}

int cz_root_compare(cz_big_space *space, const cz_roots *roots, int index, double number)
{
    int mark = space->used;
    int signs[CZ_MOST_DEGREE + 1] = {0};
    cz_big x = cz_big_of(space, number);
    for (int order = 0; order < signs_needed(roots); order++) {
        const cz_big *terms = roots->derivatives[order].terms;
        cz_big value = terms[roots->degree - order];
        for (int power = roots->degree - order; power-- > 0;) {
            value = cz_big_add(space, cz_big_multiply(space, value, x), terms[power]);
        }
        signs[order] = value.sign;
    }
    space->used = mark;
    return compare_by_signs(roots, index, signs);
}

/* A polynomial of a lower degree than the roots' own, with the same sign as p at each of them. */
static cz_polynomial reduced(cz_big_space *space, const cz_roots *roots, const cz_polynomial *p)
{
    const cz_big *divisor = roots->derivatives[0].terms;
    cz_big lead = divisor[roots->degree];
    int lead_sign = lead.sign;
    lead.sign = 1;
    cz_polynomial rest = *p;
    for (int top = cz_polynomial_degree(&rest); top >= roots->degree; top = cz_polynomial_degree(&rest)) {
        cz_big factor = rest.terms[top];
        factor.sign *= lead_sign;
        rest.terms[top] = (cz_big){0};
        for (int power = 0; power < top; power++) {
            int from = power - (top - roots->degree);
            rest.terms[power] =
                cz_big_cross(space, lead, rest.terms[power], factor, from >= 0 ? divisor[from] : (cz_big){0});
        }
    }
    return rest;
}

/* The remainder's sign follows from which side of each of its own roots this one lies on, and that from signs
 * at those. Each round lowers the degree. */
int cz_root_sign_of(cz_big_space *space, const cz_roots *roots, int index, const cz_polynomial *p)
{
    int mark = space->used;
    cz_polynomial rest = reduced(space, roots, p);
    cz_roots others;
    cz_roots_find(space, &rest, &others);
    int sign = rest.terms[others.degree].sign;
    for (int other = 0; sign && other < others.count; other++) {
        int signs[CZ_MOST_DEGREE + 1] = {0};
        for (int order = 0; order < signs_needed(roots); order++) {
            signs[order] = cz_root_sign_of(space, &others, other, &roots->derivatives[order]);
        }
        sign *= compare_by_signs(roots, index, signs);
    }
    space->used = mark;
    return sign;
}

static double of_bits(uint64_t bits)
{
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Doubles that are not negative order as their bits do. */
double cz_root_floor(cz_big_space *space, const cz_roots *roots, int index)
{
    if (cz_root_compare(space, roots, index, 0) == 0) {
        return 0;
    }
    uint64_t low = 0;
    uint64_t high = UINT64_C(1) << 62; /* 2 */
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        int side = cz_root_compare(space, roots, index, of_bits(middle));
        low = side >= 0 ? middle : low;
        high = side <= 0 ? middle : high;
    }
    return of_bits(low);
}
