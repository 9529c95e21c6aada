/* The plane between two bodies that are still apart would stop one that is only flying past, and would give a
 * glancing blow the wrong direction. So they are advanced to where they meet (Mirtich, 1996). */
#include "server/dynamics/rigid/foresight.h"

#include "server/base/memory.h"
#include "server/base/pose.h"

/* As a share of the thinner body: the advance aims this deep. A body that slides over a seam in its floor
 * then finds the next tile under it, and not in its way. */
#define AIM_DEPTH 0.005

/* A curved body's contact point moves as it rocks, and one that lags pumps energy in. Half way through the
 * tick is neutral; a little later damps. */
#define ROCKING_TIME 0.6

/* Radians a tick, below which that lag cannot keep a body from falling asleep. */
#define LEAST_ROCKING 1e-5

enum {
    MOST_ADVANCES = 4
};

static cz_pose pose_at(const cz_party *party, double time)
{
    const cz_twist *twist = &party->mover->stance.twist;
    cz_pose pose = *party->pose;
    cz_mat3 rotation = cz_mat3_of_quaternion(pose.orientation);
    cz_vec3 local = cz_unrotate(&rotation, cz_sub(cz_vec3_load(pose.position), party->mover->centre));
    cz_pose_advance(&pose, (double[3]){0}, (double[3]){twist->spin.x, twist->spin.y, twist->spin.z}, time);
    rotation = cz_mat3_of_quaternion(pose.orientation);
    cz_vec3_store(pose.position, cz_add(cz_add_scaled(party->mover->centre, twist->velocity, time),
                                        cz_rotate(&rotation, local)));
    return pose;
}

/* The time at which the first point reaches the depth, or infinity. */
static double meeting_time(const cz_party parties[2], const cz_contact *contact, double time, double depth)
{
    cz_vec3 velocities[2];
    for (int end = 0; end < 2; end++) {
        const cz_mover *mover = parties[end].mover;
        cz_vec3 point = cz_vec3_load(end ? contact->points[0].b : contact->points[0].a);
        cz_vec3 centre = cz_add_scaled(mover->centre, mover->stance.twist.velocity, time);
        velocities[end] = cz_velocity_at(&mover->stance.twist, cz_sub(point, centre));
    }
    double closing = cz_dot(cz_sub(velocities[0], velocities[1]), cz_vec3_load(contact->normal));
    return contact->distance > 0 && closing > 0 ? time + (contact->distance + depth) / closing : INFINITY;
}

static bool rocks(const cz_party *party, double dt)
{
    cz_vec3 spin = party->mover->stance.twist.spin;
    return party->mover->role != CZ_ROLE_FIXED && cz_geometry_solid(party->geometry)->curved &&
           cz_dot(spin, spin) * dt * dt > LEAST_ROCKING * LEAST_ROCKING;
}

/* False, with `later` as it was, if they are then out of each other's reach. */
static bool look(const cz_party parties[2], double time, cz_pair_hint *hint, const cz_timing *timing,
                 cz_contact *later)
{
    cz_pose poses[2] = {pose_at(&parties[0], time), pose_at(&parties[1], time)};
    cz_contact found;
    bool near = cz_pair_contact(parties[0].geometry, &poses[0], parties[1].geometry, &poses[1],
                                cz_spring_reach(parties, timing), hint, &found);
    if (near) {
        *later = found;
    }
    return near;
}

double cz_foresee(const cz_party parties[2], const cz_contact *contact, const cz_pair_hint *hint,
                  const cz_timing *timing, cz_contact *later)
{
    double depth = AIM_DEPTH * cz_smaller_size(cz_geometry_solid(parties[0].geometry)->thickness,
                                               cz_geometry_solid(parties[1].geometry)->thickness);
    cz_pair_hint scratch = *hint;
    double time = 0;
    for (int advance = 0; advance < MOST_ADVANCES; advance++) {
        double next = meeting_time(parties, advance ? later : contact, time, depth);
        if (next > timing->dt || !look(parties, next, &scratch, timing, later)) {
            break;
        }
        time = next;
    }
    double rocking_time = ROCKING_TIME * timing->dt;
    if (contact->distance <= 0 && (rocks(&parties[0], timing->dt) || rocks(&parties[1], timing->dt)) &&
        look(parties, rocking_time, &scratch, timing, later)) {
        return rocking_time;
    }
    return time;
}
