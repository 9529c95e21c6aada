/* A point against an ellipsoid. With radii r, least radius c and d = r^2 - c^2, the nearest point is r u,
 * where u = r y / (d + s) has unit length for one s >= 0 (Eberly, 2011). The root is the global answer,
 * inside too. 1 / |u| is concave in s, so Newton's method climbs to it from below (Moré and Sorensen, 1983).
 */
#include "server/collision/primitives/closed_forms.h"

#define MAX_STEPS 64

/* How near |u| must come to 1. */
#define SETTLED 1e-12

/* As a share of the accuracy: the point is kept this far off the planes of symmetry, where s could be zero.
 */
#define OFF_PLANE 1e-3

bool cz_separate_ellipsoid(const cz_convex_pair *pair, cz_separation *separation)
{
    cz_vec3 half = pair->a->half;
    cz_vec3 point = pair->offset;
    cz_lanes radii = {half.x, half.y, half.z, half.z};
    double least = cz_lanes_least(radii);
    cz_lanes excess = (radii - least) * (radii + least);
    cz_lanes sizes = cz_lanes_max(cz_lanes_abs((cz_lanes){point.x, point.y, point.z, point.z}),
                                  cz_lanes_all(OFF_PLANE * pair->accuracy));
    double root = cz_lanes_greatest(radii * sizes - excess);
    for (int step = 0; step < MAX_STEPS; step++) {
        cz_lanes inverse = 1 / (excess + root);
        cz_lanes outwards = sizes * inverse;
        cz_lanes unit = radii * outwards;
        cz_lanes squares = unit * unit;
        cz_lanes slopes = squares * inverse;
        double squared = squares[0] + squares[1] + squares[2];
        if (squared - 1 <= 2 * SETTLED) {
            cz_vec3 normal = cz_unit((cz_vec3){copysign(outwards[0], point.x), copysign(outwards[1], point.y),
                                               copysign(outwards[2], point.z)});
            separation->normal = normal;
            separation->on_a = cz_ellipsoid_core_point(pair->a, normal);
            cz_vec3 between = cz_sub(point, separation->on_a);
            separation->gap = cz_dot(between, normal);
            return cz_length(cz_cross(between, normal)) <= pair->accuracy;
        }
        root += (sqrt(squared) - 1) * squared / (slopes[0] + slopes[1] + slopes[2]);
    }
    return false;
}
