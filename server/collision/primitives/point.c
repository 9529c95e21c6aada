/* A sphere's centre against the simple cores. */
#include "server/collision/primitives/closed_forms.h"

/* The signed distance and outward normal in a half-plane through the axis of a solid of revolution. */
typedef struct profile {
    double gap;
    double outwards, upwards;
} profile;

CZ_INLINE void from_nearest(cz_vec3 away, cz_vec3 otherwise, cz_separation *separation)
{
    double squared = cz_dot(away, away);
    separation->gap = sqrt(squared);
    separation->normal = squared > CZ_NO_LENGTH ? cz_scale(away, 1 / separation->gap) : otherwise;
}

CZ_INLINE void from_box(cz_vec3 half, cz_vec3 point, cz_separation *separation)
{
    cz_vec3 beyond = {fabs(point.x) - half.x, fabs(point.y) - half.y, fabs(point.z) - half.z};
    cz_vec3 away = {copysign(cz_greater(beyond.x, 0), point.x), copysign(cz_greater(beyond.y, 0), point.y),
                    copysign(cz_greater(beyond.z, 0), point.z)};
    if (cz_dot(away, away) > CZ_NO_LENGTH) {
        from_nearest(away, away, separation);
        return;
    }
    separation->gap = cz_greater(beyond.x, cz_greater(beyond.y, beyond.z));
    separation->normal = separation->gap == beyond.z   ? (cz_vec3){0, 0, copysign(1, point.z)}
                         : separation->gap == beyond.y ? (cz_vec3){0, copysign(1, point.y), 0}
                                                       : (cz_vec3){copysign(1, point.x), 0, 0};
}

/* Beyond a corner of the profile; `otherwise` if the point is the corner itself. */
CZ_INLINE profile from_corner(double outwards, double upwards, profile otherwise)
{
    double squared = outwards * outwards + upwards * upwards;
    double gap = sqrt(squared);
    return squared > CZ_NO_LENGTH ? (profile){gap, outwards / gap, upwards / gap} : otherwise;
}

CZ_INLINE profile cylinder_profile(cz_vec3 half, double radial, double height)
{
    profile side = {radial - half.x, 1, 0};
    profile cap = {fabs(height) - half.z, 0, copysign(1, height)};
    if (side.gap > 0 && cap.gap > 0) {
        return from_corner(side.gap, copysign(cap.gap, height), cap);
    }
    return side.gap > cap.gap ? side : cap;
}

CZ_INLINE profile cone_profile(cz_vec3 half, double radial, double height)
{
    double inverse_slant = 1 / sqrt(half.x * half.x + 4 * half.z * half.z);
    double outwards = 2 * half.z * inverse_slant;
    double upwards = half.x * inverse_slant;
    double past_rim = radial - half.x;
    double above_base = height + half.z;
    double above_apex = height - half.z;
    profile side = {past_rim * outwards + above_base * upwards, outwards, upwards};
    profile base = {-above_base, 0, -1};
    if (above_apex * outwards > radial * upwards) {
        return from_corner(radial, above_apex, side);
    }
    if (past_rim > 0 && above_base * outwards < past_rim * upwards) {
        return from_corner(past_rim, above_base, side);
    }
    return side.gap > base.gap ? side : base;
}

CZ_INLINE void from_revolution(const cz_convex *shape, cz_vec3 point, cz_separation *separation)
{
    double squared = point.x * point.x + point.y * point.y;
    double radial = sqrt(squared);
    profile found = shape->core == CZ_CORE_CYLINDER ? cylinder_profile(shape->half, radial, point.z)
                                                    : cone_profile(shape->half, radial, point.z);
    separation->gap = found.gap;
    separation->normal = (cz_vec3){found.outwards, 0, found.upwards};
    if (squared > CZ_NO_LENGTH) {
        double scale = found.outwards / radial;
        separation->normal = (cz_vec3){point.x * scale, point.y * scale, found.upwards};
    }
}

void cz_separate_point(const cz_convex_pair *pair, cz_separation *separation)
{
    const cz_convex *shape = pair->a;
    cz_vec3 point = pair->offset;
    if (shape->core <= CZ_CORE_SEGMENT) {
        cz_vec3 away = {point.x, point.y, point.z - cz_clamp(point.z, -shape->half.z, shape->half.z)};
        from_nearest(away, (cz_vec3){1, 0, 0}, separation);
    } else if (shape->core == CZ_CORE_BOX) {
        from_box(shape->half, point, separation);
    } else {
        from_revolution(shape, point, separation);
    }
    separation->on_a = cz_add_scaled(point, separation->normal, -separation->gap);
}
