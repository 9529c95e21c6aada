#include "server/collision/mesh/meeting.h"

#include <float.h>

#include "server/base/pose.h"
#include "server/collision/mesh/tri_shape.h"

/* As a share of its diameter: the accuracy promised with a cylinder, cone or ellipsoid. */
#define CURVED_TOLERANCE 1e-6

/* Only triangles that are heaped on one another by the thousand need more effort than this, and so much more
 * for each triangle. */
#define MOST_EFFORT (1 << 23)
#define MOST_EFFORT_A_TRIANGLE 256

/* What the contact of two triangles costs: apart, overlapping, and overlapping if one has no area. */
#define APART_EFFORT 8
#define OVERLAP_EFFORT 32
#define SLIVER_EFFORT 1024

/* A lift starts this share of the two pieces' length clear, where their normal is sure. */
#define LIFT_CLEARANCE 1e-3

/* A tangent approach quarters the gap with each step. */
#define MOST_LIFT_STEPS 32

void cz_meeting_init(cz_meeting *meeting, const cz_geometry *mesh, const cz_pose *pose,
                     const cz_geometry *other, const cz_pose *other_pose)
{
    const cz_mesh *ours = mesh->mesh;
    const cz_mesh *theirs = other->mesh;
    const cz_convex *convex = &other->convex;
    const double *turn = pose->orientation;
    cz_vec3 position = cz_vec3_load(other_pose->position);
    *meeting = (cz_meeting){.walk = {.ours = ours, .theirs = theirs, .half = convex->half},
                            .other = other,
                            .to_world = cz_mat3_of_quaternion(turn),
                            .origin = cz_vec3_load(pose->position)};
    cz_mesh_walk *walk = &meeting->walk;
    cz_quaternion_multiply((const double[]){-turn[0], -turn[1], -turn[2], turn[3]}, other_pose->orientation,
                           meeting->pose.orientation);
    walk->rotation = cz_mat3_of_quaternion(meeting->pose.orientation);
    walk->shift = cz_unrotate(&meeting->to_world, cz_sub(position, meeting->origin));
    cz_vec3_store(meeting->pose.position, walk->shift);
    walk->shift = cz_add(walk->shift, cz_rotate(&walk->rotation, convex->centre));
    walk->most_effort = MOST_EFFORT + MOST_EFFORT_A_TRIANGLE * ((cz_effort)ours->triangle_count +
                                                                (theirs ? theirs->triangle_count : 0));
    /* An ellipsoid's box has its ball in it. */
    meeting->radii = ours->radius + (theirs                              ? theirs->radius
                                     : convex->core == CZ_CORE_ELLIPSOID ? 0
                                                                         : convex->rounding);
    double diameter = cz_greater(ours->diameter, theirs ? theirs->diameter : convex->diameter);
    double place = cz_greater(cz_largest_coordinate(meeting->origin), cz_largest_coordinate(position)) +
                   cz_largest_coordinate(ours->centre) +
                   cz_largest_coordinate(theirs ? theirs->centre : convex->centre);
    meeting->tolerance = cz_greater(CZ_TRI_TOLERANCE * cz_greater(diameter, CZ_MIN_SIZE),
                                    convex->curved ? CURVED_TOLERANCE * convex->diameter : 0) +
                         4 * DBL_EPSILON * place;
}

void cz_meeting_walk(cz_meeting *meeting)
{
    static cz_mesh_walk_routine *const walk[2] = CZ_BOTH_BUILDS(cz_mesh_walk);
    walk[cz_simd_enabled()](&meeting->walk);
}

static bool measure_at(cz_meeting *meeting, const cz_tri *ours, const cz_tri *theirs, cz_vec3 move,
                       double margin, cz_distance *found)
{
    double radius = meeting->walk.ours->radius;
    if (!theirs) {
        cz_tri_shape shape;
        cz_pose pose = meeting->pose;
        cz_vec3_store(pose.position, cz_add(cz_vec3_load(pose.position), move));
        return cz_pair_distance(cz_tri_shape_make(&shape, ours, radius), &cz_identity_pose, meeting->other,
                                &pose, margin, NULL, found, &meeting->walk.effort);
    }
    cz_tri moved = {{cz_add(theirs->at[0], move), cz_add(theirs->at[1], move), cz_add(theirs->at[2], move)}};
    cz_site site = {.features[0] = {CZ_NO_FEATURE, CZ_NO_FEATURE}};
    meeting->walk.effort += APART_EFFORT;
    if (!cz_tris_contact(ours, radius, &moved, meeting->walk.theirs->radius, margin, &site.contact)) {
        return false;
    }
    *found = cz_distance_of_site(&site);
    if (found->distance + meeting->radii <= found->tolerance) {
        meeting->walk.effort += cz_tri_frame_of(ours).width2 > 0 && cz_tri_frame_of(theirs).width2 > 0
                                    ? OVERLAP_EFFORT
                                    : SLIVER_EFFORT;
    }
    return true;
}

