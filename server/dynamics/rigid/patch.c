#include "server/dynamics/rigid/patch.h"

#include "server/collision/convex/lanes.h"
#include "server/dynamics/rigid/foresight.h"

/* As a share of the smaller body's radius: how far faces may slide on their pins. */
#define MOST_WANDER 0.05

/* Pins miss a corner that carries the weight if they are not even this share as deep as it is. */
#define LEAST_DEPTH_SHARE 0.5

/* As a share of the smaller body's radius. */
#define FLAT_RADIUS 0.03

/* As shares of the smaller body's radius: how far an earlier point may have lifted, and how far aside it must
 * be. */
#define MOST_LIFT 0.02
#define LEAST_SPAN 0.2

/* As a share of the thinner body: a contact that is deeper than this looks for more corners. */
#define DEEP 0.03

/* By this many radians, and keeps those whose normal is within this cosine of the face's. */
#define TILT 0.6
#define TILT_SINE 0.5646424733950354
#define TILT_COSINE 0.8253356149096783
#define SAME_FACE 0.98

/* Radians a tick. The narrow phase gives the corners of an edge or a face that lies flatter than this. */
#define LEAST_TUMBLE 0.03

/* A landing belongs to the same contact if the cosine between their normals is above this. */
#define SAME_SIDE 0.8

static double smaller_radius(const cz_party *parties)
{
    return cz_smaller_size(parties[0].mover->radius, parties[1].mover->radius);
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

bool cz_patch_pin(const cz_party *parties, const cz_contact *contact, const cz_timing *timing, cz_pins *pins,
                  cz_contact *pinned)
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

static bool is_apart(const cz_party *parties, const cz_contact *contact, cz_vec3 point)
{
    cz_vec3 normal = cz_vec3_load(contact->normal);
    bool apart = contact->point_count < CZ_MAX_POINTS;
    for (uint32_t i = 0; apart && i < contact->point_count; i++) {
        apart = cz_length(cz_cross(cz_sub(point, cz_vec3_load(contact->points[i].a)), normal)) >
                LEAST_SPAN * smaller_radius(parties);
    }
    return apart;
}

/* The vector turned about a unit axis by the angle with this sine and cosine. */
static cz_vec3 turned(cz_vec3 v, cz_vec3 axis, double sine, double cosine)
{
    return cz_add_scaled(cz_add_scaled(cz_scale(v, cosine), cz_cross(axis, v), sine), axis,
                         cz_dot(axis, v) * (1 - cosine));
}

/* Tilts the smaller body about the first point, and takes the deepest point then back with it. */
static void add_tilted(const cz_party *parties, const cz_pair_hint *hint, cz_vec3 axis, cz_contact *contact)
{
    int small = smaller_radius(parties) != parties[0].mover->radius;
    cz_vec3 pivot = cz_vec3_load(small ? contact->points[0].b : contact->points[0].a);
    cz_pose poses[2] = {*parties[0].pose, *parties[1].pose};
    poses[small] = cz_pose_after(&poses[small], pivot, &(cz_twist){.spin = axis}, TILT);
    cz_pair_hint scratch = *hint;
    cz_contact found;
    if (!cz_pair_contact(parties[0].geometry, &poses[0], parties[1].geometry, &poses[1], 0, &scratch,
                         &found)) {
        return;
    }
    cz_vec3 ends[2] = {cz_vec3_load(found.points[0].a), cz_vec3_load(found.points[0].b)};
    ends[small] = cz_add(pivot, turned(cz_sub(ends[small], pivot), axis, -TILT_SINE, TILT_COSINE));
    /* The normal stays with the body that has the face, and the other has the corner. */
    cz_vec3 normal = cz_vec3_load(contact->normal);
    double stayed = cz_dot(cz_vec3_load(found.normal), normal);
    double followed = cz_dot(cz_vec3_load(found.normal), turned(normal, axis, TILT_SINE, TILT_COSINE));
    double gap = cz_greater(cz_dot(cz_sub(ends[1], ends[0]), normal), contact->distance);
    bool corner_is_b = stayed >= followed ? small : !small;
    cz_vec3 on_a = corner_is_b ? cz_add_scaled(ends[1], normal, -gap) : ends[0];
    if (cz_greater(stayed, followed) > SAME_FACE && is_apart(parties, contact, on_a)) {
        set_point(contact, contact->point_count++, on_a, gap);
    }
}

bool cz_patch_probe(const cz_party *parties, const cz_contact *contact, const cz_pair_hint *hint,
                    cz_contact *widened)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    if (contact->point_count > 2 || a->round || b->round ||
        contact->distance >= -DEEP * cz_smaller_size(a->thickness, b->thickness)) {
        return false;
    }
    *widened = *contact;
    cz_vec3 normal = cz_vec3_load(contact->normal);
    cz_vec3 axis = cz_perpendicular(normal);
    for (int way = 0; way < 4; way++) {
        add_tilted(parties, hint, axis, widened);
        axis = cz_cross(normal, axis);
    }
    return widened->point_count > contact->point_count;
}

