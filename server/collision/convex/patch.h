/* Where two cores touch: an element of each, and up to two more. The difference's support value is the
 * greatest of a smooth function for each two elements. Each further element that shares the top is a *ridge*,
 * to which the normal must stay square: two ridges fix the normal, and fewer leave it free to turn. */
#ifndef CZ_COLLISION_CONVEX_PATCH_H
#define CZ_COLLISION_CONVEX_PATCH_H

#include "server/collision/convex/pair.h"

#define CZ_MAX_TURN 0.5 /* radians a step */

/* The squared sine below which two ridges fix no normal. */
#define CZ_PARALLEL 1e-12

/* The squared cosine below which a facet is seen too nearly edge on to give weights. */
#define CZ_FACING 0.25

typedef struct cz_ridge {
    bool on_b;
    uint32_t element;
    cz_vec3 edge;  /* from the base to that element, in the difference */
    double weight; /* the witness is the base plus the weighted edges */
} cz_ridge;

typedef struct cz_patch {
    const cz_convex_pair *pair;
    cz_vec3 normal;
    cz_vec3 direction; /* the normal before it was scaled, which is ready sooner */
    cz_vertex base;
    int ridge_count;
    cz_ridge ridges[2];
    cz_vec3 v, u; /* with fewer than two ridges: unit tangents, v along the ridge */

} cz_patch;

CZ_INLINE uint32_t cz_base_element(const cz_patch *at, bool on_b)
{
    return on_b ? at->base.element_b : at->base.element_a;
}

/* False if there would be three. */
CZ_INLINE bool cz_add_ridge(cz_patch *at, bool on_b, uint32_t element)
{
    bool known = element == cz_base_element(at, on_b);
    for (int i = 0; i < at->ridge_count; i++) {
        known |= at->ridges[i].on_b == on_b && at->ridges[i].element == element;
    }
    if (known || at->ridge_count == 2) {
        return known;
    }
    at->ridges[at->ridge_count++] = (cz_ridge){.on_b = on_b, .element = element};
    return true;
}

/* From the centre of the base's element to that of the ridge's, in their core's frame. */
CZ_INLINE cz_vec3 cz_ridge_axis(const cz_patch *at, const cz_ridge *line)
{
    const cz_convex *shape = line->on_b ? at->pair->b : at->pair->a;
    return cz_sub(cz_element_centre(shape, line->element),
                  cz_element_centre(shape, cz_base_element(at, line->on_b)));
}

/* Only a cone's ridge leans from its axis: by the rim's offset, one way or the other. */
CZ_INLINE void cz_place_ridge(const cz_patch *at, cz_ridge *line, cz_vec3 rim_a, cz_vec3 rim_b)
{
    const cz_convex *shape = line->on_b ? at->pair->b : at->pair->a;
    double widening =
        cz_rim_radius(shape, line->element) - cz_rim_radius(shape, cz_base_element(at, line->on_b));
    cz_vec3 axis = cz_ridge_axis(at, line);
    line->edge = line->on_b ? cz_neg(cz_add_scaled(cz_rotate(&at->pair->rotation, axis), rim_b, widening))
                            : cz_add_scaled(axis, rim_a, widening);
}

/* From an element's centre to its farthest point along the direction: `rim`, times what this returns. */
CZ_INLINE double cz_find_rim(const cz_convex *shape, uint32_t element, cz_vec3 direction, cz_vec3 *rim)
{
    if (shape->core == CZ_CORE_ELLIPSOID) {
        *rim = cz_ellipsoid_core_point(shape, direction);
        return 1;
    }
    *rim = cz_rim_point(1, 0, direction);
    return cz_rim_radius(shape, element);
}

CZ_INLINE void cz_patch_place(cz_patch *at)
{
    const cz_convex_pair *pair = at->pair;
    cz_vec3 on_a = cz_element_centre(pair->a, at->base.element_a);
    cz_vec3 on_b = cz_pair_from_b(pair, cz_element_centre(pair->b, at->base.element_b));
    cz_vec3 rim_a = {0, 0, 0};
    cz_vec3 rim_b = {0, 0, 0};
    if (cz_core_is_curved(pair->a)) {
        double radius = cz_find_rim(pair->a, at->base.element_a, at->direction, &rim_a);
        on_a = cz_add_scaled(on_a, rim_a, radius);
    }
    if (cz_core_is_curved(pair->b)) {
        double radius =
            cz_find_rim(pair->b, at->base.element_b, cz_pair_towards_a(pair, at->direction), &rim_b);
        rim_b = cz_rotate(&pair->rotation, rim_b);
        on_b = cz_add_scaled(on_b, rim_b, radius);
    }
    at->base.on_a = on_a;
    at->base.point = cz_sub(on_a, on_b);
    if (at->ridge_count > 0) {
        cz_place_ridge(at, &at->ridges[0], rim_a, rim_b);
    }
    if (at->ridge_count > 1) {
        cz_place_ridge(at, &at->ridges[1], rim_a, rim_b);
    }
}

/* Sets the weights of two ridges. False unless the normal is that of their facet. */
CZ_INLINE bool cz_weigh_on_facet(cz_patch *at, double accuracy)
{
    cz_vec3 first = at->ridges[0].edge;
    cz_vec3 second = at->ridges[1].edge;
    cz_vec3 area = cz_cross(first, second);
    double squared = cz_dot(area, area);
    /* A ridge shorter than the accuracy is level to any normal, even one that sees the facet edge on. */
    double facing = cz_dot(area, at->normal);
    if (!(squared > CZ_PARALLEL * cz_dot(first, first) * cz_dot(second, second) &&
          fabs(cz_dot(first, at->normal)) + fabs(cz_dot(second, at->normal)) <= accuracy &&
          facing * facing >= CZ_FACING * squared)) {
        return false;
    }
    cz_vec3 turned = cz_scale(cz_cross(at->base.point, at->normal), 1 / facing);
    at->ridges[0].weight = cz_dot(turned, second);
    at->ridges[1].weight = -cz_dot(turned, first);
    return true;
}

/* How far the witness is from the normal's line along each tangent, and the turn that a ridge asks for. */
typedef struct cz_patch_miss {
    double v, u, sum, along_v;
} cz_patch_miss;

/* Sets the tangents, and the weight of the ridge if there is one. */
CZ_INLINE cz_patch_miss cz_weigh_on_curve(cz_patch *at)
{
    cz_vec3 point = at->base.point;
    double along_v = 0;
    double off_v;
    if (at->ridge_count) {
        cz_ridge *line = &at->ridges[0];
        cz_vec3 across = cz_cross(at->normal, line->edge);
        double inverse = cz_inverse_root(cz_dot(across, across) + CZ_NO_LENGTH);
        at->u = cz_scale(across, inverse);
        at->v = cz_cross(at->u, at->normal);
        off_v = cz_dot(line->edge, at->normal);
        along_v = -off_v * inverse;
        line->weight = -cz_dot(point, at->v) * inverse;
    } else {
        at->v = cz_perpendicular(at->normal);
        at->u = cz_cross(at->normal, at->v);
        off_v = cz_dot(point, at->v);
    }
    double off_u = cz_dot(point, at->u);
    return (cz_patch_miss){off_v, off_u, fabs(off_v) + fabs(off_u), along_v};
}

#endif
