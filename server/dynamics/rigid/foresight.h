/* Where the contact at a tick's start would mislead, finds the one that holds later in the tick. */
#ifndef CZ_DYNAMICS_RIGID_FORESIGHT_H
#define CZ_DYNAMICS_RIGID_FORESIGHT_H

#include "server/dynamics/rigid/spring.h"

/* As a share of the thinner body: an advance aims this deep. A body that slides over a seam in its floor then
 * finds the next tile under it, and not in its way. To get that deep it may go on for so many ticks. */
#define CZ_AIM_DEPTH 0.005
#define CZ_FARTHEST_TICKS 2

/* Radians a tick, below which a contact point that lags cannot keep a curved body from falling asleep. */
#define CZ_LEAST_ROCKING 1e-5

static inline bool cz_mover_turns(const cz_mover *mover, double dt)
{
    cz_vec3 spin = mover->stance.twist.spin;
    return mover->role != CZ_ROLE_FIXED && cz_dot(spin, spin) * dt * dt > CZ_LEAST_ROCKING * CZ_LEAST_ROCKING;
}

/* A curved body's contact point moves as it turns, and one that lags pumps energy in. */
static inline bool cz_party_rocks(const cz_party *party, double dt)
{
    return party->mover->curved && cz_mover_turns(party->mover, dt);
}

/* If nothing pushes it until then. */
static inline cz_pose cz_party_pose_at(const cz_party *party, double time)
{
    return cz_pose_after(party->pose, party->mover->centre, &party->mover->stance.twist, time);
}

/* The lesser of two bodies' sizes, of which a point's or a plane's, being zero, does not count. */
static inline double cz_smaller_size(double a, double b)
{
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* Returns the time of the contact in `later`, or 0 if `contact` will do. `pressed` says that the bodies have
 * met already. */
double cz_foresee(const cz_party *parties, const cz_contact *contact, bool pressed, const cz_pair_hint *hint,
                  const cz_timing *timing, cz_contact *later);

#endif
