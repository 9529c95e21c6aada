/* Rational Bézier patches, evaluated by de Casteljau's rule. Two patches that share the control points of a
 * border give the same bits along it, whichever way it runs. */
#ifndef CZ_BASE_BEZIER_H
#define CZ_BASE_BEZIER_H

#include <collizone/types.h>

#include "server/base/arena.h"
#include "server/base/vec3.h"

enum {
    CZ_BEZIER_MOST_DEGREE = 7
};

typedef struct cz_bezier {
    const double *points;  /* x y z; patch by patch, in rows along which v rises */
    const double *weights; /* positive, one for each point; NULL if all are 1 */
    size_t count;          /* of patches */
    uint32_t degrees[2];   /* along u and v, from 1 */
} cz_bezier;

static inline size_t cz_bezier_points_a_patch(const uint32_t *degrees)
{
    return ((size_t)degrees[0] + 1) * ((size_t)degrees[1] + 1);
}

/* `tangents` may be NULL, or takes the derivatives along u and v. */
cz_vec3 cz_bezier_point(const cz_bezier *patches, size_t patch, double u, double v, cz_vec3 *tangents);

/* The least power of two at which the triangles stray by at most 1/5000 of the control points' diagonal, or
 * the greatest that gives at most 2^20 of them, up to 64. */
uint32_t cz_bezier_choose_divisions(const cz_bezier *patches);

/* The most triangles that those divisions can give. */
size_t cz_bezier_most_triangles(size_t patches);

/* About how far those triangles stray, by the middles of their sides. */
double cz_bezier_sag(const cz_bezier *patches, uint32_t divisions);

/* Each patch gives (divisions + 1)^2 vertices of its own and 2 divisions^2 triangles, which face along the
 * cross product of the tangents. They are in the arena. False when memory has run out. */
bool cz_bezier_to_mesh(const cz_bezier *patches, uint32_t divisions, cz_arena *arena, cz_shape_def *mesh);

/* A point of a patch, and the same as a triangle with the weights of its second and third corners. */
typedef struct cz_patch_place {
    uint32_t patch;
    double u, v;
} cz_patch_place;

cz_patch_place cz_bezier_place_of(uint32_t divisions, uint32_t triangle, const double *weights);
uint32_t cz_bezier_triangle_at(uint32_t divisions, cz_patch_place place, double *weights);

#endif
