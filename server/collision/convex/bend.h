/* How the cores curve at a patch, and which directions that clears of any lesser depth. */
#ifndef CZ_COLLISION_CONVEX_BEND_H
#define CZ_COLLISION_CONVEX_BEND_H

#include "server/collision/convex/patch.h"

/* Keeps the squares of what is cleared finite. */
#define CZ_MAX_CLEAR 1e9

/* One core's curvature: a circle or an ellipsoid is a ball stretched by S, with support value |S n|. */
typedef struct cz_bend {
    double height;     /* |S n| */
    double reach;      /* the greatest stretch */
    double vv, vu, uu; /* the second derivatives, times `height` */
} cz_bend;

/* The weight of a cone's rim in the witness. */
CZ_INLINE double cz_rim_weight(const cz_patch *at, bool on_b)
{
    double other = at->ridge_count && at->ridges[0].on_b == on_b ? cz_clamp(at->ridges[0].weight, 0, 1) : 0;
    return cz_base_element(at, on_b) == 0 ? 1 - other : other;
}

CZ_INLINE cz_vec3 cz_patch_stretched(const cz_patch *at, bool on_b, cz_vec3 direction)
{
    cz_vec3 radii = on_b ? at->pair->b->half : at->pair->a->half;
    direction = on_b ? cz_unrotate(&at->pair->rotation, direction) : direction;
    return (cz_vec3){radii.x * direction.x, radii.y * direction.y, radii.z * direction.z};
}

CZ_INLINE cz_bend cz_ellipsoid_bend(const cz_patch *at, bool on_b)
{
    cz_vec3 radii = on_b ? at->pair->b->half : at->pair->a->half;
    cz_vec3 normal = cz_patch_stretched(at, on_b, at->normal);
    cz_vec3 v = cz_cross(cz_patch_stretched(at, on_b, at->v), normal);
    cz_vec3 u = cz_cross(cz_patch_stretched(at, on_b, at->u), normal);
    double inverse = 1 / cz_dot(normal, normal);
    return (cz_bend){cz_length(normal), cz_greater(radii.x, cz_greater(radii.y, radii.z)),
                     cz_dot(v, v) * inverse, cz_dot(v, u) * inverse, cz_dot(u, u) * inverse};
}

CZ_INLINE cz_bend cz_bend_of(const cz_patch *at, bool on_b)
{
    const cz_convex *shape = on_b ? at->pair->b : at->pair->a;
    if (!cz_core_is_curved(shape)) {
        return (cz_bend){.height = 1, .reach = 1};
    }
    if (shape->core == CZ_CORE_ELLIPSOID) {
        return cz_ellipsoid_bend(at, on_b);
    }
    /* A circle bends only along its tangent, which is square to both its axis and the normal. */
    const cz_vec3 *row = at->pair->rotation.row;
    cz_vec3 axis = {row[0].z, row[1].z, row[2].z};
    double along_v = on_b ? cz_dot(axis, at->u) : at->u.z;
    double along_u = on_b ? -cz_dot(axis, at->v) : -at->v.z;
    double squared = along_v * along_v + along_u * along_u + CZ_NO_LENGTH;
    double radius = shape->half.x;
    double factor = radius * radius * (shape->core == CZ_CORE_CONE ? cz_rim_weight(at, on_b) : 1) / squared;
    return (cz_bend){radius * sqrt(squared), radius, along_v * along_v * factor, along_v * along_u * factor,
                     along_u * along_u * factor};
}

/* The depth that the bends work against: an ellipsoid's bend is that of the whole body, not of its core. */
CZ_INLINE double cz_bent_depth(const cz_patch *at)
{
    const cz_convex *a = at->pair->a;
    const cz_convex *b = at->pair->b;
    return cz_dot(at->base.point, at->normal) + (a->core == CZ_CORE_ELLIPSOID ? a->rounding : 0) +
           (b->core == CZ_CORE_ELLIPSOID ? b->rounding : 0);
}

/* At an angle t from the normal, with tangent part x, the witness alone reaches depth * cos t. The ends of
 * a ridge add at least m |x.v|, where m is the nearer one's distance, and a bend adds at least its quadratic
 * form over twice the greatest |S n| there. Tries twelve angles for the widest at which these make up the
 * loss, and returns the tangent of half of it. */
