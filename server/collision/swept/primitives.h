/* Swept tests of a vertex against a triangle, and of an edge against an edge. Each of the four points moves
 * in a straight line from time 0 to time 1. Any of them may coincide. Coordinates are under 2^60. */
#ifndef CZ_COLLISION_SWEPT_PRIMITIVES_H
#define CZ_COLLISION_SWEPT_PRIMITIVES_H

#include <collizone/types.h>

#include "server/base/vec3.h"

/* With no thickness, a hit's time is never late, and early by at most this. */
#define CZ_STRIKE_TIME_ACCURACY 0x1p-33

typedef struct cz_strike {
    double time;
    double weights[4]; /* each point's share in the place on its own primitive */
    cz_vec3 normal;    /* unit, from the first primitive to the second */
    bool converged;    /* if not, they are clear before `time`, and may be after it too */
} cz_strike;

/* True if they come within `thickness` of each other. With none the verdict is exact. With one nothing is
 * missed, and a hit may be further off by 1e-9 of their size. */
bool cz_primitives_hit(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, double thickness,
                       cz_strike *strike);

/* Their closest approach, if that is nearer than `ceiling`. */
bool cz_primitives_dip(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, double ceiling,
                       double *distance, cz_strike *strike);

/* The place on the first primitive and on the second, at the strike's time. */
void cz_strike_places(cz_sweep_kind kind, const cz_vec3 *start, const cz_vec3 *end, const cz_strike *strike,
                      cz_vec3 *places);

#endif
