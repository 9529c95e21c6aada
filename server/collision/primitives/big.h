/* Exact sums and products of doubles, with as many digits and as wide an exponent as they need. Expansions
 * are quicker at a low degree, but the products that order the roots of polynomials would underflow them. */
#ifndef CZ_COLLISION_PRIMITIVES_BIG_H
#define CZ_COLLISION_PRIMITIVES_BIG_H

#include <stdbool.h>
#include <stdint.h>

/* sign * sum of limbs[i] * 2^(64 * (exponent + i)). A zeroed one is zero; no other has a zero at either end.
 */
typedef struct cz_big {
    const uint64_t *limbs;
    int count, exponent, sign;
} cz_big;

/* A swept test of coordinates from 2^-1074 to 2^60 uses about half of these. */
enum {
    CZ_BIG_LIMBS = 8192
};

/* A stack of digits. To free the numbers made since some point, put `used` back. */
typedef struct cz_big_space {
    int used;
    bool spent; /* it has run out, and a result was replaced by zero */
    uint64_t limbs[CZ_BIG_LIMBS];
} cz_big_space;

/* The value is finite. */
cz_big cz_big_of(cz_big_space *space, double value);

cz_big cz_big_add(cz_big_space *space, cz_big a, cz_big b);
cz_big cz_big_multiply(cz_big_space *space, cz_big a, cz_big b);

static inline cz_big cz_big_negate(cz_big a)
{
    a.sign = -a.sign;
    return a;
}

static inline cz_big cz_big_subtract(cz_big_space *space, cz_big a, cz_big b)
{
    return cz_big_add(space, a, cz_big_negate(b));
}

/* Frees all that was made since `mark`, but for one number. */
cz_big cz_big_keep(cz_big_space *space, int mark, cz_big a);

/* a b - c d, leaving nothing else in the space. */
cz_big cz_big_cross(cz_big_space *space, cz_big a, cz_big b, cz_big c, cz_big d);

#endif
