/* The normal of a patch with a ridge or two, in closed form or nearly. It is only a guess, which the caller
 * checks. */
#ifndef CZ_COLLISION_CONVEX_AIM_H
#define CZ_COLLISION_CONVEX_AIM_H

#include "server/collision/convex/patch.h"

/* A turn below this many radians leaves an error of about its square, which is within the accuracy. */
#define CZ_LAST_AIM 2e-4
#define CZ_MAX_AIMS 5

/* A ridge holds the unit normal to a circle: normal . axis = rise. */
typedef struct cz_circle {
    cz_vec3 axis;
    double rise;
} cz_circle;

CZ_INLINE cz_circle cz_circle_of(const cz_patch *at, const cz_ridge *line)
{
    const cz_convex *shape = line->on_b ? at->pair->b : at->pair->a;
    cz_vec3 axis = cz_ridge_axis(at, line);
    double rise = shape->side_rise * axis.z;
    if (line->on_b) {
        return (cz_circle){cz_rotate(&at->pair->rotation, axis), -rise};
    }
    return (cz_circle){axis, rise};
}

/* Where two circles meet. */
CZ_INLINE bool cz_aim_at_facet(cz_patch *at)
{
    cz_circle first = cz_circle_of(at, &at->ridges[0]);
    cz_circle second = cz_circle_of(at, &at->ridges[1]);
    cz_vec3 across = cz_cross(first.axis, second.axis);
    double squared = cz_dot(across, across);
    if (!(squared >
          CZ_PARALLEL * cz_dot(first.axis, first.axis) * cz_dot(second.axis, second.axis) + CZ_NO_LENGTH)) {
        return false;
    }
    double side = copysign(1, cz_dot(across, at->normal));
    if (first.rise == 0 && second.rise == 0) {
        at->direction = cz_scale(across, side);
        at->normal = cz_scale(at->direction, cz_inverse_root(squared));
        return true;
    }
    cz_vec3 lean = cz_sub(cz_scale(second.axis, first.rise), cz_scale(first.axis, second.rise));
    double rest = squared - cz_dot(lean, lean);
    if (rest > 0) {
        at->direction = cz_add_scaled(cz_cross(lean, across), across, side * sqrt(rest));
        at->normal = cz_scale(at->direction, 1 / squared);
    }
    return rest > 0;
}

/* Two numbers that turn together, as a vector's parts along a radius of a circle and along its tangent. */
typedef struct cz_phasor {
    double out, along;
} cz_phasor;

CZ_INLINE cz_phasor cz_phasor_turned(cz_phasor from, double cosine, double sine)
{
    return (cz_phasor){from.out * cosine + from.along * sine, from.along * cosine - from.out * sine};
}

/* The turn about a circle at which centre . n + radius sqrt(1 - (axis . n)^2) is least, by Newton's method.
 * `level` is the part of axis . n that the turn leaves alone. */
CZ_INLINE cz_phasor cz_turn_to_rim(cz_phasor centre, cz_phasor axis, double level, double radius)
{
    cz_phasor turn = {1, 0};
    for (int step = 0; step < CZ_MAX_AIMS; step++) {
        double tilt = level + axis.out;
        double squared = 1 - tilt * tilt;
        double cubed = squared * sqrt(cz_greater(squared, 0));
        double pull = tilt * axis.along;
        double slope = centre.along * cubed - radius * pull * squared;
        double curve = centre.out * cubed +
                       radius * ((axis.along * axis.along - tilt * axis.out) * squared + pull * pull);
        double angle = slope / curve;
        if (!(curve < 0 && fabs(angle) < CZ_MAX_TURN)) {
            break;
        }
        double twice = angle * angle;
        double cosine = 1 - twice * (0.5 - twice * (1.0 / 24));
        double sine = angle - angle * twice * (1.0 / 6);
        turn = cz_phasor_turned(turn, cosine, -sine);
        if (fabs(angle) < CZ_LAST_AIM) {
            break;
        }
        centre = cz_phasor_turned(centre, cosine, sine);
        axis = cz_phasor_turned(axis, cosine, sine);
    }
    return turn;
}

/* On one circle the ridge acts as a point on its own axis, and the other core as a point or a rim. */
CZ_INLINE bool cz_aim_along_ridge(cz_patch *at)
{
    const cz_convex_pair *pair = at->pair;
    bool on_b = at->ridges[0].on_b;
    cz_circle path = cz_circle_of(at, &at->ridges[0]);
    double inverse = 1 / (cz_dot(path.axis, path.axis) + CZ_NO_LENGTH);
    cz_vec3 middle = cz_scale(path.axis, path.rise * inverse);
    double spread = 1 - path.rise * path.rise * inverse;
    cz_vec3 centre = cz_sub(cz_element_centre(pair->a, at->base.element_a),
                            cz_pair_from_b(pair, cz_element_centre(pair->b, at->base.element_b)));
    double radius = cz_rim_radius(on_b ? pair->a : pair->b, cz_base_element(at, !on_b));
    cz_vec3 from = radius > 0 ? at->normal : cz_neg(centre);
    cz_vec3 along = cz_cross(path.axis, from);
    double squared = cz_dot(along, along);
    if (!(squared > CZ_PARALLEL * cz_dot(from, from) * cz_dot(path.axis, path.axis) + CZ_NO_LENGTH &&
          spread > 0)) {
        return false;
    }
    double scale = sqrt(spread * (1 / squared));
    along = cz_scale(along, scale);
    cz_vec3 out = cz_scale(cz_cross(along, path.axis), sqrt(inverse));
    if (radius > 0) {
        const cz_vec3 *row = pair->rotation.row;
        cz_vec3 axis = on_b ? (cz_vec3){0, 0, 1} : (cz_vec3){row[0].z, row[1].z, row[2].z};
        cz_phasor turn =
            cz_turn_to_rim((cz_phasor){cz_dot(centre, out), cz_dot(centre, along)},
                           (cz_phasor){cz_dot(axis, out), cz_dot(axis, along)}, cz_dot(axis, middle), radius);
        out = cz_add_scaled(cz_scale(out, turn.out), along, turn.along);
    }
    at->direction = cz_add(middle, out);
    at->normal = cz_scale(at->direction, cz_inverse_root(cz_dot(at->direction, at->direction)));
    return true;
}

/* False, with the normal as it was, if the ridges have no aim. */
CZ_INLINE bool cz_aim(cz_patch *at)
{
    const cz_convex_pair *pair = at->pair;
    if (at->ridge_count == 2) {
        return cz_aim_at_facet(at);
    }
    return at->ridge_count == 1 &&
           (pair->a->core != CZ_CORE_ELLIPSOID) & (pair->b->core != CZ_CORE_ELLIPSOID) &&
           cz_aim_along_ridge(at);
}

#endif