/* False for a point that has slid or lifted off, or that the contact has anyway. */
static bool add_recalled(const cz_party *parties, const cz_vec3 *ends, cz_contact *contact)
{
    double radius = smaller_radius(parties);
    cz_vec3 normal = cz_vec3_load(contact->normal);
    cz_vec3 apart = cz_sub(ends[1], ends[0]);
    double gap = cz_dot(apart, normal);
    bool sound = gap < MOST_LIFT * radius && cz_length(cz_cross(apart, normal)) < MOST_WANDER * radius &&
                 is_apart(parties, contact, ends[0]);
    if (sound) {
        set_point(contact, contact->point_count++, ends[0], cz_greater(gap, contact->distance));
    }
    return sound;
}

bool cz_patch_recall(const cz_party *parties, const cz_contact *contact, cz_pins *pins, cz_contact *spanned)
{
    if (contact->point_count > 2 || parties[0].mover->round || parties[1].mover->round) {
        return false;
    }
    cz_mat3 rotations[2] = {cz_mat3_of_quaternion(parties[0].pose->orientation),
                            cz_mat3_of_quaternion(parties[1].pose->orientation)};
    cz_pins old = *pins;
    *pins = (cz_pins){.recalled = 1};
    for (int end = 0; end < 2; end++) {
        cz_vec3 point = cz_vec3_load(end ? contact->points[0].b : contact->points[0].a);
        pins->points[end] =
            cz_unrotate(&rotations[end], cz_sub(point, cz_vec3_load(parties[end].pose->position)));
    }
    *spanned = *contact;
    for (size_t i = 0; i < (size_t)old.recalled; i++) {
        const cz_vec3 *local = &old.points[2 * i];
        cz_vec3 ends[2];
        for (int end = 0; end < 2; end++) {
            ends[end] =
                cz_add(cz_vec3_load(parties[end].pose->position), cz_rotate(&rotations[end], local[end]));
        }
        if (add_recalled(parties, ends, spanned)) {
            pins->points[2] = local[0];
            pins->points[3] = local[1];
            pins->recalled = 2;
            return true;
        }
    }
    return false;
}

