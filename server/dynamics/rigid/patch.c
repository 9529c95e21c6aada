#include "server/dynamics/rigid/patch.h"

#include "server/collision/convex/lanes.h"
#include "server/dynamics/rigid/foresight.h"

/* As a share of the smaller body's radius: how far faces may slide on their pins. */
#define MOST_WANDER 0.05

/* Pins miss a corner that carries the weight if they are not even this share as deep as it is. */
#define LEAST_DEPTH_SHARE 0.5

/* As a share of the smaller body's radius. */
#define FLAT_RADIUS 0.03

static double smaller_radius(const cz_party *parties)
{
    return cz_smaller_size(cz_geometry_solid(parties[0].geometry)->radius,
                           cz_geometry_solid(parties[1].geometry)->radius);
}

static double sliding_speed(const cz_party *parties, const cz_contact *contact)
{
    cz_vec3 normal = cz_vec3_load(contact->normal);
    cz_vec3 point = cz_vec3_load(contact->points[0].a);
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    cz_vec3 velocity = cz_sub(cz_velocity_at(&b->stance.twist, cz_sub(point, b->centre)),
                              cz_velocity_at(&a->stance.twist, cz_sub(point, a->centre)));
    double twisting = cz_dot(cz_sub(b->stance.twist.spin, a->stance.twist.spin), normal);
    return cz_length(cz_cross(velocity, normal)) + fabs(twisting) * smaller_radius(parties);
}

/* How the gap grows across the faces, from the first three points. */
static cz_vec3 gap_slope(const cz_contact *contact)
{
    const cz_contact_point *points = contact->points;
    cz_vec3 normal = cz_vec3_load(contact->normal);
    cz_vec3 first = cz_sub(cz_vec3_load(points[1].a), cz_vec3_load(points[0].a));
    cz_vec3 second = cz_sub(cz_vec3_load(points[2].a), cz_vec3_load(points[0].a));
    cz_vec3 slope = cz_add_scaled(cz_scale(cz_cross(second, normal), points[1].distance - points[0].distance),
                                  cz_cross(normal, first), points[2].distance - points[0].distance);
    return cz_scale(slope, 1 / cz_dot(cz_cross(first, second), normal));
}

static void set_point(cz_contact *contact, uint32_t index, cz_vec3 on_a, double gap)
{
    cz_vec3_store(contact->points[index].a, on_a);
    cz_vec3_store(contact->points[index].b, cz_add_scaled(on_a, cz_vec3_load(contact->normal), gap));
    contact->points[index].distance = gap;
}

bool cz_patch_pin(const cz_party *parties, const cz_contact *contact, const cz_timing *timing,
                  cz_pins *pins, cz_contact *pinned)
{
    if (contact->point_count < 3 || contact->distance >= 0) {
        if (pins->count > 0) {
            *pins = (cz_pins){0};
        }
        return false;
    }
    cz_mat3 rotation = cz_mat3_of_quaternion(parties[0].pose->orientation);
    cz_vec3 origin = cz_vec3_load(parties[0].pose->position);
    pins->wander += sliding_speed(parties, contact) * timing->dt;
    if (pins->count >= contact->point_count && pins->wander <= MOST_WANDER * smaller_radius(parties)) {
        *pinned = *contact;
        pinned->point_count = (uint32_t)pins->count;
        cz_vec3 slope = gap_slope(contact);
        double least = INFINITY;
        for (uint32_t i = 0; i < pinned->point_count; i++) {
            cz_vec3 point = cz_add(origin, cz_rotate(&rotation, pins->points[i]));
            set_point(pinned, i, point,
                      contact->distance + cz_dot(slope, cz_sub(point, cz_vec3_load(contact->points[0].a))));
            least = cz_lesser(least, pinned->points[i].distance);
        }
        if (least <= LEAST_DEPTH_SHARE * contact->distance &&
            least * LEAST_DEPTH_SHARE >= contact->distance) {
            return true;
        }
    }
    *pins = (cz_pins){.count = contact->point_count};
    for (uint32_t i = 0; i < contact->point_count; i++) {
        pins->points[i] = cz_unrotate(&rotation, cz_sub(cz_vec3_load(contact->points[i].a), origin));
    }
    return false;
}

bool cz_patch_flatten(const cz_party *parties, const cz_contact *contact, cz_contact *flattened)
{
    bool rocks = false;
    for (int end = 0; end < 2; end++) {
        rocks |=
            parties[end].mover->role == CZ_ROLE_DYNAMIC && cz_geometry_solid(parties[end].geometry)->curved;
    }
    if (!rocks || contact->point_count > 1) {
        return false;
    }
    cz_contact_point centre = contact->points[0];
    *flattened = *contact;
    cz_vec3 normal = cz_vec3_load(contact->normal);
    cz_vec3 aside = cz_scale(cz_perpendicular(normal), FLAT_RADIUS * smaller_radius(parties));
    for (uint32_t i = 0; i < CZ_MAX_POINTS; i++) {
        set_point(flattened, i, cz_add(cz_vec3_load(centre.a), aside), centre.distance);
        aside = cz_cross(normal, aside);
    }
    flattened->point_count = CZ_MAX_POINTS;
    return true;
}
