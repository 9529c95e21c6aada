/* Where the contact at a tick's start would mislead, finds the one that holds later in the tick. */
#ifndef CZ_DYNAMICS_RIGID_FORESIGHT_H
#define CZ_DYNAMICS_RIGID_FORESIGHT_H

#include "server/dynamics/rigid/spring.h"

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