bool cz_meeting_measure(cz_meeting *meeting, const cz_tri *ours, const cz_tri *theirs, double margin,
                        cz_distance *found)
{
    return measure_at(meeting, ours, theirs, (cz_vec3){0, 0, 0}, margin, found);
}

double cz_meeting_low(const cz_meeting *meeting, cz_vec3 direction, cz_vec3 *point)
{
    const cz_convex *shape = &meeting->other->convex;
    const cz_mat3 *rotation = &meeting->walk.rotation;
    uint32_t element;
    cz_vec3 core = cz_core_support(shape, cz_unrotate(rotation, cz_neg(direction)), &element);
    *point =
        cz_add_scaled(cz_add(cz_rotate(rotation, core), meeting->walk.shift), direction, -shape->rounding);
    return cz_dot(*point, direction);
}

/* The other is put clear, and brought back by conservative advancement. */
cz_vec3 cz_meeting_lift(cz_meeting *meeting, const cz_tri *ours, const cz_tri *theirs, cz_vec3 normal,
                        cz_distance *contact)
{
    cz_vec3 lowest;
    double low = theirs ? cz_tri_low(theirs, normal) - meeting->walk.theirs->radius
                        : cz_meeting_low(meeting, normal, &lowest);
    double size = sqrt(cz_tri_frame_of(ours).length2) +
                  (theirs ? sqrt(cz_tri_frame_of(theirs).length2) : meeting->other->convex.diameter);
    double most = cz_tri_high(ours, normal) + meeting->walk.ours->radius - low;
    double least = -contact->distance;
    double lift = most + LIFT_CLEARANCE * size;
    cz_distance now = *contact;
    cz_vec3 parting = normal;
    for (int step = 0; step < MOST_LIFT_STEPS && lift > least; step++) {
        if (!measure_at(meeting, ours, theirs, cz_scale(normal, lift), INFINITY, &now) ||
            now.distance <= now.tolerance / 2) {
            break;
        }
        parting = now.normal;
        double closing = cz_dot(parting, normal);
        lift = closing > 0 ? lift - now.distance / closing : least;
    }
    contact->on_a = lift > least ? now.on_a : contact->on_a;
    contact->distance = -cz_greater(cz_lesser(lift, most), least);
    contact->normal = normal;
    contact->on_b = cz_add_scaled(contact->on_a, normal, contact->distance);
    return parting;
}

cz_spot cz_meeting_spot(const cz_meeting *meeting, const cz_distance *contact, int side)
{
    const cz_mesh_walk *walk = &meeting->walk;
    const cz_mesh *mesh = side ? walk->theirs : walk->ours;
    cz_vec3 point = side ? cz_unrotate(&walk->rotation, cz_sub(contact->on_b, walk->shift)) : contact->on_a;
    cz_vec3 normal = side ? cz_unrotate(&walk->rotation, cz_neg(contact->normal)) : contact->normal;
    return (cz_spot){mesh,
                     contact->features[side],
                     cz_add_scaled(point, normal, -mesh->radius),
                     normal,
                     CZ_SEAM_SHARE * mesh->extent + 2 * meeting->tolerance,
                     meeting->other->convex.curved ? CZ_CURVED_SLANT : CZ_FLAT_SLANT};
}

bool cz_meeting_is_true(cz_meeting *meeting, const cz_distance *contact)
{
    cz_spot spot = cz_meeting_spot(meeting, contact, 0);
    return cz_spot_is_crest(&spot, &meeting->walk.effort) && !cz_spot_faces_in(&spot, &meeting->walk.effort);
}

static cz_vec3 in_world(const cz_meeting *meeting, cz_vec3 point)
{
    return cz_add(cz_rotate(&meeting->to_world, point), meeting->origin);
}

void cz_meeting_finish(const cz_meeting *meeting, cz_distance *found)
{
    found->normal = cz_rotate(&meeting->to_world, found->normal);
    found->on_a = in_world(meeting, found->on_a);
    found->on_b = in_world(meeting, found->on_b);
    found->tolerance = cz_greater(found->tolerance, meeting->tolerance);
    found->converged &= !cz_meeting_is_spent(meeting);
}

void cz_meeting_add_site(cz_meeting *meeting, cz_site site, cz_sites *sites)
{
    cz_contact *contact = &site.contact;
    cz_vec3_store(contact->normal, cz_rotate(&meeting->to_world, cz_vec3_load(contact->normal)));
    for (cz_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
        cz_vec3_store(point->a, in_world(meeting, cz_vec3_load(point->a)));
        cz_vec3_store(point->b, in_world(meeting, cz_vec3_load(point->b)));
    }
    contact->tolerance = cz_greater(contact->tolerance, meeting->tolerance);
    contact->converged &= !cz_meeting_is_spent(meeting);
    meeting->out_of_memory |= !cz_sites_add(sites, &site);
}