CZ_INLINE double cz_clear_on_curve(const cz_patch *at)
{
    static const cz_lanes tangents[3] = {
        {0.01, 0.04, 0.09, 0.15}, {0.24, 0.33, 0.45, 0.62}, {0.8, 1.2, 2, 5}};
    cz_bend bends[2] = {cz_bend_of(at, false), cz_bend_of(at, true)};
    double shares[2] = {0.5, 0.5};
    double ends = 0;
    if (at->ridge_count) {
        const cz_ridge *line = &at->ridges[0];
        ends = cz_lesser(line->weight, 1 - line->weight);
        if ((line->on_b ? at->pair->b : at->pair->a)->core == CZ_CORE_CONE) {
            /* A cone's rim cannot give its all to both terms. */
            shares[line->on_b] *= 0.75;
            ends = cz_lesser(ends, 0.25 * cz_rim_weight(at, line->on_b));
        }
        ends *= cz_dot(line->edge, at->v);
    }
    unsigned holds = 0;
    for (int i = 0; i < 3; i++) {
        cz_lanes secants = 1 + tangents[i] * tangents[i]; /* squared */
        cz_lanes sines = {1, 1, 1, 1};                    /* the greatest up to each angle */
        if (i < 2) {
            sines = 2 * tangents[i] / secants;
        }
        cz_lanes a = cz_lanes_min(bends[0].height + bends[0].reach * sines, cz_lanes_all(bends[0].reach));
        cz_lanes b = cz_lanes_min(bends[1].height + bends[1].reach * sines, cz_lanes_all(bends[1].reach));
        /* The form is multiplied through by a and b. */
        cz_lanes of_a = b * shares[0];
        cz_lanes of_b = a * shares[1];
        cz_lanes loss = -cz_bent_depth(at) * (0.5 * secants);
        cz_lanes uu = a * b * loss + of_a * bends[0].uu + of_b * bends[1].uu;
        cz_lanes vv = a * b * (loss + ends * (1 / sines)) + of_a * bends[0].vv + of_b * bends[1].vv;
        cz_lanes vu = of_a * bends[0].vu + of_b * bends[1].vu;
        holds |= (cz_lanes_above(uu, cz_lanes_all(0)) & cz_lanes_above(uu * vv, vu * vu)) << CZ_LANES * i;
    }
    int widest = 31 - __builtin_clz(holds | 1);
    return (holds != 0) * tangents[widest / CZ_LANES][widest % CZ_LANES];
}

/* A flat disc about the witness reaches the depth up to an angle whose half has this tangent. */
CZ_INLINE double cz_clear_of_disc(double radius, double depth)
{
    return cz_clamp(radius * (1 / depth), 0, CZ_MAX_CLEAR);
}

/* The radius of the widest such disc in the facet: a face of a box, a triangle or a parallelogram. */
CZ_INLINE double cz_room_on_facet(const cz_patch *at, const cz_separation *found)
{
    const cz_ridge *lines = at->ridges;
    bool on_b = lines[0].on_b;
    bool shared = on_b == lines[1].on_b;
    const cz_convex *shape = on_b ? at->pair->b : at->pair->a;
    uint32_t axes =
        (lines[0].element ^ cz_base_element(at, on_b)) | (lines[1].element ^ cz_base_element(at, on_b));
    if (shared & (shape->core == CZ_CORE_BOX) & (axes != 7)) {
        cz_vec3 point = found->on_a;
        if (on_b) {
            point = cz_unrotate(&at->pair->rotation,
                                cz_sub(cz_add_scaled(point, at->normal, found->gap), at->pair->offset));
        }
        static const cz_lanes left_out[8] = {[3] = {0, 0, INFINITY, INFINITY},
                                             [5] = {0, INFINITY, 0, INFINITY},
                                             [6] = {INFINITY, 0, 0, INFINITY}};
        cz_vec3 half = shape->half;
        return cz_lanes_least(cz_lanes_of(half.x, half.y, half.z, 0) -
                              cz_lanes_abs(cz_lanes_of(point.x, point.y, point.z, 0)) + left_out[axes]);
    }
    /* Each side's distance is the area, times a weight, over the side's length. */
    double first = lines[0].weight;
    double second = lines[1].weight;
    cz_vec3 third = cz_sub(lines[0].edge, lines[1].edge);
    cz_lanes weights = cz_lanes_of(cz_lesser(first, 1 - first), cz_lesser(second, 1 - second),
                                   shared ? 1 - first - second : INFINITY, INFINITY);
    cz_lanes lengths = cz_lanes_sqrt(cz_lanes_of(
        cz_dot(lines[1].edge, lines[1].edge), cz_dot(lines[0].edge, lines[0].edge), cz_dot(third, third), 1));
    return fabs(cz_dot(cz_cross(lines[0].edge, lines[1].edge), at->normal)) *
           cz_lanes_least(weights * (1 / lengths));
}

CZ_INLINE double cz_clear_of(const cz_patch *at, const cz_separation *found)
{
    if (found->gap >= 0) {
        return 0;
    }
    return at->ridge_count < 2 ? cz_clear_on_curve(at)
                               : cz_clear_of_disc(cz_room_on_facet(at, found), -found->gap);
}

#endif
