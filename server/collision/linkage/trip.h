/* Bodies on a linkage whose joints all move steadily as time goes from 0 to 1, and when they first touch. */
#ifndef CZ_COLLISION_LINKAGE_TRIP_H
#define CZ_COLLISION_LINKAGE_TRIP_H

#include "server/collision/linkage/joints.h"
#include "server/collision/linkage/judge.h"

typedef struct cz_trip {
    const cz_joint *joints;
    const double *starts, *rates; /* of each joint's own value */
} cz_trip;

typedef struct cz_rider {
    const cz_geometry *geometry;
    uint32_t joint;      /* in whose frame it is, or CZ_NONE for a body that stands */
    cz_ball ball;        /* around it, in that frame */
    const cz_pose *pose; /* of one that stands */
} cz_rider;

/* A bound on how far a point of the rider strays within `time`, either way, from the moment at which the
 * joints have these poses. It is seen from the joint `fork`, which carries the rider, or from the world with
 * CZ_NONE. */
double cz_trip_stray(const cz_trip *trip, const cz_pose *poses, const cz_rider *rider, uint32_t fork,
                     double time);

typedef struct cz_stretch {
    double from, to;
    double clearance;
    double deadline; /* a later contact is of no interest. This never changes an earlier one's bits */
    cz_effort effort;
} cz_stretch;

typedef struct cz_touchdown {
    double time;
    bool converged; /* if not, they are clear before then, and may be afterwards too */
} cz_touchdown;

/* True if their signed distance gets below the clearance by about the pair's tolerance, with the first such
 * time. Otherwise it is proved never to be lower than that. Only `b` may stand. */
bool cz_trip_touch(const cz_trip *trip, const cz_rider *a, const cz_rider *b, cz_stretch *stretch,
                   cz_touchdown *first);

#endif
