/* The swept tests in whole numbers, by other means than the product's: roots are isolated by Sturm's theorem,
 * and a contact is a point on an edge, a point inside a triangle, or two edges that cross. */
#ifndef CZ_TESTS_SWEPT_ORACLE_H
#define CZ_TESTS_SWEPT_ORACLE_H

#include <collizone/types.h>

/* The largest coordinate for which nothing overflows. */
#define CZ_ORACLE_RANGE 4

typedef struct cz_whole_sweep {
    cz_sweep_kind kind;
    int start[4][3], end[4][3];
} cz_whole_sweep;

typedef struct cz_true_sweep {
    bool hit;
    bool coplanar;      /* throughout */
    double early, late; /* the first contact is between these, which are under 1e-9 apart */
} cz_true_sweep;

cz_true_sweep cz_oracle_sweep(const cz_whole_sweep *sweep);

#endif
