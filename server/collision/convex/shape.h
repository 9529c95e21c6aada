/* A convex shape: a core, and a ball that is swept over it. */
#ifndef CZ_COLLISION_CONVEX_SHAPE_H
#define CZ_COLLISION_CONVEX_SHAPE_H

#include "server/collision/convex/hull.h"
#include "server/collision/geometry.h"

/* A pair is worked out in the frame of the body whose core comes later here. */
typedef enum cz_core {
    CZ_CORE_POINT,
    CZ_CORE_SEGMENT,
    CZ_CORE_ELLIPSOID, /* what is left of one when the largest ball that rolls freely inside it is taken off
                        */
    CZ_CORE_CONE,
    CZ_CORE_CYLINDER,
    CZ_CORE_BOX,
    CZ_CORE_HULL,
    CZ_CORE_PLANE
} cz_core;

typedef struct cz_convex {
    cz_core core;
    bool curved;          /* a cylinder, cone or ellipsoid, which has the looser tolerance */
    cz_vec3 half;         /* half the extents; an ellipsoid's radii */
    double rounding;      /* the ball's radius */
    double diameter;      /* zero for a plane, so that the other body sets a pair's tolerance */
    cz_vec3 centre;       /* where the core's origin lies in the body's frame; zero but for a hull */
    double centre_extent; /* its largest coordinate */

    double side_rise; /* of a cone: the part of its side's normal that lies along its axis */

    cz_vec3 inner_centre; /* of a ball within the core */
    double inner_radius;

    /* A core is the hull of its *elements*, each a point, a circle or an ellipsoid's smooth core. They are
     * numbered: a hull's vertices; a box's corners, with a bit for each positive coordinate; the lower and
     * the upper end of a segment, cylinder or cone. */
    uint32_t element_count;
    cz_vec3 element_centres[8]; /* of any core but a hull */
    double rim_radii[2];        /* of a cylinder's or cone's elements; else zero */
    cz_hull hull;
} cz_convex;

/* Fills a zeroed shape from a valid definition. False when memory has run out; free it in either case. */
bool cz_convex_build(cz_convex *shape, const cz_shape_def *def);

void cz_convex_free(cz_convex *shape);

void cz_convex_solid(const cz_convex *shape, cz_solid *solid);

CZ_INLINE bool cz_core_is_curved(const cz_convex *shape)
{
    return shape->core >= CZ_CORE_ELLIPSOID && shape->core <= CZ_CORE_CYLINDER;
}

CZ_INLINE uint32_t cz_positive_bit(double value)
{
    return !signbit(value);
}

CZ_INLINE double cz_signed_by_bit(double half, uint32_t bits)
{
    return half * (double)((int)(bits & 1) * 2 - 1);
}

/* The point of a circle about the z axis that is farthest along `direction`; its centre if all tie. */
CZ_INLINE cz_vec3 cz_rim_point(double radius, double height, cz_vec3 direction)
{
    double scale =
        radius * cz_inverse_root(direction.x * direction.x + direction.y * direction.y + CZ_NO_LENGTH);
    return (cz_vec3){direction.x * scale, direction.y * scale, height};
}

CZ_INLINE cz_vec3 cz_ellipsoid_core_point(const cz_convex *shape, cz_vec3 direction)
{
    cz_vec3 radii = shape->half;
    cz_vec3 ball = cz_unit((cz_vec3){radii.x * direction.x, radii.y * direction.y, radii.z * direction.z});
    cz_vec3 surface = {radii.x * ball.x, radii.y * ball.y, radii.z * ball.z};
    return cz_add_scaled(surface, direction, -shape->rounding / cz_length(direction));
}

CZ_INLINE cz_vec3 cz_element_centre(const cz_convex *shape, uint32_t element)
{
    return (shape->core == CZ_CORE_HULL ? shape->hull.vertices : shape->element_centres)[element];
}

CZ_INLINE double cz_rim_radius(const cz_convex *shape, uint32_t element)
{
    return shape->rim_radii[element & 1];
}

/* The point of one element that is farthest along `direction`, which is not zero. */
CZ_INLINE cz_vec3 cz_element_point(const cz_convex *shape, uint32_t element, cz_vec3 direction)
{
    if (!cz_core_is_curved(shape)) {
        return cz_element_centre(shape, element);
    }
    if (shape->core == CZ_CORE_ELLIPSOID) {
        return cz_ellipsoid_core_point(shape, direction);
    }
    return cz_rim_point(cz_rim_radius(shape, element), shape->element_centres[element].z, direction);
}

/* The support function: the point of the core that is farthest along `direction`, which is not zero. */
CZ_INLINE cz_vec3 cz_core_support(const cz_convex *shape, cz_vec3 direction, uint32_t *element)
{
    cz_vec3 half = shape->half;
    switch (shape->core) {
    case CZ_CORE_HULL:
        *element = cz_hull_support(&shape->hull, direction);
        return shape->hull.vertices[*element];
    case CZ_CORE_BOX:
        *element = cz_positive_bit(direction.x) + 2 * cz_positive_bit(direction.y) +
                   4 * cz_positive_bit(direction.z);
        return (cz_vec3){copysign(half.x, direction.x), copysign(half.y, direction.y),
                         copysign(half.z, direction.z)};
    case CZ_CORE_CYLINDER:
        *element = cz_positive_bit(direction.z);
        return cz_rim_point(half.x, copysign(half.z, direction.z), direction);
    case CZ_CORE_CONE: {
        double outwards = half.x * sqrt(direction.x * direction.x + direction.y * direction.y + CZ_NO_LENGTH);
        *element = 2 * half.z * direction.z > outwards;
        return cz_rim_point(half.x * (1 - *element), cz_signed_by_bit(half.z, *element), direction);
    }
    case CZ_CORE_ELLIPSOID:
        *element = 0;
        return cz_ellipsoid_core_point(shape, direction);
    default:
        *element = (shape->core == CZ_CORE_SEGMENT) & cz_positive_bit(direction.z);
        return (cz_vec3){0, 0, copysign(half.z, direction.z)};
    }
}

/* How far the core reaches along a unit vector. This is quicker than finding the point. */
CZ_INLINE double cz_core_reach(const cz_convex *shape, cz_vec3 unit)
{
    if (shape->core == CZ_CORE_HULL) {
        return cz_hull_reach(&shape->hull, unit);
    }
    if (shape->core == CZ_CORE_ELLIPSOID) {
        cz_vec3 radii = shape->half;
        return cz_length((cz_vec3){radii.x * unit.x, radii.y * unit.y, radii.z * unit.z}) - shape->rounding;
    }
    /* One formula serves the rest, since a branch on the core would be hard to predict. */
    cz_vec3 corner = shape->element_centres[7];
    double outwards = sqrt(unit.x * unit.x + unit.y * unit.y);
    double upwards = corner.z * unit.z;
    return corner.x * fabs(unit.x) + corner.y * fabs(unit.y) +
           cz_greater(shape->rim_radii[0] * outwards - upwards, shape->rim_radii[1] * outwards + upwards);
}

#endif
