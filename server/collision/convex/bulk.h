/* How the matter of a uniform convex body is spread. */
#ifndef CZ_COLLISION_CONVEX_BULK_H
#define CZ_COLLISION_CONVEX_BULK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "server/base/vec3.h"

typedef struct cz_bulk {
    double measure; /* the volume; the area if one width is zero, and the length if two are */
    cz_vec3 centre;
    double axes[4];   /* a unit quaternion */
    double widths[3]; /* along those, of a box with the same second moments */
} cz_bulk;

typedef struct cz_triangle {
    uint32_t corners[3];
} cz_triangle;

/* The triangles cover the surface of a solid, or a polygon once if it is `flat`. */
cz_bulk cz_bulk_of_triangles(const cz_vec3 *points, const cz_triangle *triangles, size_t count, bool flat);

/* Turns a unit quaternion, in whose axes the covariance is given, until that is diagonal. */
void cz_turn_to_principal_axes(double covariance[3][3], double *axes);

cz_bulk cz_bulk_of_segment(cz_vec3 from, cz_vec3 to);

#endif
