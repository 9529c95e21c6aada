/* The inside of a deformed geometry, and what the geometry and pair tables call for it. */
#ifndef CZ_COLLISION_MESH_SOFT_H
#define CZ_COLLISION_MESH_SOFT_H

#include "server/collision/classes.h"
#include "server/collision/convex/queries.h"
#include "server/collision/mesh/mesh.h"
#include "server/collision/tree/finder.h"

/* Twice the loosest tolerance, as shares of the larger diameter and of the coordinates. */
#define CZ_DIAMETER_SLACK 2e-6
#define CZ_POSITION_SLACK (16 * DBL_EPSILON)

/* Only the finder depends on the vertices that it has had before, and no answer depends on the finder. */
typedef struct cz_soft {
    const cz_mesh *rest;
    cz_mesh view;     /* its present triangles, for the rigid routines */
    cz_indices twins; /* 2 for each vertex that is at another's place at rest, if it has an inside */
    cz_vec3 *vertices, *earlier;
    bool has_earlier, sweeps;
    cz_indices used; /* the vertices that triangles have */

    cz_vec3 centre;      /* of the box around the present triangles. Floats are about this point */
    double extent;       /* no present corner is farther from the centre */
    double swept_extent; /* nor any that the finder's boxes cover */
    cz_quad *points, *earlier_points; /* the vertices in floats; the earlier ones only if it sweeps */
    cz_finder finder;                 /* its boxes have the thickness, and are rounded outwards */
    uint64_t refits;
} cz_soft;

CZ_INLINE cz_tri cz_soft_corners(const cz_soft *soft, const cz_vec3 *vertices, uint32_t index)
{
    const uint32_t *corners = soft->rest->triangles[index].corners;
    return (cz_tri){{vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]}};
}

CZ_INLINE cz_tri cz_soft_triangle(const cz_soft *soft, uint32_t index)
{
    return cz_soft_corners(soft, soft->vertices, index);
}

CZ_INLINE double cz_soft_diameter(const cz_soft *soft)
{
    return 2 * (soft->extent + soft->rest->radius);
}

CZ_INLINE cz_vec3 cz_vec3_least(cz_vec3 a, cz_vec3 b)
{
    return (cz_vec3){cz_lesser(a.x, b.x), cz_lesser(a.y, b.y), cz_lesser(a.z, b.z)};
}

CZ_INLINE cz_vec3 cz_vec3_greatest(cz_vec3 a, cz_vec3 b)
{
    return (cz_vec3){cz_greater(a.x, b.x), cz_greater(a.y, b.y), cz_greater(a.z, b.z)};
}

CZ_INLINE cz_vec3 cz_tri_low_corner(const cz_tri *tri)
{
    return cz_vec3_least(cz_vec3_least(tri->at[0], tri->at[1]), tri->at[2]);
}

CZ_INLINE cz_vec3 cz_tri_high_corner(const cz_tri *tri)
{
    return cz_vec3_greatest(cz_vec3_greatest(tri->at[0], tri->at[1]), tri->at[2]);
}

CZ_INLINE cz_vec3 cz_tri_middle(const cz_tri *tri)
{
    return cz_scale(cz_add(cz_add(tri->at[0], tri->at[1]), tri->at[2]), 1.0 / 3);
}

/* At shares of 0 and 1, bit for bit the ends. */
CZ_INLINE cz_tri cz_tri_between(const cz_tri *from, const cz_tri *to, double share)
{
    cz_tri tri = *to;
    for (int i = 0; share < 1 && i < 3; i++) {
        tri.at[i] = cz_add_scaled(from->at[i], cz_sub(to->at[i], from->at[i]), share);
    }
    return tri;
}

/* The mean of three values, one for each corner, as a point on or near the triangle weighs them. */
cz_vec3 cz_tri_blend(const cz_tri *tri, cz_vec3 point, const cz_tri *values);

CZ_INLINE cz_distance cz_distance_of_contact(const cz_contact *contact, uint32_t feature_a,
                                             uint32_t feature_b)
{
    return (cz_distance){.distance = contact->distance,
                         .tolerance = contact->tolerance,
                         .normal = cz_vec3_load(contact->normal),
                         .on_a = cz_vec3_load(contact->points[0].a),
                         .on_b = cz_vec3_load(contact->points[0].b),
                         .features = {feature_a, feature_b},
                         .converged = contact->converged};
}

/* A box of the body's frame, grown by `reach`, as its finder takes it. */
CZ_INLINE cz_span cz_soft_span(const cz_soft *soft, cz_vec3 low, cz_vec3 high, double reach)
{
    cz_span span = {cz_quad_of(cz_sub(low, soft->centre)), cz_quad_of(cz_sub(high, soft->centre))};
    cz_quad room = (float)reach + 2 * FLT_EPSILON * ((float)reach + cz_quad_max(span.high, -span.low));
    return (cz_span){span.low - room, span.high + room};
}

/* The pose `other` as the frame of `pose` sees it. */
cz_pose cz_pose_within(const cz_pose *pose, const cz_pose *other);

void cz_soft_free(cz_geometry *geometry);

cz_bounds_routine cz_soft_bounds;

/* The first geometry is deformed, and the second is a mesh, deformed or not. */
cz_sites_routine cz_soft_sites;
cz_distance_routine cz_soft_distance;

#endif
