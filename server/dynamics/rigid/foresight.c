/* The plane between two bodies that are still apart would stop one that is only flying past, and would give a
 * glancing blow the wrong direction. So they are advanced to where they meet (Mirtich, 1996). */
#include "server/dynamics/rigid/foresight.h"

#include "server/base/memory.h"

/* An advance may go past the closest approach by this share of the depth that it aims at. */
#define MOST_OVERSHOOT 0.25

/* A curved body's contact point moves as it rocks, and one that lags pumps energy in. Half way through the
 * tick is neutral; a little later damps. */
#define ROCKING_TIME 0.6

/* The cosine between two normals of one side of a body. */
#define SAME_SIDE 0.5

enum {
    MOST_ADVANCES = 4
};

/* At the first point of a contact that was found at `time`. */
static double closing_speed(const cz_party *parties, const cz_contact *contact, double time)
{
    cz_vec3 velocities[2];
    for (int end = 0; end < 2; end++) {
        const cz_mover *mover = parties[end].mover;
        cz_vec3 point = cz_vec3_load(end ? contact->points[0].b : contact->points[0].a);
        cz_vec3 centre = cz_add_scaled(mover->centre, mover->stance.twist.velocity, time);
        velocities[end] = cz_velocity_at(&mover->stance.twist, cz_sub(point, centre));
    }
    return cz_dot(cz_sub(velocities[0], velocities[1]), cz_vec3_load(contact->normal));
}

/* False if they are then out of each other's reach. */
static bool look(const cz_party *parties, double time, cz_pair_hint *hint, cz_contact *later)
{
    cz_pose poses[2] = {cz_party_pose_at(&parties[0], time), cz_party_pose_at(&parties[1], time)};
    return cz_pair_contact(parties[0].geometry, &poses[0], parties[1].geometry, &poses[1],
                           cz_spring_reach(parties), hint, later);
}

/* Near -1, a thin body has been taken through the other. */
static double agreement(const cz_contact *first, const cz_contact *second)
{
    return cz_dot(cz_vec3_load(first->normal), cz_vec3_load(second->normal));
}

static double advance(const cz_party *parties, const cz_contact *contact, cz_pair_hint *hint,
                      const cz_timing *timing, cz_contact *later)
{
    double depth = CZ_AIM_DEPTH * cz_smaller_size(parties[0].mover->thickness, parties[1].mover->thickness);
    double time = 0;
    double closing = closing_speed(parties, contact, 0);
    for (int i = 0; i < MOST_ADVANCES && closing > 0 && contact->distance > (i ? 0 : -depth) &&
                    contact->distance < closing * (timing->dt - time);
         i++) {
        double next = CZ_MIN(time + (contact->distance + depth) / closing, CZ_FARTHEST_TICKS * timing->dt);
        cz_contact found;
        if (!look(parties, next, hint, &found) || agreement(contact, &found) < -SAME_SIDE) {
            break;
        }
        /* Past the closest approach, a plane that is taken back to the start would cut into the bodies. */
        closing = closing_speed(parties, &found, next);
        if (-closing * next > MOST_OVERSHOOT * depth) {
            break;
        }
        *later = found;
        contact = later;
        time = next;
    }
    return time;
}

double cz_foresee(const cz_party *parties, const cz_contact *contact, bool pressed, const cz_pair_hint *hint,
                  const cz_timing *timing, cz_contact *later)
{
    cz_pair_hint scratch = *hint;
    if (!pressed) {
        return advance(parties, contact, &scratch, timing, later);
    }
    double time = ROCKING_TIME * timing->dt;
    bool rocking = cz_party_rocks(&parties[0], timing->dt) || cz_party_rocks(&parties[1], timing->dt);
    return rocking && look(parties, time, &scratch, later) && agreement(contact, later) > SAME_SIDE ? time
                                                                                                    : 0;
}