bool cz_patch_flatten(const cz_party *parties, const cz_contact *contact, cz_contact *flattened)
{
    bool rocks = false;
    for (int end = 0; end < 2; end++) {
        rocks |= parties[end].mover->role == CZ_ROLE_DYNAMIC && parties[end].mover->curved;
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

/* The velocities after a frictionless blow at the first point. */
static void strike(const cz_party *parties, const cz_contact *contact, const cz_vec3 *centres,
                   cz_twist *twists)
{
    cz_vec3 normal = cz_vec3_load(contact->normal);
    cz_vec3 turns[2];
    double closing = 0;
    double lightness = 0;
    for (int end = 0; end < 2; end++) {
        const cz_mover *mover = parties[end].mover;
        cz_vec3 arm = cz_sub(cz_vec3_load(end ? contact->points[0].b : contact->points[0].a), centres[end]);
        twists[end] = mover->stance.twist;
        turns[end] = cz_rotate(&mover->inverse_inertia, cz_cross(arm, normal));
        closing += cz_dot(cz_velocity_at(&twists[end], arm), normal) * (end ? -1 : 1);
        lightness += mover->inverse_mass + cz_dot(turns[end], cz_cross(arm, normal));
    }
    double restitution = cz_greater(parties[0].mover->restitution, parties[1].mover->restitution);
    double impulse =
        contact->distance <= 0 && closing > 0 && lightness > 0 ? (1 + restitution) * closing / lightness : 0;
    for (int end = 0; end < 2; end++) {
        double share = parties[end].mover->role != CZ_ROLE_DYNAMIC ? 0 : end ? impulse : -impulse;
        twists[end].velocity =
            cz_add_scaled(twists[end].velocity, normal, share * parties[end].mover->inverse_mass);
        twists[end].spin = cz_add_scaled(twists[end].spin, turns[end], share);
    }
}

double cz_patch_add_landing(const cz_party *parties, const cz_contact *contact, double time,
                            const cz_pair_hint *hint, const cz_timing *timing, cz_contact *widened)
{
    double left = timing->dt - time;
    bool round[2] = {parties[0].mover->round, parties[1].mover->round};
    if (round[0] || round[1] || contact->point_count > 2 || left <= 0) {
        return 0;
    }
    cz_vec3 centres[2];
    cz_twist twists[2];
    for (int end = 0; end < 2; end++) {
        centres[end] =
            cz_add_scaled(parties[end].mover->centre, parties[end].mover->stance.twist.velocity, time);
    }
    strike(parties, contact, centres, twists);
    double turn = cz_length(cz_sub(twists[1].spin, twists[0].spin)) * left;
    if (turn < LEAST_TUMBLE) {
        return 0;
    }
    cz_pose poses[2];
    for (int end = 0; end < 2; end++) {
        const cz_mover *mover = parties[end].mover;
        poses[end] = cz_pose_after(parties[end].pose, mover->centre, &mover->stance.twist, time);
        poses[end] = cz_pose_after(&poses[end], centres[end], &twists[end], left);
    }
    cz_pair_hint scratch = *hint;
    cz_contact landing;
    cz_vec3 normal = cz_vec3_load(contact->normal);
    if (!cz_pair_contact(parties[0].geometry, &poses[0], parties[1].geometry, &poses[1], 0, &scratch,
                         &landing) ||
        landing.distance >= contact->distance || cz_dot(cz_vec3_load(landing.normal), normal) < SAME_SIDE) {
        return 0;
    }
    /* The points go back with the body that turns the faster, whose corners they are likely to be. */
    int turning = cz_length(twists[1].spin) > cz_length(twists[0].spin);
    double deepest = contact->distance;
    *widened = *contact;
    for (uint32_t i = 0; i < landing.point_count && widened->point_count < CZ_MAX_POINTS; i++) {
        cz_vec3 point = cz_add_scaled(cz_vec3_load(landing.points[i].a), twists[turning].velocity, -left);
        cz_vec3 parting = cz_sub(cz_velocity_at(&twists[1], cz_sub(point, centres[1])),
                                 cz_velocity_at(&twists[0], cz_sub(point, centres[0])));
        set_point(widened, widened->point_count++, point,
                  cz_greater(landing.points[i].distance - left * cz_dot(parting, normal), deepest));
    }
    return turn;
}

bool cz_patch_core(const cz_party *parties, const cz_contact *contact, double time, const cz_timing *timing,
                   cz_vec3 *point, double *gap)
{
    int small =
        parties[0].mover->role != CZ_ROLE_DYNAMIC ||
        (parties[1].mover->role == CZ_ROLE_DYNAMIC && parties[1].mover->radius < parties[0].mover->radius);
    const cz_mover *mover = parties[small].mover;
    const cz_mover *other = parties[!small].mover;
    if (mover->role != CZ_ROLE_DYNAMIC) {
        return false;
    }
    cz_vec3 outwards = cz_scale(cz_vec3_load(contact->normal), small ? 1 : -1);
    cz_vec3 centre = cz_add_scaled(mover->centre, mover->stance.twist.velocity, time);
    double height =
        cz_dot(cz_sub(centre, cz_vec3_load(small ? contact->points[0].a : contact->points[0].b)), outwards);
    double closing = cz_dot(cz_sub(other->stance.twist.velocity, mover->stance.twist.velocity), outwards);
    *gap = height - CZ_CORE_RADIUS * mover->thickness;
    if (*gap > cz_greater(closing, 0) * timing->dt + mover->spare) {
        return false;
    }
    cz_vec3 foot = cz_add_scaled(centre, outwards, -height);
    cz_pose there = {{foot.x, foot.y, foot.z}, {0, 0, 0, 1}};
    cz_pose pose = cz_pose_after(parties[!small].pose, other->centre, &other->stance.twist, time);
    cz_contact found;
    if (!cz_pair_contact(parties[!small].geometry, &pose, cz_geometry_point(), &there,
                         CZ_CORE_RADIUS * mover->thickness, NULL, &found)) {
        return false;
    }
    *point = foot;
    return true;
}
