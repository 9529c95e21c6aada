/* One triangle against another, a point, a ray or a convex shape. Any triangle will do, also one whose
 * corners lie on a line or coincide. A *radius* is that of a ball that is swept over it: half a mesh's
 * thickness. */
#ifndef CZ_COLLISION_MESH_TRIANGLE_H
#define CZ_COLLISION_MESH_TRIANGLE_H

#include "server/collision/convex/lanes.h"
#include "server/collision/dispatch.h"

typedef struct cz_tri {
    cz_vec3 at[3];
} cz_tri;

/* The promised accuracy of a distance, as a share of the larger diameter. */
#define CZ_TRI_TOLERANCE 1e-9

/* A triangle whose width is a smaller share of its length counts as its edges. */
#define CZ_TRI_LEAST_WIDTH 1e-13

/* A triangle as its longest edge, and the way from that edge to the third corner, which is square to it. */
typedef struct cz_tri_frame {
    cz_vec3 origin, along, across;
    double length2, width2; /* their squares; the second is zero for a triangle with no area */
    double foot;            /* where the way starts, as a share of the edge */
} cz_tri_frame;

CZ_INLINE cz_tri_frame cz_tri_frame_of(const cz_tri *tri)
{
    static const uint8_t after[4] = {1, 2, 0, 1};
    double squares[3];
    for (int i = 0; i < 3; i++) {
        cz_vec3 edge = cz_sub(tri->at[after[i]], tri->at[i]);
        squares[i] = cz_dot(edge, edge);
    }
    int first = squares[1] > squares[0];
    first = squares[2] > squares[first] ? 2 : first;
    cz_tri_frame frame = {.origin = tri->at[first], .length2 = squares[first]};
    frame.along = cz_sub(tri->at[after[first]], frame.origin);
    cz_vec3 side = cz_sub(tri->at[after[first + 1]], frame.origin);
    double inverse = 1 / (frame.length2 + CZ_NO_LENGTH);
    frame.foot = cz_dot(side, frame.along) * inverse;
    /* The second pass of Gram-Schmidt is for slivers. */
    side = cz_add_scaled(side, frame.along, -frame.foot);
    frame.across = cz_add_scaled(side, frame.along, -cz_dot(side, frame.along) * inverse);
    double width2 = cz_dot(frame.across, frame.across);
    bool wide = width2 > CZ_TRI_LEAST_WIDTH * CZ_TRI_LEAST_WIDTH * frame.length2 &&
                width2 * frame.length2 > CZ_NO_LENGTH;
    frame.width2 = wide ? width2 : 0;
    return frame;
}

/* Unit, and on the side from which the corners turn anticlockwise. Zero for a triangle with no area. */
CZ_INLINE cz_vec3 cz_tri_normal(const cz_tri *tri)
{
    cz_tri_frame frame = cz_tri_frame_of(tri);
    return frame.width2 > 0 ? cz_unit(cz_cross(frame.along, frame.across)) : (cz_vec3){0, 0, 0};
}

CZ_INLINE cz_tri cz_tri_moved(const cz_tri *tri, const cz_mat3 *rotation, cz_vec3 offset)
{
    return (cz_tri){{cz_add(cz_rotate(rotation, tri->at[0]), offset),
                     cz_add(cz_rotate(rotation, tri->at[1]), offset),
                     cz_add(cz_rotate(rotation, tri->at[2]), offset)}};
}

/* The least and the greatest of direction . x over the triangle. */
CZ_INLINE double cz_tri_low(const cz_tri *tri, cz_vec3 direction)
{
    return cz_lesser(cz_lesser(cz_dot(tri->at[0], direction), cz_dot(tri->at[1], direction)),
                     cz_dot(tri->at[2], direction));
}

CZ_INLINE double cz_tri_high(const cz_tri *tri, cz_vec3 direction)
{
    return -cz_tri_low(tri, cz_neg(direction));
}

/* Whether they share a point, exactly. */
bool cz_tris_overlap(const cz_tri *a, const cz_tri *b);

#define cz_tri_nearest CZ_VARIANT(cz_tri_nearest)
#define cz_tris_nearest CZ_VARIANT(cz_tris_nearest)

cz_vec3 cz_tri_nearest(const cz_tri *tri, cz_vec3 point);

/* The distance, and a nearest point on each. It is zero if they overlap, and the points then mean nothing. */
typedef double cz_tris_nearest_routine(const cz_tri *a, const cz_tri *b, cz_vec3 *on_a, cz_vec3 *on_b);
cz_tris_nearest_routine cz_tris_nearest_portable, cz_tris_nearest_avx2;

/* The same for triangles that are known to do no more than touch. */
cz_tris_nearest_routine cz_tris_touch_portable, cz_tris_touch_avx2;

/* For triangles that overlap: how far b must move along a unit vector to be clear, and where on a they last
 * touch. False if that is not found to this accuracy, as for slivers, or for a move within the plane of both.
 */
bool cz_tris_lift(const cz_tri *a, const cz_tri *b, cz_vec3 direction, double accuracy, double *lift,
                  cz_vec3 *on_a);

/* As cz_pair_contact for two convex bodies, but with the witness alone. */
bool cz_tris_contact(const cz_tri *a, double radius_a, const cz_tri *b, double radius_b, double margin,
                     cz_contact *contact);

/* As cz_pair_contact, with the triangle as the first body. The other is convex or a plane. */
bool cz_tri_contact(const cz_tri *tri, double radius, const cz_geometry *other, const cz_pose *pose,
                    double margin, cz_contact *contact);

/* How far along the ray's line it crosses the triangle, which may be behind its origin. No line slips between
 * triangles that share an edge or a corner. One in the triangle's plane does not cross it. */
bool cz_tri_crossing(const cz_tri *tri, const cz_ray *ray, double *travel);

/* The hit of such a crossing, with a normal that faces the ray. */
cz_hit cz_tri_hit(const cz_tri *tri, const cz_ray *ray, double travel);

/* As cz_geometry_ray, from either side. The hit's feature is left to the caller. */
bool cz_tri_ray(const cz_tri *tri, double radius, const cz_ray *ray, cz_hit *hit);

#endif
