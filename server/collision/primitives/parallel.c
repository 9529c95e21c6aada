/* Solids of revolution with parallel axes. Their difference is one too, so the depth lies in the plane of the
 * two axes, where it is a polygon. On a common axis every direction around it ties, and EPA would need
 * thousands of faces to show that none is better. */
#include "server/collision/convex/simplex.h"
#include "server/collision/primitives/closed_forms.h"

/* Each end of a against each end of b, on both sides of the axes. */
#define CORNERS 8

/* The outward normal of a cone's side, towards `radial`. `up` is the sign of z at its apex. */
static cz_vec3 slant(const cz_convex *cone, cz_vec3 radial, double up)
{
    return cz_unit((cz_vec3){2 * cone->half.z * radial.x, 2 * cone->half.z * radial.y, up * cone->half.x});
}

static void try_normal(const cz_convex_pair *pair, cz_vec3 normal, cz_separation *best)
{
    cz_vertex support;
    cz_pair_support(pair, normal, &support);
    if (-cz_dot(normal, support.point) > best->gap) {
        cz_separation_set(best, normal, &support);
    }
}

/* The polygon's edge with that normal must hold the foot of the origin. */
static bool find_witness(const cz_convex_pair *pair, cz_vec3 radial, cz_separation *separation)
{
    cz_vec3 normal = separation->normal;
    cz_vec3 tangent = cz_cross(normal, (cz_vec3){-radial.y, radial.x, 0});
    cz_simplex edge = {.count = 2};
    double ends[2] = {INFINITY, INFINITY};
    for (uint32_t i = 0; i < CORNERS; i++) {
        cz_vertex corner = {.element_a = i & 1, .element_b = i >> 1 & 1};
        cz_pair_place(pair, i >> 2 ? cz_neg(radial) : radial, &corner);
        corner.point = cz_add_scaled(corner.point, normal, separation->gap);
        for (int end = 0; end < 2 && cz_dot(corner.point, normal) >= -pair->accuracy; end++) {
            double along = (end ? -1 : 1) * cz_dot(corner.point, tangent);
            if (along < ends[end]) {
                ends[end] = along;
                edge.vertices[end] = corner;
            }
        }
    }
    if (ends[0] == INFINITY || cz_length(cz_simplex_reduce(&edge)) > pair->accuracy) {
        return false;
    }
    separation->on_a = cz_simplex_on_a(&edge);
    return true;
}

bool cz_separate_parallel(const cz_convex_pair *pair, cz_separation *separation)
{
    cz_vec3 radial = {pair->offset.x, pair->offset.y, 0};
    radial = cz_dot(radial, radial) > CZ_NO_LENGTH ? cz_unit(radial) : (cz_vec3){1, 0, 0};
    separation->gap = -INFINITY;
    try_normal(pair, (cz_vec3){0, 0, 1}, separation);
    try_normal(pair, (cz_vec3){0, 0, -1}, separation);
    try_normal(pair, radial, separation);
    if (pair->a->core == CZ_CORE_CONE) {
        try_normal(pair, slant(pair->a, radial, 1), separation);
    }
    if (pair->b->core == CZ_CORE_CONE) {
        try_normal(pair, slant(pair->b, radial, -copysign(1, pair->rotation.row[2].z)), separation);
    }
    return separation->gap > pair->limit || find_witness(pair, radial, separation);
}
